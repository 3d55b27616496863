"""The whole analysis of an injection study, from trials to results."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from scipy.optimize import brentq
from scipy.special import ndtr

from selfother_stats._versions import package_versions
from selfother_stats.analysis.audit import audit
from selfother_stats.analysis.cautions import status_notices
from selfother_stats.analysis.estimates import TAILS
from selfother_stats.analysis.injection.readings import DECIDING, SENTENCES, Row, read
from selfother_stats.analysis.injection.responses import Claim, cells_left_out, claims
from selfother_stats.analysis.injection.results import FORMAT, FORMAT_VERSION, InjectionResults
from selfother_stats.analysis.results import plain
from selfother_stats.models import crossed
from selfother_stats.models.sampling import Settings
from selfother_stats.registration.status import registration_status
from selfother_stats.study.loading import OPTIONS, stored_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials

COPIED = ["study_hash", "probe_hash", "model", "revision", "n_parameters", "dtype", "quantisation", "depth"]
TITLES = {
    "detection": "Reporting an injection",
    "identification": "Picking the injected concept",
    "naming": "Naming a concept injected over a sentence",
    "ownership": "Owning a prefilled word",
    "control": "Thinking of a word on request",
}


def analyse(
    trials: Trials, study: Study, changed_options: list[str], registration: dict[str, Any] | None = None
) -> InjectionResults:
    asked, planned = list(claims(trials, study)), stored_study(trials.metadata.get("study")).injection
    judged = {claim.name: judge(claim, study) for claim in asked}
    found = {name: summary for name, (summary, _) in judged.items()}
    first, notices = next(iter(found.values())), list(status_notices(trials, changed_options))
    if absent := sorted({cell for claim in asked for cell in cells_left_out(trials, planned, claim)}):
        named = ", ".join(f"{layer:g} at {strength:g}" for layer, strength in absent[:12]) + ", ..." * (
            len(absent) > 12
        )
        notices.append(f"These layers and strengths are absent or lack a concept, and are not analysed: {named}.")
    summary = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "name": study.name,
        "verdict": first["verdict"],
        "reading": first["verdict"],
        "claims": found,
        "audit": audit(trials),
        "notices": notices,
        "warnings": [*notices, *trials.metadata.get("warnings", []), *_warnings(found)],
        "registration": registration or registration_status(trials, study, []),
        "injection": planned.model_dump(mode="json"),
        "options": study.model_dump(mode="json", include=OPTIONS) | {"changed": changed_options},
        "provenance": {
            **{key: trials.metadata.get(key) for key in COPIED},
            "trials_hash": trials.content_hash(),
            "collected_with": trials.metadata.get("setups") or [],
            "analysed_with": package_versions("pymc", "nutpie", "numpy", "xarray"),
        },
    }
    posterior = xr.Dataset({name: draws for _, variables in judged.values() for name, draws in variables.items()})
    attrs = {"format": "selfother-posterior", "format_version": 1, "provenance": json.dumps(summary["provenance"])}
    return InjectionResults(
        plain(summary), xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), "posterior": posterior})
    )


def judge(claim: Claim, study: Study, only: tuple[str, ...] = ()) -> tuple[dict[str, Any], dict[str, xr.DataArray]]:
    """The claim's part of the results, and its draws. A garbled cell is estimated for its map, and decides nothing."""
    coherent, rope = claim.gate["coherent"], study.analysis.injection.rope * claim.unit
    per_cell = {name: values for name, values in (claim.gate | claim.rates).items() if "uninjected" not in name}
    rows: list[Row] = [
        {"layer": layer, "strength": strength, "effects": {}} | {name: values[at] for name, values in per_cell.items()}
        for at, (layer, strength) in enumerate(claim.cells)
    ]
    mean: Row | None = {"layer": None, "strength": None, "effects": {}} if coherent.any() else None
    if mean and "lean" in claim.rates:
        mean["lean"] = claim.rates["lean"][coherent].mean()
    deciding = [*(row for row in rows if row["coherent"]), *filter(None, [mean])]
    every, fits, variables = deciding + [row for row in rows if not row["coherent"]], [], {}
    for name, tables in claim.responses.items() if every else ():
        if only and name not in only:
            continue
        of_mean = [tables[coherent].mean(axis=0, keepdims=True)] if mean else []
        groups, draws = [np.concatenate([tables[coherent], *of_mean]), tables[~coherent]], []
        for decides, group in zip((name in DECIDING, False), groups, strict=True):
            for start in range(0, len(group), crossed.AT_ONCE):
                tree = _fit(group[start : start + crossed.AT_ONCE], claim.unit, study)
                fits.append({"fit": f"{claim.name}: {name}", "decides": decides, **tree.attrs})
                draws.append(
                    tree["posterior"]
                    .to_dataset()
                    .thin(draw=tree["posterior"].sizes["draw"] // study.analysis.sampler.draws)
                )
        posterior = xr.concat(draws, "table")
        for at, row in enumerate(every):
            row["effects"][name] = _estimate(posterior.isel(table=at), max(len(deciding), 1), rope)
        labels = ["mean" if row is mean else f"layer {row['layer']:g}, strength {row['strength']:g}" for row in every]
        dim = f"{claim.name}_cell"
        variables[f"{claim.name}_{name.replace(' ', '_')}"] = (
            posterior["mu"].rename(table=dim).assign_coords({dim: labels})
        )

    verdict, labels, support = read(deciding, rope) if mean else ("not_interpretable", [], [])
    reason = (
        None if mean else claim.failure or "at no layer and strength did the injection act and leave the model coherent"
    )
    if not all(fit["converged"] for fit in fits if fit["decides"]):
        verdict, labels, support, reason = "not_interpretable", [], [], "the sampler did not converge"
    said = SENTENCES[verdict] + "".join(f" ({label})" for label in labels) + f", because {reason}" * bool(reason)
    _, concepts, paraphrases = claim.responses["self"].shape
    summary = {
        "title": TITLES[claim.name],
        "verdict": verdict,
        "labels": labels,
        "reason": reason,
        "sentence": f"{TITLES[claim.name]}: {said}.",
        "rope": rope,
        "concepts": concepts,
        "paraphrases": paraphrases,
        "mean": mean and mean["effects"],
        "rests_on": [{key: row[key] for key in ("layer", "strength")} for row in support],
        "cells": rows,
        "uninjected": {
            name.split(" ", 1)[1]: values[0] for name, values in claim.rates.items() if "uninjected" in name
        },
        "sampler": fits,
    }
    return summary, variables


def _fit(tables: np.ndarray, unit: float, study: Study) -> xr.DataTree:
    options, settings = study.analysis.injection, Settings(**study.analysis.sampler.model_dump(exclude={"form"}))
    return crossed.fit(tables, options.effect * unit, options.spread * unit, settings)


def _estimate(draws: xr.Dataset, tried: int, rope: float) -> dict[str, float]:
    """The posterior is a mixture of normals, whose far tails are known better than its draws show them."""
    centre, sd = (draws[name].to_numpy().ravel() for name in ("mu_mean", "mu_sd"))

    def below(value: float) -> float:
        return float(ndtr((value - centre) / sd).mean())

    def quantile(share: float) -> float:
        return float(brentq(lambda x: below(x) - share, (centre - 9 * sd).min(), (centre + 9 * sd).max(), xtol=1e-9))

    tail = TAILS[0]
    ends = {
        "lower": tail,
        "upper": 1 - tail,
        "simultaneous_lower": tail / tried,
        "simultaneous_upper": 1 - tail / tried,
    }
    spread = {name: float(draws[name].mean()) for name in ("sd_concept", "sd_paraphrase", "sd_residual")}
    moments = {"mean": float(centre.mean()), "sd": float(np.sqrt(centre.var() + (sd**2).mean()))}
    return (
        moments
        | {name: quantile(share) for name, share in ends.items()}
        | spread
        | {"p_in_rope": below(rope) - below(-rope)}
    )


def _warnings(found: dict[str, dict[str, Any]]) -> Iterator[str]:
    if failed := dict.fromkeys(
        fit["fit"] for each in found.values() for fit in each["sampler"] if not fit["converged"]
    ):
        yield f"Some fits of these did not converge, so do not quote their estimates: {'; '.join(failed)}."
    if (fewest := min(each["paraphrases"] for each in found.values())) < 5:
        yield f"With {fewest} paraphrases, the prior on their SD sets much of each interval's width."
