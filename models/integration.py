"""Draws of a model's few SDs by adaptive importance sampling, which needs no compiling and takes milliseconds.

Each SD is a scale times a HalfNormal(1) `unit`. The proposal is a Student's t on the units' logarithms. It is moved
toward the posterior in short rounds, and the weights of one long round are then Pareto-smoothed and resampled.
"""

from collections.abc import Callable

import numpy as np

from selfother_stats.models.sampling import Draws, Sampled, Settings, array_stats

TAIL_DF = 5
ROUNDS, ROUND_SIZE, LEAST_EFFECTIVE = 60, 400, 50
MAX_PARETO_K = 0.7
WIDENINGS = (1, 1.5, 2, 3, 3)
"""A long round that fails still shows the posterior well, so the next is drawn from that, ever more widely."""
LogLikelihood = Callable[[np.ndarray], np.ndarray]
"""Of each row of units."""


def row_sums(values: np.ndarray) -> np.ndarray:
    """Over a short last axis, where numpy's own sum is ten times as slow."""
    return values @ np.ones(values.shape[-1])


def integrate(
    log_likelihood: LogLikelihood, count: int, derive: Callable[[Draws], Draws], settings: Settings
) -> Sampled | None:
    """What `sample` gives for `count` units; None where the weights show that it would be unreliable."""
    random, kept = np.random.default_rng([settings.seed, 1]), settings.chains * settings.draws
    centre, factor = np.full(count, -0.7), 1.3 * np.eye(count)

    def propose(size: int) -> tuple[np.ndarray, np.ndarray]:
        t = random.standard_normal((size, count)) / np.sqrt(random.chisquare(TAIL_DF, (size, 1)) / TAIL_DF)
        logs = centre + t @ factor.T
        possible = row_sums((logs < -40) | (logs > 7)) == 0  # beyond, the prior leaves nothing
        logs, t = logs.compress(possible, axis=0), t.compress(possible, axis=0)
        units = np.exp(logs)
        proposal = -(TAIL_DF + count) / 2 * np.log1p(row_sums(t**2) / TAIL_DF)
        return logs, log_likelihood(units) + row_sums(logs - units**2 / 2) - proposal

    def adapt(logs: np.ndarray, weights: np.ndarray, widening: float) -> tuple[np.ndarray, np.ndarray]:
        spread = np.atleast_2d(np.cov(logs.T, aweights=weights))
        return weights @ logs, np.linalg.cholesky(widening * spread)

    try:
        for _ in range(ROUNDS):
            logs, log_weights = propose(ROUND_SIZE)
            weights, tempered = _tempered(log_weights)
            centre, factor = adapt(logs, weights, 2 if tempered else 1.2)
            if not tempered:
                break
        for widening in WIDENINGS:
            logs, log_weights = propose(2 * kept)
            smoothed, pareto_k = array_stats.psislw(-log_weights)
            weights = np.exp(smoothed) / np.exp(smoothed).sum()
            effective = 1 / (weights**2).sum()
            if pareto_k <= MAX_PARETO_K and effective >= settings.min_ess:
                break
            centre, factor = adapt(logs, weights, widening)
        else:
            return None
    except np.linalg.LinAlgError:
        return None
    chosen = np.searchsorted(np.cumsum(weights), (np.arange(kept) + 0.5) / kept)
    units = np.exp(logs[chosen]).reshape(settings.chains, settings.draws, count)
    draws = derive({"unit": units})
    # The chains are slices of one sample, so comparing them could show nothing. Only the weights can judge it.
    found = {"ess_bulk": min(effective, kept), "pareto_k": float(pareto_k)}
    return Sampled(draws, found | {"divergences": 0, "converged": 1, "retried": 0, "method": "integrate"})


def _tempered(log_weights: np.ndarray) -> tuple[np.ndarray, bool]:
    """The weights, flattened until enough draws count; and whether they had to be."""
    power = 1.0
    while True:
        weights = np.exp(power * (log_weights - log_weights.max()))
        weights /= weights.sum()
        if not 1 / (weights**2).sum() < min(LEAST_EFFECTIVE, len(weights) / 2):
            return weights, power < 1
        power /= 2
