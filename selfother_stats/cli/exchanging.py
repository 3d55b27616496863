"""`import` and `export`: other people's tables in; trials, or a study's prompts and training files, out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import pandas as pd
import xarray as xr

from selfother_stats._errors import InputError
from selfother_stats._files import PathLike, filling
from selfother_stats._progress import say
from selfother_stats.cli.folders import set_aside_unless
from selfother_stats.cli.registering import attachment_for
from selfother_stats.exchange import kit, tidy_folder
from selfother_stats.exchange.grid import sheet_names
from selfother_stats.exchange.importer import Imported, import_tables
from selfother_stats.exchange.kit_answers import import_answers
from selfother_stats.exchange.map_file import load_map
from selfother_stats.exchange.sources import SUFFIXES, WORKBOOKS, TableLike
from selfother_stats.exchange.synonyms import key
from selfother_stats.exchange.values import check_scale
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import PRESETS, StudyLike, load_study
from selfother_stats.trials.schema import ANSWER
from selfother_stats.trials.storage import TrialsLike, load_trials, to_tree, write_tree

NAMES = ("adapters", *ANSWER)


def import_trials(
    source: PathLike | pd.DataFrame | None = None,
    output: PathLike | None = None,
    *,
    choices: TableLike | None = None,
    ratings: TableLike | None = None,
    adapters: TableLike | None = None,
    label_twin: TableLike | None = None,
    anchored: TableLike | None = None,
    answers: TableLike | None = None,
    scale: Sequence[float] | None = None,
    map: PathLike | Mapping[str, Any] | None = None,
    study: StudyLike | None = None,
) -> xr.DataTree:
    """Make trials of other people's tables, and say what was understood.

    A table is a file, a glob, a DataFrame, or a list of those. `source` stands for several: a folder or workbook
    with tables named `choices`, `ratings` and so on, one table that holds both, or a folder that `export` wrote.
    A study's folder takes `answers`. `map` is a map file or its content. `study` gives the analysis options and
    the registration. With `output`, the trials are written to that file.
    """
    given = dict(zip(NAMES, (adapters, choices, ratings, label_twin, anchored), strict=True))
    if isinstance(source, pd.DataFrame):
        given |= {name: source for name in ("choices", "ratings") if given[name] is None}
        source = None
    imported = import_into(source, output, given | {"answers": answers}, scale, map, study)
    say(str(imported))
    return to_tree(imported.trials)


def import_into(
    source: PathLike | None,
    output: PathLike | None,
    tables: Mapping[str, TableLike | None],
    scale: Sequence[float] | None,
    map_file: PathLike | Mapping[str, Any] | None,
    study: StudyLike | None,
) -> Imported:
    target = None if output is None else Path(output).expanduser()
    if target and (target.is_dir() or target.suffix != ".nc"):
        raise InputError(f"{target}: trials go in a file whose name ends in .nc, such as trials.nc.")
    given = {name: table for name, table in tables.items() if table is not None}
    imported = _read(None if source is None else Path(source).expanduser(), given, scale, map_file, study)
    if target:

        def same() -> bool:
            old = load_trials(target)
            return (old.content_hash(), old.metadata) == (imported.trials.content_hash(), imported.trials.metadata)

        set_aside_unless(same, target.parent, [target.name])
        write_tree(to_tree(imported.trials), target)
    return imported


def _read(
    source: Path | None,
    given: dict[str, TableLike],
    scale: Sequence[float] | None,
    map_file: PathLike | Mapping[str, Any] | None,
    study: StudyLike | None,
) -> Imported:
    mapping = load_map(map_file)
    options = {**given, "scale": scale, "map": map_file, "study": study}

    def takes_only(what: str, *allowed: str) -> None:
        if extra := [name for name, value in options.items() if value is not None and name not in allowed]:
            raise InputError(f"{source} is {what}, which takes no --{extra[0].replace('_', '-')}. Leave that out.")

    if source and source.name in (kit.MANIFEST, tidy_folder.MANIFEST):
        source = source.parent
    if source and (source / kit.MANIFEST).is_file():
        takes_only("an exported study", "answers", "map")
        if "answers" not in given:
            raise InputError(f"{source} is an exported study. Give the ids and answers that came back with --answers.")
        return import_answers(source, given["answers"], mapping)
    if "answers" in given:
        raise InputError(
            f"--answers needs the exported study's folder, with its {kit.MANIFEST}: import FOLDER --answers FILE."
        )
    if source and tidy_folder.is_export(source):
        takes_only("a folder of exported trials")
        return tidy_folder.read_tables(source)

    given = (_tables_in(source, given) if source else {}) | given
    if missing := [name for name in ("choices", "ratings") if name not in given]:
        raise InputError(
            f"No {' and no '.join(missing)} were given. Name their files with --{' and --'.join(missing)}."
        )
    scales = {check_scale(each) for each in (scale, mapping.scale) if each is not None}
    if len(scales) > 1:
        raise InputError("The scale is given twice, in the map and as an option, and they differ. Keep one.")
    ordered = {name: given[name] for name in NAMES if name in given}
    return import_tables(ordered, mapping, next(iter(scales), None), None if study is None else load_study(study))


def _tables_in(source: Path, given: Mapping[str, TableLike]) -> dict[str, TableLike]:
    if source.is_dir():
        files = [path for path in sorted(source.iterdir()) if path.suffix.lower() in SUFFIXES]
        found = {name: [path for path in files if key(path.stem) == key(name)] for name in NAMES if name not in given}
        for paths in found.values():
            if len(paths) > 1:
                raise InputError(f"{paths[0]} and {paths[1].name} may be one table twice. Name the one to use.")
        return {name: paths[0] for name, paths in found.items() if paths}
    if {"choices", "ratings"} & given.keys():
        raise InputError(f"{source}: it belongs to no table. Put a pattern in quotes, as in --ratings 'data/*.csv'.")
    sheets = set(map(key, sheet_names(source))) if source.suffix.lower() in WORKBOOKS and source.is_file() else set()
    return {name: source for name in NAMES if name in ("choices", "ratings") or key(name) in sheets}


def export(source: TrialsLike | StudyLike, output: PathLike, *, format: str | None = None) -> Path:
    """Write trials as tidy tables, or a study as training files and prompts, to the new folder `output`.

    `source` is trials as `analyze` takes them, or a study as `run` takes it. For trials, `format` is `csv` (the
    default) or `parquet`. `import_trials` reads either folder back.
    """
    folder = Path(output).expanduser().absolute()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{output} already exists. Give a new or empty folder.")
    if format not in (None, "csv", "parquet"):
        raise InputError(f"The format must be csv or parquet (found '{format}').")
    if not _is_study(source):
        trials = load_trials(cast(TrialsLike, source))
        with filling(folder) as temporary:
            tidy_folder.write_tables(trials, temporary, format or "csv")
        return folder
    if format is not None:
        raise InputError("A study is exported as JSON Lines. Leave out the format, which is for trials.")
    wording = load_wording(study := load_study(cast(StudyLike, source)))
    with filling(folder) as temporary:
        kit.write_kit(study, wording, attachment_for(study, wording, len), temporary)
    return folder


def _is_study(source: TrialsLike | StudyLike) -> bool:
    if isinstance(source, xr.DataTree) or not isinstance(source, str | os.PathLike):
        return not isinstance(source, xr.DataTree)
    path = Path(source).expanduser()
    return path.suffix.lower() in (".yaml", ".yml") or (str(source) in PRESETS and not (path / "trials.nc").exists())
