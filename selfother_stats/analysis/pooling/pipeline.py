"""From studies to the pool's results."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from selfother_stats._versions import package_versions
from selfother_stats.analysis import rules
from selfother_stats.analysis.estimates import from_draws
from selfother_stats.analysis.pooling.fits import DRAWS, PoolFits, PoolOptions
from selfother_stats.analysis.pooling.members import Member, comparability, names
from selfother_stats.analysis.pooling.results import FORMAT, FORMAT_VERSION, Pooled, sentence
from selfother_stats.analysis.results import plain
from selfother_stats.analysis.robustness import PRIOR_FACTORS, TAIL_ERROR
from selfother_stats.gates.record import name_gates
from selfother_stats.study.loading import changes
from selfother_stats.study.scale import ScaleName

FEW_STUDIES = 5
POSTERIOR_VERSION = 1
ESTIMATES = ("difference", "tau", "prediction", "transformed_difference")


def pool_studies(members: list[Member], options: PoolOptions, allow_mixed: bool, checks: bool = True) -> Pooled:
    scale = _common_scale(members)
    members = [member.in_points_of(scale) for member in members]
    eligible = [member for member in members if not member.exclusion]
    gated = [member for member in eligible if not member.gates_not_run]
    warnings = list(comparability(eligible, allow_mixed))
    included = gated if len(gated) > 1 else eligible
    summary: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        **dict.fromkeys(["verdict", "reading"], "not_estimable"),
        "reasons": [f"pooling needs two studies that can be interpreted, and {len(eligible)} of {len(members)} can"],
        "labels": [],
        "scale": scale,
        "rules": dict.fromkeys(["inside_rope", "positive_in_every_seed"]),
        **dict.fromkeys([*ESTIMATES, "survives_transform", "wider_pool"]),
        "slopes": {},
        "checks": {"sampler": [], "prior_sensitivity": [], "influence": []},
    }
    fits = PoolFits(included, options)
    if len(included) > 1:
        summary |= _headline(fits)
        if checks:
            summary["checks"] = _checks(fits, summary)
        if len(included) < len(eligible):
            wider = _headline(PoolFits(eligible, options))
            summary["wider_pool"] = {"studies": len(eligible), **wider}
    elif included and included[0].merged:
        summary |= _of_one_study(included[0])
    else:
        included = []
    summary |= {
        "rope": summary.get("rope") or options.rope,
        "options": options.model_dump() | {"allow_mixed": allow_mixed},
        "studies": [_row(member, included, fits) for member in members],
        "provenance": {
            "trials_hashes": [member.summary.provenance.trials_hash for member in members],
            "comparator": " or ".join(
                dict.fromkeys(each.summary.provenance.comparator for each in included or members)
            ),
            "analysed_with": package_versions("pymc", "nutpie", "numpy", "xarray"),
        },
    }
    summary["sentence"] = sentence(summary)
    summary["notices"] = [*_notices(included, options, summary), *_conversion(members, scale)]
    summary["warnings"] = [*summary["notices"], *warnings, *_cautions(summary, fits)]
    return Pooled(plain(summary), _posterior(fits, summary["provenance"], scale))


def _common_scale(members: list[Member]) -> ScaleName:
    """The protocol's, unless every study that can be pooled was on 1-9."""
    scales = {member.summary.scale for member in members if not member.exclusion}
    return "0-9" if "0-9" in scales else "1-9"


def _conversion(members: list[Member], scale: ScaleName) -> Iterator[str]:
    if converted := [member for member in members if not member.exclusion and member.summary.scale != scale]:
        yield (
            f"The pool is in points of the {scale} scale. These studies were on 1-9, so their estimates are "
            f"multiplied by 9/8, while their own verdicts stand as reported: {names(converted)}."
        )


def _headline(fits: PoolFits) -> dict[str, Any]:
    found = fits.conclusion()
    converged, ungated = found.pop("converged"), [member for member in fits.members if member.gates_not_run]
    verdict = rules.verdict(
        found["reading"], flawed=not converged, survives=found["survives_transform"], ungated=bool(ungated)
    )
    reasons = {
        "not_interpretable": ["the sampler did not converge, even on a harder retry"],
        "scale_dependent": ["the interval no longer excludes 0 once the ends of the rating scale are stretched"],
        "provisional": [f"{len(ungated)} of the {len(fits.members)} studies did not run every gate"],
    }.get(verdict, [])
    labels = ["prior-sensitive"] * (len(fits.members) < FEW_STUDIES)
    if found["reading"] in (*rules.SELF_SPECIFIC, "concept"):
        known = all(member.estimate("reverse_self") for member in fits.members)
        labels += ["one-sided: content not shown"] * (not known or fits.estimate("reverse_self")["upper"] >= 0)
    return found | {
        "verdict": verdict,
        "reasons": reasons,
        "labels": labels,
        "tau": fits.estimate("difference", "tau"),
        "prediction": fits.estimate("difference", "prediction"),
        "transformed_difference": fits.estimate("transformed_difference"),
        "slopes": {what: fits.estimate(what) for what in ("self", "comparator")},
    }


def _of_one_study(member: Member) -> dict[str, Any]:
    """Every run was merged into one study, so its own conclusion is the pool's."""
    own = member.summary.model_dump()
    kept = ("verdict", "reading", "reasons", "rules", "rope", "difference", "transformed_difference")
    slopes = {"self": own["slopes"]["self"], "comparator": own["slopes"][member.summary.provenance.comparator]}
    return {key: own[key] for key in kept} | {"slopes": slopes, "labels": [*own["labels"], "one design on one model"]}


