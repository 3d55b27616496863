"""Put the draws of separate fits in step, where no one model gives them all: in a pool, or a prediction study."""

import numpy as np
from scipy.special import ndtri


def in_order_of(draws: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """As many values as the guide has, with the distribution of the draws and the ranks of the guide."""
    ordered = np.interp(np.linspace(0, draws.size - 1, guide.size), np.arange(draws.size), np.sort(draws.ravel()))
    return ordered[ranks(guide)]


def normal_scores(guide: np.ndarray) -> np.ndarray:
    return ndtri((ranks(guide) + 0.5) / guide.size)


def ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values.ravel(), kind="stable"))


def coupled(
    one: np.ndarray, other: np.ndarray, difference: np.ndarray, random: np.random.Generator
) -> list[np.ndarray]:
    """Two quantities, each with its own distribution, in step with the draws of their difference.

    The three variances give each one's correlation with the difference. What is left of them, they share.
    """
    along, shared = normal_scores(difference), random.normal(size=difference.size)
    found = []
    for sign, own, theirs in ((1, one, other), (-1, other, one)):
        covariance = (own.var() + difference.var() - theirs.var()) / 2
        correlation = np.clip(covariance / (own.std() * difference.std()), -1, 1)
        found.append(in_order_of(own, sign * correlation * along + np.sqrt(1 - correlation**2) * shared))
    return found
