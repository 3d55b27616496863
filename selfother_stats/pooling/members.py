"""The studies given to a pool: who may enter it, and what would make pooling them wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import Estimate
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.experiments.outcome import ExperimentResults, analysis_versions
from selfother_stats.pooling.pool_results import Listed, PoolOptions, PoolProvenance, RunRegistration
from selfother_stats.study.loading import changes

R = TypeVar("R", bound=ExperimentResults, covariant=True)
M = TypeVar("M", bound="Member[ExperimentResults]")
LARGEST, SMALLEST = 1e6, 1e-12


@dataclass(frozen=True, eq=False)
class Member(Generic[R]):
    name: str
    results: R
    merged: Sequence["Member[R]"] = ()
    """The runs whose trials were merged to make this study."""

    @property
    def runs(self) -> Sequence["Member[R]"]:
        return self.merged or [self]

    @property
    def exclusion(self) -> Notice | None:
        """Why the study stays out. Never what it found."""
        if self.results.provenance.tutored:
            return note("out_tutored")
        return note("out_planted") if self.results.provenance.planted else None

    @property
    def fingerprint(self) -> str | None:
        """Of its answers, in a form that survives renaming and a trip through a spreadsheet."""
        return None

    @property
    def seeds(self) -> list[str]:
        """Runs of one design differ only if these do."""
        return ["the only one"]

    def check(self, estimates: Mapping[str, Estimate]) -> None:
        """Results may have come from anyone."""
        for name, each in estimates.items():
            if not (abs(each.mean) <= LARGEST and SMALLEST <= each.sd <= LARGEST and each.lower <= each.upper):
                raise InputError(f"{self.name}: {name}.sd, its mean or its interval is missing or out of range.")

    def listed(self, included: bool, reason: Notice | None) -> Listed:
        return Listed(
            name=self.name,
            included=included,
            reason=reason,
            verdict=self.results.verdict,
            reading=self.results.reading,
            warnings=self.results.warnings,
            merged=[run.name for run in self.merged],
            registration=[RunRegistration(name=run.name, **dict(run.results.registration)) for run in self.runs],
            provenance=self.results.provenance,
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


def _sharing(members: Members, field: str) -> dict[object, list[Member[ExperimentResults]]]:
    return groups(members, lambda member: getattr(member.results.provenance, field))


def check_distinct(members: Members) -> None:
    for group in [*_sharing(members, "trials_hash").values(), *groups(members, lambda x: x.fingerprint).values()]:
        if len(group) > 1:
            raise InputError(f"{group[0].name} and {group[1].name} are the same trials twice. Leave one out.")


def comparability(members: Members, allow_mixed: bool) -> Iterator[Notice]:
    """Refuse what cannot be pooled, and warn of what makes the studies less than independent."""
    for what, field in (("constructs", "construct_"), ("comparators", "comparator")):
        if len(kinds := _sharing(members, field)) > 1:
            listed = "; ".join(f"{kind} in {', '.join(names(group))}" for kind, group in kinds.items())
            if not allow_mixed:
                raise InputError(
                    f"The studies have different {what}: {listed}. To pool them anyway, add --allow-mixed."
                )
            yield warning("mixed", what=what, listed=listed)
    for group in _sharing(members, "design_hash").values():
        seeds = [seed for member in group for seed in member.seeds]
        if len(set(seeds)) < len(seeds):
            raise InputError(
                f"{', '.join(names(group))} share a design, a model and a seed, so they hold the same trials twice. "
                "Give their trials, which are merged with each seed once; or leave one out."
            )
        if len(group) > 1:
            yield warning("not_merged", studies=names(group))
    for field in ("model", "probe_hash"):
        for group in _sharing(members, field).values():
            if len(group) > 1 and not all(member.results.provenance.simulation for member in group):
                yield warning("not_independent", what=field, studies=names(group))


def pool_notices(included: Members, options: PoolOptions, defaults: PoolOptions) -> Iterator[Notice]:
    if simulated := [member for member in included if member.results.provenance.simulation]:
        yield headline("pool_simulated", every=len(simulated) == len(included), studies=names(simulated))
    statuses = Counter(run.results.registration.status for member in included for run in member.runs)
    yield headline("pool_exploratory", statuses=dict(sorted(statuses.items())))
    usual, used = (each.model_dump(exclude={"seed", "allow_mixed"}) for each in (defaults, options))
    if changed := [change.notice for change in changes(usual, used)]:
        yield headline("pool_options", changes=changed, unused=len(included) == 1)


def pool_provenance(members: Members, included: Members) -> PoolProvenance:
    return PoolProvenance(
        trials_hashes=[member.results.provenance.trials_hash for member in members],
        comparator=" or ".join(dict.fromkeys(each.results.provenance.comparator for each in included or members)),
        analysed_with=analysis_versions(),
    )
