"""The warnings that the estimates and their checks call for."""

from collections.abc import Iterator
from typing import Any

from selfother_stats.analysis.decision import Decision
from selfother_stats.analysis.fits import Fits
from selfother_stats.analysis.robustness import close_calls
from selfother_stats.trials.schema import Trials

SHOWN = 5
RULES = {"inside_rope": "inside the ROPE", "positive_in_every_seed": "positive in every seed"}


def disagreement(summary: dict[str, Any]) -> Iterator[str]:
    """Where the registered bootstrap and the posterior give different answers to a rule."""
    registered = (summary["registered_estimate"] or {}).get("rules", {})
    differing = [
        f"the difference is {'' if value else 'not '}{RULES[name]}"
        for name, value in registered.items()
        if None not in (value, summary["rules"][name]) and value != summary["rules"][name]
    ]
    if differing:
        neither = " Neither is a finding." if summary["verdict"] == "not_interpretable" else ""
        yield f"The protocol's bootstrap disagrees with the posterior: by it, {' and '.join(differing)}.{neither}"


def cautions(fits: Fits, decision: Decision, summary: dict[str, Any]) -> Iterator[str]:
    options, checks = fits.options, summary["checks"]
    if decision.difference and decision.per_seed:
        if (span := fits.spans(decision.difference.data).min()) < options.warn_span - 1e-9:
            yield f"In one seed P(gamble) spans only {span:.2f}, under {options.warn_span:g}: its slope is imprecise."
        for rule in close_calls(decision.difference, decision.per_seed, options.rope):
            yield f"The rule {rule} is decided within Monte Carlo error. Raise analysis.sampler.draws to settle it."
        if not checks["predictive"]:
            yield (
                "The ratings are constant or nearly free of noise: the floor on the residual SD "
                f"({options.priors.sigma_floor:g}) sets the intervals' width, and no predictive check was made."
            )
    if failed := [fit["fit"] for fit in checks["sampler"] if not fit["converged"]]:
        yield f"These fits did not converge, so do not quote their estimates: {'; '.join(failed)}."
    for row in checks["prior_sensitivity"]:
        if not row["converged"]:
            yield f"The refit with prior scales times {row['factor']:g} did not converge."
        elif row["changed"]:
            scale = ", and is scale-dependent" if row["survives_transform"] is False else ""
            yield f"The priors matter: with their scales times {row['factor']:g} it reads {row['reading']}{scale}."
    if decisive := [f"{row['kind']} {row['left_out']}" for row in checks["influence"] if row["changed"]]:
        more = f", and {len(decisive) - SHOWN} more" if len(decisive) > SHOWN else ""
        yield f"A rule changes if any one of these is left out: {', '.join(decisive[:SHOWN])}{more}."
    if extreme := [row["check"] for row in checks["predictive"] if row["extreme"]]:
        yield f"The model fits these data poorly in: {', '.join(extreme)}. See the posterior predictive checks."


def status_notices(trials: Trials, changed_options: list[str]) -> Iterator[str]:
    yield from trials.metadata.get("notices", [])
    if trials.metadata.get("simulation"):
        yield "These trials are simulated. No model was read."
    if trials.metadata.get("stopped_at_gate"):
        yield "The run stopped before any training, because the untrained model failed a gate."
    if trials.metadata.get("exploratory"):
        yield "This study is exploratory: training went on although the untrained model had failed a gate."
    if changed_options:
        yield f"The options differ from those stored with the trials: {'; '.join(changed_options)}."
