"""One set of fine-tuning studies, pooled and read as one study is read."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from selfother_stats.core.claim import below_zero
from selfother_stats.core.estimate import Difference
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other import rules
from selfother_stats.experiments.self_other.support import shortfalls
from selfother_stats.experiments.self_other.verdicts import Doubts, rival_labels
from selfother_stats.pooling.pool_file import PoolFile
from selfother_stats.pooling.pool_fits import FEW_STUDIES, PoolFits, Wording, families_of
from selfother_stats.pooling.pool_names import SLOPE_SUBJECTS
from selfother_stats.pooling.pool_quantities import PoolQuantities, Subject
from selfother_stats.pooling.pool_results import PooledReading, PooledSlopes, PoolOptions
from selfother_stats.pooling.pool_rivals import alternatives, pool_rivals, pooled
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
    def reading(self) -> PooledReading:
        """The pooled mean's interval stands in for every seed's."""
        fits, mean = self.fits, self.fits.estimate("difference")
        evidence = rules.Evidence(mean, {"pooled": mean}, self.options.rope, least_seeds=1)
        reading = rules.reading(evidence, lambda: [fits.estimate("self"), fits.estimate("comparator")])
        return PooledReading(
            difference=Difference.of(fits.draws("difference"), evidence.rope),
            reading=reading,
            rules=evidence.rules,
            survives_transform=rules.survives_transform(reading, lambda: [fits.estimate("transformed_difference")]),
        )

    @cached_property
    def doubts(self) -> Doubts:
        found, fits, ungated = self.reading, self.fits, sum(bool(member.gates_not_run) for member in self.members)
        claims = found.reading in rules.CLAIMS
        short = list(shortfalls(found.reading, pooled(fits), self.options.rope)) if claims else []
        return Doubts(
            shortfalls=short,
            rivals=list(pool_rivals(self.members, fits, found.reading)) if claims and not short else [],
            flaws=[] if fits.converged else [note("not_converged")],
            stretched=[note("pool_fails_stretched")] if found.survives_transform is False else [],
            ungated=[note("studies_ungated", count=ungated, total=len(self.members))] if ungated else [],
        )

    @cached_property
    def headline(self) -> PooledSlopes:
        found, fits = self.reading, self.fits
        verdict, reasons = self.doubts.verdict(found.reading)
        labels = [note("prior_sensitive")] if len(self.members) < FEW_STUDIES else []
        if found.reading in (*rules.SELF_SPECIFIC, "concept"):
            known = all("reverse_self" in member.estimates for member in self.members)
            if not (known and below_zero([fits.estimate("reverse_self")])):
                labels.append(note("one_sided"))
        has_slopes = sum("self" in member.estimates for member in self.members) > 1
        return PooledSlopes(
            **dict(found),
            verdict=verdict,
            reasons=reasons,
            labels=[*labels, *rival_labels(self.doubts.table)],
            rivals=self.doubts.table,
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
        return PoolQuantities(subjects, plan, rivals=partial(alternatives, self.members))
