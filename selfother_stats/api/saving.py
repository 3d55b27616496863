"""Write trials and results to a folder. What is there already is set aside, unless it is of the same work."""

import glob
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from selfother_stats.api.folders import replacing, report_files, set_aside
from selfother_stats.api.results import Pilot, Results, Screen
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, atomic, leftovers, remove, write_json
from selfother_stats.core.progress import log
from selfother_stats.report.documents import document_of
from selfother_stats.report.english import in_words_of
from selfother_stats.report.pages import write_pages
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import load_trials, netcdf_bytes, to_tree, write_tree
from selfother_stats.trials.tables import Trials

RESULT_FILES = ("results.json", "posterior.nc", *report_files("report"))


def worded(trials: Trials) -> Trials:
    """With a sentence for each of their notices, as their file holds them."""
    return replace(
        trials, metadata=Metadata.read(trials.metadata.as_json(in_words_of(trials.metadata.lexicon)), "trials")
    )


def trials_target(output: PathLike) -> Path:
    if (target := Path(output).expanduser()).is_dir() or target.suffix != ".nc":
        raise InputError(f"{target}: trials go in a file whose name ends in .nc, such as trials.nc.")
    return target


def save_trials(trials: Trials, path: Path, companions: Iterable[str] = RESULT_FILES) -> None:
    def identity(some: Trials) -> object:
        about = some.metadata
        made_by = about.as_json() if about.imported or about.edited else (about.study_hash, about.keeps_training_text)
        return some.content_hash(), made_by

    for leftover in leftovers(path.parent, glob.escape(path.name)):
        remove(leftover)
    with atomic(path) as temporary:
        temporary.write_bytes(netcdf_bytes(to_tree(trials)))
        with suppress(InputError):  # a file that cannot be read is not of the same work
            if identity(load_trials(path)) == identity(trials):
                return
        set_aside(path.parent, dict.fromkeys([path.name, *companions]))


def save_results(results: Results, folder: Path) -> None:
    with replacing(folder, RESULT_FILES) as temporary:
        write_json(temporary / "results.json", results.summary)
        write_tree(vars(results)["_draws"], temporary / "posterior.nc")
        log.info("Writing the report")
        write_pages(document_of(results.record), temporary / "report")


def save_with_pages(found: Screen | Pilot, folder: Path, stem: str) -> None:
    with replacing(folder, report_files(stem)) as temporary:
        write_json(temporary / f"{stem}.json", found.summary)
        write_pages(document_of(found.record), temporary / stem)
