"""A fine-tuning study as a member of a pool."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Self

from scipy.special import ndtri

from selfother_stats.core.check import failed
from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import TAILS, Difference, Estimate
from selfother_stats.core.files import digest
from selfother_stats.core.grammar import Name
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.outcome import Provenance
from selfother_stats.experiments.self_other.gates.gate_list import REGISTERED_GATES
from selfother_stats.experiments.self_other.rules import NEVER_OVERRIDDEN
from selfother_stats.experiments.self_other.slope_results import Conclusion, Contrast
from selfother_stats.experiments.self_other.support import QUANTITIES
from selfother_stats.experiments.self_other.vocabulary import K_INFO
from selfother_stats.pooling.members import SMALLEST, Member
from selfother_stats.pooling.pool_file import Contribution, Rule
from selfother_stats.pooling.pool_results import Listed
from selfother_stats.registration.status import Registration
from selfother_stats.study.scale import SCALES, ScaleName

NEEDED = ("difference", "transformed_difference", "self", "comparator")


@dataclass(frozen=True, eq=False)
class SlopeMember(Member[Conclusion]):
    source: str | None = None
    """Of a published estimate, which has no gates, and no estimate but the difference."""
    factor: float = 1.0
    """From its own points to the pool's."""

    @classmethod
    def published(cls, study: Contribution, rules: Mapping[str, Rule]) -> "SlopeMember":
        given = study.published
        assert given
        results = Conclusion(
            verdict="provisional",
            reading="not_known",
            scale=given.scale,
            difference=Difference(**dict(given.estimate)),
            labels=[note("published", source=given.source)],
            registration=Registration(sentence=note("published_unchecked")),
            provenance=Provenance(trials_hash=digest(given.model_dump()), comparator=given.comparator),
        )
        return cls(study.label, results, study.columns, rules, source=given.source).checked()

    def in_points_of(self, scale: ScaleName) -> Self:
        return replace(self, factor=SCALES[scale].span / SCALES[self.results.scale].span)

    def converted(self, estimates: Mapping[str, Estimate | None]) -> dict[str, Estimate]:
        return {name: each.times(self.factor) for name, each in estimates.items() if each}

    @cached_property
    def secondary(self) -> dict[str, Contrast]:
        """The further addressees on which it can be interpreted."""
        found = self.results.secondary
        return {who: each for who, each in found.items() if each.difference and each.verdict != "not_interpretable"}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        results = self.results
        found = {
            "difference": results.difference,
            "transformed_difference": results.transformed_difference,
            "self": results.slopes.get("self"),
            "comparator": results.slopes.get(results.provenance.comparator),
            "reverse_self": results.reverse_slopes.get("self"),
        }
        for who, contrast in self.secondary.items():
            found |= _about(who, contrast.difference, results.slopes.get(who))
        return self.converted(found) | {str(name): each for name, each in self.k_info_roots.items()}

    @cached_property
    def corrected(self) -> dict[str, Estimate]:
        """With the measurement allowed for. A study without that enters with its ratings as they stand."""
        found: dict[str, Estimate | None] = dict(self.results.corrected.estimates if self.results.corrected else {})
        for who, contrast in self.secondary.items():
            if contrast.corrected:
                found |= _about(who, contrast.corrected.difference, contrast.corrected.comparator)
        return self.estimates | self.converted(found)

    def allowed(self, rival: str) -> list[dict[str, Estimate]]:
        """For each way of allowing for it."""
        found = self.results.allowed.get(rival)
        return [self.corrected | self.converted(way) for way in found.estimates] if found else []

    @cached_property
    def k_info_roots(self) -> dict[Name, Estimate]:
        return dict(self._k_info_roots())

    def _k_info_roots(self) -> Iterator[tuple[Name, Estimate]]:
        """k_info is a square, whose root is near normal. An arm without a dose stands for its top dose."""
        for word in K_INFO:
            rows = sorted(getattr(self.results, word), key=lambda row: row.dose or 0)
            named = {Name(word, (row.arm,)): row for row in rows}
            named |= {Name(word, (row.arm, f"{row.dose:g}")): row for row in rows if row.dose is not None}
            for name, row in named.items():
                if row.value is not None and 0 <= row.value <= row.upper:
                    root, upper = sqrt(row.value), sqrt(row.upper)
                    error = max((upper - root) / ndtri(TAILS[1]), SMALLEST)
                    yield name, Estimate(mean=root, sd=error, lower=2 * root - upper, upper=upper)

    def checked(self) -> Self:
        self.check(self.estimates)
        self.check({f"corrected.{name}": each for name, each in self.corrected.items()})
        for rival, allowed in self.results.allowed.items():
            for each in allowed.estimates:
                if each.keys() != set(QUANTITIES):
                    raise InputError(f"{self.name}: allowed.{rival} lacks an estimate. Analyse it again.")
                self.check({f"allowed.{rival}.{name}": estimate for name, estimate in each.items()})
        if not (self.exclusion or self.source) and not self.estimates.keys() >= set(NEEDED):
            verdict = self.results.verdict
            raise InputError(f"{self.name}: its verdict is {verdict}, yet it lacks an estimate. Analyse it again.")
        return self

    @property
    def seeds(self) -> int:
        return len(self.results.per_seed)

    @property
    def flaw(self) -> Notice | None:
        results = self.results
        if results.verdict in ("not_interpretable", *NEVER_OVERRIDDEN):
            return note("out_for_verdict", verdict=results.verdict, reasons=results.reasons)
        if gates := failed(results.gates):
            return note("out_for_verdict", verdict="not_interpretable", reasons=[note("gates_failed", gates=gates)])
        return None

    @property
    def gates_not_run(self) -> list[str]:
        run = {gate.name for gate in self.results.gates if gate.status in ("pass", "fail")}
        return [name for name in REGISTERED_GATES if name not in run]

    @property
    def reservation(self) -> Notice | None:
        if self.gates_not_run:
            return note("wider_pool_only", gates=self.gates_not_run, published=bool(self.source))
        return super().reservation

    def listed(self, reason: Notice | None) -> Listed:
        own = self.results
        further = {name: getattr(own, name) for name in ("labels", "scale", "counts", "gates", *K_INFO)}
        further |= {"source": self.source, "difference": own.difference and own.difference.times(self.factor)}
        return super().listed(reason).model_copy(update=further)


def _about(who: str, difference: Estimate | None, slope: Estimate | None) -> dict[str, Estimate | None]:
    return {str(Name("difference", (who,))): difference, str(Name("slope", (who,))): slope}
