"""The studies given to a pool: who may enter it, and what would make pooling them wrong."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from selfother_stats._errors import InputError
from selfother_stats._files import digest
from selfother_stats.analysis.results import upgraded
from selfother_stats.analysis.rules import NEVER_OVERRIDDEN, VERDICTS
from selfother_stats.gates.record import name_gates
from selfother_stats.study.scale import SCALES, ScaleName
from selfother_stats.study.yaml_file import validate

LEFT_OUT = ("not_interpretable", *NEVER_OVERRIDDEN)
REGISTERED_GATES = ("dominance", "transfer", "keying", "label_twin")


class _Read(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)


class Estimate(_Read):
    mean: float = Field(ge=-1e6, le=1e6)
    sd: float = Field(ge=1e-12, le=1e6)
    lower: float
    upper: float


class Difference(Estimate):
    p_in_rope: float | None = None


class GateStatus(_Read):
    name: str
    status: Literal["pass", "fail", "not_run"]


class KInfo(_Read):
    arm: str
    dose: float | None
    value: float | None
    lower: float | None
    upper: float | None
    direction: str | None = None
    note: str | None = None


class Provenance(_Read):
    trials_hash: str
    comparator: str
    design_hash: str | None = None
    probe_hash: str | None = None
    model: str | None = None
    revision: str | None = None
    n_parameters: float | None = Field(None, gt=0)
    construct_: str | None = Field(None, alias="construct")
    planted: bool | None = None
    tutored: bool | None = None
    simulation: dict[str, Any] | None = None


class Registration(_Read):
    status: str = "exploratory"
    sentence: str = "Its results do not say whether it was registered."
    deviations: list[str] = []


class Point(_Read):
    p_gamble: float | None = None
    content: dict[str, float | None] = {}


class Summary(_Read):
    """What pooling reads of a results file, which may have come from anyone."""

    verdict: Literal[VERDICTS]  # type: ignore[valid-type]
    reading: str
    rules: dict[str, bool | None] = {}
    difference: Difference | None
    transformed_difference: Estimate | None
    slopes: dict[str, Estimate | None]
    gates: list[GateStatus]
    provenance: Provenance
    reverse_slopes: dict[str, Estimate | None] = {}
    per_seed: dict[str, Any] | None = None
    k_info: list[KInfo] | None = None
    k_info_keyed: list[KInfo] | None = None
    scale: ScaleName
    reasons: list[str] = []
    labels: list[str] = []
    warnings: list[str] = []
    rope: float | None = None
    registration: Registration = Registration()
    adapters: list[Point] = []


@dataclass(frozen=True)
class Member:
    name: str
    summary: Summary
    merged: tuple["Member", ...] = ()
    """The runs whose trials were merged to make this study."""

    @classmethod
    def of(cls, name: str, content: dict[str, Any], merged: Sequence["Member"] = ()) -> "Member":
        member = cls(name, validate(upgraded(content), Summary, name), tuple(merged))
        needed = [member.estimate(what) for what in ("difference", "transformed_difference", "self", "comparator")]
        if not member.exclusion and None in needed:
            raise InputError(
                f"{name}: its verdict is {member.summary.verdict}, yet it lacks an estimate. Analyse it again."
            )
        return member

    def in_points_of(self, scale: ScaleName) -> "Member":
        """With its estimates converted. `summary.scale` still says what the study was asked on."""
        summary, factor = self.summary, SCALES[scale].span / SCALES[self.summary.scale].span

        def converted(estimate: Estimate | None) -> Estimate | None:
            if estimate is None:
                return None
            return estimate.model_copy(update={key: factor * getattr(estimate, key) for key in Estimate.model_fields})

        changed = {
            "difference": converted(summary.difference),
            "transformed_difference": converted(summary.transformed_difference),
            "slopes": {who: converted(each) for who, each in summary.slopes.items()},
            "reverse_slopes": {who: converted(each) for who, each in summary.reverse_slopes.items()},
        }
        return replace(self, summary=summary.model_copy(update=changed))

    def estimate(self, what: str) -> Estimate | None:
        summary = self.summary
        return {
            "difference": summary.difference,
            "transformed_difference": summary.transformed_difference,
            "self": summary.slopes.get("self"),
            "comparator": summary.slopes.get(summary.provenance.comparator),
            "reverse_self": summary.reverse_slopes.get("self"),
        }[what]

    @property
    def exclusion(self) -> str | None:
        """Why the study stays out. Never what it found."""
        summary = self.summary
        if summary.provenance.tutored:
            return "its model is a tutored host, which tests the instrument and is no evidence about self-knowledge"
        if summary.provenance.planted:
            return "it is a planted control, whose ratings were trained"
        if summary.verdict in LEFT_OUT:
            return f"{summary.verdict}: {', and '.join(summary.reasons)}".removesuffix(": ")
        failed = [gate.name for gate in summary.gates if gate.status == "fail"]
        return f"not_interpretable: {name_gates(failed)} failed" if failed else None

    @property
    def gates_not_run(self) -> list[str]:
        passed = {gate.name for gate in self.summary.gates if gate.status != "not_run"}
        return [name for name in REGISTERED_GATES if name not in passed]

    @property
    def fingerprint(self) -> str | None:
        """Of the adapters' mean answers, which survive renaming and a trip through a spreadsheet."""
        points = [
            [f"{value:z.5f}" for value in (point.p_gamble, point.content.get("self")) if value is not None]
            for point in self.summary.adapters
            if point.content.get("self") is not None
        ]
        return digest(sorted(points)) if len(set(map(tuple, points))) > 3 else None


