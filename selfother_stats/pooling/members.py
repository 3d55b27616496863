"""A study as a member of a pool: its columns, its estimates, and what keeps it out."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import Estimate
from selfother_stats.core.judging import finding_of
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.record import Json
from selfother_stats.experiments.outcome import ExperimentResults
from selfother_stats.pooling.pool_file import KNOWN_COLUMNS, REGIME, SIZE, Rule, as_number
from selfother_stats.pooling.pool_results import Listed, RunRegistration
from selfother_stats.pooling.standard import Standard
from selfother_stats.study.schema import Study

R = TypeVar("R", bound=ExperimentResults, covariant=True)
M = TypeVar("M", bound="Member[ExperimentResults]")
LARGEST, SMALLEST = 1e6, 1e-12


@dataclass(frozen=True, eq=False)
class Member(Generic[R]):
    name: str
    results: R
    """Under the pool's standard if the study gave its trials, and otherwise as they came."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """What the pool file says of it."""
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """Of inclusion, by column."""
    standard: Standard = field(default_factory=Standard)
    own: Study = field(default_factory=Study)
    """With the options that the lab itself chose."""
    judge: Callable[[Claim], Finding] | None = None
    """On its trials, where it gave them."""
    filled_in: Json = field(default_factory=dict)

    def column(self, name: str) -> str | None:
        return self.columns.get(name) or (self.column("model") if name == "family" else self._own_column(name))

    @property
    def overridden(self) -> list[str]:
        """The columns in which the pool file contradicts the study's own files. A size may be rounded."""

        def agrees(name: str, given: str, own: str) -> bool:
            return given == own or (name == SIZE and 0.75 < (as_number(given) or 0) / float(own) < 1.34)

        return [x for x, given in self.columns.items() if (own := self._own_column(x)) and not agrees(x, given, own)]

    def _own_column(self, name: str) -> str | None:
        about = self.results.provenance
        own = {
            SIZE: about.n_parameters and f"{about.n_parameters:.0f}",
            "model": None if about.simulation and about.model == "simulated" else about.model,
            REGIME: about.regime,
            "construct": about.construct_,
            "comparator": about.comparator,
            "seeds": self.seeds,
            "registration": self.standard.standing(self.results.registration),
        }
        return str(own[name]) if own.get(name) else None

    @property
    def seeds(self) -> int:
        return 1

    @property
    def is_judged(self) -> bool:
        """By the pool's standard."""
        return self.judge is not None or self.standard.has_judged(self.own)

    @property
    def exclusion(self) -> Notice | None:
        """Why the study stays out. Never what it found."""
        if self.results.provenance.tutored:
            return note("out_tutored")
        if self.results.provenance.planted:
            return note("out_planted")
        for column, rule in self.rules.items():
            if not rule.admits(self.column(column)):
                return note("out_by_rule", column=column, value=self.column(column))
        return self.flaw

    @property
    def flaw(self) -> Notice | None:
        """Why its estimates mean nothing."""
        return None if self.estimates else note("out_no_claim")

    @property
    def reservation(self) -> Notice | None:
        """Why it is in the wider pool only."""
        return None if self.is_judged else note("not_judged_again")

    @property
    def fixed_findings(self) -> list[Finding]:
        """On the claims that every study of its experiment makes."""
        stated = {claim.name for claim in self.results.options.claims}
        return [
            each
            for each in self.results.findings
            if each.name.removesuffix(" (changed)") not in stated
            and [part.quantity for part in each.parts] in ([], list(map(str, each.statement.names)))
        ]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Of each quantity on which it can be interpreted."""
        found: dict[str, Estimate] = {}
        for finding in self.fixed_findings:
            # An open rival depends on what the study found, so it keeps no study out. The pool weighs it anew.
            if all(reason.code == "rivals_open" for reason in finding.reasons):
                found |= {part.quantity: part for part in finding.parts}
        self.check(found)
        return found

    def finding(self, claim: Claim) -> Finding:
        """In this study alone. A claim about every study is that claim about this one."""
        asked = claim.of_the_whole if claim.statement.parts == "studies" else claim
        found = next((each for each in self.results.findings if each.rule == asked.rule), None)
        if found is None and self.judge:
            found = self.judge(asked)
        if found is None:
            return finding_of(asked, "undecided", reasons=[note("trials_needed")])
        evidence = {name: getattr(found, name) for name in ("estimate", "probability", "parts", "reasons", "caveats")}
        return finding_of(asked, found.outcome, **evidence)

    def check(self, estimates: Mapping[str, Estimate]) -> None:
        """Results may have come from anyone."""
        for name, each in estimates.items():
            if not (abs(each.mean) <= LARGEST and SMALLEST <= each.sd <= LARGEST and each.lower <= each.upper):
                raise InputError(f"{self.name}: {name}.sd, its mean or its interval is missing or out of range.")

    def listed(self, reason: Notice | None) -> Listed:
        """`reason` is why it is not in the pool."""
        departures = [change.notice for change in self.standard.departures(self.own)]
        return Listed(
            name=self.name,
            included=reason is None,
            reason=reason,
            interpretable=not self.exclusion,
            verdict=self.results.verdict,
            reading=self.results.reading,
            warnings=self.results.warnings,
            registration=[RunRegistration(name=self.name, **dict(self.results.registration))],
            provenance=self.results.provenance,
            columns={name: value for name in (*KNOWN_COLUMNS, *self.columns) if (value := self.column(name))},
            departures=[*filter(None, [self.standard.other_registration(self.results.registration)]), *departures],
            filled_in=self.filled_in,
            has_trials=self.judge is not None,
        )


Members = Sequence[Member[ExperimentResults]]


def groups(members: Sequence[M], by: Callable[[M], object]) -> dict[object, list[M]]:
    """Those who share a value that is known."""
    found = defaultdict(list)
    for member in members:
        found[by(member)].append(member)
    return {value: group for value, group in found.items() if value is not None}


def names(members: Members) -> list[str]:
    return [member.name for member in members]
