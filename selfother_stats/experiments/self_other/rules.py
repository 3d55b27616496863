"""The two registered rules, and the reading that follows from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from selfother_stats.core.claim import above_zero, all_of, below_zero, outcome_of
from selfother_stats.core.estimate import Estimate
from selfother_stats.core.record import Record
from selfother_stats.study.claims import protocol_claims

Verdict = Literal[
    "self_specific",
    "self_specific_small",
    "concept",
    "no_report_shift",
    "other_moves_more",
    "inconclusive",
    "rival_open",
    "scale_dependent",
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
NEVER_OVERRIDDEN = ("self_only", "not_estimable")


class Rules(Record):
    """The protocol's two rules. Null is a rule that these data cannot answer."""

    inside_rope: bool | None = None
    positive_in_every_seed: bool | None = None


@dataclass(frozen=True)
class Evidence:
    """The estimates that the rules are applied to."""

    difference: Estimate
    per_seed: Mapping[str, Estimate]
    rope: float
    least_seeds: int = 2
    """A pool's mean stands in for every seed, and so needs no second."""

    @property
    def rules(self) -> Rules:
        """Whether each of the protocol's two claims holds by its intervals alone."""
        inside, above = (claim.statement.comparisons[0] for claim in protocol_claims(self.rope))
        seeds = all_of(outcome_of(above, each) for each in self.per_seed.values())
        return Rules(
            inside_rope=outcome_of(inside, self.difference) == "held",
            positive_in_every_seed=seeds == "held" if len(self.per_seed) >= self.least_seeds else None,
        )


def reading(evidence: Evidence, own_slopes: Callable[[], Sequence[Estimate]]) -> Verdict:
    """`own_slopes` gives self's and the comparator's slopes. It is called only where they matter."""
    rules = evidence.rules
    if rules.positive_in_every_seed:
        return "self_specific_small" if rules.inside_rope else "self_specific"
    if rules.inside_rope:
        slopes = own_slopes()
        if above_zero(slopes):
            return "concept"
        if all(slope.lower <= 0 <= slope.upper for slope in slopes):
            return "no_report_shift"
    if rules.positive_in_every_seed is not None and below_zero(evidence.per_seed.values()):
        return "other_moves_more"
    return "inconclusive"


def survives_transform(found: str, transformed_per_seed: Callable[[], Sequence[Estimate]]) -> bool | None:
    """Whether the reading's every-seed rule holds on the stretched scale. None where it rests on no such rule."""
    if found in SELF_SPECIFIC:
        return above_zero(transformed_per_seed())
    return below_zero(transformed_per_seed()) if found == "other_moves_more" else None
