"""Gather the fits' draws into the one DataTree that `posterior.nc` holds."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import xarray as xr

from selfother_stats.core.joint_draws import ranks
from selfother_stats.experiments.outcome import Provenance, posterior_file
from selfother_stats.experiments.self_other.fits import Fit, Fits, Response
from selfother_stats.experiments.self_other.fitted import FittedRegime
from selfother_stats.experiments.self_other.measuring import Measurement
from selfother_stats.models import slope_groups
from selfother_stats.models.inputs import SDS
from selfother_stats.models.sampling import Draws

SAMPLE = ("chain", "draw")
TABLE = ("adapter", "pair")
DIMS: dict[str, tuple[str, ...]] = {"beta": ("seed",), "q": ("pair",)}
MOST_CELLS = 2_000_000
"""So many values of tables are worked on at once. Beyond it, a predictive group keeps only some of the draws."""


def posterior_tree(regime: FittedRegime, provenance: Provenance) -> xr.DataTree:
    fits, decision = regime.fits, regime.decision()
    panel, sampler = fits.panel, fits.options.sampler
    shape = sampler.chains, sampler.draws
    coords = {"chain": np.arange(sampler.chains), "draw": np.arange(sampler.draws)}
    groups = {"posterior": xr.Dataset(coords=coords)}
    if (fit := decision.difference) and decision.per_seed:
        draws = {name: _thinned(fit.draws(name), sampler.draws) for name in ("delta", "beta", "q", *SDS)}
        groups = {"posterior": _parameters(draws, fits)} | _for_checking(fit, draws, fits)
        groups["posterior"]["per_seed"] = (*SAMPLE, "seed"), _thinned(decision.per_seed.draws("beta"), sampler.draws)
        found = fit.sampled.diverging  # NUTS alone has any
        diverging = np.zeros(shape, bool) if found is None else found.reshape(*shape, -1).any(axis=2)
        groups["sample_stats"] = xr.Dataset({"diverging": (SAMPLE, diverging)}, coords)
    if decision.measurement:
        groups["posterior"] = groups["posterior"].merge(_corrected(decision.measurement, sampler.draws))
    if not fits.obstacle(fits.data(Response("self", "content"))):
        rated = _rated(regime.joint(panel.addressees), fits, groups["posterior"].get("difference"))
        groups["posterior"] = groups["posterior"].merge(rated)
    return posterior_file("selfother-posterior", provenance, str(panel.scale), **groups)


def _corrected(found: Measurement, count: int) -> xr.Dataset:
    slopes, log_gain = (_thinned(each, count) for each in (found.model.slopes(), found.model.effect("log_gain")))
    per_seed = slopes[:, :, 0] - slopes[:, :, 1]
    variables = {
        "corrected_difference": ((), per_seed.mean(axis=-1)),
        "corrected_per_seed": (("seed",), per_seed),
        "corrected_slope": (("compared",), slopes.mean(axis=-1)),
        "gain_ratio": ((), np.exp(log_gain[..., 0] - log_gain[..., 1])),
    }
    return _sampled(variables, seed=found.panel.seeds, compared=list(found.addressees))


def _rated(joint: Measurement, fits: Fits, difference: xr.DataArray | None) -> xr.Dataset:
    """Every addressee's slope, from one model, so that any sum or ratio of them is right.

    Whole draws are put in step with those of the headline `difference`, which is another model's.
    """
    slopes = _thinned(joint.model.rated_slopes, fits.options.sampler.draws).mean(axis=-1)
    if difference is not None:
        flat = np.concatenate(slopes)
        slopes = flat[np.argsort(flat[:, 0] - flat[:, 1])[ranks(difference.to_numpy())]].reshape(slopes.shape)
    found = _sampled({"slope": (("addressee",), slopes)}, addressee=list(joint.addressees))
    if others := [who for who in joint.addressees[1:] if who != fits.options.comparator]:
        own, theirs = found["slope"].sel(addressee="self", drop=True), found["slope"].sel(addressee=others)
        found["secondary_difference"] = (own - theirs).rename(addressee="other")
    return found


def _thinned(draws: np.ndarray, count: int) -> np.ndarray:
    """A retried fit has more draws than the others."""
    return draws[:, :: draws.shape[1] // count]


def _sampled(variables: Mapping[str, tuple[tuple[str, ...], np.ndarray]], **coords: object) -> xr.Dataset:
    dataset = xr.Dataset({name: ((*SAMPLE, *dims), values) for name, (dims, values) in variables.items()}, coords)
    return dataset.assign_coords({dim: np.arange(dataset.sizes[dim]) for dim in SAMPLE if dim not in coords})


def _parameters(draws: Draws, fits: Fits) -> xr.Dataset:
    named = {"difference": draws["beta"].mean(axis=-1), "new_seeds": draws["delta"]}
    named |= {name: draws[name] for name in ("beta", "q", *SDS)}
    variables = {name: (DIMS.get(name, ()), values) for name, values in named.items()}
    return _sampled(variables, seed=fits.panel.seeds, pair=fits.panel.pairs)


def _for_checking(fit: Fit, draws: Draws, fits: Fits) -> dict[str, xr.Dataset]:
    data, panel, random = fit.data, fits.panel, np.random.default_rng(fits.options.sampler.seed)
    table = {"adapter": list(panel.adapters.index), "pair": panel.pairs}
    chains, count = draws["sigma"].shape

    prior = slope_groups.prior_draws(data, fits.priors(fit.response), chains * count, random)
    prior = {name: values.reshape(chains, count, *values.shape[1:]) for name, values in prior.items()}

    def given(some: slice, source: Draws = draws) -> slope_groups.Given:
        return slope_groups.Given(data, {name: np.concatenate(values[:, some]) for name, values in source.items()})

    step = max(MOST_CELLS // (chains * data.y.size), 20)
    parts = [given(slice(at, at + step)).log_likelihoods() for at in range(0, count, step)]
    likelihoods = np.concatenate([part.reshape(chains, -1, len(data.x)) for part in parts], axis=1)
    kept = slice(None, None, ceil(count / step))

    def predictive(tables: np.ndarray) -> xr.Dataset:
        tables = tables.reshape(chains, -1, *data.y.shape).astype(np.float32)
        return _sampled({"D": (TABLE, tables)}, draw=np.arange(count)[kept], **table)

    design = {
        "x": panel.x * panel.shrinkage,
        **{f"{name}_of": panel.adapters[name].to_numpy(object) for name in ("arm", "seed", "block")},
    }
    return {
        "log_likelihood": _sampled({"D": (TABLE[:1], likelihoods)}, adapter=table["adapter"]).dropna("adapter"),
        "posterior_predictive": predictive(given(kept).posterior_tables(random)),
        "prior": _parameters(prior, fits),
        "prior_predictive": predictive(given(kept, prior).prior_tables(random)),
        "observed_data": xr.Dataset({"D": (TABLE, data.y)}, table),
        "constant_data": xr.Dataset(
            {name: ("adapter", x) for name, x in design.items()}, {"adapter": table["adapter"]}
        ),
    }
