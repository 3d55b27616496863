"""Pool the studies of any one experiment, and all that the results hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.estimate import from_draws
from selfother_stats.core.grammar import Name
from selfother_stats.core.lexicon import RISK, UNNAMED
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.experiments.outcome import analysis_versions, posterior_file
from selfother_stats.experiments.self_other.robustness import PRIOR_FACTORS
from selfother_stats.pooling.admission import Admission
from selfother_stats.pooling.members import Members, names
from selfother_stats.pooling.meta import Meta
from selfother_stats.pooling.moderation import moderators_of
from selfother_stats.pooling.pool_claims import PoolBasis
from selfother_stats.pooling.pool_fits import cumulative, posterior_group
from selfother_stats.pooling.pool_quantities import Subject
from selfother_stats.pooling.pool_results import (
    Listed,
    Pool,
    PoolChecks,
    Pooled,
    PooledClaim,
    PoolProvenance,
    Refit,
    Trend,
    WiderPool,
)
from selfother_stats.pooling.request import Request
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.pooling.slope_meta import SlopeMeta
from selfother_stats.registration.claim_list import findings
from selfother_stats.study.loading import changes
from selfother_stats.study.scale import ScaleName


def pool_members(members: Members, request: Request, checks: bool = True) -> tuple[Pool, PoolBasis]:
    """Without `checks`, nothing is refitted under other priors or with fewer studies."""
    everyone = meta_of(members, request)
    members, admission = everyone.given, Admission.of(everyone.given, request)
    meta, included = replace(everyone, members=admission.entering), admission.included
    regimes = {name: replace(everyone, members=some) for name, some in admission.regimes.items()}
    basis = PoolBasis(meta, regimes, PRIOR_FACTORS if checks and included else ())
    found = Pooled(reasons=[note("too_few_studies", count=len(admission.eligible), total=len(members))])
    if included:
        found = meta.headline
    claims = _findings(basis)
    refits = _checks(basis) if checks and included else PoolChecks()
    found = found.model_copy(update={"labels": [*_labels(included, refits), *found.labels]})
    main = basis.quantities.subjects.get(meta.MAIN) if meta.MAIN else None
    provenance = _provenance(members, included)
    has_wider = 0 < len(included) < len(admission.eligible)
    pool = Pool(
        **dict(found),
        name=request.plan.name,
        sentence=meta.sentence(found, provenance.comparator),
        findings=claims,
        scale=meta.scale,
        rope=request.options.rope,
        options=request.options,
        plan=request.plan.model_dump(mode="json", exclude={"studies", "protocol"}),
        standard=request.standard.record,
        registration=request.registration,
        provenance=provenance,
        wider_pool=_beside(replace(everyone, members=admission.eligible)) if has_wider else None,
        regimes={name: _beside(each) for name, each in regimes.items() if len(each.members) > 1},
        trends=_trends(main, request) if main else [],
        cumulative=cumulative(included, meta.fits, main.quantity) if main and checks and included else [],
        pooled=[] if main else [_spread(claim, basis) for claim in meta.claims],
        checks=refits,
        studies=list(_listed(meta, admission, main)),
    )
    notices = [*admission.notices, *_standing(members, included, request), *_cautions(pool), *meta.cautions(pool)]
    return pool.with_notices(notices), basis


def meta_of(members: Members, request: Request) -> Meta[Any]:
    """Of them all. Slopes are in the protocol's points, unless every study that can be pooled has those of 1-9."""
    fine_tuned = [member for member in members if isinstance(member, SlopeMember)]
    if not fine_tuned:
        return Meta(members, request, request.options, members)
    scale: ScaleName = "0-9" if any(x.results.scale == "0-9" for x in fine_tuned if not x.exclusion) else "1-9"
    converted = [member.in_points_of(scale) for member in fine_tuned]
    return SlopeMeta(converted, request, request.options, converted, scale)


