"""The pooling model, for each study's mean m and SD s:

    m ~ N(theta, diag(s²) + shared)     theta = X b + f[family] + g[model] + e     b ~ N(0, mu_scale)
    e ~ N(0, tau_study)     g ~ N(0, tau_model)     f ~ N(0, tau_family)     each SD ~ HalfNormal(tau_scale)

`shared` is the covariance of errors that studies have in common. X is a column of ones, whose b is the pooled mean mu,
unless there is a moderator. Studies nest in models, and models in families. Each of those groupings is left out where
the data do not have it. tau is the SD of f + g + e.

Along the eigenvectors of the errors' covariance the studies are independent again. Where they are precise and agree, b
and tau form a funnel. So theta, b, f and g are integrated out, the SDs are sampled, and the rest is drawn exactly.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from selfother_stats.models.integration import integrate
from selfother_stats.models.sampling import Compiled, Draws, Settings, compile_model, pm, sample

TARGET_ACCEPT = 0.9
AT_ONCE = 500
"""Draws whose matrices are held together."""


class Studies(NamedTuple):
    means: np.ndarray
    sds: np.ndarray
    shared: np.ndarray | float = 0.0
    design: np.ndarray | None = None
    groupings: Mapping[str, np.ndarray] = {}
    """By name, such as model: each study's group, numbered from 0."""

    @property
    def covariance(self) -> np.ndarray:
        return np.diag(self.sds**2) + self.shared

    @property
    def x(self) -> np.ndarray:
        return np.ones((len(self.means), 1)) if self.design is None else self.design

    @property
    def memberships(self) -> list[np.ndarray]:
        return [np.eye(groups.max() + 1)[groups] for groups in self.groupings.values()]


class Priors(NamedTuple):
    mu_scale: float
    tau_scale: float


def build(data: Studies, priors: Priors, names: Sequence[str] | None = None) -> Any:
    """The model as written, which the fast form is held to. `pm.do` can put a further term in the place of `extra`."""
    with pm.Model(coords={"study": names or range(len(data.means))}) as model:
        b = pm.Normal("b", 0, priors.mu_scale, shape=data.x.shape[1])
        pm.Deterministic("mu", b[0])
        spread = pm.HalfNormal("tau_study", priors.tau_scale) * pm.Normal("z", dims="study")
        for name, groups in data.groupings.items():
            of_group = pm.Normal(f"z_{name}", shape=int(groups.max()) + 1)
            spread += pm.HalfNormal(f"tau_{name}", priors.tau_scale) * of_group[groups]
        extra = pm.Data("extra", 0 * data.means, dims="study")
        theta = pm.Deterministic("theta", pm.math.dot(data.x, b) + spread + extra, dims="study")
        pm.MvNormal("m", theta, data.covariance, observed=data.means, dims="study")
    return model


def summarise(data: Studies, priors: Priors) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The eigenvectors, and the model's inputs along them. The columns are X, the groups and m."""
    variances, axes = np.linalg.eigh(data.covariance)
    blocks = [data.x, *data.memberships, data.means[:, None]]
    block_of = np.repeat(range(len(blocks)), [each.shape[1] for each in blocks])
    fixed = priors.mu_scale * (block_of == 0) + (block_of == len(blocks) - 1)
    by_unit = [priors.tau_scale * (block_of == at) for at in range(1, len(blocks) - 1)]
    return axes, {
        "studies": np.column_stack([variances, axes.T @ np.column_stack(blocks)]),
        "scales": np.stack([fixed, *by_unit]),
        "identity": np.eye(len(block_of)),
        "prior": np.array([priors.tau_scale]),
    }