def groups(members: Sequence[Member], by: Callable[[Member], Any]) -> dict[Any, list[Member]]:
    """Those who share a value that is known."""
    found = defaultdict(list)
    for member in members:
        found[by(member)].append(member)
    return {value: group for value, group in found.items() if value is not None}


def names(members: Sequence[Member]) -> str:
    return ", ".join(member.name for member in members)


def check_distinct(members: Sequence[Member]) -> None:
    for by in (lambda member: member.summary.provenance.trials_hash, lambda member: member.fingerprint):
        for group in groups(members, by).values():
            if len(group) > 1:
                raise InputError(f"{group[0].name} and {group[1].name} are the same trials twice. Leave one out.")


def comparability(members: Sequence[Member], allow_mixed: bool) -> Iterator[str]:
    """Refuse what cannot be pooled, and warn of what makes the studies less than independent."""
    for what, field in (("constructs", "construct_"), ("comparators", "comparator")):
        kinds = groups(members, lambda member, field=field: getattr(member.summary.provenance, field))  # type: ignore[misc]
        if len(kinds) > 1:
            listed = "; ".join(f"{kind} in {names(group)}" for kind, group in kinds.items())
            if not allow_mixed:
                raise InputError(
                    f"The studies have different {what}: {listed}. To pool them anyway, add --allow-mixed."
                )
            yield f"Different {what} are pooled, as was asked: {listed}."
    for group in groups(members, lambda member: member.summary.provenance.design_hash).values():
        seeds = [seed for member in group for seed in member.summary.per_seed or {}]
        if len(set(seeds)) < len(seeds):
            raise InputError(
                f"{names(group)} share a design, a model and a seed, so they hold the same trials twice. "
                "Give their trials, which are merged with each seed once; or leave one out."
            )
        if len(group) > 1:
            yield f"{names(group)} are runs of one design on one model. Give their trials, so that they are merged."
    for what, field in (("a base model", "model"), ("a probe set", "probe_hash")):
        for group in groups(members, lambda member, field=field: getattr(member.summary.provenance, field)).values():  # type: ignore[misc]
            if len(group) > 1 and not all(member.summary.provenance.simulation for member in group):
                yield f"These share {what}, so the pooled interval may be too narrow: {names(group)}."
    for what, field in (("construct", "construct_"), ("base model", "model")):
        if unknown := [member for member in members if getattr(member.summary.provenance, field) is None]:
            yield f"The {what} is not recorded, and so was not compared, for: {names(unknown)}."