def known_names(members: Members, request: Request) -> list[Name]:
    """What a claim may name. It is undecided if too few of the studies that enter have that."""
    everyone = meta_of(members, request)
    return replace(everyone, members=[each for each in everyone.given if not each.exclusion]).names


def _beside(meta: Meta[Any]) -> WiderPool:
    return WiderPool(**dict(meta.headline), studies=len(meta.members))


def _findings(basis: PoolBasis) -> list[Finding]:
    """An experiment's own claims count as registered with the pool, even where its registration cannot list them."""
    request, fixed = basis.meta.request, basis.meta.claims
    unlisted = {claim.name for claim in fixed} - {claim.name for claim in request.registration.claims}
    return [
        each.model_copy(update={"registered": request.registration.is_kept_to}) if each.name in unlisted else each
        for each in findings([*request.claims, *fixed], request.registration, basis.judged)
    ]


def _labels(included: Members, checks: PoolChecks) -> Iterator[Notice]:
    if any(each.changed for each in checks.prior_sensitivity):
        yield note("prior_sensitive")
    for column in ("model", "family"):
        values = {member.column(column) for member in included}
        if len(values) == 1 and None not in values:
            yield note("one_lineage", what=column, name=values.pop())
            return


def _trends(subject: Subject, request: Request) -> list[Trend]:
    return [subject.moderated(each).trend() for each in moderators_of(request.plan, subject.members)]


def _spread(claim: Claim, basis: PoolBasis) -> PooledClaim:
    subject = basis.quantities.subjects[claim.statement.names[0]]
    fits, quantity, having = subject.fits, subject.quantity, subject.having
    studies = {subject.members[at].name: fits.studies[at][quantity] for at in having}
    if len(studies) < 2:
        return PooledClaim(claim=claim.name, quantity=quantity, studies=studies)
    return PooledClaim(
        claim=claim.name,
        quantity=quantity,
        studies=studies,
        mean=fits.estimate(quantity),
        tau=fits.estimate(quantity, "tau"),
        prediction=fits.estimate(quantity, "prediction"),
        trends=_trends(subject, basis.meta.request),
        cumulative=cumulative([subject.members[at] for at in having], fits.only(having), quantity),
    )


def _checks(basis: PoolBasis) -> PoolChecks:
    meta, priors, influence = basis.meta, [], []
    for factor, other in basis.under_other_priors.items():
        again = other.meta.headline
        changed = (again.reading, again.verdict) != (meta.headline.reading, meta.headline.verdict)
        priors.append(_refit(other.meta, changed, factor=factor, verdict=again.verdict))
    for member in meta.members if len(meta.members) > 2 else ():
        fewer = replace(meta, members=[each for each in meta.members if each is not member])
        influence.append(_refit(fewer, fewer.reading.reading != meta.reading.reading, left_out=member.name))
    sampler = [meta.fits.diagnosed(quantity) for quantity in meta.fits.done]
    return PoolChecks(sampler=sampler, prior_sensitivity=priors, influence=influence)


def _refit(meta: Meta[Any], changed: bool, **which: Any) -> Refit:
    return Refit(**dict(meta.reading), **which, changed=changed, converged=meta.fits.converged)


def _listed(meta: Meta[Any], admission: Admission, main: Subject | None) -> Iterator[Listed]:
    for member, reason in zip(meta.given, admission.reasons(meta.given), strict=True):
        found: dict[str, object] = {"in_wider_pool": member in admission.eligible}
        if not member.exclusion:
            found["claims"] = [member.finding(claim) for claim in meta.request.claims_by_study]
        if main and not reason:
            own = main.fits.draws(main.quantity, "theta")[..., admission.included.index(member)]
            found["shrunken"] = from_draws(own)
        yield member.listed(reason).model_copy(update=found)


def _provenance(members: Members, included: Members) -> PoolProvenance:
    known = [each.results.provenance for each in included or members if each.results.provenance.analysed_with]
    lexicons = {each.lexicon for each in known} or {RISK}
    return PoolProvenance(
        lexicon=lexicons.pop() if len(lexicons) == 1 else UNNAMED,
        trials_hashes=[member.results.provenance.trials_hash for member in members],
        comparator=" or ".join(dict.fromkeys(each.results.provenance.comparator for each in included or members)),
        analysed_with=analysis_versions(),
    )


