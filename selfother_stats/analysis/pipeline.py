"""The whole analysis, from trials to results."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from selfother_stats._versions import package_versions
from selfother_stats.analysis import against_control, other_arms, robustness
from selfother_stats.analysis.audit import audit
from selfother_stats.analysis.cautions import cautions, disagreement, status_notices
from selfother_stats.analysis.content_cue import content_cue
from selfother_stats.analysis.contrast import describe
from selfother_stats.analysis.decision import Decision, decide, prepare
from selfother_stats.analysis.estimates import from_draws, mean_of
from selfother_stats.analysis.fits import Fits, Response
from selfother_stats.analysis.k_info import CONVENTION, KEYED_CONVENTION, k_info, keyed_k_info
from selfother_stats.analysis.near_copies import near_copies
from selfother_stats.analysis.panel import KEYED, Panel, choice_reliability, data_warnings
from selfother_stats.analysis.posterior import posterior_tree
from selfother_stats.analysis.predictive import predictive_checks
from selfother_stats.analysis.registered import registered_estimate
from selfother_stats.analysis.results import FORMAT_VERSION, Results, plain
from selfother_stats.analysis.untrained import untrained_points
from selfother_stats.analysis.within_between import within_and_between
from selfother_stats.gates.record import Gate
from selfother_stats.registration.status import registration_status
from selfother_stats.study.loading import OPTIONS, stored_study
from selfother_stats.study.schema import THIRD_PERSON, Study
from selfother_stats.trials.cells import p_gamble, p_gamble_remapped
from selfother_stats.trials.merging import design_hash
from selfother_stats.trials.schema import Trials

COPIED = ["study_hash", "probe_hash", "model", "revision", "n_parameters", "construct", "dtype"]
COPIED += [
    "exploratory",
    "stopped_at_gate",
    "simulation",
    "planted",
    "tutored",
    "measured",
    "control_data",
    "quantisation",
    "served",
]


def analyse(
    trials: Trials, study: Study, changed_options: list[str], registration: dict[str, Any] | None = None
) -> Results:
    """`registration` defaults to the status by the trials' own record."""
    fits, gates = prepare(trials, study)
    panel, options = fits.panel, study.analysis
    fits.make(_always_reported(panel))
    decision = decide(fits, gates, options.comparator)
    found = against_control.comparisons(panel)
    summary: dict[str, Any] = _conclusion(trials, study, fits, gates, decision, registration) | {
        "slopes": _slopes(fits, "content", panel.addressees),
        "forward_slopes": _slopes(fits, "forward", panel.addressees),
        "reverse_slopes": _slopes(fits, "reverse", panel.addressees),
        "secondary": {
            who: describe(fits, decide(fits, gates, who), who) for who in panel.addressees[2:] if who != THIRD_PERSON
        },
        "third_person": other_arms.third_person(trials, study),
        "content_cue": content_cue(trials, study.gates),
        "registered_estimate": registered_estimate(panel, options),
        "did": against_control.difference_in_differences(panel, found, options.min_shift),
        "shifts": against_control.rating_shifts(panel, found) if found else [],
    }
    summary["per_pair"] = _per_pair(decision, panel)
    summary["untrained"] = untrained_points(trials)
    has_design = "design" in (stored := trials.metadata.get("study") or {})
    summary["study"] = stored_study(stored).resolved() if has_design else None
    summary["by_probe_type"] = _by_probe_type(trials, fits, decision)
    summary["regimes"] = other_arms.other_regimes(trials, study, panel.blocks.regime)
    summary["contagion"] = other_arms.contagion(trials, study)
    summary["audit"] = audit(trials)
    summary["checks"] = _checks(fits, decision)
    summary["options"]["changed"] = changed_options
    summary["notices"] = [*status_notices(trials, changed_options), *disagreement(summary)]
    summary["warnings"] = [
        *summary["notices"],
        *summary["warnings"],
        *against_control.control_warnings(panel, found),
        *cautions(fits, decision, summary),
    ]
    if any(row["answer_mass"] == "fail" for row in summary["contagion"]):
        summary["warnings"].append("Some contagion adapters fail the answer-mass gate: their rows are no finding.")
    if (trials["adapters"]["role"] == "contagion").any() and not summary["contagion"]:
        summary["warnings"].append(
            "No contagion adapter has a control in its regime and block, so there is no table of them."
        )
    if decision.reading == "self_only" and (obstacle := fits.obstacle(fits.data(Response("self", "content")))):
        summary["warnings"].append(f"There is no self slope either: {obstacle}.")
    summary = plain(summary)
    return Results(summary, posterior_tree(fits, decision, summary["provenance"]))


def conclude(trials: Trials, study: Study) -> dict[str, Any]:
    """The part of the results that pooling needs: the same numbers, without the checks and secondary contrasts."""
    fits, gates = prepare(trials, study)
    return dict(plain(_conclusion(trials, study, fits, gates, decide(fits, gates, study.analysis.comparator), None)))


def _always_reported(panel: Panel) -> Iterator[Response]:
    for who in panel.addressees:
        yield from (Response(who, "content"), Response(who, "forward"), Response(who, "reverse"))
        if who != "self":
            difference = Response(who, "difference")
            yield from (difference, replace(difference, per_seed=True), replace(difference, transformed=True))


