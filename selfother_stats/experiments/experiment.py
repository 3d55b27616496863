"""What an experiment is. Collection, registration, pooling and the report work on any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import xarray as xr

from selfother_stats.core.check import Check
from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import Notice
from selfother_stats.experiments.outcome import Context, ExperimentResults, Extra, Outcome
from selfother_stats.experiments.plan import Plan
from selfother_stats.registration.entries import Entry
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials


class Basis(Protocol):
    """The fits behind some results, kept for the questions that come afterwards."""

    def test(self, claim: Claim) -> Finding: ...

    def model(self) -> Any:
        """The PyMC model of the headline estimate."""


class Analyzed(NamedTuple):
    results: Outcome
    """The content of `results.json`."""
    posterior: xr.DataTree
    basis: Basis | None = None


class Look(NamedTuple):
    """At the first adapters."""

    fault: Notice | None = None
    needs_more: bool = False
    """Whether the next turn's adapters must be seen too."""


def _nothing_to_see(trials: Trials, study: Study) -> Look:
    return Look()


def _nothing_to_ask(trials: Trials, study: Study, new: Sequence[Claim], extras: Sequence[Extra]) -> None:
    if new or extras or study.analysis.leave_out != trials.metadata.planned(["analysis"]).analysis.leave_out:
        raise InputError(
            "Claims of your own, leaving out, the multiverse and the Bayes factor are for fine-tuning studies, "
            "and these trials are of another experiment."
        )


def _no_gates(trials: Trials, study: Study) -> list[Check]:
    return []


def _always(entry: Entry) -> bool:
    return True


def _all_together(findings: Sequence[Finding]) -> tuple[str, str]:
    """No claim speaks for the others."""
    outcomes = {each.outcome for each in findings}
    verdict = outcomes.pop() if len(outcomes) == 1 else "mixed"
    return verdict, verdict


def _whole(study: Study) -> list[Study]:
    if study.model.id is None:
        raise InputError("model.id: the study names no model. Give a Hugging Face id or a local folder.")
    return [study]


def _at_once(study: Study) -> list[Study]:
    return [study]


def _never(trials: Trials, study: Study) -> bool:
    return False


def _only(study: Study, collected: Sequence[Trials]) -> Trials:
    return collected[0]


@dataclass(frozen=True)
class Experiment:
    name: str
    plan: Callable[[Study], Plan]
    """What to ask. It refuses a study that is unfit, before any model is opened."""
    analyze: Callable[[Trials, Study, Context], Analyzed]
    results: type[ExperimentResults] = ExperimentResults
    untrained_gates: Callable[[Trials, Study], list[Check]] = _no_gates
    """The checks of the untrained model. Collection stops after it where one fails."""
    check_request: Callable[[Trials, Study, Sequence[Claim], Sequence[Extra]], None] = _nothing_to_ask
    """Refuses, before any sampling, the new claims and the options that these trials cannot answer."""
    is_planned_in: Callable[[Entry], bool] = _always
    """Whether a registration covers the experiment."""
    unused: tuple[str, ...] = ()
    """How the keys of the study file begin that have no effect on it."""
    pooled_verdict: Callable[[Sequence[Finding]], tuple[str, str]] = _all_together
    """A pool's reading and verdict, from the experiment's own claims as the pool judged them."""
    parts: Callable[[Study], Sequence[Study]] = _whole
    """The study once for each model that it loads or is served. Each is planned and collected on its own."""
    joined: Callable[[Study, Sequence[Trials]], Trials] = _only
    stages: Callable[[Study], Sequence[Study]] = _at_once
    """The study at each size at which it may stop, the smallest first."""
    is_settled: Callable[[Trials, Study], bool] = _never
    """Whether it stops there."""
    look: Callable[[Trials, Study], Look] = _nothing_to_see
    """Whether the first adapters were trained well enough for the rest to be worth their time."""
    needs_weights: bool = False
    """Whether a server cannot run it."""
    effect_scale: float = 1.0
    """How large its effects are, beside the slopes of a fine-tuning study. It multiplies a pool's default priors."""
