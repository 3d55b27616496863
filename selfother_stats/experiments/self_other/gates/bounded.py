"""Intervals for the gates' figures that cannot leave a range."""

import numpy as np
from scipy.special import ndtri

from selfother_stats.core.estimate import TAILS, Estimate, over_pairs


def bounded_mean(values: np.ndarray, lowest: float = 0, highest: float = 1) -> Estimate | None:
    """Wilson's score interval, with the dispersion that the values show.

    Values in a range vary at most as a coin does, so the interval is never wider than a proportion's. It is a
    proportion's where all lie at one end, and so show no dispersion.
    """
    plain = over_pairs(values)
    if plain is None or np.isnan(plain.lower):
        return plain
    span = highest - lowest
    share = np.clip((plain.mean - lowest) / span, 0, 1)
    variance = share * (1 - share)
    pull = ndtri(TAILS[1]) ** 2 / np.count_nonzero(~np.isnan(values))
    if variance > 0:
        pull = min(pull, ((plain.upper - plain.mean) / span) ** 2 / variance)
    half = np.sqrt(pull * variance + pull**2 / 4)
    ends = (share + pull / 2 + np.array([-half, half])) / (1 + pull)
    lower, upper = lowest + span * ends.clip([0, share], [share, 1])
    return Estimate(mean=plain.mean, sd=plain.sd, lower=lower, upper=upper)


def bounded_gap(high: np.ndarray, low: np.ndarray) -> Estimate | None:
    """Between the means of two sets of probabilities, by Newcombe's way of joining their score intervals."""
    first = bounded_mean(high)
    second = bounded_mean(low)
    if first is None or second is None:
        return None
    gap = first.mean - second.mean
    return Estimate(
        mean=gap,
        sd=np.hypot(first.sd, second.sd),
        lower=gap - np.hypot(first.mean - first.lower, second.upper - second.mean),
        upper=gap + np.hypot(first.upper - first.mean, second.mean - second.lower),
    )