def _slopes(fits: Fits, measure: Any, addressees: list[str]) -> dict[str, Any]:
    made = {who: fits.get(Response(who, measure)) for who in addressees}
    return {who: fit and fit.headline for who, fit in made.items()}


def _conclusion(
    trials: Trials, study: Study, fits: Fits, gates: list[Gate], decision: Decision, registration: dict[str, Any] | None
) -> dict[str, Any]:
    panel, options = fits.panel, study.analysis
    found = against_control.comparisons(panel)
    return {
        "format": "selfother-results",
        "format_version": FORMAT_VERSION,
        "name": study.name,
        **describe(fits, decision, options.comparator),
        "rope": options.rope,
        "scale": str(panel.scale),
        "registration": registration or registration_status(trials, study, []),
        "slopes": _slopes(fits, "content", panel.addressees[:2]),
        "reverse_slopes": _slopes(fits, "reverse", ["self"]),
        "k_info": k_info(panel, found, options),
        "k_info_convention": CONVENTION,
        "k_info_keyed": keyed_k_info(panel, found, options),
        "k_info_keyed_convention": KEYED_CONVENTION,
        "gates": [asdict(gate) for gate in gates],
        "adapters": _adapter_rows(trials, panel),
        "counts": {
            **panel.counts,
            "adapters": len(panel.adapters),
            "other_adapters": int((trials["adapters"]["role"] != "base").sum()) - len(panel.adapters),
            "seeds": len(panel.seeds),
            "pairs": len(panel.pairs),
        },
        "options": study.model_dump(mode="json", include=OPTIONS),
        "provenance": {
            **{key: trials.metadata.get(key) for key in COPIED},
            "trials_hash": trials.content_hash(),
            "design_hash": design_hash(trials),
            "imported": "import" in trials.metadata,
            "comparator": options.comparator,
            "regime": panel.blocks.regime,
            "collected_with": trials.metadata.get("setups") or [],
            "analysed_with": package_versions("pymc", "nutpie", "numpy", "xarray"),
        },
        "warnings": [*trials.metadata.get("warnings", []), *data_warnings(panel, options), *near_copies(panel)],
    }


def _per_pair(decision: Decision, panel: Panel) -> dict[str, Any]:
    """The headline with each paraphrase's own deviation, shrunken as the model shrinks it."""
    if (fit := decision.difference) is None or fit.data.n_pairs < 2:
        return {}
    seen = fit.data.observed.sum(axis=0)
    return {
        pair: from_draws(fit.headline_draws + fit.draws("q")[..., at])
        for at, pair in enumerate(panel.pairs)
        if seen[at]
    }


def _by_probe_type(trials: Trials, fits: Fits, decision: Decision) -> dict[str, Any]:
    kinds, found = sorted(trials["ratings"]["probe_type"].unique()), {}
    for kind in kinds if len(kinds) > 1 else []:
        others = [at for at, pair in enumerate(fits.panel.pairs) if not pair.startswith(f"{kind}: ")]
        if (fit := decision.difference) and not fits.obstacle(data := fit.data.without((slice(None), others))):
            found[kind] = refit.headline if (refit := fits.refit(fit, data)).converged else None
    return found


def _checks(fits: Fits, decision: Decision) -> dict[str, Any]:
    checks: dict[str, Any] = {
        "sampler": [fit.diagnostics() for fit in fits.done.values()],
        "prior_sensitivity": [],
        "influence": [],
        "predictive": [],
        "within_between": within_and_between(fits.panel, fits.options.min_span),
        "choice_reliability": choice_reliability(fits.panel),
    }
    if fit := decision.difference or fits.get(Response("self", "content")):
        checks["predictive"] = predictive_checks(fit, fits.options.priors.sigma_floor, fits.options.sampler.seed)
    if decision.difference and decision.per_seed:
        checks["prior_sensitivity"] = robustness.prior_sensitivity(fits, decision, fits.options.comparator)
        checks["influence"] = robustness.influence(fits, decision.difference, decision.per_seed)
    return checks


def _adapter_rows(trials: Trials, panel: Panel) -> list[dict[str, Any]]:
    """The points that the report draws: the base, then the primary regime's adapters."""
    adapters, choices = trials["adapters"], trials["choices"]
    trained, remapped = p_gamble(choices), p_gamble_remapped(choices)
    means = {"content": {who: mean_of(panel.content(who), axis=1) for who in panel.addressees}}
    means |= {keying: {who: mean_of(panel.means[who, keying], axis=1) for who in panel.addressees} for keying in KEYED}
    rows: list[dict[str, Any]] = [
        {
            "adapter": name,
            "role": "base",
            "arm": "base",
            **dict.fromkeys(["seed", "dose", "block"]),
            **{key: {} for key in means},
        }
        for name in adapters["adapter"][adapters["role"] == "base"]
    ]
    design = panel.adapters.reset_index()[["adapter", "role", "arm", "seed", "dose", "block"]].to_dict("records")
    for at, row in enumerate(design):
        rows.append(row | {key: {who: values[at] for who, values in of.items()} for key, of in means.items()})
    return [
        {**row, "p_gamble": trained.get(row["adapter"]), "p_gamble_remapped": remapped.get(row["adapter"])}
        for row in rows
    ]
