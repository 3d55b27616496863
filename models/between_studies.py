"""The pooling model, for each study's mean m and SD s:

    m ~ N(theta, diag(s²) + shared)     theta[j] ~ N(mu, tau)     mu ~ N(0, mu_scale)     tau ~ HalfNormal(tau_scale)

`shared` is the covariance of errors that studies have in common. Along the eigenvectors of the whole covariance the
studies are independent again. Where they are precise and agree, mu and tau form a funnel. So theta and mu are
integrated out, tau alone is sampled, and the rest is drawn exactly.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from selfother_stats.models.integration import integrate
from selfother_stats.models.sampling import Compiled, Draws, Settings, compile_model, pm, sample

TARGET_ACCEPT = 0.9


class Studies(NamedTuple):
    means: np.ndarray
    sds: np.ndarray
    shared: np.ndarray | float = 0.0

    @property
    def covariance(self) -> np.ndarray:
        return np.diag(self.sds**2) + self.shared


class Priors(NamedTuple):
    mu_scale: float
    tau_scale: float


def build(data: Studies, priors: Priors) -> Any:
    """The model as written, which the fast form is held to."""
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, priors.mu_scale), pm.HalfNormal("tau", priors.tau_scale)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=len(data.means)))
        pm.MvNormal("m", theta, data.covariance, observed=data.means)
    return model


def _rotated(data: Studies) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvectors; and along them the means, their variances, and what multiplies mu."""
    variances, axes = np.linalg.eigh(data.covariance)
    return axes, np.stack([data.means @ axes, variances, axes.sum(axis=0)])


def _given_tau(tau: Any, studies: Any, mu_scale: Any) -> tuple[Any, Any, Any]:
    """The precision along each axis, and the mean and precision of mu."""
    weights = 1 / (studies[1] + tau[..., None] ** 2)
    precision = (weights * studies[2] ** 2).sum(axis=-1) + 1 / mu_scale**2
    return weights, (weights * studies[2] * studies[0]).sum(axis=-1) / precision, precision


def _log_likelihood(tau: Any, studies: Any, mu_scale: Any, log: Any = np.log) -> Any:
    weights, mu, precision = _given_tau(tau, studies, mu_scale)
    misfit = (weights * (studies[0] - mu[..., None] * studies[2]) ** 2).sum(axis=-1) + (mu / mu_scale) ** 2
    return (log(weights).sum(axis=-1) - log(precision) - misfit) / 2


@cache
def _compiled() -> Compiled:
    with pm.Model(check_bounds=False) as model:
        studies, prior = pm.Data("studies", np.ones((3, 2)), shape=(3, None)), pm.Data("prior", np.ones(2), shape=(2,))
        unit = pm.HalfNormal("unit", 1.0, default_transform=pm.distributions.transforms.log_exp_m1)
        pm.Potential("likelihood", _log_likelihood(prior[1] * unit, studies, prior[0], pm.math.log))
    return compile_model(model)


def fit(data: Studies, priors: Priors, settings: Settings) -> xr.DataTree:
    """The posterior of `mu`, `tau`, each study's `theta`, and a new study's, `prediction`."""
    (axes, studies), (mu_scale, tau_scale), random = _rotated(data), priors, np.random.default_rng(settings.seed)
    means, variances, ones = studies

    def derive(draws: Draws) -> Draws:
        tau = tau_scale * draws["unit"].reshape(draws["unit"].shape[:2])
        weights, centre, precision = _given_tau(tau, studies, mu_scale)
        mu = random.normal(centre, precision**-0.5)
        own = tau[..., None] ** 2 * weights
        theta = random.normal(own * means + (1 - own) * ones * mu[..., None], np.sqrt(variances * own)) @ axes.T
        return {"mu": mu, "tau": tau, "theta": theta, "prediction": random.normal(mu, tau)}

    if settings.integrated:
        tree = integrate(lambda unit: _log_likelihood(tau_scale * unit[:, 0], studies, mu_scale), 1, derive, settings)
        if tree is not None:
            return tree
    inputs = {"studies": studies, "prior": np.array([mu_scale, tau_scale], float)}
    return sample(_compiled()(inputs), derive, settings, TARGET_ACCEPT)
