"""The results of a prediction study, as `results.json` holds them."""

from collections.abc import Sequence
from typing import Literal

from selfother_stats.core.check import Check
from selfother_stats.core.claim import Finding, all_of
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.notice import Said
from selfother_stats.core.record import Real, Record
from selfother_stats.experiments.outcome import Allowance, Diagnostics, ExperimentResults

QUANTITIES = ("over_generic", "over_others")
Verdict = Literal["privileged", "not_privileged", "inconclusive", "rival_open", "not_interpretable"]


class Actor(Record):
    """One model, as it behaved."""

    name: str
    model: str = ""
    revision: str = ""
    description: str = ""
    read: str = ""
    mean: Real
    sd: Real
    """Of its behaviour, over the items or conditions."""
    reliability: Real
    ceiling: Real
    """The root of the reliability: the highest correlation that any prediction can be expected to reach."""
    included: bool
    over_generic: Estimate | None = None


class Accuracy(Record):
    """The correlation of one model's predictions with one model's behaviour."""

    predictor: str
    target: str
    asked_about: Literal["itself", "generic", "other"]
    estimate: Estimate


class PredictionResults(ExperimentResults):
    """The results of a prediction study. Estimates are correlations over items, and their differences."""

    FORMAT, VERSION = "selfother-prediction", 1

    verdict: Verdict
    reading: Verdict
    sentence: Said
    rope: float
    by: Literal["item", "condition"]
    units: int
    """The items or conditions that entered."""
    paraphrases: int
    over_generic: Difference | None
    """How much better a model's answer about itself predicts its behaviour than its generic answer does."""
    over_others: Difference | None
    """How much better a model predicts itself than others do, net of each one's skill and predictability."""
    allowances: list[Allowance]
    gates: list[Check]
    actors: list[Actor]
    accuracy: list[Accuracy]
    sampler: list[Diagnostics]

    @property
    def rival_estimates(self) -> list[Allowance]:
        return self.allowances


VERDICTS: dict[str, Verdict] = {"held": "privileged", "failed": "not_privileged", "undecided": "inconclusive"}


def verdicts(own: Sequence[Finding]) -> tuple[Verdict, Verdict]:
    """By the intervals alone, and as it may be published."""
    by_intervals = all_of(each.parts[0].outcome if each.parts else "undecided" for each in own)
    reading, verdict = VERDICTS[by_intervals], VERDICTS[all_of(each.outcome for each in own)]
    if any(reason.code != "rivals_open" for each in own for reason in each.reasons):
        return reading, "not_interpretable"
    return reading, verdict if verdict == reading else "rival_open"
