"""The registration of a pool. Its terms and claims are frozen, and it records each study's answers as they arrive."""

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from selfother_stats.core.claim import Claim
from selfother_stats.core.files import read_versioned
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.record import Json, Record
from selfother_stats.pooling.pool_file import PoolFile, label_for
from selfother_stats.pooling.pool_results import Brief, Replacement
from selfother_stats.pooling.standard import Standard
from selfother_stats.registration.deviations import claim_changes
from selfother_stats.registration.entries import Link, checked, entries_before, record_path, save_entries
from selfother_stats.registration.status import Amendment, Registration, Standing
from selfother_stats.study.yaml_file import validate

FORMAT, FORMAT_VERSION = "selfother-pool-registration", 1


class Arrival(Record):
    answers: str
    """The hash of the study's answers."""
    about: str = ""
    """The hash of what it says of its model and its registration, which decides whether it enters."""
    trials: str | None = None
    """The hash of what its trials say of how they were collected."""
    results: str | None = None
    """The hash of its results, where those came without the trials."""

    def replaces(self, earlier: "Arrival") -> bool:
        """The trials may follow the results that were made of them."""
        if earlier.results and self.trials:
            return (self.answers, self.about) != (earlier.answers, earlier.about)
        return self != earlier


class State(NamedTuple):
    """What a pool's registration holds it to."""

    terms: Json
    studies: Mapping[str, Mapping[str, str]]
    """Their columns, by label."""
    arrived: Mapping[str, Arrival]

    @classmethod
    def of(cls, plan: PoolFile, standard: Standard, arrived: Mapping[str, Arrival]) -> "State":
        terms = plan.terms
        if plan.protocol:
            terms["protocol"] = standard.hashes[-1]
        return cls(terms | {key: str(value) for key, value in standard.settings.items()}, plan.columns, arrived)


class PoolEntry(Link):
    terms: Json
    claims: list[Json]
    studies: dict[str, dict[str, str]]
    """Those listed at the time, with their columns. None may be dropped or changed without an amendment."""

    @property
    def frozen_claims(self) -> list[Claim]:
        return [Claim.model_validate(each) for each in self.claims]

    @property
    def state(self) -> State:
        arrived = (self.model_extra or {}).get("arrived", {})
        return State(
            self.terms, self.studies, {x: validate(each, Arrival, "registration") for x, each in arrived.items()}
        )

    @property
    def result(self) -> Brief | None:
        """An entry that `pool` wrote has the result of the answers that it records."""
        found = (self.model_extra or {}).get("result")
        return validate(found, Brief, "registration") if found else None

    @classmethod
    def of(
        cls, earlier: list["PoolEntry"], state: State, reason: str | None, after_data: bool, **content: object
    ) -> "PoolEntry":
        arrived = {label: each.model_dump() for label, each in state.arrived.items()}
        return cls.following(
            earlier, reason, after_data, terms=state.terms, studies=state.studies, arrived=arrived, **content
        )


def pool_entries(file: Path) -> list[PoolEntry]:
    if not (path := record_path(file)).exists():
        return []
    return checked(read_versioned(path, {FORMAT: FORMAT_VERSION}).get("entries"), str(path), PoolEntry)


def replaced(old: State, new: State) -> list[Notice]:
    found = [note("study_withdrawn", label=label) for label in old.arrived if label not in new.arrived]
    both = [label for label in old.arrived if label in new.arrived]
    return found + [note("study_replaced", label=x) for x in both if new.arrived[x].replaces(old.arrived[x])]


def departures(old: State, new: State) -> list[Notice]:
    found = [note("term_changed", key=x) for x in old.terms | new.terms if old.terms.get(x) != new.terms.get(x)]
    for label, columns in old.studies.items():
        label = label if label in new.studies else label_for(label)  # an older entry may hold a whole path
        if label in new.studies:
            # Once a study's answers have arrived, a new column could regroup it or keep it out.
            fixed = {**columns, **new.studies[label]} if label in old.arrived else columns
            changed = [name for name in fixed if new.studies[label].get(name) != columns.get(name)]
            found += [note("column_changed", label=label, column=name) for name in changed]
        elif label not in old.arrived:
            found.append(note("study_dropped", label=label))
    return found + replaced(old, new)


