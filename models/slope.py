"""The slope model, and its fit in the form that suits the table."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from threadpoolctl import ThreadpoolController

from selfother_stats.models import slope_collapsed, slope_incomplete, slope_plain
from selfother_stats.models.inputs import SDS, SlopeData, SlopePriors
from selfother_stats.models.integration import integrate
from selfother_stats.models.sampling import Draws, Settings, pm, sample

# The matrices are tiny: BLAS threads only fight the chains for the cores, and can make a fit ten times slower.
BLAS = ThreadpoolController()
one_blas_thread = BLAS.wrap(limits=1, user_api="blas")
COMPILING = Lock()
T = TypeVar("T")


def build(data: SlopeData, priors: SlopePriors) -> Any:
    """The model as written, which every faster form is held to."""
    rows, columns = np.nonzero(data.observed)
    intercepts = np.unique(np.stack([data.block[rows], columns]), axis=1, return_inverse=True)[1].ravel()
    scales = priors.arrays(data)
    with pm.Model() as model:
        unit = pm.HalfNormal("unit", 1.0, shape=len(SDS))
        tau_seed, tau_pair, sigma_adapter, sigma = (
            scales["offset"][at] + scales["scale"][at] * unit[at] for at in range(4)
        )
        delta = pm.Deterministic("delta", scales["delta_sd"] * pm.Normal("z_delta"))
        beta = pm.Deterministic("beta", delta + tau_seed * pm.Normal("z_seed", shape=data.n_seeds))
        q = pm.Deterministic("q", tau_pair * pm.Normal("z_pair", shape=data.y.shape[1]))
        u = sigma_adapter * pm.math.dot(data.loadings, pm.Normal("z_adapter", shape=len(data.x)))
        alpha = pm.Flat("alpha", shape=int(intercepts.max()) + 1)
        mean = alpha[intercepts] + (beta[data.seed[rows]] + q[columns]) * data.x[rows] + u[rows]
        pm.Normal("y", mean, sigma, observed=data.y[rows, columns])
    return model


def side_by_side(function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> list[T]:
    """Two at a time: one fit's chains can then run while the other's draws are derived and diagnosed on one core."""
    with BLAS.limit(limits=1, user_api="blas"), ThreadPoolExecutor(2) as threads:
        return list(threads.map(lambda task: function(*task), tasks))


@one_blas_thread
def fit(data: SlopeData, priors: SlopePriors, settings: Settings, plain: bool = False) -> xr.DataTree:
    """The posterior of `beta`, `delta`, `q` and the four SDs. The attributes hold the form and the diagnostics."""
    form = slope_plain if plain else slope_collapsed if data.is_complete else slope_incomplete
    inputs = form.summarise(data) | priors.arrays(data)
    random = np.random.default_rng(settings.seed)

    def sds_of(unit: np.ndarray) -> np.ndarray:
        return inputs["offset"] + inputs["scale"] * unit

    def derive(draws: Draws) -> Draws:
        sds = sds_of(draws["unit"])
        slopes = form.slopes(sds, inputs["delta_sd"], draws) if plain else form.draw_slopes(sds, inputs, random)
        return slopes | {name: sds[..., i] for i, name in enumerate(SDS)}

    tree = None
    if settings.integrated and not plain:
        tree = integrate(lambda unit: form.log_likelihoods(sds_of(unit), inputs), len(SDS), derive, settings)
    if tree is None:
        with COMPILING:
            compiled = form.compiled(data.n_seeds, *data.y.shape) if plain else form.compiled()
        tree = sample(compiled(inputs), derive, settings, form.TARGET_ACCEPT)
    tree.attrs["form"] = form.__name__.rpartition("_")[2]
    return tree
