"""Pool fine-tuning studies, and read the pool as one study is read."""

from collections.abc import Iterator

import xarray as xr

from selfother_stats.core.claim import below_zero, inside_rope
from selfother_stats.core.estimate import Difference, from_draws
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.experiments.outcome import posterior_file
from selfother_stats.experiments.self_other import rules
from selfother_stats.experiments.self_other.robustness import PRIOR_FACTORS
from selfother_stats.experiments.self_other.support import shortfalls
from selfother_stats.experiments.self_other.verdicts import Doubts, followed, rival_labels
from selfother_stats.models.sampling import is_close_call
from selfother_stats.pooling.members import comparability, names, pool_notices, pool_provenance
from selfother_stats.pooling.pool_fits import FEW_STUDIES, PoolFits, Wording, posterior_group
from selfother_stats.pooling.pool_results import (
    ListedSlopes,
    PoolChecks,
    PooledReading,
    PooledSlopes,
    PoolOptions,
    Refit,
    SlopePool,
    WiderPool,
)
from selfother_stats.pooling.pool_rivals import pool_rivals, pooled
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.study.scale import ScaleName


def pool_slopes(members: list[SlopeMember], options: PoolOptions, checks: bool = True) -> tuple[SlopePool, xr.DataTree]:
    # The protocol's scale, unless every study that can be pooled was on 1-9.
    scale: ScaleName = "0-9" if any(x.results.scale == "0-9" for x in members if not x.exclusion) else "1-9"
    members = [member.in_points_of(scale) for member in members]
    eligible = [member for member in members if not member.exclusion]
    gated = [member for member in eligible if not member.gates_not_run]
    notices = [*comparability(eligible, options.allow_mixed), *_unrecorded(eligible)]
    included = gated if len(gated) > 1 else eligible
    fits, rope, wider = _fits(included, options), options.rope, None
    if len(included) > 1:
        found = _headline(included, fits)
        if len(included) < len(eligible):
            wider = WiderPool(**dict(_headline(eligible, _fits(eligible, options))), studies=len(eligible))
    elif included and included[0].merged:
        found, rope = _of_one_study(included[0]), included[0].results.rope or rope
    else:
        found, included = PooledSlopes(reasons=[note("too_few_studies", count=len(eligible), total=len(members))]), []
    provenance = pool_provenance(members, included)
    findings = included[0].results.findings if len(included) == 1 else []
    pool = SlopePool(
        **dict(found),
        findings=_evidence(fits).findings(found.verdict == found.reading) if fits.done else findings,
        sentence=note(
            "pool_verdict",
            verdict=found.verdict,
            reading=found.reading,
            reasons=found.reasons,
            labels=found.labels,
            other=provenance.comparator,
            follows=followed(found.reading, found.rivals),
            rope=rope,
            studies=len(included),
            runs=sum(len(member.merged) for member in included),
        ),
        scale=scale,
        rope=rope,
        wider_pool=wider,
        checks=_checks(included, fits, found) if checks and fits.done else PoolChecks(),
        options=options,
        studies=[_listed(member, included, fits) for member in members],
        provenance=provenance,
    )
    notices += [*pool_notices(included, options, PoolOptions()), *_cautions(pool, included, fits)]
    if converted := [member for member in eligible if member.results.scale != scale]:
        notices.append(headline("converted", scale=scale, studies=names(converted)))
    return pool.with_notices(notices), _posterior(pool, included, fits)


def _fits(members: list[SlopeMember], options: PoolOptions) -> PoolFits:
    wordings = [Wording(each.results.provenance.probe_hash, each.results.wording_share) for each in members]
    return PoolFits([member.estimates for member in members], options, wordings)


def _unrecorded(members: list[SlopeMember]) -> Iterator[Notice]:
    for what, field in (("construct", "construct_"), ("base model", "model")):
        if unknown := [member for member in members if getattr(member.results.provenance, field) is None]:
            yield warning("not_recorded", what=what, studies=names(unknown))


def _evidence(fits: PoolFits) -> rules.Evidence:
    """The pooled mean's interval stands in for every seed's."""
    mean = fits.estimate("difference")
    return rules.Evidence(mean, {"pooled": mean}, fits.options.rope, least_seeds=1)


def _reading(fits: PoolFits) -> PooledReading:
    evidence = _evidence(fits)
    reading = rules.reading(evidence, lambda: [fits.estimate("self"), fits.estimate("comparator")])
    return PooledReading(
        difference=Difference.of(fits.draws("difference"), evidence.rope),
        reading=reading,
        rules=evidence.rules,
        survives_transform=rules.survives_transform(reading, lambda: [fits.estimate("transformed_difference")]),
    )


