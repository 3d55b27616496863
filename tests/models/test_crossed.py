"""The collapsed model of an injection's effect, against the full covariance matrix and importance sampling."""

import numpy as np
import pytest

from selfother_stats.models import crossed
from selfother_stats.models.sampling import Settings


def by_brute_force(y, effect, spread, random):
    """The posterior mean and SD of mu, and the mean of each SD. Nothing is reduced to sums of squares."""
    concepts, paraphrases = y.shape
    sds = spread * (np.abs(random.normal(size=(60_000, 3))) + np.array([0, 0, crossed.FLOOR]))
    shared = [
        np.kron(np.eye(concepts), np.ones((paraphrases,) * 2)),
        np.kron(np.ones((concepts,) * 2), np.eye(paraphrases)),
    ]
    covariance = effect**2 + np.einsum("dk,kij->dij", sds**2, np.array([*shared, np.eye(y.size)]))
    solved = np.linalg.solve(covariance, np.stack([y.ravel(), np.ones(y.size)], axis=1))
    logs = -(np.linalg.slogdet(covariance)[1] + solved[..., 0] @ y.ravel()) / 2
    weights = np.exp(logs - logs.max())
    centre, variance = effect**2 * solved[..., 0].sum(axis=1), effect**2 - effect**4 * solved[..., 1].sum(axis=1)
    mean, square, *means = np.average(np.c_[centre, centre**2 + variance, sds], axis=0, weights=weights)
    return [mean, np.sqrt(square - mean**2), *means]


def test_each_tables_posterior_is_that_of_the_model_written_out():
    random = np.random.default_rng(0)
    tables = np.array([1.0, -3.0])[:, None, None] + random.normal(0, 0.4, (2, 4, 3)) + random.normal(0, 0.8, (2, 4, 1))
    tree = crossed.fit(tables, crossed.Priors(2.0, 0.7), Settings(4, 2000, 300, 0, 1.01, 400))
    assert tree.attrs["converged"]
    for at, table in enumerate(tables):
        draws = tree["posterior"].to_dataset().isel(table=at)
        found = [
            draws["mu"].mean(),
            draws["mu"].std(),
            *(draws[f"sd_{x}"].mean() for x in ("concept", "paraphrase", "residual")),
        ]
        assert np.array(found) == pytest.approx(by_brute_force(table, 2.0, 0.7, random), abs=0.025)


def test_a_constant_table_is_fitted():
    tree = crossed.fit(np.full((1, 8, 4), 0.5), crossed.Priors(2.0, 1.0), Settings(4, 1000, 300, 0, 1.01, 400))
    assert tree.attrs["converged"] and float(tree["posterior"]["mu"].mean()) == pytest.approx(0.5, abs=0.01)
