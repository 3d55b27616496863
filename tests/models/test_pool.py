import numpy as np
import pytest
from scipy import stats

from selfother_stats.models import between_studies as pool
from selfother_stats.models.sampling import Settings


def by_quadrature(means, sds):
    """The posterior of the model as written, on a grid of mu and tau."""
    mu, tau = np.meshgrid(np.linspace(-2, 2.5, 4501), np.geomspace(1e-5, 1.5, 500), sparse=True)
    logs = stats.norm.logpdf(mu) + stats.halfnorm.logpdf(tau, scale=0.25) + np.log(tau)
    logs = logs + sum(stats.norm.logpdf(m, mu, np.hypot(s, tau)) for m, s in zip(means, sds, strict=True))
    weights = np.exp(logs - logs.max())
    weights /= weights.sum()
    own = tau**2 / (tau**2 + sds[0] ** 2)
    first = own * means[0] + (1 - own) * mu
    moments = {"mu": (mu, 0), "tau": (tau, 0), "prediction": (mu, tau**2), "theta": (first, own * sds[0] ** 2)}
    return {
        name: ((mean := (weights * x).sum()), np.sqrt((weights * ((x - mean) ** 2 + variance)).sum()))
        for name, (x, variance) in moments.items()
    }


@pytest.mark.parametrize(
    ("means", "sds"),
    [
        ([0.6, 0.1], [0.1, 0.2]),
        ([0.2, 0.5, 0.9, -0.1, 0.4], [0.3, 0.05, 0.1, 0.1, 0.02]),
        ([0.0, 0.01, 0.02], [2e-3] * 3),
    ],
)
@pytest.mark.parametrize("integrated", [False, True])
def test_the_pool_agrees_with_quadrature(means, sds, integrated):
    tree = pool.fit(
        pool.Studies(np.array(means), np.array(sds)),
        pool.Priors(1.0, 0.25),
        Settings(4, 10_000, 300, 0, 1.01, 400, integrated),
    )
    assert tree.attrs["converged"]
    posterior = tree["posterior"].to_dataset().isel(study=0)
    for name, (mean, sd) in by_quadrature(means, sds).items():
        assert float(posterior[name].mean()) == pytest.approx(mean, abs=0.05 * sd)
        assert float(posterior[name].std()) == pytest.approx(sd, rel=0.1)


def test_nuts_and_integration_agree_on_studies_in_models_in_families():
    groupings = {"model": np.repeat(range(4), 2), "family": np.repeat(range(2), 4)}
    studies = pool.Studies(np.array([0.1, 0.2, 0.3, 0.2, 0.6, 0.4, 0.7, 0.9]), np.full(8, 0.05), groupings=groupings)
    sampled, integrated = (
        pool.fit(studies, pool.Priors(1.0, 0.25), Settings(4, 5000, 300, 0, 1.01, 400, each))["posterior"]
        for each in (False, True)
    )
    for name in ("mu", "tau"):
        assert float(integrated[name].mean()) == pytest.approx(float(sampled[name].mean()), abs=0.01)
        assert float(integrated[name].std()) == pytest.approx(float(sampled[name].std()), rel=0.06)
