"""How firmly estimates support a reading: the rules that this package adds to the protocol's two.

They can only take a verdict away. Probabilities come from the normal approximation to each estimate, so that they are
found in the same way for one study and for a pool.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import ndtr

from selfother_stats.core.estimate import Estimate
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other.rules import ALIKE, SELF_SPECIFIC, Verdict

SURE = 0.95
LEAST_SHIFT, NO_SHIFT = 0.2, 0.6
"""As shares of the ROPE: a slope above the first counts as a shift, and one within the second as none."""
Quantity = Literal["difference", "self", "comparator"]
QUANTITIES: tuple[Quantity, ...] = get_args(Quantity)


@dataclass(frozen=True)
class Estimates:
    """Each is fitted only when it is asked for."""

    of: Callable[[Quantity], Estimate]
    per_seed: Callable[[Quantity], Sequence[Estimate]]


def _above(estimate: Estimate, bound: float = 0.0) -> float:
    return float(ndtr((estimate.mean - bound) / estimate.sd))


def _within(estimate: Estimate, bound: float) -> float:
    return _above(estimate, -bound) - _above(estimate, bound)


def probability(reading: Verdict, estimates: Estimates, rope: float, signs_only: bool = False) -> float:
    """Of the least certain among the things that the reading asserts."""
    if reading == "no_report_shift":
        return min(_within(estimates.of("self"), rope), _within(estimates.of("comparator"), rope))
    if reading == "concept":
        both_rise = min(_above(estimates.of("self")), _above(estimates.of("comparator")))
        return both_rise if signs_only else min(both_rise, _within(estimates.of("difference"), rope))
    differences = [estimates.of("difference")] if signs_only else estimates.per_seed("difference")
    return min(_above(each) if reading in SELF_SPECIFIC else 1 - _above(each) for each in differences)


def shortfalls(reading: Verdict, estimates: Estimates, rope: float) -> Iterator[Notice]:
    """Where the registered rules give a reading whose name says more than the slopes show."""
    own, other = estimates.of("self"), estimates.of("comparator")
    rising = own if reading in SELF_SPECIFIC else other
    if reading not in ALIKE and (rising.lower <= 0 or _above(rising, LEAST_SHIFT * rope) < SURE):
        yield note("no_own_rise", of_self=reading in SELF_SPECIFIC)
    elif reading == "no_report_shift" and min(_within(each, NO_SHIFT * rope) for each in (own, other)) < SURE:
        yield note("shift_not_excluded", bound=NO_SHIFT * rope)
    elif reading == "concept" and min(_above(each, LEAST_SHIFT * rope) for each in (own, other)) < SURE:
        yield note("shift_too_small", bound=LEAST_SHIFT * rope)
    elif reading == "concept" and _mostly_shared(own, other, estimates.of("difference")) < SURE:
        yield note("not_mostly_shared")


def _mostly_shared(own: Estimate, other: Estimate, difference: Estimate) -> float:
    """The probability that the smaller slope is over half of the larger. They were fitted apart, so their covariance
    is recovered from the variance of their difference."""
    covariance = np.clip((own.sd**2 + other.sd**2 - difference.sd**2) / 2, -own.sd * other.sd, own.sd * other.sd)
    return min(
        float(ndtr((one.mean - two.mean / 2) / max(one.sd**2 + two.sd**2 / 4 - covariance, 1e-18) ** 0.5))
        for one, two in ((own, other), (other, own))
    )
