"""Pool fine-tuning studies: who enters which pool, and all that the results hold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import xarray as xr

from selfother_stats.core.claim import inside_rope
from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.estimate import from_draws
from selfother_stats.core.grammar import Name
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.experiments.experiment import Analyzed
from selfother_stats.experiments.outcome import posterior_file
from selfother_stats.experiments.self_other import rules
from selfother_stats.experiments.self_other.robustness import PRIOR_FACTORS
from selfother_stats.experiments.self_other.verdicts import asserted, followed
from selfother_stats.models.sampling import is_close_call
from selfother_stats.pooling.members import Request, comparability, groups, names, pool_notices, pool_provenance
from selfother_stats.pooling.moderation import moderators_of
from selfother_stats.pooling.pool_file import REGIME
from selfother_stats.pooling.pool_fits import PoolFits, cumulative, posterior_group
from selfother_stats.pooling.pool_quantities import PoolQuantities
from selfother_stats.pooling.pool_results import ListedSlopes, PoolChecks, PooledSlopes, Refit, SlopePool, WiderPool
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.pooling.slope_meta import Meta
from selfother_stats.registration.claim_list import findings
from selfother_stats.study.claims import protocol_claims
from selfother_stats.study.scale import ScaleName


def pool_slopes(members: list[SlopeMember], request: Request, checks: bool = True) -> Analyzed:
    # The protocol's scale, unless every study that can be pooled was on 1-9.
    scale: ScaleName = "0-9" if any(x.results.scale == "0-9" for x in members if not x.exclusion) else "1-9"
    members, options, plan = [member.in_points_of(scale) for member in members], request.options, request.plan
    usable = [member for member in members if not member.exclusion]
    notices = [*comparability(usable, options.allow_mixed), *_unrecorded(usable)]
    eligible, apart = _by_regime(usable, request, notices)
    meta, rope, wider = Meta(_entering(eligible, request), options), options.rope, None
    included, is_pooled = meta.members, len(meta.members) > 1
    if is_pooled:
        found = meta.headline
        if len(included) < len(eligible):
            wider = WiderPool(**dict(Meta(eligible, options).headline), studies=len(eligible))
    elif included and included[0].merged:
        found, rope = _of_one_study(included[0]), included[0].results.rope or rope
    else:
        found, included = PooledSlopes(reasons=[note("too_few_studies", count=len(eligible), total=len(members))]), []
    others = {regime: Meta(_entering(some, request), options) for regime, some in apart.items()}
    quantities = replace(meta.quantities(plan), regimes={name: each.quantities(plan) for name, each in others.items()})
    usual = protocol_claims(rope) if is_pooled else []
    claims = findings([*plan.claims, *usual], request.registration, quantities)
    difference, provenance = quantities.subjects[Name("difference")], pool_provenance(members, included)
    said = asserted(found.reading, found.corrected.reading if found.corrected else None)
    pool = SlopePool(
        **dict(found),
        findings=claims,
        sentence=note(
            "pool_verdict",
            verdict=found.verdict,
            reading=said,
            reasons=found.reasons,
            labels=found.labels,
            other=provenance.comparator,
            follows=followed(said, found.rivals),
            rope=rope,
            studies=len(included),
            runs=sum(len(member.merged) for member in included),
        ),
        scale=scale,
        rope=rope,
        wider_pool=wider,
        regimes={
            name: WiderPool(**dict(each.headline), studies=len(each.members))
            for name, each in others.items()
            if len(each.members) > 1
        },
        trends=[difference.moderated(each).trend() for each in moderators_of(plan, meta.members)],
        cumulative=cumulative(included, meta.fits, "difference") if checks and is_pooled else [],
        checks=_checks(meta) if checks and is_pooled else PoolChecks(),
        studies=[_listed(member, included, eligible, meta.fits) for member in members],
        provenance=provenance,
        **request.recorded,
    )
    notices += [*pool_notices(members, included, request), *_cautions(pool, included, meta.fits)]
    if converted := [member for member in usable if member.results.scale != scale]:
        notices.append(headline("converted", scale=scale, studies=names(converted)))
    return Analyzed(pool.with_notices(notices), _posterior(pool, included, quantities), quantities)


def _by_regime(
    usable: list[SlopeMember], request: Request, notices: list[Notice]
) -> tuple[list[SlopeMember], dict[str, list[SlopeMember]]]:
    """The studies of the headline, and those of each other regime. A study that names no regime joins the headline."""
    regimes = {str(name): some for name, some in groups(usable, lambda member: member.column(REGIME)).items()}
    wanted = request.plan.regime
    if wanted is not None and regimes and wanted not in regimes:
        raise InputError(f"regime: no study that can be pooled has the regime '{wanted}'. {suggest(wanted, regimes)}")
    if len(regimes) < 2:
        return usable, {}
    if request.options.allow_mixed:
        listed = "; ".join(f"{name} in {', '.join(names(some))}" for name, some in regimes.items())
        notices.append(headline("mixed", what="regimes", listed=listed))
        return usable, {}
    counts = Counter(
        {name: len(some) for name, some in sorted(regimes.items(), key=lambda x: (x[0] != "supervised", x[0]))}
    )
    primary = wanted or counts.most_common(1)[0][0]
    del regimes[primary]
    unknown = [member for member in usable if member.column(REGIME) is None]
    notices.append(headline("regimes_split", primary=primary, others=list(regimes), unknown=names(unknown)))
    return [member for member in usable if member.column(REGIME) not in regimes], regimes


def _entering(eligible: list[SlopeMember], request: Request) -> list[SlopeMember]:
    gated = [member for member in eligible if not member.gates_not_run]
    return gated if len(gated) > 1 and request.plan.ungated == "apart" else eligible


def _unrecorded(members: list[SlopeMember]) -> Iterator[Notice]:
    for what, column in (("construct", "construct"), ("base model", "family")):
        if unknown := [member for member in members if member.column(column) is None]:
            yield warning("not_recorded", what=what, studies=names(unknown))


def _of_one_study(member: SlopeMember) -> PooledSlopes:
    """Every run was merged into one study, so its own conclusion is the pool's."""
    kept = ("verdict", "reading", "reasons", "rules", "difference", "transformed_difference", "corrected")
    return PooledSlopes(
        **{key: getattr(member.results, key) for key in kept},
        rivals=member.results.rivals,
        slopes={what: member.estimates[what] for what in ("self", "comparator")},
        labels=[*member.results.labels, note("one_design")],
    )


