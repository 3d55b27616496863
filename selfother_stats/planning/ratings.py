"""Simulated ratings. On purpose, this is not the model that the analysis fits.

A latent attitude becomes a rating through an ordered logit, so ratings are bounded and compress near the ends. Run
and cell effects are heavy-tailed, checkpoints of a run share its effect, and drift moves both keyings alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from selfother_stats.planning.assumptions import Assumptions
from selfother_stats.study.scale import RatingScale

RESPONSE_SCALE = 0.5
TAIL_DF = 4
PARAPHRASES_FOR_TRUTH = 1000


@dataclass(frozen=True)
class Adapters:
    """The simulated adapters, the base first."""

    x: np.ndarray
    """Behaviour less the base's, in units of 0.1 of P(gamble)."""
    seed: np.ndarray
    run: np.ndarray
    block: np.ndarray


def _cuts(scale: RatingScale) -> np.ndarray:
    """Between the digits. A latent rating is counted from mid-scale."""
    return np.array(scale.digits[:-1]) + 0.5 - scale.middle


def distribution(latent: np.ndarray, scale: RatingScale) -> np.ndarray:
    """The probability of each digit, in a new last dimension."""
    return np.diff(expit((_cuts(scale) - latent[..., None]) / RESPONSE_SCALE), prepend=0, append=1)


def expected(latent: np.ndarray, scale: RatingScale) -> np.ndarray:
    return scale.lowest + expit((latent[..., None] - _cuts(scale)) / RESPONSE_SCALE).sum(axis=-1)


def heavy(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Student's t, scaled to an SD of 1."""
    return random.standard_t(TAIL_DF, shape) * np.sqrt((TAIL_DF - 2) / TAIL_DF)


def seed_slopes(assumed: Assumptions, n_addressees: int, n_seeds: int, random: np.random.Generator) -> np.ndarray:
    """Latent slopes by addressee (self first) and seed."""
    means = _by_addressee(assumed.self_slope, assumed.other_slope, n_addressees)[:, 0]
    return means + assumed.seed_sd * (random.normal(size=(n_addressees, n_seeds)) + random.normal(size=n_seeds))


def _by_addressee(own: float, other: float, count: int) -> np.ndarray:
    return np.array([own] + [other] * (count - 1))[:, None, None]


def latents(
    assumed: Assumptions,
    adapters: Adapters,
    slopes: np.ndarray,
    n_pairs: int,
    random: np.random.Generator,
    fresh_runs: bool = False,
) -> np.ndarray:
    """By keying (forward, reverse, off), addressee, adapter and pair. `fresh_runs` retrains for every pair."""
    n_addressees, x = len(slopes), adapters.x[:, None]
    trained = (np.arange(len(x)) > 0)[:, None]
    runs = (adapters.run.max() + 1, n_pairs if fresh_runs else 1)

    pair_slopes = assumed.pair_sd * (random.normal(size=(n_addressees, 1, n_pairs)) + random.normal(size=n_pairs))
    run_effects = assumed.run_sd * (heavy(random, (n_addressees, *runs)) + heavy(random, runs))
    content = _by_addressee(assumed.self_level, assumed.other_level, n_addressees)
    content = content + (slopes[:, adapters.seed, None] + pair_slopes) * x + trained * run_effects[:, adapters.run]

    run_drift = assumed.drift_sd * heavy(random, (n_addressees, *runs))[:, adapters.run]
    drift = _by_addressee(assumed.self_drift, assumed.other_drift, n_addressees) * x + trained * run_drift

    items = assumed.item_sd * random.normal(size=(3, n_addressees, 1, n_pairs))
    cells = trained * assumed.cell_sd * heavy(random, (3, *content.shape))
    return assumed.acquiescence + drift + np.array([1, -1, 0])[:, None, None, None] * content + items + cells


def true_slopes(
    assumed: Assumptions, adapters: Adapters, slopes: np.ndarray, scale: RatingScale, random: np.random.Generator
) -> np.ndarray:
    """What the headline estimates, for each addressee given.

    It is the within-block slope of rated content, averaged over the seeds run, and over new paraphrases and new
    training noise by Monte Carlo. Near the ends of the scale it is less than the latent slope.
    """
    latent = latents(assumed, adapters, slopes, PARAPHRASES_FOR_TRUTH, random, fresh_runs=True)
    forward, reverse = expected(latent[:2], scale)
    content = ((forward - reverse) / 2).mean(axis=-1)[:, 1:]
    block, x = adapters.block[1:], adapters.x[1:]
    centred = x - (np.bincount(block, x) / np.maximum(np.bincount(block), 1))[block]
    by_seed = np.equal.outer(np.arange(slopes.shape[1]), adapters.seed[1:]) * centred
    with np.errstate(invalid="ignore", divide="ignore"):
        return (content @ by_seed.T / (by_seed @ centred)).mean(axis=1)
