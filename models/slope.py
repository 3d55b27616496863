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
from selfother_stats.models.sampling import Draws, Settings, array_stats, as_tree, pm, sample

MAX_PARETO_K, MIN_WEIGHT_EFFICIENCY = 0.7, 0.25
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
        u = sigma_adapter * pm.Normal("z_adapter", shape=len(data.x))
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
    with COMPILING:
        compiled = form.compiled(data.n_seeds, *data.y.shape) if plain else form.compiled()
    random = np.random.default_rng(settings.seed)

    def derive(draws: Draws) -> Draws:
        sds = inputs["offset"] + inputs["scale"] * draws["unit"]
        slopes = form.slopes(sds, inputs["delta_sd"], draws) if plain else form.draw_slopes(sds, inputs, random)
        return slopes | _named(sds)

    tree = sample(compiled(inputs), derive, settings, form.TARGET_ACCEPT)
    tree.attrs["form"] = form.__name__.rpartition("_")[2]
    return tree


@one_blas_thread
def reweight(fitted: xr.DataTree, old: SlopeData, new: SlopeData, priors: SlopePriors, seed: int) -> xr.DataTree | None:
    """The posterior for `new`, by importance resampling of the SDs fitted to `old`; None where that is unreliable."""
    if (old.n_pairs > 1) != (new.n_pairs > 1):
        return None
    form = slope_collapsed if old.is_complete and new.is_complete else slope_incomplete
    before, after = (form.summarise(data) | priors.arrays(data) for data in (old, new))
    sds = np.stack([fitted["posterior"][name].to_numpy() for name in SDS], axis=-1)
    flat = sds.reshape(-1, len(SDS))
    lost = form.log_likelihoods(flat, before) - form.log_likelihoods(flat, after)
    if np.ptp(lost) < 1e-9:  # the cells that were left out said nothing of the SDs
        weights = np.ones(len(flat))
    else:
        logs, pareto_k = array_stats.psislw(lost)
        weights = np.exp(logs)
        if pareto_k > MAX_PARETO_K or weights.mean() ** 2 / (weights**2).mean() < MIN_WEIGHT_EFFICIENCY:
            return None
    chosen = np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(len(flat)) + 0.5) / len(flat))
    sds = flat[chosen].reshape(sds.shape)
    return as_tree(form.draw_slopes(sds, after, np.random.default_rng(seed)) | _named(sds), dict(fitted.attrs))


def _named(sds: np.ndarray) -> Draws:
    return {name: sds[..., i] for i, name in enumerate(SDS)}
