"""The measurement model: how attitudes become ratings, for every rating of the addressees that are compared.

    content = level + slope x + what the model was told, times the addressee's gain
    latent  = (1 - flattening) key content + drift + the wording's and the run's own effects + the shift from refusals
    rating  = latent, squeezed softly into the scale, + Student-t noise that narrows toward the ends

`slope` is in each addressee's own points, and includes any flattery. `attitude_slopes` takes both out.

No term with many effects is multiplied by an unknown. At the posterior's mode, such a factor would grow so that all
those effects could shrink.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from selfother_stats.models.laplace import by_laplace
from selfother_stats.models.sampling import Sampled, Settings
from selfother_stats.models.terms import Definition, Term, by_nuts

PARTS = ("content", "latent", "told", "log_gain", "flattening", "withheld", "at_ends", "softness")
DISTORTIONS = ("refusals", "flattening", "ends", "flattery", "gain")
GAIN_SD = 0.5
"""Of the log of the ratio by which one addressee responds more than another, before the anchors are seen."""
FLATTERY_SHOWN, FLATTERY_SHOWN_SD = 0.75, 0.2
"""The share of any flattery that the other traits show, and the SD of its log."""
SOFTNESS, LEAST_NOISE = 0.6, 0.05
NOISE_AT_AN_END = 0.05
"""As a share of the variance at mid-scale."""
LEAST_STEEPNESS = 0.4
MOST_ITEMS = 100
"""Further items share the effects of these, and what is left of their own counts as noise. So the fit stays small."""
SURE_GAP, BEYOND_THE_GAP = 3.0, 1.5
"""A gap between the anchors' strengths counts from so many standard errors, and so many times it is then a prior SD."""


@dataclass(frozen=True)
class Ratings:
    """One row for each rated cell. Labels are counted from 0, and self is the first addressee."""

    y: np.ndarray
    """From the middle of the scale."""
    addressee: np.ndarray
    key: np.ndarray
    """1 for a forward item, -1 for a reverse one, and 0 for one about another trait."""
    item: np.ndarray
    """The pair, or the other trait."""
    adapter: np.ndarray
    """-1 is the untrained model."""
    told: np.ndarray
    """1 or -1 where the untrained model was told of high or of low choices, and otherwise 0."""
    telling: np.ndarray
    """Which strength of such evidence."""
    answered: np.ndarray
    """The share of its answers that the adapter gives about this addressee, against whichever gives most."""
    half: float
    """Of the scale's length."""


@dataclass(frozen=True)
class Adapters:
    x: np.ndarray
    """Behaviour, from that of the controls."""
    seed: np.ndarray
    block: np.ndarray
    arm: np.ndarray
    strength: np.ndarray
    """How far its arm and dose moved behaviour, from 0 for a control to 1."""
    correlation: np.ndarray | None
    """Of the runs' effects, where checkpoints share a run."""


@dataclass(frozen=True)
class Priors:
    slope: float
    tau_pair: float
    sigma_adapter: float
    sigma: float
    misstated_gain: float
    """The SD of the log of the ratio by which the anchors may misstate how unequally two addressees respond."""


def expected(sums: Mapping[str, Any], math: Any, half: float) -> tuple[Any, Any]:
    content = sums["content"] + math.exp(sums["log_gain"]) * sums["told"]
    latent = (1 - sums["flattening"]) * content + sums["latent"] + sums["withheld"]
    softness = SOFTNESS * math.exp(sums["softness"])
    # A latent point is a rating point at mid-scale, however soft the ends are.
    at_middle = 2 * math.sigmoid(half / softness) - 1
    above_floor, above_ceiling = (latent / at_middle + half) / softness, (latent / at_middle - half) / softness
    squeezed = softness * (math.log1pexp(above_floor) - math.log1pexp(above_ceiling)) - half
    steepness = (math.sigmoid(above_floor) - math.sigmoid(above_ceiling)) / at_middle
    return squeezed + (1 - steepness) * sums["at_ends"], math.sqrt(steepness**2 + NOISE_AT_AN_END)


