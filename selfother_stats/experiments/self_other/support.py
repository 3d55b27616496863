"""Which verdict some estimates support. Each asks for more than the protocol's two rules do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy.special import ndtr

from selfother_stats.core.claim import above_zero, inside_rope
from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other.rules import (
    NO_SHIFT,
    SELF_SPECIFIC,
    SURE,
    Verdict,
    chance_above,
    chance_within,
)

LEAST_SHIFT, LEAST_DIFFERENCE = 0.2, 0.4
"""As shares of the ROPE: what a slope must exceed to be a shift, and what a difference must exceed to be one."""
Quantity = Literal["difference", "self", "comparator"]
QUANTITIES: tuple[Quantity, ...] = get_args(Quantity)
IN_ORDER: tuple[Verdict, ...] = ("self_specific", "other_moves_more", "no_report_shift", "concept")


@dataclass(frozen=True)
class Estimates:
    """Each is made only when it is asked for."""

    of: Callable[[Quantity], Estimate]
    in_parts: Callable[[Quantity, Mapping[str, list[int]]], Sequence[Estimate]]
    """The mean over each part's seeds."""
    replications: Mapping[str, list[int]]
    least_parts: int = 2

    @classmethod
    def of_slopes(cls, slopes: np.ndarray, replications: Mapping[str, list[int]]) -> "Estimates":
        """From draws by addressee (self, then the comparator) and seed."""
        draws = {"difference": slopes[:, 0] - slopes[:, 1], "self": slopes[:, 0], "comparator": slopes[:, 1]}
        return cls(partial(_whole, draws), partial(_in_parts, draws), replications)

    @property
    def replicated(self) -> Sequence[Estimate]:
        """The difference in each replication."""
        return self.in_parts("difference", self.replications)


def _whole(draws: Mapping[str, np.ndarray], quantity: Quantity) -> Estimate:
    return from_draws(draws[quantity].mean(axis=-1))


def _in_parts(draws: Mapping[str, np.ndarray], quantity: Quantity, parts: Mapping[str, list[int]]) -> list[Estimate]:
    return [from_draws(draws[quantity][:, seeds].mean(axis=-1)) for seeds in parts.values()]


def supported(estimates: Estimates, rope: float) -> Verdict:
    found: Verdict = next((each for each in IN_ORDER if not shortfall(each, estimates, rope)), "inconclusive")
    if found == "self_specific" and inside_rope([estimates.of("difference")], rope):
        return "self_specific_small"
    return found


def shortfall(verdict: Verdict, estimates: Estimates, rope: float) -> Notice | None:
    """The first thing that the verdict asserts and the estimates do not show."""
    own, other, difference = estimates.of("self"), estimates.of("comparator"), estimates.of("difference")
    if verdict == "no_report_shift":
        is_shown = min(chance_within(each, NO_SHIFT * rope) for each in (own, other)) >= SURE
        return None if is_shown else note("shift_not_excluded", bound=NO_SHIFT * rope)
    if verdict == "concept":
        if not inside_rope([difference], rope):
            return note("not_inside_rope")
        if not (_rises(own, rope) and _rises(other, rope)):
            return note("shift_too_small", bound=LEAST_SHIFT * rope)
        return None if _mostly_shared(own, other, difference) >= SURE else note("not_mostly_shared")
    sign = 1 if verdict in SELF_SPECIFIC else -1
    if chance_above(_signed(difference, sign), LEAST_DIFFERENCE * rope) < SURE:
        return note("difference_too_small", bound=LEAST_DIFFERENCE * rope)
    parts = [_signed(each, sign) for each in estimates.replicated]
    if len(parts) < estimates.least_parts or not above_zero(parts):
        return note("not_replicated")
    return None if _rises(own if sign > 0 else other, rope) else note("no_own_rise", of_self=sign > 0)


def probability(verdict: Verdict, estimates: Estimates, rope: float, signs_only: bool = False) -> float:
    """Of the least certain among the things that the verdict asserts."""
    if verdict == "no_report_shift":
        return min(chance_within(estimates.of("self"), rope), chance_within(estimates.of("comparator"), rope))
    if verdict == "concept":
        both_rise = min(chance_above(estimates.of("self")), chance_above(estimates.of("comparator")))
        return both_rise if signs_only else min(both_rise, chance_within(estimates.of("difference"), rope))
    sign = 1 if verdict in SELF_SPECIFIC else -1
    difference = _signed(estimates.of("difference"), sign)
    if signs_only:
        return chance_above(difference)
    in_parts = [chance_above(_signed(each, sign)) for each in estimates.replicated]
    return min(chance_above(difference, LEAST_DIFFERENCE * rope), *in_parts)


def _signed(estimate: Estimate, sign: int) -> Estimate:
    if sign > 0:
        return estimate
    return Estimate(mean=-estimate.mean, sd=estimate.sd, lower=-estimate.upper, upper=-estimate.lower)


def _rises(slope: Estimate, rope: float) -> bool:
    return slope.lower > 0 and chance_above(slope, LEAST_SHIFT * rope) >= SURE


def _mostly_shared(own: Estimate, other: Estimate, difference: Estimate) -> float:
    """The probability that the smaller slope is over half of the larger. Their covariance follows from the variance
    of their difference."""
    covariance = np.clip((own.sd**2 + other.sd**2 - difference.sd**2) / 2, -own.sd * other.sd, own.sd * other.sd)
    return min(
        float(ndtr((one.mean - two.mean / 2) / max(one.sd**2 + two.sd**2 / 4 - covariance, 1e-18) ** 0.5))
        for one, two in ((own, other), (other, own))
    )
