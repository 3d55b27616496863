"""Each adapter's likelihood and the replicated tables, against one dense normal with very wide intercepts."""

import numpy as np
import pytest
from scipy import stats

from selfother_stats.models.inputs import SlopeData
from selfother_stats.models.slope_groups import Given

RANDOM = np.random.default_rng(0)
X, BLOCK = RANDOM.normal(5, 2, 7), np.array([0, 0, 0, 1, 1, 1, 2])
WHOLE = SlopeData(0.4 * X[:, None] + RANDOM.normal(size=(7, 3)), X, BLOCK, BLOCK.clip(max=1))
RUNS = np.eye(7) + 0.5 * (np.eye(7, k=1) + np.eye(7, k=-1)) * np.equal.outer(BLOCK, BLOCK)
POINT = {"beta": [0.3, 0.5], "q": [0.1, 0.0, -0.2], "sigma_adapter": 0.7, "sigma": 0.4}
each_table = pytest.mark.parametrize(
    "data", [WHOLE, SlopeData(WHOLE.y, X, BLOCK, WHOLE.seed, RUNS).without((1, 0)).without((4, [1, 2]))]
)


def given(data, count):
    return Given(data, {name: np.repeat(np.array(value)[None], count, axis=0) for name, value in POINT.items()})


def dense(data):
    rows, columns = np.nonzero(data.observed)
    trend = (np.array(POINT["beta"])[data.seed[rows]] + np.array(POINT["q"])[columns]) * X[rows]
    noise = 0.7**2 * (data.loadings @ data.loadings.T)[np.ix_(rows, rows)] + 0.4**2 * np.eye(len(rows))
    intercepts = 1e6 * np.equal.outer(BLOCK[rows], BLOCK[rows]) * np.equal.outer(columns, columns)
    return rows, data.y[rows, columns] - trend, trend, noise, intercepts


@each_table
def test_an_adapters_likelihood_is_its_density_given_the_others(data):
    (rows, residuals, _, noise, intercepts), found = dense(data), given(data, 1).log_likelihoods()[0]

    def density(kept):
        return stats.multivariate_normal(cov=(noise + intercepts)[np.ix_(kept, kept)]).logpdf(residuals[kept])

    expected = [density(rows >= 0) - density(rows != row) for row in range(6)]
    assert found[:6] == pytest.approx(expected, abs=1e-4) and np.isnan(found[6])  # the last is alone in its block


@each_table
def test_replicated_tables_have_the_predictive_mean_and_covariance(data):
    _, residuals, trend, noise, intercepts = dense(data)
    gain = np.linalg.solve(noise + intercepts, intercepts).T
    tables = given(data, 40_000).posterior_tables(np.random.default_rng(0))
    assert np.isnan(tables[:, ~data.observed]).all()
    assert tables[:, data.observed].mean(axis=0) == pytest.approx(trend + gain @ residuals, abs=0.025)
    assert np.cov(tables[:, data.observed].T) == pytest.approx(gain @ noise + noise, abs=0.03)
