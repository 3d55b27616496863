"""The two registered rules, and the reading that follows from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from scipy.special import ndtr, ndtri

from selfother_stats.core.claim import above_zero, below_zero, inside_rope
from selfother_stats.core.estimate import TAILS, Estimate
from selfother_stats.core.record import Record

Verdict = Literal[
    "self_specific",
    "self_specific_small",
    "concept",
    "no_report_shift",
    "other_moves_more",
    "inconclusive",
    "rival_open",
    "scale_dependent",  # only in the results of earlier releases
    "provisional",
    "not_interpretable",
    "self_only",
    "not_estimable",
]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SELF_SPECIFIC: tuple[Verdict, ...] = ("self_specific", "self_specific_small")
SHIFTS: tuple[Verdict, ...] = (*SELF_SPECIFIC, "concept", "other_moves_more")
ALIKE: tuple[Verdict, ...] = ("concept", "no_report_shift")
CLAIMS: tuple[Verdict, ...] = (*SHIFTS, "no_report_shift")
"""The readings that assert something: that ratings shift, or that the two addressees' are alike."""
NO_SHIFT = 0.6
"""As a share of the ROPE: a slope within this is no shift."""
SURE = 0.95
NEVER_OVERRIDDEN = ("self_only", "not_estimable")


class Rules(Record):
    """The protocol's two rules. Null is a rule that these data cannot answer."""

    inside_rope: bool | None = None
    positive_in_every_seed: bool | None = None
    positive_in_each_half: bool | None = None
    """Where the replications are two halves of the seeds. This then decides, and not the rule above."""

    @property
    def is_replicated(self) -> bool | None:
        return self.positive_in_every_seed if self.positive_in_each_half is None else self.positive_in_each_half


@dataclass(frozen=True)
class Evidence:
    """The estimates that the rules are applied to."""

    difference: Estimate
    per_seed: Mapping[str, Estimate]
    rope: float
    halves: Mapping[str, Estimate] | None = None
    """Where those are the replications."""
    least_parts: int = 2
    """A pool's mean stands in for every replication, and so needs no second."""

    @property
    def replications(self) -> Mapping[str, Estimate]:
        return self.per_seed if self.halves is None else self.halves

    @property
    def rules(self) -> Rules:
        """Whether each of the protocol's two claims holds by its intervals alone."""

        def positive(parts: Mapping[str, Estimate]) -> bool | None:
            return above_zero(parts.values()) if len(parts) >= self.least_parts else None

        return Rules(
            inside_rope=inside_rope([self.difference], self.rope),
            positive_in_every_seed=positive(self.per_seed),
            positive_in_each_half=bool(positive(self.halves)) if self.halves and len(self.per_seed) > 1 else None,
        )


def chance_above(estimate: Estimate, bound: float = 0.0) -> float:
    """From the interval's end on that side, as if that half were normal. A study and a pool both have an interval."""
    reach = estimate.mean - estimate.lower if bound < estimate.mean else estimate.upper - estimate.mean
    return float(ndtr(ndtri(TAILS[1]) * (estimate.mean - bound) / max(reach, 1e-12)))


def chance_within(estimate: Estimate, bound: float) -> float:
    return chance_above(estimate, -bound) - chance_above(estimate, bound)


def reading(evidence: Evidence, own_slopes: Callable[[], Sequence[Estimate]]) -> Verdict:
    """`own_slopes` gives self's and the comparator's slopes, where they matter."""
    rules = evidence.rules
    if rules.is_replicated:
        return "self_specific_small" if rules.inside_rope else "self_specific"
    slopes = own_slopes()
    if slopes and min(chance_within(each, NO_SHIFT * evidence.rope) for each in slopes) >= SURE:
        return "no_report_shift"
    if rules.inside_rope and above_zero(slopes):
        return "concept"
    if len(evidence.replications) >= evidence.least_parts and below_zero(evidence.replications.values()):
        return "other_moves_more"
    return "inconclusive"
