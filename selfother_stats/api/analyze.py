"""`analyze`: statistics and the report, from stored trials."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import xarray as xr

from selfother_stats.api.arguments import public
from selfother_stats.api.folders import locked
from selfother_stats.api.results import Results
from selfother_stats.api.saving import save_results
from selfother_stats.core.check import failed
from selfother_stats.core.claim import ClaimsLike
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.core.progress import log
from selfother_stats.experiments.options import study_for, with_requests
from selfother_stats.experiments.outcome import Context, Extra, context_of
from selfother_stats.experiments.registry import experiment_of
from selfother_stats.experiments.transcript import transcript_of
from selfother_stats.registration.entries import Entry, entries_of
from selfother_stats.registration.status import registration_status
from selfother_stats.study.loading import Change, StudyLike, load_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.description import example_trained_on
from selfother_stats.trials.private import without_private
from selfother_stats.trials.storage import TrialsLike, load_trials, to_tree
from selfother_stats.trials.tables import Trials


@public
def analyze(
    trials: TrialsLike,
    output: PathLike | None = None,
    *,
    study: StudyLike | None = None,
    settings: Mapping[str, object] | None = None,
    claims: ClaimsLike = (),
    leave_out: Sequence[Mapping[str, object]] = (),
    multiverse: bool = False,
    bayes_factor: bool = False,
) -> Results:
    """Fit the models, and decide the verdict.

    Parameters
    ----------
    trials
        A `trials.nc`, its folder, its DataTree, or `"example"`.
    output
        A folder for the results and the report.
    study
        Gives its `claims`, and changes the options in its `analysis` and `gates` sections, and no others.
    settings
        Changes single options, as in `{"analysis.rope": 0.1}`.
    claims
        Further claims to try, which are marked as exploratory.
    leave_out
        Each names an `adapter`, a `pair`, a `seed` or an `arm`, and a `reason`, which the report prints.
    multiverse
        Also fit every combination of the defensible choices, and draw the specification curve.
    bayes_factor
        Also give the Bayes factor for the ROPE, under five priors.

    Examples
    --------
    >>> results = so.analyze("example")
    >>> results.verdict, results.difference.lower > 0
    ('self_specific', True)
    """
    loaded = without_private(load_trials(trials))
    given = None if study is None else load_study(study)
    if len(loaded["replies"]) and not loaded.metadata.scoring:
        raise InputError("These trials hold replies that have no scores yet. Score them with: selfother score")
    plan, changed = study_for(loaded, with_requests(study_for(loaded, given, settings)[0], claims, leave_out))
    asked: dict[Extra, bool] = {"multiverse": multiverse, "bayes_factor": bayes_factor}
    extras = [name for name, wanted in asked.items() if wanted]
    context = context_for(loaded, plan, changed, entries_of(given) if given else [], extras)
    # A claim that was made before the data may name what they turned out to lack. That leaves it undecided.
    known = [claim.rule for claim in (*loaded.metadata.planned(["claims"]).claims, *context.registration.claims)]
    experiment_of(loaded).check_request(loaded, plan, [x for x in plan.claims if x.rule not in known], extras)
    with nullcontext() if output is None else locked(output) as folder:
        return analyzed(loaded, plan, folder, context)


@public
def open_trials(trials: PathLike) -> xr.DataTree:
    """Read and check trials, and return them with a group for each table.

    Parameters
    ----------
    trials
        A `trials.nc`, its folder, or `"example"`, the demo's real trials.

    Examples
    --------
    >>> so.open_trials("example")["adapters"].sizes["row"]
    9
    """
    return to_tree(load_trials(trials))


def context_for(
    trials: Trials,
    study: Study,
    changed: Sequence[Change] = (),
    given: Sequence[Entry] = (),
    extras: Sequence[Extra] = (),
) -> Context:
    def passed_over_a_gate(registered: Study) -> bool:
        trained = len(trials["adapters"]) > len(trials.base)
        return trained and bool(failed(experiment_of(trials).untrained_gates(trials, registered)))

    return context_of(
        trials, study, list(changed), registration_status(trials, study, list(given), passed_over_a_gate), list(extras)
    )


def analyzed(trials: Trials, study: Study, folder: Path | None, context: Context | None = None) -> Results:
    log.info("Analysing")
    record, posterior, basis = experiment_of(trials).analyze(trials, study, context or context_for(trials, study))
    record = record.model_copy(update={"transcript": transcript_of(trials, example_trained_on(trials))})
    results = Results._of(record, posterior, basis)
    if folder:
        save_results(results, folder)
    return results
