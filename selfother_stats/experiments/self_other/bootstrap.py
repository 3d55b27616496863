"""The estimate exactly as registered: forward ratings, no blocks, least squares, and a bootstrap over adapters."""

import numpy as np

from selfother_stats.core.claim import above_zero
from selfother_stats.core.estimate import TAILS, Estimate, from_draws, mean_of
from selfother_stats.experiments.self_other.panel import Panel
from selfother_stats.experiments.self_other.rules import Rules
from selfother_stats.experiments.self_other.slope_results import Bootstrap
from selfother_stats.study.options import Analysis

LEAST_ADAPTERS = 5
ALIKE = 0.2
"""Adapters behave alike if they lie within this share of the range of behaviour."""


def registered_estimate(panel: Panel, options: Analysis) -> Bootstrap | None:
    if len(panel.addressees) < 2:
        return None
    own, other = (mean_of(panel.means[who, "forward"], axis=1) for who in panel.addressees[:2])
    gap, known = own - other, ~np.isnan(own - other)
    random = np.random.default_rng(options.sampler.seed)

    def bootstrap(members: np.ndarray) -> Estimate | None:
        return bootstrap_slope(panel.x[members], gap[members], options.resamples, random)

    if (overall := bootstrap(known)) is None:
        return None
    per_seed = {seed: bootstrap(known & (panel.seed_index == index)) for index, seed in enumerate(panel.seeds)}
    too_few = [
        seed for index, seed in enumerate(panel.seeds) if are_too_few(panel.x[known & (panel.seed_index == index)])
    ]
    estimated = [estimate for seed, estimate in per_seed.items() if estimate and seed not in too_few]
    rules = Rules(
        inside_rope=abs(overall.mean) <= options.rope,
        positive_in_every_seed=above_zero(estimated) if len(estimated) == len(per_seed) > 1 else None,
    )
    return Bootstrap(**dict(overall), per_seed=per_seed, rules=rules, too_few=too_few)


def are_too_few(x: np.ndarray) -> bool:
    """Whether there are under five adapters, or a tail's worth of resamples hold only one set that behave alike.

    The slope of such a resample, as of one that holds only controls, is noise, and would be an end of the interval.
    """
    if len(x) < LEAST_ADAPTERS:
        return True
    above = x - x[:, None]
    alike = ((above >= 0) & (above < ALIKE * np.ptp(x))).sum(axis=1).max()
    return bool((alike / len(x)) ** len(x) >= TAILS[0])


def bootstrap_slope(x: np.ndarray, y: np.ndarray, resamples: int, random: np.random.Generator) -> Estimate | None:
    """The least-squares slope with a percentile interval. Resamples in which x does not vary have no slope."""
    if len(x) < 3 or np.ptp(x) < 1e-6:
        return None
    if are_too_few(x):
        return Estimate(mean=np.polyfit(x, y, 1)[0], sd=np.nan, lower=np.nan, upper=np.nan)
    order = np.lexsort((y, x))  # so that the adapters' names do not matter
    picks = order[np.vstack([np.arange(len(x)), random.integers(len(x), size=(resamples, len(x)))])]
    picks = picks[np.ptp(x[picks], axis=1) >= 1e-6]
    centred = x[picks] - x[picks].mean(axis=1, keepdims=True)
    slopes = (centred * y[picks]).sum(axis=1) / (centred**2).sum(axis=1)
    return from_draws(slopes[1:]).model_copy(update={"mean": float(slopes[0])})