def _checks(fits: PoolFits, headline: dict[str, Any]) -> dict[str, Any]:
    def refit(members: list[Member], options: PoolOptions) -> dict[str, Any]:
        found = PoolFits(members, options).conclusion()
        return found | {"changed": any(found[key] != headline[key] for key in ("reading", "survives_transform"))}

    members, options = fits.members, fits.options
    scaled = {factor: options.model_copy(update={"tau_scale": factor * options.tau_scale}) for factor in PRIOR_FACTORS}
    return {
        "sampler": [{"fit": what, **tree.attrs} for what, tree in fits.done.items()],
        "prior_sensitivity": [{"factor": factor, **refit(members, each)} for factor, each in scaled.items()],
        "influence": [
            {"left_out": member.name, **refit([other for other in members if other is not member], options)}
            for member in (members if len(members) > 2 else [])
        ],
    }


def _row(member: Member, included: list[Member], fits: PoolFits) -> dict[str, Any]:
    own, reason, shrunken = member.summary, member.exclusion, None
    inside = any(member is each for each in included)
    if inside and fits.done:
        shrunken = from_draws(fits.draws("difference", "theta")[..., included.index(member)])
    elif not (inside or reason):
        wider = f"{name_gates(member.gates_not_run)} lacked data, so it is in the wider pool only"
        reason = wider if included else "there is no other study to pool it with"
    runs = member.merged or (member,)
    return {
        "name": member.name,
        "included": inside,
        "reason": reason,
        "interpretable": not member.exclusion,
        **own.model_dump(include={"verdict", "reading", "labels", "difference", "gates", "warnings"}),
        **own.model_dump(include={"scale", "k_info", "k_info_keyed"}),
        "shrunken": shrunken,
        "merged": [run.name for run in member.merged],
        "registration": [{"name": run.name, **run.summary.registration.model_dump()} for run in runs],
        "provenance": own.provenance.model_dump(by_alias=True, exclude={"simulation"}),
    }


def _notices(included: list[Member], options: PoolOptions, summary: dict[str, Any]) -> Iterator[str]:
    if simulated := [member for member in included if member.summary.provenance.simulation]:
        yield (
            "These studies are simulated."
            if simulated == included
            else f"Some studies are simulated: {names(simulated)}."
        )
    statuses = [run.summary.registration.status for member in included for run in member.merged or (member,)]
    counts = ", ".join(f"{statuses.count(status)} {status.replace('_', ' ')}" for status in sorted(set(statuses)))
    yield "The pool itself is exploratory: no registration covers it." + f" Of its studies: {counts}." * bool(counts)
    if changed := list(changes(PoolOptions(seed=options.seed).model_dump(), options.model_dump())):
        unused = " With one merged study they have no effect: analyse its trials instead." * (len(included) == 1)
        yield f"The options are not the defaults: {'; '.join(changed)}.{unused}"
    if (new := summary["prediction"]) and summary["reading"] in rules.SELF_SPECIFIC and new["lower"] <= 0:
        yield "That holds for the mean over studies. A new study's true difference may still be 0 or less."
    elif new and summary["rules"]["inside_rope"] and not rules.inside_rope(new, options.rope):
        yield "That holds for the mean over studies. A new study's true difference may still lie outside the ROPE."


def _cautions(summary: dict[str, Any], fits: PoolFits) -> Iterator[str]:
    checks = summary["checks"]
    if unlike := [member for member in fits.members if member.summary.rope not in (None, summary["rope"])]:
        yield f"These studies' own verdicts used another ROPE than the pool's: {names(unlike)}."
    for row in checks["prior_sensitivity"]:
        if row["changed"]:
            scale = ", and is scale-dependent" if row["survives_transform"] is False else ""
            yield f"The prior matters: with tau's scale times {row['factor']:g} the pool reads {row['reading']}{scale}."
    if decisive := [row["left_out"] for row in checks["influence"] if row["changed"]]:
        yield f"The reading changes if any one of these is left out: {', '.join(decisive)}."
    if not all(row["converged"] for rows in checks.values() for row in rows):
        yield "Some fits did not converge, so do not quote their estimates. results.json says which."
    if (wider := summary["wider_pool"]) and wider["reading"] != summary["reading"]:
        yield f"With the studies that did not run every gate, the pool reads {wider['reading']}."
    if fits.done:
        mu, rope = summary["difference"], summary["rope"]
        # Twice a normal's Monte Carlo error again, for the heavier tails.
        error = 4 * TAIL_ERROR * mu["sd"] / float(fits.done["difference"].attrs["ess_tail"]) ** 0.5
        if min(abs(mu["lower"]), abs(mu["upper"]), abs(max(mu["upper"], -mu["lower"]) - rope)) < error:
            yield "An end of the interval lies within Monte Carlo error of a rule's threshold: treat it as a tie."


def _posterior(fits: PoolFits, provenance: dict[str, Any], scale: ScaleName) -> xr.DataTree:
    """Only the first four variables are joint draws."""
    variables: dict[str, Any] = {}
    wanted = {name: ("difference", name) for name in ("mu", "tau", "prediction", "theta")}
    wanted |= {f"mu_{what}": (what, "mu") for what in fits.done if what != "difference"}
    for name, where in wanted.items() if fits.done else []:
        draws = fits.draws(*where)
        variables[name] = ("chain", "draw", "study")[: draws.ndim], draws[:, :: draws.shape[1] // DRAWS]
    posterior = xr.Dataset(variables)
    if variables:
        posterior.coords.update({name: np.arange(posterior.sizes[name]) for name in ("chain", "draw")})
        posterior.coords["study"] = [member.name for member in fits.members]
    attrs = {
        "format": "selfother-pool-posterior",
        "format_version": POSTERIOR_VERSION,
        "scale": scale,
        "provenance": json.dumps(provenance),
    }
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), "posterior": posterior})
