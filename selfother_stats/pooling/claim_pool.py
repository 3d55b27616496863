"""Pool any experiment's studies: each claim's quantities are pooled, and the claim is judged on their means."""

from collections.abc import Iterator

import xarray as xr

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.experiments.outcome import posterior_file
from selfother_stats.pooling.members import Members, comparability, pool_notices, pool_provenance
from selfother_stats.pooling.pool_fits import FEW_STUDIES, PoolFits, posterior_group
from selfother_stats.pooling.pool_results import ClaimPool, PooledClaim, PoolOptions


def pool_claims(members: Members, options: PoolOptions, defaults: PoolOptions) -> tuple[ClaimPool, xr.DataTree]:
    eligible = [member for member in members if not member.exclusion]
    notices, claims, sampler = list(comparability(eligible, options.allow_mixed)), [], []
    variables: dict[str, xr.Variable] = {}
    first: dict[str, Claim] = {}
    for finding in (finding for member in members for finding in member.results.findings):
        first.setdefault(finding.claim.name, finding.claim)
    for name, claim in first.items():
        found = dict(_usable(eligible, name))
        pooled, fits = _pooled(next((each.claim for each in found.values()), claim), found, options)
        claims.append(pooled)
        sampler += fits.diagnostics(f"{name}: ")
        variables |= {f"{name}: {quantity}": fits.variable(quantity) for quantity in fits.done}
    included = [member for member in eligible if any(member.name in each.studies and each.tau for each in claims)]
    verdict = claims[0].finding.outcome if claims and claims[0].tau else "not_estimable"
    pool = ClaimPool(
        verdict=verdict,
        reading=verdict,
        findings=[each.finding for each in claims],
        claims=claims,
        sampler=sampler,
        options=options,
        studies=[
            member.listed(member in included, None if member in included else member.exclusion or note("out_no_claim"))
            for member in members
        ],
        provenance=pool_provenance(members, included),
    )
    notices += [*pool_notices(included, options, defaults), *_cautions(pool, members)]
    posterior = posterior_group(variables)
    return pool.with_notices(notices), posterior_file("selfother-pool-posterior", pool.provenance, posterior=posterior)


def _usable(members: Members, claim: str) -> Iterator[tuple[str, Finding]]:
    for member in members:
        for finding in member.results.findings:
            if finding.claim.name == claim and finding.interpretable and finding.estimates:
                member.check(finding.estimates)
                yield member.name, finding


def _pooled(claim: Claim, found: dict[str, Finding], options: PoolOptions) -> tuple[PooledClaim, PoolFits]:
    if unlike := [name for name, each in found.items() if set(each.estimates) != set(claim.quantities)]:
        raise InputError(f"{unlike[0]} rests the claim '{claim.name}' on other quantities. Analyse it again.")
    claim = claim.model_copy(update={"rope": options.rope * claim.unit})
    priors = {"mu_scale": options.mu_scale * claim.unit, "tau_scale": options.tau_scale * claim.unit}
    fits = PoolFits([each.estimates for each in found.values()], options.model_copy(update=priors))
    studies = {name: each.estimates[claim.quantities[0]] for name, each in found.items()}
    if len(found) < 2:
        return PooledClaim(finding=claim.judge({}, interpretable=False), studies=studies), fits
    finding = claim.judge({quantity: fits.estimate(quantity) for quantity in claim.quantities}, fits.converged)
    tau, prediction = (fits.estimate(claim.quantities[0], name) for name in ("tau", "prediction"))
    return PooledClaim(finding=finding, studies=studies, tau=tau, prediction=prediction), fits


def _cautions(pool: ClaimPool, members: Members) -> Iterator[Notice]:
    yield headline("claims_pooled", format=members[0].results.FORMAT)
    if any(each.tau and len(each.studies) < FEW_STUDIES for each in pool.claims):
        yield warning("few_studies", fewer_than=FEW_STUDIES)
    if not all(fit.converged for fit in pool.sampler):
        yield warning("pool_not_converged")
