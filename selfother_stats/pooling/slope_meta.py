"""One set of fine-tuning studies, pooled and read as one study is read."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from selfother_stats.core.claim import below_zero
from selfother_stats.core.estimate import Difference
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other import rules
from selfother_stats.experiments.self_other.slope_results import Corrected
from selfother_stats.experiments.self_other.support import supported
from selfother_stats.experiments.self_other.verdicts import Doubts, asserted, objections, rival_labels, shortfalls
from selfother_stats.pooling.pool_file import PoolFile
from selfother_stats.pooling.pool_fits import FEW_STUDIES, PoolFits, Wording, families_of
from selfother_stats.pooling.pool_names import SLOPE_SUBJECTS
from selfother_stats.pooling.pool_quantities import PoolQuantities, Subject
from selfother_stats.pooling.pool_results import PooledReading, PooledSlopes, PoolOptions
from selfother_stats.pooling.pool_rivals import alternatives, corrected_fits, pool_rivals, pooled
from selfother_stats.pooling.slope_members import SlopeMember


@dataclass(frozen=True)
class Meta:
    members: list[SlopeMember]
    options: PoolOptions

    @cached_property
    def fits(self) -> PoolFits:
        wordings = [Wording(each.results.provenance.probe_hash, each.results.wording_share) for each in self.members]
        estimates = [member.estimates for member in self.members]
        return PoolFits(estimates, self.options, wordings, families_of(self.members))

    @cached_property
    def corrected_fits(self) -> PoolFits:
        return corrected_fits(self.members, self.fits)

    @cached_property
    def reading(self) -> PooledReading:
        """The pooled mean's interval stands in for every replication's."""
        fits, mean = self.fits, self.fits.estimate("difference")
        evidence = rules.Evidence(mean, {"pooled": mean}, self.options.rope, least_parts=1)
        return PooledReading(
            difference=Difference.of(fits.draws("difference"), evidence.rope),
            reading=rules.reading(evidence, lambda: [fits.estimate("self"), fits.estimate("comparator")]),
            rules=evidence.rules,
        )

    @cached_property
    def corrected(self) -> Corrected:
        fits, rope = self.corrected_fits, self.options.rope
        return Corrected(
            reading=supported(pooled(fits), rope),
            difference=Difference.of(fits.draws("difference"), rope),
            self=fits.estimate("self"),
            comparator=fits.estimate("comparator"),
        )

    @cached_property
    def doubts(self) -> Doubts:
        found, fits, total = self.corrected.reading, self.corrected_fits, len(self.members)
        lacking = []
        if ungated := sum(bool(member.gates_not_run) for member in self.members):
            lacking.append(note("studies_ungated", count=ungated, total=total))
        if uncorrected := [member.name for member in self.members if not member.results.corrected]:
            lacking.append(note("studies_uncorrected", studies=uncorrected))
        return Doubts(
            shortfalls=shortfalls(self.reading.reading, found, pooled(fits), self.options.rope),
            rivals=list(pool_rivals(self.members, fits, found)) if found in rules.CLAIMS else [],
            flaws=[] if fits.converged and self.fits.converged else [note("not_converged")],
            ungated=lacking,
        )

    @cached_property
    def headline(self) -> PooledSlopes:
        found, fits = self.reading, self.fits
        verdict, reasons = self.doubts.verdict(self.corrected.reading)
        labels = [note("prior_sensitive")] if len(self.members) < FEW_STUDIES else []
        if asserted(found.reading, self.corrected.reading) in (*rules.SELF_SPECIFIC, "concept"):
            known = all("reverse_self" in member.estimates for member in self.members)
            if not (known and below_zero([fits.estimate("reverse_self")])):
                labels.append(note("one_sided"))
        has_slopes = sum("self" in member.estimates for member in self.members) > 1
        return PooledSlopes(
            **dict(found),
            verdict=verdict,
            reasons=reasons,
            labels=[*labels, *rival_labels(self.doubts.rivals)],
            rivals=list(self.doubts.rivals),
            corrected=self.corrected,
            tau=fits.estimate("difference", "tau"),
            prediction=fits.estimate("difference", "prediction"),
            transformed_difference=fits.estimate("transformed_difference") if has_slopes else None,
            slopes={what: fits.estimate(what) for what in ("self", "comparator") if has_slopes},
        )

    def quantities(self, plan: PoolFile) -> PoolQuantities:
        """A rival that is open for the mean need not be for a trend, which is weighed against each rival anew."""
        doubts = self.doubts if len(self.members) > 1 else Doubts()
        whole = Subject(self.members, self.fits, "", doubts.flaws, doubts.against_claims, doubts.ungated)
        subjects = {name: replace(whole, quantity=quantity) for name, quantity in SLOPE_SUBJECTS.items()}
        rivals = partial(alternatives, self.members, self.corrected_fits)
        return PoolQuantities(
            subjects, plan, rivals=rivals, against=lambda claim: objections(claim, self.corrected.reading, doubts)
        )
