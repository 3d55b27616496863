"""A claim is a statement about quantities, with its rule. A finding is that claim, judged on their estimates."""

from collections.abc import Iterable, Mapping
from typing import Literal

from selfother_stats.core.estimate import Estimate
from selfother_stats.core.record import Record

Outcome = Literal["held", "failed", "undecided"]


def above_zero(estimates: Iterable[Estimate]) -> bool:
    return all(each.lower > 0 for each in estimates)


def below_zero(estimates: Iterable[Estimate]) -> bool:
    return all(each.upper < 0 for each in estimates)


def inside_rope(estimates: Iterable[Estimate], rope: float) -> bool:
    return all(-rope <= each.lower and each.upper <= rope for each in estimates)


class Claim(Record):
    name: str
    rule: Literal["above_zero", "inside_rope"]
    """What the interval of every one of the quantities must do."""
    quantities: list[str]
    rope: float
    """The half-width of the region of practical equivalence, in the quantities' units."""
    unit: float = 1.0
    """What the experiment's usual unit is in those. A pool's ROPE and priors are multiplied by it."""
    least: int = 1
    """With fewer quantities than this, the rule has no answer."""

    def is_met(self, estimates: Mapping[str, Estimate]) -> bool | None:
        if len(self.quantities) < self.least or not estimates.keys() >= set(self.quantities):
            return None
        named = [estimates[name] for name in self.quantities]
        return above_zero(named) if self.rule == "above_zero" else inside_rope(named, self.rope)

    def _is_refuted_by(self, estimate: Estimate) -> bool:
        """An effect is refuted only where it is shown to be too small to matter."""
        if self.rule == "above_zero":
            return estimate.lower <= 0 and estimate.upper <= self.rope
        return estimate.lower > self.rope or estimate.upper < -self.rope

    def judge(self, estimates: Mapping[str, Estimate], interpretable: bool) -> "Finding":
        met, named = self.is_met(estimates), {name: estimates[name] for name in self.quantities if name in estimates}
        outcome: Outcome = "undecided"
        if interpretable and met:
            outcome = "held"
        elif interpretable and met is not None and any(map(self._is_refuted_by, named.values())):
            outcome = "failed"
        return Finding(claim=self, estimates=named, interpretable=interpretable, outcome=outcome)


class Finding(Record):
    claim: Claim
    estimates: dict[str, Estimate]
    """Of the claim's quantities."""
    interpretable: bool
    """Whether the study's checks allow any conclusion. If they do not, the outcome is undecided."""
    outcome: Outcome
