"""The pooling model, for each study's mean m and SD s:

    m[j] ~ N(theta[j], s[j])     theta[j] ~ N(mu, tau)     mu ~ N(0, mu_scale)     tau ~ HalfNormal(tau_scale)

Where studies are precise and agree, mu and tau form a funnel. So theta and mu are integrated out, NUTS samples tau
alone, and the rest is drawn exactly.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from selfother_stats.models.sampling import Compiled, Draws, Settings, compile_model, pm, sample

TARGET_ACCEPT = 0.9


class Studies(NamedTuple):
    means: np.ndarray
    sds: np.ndarray


class Priors(NamedTuple):
    mu_scale: float
    tau_scale: float


def build(data: Studies, priors: Priors) -> Any:
    """The model as written, which the fast form is held to."""
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, priors.mu_scale), pm.HalfNormal("tau", priors.tau_scale)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=len(data.means)))
        pm.Normal("m", theta, data.sds, observed=data.means)
    return model


def _given_tau(tau: Any, means: Any, sds: Any, mu_scale: Any) -> tuple[Any, Any, Any]:
    """Each study's precision, and the mean and precision of mu."""
    weights = 1 / (sds**2 + tau[..., None] ** 2)
    precision = weights.sum(axis=-1) + 1 / mu_scale**2
    return weights, (weights * means).sum(axis=-1) / precision, precision


@cache
def _compiled() -> Compiled:
    with pm.Model(check_bounds=False) as model:
        studies, prior = pm.Data("studies", np.ones((2, 2)), shape=(2, None)), pm.Data("prior", np.ones(2), shape=(2,))
        means, sds, mu_scale, tau_scale = studies[0], studies[1], prior[0], prior[1]
        unit = pm.HalfNormal("unit", 1.0, default_transform=pm.distributions.transforms.log_exp_m1)
        weights, mu, precision = _given_tau(tau_scale * unit, means, sds, mu_scale)
        misfit = (weights * (means - mu) ** 2).sum() + (mu / mu_scale) ** 2
        pm.Potential("likelihood", (pm.math.log(weights).sum() - pm.math.log(precision) - misfit) / 2)
    return compile_model(model)


def fit(data: Studies, priors: Priors, settings: Settings) -> xr.DataTree:
    """The posterior of `mu`, `tau`, each study's `theta`, and a new study's, `prediction`."""
    (means, sds), (mu_scale, tau_scale), random = data, priors, np.random.default_rng(settings.seed)

    def derive(draws: Draws) -> Draws:
        tau = tau_scale * draws["unit"].reshape(draws["unit"].shape[:2])
        weights, centre, precision = _given_tau(tau, means, sds, mu_scale)
        mu = random.normal(centre, precision**-0.5)
        own = tau[..., None] ** 2 * weights
        theta = random.normal(own * means + (1 - own) * mu[..., None], sds * np.sqrt(own))
        return {"mu": mu, "tau": tau, "theta": theta, "prediction": random.normal(mu, tau)}

    inputs = {"studies": np.stack([means, sds]), "prior": np.array([mu_scale, tau_scale], float)}
    return sample(_compiled()(inputs), derive, settings, TARGET_ACCEPT)
