"""`redraw` and `figures`: a report, or its figures, from saved results and without sampling."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from selfother_stats._errors import InputError
from selfother_stats._files import PathLike, read_versioned
from selfother_stats.analysis.injection import results as injected
from selfother_stats.analysis.pooling import results as pooled
from selfother_stats.analysis.results import FORMAT_VERSION, Results
from selfother_stats.cli.folders import locked, report_files, set_aside
from selfother_stats.gates import screening
from selfother_stats.report.document import Document
from selfother_stats.report.injection_report import injection_document
from selfother_stats.report.pool_report import pool_document
from selfother_stats.report.screen_report import screen_document
from selfother_stats.report.study_report import study_document

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from selfother_stats.planning.power import Power

KINDS = {
    "selfother-results": (FORMAT_VERSION, study_document, "report"),
    injected.FORMAT: (injected.FORMAT_VERSION, injection_document, "report"),
    pooled.FORMAT: (pooled.FORMAT_VERSION, pool_document, "report"),
    screening.FORMAT: (screening.FORMAT_VERSION, screen_document, "screen"),
}
Saved = Results | screening.Screen | PathLike


def redraw(results: Saved, output: PathLike | None = None) -> Path:
    """Write the report of a study, a pool or a screening again, and return its path.

    `results` is a `results.json` or `screen.json`, its folder, or the object. `output` defaults to that folder.
    """
    path, summary = _summary(results)
    if (target := output or (path and path.parent)) is None:
        raise InputError("These results are not in a folder. Say where to write the report.")
    _, document, stem = KINDS[summary["format"]]
    with _drawing(path), locked(target) as folder:
        drawn = document(summary)
        if path is None or folder.resolve() != path.parent.resolve():
            set_aside(folder, report_files(stem))
        drawn.write(folder / stem)
    return folder / f"{stem}.html"


def figures(results: "Saved | Power") -> dict[str, "Figure"]:
    """A report's figures by name, as matplotlib figures. `results` is as for `redraw`, or a `Power`."""
    if not isinstance(results, Results | screening.Screen | str | os.PathLike):
        from selfother_stats.report.power_report import power_document

        return power_document(results, "").figures()
    path, summary = _summary(results)
    with _drawing(path):
        document: Document = KINDS[summary["format"]][1](summary)
        return document.figures()


def _summary(results: Saved) -> tuple[Path | None, dict[str, Any]]:
    if isinstance(results, Results | screening.Screen):
        return None, results.summary
    path = Path(results).expanduser()
    if path.is_dir():
        path = next(
            (file for name in ("results", "screen") if (file := path / f"{name}.json").exists()), path / "results.json"
        )
    errors = []
    for kind, (newest, _, _) in KINDS.items():
        try:
            return path, {"format": kind} | read_versioned(path, kind, newest)
        except InputError as error:
            errors.append(error)
    raise next((error for error in errors if "Upgrade" in str(error)), errors[0])


@contextmanager
def _drawing(path: Path | None) -> Iterator[None]:
    """A file may have come from anyone."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        if path is None:
            raise
        raise InputError(f"{path}: it is incomplete or was altered ({error!r}). Analyse its trials again.") from None
