"""The registration of a pool. Its terms and claims are frozen, and its list of studies may grow."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from selfother_stats.core.claim import Claim
from selfother_stats.core.files import read_versioned
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.record import Json
from selfother_stats.pooling.pool_file import PoolFile, label_for
from selfother_stats.registration.deviations import claim_changes
from selfother_stats.registration.entries import Link, checked, entries_before, record_path
from selfother_stats.registration.status import Amendment, Registration, Standing

FORMAT, FORMAT_VERSION = "selfother-pool-registration", 1


class PoolEntry(Link):
    terms: Json
    claims: list[Json]
    studies: dict[str, dict[str, str]]
    """Those listed at the time, with their columns. None may be dropped or changed without an amendment."""

    @property
    def frozen_claims(self) -> list[Claim]:
        return [Claim.model_validate(each) for each in self.claims]


def pool_entries(file: Path) -> list[PoolEntry]:
    if not (path := record_path(file)).exists():
        return []
    return checked(read_versioned(path, {FORMAT: FORMAT_VERSION}).get("entries"), str(path), PoolEntry)


Columns = Mapping[str, Mapping[str, str]]
"""By label."""


def departures(entry: PoolEntry, terms: Json, studies: Columns) -> list[Notice]:
    found = [note("term_changed", key=key) for key, value in entry.terms.items() if terms.get(key) != value]
    for label, columns in entry.studies.items():
        label = label if label in studies else label_for(label)  # an older entry may hold a whole path
        if label not in studies:
            found.append(note("study_dropped", label=label))
            continue
        changed = [name for name, value in columns.items() if studies[label].get(name) != value]
        found += [note("column_changed", label=label, column=name) for name in changed]
    return found


def pool_amendments(old: PoolEntry, new: PoolEntry) -> list[Notice]:
    return [*departures(old, new.terms, new.studies), *claim_changes(old.frozen_claims, new.frozen_claims)]


def pool_changes(old: PoolEntry, new: PoolEntry) -> list[Notice]:
    """With the studies and columns that are added, which is no amendment."""
    added = [
        label
        for label, columns in new.studies.items()
        if label not in old.studies or columns.keys() - old.studies[label].keys()
    ]
    return pool_amendments(old, new) + ([note("studies_added", labels=added)] if added else [])


def pool_status(entries: list[PoolEntry], plan: PoolFile, first_arrival: float) -> Registration:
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
    in_force = [entry.model_copy(update={"terms": entries[before - 1].terms}) for entry in entries[before - 1 :]]
    if not any(departures(entry, plan.terms, plan.columns) for entry in in_force):
        status = "amended_before_data" if departures(first, plan.terms, plan.columns) else "as_registered"
    elif not departures(entries[-1], plan.terms, plan.columns):
        status = "amended_after_data"
    return record.model_copy(
        update={
            **dict.fromkeys(["status", "collection", "analysis"], status),
            "deviations": departures(entries[-1], plan.terms, plan.columns) if status == "exploratory" else [],
            "claims": entries[before - 1].frozen_claims,
            "sentence": note("pool_registered", hash=first.hash, date=first.date, status=status),
        }
    )
