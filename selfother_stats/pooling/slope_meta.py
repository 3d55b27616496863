"""One set of fine-tuning studies, pooled and read as one study is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import ClassVar, cast

from selfother_stats.core.claim import Claim, below_zero, inside_rope
from selfother_stats.core.estimate import Difference
from selfother_stats.core.grammar import Name
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.experiments.self_other import rules
from selfother_stats.experiments.self_other.slope_results import Corrected
from selfother_stats.experiments.self_other.support import supported
from selfother_stats.experiments.self_other.verdicts import (
    Doubts,
    asserted,
    followed,
    objections,
    rival_labels,
    shortfalls,
)
from selfother_stats.models.sampling import is_close_call
from selfother_stats.pooling.members import names
from selfother_stats.pooling.meta import Meta
from selfother_stats.pooling.pool_fits import PoolFits, Wording, lineages_of
from selfother_stats.pooling.pool_names import SLOPE_SUBJECTS, slope_names
from selfother_stats.pooling.pool_quantities import Contrast, PoolQuantities, Subject
from selfother_stats.pooling.pool_results import Pool, Pooled, PooledReading
from selfother_stats.pooling.pool_rivals import OPEN_SHARE, alternatives, corrected_fits, pool_rivals, pooled
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.study.claims import protocol_claims

ROOT_UNIT = 4
"""k_info has no usual size, so the priors on its root are in units of so many times the studies' typical root."""


@dataclass(frozen=True)
class SlopeMeta(Meta[SlopeMember]):
    MAIN: ClassVar[Name | None] = Name("difference")

    @property
    def claims(self) -> list[Claim]:
        return protocol_claims(self.options.rope) if len(self.members) > 1 else []

    @property
    def names(self) -> list[Name]:
        rated = sorted({who for member in self.members for who in member.results.slopes} - {"self"})
        about = [Name(word, (who,)) for who in rated for word in ("slope", "difference")]
        return list(dict.fromkeys([*slope_names(self.request.standard.study), *about, *self._roots]))

    @cached_property
    def _roots(self) -> list[Name]:
        return list(dict.fromkeys(name for member in self.members for name in member.k_info_roots))

    @cached_property
    def fits(self) -> PoolFits:
        wordings = [Wording(each.results.provenance.probe_hash, each.results.wording_share) for each in self.members]
        estimates, units = [member.estimates for member in self.members], {}
        for name in map(str, self._roots):
            units[name] = ROOT_UNIT * fmean(each[name].mean + each[name].sd for each in estimates if name in each)
        return PoolFits(estimates, self.options, wordings, lineages_of(self.members), units=units)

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
            shortfalls=shortfalls(cast(rules.Verdict, self.reading.reading), found, pooled(fits), self.options.rope),
            rivals=list(pool_rivals(self.members, fits, found)) if found in rules.CLAIMS else [],
            flaws=[] if fits.converged and self.fits.converged else [note("not_converged")],
            ungated=[*lacking, *self.caveats],
        )

    @cached_property
    def headline(self) -> Pooled:
        found, fits = self.reading, self.fits
        verdict, reasons = self.doubts.verdict(self.corrected.reading)
        labels = []
        if asserted(cast(rules.Verdict, found.reading), self.corrected.reading) in (*rules.SELF_SPECIFIC, "concept"):
            known = all("reverse_self" in member.estimates for member in self.members)
            if not (known and below_zero([fits.estimate("reverse_self")])):
                labels.append(note("one_sided"))
        has_slopes = sum("self" in member.estimates for member in self.members) > 1
        return Pooled(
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

    @cached_property
    def quantities(self) -> PoolQuantities:
        """A rival that is open for the mean need not be for a trend, which is weighed against each rival anew."""
        doubts = self.doubts if len(self.members) > 1 else Doubts()
        whole = Subject(self.members, self.fits, "", doubts.flaws, doubts.against_claims, doubts.ungated)
        subjects = {name: replace(whole, quantity=quantity) for name, quantity in SLOPE_SUBJECTS.items()}
        contrasts = [primary := Contrast(*SLOPE_SUBJECTS)]
        comparators = {member.results.provenance.comparator for member in self.members}
        further = {who for member in self.members for who in member.secondary} - comparators
        for who in sorted(further | comparators if len(comparators) == 1 else further):
            contrasts.append(contrast := Contrast(Name("difference", (who,)), primary.own, Name("slope", (who,))))
            for name, usual in ((contrast.difference, primary.difference), (contrast.other, primary.other)):
                own = replace(whole, quantity=str(name), doubts_of_mean=self._open_for(who))
                subjects[name] = own if who in further else subjects[usual]
        by_arm: dict[Name, dict[str, Name]] = {}
        for name in self._roots:
            subjects[name] = replace(whole, quantity=str(name), is_root=True)
            if len(name.labels) == 1:
                by_arm.setdefault(Name(name.word), {})[name.labels[0]] = name
        return PoolQuantities(
            subjects,
            self.request.plan,
            rivals=partial(alternatives, self.members, self.corrected_fits),
            against=lambda claim: objections(claim, self.corrected.reading, doubts),
            contrasts=contrasts,
            by_case=by_arm,
        )

    def _open_for(self, who: str) -> list[Notice]:
        """For a further addressee, each study settles the rivals for itself."""
        contrasts = [member.secondary[who] for member in self.members if who in member.secondary]
        unsettled = [each for each in contrasts if each.verdict == "rival_open"]
        return unsettled[0].reasons if unsettled and len(unsettled) >= OPEN_SHARE * len(contrasts) else []

    def sentence(self, found: Pooled, comparator: str) -> Notice:
        said = asserted(cast(rules.Verdict, found.reading), found.corrected.reading if found.corrected else None)
        return note(
            "pool_verdict",
            verdict=found.verdict,
            reading=said,
            reasons=found.reasons,
            labels=found.labels,
            other=comparator,
            follows=followed(said, found.rivals),
            rope=self.options.rope,
            studies=len(self.members),
        )

    def cautions(self, pool: Pool) -> Iterator[Notice]:
        usable = [each for each in pool.studies if each.interpretable]
        if converted := [each.name for each in usable if each.scale != pool.scale]:
            yield headline("converted", scale=pool.scale, studies=converted)
        if not (pool.difference and pool.prediction):
            return
        if pool.reading in rules.SELF_SPECIFIC and pool.prediction.lower <= 0:
            yield headline("new_study_may_be_null")
        elif pool.rules.inside_rope and not inside_rope([pool.prediction], pool.rope):
            yield headline("new_study_may_matter")
        if pool.registration.hash and (published := [member for member in self.members if member.source]):
            yield headline("published_first", studies=names(published))
        if older := [member for member in self.members if not member.results.corrected and not member.source]:
            yield warning("without_correction", studies=names(older))
        if unlike := [member for member in self.members if member.results.rope not in (None, pool.rope)]:
            yield warning("other_rope", studies=names(unlike))
        outer = ("upper", pool.rope) if pool.difference.upper > -pool.difference.lower else ("lower", -pool.rope)
        if any(is_close_call(self.fits.draws("difference"), *end) for end in (("lower", 0), ("upper", 0), outer)):
            yield warning("pool_close_call")
