"""A fine-tuning study as a member of a pool."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import isnan
from typing import Self

from selfother_stats.core.check import failed
from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.files import digest
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.outcome import Provenance
from selfother_stats.experiments.self_other.gates.gate_list import REGISTERED_GATES
from selfother_stats.experiments.self_other.rules import NEVER_OVERRIDDEN
from selfother_stats.experiments.self_other.slope_results import Allowed, Conclusion
from selfother_stats.experiments.self_other.support import QUANTITIES
from selfother_stats.pooling.members import Member
from selfother_stats.pooling.pool_file import Contribution, Rule
from selfother_stats.registration.status import Registration
from selfother_stats.study.scale import SCALES, ScaleName

NEEDED = ("difference", "transformed_difference", "self", "comparator")


@dataclass(frozen=True, eq=False)
class SlopeMember(Member[Conclusion]):
    source: str | None = None
    """Of a published estimate, which has no gates, and no estimate but the difference."""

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
        return cls(study.label, results, columns=study.columns, rules=rules, source=given.source).checked()

    @property
    def estimates(self) -> dict[str, Estimate]:
        results = self.results
        found = {
            "difference": results.difference,
            "transformed_difference": results.transformed_difference,
            "self": results.slopes.get("self"),
            "comparator": results.slopes.get(results.provenance.comparator),
            "reverse_self": results.reverse_slopes.get("self"),
        }
        return {name: each for name, each in found.items() if each}

    @property
    def corrected(self) -> dict[str, Estimate]:
        """With the measurement allowed for. A study without that enters with its ratings as they stand."""
        if self.results.corrected:
            return self.results.corrected.estimates
        return {name: each for name, each in self.estimates.items() if name in QUANTITIES}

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

    def in_points_of(self, scale: ScaleName) -> "SlopeMember":
        """With its estimates converted. `results.scale` still says what the study was asked on."""
        results, factor = self.results, SCALES[scale].span / SCALES[self.results.scale].span

        def converted(estimate: Estimate | None) -> Estimate | None:
            return estimate.times(factor) if estimate else None

        def rescaled(allowed: Allowed) -> Allowed:
            estimates = [{name: each.times(factor) for name, each in way.items()} for way in allowed.estimates]
            return Allowed(status=allowed.status, estimates=estimates)

        changed = {
            "allowed": {rival: rescaled(each) for rival, each in results.allowed.items()},
            "difference": converted(results.difference),
            "transformed_difference": converted(results.transformed_difference),
            "slopes": {who: converted(each) for who, each in results.slopes.items()},
            "reverse_slopes": {who: converted(each) for who, each in results.reverse_slopes.items()},
        }
        corrected = results.corrected and results.corrected.times(factor)
        return replace(self, results=results.model_copy(update={**changed, "corrected": corrected}))

    @property
    def exclusion(self) -> Notice | None:
        results = self.results
        if reason := super().exclusion:
            return reason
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
    def seeds(self) -> list[str]:
        return list(self.results.per_seed)

    @property
    def fingerprint(self) -> str | None:
        points = [
            [f"{value:z.5f}" for value in (point.p_gamble, own) if value is not None and not isnan(value)]
            for point in self.results.adapters
            if (own := point.content.get("self")) is not None and not isnan(own)
        ]
        return digest(sorted(points)) if len(set(map(tuple, points))) > 3 else None
