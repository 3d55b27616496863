"""`export`: trials or a pool as tidy tables, or a study as training files and prompts."""

import os
from pathlib import Path
from typing import cast

import xarray as xr

from selfother_stats.api.arguments import public
from selfother_stats.api.deposit import write_deposit
from selfother_stats.api.register import attachment_for
from selfother_stats.api.studies import open_study
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, filling, leftovers, remove
from selfother_stats.core.paths import short_name
from selfother_stats.exchange import kit, tidy_folder
from selfother_stats.materials.consistency import check_study, require_fine_tuning
from selfother_stats.materials.wording import load_wording
from selfother_stats.pooling.pool_file import pool_file_in
from selfother_stats.registration.entries import entries_of
from selfother_stats.report.english import in_words_of
from selfother_stats.study.loading import PRESETS, StudyLike
from selfother_stats.trials.description import described
from selfother_stats.trials.private import without_private
from selfother_stats.trials.storage import TrialsLike, load_trials


@public
def export(source: TrialsLike | StudyLike, output: PathLike, *, format: str | None = None) -> Path:
    """Write a folder for other people and other tools, and return it.

    Parameters
    ----------
    source
        Trials as `analyze` takes them, which become tidy tables; or a study as `run` takes it, which becomes
        training files and prompts for any other stack; or a pool file, whose studies become one data set to deposit.
    output
        A new or empty folder.
    format
        For tables: `csv` (the default) or `parquet`.

    Examples
    --------
    >>> (so.export("example", "tidy") / "ratings.csv").exists()
    True
    """
    folder = Path(output).expanduser().absolute()
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - set(leftovers(folder))):
        raise InputError(f"{output} already exists. Give a new or empty folder.")
    for leftover in leftovers(folder):
        remove(leftover)
    if format not in (None, "csv", "parquet"):
        raise InputError(f"The format must be csv or parquet (found '{format}').")
    if _is_study(source) and (pool_file := pool_file_in(source)):
        with filling(folder) as temporary:
            write_deposit(pool_file, temporary, format or "csv")
        return folder
    if not _is_study(source):
        trials = without_private(load_trials(cast(TrialsLike, source)))
        with filling(folder) as temporary:
            tidy_folder.write_tables(trials, temporary, format or "csv")
        return folder
    if format is not None:
        raise InputError("A study is exported as JSON Lines. Leave out the format, which is for trials.")
    study = open_study(cast(StudyLike, source))
    require_fine_tuning(study, "A kit")
    wording = load_wording(study)
    check_study(study, wording)
    metadata = described(study, wording).updated(
        model=study.model.id and short_name(study.model.id), revision=study.model.revision
    )
    if attached := attachment_for(study, entries := entries_of(study), len(entries)):
        metadata = metadata.updated(registration=attached)
    with filling(folder) as temporary:
        kit.write_kit(study, wording, metadata.as_json(in_words_of(metadata.lexicon)), temporary)
    return folder


def _is_study(source: TrialsLike | StudyLike) -> bool:
    if isinstance(source, xr.DataTree) or not isinstance(source, str | os.PathLike):
        return not isinstance(source, xr.DataTree)
    path = Path(source).expanduser()
    return path.suffix.lower() in (".yaml", ".yml") or (str(source) in PRESETS and not (path / "trials.nc").exists())
