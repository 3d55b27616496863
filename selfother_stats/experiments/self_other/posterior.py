"""Gather the fits' draws into the one DataTree that `posterior.nc` holds."""

import numpy as np
import xarray as xr

from selfother_stats.experiments.outcome import Provenance, posterior_file
from selfother_stats.experiments.self_other.decision import Decision
from selfother_stats.experiments.self_other.fits import Fits, Response
from selfother_stats.models.inputs import SDS

SAMPLE = ("chain", "draw")


def posterior_tree(fits: Fits, decision: Decision, provenance: Provenance) -> xr.DataTree:
    """`per_seed`, `slope` and `secondary_difference` come from fits of their own: their draws are not joint."""
    panel, sampler = fits.panel, fits.options.sampler

    def thin(draws: np.ndarray) -> np.ndarray:
        return draws[:, :: draws.shape[1] // sampler.draws]  # a retried fit has more draws than the others

    coords = {"chain": np.arange(sampler.chains), "draw": np.arange(sampler.draws)}
    posterior, groups = xr.Dataset(coords=coords), {}
    if (fit := decision.difference) and decision.per_seed:
        posterior.coords.update({"seed": panel.seeds, "pair": panel.pairs})
        posterior["difference"] = SAMPLE, thin(fit.headline_draws)
        posterior["new_seeds"] = SAMPLE, thin(fit.draws("delta"))
        posterior["per_seed"] = (*SAMPLE, "seed"), thin(decision.per_seed.draws("beta"))
        for name in ("beta", "q", *SDS):
            posterior[name] = fit.tree["posterior"][name].dims, thin(fit.draws(name))
        diverging = fit.tree["sample_stats"]["diverging"].to_numpy().reshape(sampler.chains, sampler.draws, -1)
        groups["sample_stats"] = xr.Dataset({"diverging": (SAMPLE, diverging.any(axis=2))}, coords)
        table = {"adapter": list(panel.adapters.index), "pair": panel.pairs}
        groups["observed_data"] = xr.Dataset({"D": (("adapter", "pair"), fit.data.y)}, table)
        groups["constant_data"] = xr.Dataset(
            {"x": ("adapter", panel.x * panel.shrinkage)}, {"adapter": table["adapter"]}
        )
    stacked = {
        ("slope", "addressee"): [Response(who, "content") for who in panel.addressees],
        ("secondary_difference", "other"): [Response(who, "difference") for who in panel.addressees[2:]],
    }
    for (name, dim), responses in stacked.items():
        if made := {each.addressee: thin(fits[each].headline_draws) for each in responses if each in fits.done}:
            posterior.coords[dim] = list(made)
            posterior[name] = (*SAMPLE, dim), np.stack(list(made.values()), axis=-1)
    return posterior_file("selfother-posterior", provenance, str(panel.scale), posterior=posterior, **groups)
