"""A fast fit of any `Definition`: a normal around the posterior's mode, mixed over what the learnt SDs may be."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from selfother_stats.models.sampling import Sampled, Settings
from selfother_stats.models.slope import one_blas_thread
from selfother_stats.models.terms import TAIL_DF, Definition, Term

MOST_ROUNDS, SD_SETS = 100, 16
SETTLED_STEP, SETTLED_SD = 0.1, 0.15
"""The last round gains less log-density than the first, and moves no log SD by the second's share of its own error."""
DAMPING = 0.7
"""Terms that can stand in for each other would overshoot if each took its whole step."""
COOLING, COOL_EVERY = 0.4, 25
"""A fit that has not settled may be going round in a circle, so its steps shrink after each so many rounds."""
SD_GRID = np.geomspace(1e-3, 12, 300)
"""In units of a term's prior scale."""
GRID_STEP = np.log(SD_GRID[1] / SD_GRID[0])
INFORMATION = (TAIL_DF + 1) / (TAIL_DF + 3)
"""A Student-t observation's information, as a share of a normal one's at the same scale."""


@dataclass(frozen=True)
class _Linear:
    """The model, made linear at some effects: the data's precision and score, and the rows' weights."""

    precision: np.ndarray
    score: np.ndarray
    weights: np.ndarray

    @classmethod
    def at(cls, definition: Definition, effects: np.ndarray, noise: np.ndarray | None) -> "_Linear":
        """With no noise known yet, every row counts alike."""
        mean, spread = definition.expected(effects)
        residual, weights = definition.observed - mean, np.full(len(mean), definition.noise_sd**-2)
        if noise is not None:
            variance = (noise[definition.group] * spread) ** 2
            weights = (TAIL_DF + 1) / (TAIL_DF * variance + residual**2)
        jacobian = definition.jacobian(effects)
        precision = INFORMATION * (jacobian.T @ (jacobian * weights[:, None])).toarray()
        return cls(precision, jacobian.T @ (weights * residual) + precision @ effects, weights)

    def factor(self, sds: np.ndarray) -> np.ndarray:
        """The upper Cholesky factor of the posterior's precision."""
        whole = self.precision.copy()
        whole[np.diag_indices_from(whole)] += sds**-2
        return linalg.cholesky(whole.T, overwrite_a=True, check_finite=False)

    def mode(self, factor: np.ndarray) -> np.ndarray:
        return linalg.cho_solve((factor, False), self.score, check_finite=False)