def _factor(units: Any, data: dict[str, Any], cholesky: Any) -> tuple[Any, Any, Any]:
    """The Cholesky factor, each axis's precision and each column's scale. `units` is one row of them, or several."""
    columns = data["studies"][:, 1:]
    weights = 1 / (data["studies"][:, 0] + (data["prior"] * units[..., :1]) ** 2)
    scales = data["scales"][0] + (units[..., 1:, None] * data["scales"][1:]).sum(axis=-2)
    gram = (columns.T * weights[..., None, :]) @ columns
    return cholesky(data["identity"] + gram * scales[..., None] * scales[..., None, :]), weights, scales


def _log_likelihood(factor: Any, weights: Any, data: dict[str, Any], log: Any) -> Any:
    """Up to a constant. The factor's last diagonal entry holds the quadratic form; the others, the determinant."""
    diagonal = (factor * data["identity"]).sum(axis=-1)
    return log(weights).sum(axis=-1) / 2 - log(diagonal[..., :-1]).sum(axis=-1) - diagonal[..., -1] ** 2 / 2


def _factors(units: np.ndarray, data: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return _factor(units, data, np.linalg.cholesky)


@cache
def _compiled(count: int) -> Compiled:
    from pytensor.tensor.linalg import cholesky

    with pm.Model(check_bounds=False) as model:
        data = {"identity": pm.Data("identity", np.eye(2), shape=(None, None))}
        data["scales"] = pm.Data("scales", np.ones((count, 2)), shape=(count, None))
        data["studies"] = pm.Data("studies", np.ones((2, 3)), shape=(None, None))
        data["prior"] = pm.Data("prior", np.ones(1), shape=(1,))
        unit = pm.HalfNormal("unit", 1.0, shape=count, default_transform=pm.distributions.transforms.log_exp_m1)
        factor, weights, _ = _factor(unit, data, cholesky)
        pm.Potential("likelihood", _log_likelihood(factor, weights, data, pm.math.log))
    return compile_model(model)


def given(units: np.ndarray, data: dict[str, np.ndarray], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each row of units: an exact draw of b and the groups' effects, and one of theta along the eigenvectors."""
    factor, weights, scales = _factors(units, data)
    target = factor[:, -1, :-1] + random.standard_normal(factor[:, -1, :-1].shape)
    effects = np.linalg.solve(factor[:, :-1, :-1].swapaxes(1, 2), target[..., None])[..., 0] * scales[:, :-1]
    variances, columns, means = data["studies"][:, 0], data["studies"][:, 1:-1], data["studies"][:, -1]
    own = (1 - variances * weights).clip(min=0)
    return effects, random.normal(own * means + (1 - own) * (effects @ columns.T), np.sqrt(variances * own))


def fit(data: Studies, priors: Priors, settings: Settings) -> xr.DataTree:
    """The posterior of `b`, `tau` and each study's `theta`; and of `mu` and a new study's theta, `prediction`, which
    are those of the first column of X."""
    (axes, inputs), random = summarise(data, priors), np.random.default_rng(settings.seed)
    count = 1 + len(data.groupings)

    def in_parts(units: np.ndarray) -> list[np.ndarray]:
        return np.array_split(units.reshape(-1, count), 1 + units.size // (count * AT_ONCE))

    def log_likelihoods(units: np.ndarray) -> np.ndarray:
        return np.concatenate([_log_likelihood(*_factors(x, inputs)[:2], inputs, np.log) for x in in_parts(units)])

    def derive(draws: Draws) -> Draws:
        parts = [given(part, inputs, random) for part in in_parts(draws["unit"])]
        tau = np.linalg.norm(inputs["prior"] * draws["unit"], axis=-1)
        effects, theta = (np.concatenate(each).reshape(*tau.shape, -1) for each in zip(*parts, strict=True))
        b = effects[..., : data.x.shape[1]]
        return {
            "b": b,
            "mu": b[..., 0],
            "tau": tau,
            "theta": theta @ axes.T,
            "prediction": random.normal(b[..., 0], tau),
        }

    if settings.integrated and (found := integrate(log_likelihoods, count, derive, settings)) is not None:
        return found.tree
    return sample(_compiled(count)(inputs), derive, settings, TARGET_ACCEPT).tree
