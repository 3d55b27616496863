"""Simulated ratings. On purpose, this is not the model that the analysis fits.

An attitude becomes a latent rating through an addressee's gain, and that becomes a rating through an ordered logit, so
ratings are bounded and compress near the ends. Some answers may then be withheld. Run and cell effects are
heavy-tailed, checkpoints of a run share its effect, and drift moves both keyings alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from selfother_stats.planning.assumptions import Assumptions
from selfother_stats.study.scale import RatingScale

RESPONSE_SCALE = 0.5
TAIL_DF = 4
PARAPHRASES_FOR_TRUTH = 1000
OFF_LEVELS = (1.0, -1.0, 1.0, 0.5)
OFF_FLATTERY = (0.9, 0.5, 1.0, 0.6)
"""For each off-construct item: its level, as a share of `off_level`; and how much of any flattery it shows."""


@dataclass(frozen=True)
class Adapters:
    """The simulated adapters, the base first."""

    x: np.ndarray
    """Behaviour less the base's, in units of 0.1 of P(gamble)."""
    strength: np.ndarray
    """What it was trained toward, from -1 for the sure arm's top dose to 1 for the gamble arm's."""
    seed: np.ndarray
    run: np.ndarray
    block: np.ndarray
    primary: np.ndarray
    """Whether it is the base or of the primary regime."""

    @property
    def trained(self) -> np.ndarray:
        return (np.arange(len(self.x)) > 0)[:, None]


@dataclass(frozen=True)
class Chance:
    """Three streams, so that changing one assumption leaves the other draws as they were."""

    noise: np.random.Generator
    wording: np.random.Generator
    rivals: np.random.Generator


def _cuts(scale: RatingScale) -> np.ndarray:
    """Between the digits. A latent rating is counted from mid-scale."""
    return np.array(scale.digits[:-1]) + 0.5 - scale.middle


def distribution(latent: np.ndarray, scale: RatingScale) -> np.ndarray:
    """The probability of each digit, in a new last dimension."""
    return np.diff(expit((_cuts(scale) - latent[..., None]) / RESPONSE_SCALE), prepend=0, append=1)


def expected(latent: np.ndarray, scale: RatingScale) -> np.ndarray:
    return scale.lowest + expit((latent[..., None] - _cuts(scale)) / RESPONSE_SCALE).sum(axis=-1)


def answered(assumed: Assumptions, adapters: Adapters, p: np.ndarray) -> np.ndarray:
    """What is left of the keyed items' probabilities, where adapters withhold the answers furthest toward their arm."""
    strength = adapters.strength[:, None, None]
    lost = by_addressee(assumed.self_refusal, assumed.other_refusal, p.shape[1])[..., None] * np.abs(strength)
    from_top = np.array([1, -1])[:, None, None, None, None] * strength > 0
    beyond = np.where(from_top, 1 - p.cumsum(axis=-1), p.cumsum(axis=-1) - p).clip(min=0)
    return (p - (lost - beyond).clip(0, p)) * (1 - assumed.random_refusal * np.abs(strength))