def _checks(meta: Meta) -> PoolChecks:
    def refit(factor: float | None = None, left_out: SlopeMember | None = None) -> Refit:
        options = meta.options.model_copy(update={"tau_scale": (factor or 1) * meta.options.tau_scale})
        again = Meta([member for member in meta.members if member is not left_out], options)
        found, whole = again.reading, meta.reading
        return Refit(
            **dict(found),
            factor=factor,
            left_out=left_out.name if left_out else None,
            converged=again.fits.converged,
            changed=found.reading != whole.reading,
        )

    return PoolChecks(
        sampler=[meta.fits.diagnosed(quantity) for quantity in meta.fits.done],
        prior_sensitivity=[refit(factor=factor) for factor in PRIOR_FACTORS],
        influence=[refit(left_out=member) for member in meta.members] if len(meta.members) > 2 else [],
    )


def _listed(
    member: SlopeMember, included: list[SlopeMember], eligible: list[SlopeMember], fits: PoolFits
) -> ListedSlopes:
    own, reason, shrunken = member.results, member.exclusion, None
    if member in included:
        if len(included) > 1:
            shrunken = from_draws(fits.draws("difference", "theta")[..., included.index(member)])
    elif not reason and member not in eligible:
        reason = note("out_other_regime", regime=member.column(REGIME))
    elif not reason and included:
        reason = note("wider_pool_only", gates=member.gates_not_run, published=bool(member.source))
    return ListedSlopes(
        **dict(member.listed(member in included, reason or (None if member in included else note("out_alone")))),
        interpretable=not member.exclusion,
        in_wider_pool=member in eligible,
        source=member.source,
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
    for trend in pool.trends:
        if trend.slope and not trend.slope.lower <= 0 <= trend.slope.upper:
            yield headline("trend_found", column=trend.column, slope=trend.slope, tenfold=trend.scale == "log")
    if new and pool.reading in rules.SELF_SPECIFIC and new.lower <= 0:
        yield headline("new_study_may_be_null")
    elif new and pool.rules.inside_rope and not inside_rope([new], pool.rope):
        yield headline("new_study_may_matter")
    if pool.registration.hash and (published := [member for member in included if member.source]):
        yield headline("published_first", studies=names(published))
    if older := [member for member in included if not member.results.corrected and not member.source]:
        yield warning("without_correction", studies=names(older))
    if unlike := [member for member in included if member.results.rope not in (None, pool.rope)]:
        yield warning("other_rope", studies=names(unlike))
    for row in checks.prior_sensitivity:
        if row.changed:
            yield warning("tau_prior_matters", factor=row.factor, reading=row.reading)
    if decisive := [row.left_out for row in checks.influence if row.changed]:
        yield warning("influential_studies", studies=decisive)
    converged = [each.converged for each in checks.sampler] + [each.converged for each in pool.trends]
    if not all(converged + [each.converged for each in checks.prior_sensitivity + checks.influence]):
        yield warning("pool_not_converged")
    if pool.wider_pool and pool.wider_pool.reading != pool.reading:
        yield warning("wider_pool_differs", reading=pool.wider_pool.reading)
    if len(included) > 1 and pool.difference:
        outer = ("upper", pool.rope) if pool.difference.upper > -pool.difference.lower else ("lower", -pool.rope)
        if any(is_close_call(fits.draws("difference"), *end) for end in (("lower", 0), ("upper", 0), outer)):
            yield warning("pool_close_call")


def _posterior(pool: SlopePool, included: list[SlopeMember], quantities: PoolQuantities) -> xr.DataTree:
    """Only the first four variables are joint draws."""
    difference, variables = quantities.subjects[Name("difference")], {}
    if len(included) > 1:
        fits = difference.fits
        variables = {name: fits.variable("difference", name) for name in ("mu", "tau", "prediction", "theta")}
        variables |= {f"mu_{x}": fits.variable(x) for x in fits.done if x != "difference"}
    posterior = posterior_group(variables)
    if variables:
        posterior.coords["study"] = names(included)
        moderators = moderators_of(quantities.plan, included)
        lines = {x.column: difference.moderated(x) for x, y in zip(moderators, pool.trends, strict=True) if y.slope}
        if lines:
            shape = posterior.sizes["chain"], posterior.sizes["draw"], -1
            posterior.coords["column"] = list(lines)
            posterior["trend"] = (
                ("chain", "draw", "column"),
                np.stack([x.slope().reshape(shape)[..., 0] for x in lines.values()], -1),
            )
    return posterior_file("selfother-pool-posterior", pool.provenance, pool.scale, posterior=posterior)
