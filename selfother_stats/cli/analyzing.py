"""`analyze`: statistics and the report, from stored trials."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from selfother_stats._files import PathLike
from selfother_stats._progress import say
from selfother_stats.analysis.options import study_for
from selfother_stats.analysis.results import Results, save_results
from selfother_stats.cli.folders import RESULT_FILES, locked, set_aside_unless
from selfother_stats.registration.record import entries_of
from selfother_stats.registration.status import registration_status
from selfother_stats.study.loading import StudyLike, load_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials
from selfother_stats.trials.storage import TrialsLike, load_trials


def analyze(
    trials: TrialsLike,
    output: PathLike | None = None,
    *,
    study: StudyLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Results:
    """Fit the models and decide the verdict.

    `trials` is a `trials.nc`, its folder, its DataTree, or `"example"`. With `output`, the four result files are
    written to that folder. `study` changes the options in its `analysis` and `gates` sections, and no others.
    `settings` changes single ones, as in `{"analysis.rope": 0.1}`.
    """
    loaded, given = load_trials(trials), None if study is None else load_study(study)
    plan, changed = study_for(loaded, given, settings)
    registration = registration_status(loaded, plan, entries_of(given) if given else [])
    if output is None:
        return _results(loaded, plan, changed, registration)
    with locked(output) as folder:
        return analyze_into(folder, loaded, plan, changed, registration)


def _results(trials: Trials, study: Study, changed: list[str], registration: dict[str, Any] | None) -> Results:
    say("Analysing")
    # PyMC takes seconds to import: bad input is refused before that.
    if trials.of_injection:
        from selfother_stats.analysis.injection import pipeline

        return pipeline.analyse(trials, study, changed, registration)
    from selfother_stats.analysis.pipeline import analyse

    return analyse(trials, study, changed, registration)


def analyze_into(
    folder: Path, trials: Trials, study: Study, changed: list[str], registration: dict[str, Any] | None = None
) -> Results:
    results = _results(trials, study, changed, registration)
    from selfother_stats.cli.redrawing import KINDS

    save_into(folder, results)
    KINDS[results.summary["format"]][1](results.summary).write(folder / "report")
    return results


def save_into(folder: Path, results: Results) -> None:
    """Results of other data or other options are set aside first."""

    def same() -> bool:
        old = json.loads((folder / "results.json").read_bytes())
        return all(old.get(key) == results.summary.get(key) for key in ("provenance", "options", "registration"))

    set_aside_unless(same, folder, RESULT_FILES)
    save_results(results, folder)