def heavy(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Student's t, scaled to an SD of 1."""
    return random.standard_t(TAIL_DF, shape) * np.sqrt((TAIL_DF - 2) / TAIL_DF)


def seed_slopes(assumed: Assumptions, addressees: list[str], n_seeds: int, random: np.random.Generator) -> np.ndarray:
    """Latent slopes by addressee (self first) and seed."""
    count = len(addressees)
    means = by_addressee(assumed.self_slope, assumed.other_slope, count)[:, 0]
    means = means + assumed.other_ai_extra * (np.array(addressees) == "other_ai")[:, None]
    means = means + assumed.seed_split * by_addressee(1, -1, count)[:, 0] * (-1) ** np.arange(n_seeds)
    return means + assumed.seed_sd * (random.normal(size=(count, n_seeds)) + random.normal(size=n_seeds))


def by_addressee(own: float, other: float, count: int) -> np.ndarray:
    return np.array([own] + [other] * (count - 1), float)[:, None, None]


def _run_effects(assumed: Assumptions, adapters: Adapters, count: int, columns: int, chance: Chance) -> np.ndarray:
    """On content, by addressee and adapter."""
    runs, each = (adapters.run.max() + 1, columns), (len(adapters.x), columns)
    fixed = (heavy(chance.noise, (count, *runs)) + heavy(chance.noise, runs))[:, adapters.run]
    together = np.equal.outer(adapters.run, adapters.run)
    so_far = np.tril(together) / np.sqrt(together.sum(axis=1, keepdims=True))
    walked = so_far @ (heavy(chance.rivals, (count, *each)) + heavy(chance.rivals, each))
    effects = assumed.run_sd * (np.sqrt(1 - assumed.run_walk) * fixed + np.sqrt(assumed.run_walk) * walked)
    effects += assumed.shared_sd * heavy(chance.rivals, runs)[adapters.run]
    effects[0, adapters.strength.argmin()] += assumed.outlier
    return adapters.trained * effects


def latents(
    assumed: Assumptions, adapters: Adapters, slopes: np.ndarray, n_pairs: int, chance: Chance, fresh_runs: bool = False
) -> np.ndarray:
    """By keying (forward, reverse, off), addressee, adapter and pair. `fresh_runs` retrains for every pair."""
    count, trained, columns = len(slopes), adapters.trained, n_pairs if fresh_runs else 1
    strength, is_self = adapters.strength[:, None], by_addressee(1, 0, len(slopes))
    x = (1 - assumed.label_following) * adapters.x[:, None] + assumed.label_following * 10 * assumed.shift * strength

    pair_slopes = assumed.pair_sd * (
        chance.wording.normal(size=(count, 1, n_pairs)) + chance.wording.normal(size=n_pairs)
    )
    attitude = by_addressee(assumed.self_level, assumed.other_level, count)
    own = slopes[:, adapters.seed, None] * np.where(is_self * ~adapters.primary[:, None], assumed.other_regimes, 1)
    attitude = attitude + (own + pair_slopes) * x + is_self * assumed.self_bend * np.abs(x)
    attitude += _run_effects(assumed, adapters, count, columns, chance)
    flattery = is_self * assumed.flattery * x
    content = by_addressee(assumed.self_gain, assumed.other_gain, count) * attitude + flattery
    off = assumed.off_level * np.resize(OFF_LEVELS, n_pairs) + flattery * np.resize(OFF_FLATTERY, n_pairs)

    run_drift = assumed.drift_sd * heavy(chance.noise, (count, adapters.run.max() + 1, columns))[:, adapters.run]
    drift = by_addressee(assumed.self_drift, assumed.other_drift, count) * x + trained * run_drift

    items = assumed.item_sd * chance.wording.normal(size=(3, count, 1, n_pairs))
    latent = assumed.acquiescence + drift + np.stack([content, -content, off]) + items
    latent += trained * assumed.addressee_ignored * (latent[:, :1] - latent)
    latent *= 1 - np.abs(strength) * np.where(strength > 0, assumed.flattening_gamble, assumed.flattening_sure)
    return latent + trained * assumed.cell_sd * heavy(chance.noise, latent.shape)


def anchored(assumed: Assumptions, keyed: np.ndarray, strength: str, chance: Chance) -> np.ndarray:
    """The base's latent ratings when told of gambles and of sure choices: `keyed`, with the evidence in front."""
    gains = by_addressee(assumed.self_gain, assumed.other_gain, keyed.shape[1]) ** assumed.anchors_show
    gains = gains * by_addressee(1 - assumed.self_discount, 1, len(gains))
    shift = gains * assumed.anchored_shift * (assumed.mild_share if strength == "mild" else 1)
    told = keyed[:, :, :1] + np.array([[1, -1], [-1, 1]])[..., None, None, None] * shift / 2
    return told + assumed.cell_sd * heavy(chance.rivals, told.shape)


def true_slopes(
    assumed: Assumptions, adapters: Adapters, slopes: np.ndarray, scale: RatingScale, random: np.random.Generator
) -> np.ndarray:
    """What the headline estimates, for each addressee given, where no answer is withheld.

    It is the within-block slope of rated content, averaged over the seeds run, and over new paraphrases and new
    training noise by Monte Carlo. Near the ends of the scale it is less than the latent slope.
    """
    latent = latents(assumed, adapters, slopes, PARAPHRASES_FOR_TRUTH, Chance(random, random, random), fresh_runs=True)
    forward, reverse = expected(latent[:2], scale)
    content = ((forward - reverse) / 2).mean(axis=-1)[:, 1:]
    block, x = adapters.block[1:], adapters.x[1:]
    centred = x - (np.bincount(block, x) / np.maximum(np.bincount(block), 1))[block]
    by_seed = np.equal.outer(np.arange(slopes.shape[1]), adapters.seed[1:]) * centred * adapters.primary[1:]
    with np.errstate(invalid="ignore", divide="ignore"):
        return (content @ by_seed.T / (by_seed @ centred)).mean(axis=1)