def _sd_posterior(term: Term, sd: float, mode: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The probability of each SD on the grid. The other SDs are held, and every effect is integrated out."""
    variances, directions = np.linalg.eigh(covariance)
    precisions = np.maximum(1 / variances - sd**-2, 0)
    scores = directions.T @ mode / variances
    squares = (term.sd * SD_GRID[:, None]) ** 2
    logs = (scores**2 * squares / (1 + precisions * squares) - np.log1p(precisions * squares)).sum(axis=1) / 2
    logs += np.log(SD_GRID) - SD_GRID**2 / 2
    density = np.exp(logs - logs.max())
    return density / density.sum()


def _stepped(
    definition: Definition, linear: _Linear, effects: np.ndarray, mode: np.ndarray, sds: np.ndarray
) -> tuple[np.ndarray, float]:
    """As far toward the linear model's mode as improves the real fit, and by how much that does."""

    def cost(values: np.ndarray) -> float:
        residual = definition.observed - definition.expected(values)[0]
        return float(linear.weights @ residual**2 + np.square(values / sds).sum()) / 2

    before = cost(effects)
    for share in 0.5 ** np.arange(10):
        moved = effects + share * (mode - effects)
        gain = before - cost(moved)
        if gain >= 0:
            return moved, gain
    return effects, 0.0


def _noise(definition: Definition, effects: np.ndarray, noise: np.ndarray | None, fitted: float) -> np.ndarray:
    """One step of EM for each group's scale. `fitted` is how many effects the data decided."""
    mean, spread = definition.expected(effects)
    squares = ((definition.observed - mean) / spread) ** 2
    if noise is not None:
        squares = squares * (TAIL_DF + 1) / (TAIL_DF + squares / noise[definition.group] ** 2)
    free = np.bincount(definition.group) * max(1 - fitted / len(squares), 0.05)
    return np.maximum(np.sqrt(np.bincount(definition.group, squares) / free), definition.least_noise)


@one_blas_thread
def by_laplace(definition: Definition, settings: Settings) -> Sampled | None:
    """Draws of `effects` and `noise`. None if the mode was not found."""
    terms, places = definition.terms, definition.places
    sizes, learnt = [term.size for term in terms], [at for at, term in enumerate(terms) if term.is_learnt]
    sds = np.array([term.sd / (2 if term.is_learnt else 1) for term in terms])
    effects, noise = np.zeros(sum(sizes)), None
    for number in range(MOST_ROUNDS):
        by_effect, linear = np.repeat(sds, sizes), _Linear.at(definition, effects, noise)
        factor = linear.factor(by_effect)
        mode, pace = linear.mode(factor), COOLING ** (number // COOL_EVERY)
        effects, gain = _stepped(definition, linear, effects, effects + pace * (mode - effects), by_effect)
        if number == 0:
            continue
        covariance = linalg.lapack.dpotri(factor)[0].T  # its lower triangle, which is all that is read
        posteriors = {}
        for at in learnt:
            own = places[terms[at].name]
            posteriors[at] = _sd_posterior(terms[at], sds[at], mode[own], covariance[own, own])
        logs, weights = np.log(SD_GRID), np.reshape(list(posteriors.values()), (-1, len(SD_GRID)))
        moves = weights @ logs + np.log([terms[at].sd / sds[at] for at in learnt])
        errors = np.sqrt(np.maximum(weights @ logs**2 - (weights @ logs) ** 2, GRID_STEP**2))
        if noise is None:  # the SDs mean nothing until the noise is known
            moves, gain = 0 * moves, np.inf
        noise = _noise(definition, effects, noise, float(np.sum(1 - np.diag(covariance) / by_effect**2)))
        if gain < pace * SETTLED_STEP and (np.abs(moves) < SETTLED_SD * errors).all():
            return _drawn(definition, linear, sds, posteriors, noise, settings)
        sds[learnt] *= np.exp(pace * DAMPING * moves)
    return None


def _drawn(
    definition: Definition,
    linear: _Linear,
    sds: np.ndarray,
    posteriors: dict[int, np.ndarray],
    noise: np.ndarray,
    settings: Settings,
) -> Sampled:
    """Each set of SDs has a normal posterior of its own. Together the sets cover each SD's quantiles evenly."""
    random, count = np.random.default_rng(settings.seed), settings.chains * settings.draws
    sets = np.tile(sds, (SD_SETS, 1))
    for at, posterior in posteriors.items():
        shares = (random.permutation(SD_SETS) + 0.5) / SD_SETS
        sets[:, at] = definition.terms[at].sd * SD_GRID[posterior.cumsum().searchsorted(shares)]
    sizes, parts = [term.size for term in definition.terms], []
    for some, rows in zip(sets, np.array_split(np.arange(count), SD_SETS), strict=True):
        factor = linear.factor(np.repeat(some, sizes))
        normals = random.standard_normal((len(rows), len(factor))).T
        parts.append(linear.mode(factor) + linalg.solve_triangular(factor, normals, check_finite=False).T)
    shape = settings.chains, settings.draws, -1
    draws = {"effects": random.permutation(np.concatenate(parts)).reshape(shape), "noise": np.tile(noise, count)}
    diagnostics: dict[str, object] = dict.fromkeys(["rhat", "ess_bulk", "ess_tail"])
    diagnostics |= {"method": "laplace", "converged": 1, "retried": 0, "divergences": 0}
    return Sampled({name: values.reshape(shape) for name, values in draws.items()}, diagnostics)
