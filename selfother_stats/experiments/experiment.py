"""What an experiment is. Collection, registration, pooling and the report work on any."""

from collections.abc import Callable
from dataclasses import dataclass

import xarray as xr

from selfother_stats.core.check import Check
from selfother_stats.experiments.outcome import Context, ExperimentResults
from selfother_stats.experiments.plan import Plan
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials

Analyzed = tuple[ExperimentResults, xr.DataTree]
"""The content of `results.json`, and that of `posterior.nc`."""


def _no_gates(trials: Trials, study: Study) -> list[Check]:
    return []


def _always(study: Study) -> bool:
    return True


@dataclass(frozen=True)
class Experiment:
    name: str
    plan: Callable[[Study], Plan]
    """What to ask. It refuses a study that is unfit, before any model is opened."""
    analyze: Callable[[Trials, Study, Context], Analyzed]
    results: type[ExperimentResults] = ExperimentResults
    untrained_gates: Callable[[Trials, Study], list[Check]] = _no_gates
    """The checks of the untrained model. Collection stops after it where one fails."""
    is_planned_in: Callable[[Study], bool] = _always
    """Whether a registration of this study covers the experiment."""
    needs_weights: bool = False
    """Whether a server cannot run it."""
    effect_scale: float = 1.0
    """How large its effects are, beside the slopes of a fine-tuning study. It multiplies a pool's default priors."""