def _headline(members: list[SlopeMember], fits: PoolFits) -> PooledSlopes:
    found, ungated = _reading(fits), sum(bool(member.gates_not_run) for member in members)
    claims = found.reading in rules.CLAIMS
    short = list(shortfalls(found.reading, pooled(fits), fits.options.rope)) if claims else []
    doubts = Doubts(
        shortfalls=short,
        rivals=list(pool_rivals(members, fits, found.reading)) if claims and not short else [],
        flaws=[] if fits.converged else [note("not_converged")],
        stretched=[note("pool_fails_stretched")] if found.survives_transform is False else [],
        ungated=[note("studies_ungated", count=ungated, total=len(members))] if ungated else [],
    )
    verdict, reasons = doubts.verdict(found.reading)
    labels = [note("prior_sensitive")] if len(members) < FEW_STUDIES else []
    if found.reading in (*rules.SELF_SPECIFIC, "concept"):
        known = all("reverse_self" in member.estimates for member in members)
        if not (known and below_zero([fits.estimate("reverse_self")])):
            labels.append(note("one_sided"))
    return PooledSlopes(
        **dict(found),
        verdict=verdict,
        reasons=reasons,
        labels=[*labels, *rival_labels(doubts.table)],
        rivals=doubts.table,
        tau=fits.estimate("difference", "tau"),
        prediction=fits.estimate("difference", "prediction"),
        transformed_difference=fits.estimate("transformed_difference"),
        slopes={what: fits.estimate(what) for what in ("self", "comparator")},
    )


def _of_one_study(member: SlopeMember) -> PooledSlopes:
    """Every run was merged into one study, so its own conclusion is the pool's."""
    kept = ("verdict", "reading", "reasons", "rules", "difference", "transformed_difference", "survives_transform")
    return PooledSlopes(
        **{key: getattr(member.results, key) for key in kept},
        rivals=member.results.rivals,
        slopes={what: member.estimates[what] for what in ("self", "comparator")},
        labels=[*member.results.labels, note("one_design")],
    )


def _checks(members: list[SlopeMember], fits: PoolFits, whole: PooledSlopes) -> PoolChecks:
    def refit(factor: float | None = None, left_out: SlopeMember | None = None) -> Refit:
        options = fits.options.model_copy(update={"tau_scale": (factor or 1) * fits.options.tau_scale})
        again = _fits([member for member in members if member is not left_out], options)
        found = _reading(again)
        return Refit(
            **dict(found),
            factor=factor,
            left_out=left_out.name if left_out else None,
            converged=again.converged,
            changed=(found.reading, found.survives_transform) != (whole.reading, whole.survives_transform),
        )

    return PoolChecks(
        sampler=fits.diagnostics(),
        prior_sensitivity=[refit(factor=factor) for factor in PRIOR_FACTORS],
        influence=[refit(left_out=member) for member in members] if len(members) > 2 else [],
    )


def _listed(member: SlopeMember, included: list[SlopeMember], fits: PoolFits) -> ListedSlopes:
    own, reason, shrunken = member.results, member.exclusion, None
    if member in included and fits.done:
        shrunken = from_draws(fits.draws("difference", "theta")[..., included.index(member)])
    elif member not in included and not reason:
        reason = note("wider_pool_only", gates=member.gates_not_run) if included else note("out_alone")
    return ListedSlopes(
        **dict(member.listed(member in included, reason)),
        interpretable=not member.exclusion,
        labels=own.labels,
        scale=own.scale,
        difference=own.difference,
        shrunken=shrunken,
        gates=list(own.gates),
        k_info=own.k_info,
        k_info_keyed=own.k_info_keyed,
    )


def _cautions(pool: SlopePool, included: list[SlopeMember], fits: PoolFits) -> Iterator[Notice]:
    checks, new = pool.checks, pool.prediction
    if new and pool.reading in rules.SELF_SPECIFIC and new.lower <= 0:
        yield headline("new_study_may_be_null")
    elif new and pool.rules.inside_rope and not inside_rope([new], pool.rope):
        yield headline("new_study_may_matter")
    if older := [member for member in included if not member.results.allowed]:
        yield warning("without_rivals", studies=names(older))
    if unlike := [member for member in included if member.results.rope not in (None, pool.rope)]:
        yield warning("other_rope", studies=names(unlike))
    for row in checks.prior_sensitivity:
        if row.changed:
            yield warning("tau_prior_matters", factor=row.factor, reading=row.reading, survives=row.survives_transform)
    if decisive := [row.left_out for row in checks.influence if row.changed]:
        yield warning("influential_studies", studies=decisive)
    if not all(x.converged for x in checks.sampler) or not all(
        x.converged for x in checks.prior_sensitivity + checks.influence
    ):
        yield warning("pool_not_converged")
    if pool.wider_pool and pool.wider_pool.reading != pool.reading:
        yield warning("wider_pool_differs", reading=pool.wider_pool.reading)
    if fits.done and pool.difference:
        outer = ("upper", pool.rope) if pool.difference.upper > -pool.difference.lower else ("lower", -pool.rope)
        if any(is_close_call(fits.draws("difference"), *end) for end in (("lower", 0), ("upper", 0), outer)):
            yield warning("pool_close_call")


def _posterior(pool: SlopePool, included: list[SlopeMember], fits: PoolFits) -> xr.DataTree:
    """Only the first four variables are joint draws."""
    variables = {name: fits.variable("difference", name) for name in ("mu", "tau", "prediction", "theta") if fits.done}
    posterior = posterior_group(variables | {f"mu_{x}": fits.variable(x) for x in fits.done if x != "difference"})
    if variables:
        posterior.coords["study"] = names(included)
    return posterior_file("selfother-pool-posterior", pool.provenance, pool.scale, posterior=posterior)
