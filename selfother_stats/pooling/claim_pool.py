"""Pool any experiment's studies: each claim's quantities are pooled, and the claim is judged on their means."""

from collections.abc import Iterator
from dataclasses import replace

import xarray as xr

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.errors import InputError
from selfother_stats.core.grammar import Name
from selfother_stats.core.judging import judge
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.core.quantities import Alternative
from selfother_stats.experiments.experiment import Analyzed, Experiment
from selfother_stats.experiments.outcome import ExperimentResults, alternative, posterior_file
from selfother_stats.pooling.members import Members, Request, comparability, pool_notices, pool_provenance
from selfother_stats.pooling.moderation import moderators_of
from selfother_stats.pooling.pool_fits import FEW_STUDIES, PoolFits, cumulative, families_of, posterior_group
from selfother_stats.pooling.pool_names import check_claims
from selfother_stats.pooling.pool_quantities import PoolQuantities, Subject
from selfother_stats.pooling.pool_results import ClaimPool, PooledClaim, PoolOptions
from selfother_stats.registration.claim_list import findings


def pool_claims(members: Members, request: Request, experiment: Experiment) -> Analyzed:
    eligible, options = [member for member in members if not member.exclusion], request.options
    notices = list(comparability(eligible, options.allow_mixed))
    first: dict[str, Finding] = {}
    for finding in (finding for member in [*eligible, *members] for finding in _of_the_experiment(member.results)):
        if finding.name not in first or not first[finding.name].parts:
            first[finding.name] = finding
    subjects: dict[Name, Subject] = {}
    for finding in first.values():
        subjects = _subjects(finding, eligible, options) | subjects
    order = dict.fromkeys(name for finding in first.values() for name in finding.statement.names)
    quantities = PoolQuantities({name: subjects[name] for name in order}, request.plan, rivals=_alternatives)
    registered = {claim.name for claim in request.registration.claims}
    check_claims([claim for claim in request.plan.claims if claim.name not in registered], list(order), request.plan)

    standing = {"registered": request.registration.is_kept_to}
    own = [judge(_with_rope(each, options.rope), quantities).model_copy(update=standing) for each in first.values()]
    pooled = [_spread(finding, quantities, request) for finding in own]
    included = [member for member in eligible if any(member.name in each.studies and each.tau for each in pooled)]
    reading = verdict = "not_estimable"
    if any(each.tau for each in pooled):
        reading, verdict = experiment.pooled_verdict(own)
    fitted = {str(name): each for name, each in quantities.subjects.items() if each.quantity in each.fits.done}
    pool = ClaimPool(
        verdict=verdict,
        reading=reading,
        findings=[*findings(request.plan.claims, request.registration, quantities), *own],
        pooled=pooled,
        sampler=[each.fits.diagnosed(each.quantity) for each in fitted.values()],
        studies=[
            member.listed(member in included, None if member in included else member.exclusion or note("out_no_claim"))
            for member in members
        ],
        provenance=pool_provenance(members, included),
        **request.recorded,
    )
    notices += [*pool_notices(members, included, request), *_cautions(pool, members)]
    variables: dict[str, xr.Variable] = {name: each.fits.variable(name) for name, each in fitted.items()}
    posterior = posterior_file("selfother-pool-posterior", pool.provenance, posterior=posterior_group(variables))
    return Analyzed(pool.with_notices(notices), posterior, quantities)


def _of_the_experiment(results: ExperimentResults) -> list[Finding]:
    """A study's own claims are not pooled. A pool states its own."""
    stated = {claim.name for claim in results.options.claims}
    return [
        each
        for each in results.findings
        if each.name.removesuffix(" (changed)") not in stated
        and [part.quantity for part in each.parts] in ([], list(map(str, each.statement.names)))
    ]


def _alternatives(quantities: PoolQuantities, asked: set[Name]) -> Iterator[Alternative]:
    """The pool again, with each rival allowed for in every study."""
    members = [member for subject in quantities.subjects.values() for member in subject.members]
    for rival in {each.rival: each for member in members for each in member.results.rival_estimates}.values():
        if rival.estimates.keys() & set(map(str, asked)):
            subjects = {name: _allowing_for(rival.rival, subject) for name, subject in quantities.subjects.items()}
            yield alternative(rival.rival, rival.of_advantage, replace(quantities, subjects=subjects))


def _allowing_for(rival: str, subject: Subject) -> Subject:
    studies = []
    for member, plain in zip(subject.members, subject.fits.studies, strict=True):
        allowed = {each.rival: each.estimates for each in member.results.rival_estimates}.get(rival, {})
        member.check(allowed)
        studies.append({name: allowed.get(name, estimate) for name, estimate in plain.items()})
    return replace(subject, fits=replace(subject.fits, studies=studies, done={}))


def _with_rope(finding: Finding, rope: float) -> Claim:
    return Claim(name=finding.name, text=finding.text, level=finding.level, margin=rope * finding.unit)


def _subjects(claim: Finding, eligible: Members, options: PoolOptions) -> dict[Name, Subject]:
    """Over the studies that can be interpreted on the claim."""
    members, estimates, wanted = [], [], claim.statement.names
    for member in eligible:
        for finding in _of_the_experiment(member.results):
            # An open rival depends on what the study found, so it keeps no study out. The pool weighs it anew.
            is_sound = all(reason.code == "rivals_open" for reason in finding.reasons)
            if finding.name == claim.name and is_sound and finding.parts:
                members.append(member)
                estimates.append({part.quantity: part for part in finding.parts})
                member.check(estimates[-1])
                if estimates[-1].keys() != set(map(str, wanted)):
                    raise InputError(f"{member.name} rests the claim '{claim.name}' on other quantities.")
    priors = {"mu_scale": options.mu_scale * claim.unit, "tau_scale": options.tau_scale * claim.unit}
    fits = PoolFits(estimates, options.model_copy(update=priors), families=families_of(members))
    return {name: Subject(members, fits, str(name)) for name in wanted}


def _spread(finding: Finding, quantities: PoolQuantities, request: Request) -> PooledClaim:
    subject = quantities.subjects[finding.statement.names[0]]
    fits, quantity = subject.fits, subject.quantity
    studies = {member.name: each[quantity] for member, each in zip(subject.members, fits.studies, strict=True)}
    if len(studies) < 2:
        return PooledClaim(claim=finding.name, quantity=quantity, studies=studies)
    return PooledClaim(
        claim=finding.name,
        quantity=quantity,
        studies=studies,
        mean=fits.estimate(quantity),
        tau=fits.estimate(quantity, "tau"),
        prediction=fits.estimate(quantity, "prediction"),
        trends=[subject.moderated(each).trend() for each in moderators_of(request.plan, subject.members)],
        cumulative=cumulative(subject.members, fits, quantity),
    )


def _cautions(pool: ClaimPool, members: Members) -> Iterator[Notice]:
    yield headline("claims_pooled", format=members[0].results.FORMAT)
    if any(each.tau and len(each.studies) < FEW_STUDIES for each in pool.pooled):
        yield warning("few_studies", fewer_than=FEW_STUDIES)
    if not all(fit.converged for fit in pool.sampler):
        yield warning("pool_not_converged")
