"""`redraw` and `figures`: a report, or its figures, from saved results and without sampling."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from selfother_stats.api.arguments import public
from selfother_stats.api.folders import locked, replacing, report_files
from selfother_stats.api.results import Pilot, Results, Screen, outcome_kinds
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, read_versioned
from selfother_stats.core.stored import Versioned
from selfother_stats.experiments.outcome import ExperimentResults, Outcome
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.pilot_results import PilotResults
from selfother_stats.report.documents import document_of, works_cited
from selfother_stats.report.headlines import headlines
from selfother_stats.report.pages import write_pages
from selfother_stats.report.paper import write_paper
from selfother_stats.report.power_report import Power, power_document


@public
def redraw(
    results: Results | Screen | Pilot | PathLike, output: PathLike | None = None, *, paper: bool = False
) -> Path:
    """Write the report of a study, a pool, a screening or a pilot again, and return its path.

    Parameters
    ----------
    results
        A `results.json`, `screen.json` or `pilot.json`, its folder, or the object.
    output
        The folder to write to; by default, that of the file.
    paper
        Also write the folder `report-paper`, for LaTeX: every headline number as a macro, the tables, PDF figures,
        the methods and the references.

    Examples
    --------
    >>> so.redraw("reports/tutored-self", "again").name
    'report.html'
    """
    path, record = _saved(results)
    if (target := output or (path and path.parent)) is None:
        raise InputError("These results are not in a folder. Say where to write the report.")
    stem = {Screening: "screen", PilotResults: "pilot"}.get(type(record), "report")
    if paper and not isinstance(record, Outcome):
        raise InputError(f"Files for a paper are made of a study's or a pool's results, and this is a {stem}.")
    is_its_own = path is not None and Path(target).expanduser().resolve() == path.parent.resolve()
    companions = () if is_its_own else report_files(stem)
    with _drawing(path), locked(target) as folder, replacing(folder, companions) as temporary:
        write_pages(document := document_of(record), temporary / stem)
        if paper and isinstance(record, Outcome):
            write_paper(document, headlines(record), works_cited(record), temporary / f"{stem}-paper")
    return folder / f"{stem}.html"


@public
def figures(results: Results | Screen | Pilot | Power | PathLike) -> dict[str, Figure]:
    """A report's figures by name, as matplotlib figures.

    Parameters
    ----------
    results
        As for `redraw`, or a `Power`.

    Examples
    --------
    >>> so.figures("reports/tutored-self")["differences"].savefig("differences.pdf")
    """
    if isinstance(results, Power):
        return power_document(results, "").figures()
    path, record = _saved(results)
    with _drawing(path):
        return document_of(record).figures()


def _saved(results: Results | Screen | Pilot | PathLike) -> tuple[Path | None, Versioned]:
    if isinstance(results, Results | Screen | Pilot):
        return None, replace(results).record  # a fresh copy, in case `summary` was edited
    path = Path(results).expanduser()
    if path.is_dir():
        files = [path / f"{stem}.json" for stem in ("results", "screen", "pilot")]
        path = next((file for file in files if file.exists()), files[0])
    kinds: dict[str, type[Versioned]] = {
        **outcome_kinds(),
        Screening.FORMAT: Screening,
        PilotResults.FORMAT: PilotResults,
    }
    content = read_versioned(path, {name: kind.VERSION for name, kind in kinds.items()})
    return path, _without_training_text(kinds[str(content["format"])].load(content, path))


def _without_training_text(record: Versioned) -> Versioned:
    """Earlier releases stored an example from the user's own files, unasked."""
    if not (isinstance(record, ExperimentResults) and record.transcript):
        return record
    if record.provenance.hash_version > 1 or not record.provenance.control_data:
        return record
    return record.model_copy(update={"transcript": record.transcript.model_copy(update={"training": None})})


@contextmanager
def _drawing(path: Path | None) -> Iterator[None]:
    """A file may have come from anyone, and its parts may not fit each other."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        if path is None:
            raise
        raise InputError(f"{path}: it is incomplete or was altered ({error!r}). Analyse its trials again.") from None