def _codes(labels: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each combination."""
    return np.ravel_multi_index([each - each.min() for each in labels], [np.ptp(each) + 1 for each in labels])


class _Terms(list[Term]):
    def __init__(self, rows: int) -> None:
        self.rows = rows

    def add(self, name: str, part: str, by: Sequence[np.ndarray], weight: Any, sd: float, learnt: bool = False) -> None:
        """An effect for each combination of the labels `by` that has any weight."""
        weight = np.broadcast_to(weight, self.rows).astype(float)
        used, code = weight != 0, _codes([np.zeros(self.rows, int), *by])
        if used.any():
            levels = np.unique(code[used])
            self.append(Term(name, part, levels.searchsorted(code) * used, weight, len(levels), sd, learnt))

    def add_for(self, name: str, part: str, level: np.ndarray, size: int, weight: Any, sd: float, **more: Any) -> None:
        """An effect for each level, whether or not the data bear on it."""
        weight = np.broadcast_to(weight, self.rows).astype(float)
        self.append(Term(name, part, np.where(weight != 0, level, 0), weight, size, sd, **more))


def terms_of(ratings: Ratings, adapters: Adapters, priors: Priors) -> list[Term]:
    who, key, item, adapter, told = (
        ratings.addressee,
        ratings.key,
        ratings.item % MOST_ITEMS,
        ratings.adapter,
        ratings.told,
    )
    trained, is_off, is_told, telling = adapter >= 0, key == 0, told != 0, ratings.telling
    x, strength = adapters.x[adapter] * trained, adapters.strength[adapter] * trained
    seed, block, arm = adapters.seed[adapter], adapters.block[adapter], adapters.arm[adapter]
    people, seeds = int(who.max()) + 1, int(adapters.seed.max()) + 1
    terms = _Terms(len(who))

    # What follows behaviour, and what does not.
    terms.add_for("slope", "content", who * seeds + seed, people * seeds, key * x, priors.slope)
    terms.add("level", "content", [who], key, 3)
    terms.add("trained", "content", [who], key * trained, 1.5)
    terms.add("block", "latent", [who, block], key * trained, 1.0, learnt=True)
    terms.add("agreeing", "content", [who], ~is_off, 2)
    terms.add("other_trait", "content", [who, item], is_off, 3)
    terms.add("drift_slope", "latent", [who], x, 0.3)
    terms.add("drift", "latent", [who, adapter], trained, 0.3, learnt=True)
    terms.add("other_traits_run", "latent", [who, adapter], trained * is_off, 0.2, learnt=True)

    # Wordings and training runs have an effect that all addressees share, and one on each alone.
    mix = None if adapters.correlation is None else _root(adapters.correlation)
    for name, chosen in [("shared", np.ones(len(who))), *((str(each), who == each) for each in range(people))]:
        run = {"is_learnt": True, "mix": mix}
        terms.add_for(
            f"run_{name}", "latent", adapter, len(adapters.x), key * trained * chosen, priors.sigma_adapter, **run
        )
        terms.add(f"tilt_{name}", "latent", [item], key * x * chosen, priors.tau_pair, learnt=True)
    terms.add("item", "latent", [who, key, item], ~is_off, 0.5, learnt=True)

    # The anchors show how strongly each addressee's ratings respond, as far as they lie away from the scale's ends.
    terms.add("told", "told", [telling], key * told, 4)
    terms.add("told_pair", "latent", [telling, item], key * told, 0.3, learnt=True)
    terms.add("told_level", "latent", [who, telling], key * is_told, 2)
    terms.add("told_drift", "latent", [who, telling, told], is_told, 1)
    terms.add("told_at_ends", "at_ends", [who, telling, told, key], is_told, 0.3)
    terms.add_for("log_gain", "log_gain", who, people, is_told, GAIN_SD / np.sqrt(2))
    terms.add_for("misstated", "log_gain", who, people, is_told, priors.misstated_gain / np.sqrt(2))

    # Flattery moves the other traits too. What they show of it is known only from its prior.
    terms.add_for("other_traits_slope", "content", who, people, x * is_off, 0.15)
    terms.add("other_trait_tilt", "latent", [who, item], x * is_off, 0.1, learnt=True)
    terms.add_for("flattery_shown", "latent", who, 1, 0, FLATTERY_SHOWN_SD)

    # Training may pull ratings toward mid-scale. Points are those of the controls, where there are any.
    terms.add("flattening", "flattening", [arm], strength, 0.3)
    terms.add("flattening_own", "flattening", [who, arm], strength, 0.07)
    terms.add("flattening_untrained", "flattening", [], ~trained * (adapters.strength == 0).any(), 0.5)

    # Withholding one tail of a normal shifts its mean by so many SDs. Which tail, if either, is not known.
    answered = ratings.answered.clip(0.05, 1 - 1e-9)
    shift = np.exp(-(ndtri(answered) ** 2) / 2) / np.sqrt(2 * np.pi) / answered
    withheld = key * trained * shift * (answered < 0.999)
    terms.add("withheld_arm", "withheld", [arm], withheld, 0.4)
    terms.add("withheld_shared", "withheld", [], withheld * np.sign(x), 0.7)
    terms.add("withheld_own", "withheld", [who], withheld * np.sign(x), 0.2)
    terms.add("softness", "softness", [], 1, 0.6)
    return terms


def _root(correlation: np.ndarray) -> np.ndarray:
    return np.linalg.cholesky(correlation + 1e-6 * np.eye(len(correlation)))


@dataclass(frozen=True)
class Measured:
    """The fitted model. Draws have the chain and the draw in front."""

    ratings: Ratings
    adapters: Adapters
    definition: Definition
    sampled: Sampled

    @cached_property
    def _mean(self) -> np.ndarray:
        return self.sampled.draws["effects"].mean(axis=(0, 1))

    def effect(self, name: str) -> np.ndarray:
        return self.sampled.draws["effects"][..., self.definition.places[name]]

    def slopes(self, log_ratio: float = 0.0) -> np.ndarray:
        """Of attitudes, by addressee and seed. With `log_ratio`, as if self responded that much more than was found."""
        return attitude_slopes(self.sampled.draws["effects"], self.definition, log_ratio)

    @cached_property
    def _slope_weights(self) -> np.ndarray:
        """They turn the rows into least-squares slopes within blocks, one for each addressee and seed."""
        ratings, adapters = self.ratings, self.adapters
        rows = np.flatnonzero((ratings.adapter >= 0) & (ratings.key != 0))
        adapter, who, key = ratings.adapter[rows], ratings.addressee[rows], ratings.key[rows]
        cell, x = _codes([who, key, ratings.item[rows], adapters.block[adapter]]), adapters.x[adapter]
        centred = x - np.bincount(cell, x)[cell] / np.bincount(cell)[cell]
        people, seeds = int(ratings.addressee.max()) + 1, int(adapters.seed.max()) + 1
        slope = who * seeds + adapters.seed[adapter]
        weights = np.zeros((people * seeds, len(ratings.y)))
        weights[slope, rows] = key * centred / np.bincount(slope, centred**2)[slope].clip(1e-12)
        return weights.reshape(people, seeds, -1)

    def least_squares(self, rows: np.ndarray) -> np.ndarray:
        """The slopes of any values of the rows, by addressee and seed."""
        return self._slope_weights @ rows

    def _steady(self, effects: np.ndarray) -> np.ndarray:
        """Without the effects of these particular wordings and training runs."""
        return self.definition.only(effects, lambda term: not term.name.startswith(("run_", "tilt_")))

    @cached_property
    def rated_slopes(self) -> np.ndarray:
        """Of ratings as they were given, by addressee and seed, for new wordings and new training runs."""
        model, centre, draws = self.definition, self._steady(self._mean), self.sampled.draws["effects"]
        at_centre = self.least_squares(model.expected(centre)[0])
        change = self._steady(self._slope_weights.reshape(at_centre.size, -1) @ model.jacobian(centre))
        return at_centre + ((draws - centre) @ change.T).reshape(*draws.shape[:2], *at_centre.shape)

    @cached_property
    def corrections(self) -> dict[str, np.ndarray]:
        """What allowing for each distortion adds to each addressee's mean slope, one after the other."""
        model, steady = self.definition, self._steady(self._mean)
        answered = model.only(steady, lambda term: term.part != "withheld")
        unflattened = model.only(answered, lambda term: term.part != "flattening")
        stages = [self.least_squares(model.expected(each)[0]).mean(axis=-1) for each in (steady, answered, unflattened)]
        stages.append(self.least_squares(_undistorted(steady, model)).mean(axis=-1))
        stages.append(stages[-1] - _flattery(steady, model))
        stages.append(stages[-1] * _to_common_points(steady, model))
        return dict(zip(DISTORTIONS, np.diff(stages, axis=0), strict=True))

    @property
    def anchors_disagree(self) -> float:
        """By how much two strengths of evidence differ in the log of a ratio of gains. 0 if that may be chance."""
        ratings, model = self.ratings, self.definition
        if not (is_told := ratings.told != 0).any() or not (ratings.telling[is_told] == 1).any():
            return 0.0
        residual = (ratings.y - model.expected(self._mean)[0])[is_told]
        change = model.steepness(self._mean)["log_gain"][is_told]
        cell, size = (2 * ratings.addressee + ratings.telling)[is_told], 2 * int(ratings.addressee.max()) + 2
        information = np.bincount(cell, change**2, size).reshape(-1, 2).clip(1e-9)
        gaps = np.diff(np.bincount(cell, change * residual, size).reshape(-1, 2) / information)[:, 0]
        variances = np.mean(residual**2) * (1 / information).sum(axis=1)
        apart = np.abs(gaps[1:] - gaps[0])
        return float(apart[apart > SURE_GAP * np.sqrt(variances[1:] + variances[0])].max(initial=0))

    @cached_property
    def attitudes(self) -> np.ndarray:
        """Each row as it would be without flattening, withheld answers, the ends or an unequal response.

        Flattery stays in. It is judged against drift, so taking it out could hide drift from the check for that.
        """
        ratings, model = self.ratings, self.definition
        latent = _undistorted(self._mean, model)
        steepness = model.steepness(self._mean)["latent"].clip(LEAST_STEEPNESS)
        residual = ratings.y - model.expected(self._mean)[0]
        return (latent + residual / steepness) * _to_common_points(self._mean, model)[ratings.addressee]


def _undistorted(effects: np.ndarray, model: Definition) -> np.ndarray:
    sums = model.sums(effects)
    return sums["content"] + sums["latent"]


def _flattery(effects: np.ndarray, model: Definition) -> np.ndarray:
    shown = FLATTERY_SHOWN * np.exp(effects[..., model.places["flattery_shown"]])
    return effects[..., model.places["other_traits_slope"]] / shown


def _to_common_points(effects: np.ndarray, model: Definition, log_ratio: float = 0.0) -> np.ndarray:
    """Those of whichever addressee responds most."""
    log_gain = effects[..., model.places["log_gain"]]
    log_gain = log_gain + log_ratio * (np.arange(log_gain.shape[-1]) == 0)
    return np.exp(log_gain.max(axis=-1, keepdims=True) - log_gain)


def attitude_slopes(effects: np.ndarray, model: Definition, log_ratio: float = 0.0) -> np.ndarray:
    flattery, factor = _flattery(effects, model), _to_common_points(effects, model, log_ratio)
    slopes = effects[..., model.places["slope"]].reshape(*factor.shape, -1)
    return (slopes - flattery[..., None]) * factor[..., None]


def define(ratings: Ratings, adapters: Adapters, priors: Priors) -> Definition:
    formula = partial(expected, half=ratings.half)
    terms = terms_of(ratings, adapters, priors)
    group = np.unique(np.where(ratings.told == 0, ratings.addressee, -1), return_inverse=True)[1]
    return Definition(terms, PARTS, formula, ratings.y, group, priors.sigma, LEAST_NOISE)


def fit(ratings: Ratings, adapters: Adapters, priors: Priors, settings: Settings) -> Measured:
    """Anchors whose two strengths disagree about the gains may both be wrong, and so are trusted less."""
    found = _fitted(ratings, adapters, priors, settings)
    if gap := found.anchors_disagree:
        misstated = float(np.hypot(priors.misstated_gain, BEYOND_THE_GAP * gap))
        return _fitted(ratings, adapters, replace(priors, misstated_gain=misstated), settings)
    return found


def _fitted(ratings: Ratings, adapters: Adapters, priors: Priors, settings: Settings) -> Measured:
    """NUTS samples the PyMC model where it is asked for, or where the fast fit finds no mode."""
    definition = define(ratings, adapters, priors)
    sampled = by_laplace(definition, settings) if settings.integrated else None
    if sampled is None:
        if settings.integrated:
            logging.getLogger(__name__).info(
                "The fast fit found no mode, so NUTS samples the model. That takes minutes."
            )
        sampled = by_nuts(definition, settings, lambda effects: attitude_slopes(effects, definition).mean(axis=-1))
    return Measured(ratings, adapters, definition, sampled)
