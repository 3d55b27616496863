"""One set of studies, pooled and read as their experiment reads one study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Generic

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.estimate import Estimate
from selfother_stats.core.grammar import Name
from selfother_stats.core.judging import judge
from selfother_stats.core.notice import Notice, headline, note
from selfother_stats.core.quantities import Alternative
from selfother_stats.experiments.outcome import ExperimentResults, alternative
from selfother_stats.pooling.members import M, Member, Members
from selfother_stats.pooling.pool_fits import PoolFits, lineages_of
from selfother_stats.pooling.pool_quantities import PoolQuantities, Subject
from selfother_stats.pooling.pool_results import Pool, Pooled, PooledReading, PoolOptions
from selfother_stats.pooling.request import Request
from selfother_stats.study.scale import ScaleName


@dataclass(frozen=True)
class Meta(Generic[M]):
    """This serves any experiment whose findings say it all: its claims are judged on their quantities' pooled means."""

    MAIN: ClassVar[Name | None] = None
    """The one quantity of the headline, where the experiment has one."""

    members: Sequence[M]
    request: Request
    options: PoolOptions
    given: Members
    """Every study, with those that are left out."""
    scale: ScaleName | None = None

    @cached_property
    def _fixed(self) -> list[Finding]:
        """Each of the experiment's claims, as the first study that has its estimates states it."""
        first: dict[str, Finding] = {}
        members: Members = [*self.members, *self.given]
        for finding in (each for member in members for each in member.fixed_findings):
            if finding.name not in first or not first[finding.name].parts:
                first[finding.name] = finding
        return list(first.values())

    @property
    def claims(self) -> list[Claim]:
        """The experiment's own."""
        rope = self.options.rope
        return [Claim(name=x.name, text=x.text, level=x.level, margin=rope * x.unit) for x in self._fixed]

    @cached_property
    def fits(self) -> PoolFits:
        units = {str(name): each.unit for each in self._fixed for name in each.statement.names}
        estimates = [member.estimates for member in self.members]
        return PoolFits(estimates, self.options, lineages=lineages_of(self.members), units=units)

    @property
    def caveats(self) -> list[Notice]:
        """On whatever is said of these studies."""
        unjudged = [member.name for member in self.members if not member.is_judged]
        return [note("studies_unjudged", studies=unjudged)] if unjudged else []

    @property
    def names(self) -> list[Name]:
        """That a claim may use."""
        return list(dict.fromkeys(name for each in self._fixed for name in each.statement.names))

    @cached_property
    def quantities(self) -> PoolQuantities:
        subjects = {name: Subject(self.members, self.fits, str(name), caveats=self.caveats) for name in self.names}
        return PoolQuantities(subjects, self.request.plan, rivals=self._alternatives)

    def _alternatives(self, quantities: PoolQuantities, asked: set[Name]) -> Iterator[Alternative]:
        """The pool again, with each rival allowed for in every study."""
        rivals = {each.rival: each for member in self.members for each in member.results.rival_estimates}
        for name, rival in rivals.items():
            if rival.estimates.keys() & set(map(str, asked)):
                fits = replace(self.fits, studies=[_allowing_for(name, member) for member in self.members], done={})
                subjects = {key: replace(subject, fits=fits) for key, subject in quantities.subjects.items()}
                yield alternative(name, rival.of_advantage, replace(quantities, subjects=subjects))

    @property
    def reading(self) -> PooledReading:
        return PooledReading(reading=self.headline.reading)

    @cached_property
    def headline(self) -> Pooled:
        findings = [judge(claim, self.quantities) for claim in self.claims]
        if not any(each.parts for each in findings):
            return Pooled()
        reading, verdict = self.request.experiment.pooled_verdict(findings)
        return Pooled(reading=reading, verdict=verdict)

    def sentence(self, found: Pooled, comparator: str) -> Notice:
        return note("verdict_alone", verdict=found.verdict)

    def cautions(self, pool: Pool) -> Iterator[Notice]:
        yield headline("claims_pooled", format=self.given[0].results.FORMAT)


def _allowing_for(rival: str, member: Member[ExperimentResults]) -> dict[str, Estimate]:
    allowed = {each.rival: each.estimates for each in member.results.rival_estimates}.get(rival, {})
    member.check(allowed)
    return {name: allowed.get(name, estimate) for name, estimate in member.estimates.items()}