def _standing(members: Members, included: Members, request: Request) -> Iterator[Notice]:
    changed_by_file = [f"{column} of {member.name}" for member in members for column in member.overridden]
    if changed_by_file:
        yield headline("overridden", columns=changed_by_file)
    simulated = [member for member in included if member.results.provenance.simulation]
    if simulated:
        yield headline("pool_simulated", every=len(simulated) == len(included), studies=names(simulated))
    statuses = Counter(member.column("registration") for member in included)
    standing = request.registration.sentence if request.registration.hash else None
    yield headline("pool_standing", registration=standing, statuses=dict(sorted(statuses.items())))
    awaited = [each.label for each in request.plan.studies if not (each.path or each.published)]
    if awaited:
        yield headline("awaited", studies=awaited)
    usual, used = (each.model_dump(exclude={"seed", "allow_mixed"}) for each in (request.defaults, request.options))
    changed = [change.notice for change in changes(usual, used)]
    if changed:
        yield headline("pool_options", changes=changed)
    unjudged = [member for member in included if not member.is_judged]
    if unjudged:
        yield headline("unjudged_included", studies=names(unjudged))
    as_they_were = [member for member in included if not member.judge]
    if request.standard.settings and as_they_were:
        yield headline("not_analysed_again", studies=names(as_they_were))


def _cautions(pool: Pool) -> Iterator[Notice]:
    checks = pool.checks
    for trend in pool.trends:
        if trend.slope and not trend.slope.lower <= 0 <= trend.slope.upper:
            yield headline("trend_found", column=trend.column, slope=trend.slope, tenfold=trend.scale == "log")
    for row in checks.prior_sensitivity:
        if row.changed:
            yield warning("tau_prior_matters", factor=row.factor, reading=row.reading, verdict=row.verdict)
    decisive = [row.left_out for row in checks.influence if row.changed]
    if decisive:
        yield warning("influential_studies", studies=decisive)
    fits: Sequence[Any] = [*checks.sampler, *pool.trends, *checks.prior_sensitivity, *checks.influence]
    if not all(each.converged for each in fits):
        yield warning("pool_not_converged")
    if pool.wider_pool and pool.wider_pool.reading != pool.reading:
        yield warning("wider_pool_differs", reading=pool.wider_pool.reading)


def pool_posterior(pool: Pool, basis: PoolBasis) -> xr.DataTree:
    """Only `mu`, `tau`, `prediction` and `theta`, which are of the headline quantity, are joint draws."""
    meta = basis.meta
    fits, main = meta.fits, basis.quantities.subjects[meta.MAIN] if meta.MAIN else None
    if main is None or len(meta.members) < 2:
        posterior = posterior_group({quantity: fits.variable(quantity) for quantity in fits.done})
        return posterior_file("selfother-pool-posterior", pool.provenance, pool.scale, posterior=posterior)
    variables = {name: fits.variable(main.quantity, name) for name in ("mu", "tau", "prediction", "theta")}
    variables |= {f"mu_{x}": fits.variable(x) for x in fits.done if x != main.quantity and "/" not in x}
    posterior = posterior_group(variables).assign_coords(study=names(meta.members))
    moderators = zip(moderators_of(meta.request.plan, meta.members), pool.trends, strict=True)
    if slopes := {each.column: main.moderated(each).slope() for each, trend in moderators if trend.slope}:
        shape = posterior.sizes["chain"], posterior.sizes["draw"], -1
        trends = np.stack([each.reshape(shape)[..., 0] for each in slopes.values()], axis=-1)
        posterior = posterior.assign(trend=(("chain", "draw", "column"), trends)).assign_coords(column=list(slopes))
    return posterior_file("selfother-pool-posterior", pool.provenance, pool.scale, posterior=posterior)