def pool_amendments(old: PoolEntry, new: PoolEntry) -> list[Notice]:
    return [*departures(old.state, new.state), *claim_changes(old.frozen_claims, new.frozen_claims)]


def pool_changes(old: PoolEntry, new: PoolEntry) -> list[Notice]:
    """With the studies, columns and answers that are added, which is no amendment."""
    found = pool_amendments(old, new)
    known = old.studies
    if added := [x for x, columns in new.studies.items() if x not in known or columns.keys() - known[x].keys()]:
        found.append(note("studies_added", labels=added))
    for label, arrival in new.state.arrived.items():
        if arrival != old.state.arrived.get(label):
            found.append(note("study_arrived", label=label, hash=arrival.answers))
    return found


def with_result(file: Path, entries: list[PoolEntry], state: State, result: Brief) -> list[PoolEntry]:
    """Records what has arrived, and the result if it is that of the registered plan. Nothing else is registered so."""
    last = entries[-1]
    kept = None if departures(last.state, state) else result.model_dump(mode="json")
    if last.state.arrived == state.arrived and (last.result or not kept):
        return entries
    new = [label for label in state.arrived if label not in last.state.arrived]
    studies = last.studies | {label: {**state.studies[label], **last.studies.get(label, {})} for label in new}
    recorded = State(last.terms, studies, state.arrived)
    entry = PoolEntry.of(entries, recorded, None, True, claims=last.claims, result=kept)
    save_entries([*entries, entry], file, FORMAT)
    return [*entries, entry]


def first_pooled(entries: list[PoolEntry]) -> Collection[str]:
    """The labels of the studies that the registered pool was first run on, if it has been."""
    return next((entry.state.arrived.keys() for entry in entries if entry.result), ())


def replacements(entries: list[PoolEntry]) -> Iterator[Replacement]:
    for at, (old, new) in enumerate(pairwise(entries), start=1):
        if changes := replaced(old.state, new.state):
            before = next((each.result for each in entries[at - 1 :: -1] if each.result), None)
            after = next((each.result for each in entries[at:] if each.result), None)
            yield Replacement(date=new.date, reason=new.reason, changes=changes, before=before, after=after)


def pool_status(entries: list[PoolEntry], state: State, first_arrival: float) -> Registration:
    """`first_arrival` is the Unix time of the oldest of the studies' files."""
    if not entries:
        return Registration(sentence=note("not_registered"))
    known, first = entries_before(entries, first_arrival), entries[0]
    before = next((at for at, entry in enumerate(entries) if entry.after_data or at >= known), len(entries))
    amendments = [
        Amendment(
            hash=new.hash, date=new.date, reason=new.reason, after_data=at >= before, changes=pool_amendments(old, new)
        )
        for at, (old, new) in enumerate(pairwise(entries), start=1)
        if pool_amendments(old, new)
    ]
    record = Registration(
        hash=first.hash, date=first.date, amendments=amendments, sentence=note("pool_registered_late")
    )
    if not before:
        return record
    status: Standing = "exploratory"
    # The terms are those in force when the data came. A study that was recorded since must still be there too.
    in_force = [entry.state._replace(terms=entries[before - 1].terms) for entry in entries[before - 1 :]]
    if not any(departures(each, state) for each in in_force):
        status = "amended_before_data" if departures(first.state, state) else "as_registered"
    elif not departures(entries[-1].state, state):
        status = "amended_after_data"
    return record.model_copy(
        update={
            **dict.fromkeys(["status", "collection", "analysis"], status),
            "deviations": departures(entries[-1].state, state) if status == "exploratory" else [],
            "claims": entries[before - 1].frozen_claims,
            "sentence": note("pool_registered", hash=first.hash, date=first.date, status=status),
        }
    )
