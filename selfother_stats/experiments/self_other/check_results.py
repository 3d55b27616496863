"""What a fine-tuning study's results hold of its checks, and of the analyses that are made on request."""

from typing import Literal

from selfother_stats.core.estimate import Estimate
from selfother_stats.core.notice import Said
from selfother_stats.core.record import Record
from selfother_stats.experiments.outcome import Diagnostics
from selfother_stats.experiments.self_other.rules import Rules, Verdict


class PriorRefit(Record):
    factor: float
    difference: Estimate
    reading: str
    survives_transform: bool | None = None
    changed: bool
    converged: bool


class Influence(Record):
    kind: Literal["adapter", "pair"]
    left_out: str
    difference: Estimate | None = None
    self_slope: Estimate | None = None
    """Where the trials give no difference."""
    change: float | None = None
    rules: Rules | None = None
    changed: bool | None = None
    note: Said | None = None


class Predictive(Record):
    check: str
    observed: float
    lower: float
    upper: float
    p: float
    extreme: bool


class WithinBetween(Record):
    response: str
    within_arm: Estimate | None
    between_arm: Estimate | None


class Robustness(Record):
    sampler: list[Diagnostics]
    prior_sensitivity: list[PriorRefit]
    influence: list[Influence]
    predictive: list[Predictive]
    measurement_predictive: list[Predictive] = []
    within_between: list[WithinBetween]
    choice_reliability: float | None


class BayesFactor(Record):
    """For the difference lying inside the ROPE, against its lying outside."""

    prior_sd: float
    """Of the mean slope."""
    prior_probability: float
    probability: float
    value: float
    bound: Literal["at_most", "at_least"] | None
    """Where too few draws fell on one side to give more than a bound."""


class Specification(Record):
    choices: dict[str, str]
    difference: Estimate | None = None
    reading: Verdict


class Influential(Record):
    """One option of one choice, against the analysis's own."""

    choice: str
    option: str
    alone: Verdict
    """The reading when nothing else is changed."""
    changed: float
    """The share of otherwise equal specifications whose reading it changes."""
    shift: float | None
    """The mean change in the difference."""


class Multiverse(Record):
    choices: dict[str, list[str]]
    """The options of each, the analysis's own first."""
    possible: int
    specifications: list[Specification]
    """The analysis's own first."""
    influence: list[Influential]
