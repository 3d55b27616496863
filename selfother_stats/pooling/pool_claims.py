"""Judge a claim about a pool: on the pooled means, or in every study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from selfother_stats.core.claim import Claim, Finding, all_of
from selfother_stats.core.judging import finding_of, judge
from selfother_stats.core.notice import note
from selfother_stats.pooling.meta import Meta
from selfother_stats.pooling.pool_names import check_claims
from selfother_stats.pooling.pool_quantities import PoolQuantities


@dataclass(frozen=True)
class PoolBasis:
    meta: Meta[Any]
    regimes: dict[str, Meta[Any]]
    other_priors: Sequence[float] = ()
    """Factors of the prior scale of the SD between studies, under which each claim is judged again."""

    @cached_property
    def quantities(self) -> PoolQuantities:
        return replace(self.meta.quantities, regimes={name: each.quantities for name, each in self.regimes.items()})

    @cached_property
    def under_other_priors(self) -> dict[float, "PoolBasis"]:
        def under(meta: Meta[Any], factor: float) -> Meta[Any]:
            return replace(meta, options=meta.options.model_copy(update={"tau_scale": factor * meta.options.tau_scale}))

        return {
            factor: PoolBasis(under(self.meta, factor), {name: under(x, factor) for name, x in self.regimes.items()})
            for factor in self.other_priors
        }

    def test(self, claim: Claim) -> Finding:
        check_claims([claim], self.meta.names, self.meta.request.plan)
        return self.judged(claim)

    def judged(self, claim: Claim) -> Finding:
        if claim.statement.parts == "studies":
            return self._in_every_study(claim)
        found = judge(claim, self.quantities)
        if any(each.judged(claim).outcome != found.outcome for each in self.under_other_priors.values()):
            return found.model_copy(update={"caveats": [*found.caveats, note("prior_sensitive")]})
        return found

    def _in_every_study(self, claim: Claim) -> Finding:
        """Each study's own analysis decides, with its gates and rivals."""
        if len(self.meta.members) < 2:
            return finding_of(claim, "undecided", reasons=[note("too_few_for_claim", count=len(self.meta.members))])
        found = {member.name: member.finding(claim) for member in self.meta.members}
        outcome = all_of(each.outcome for each in found.values())
        parts = [
            part.model_copy(update={"quantity": f"{part.quantity}, {name}"})
            for name, each in found.items()
            for part in [each.estimate]
            if part
        ]
        chances = [each.probability or 0 for each in found.values() if each.estimate]
        undecided = [name for name, each in found.items() if each.outcome == "undecided"]
        return finding_of(
            claim,
            outcome,
            parts=parts,
            estimate=parts[chances.index(min(chances))] if parts else None,
            reasons=[note("studies_undecided", studies=undecided)] if outcome == "undecided" else [],
            caveats=self.meta.caveats,
        )

    def model(self) -> Any:
        return self.quantities.model()
