"""Joint draws of slopes that were fitted apart.

Each slope has a fit of its own, and so has each difference of two. The three variances give the two slopes' covariance.
Every fit's draws are then put in the order of draws from a normal with those covariances. This is a Gaussian copula:
each quantity keeps its own fit's distribution, and sums and ratios of them allow for their correlation.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

Pair = tuple[str, str]


def in_order_of(draws: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """As many values as the guide has, with the distribution of the draws and the ranks of the guide."""
    ordered = np.interp(np.linspace(0, draws.size - 1, guide.size), np.arange(draws.size), np.sort(draws.ravel()))
    return ordered[_ranks(guide)]


def normal_scores(guide: np.ndarray) -> np.ndarray:
    return ndtri((_ranks(guide) + 0.5) / guide.size)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values.ravel(), kind="stable"))


def coupled(
    slopes: Mapping[str, np.ndarray],
    differences: Mapping[Pair, np.ndarray],
    guide: np.ndarray,
    random: np.random.Generator,
) -> tuple[dict[str, np.ndarray], dict[Pair, np.ndarray]]:
    """The first difference, or without one the first slope, is put in the guide's order, and the rest follow it.

    Two slopes whose difference is not given are taken as independent.
    """
    names = list(slopes)
    covariance = np.diag([slopes[name].var() for name in names])
    for (one, other), draws in differences.items():
        row, column = names.index(one), names.index(other)
        covariance[row, column] = covariance[column, row] = (slopes[one].var() + slopes[other].var() - draws.var()) / 2
    # Fits that are made apart need not give a possible covariance. Taking the sizes of its eigenvalues errs wide.
    values, vectors = np.linalg.eigh(covariance)
    normal = dict(
        zip(names, vectors * np.sqrt(np.abs(values)) @ random.normal(size=(len(names), guide.size)), strict=True)
    )
    gaps = {(one, other): normal[one] - normal[other] for one, other in differences}
    order = np.argsort(next(iter((gaps or normal).values())))[_ranks(guide)]
    return (
        {name: in_order_of(draws, normal[name][order]) for name, draws in slopes.items()},
        {pair: in_order_of(draws, gaps[pair][order]) for pair, draws in differences.items()},
    )
