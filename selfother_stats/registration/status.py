"""Were the collection and the analysis as registered, amended, or exploratory?"""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal, get_args

from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import Notice, Said, note
from selfother_stats.core.record import Record
from selfother_stats.registration.deviations import Part, Terms, amendments_between, differences, unlike_the_design
from selfother_stats.registration.entries import Entry, checked
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import Attachment
from selfother_stats.trials.tables import Trials

Standing = Literal["as_registered", "amended_before_data", "amended_after_data", "exploratory"]
"""From the strongest claim to the weakest."""


class Amendment(Record):
    hash: str
    date: str
    reason: str | None
    after_data: bool
    changes: list[Said]


class Registration(Record):
    status: Standing = "exploratory"
    """The weaker of the next two."""
    collection: Standing = "exploratory"
    analysis: Standing = "exploratory"
    hash: str | None = None
    date: str | None = None
    amendments: list[Amendment] = []
    deviations: list[Said] = []
    claims: list[Claim] = []
    """Those that were registered when the data came."""
    sentence: Said = Notice(code="registration_unknown")

    @property
    def is_kept_to(self) -> bool:
        return self.status in ("as_registered", "amended_before_data")


def registration_status(
    trials: Trials, study: Study, given: list[Entry], passed_over_a_gate: Callable[[Study], bool]
) -> Registration:
    """`study` is what the analysis follows, and `given` the registration beside its file, which may be newer."""
    metadata = trials.metadata
    attached = metadata.registration or Attachment()
    entries = _newest(checked(attached.entries, "trials", Entry) if attached.model_fields_set else [], given)
    if not entries:
        return Registration(sentence=note("not_registered"))
    known = len(entries) if metadata.simulation else attached.before_data or 0  # a simulation is no look at the data
    # An entry that admits to having seen data puts every later one after the data too.
    before = next((index for index, entry in enumerate(entries) if entry.after_data or index >= known), len(entries))
    terms, first = [Terms.of(entry) for entry in entries], entries[0]
    amendments = [
        Amendment(
            hash=new.hash,
            date=new.date,
            reason=new.reason,
            after_data=number >= before,
            changes=amendments_between(old, new),
        )
        for number, (old, new) in enumerate(pairwise(entries), start=1)
    ]
    if not before:
        sentence = note("registered_late", attached=bool(attached.entries))
        return Registration(hash=first.hash, date=first.date, amendments=amendments, sentence=sentence)

    collection, in_collection = _judge(
        terms, before, Terms.stored(metadata.planned(), attached.materials), "collection", trials
    )
    analysis, in_analysis = _judge(terms, before, Terms(study, None), "analysis", trials)
    deviations = in_collection + in_analysis
    in_force = terms[before - 1].study
    if in_force.on_gate_failure == "stop" and (
        metadata.exploratory or (metadata.imported and passed_over_a_gate(in_force))
    ):
        collection = "exploratory"
        deviations.append(note("trained_past_a_gate"))
    return Registration(
        status=max(collection, analysis, key=get_args(Standing).index),
        collection=collection,
        analysis=analysis,
        hash=first.hash,
        date=first.date,
        amendments=amendments,
        deviations=deviations,
        claims=entries[before - 1].frozen_claims,
        sentence=note(
            "registered",
            hash=first.hash,
            date=first.date,
            collection=collection,
            analysis=analysis,
            imported=bool(metadata.imported),
            simulated=bool(metadata.simulation),
            wording_known=bool(attached.materials),
        ),
    )


def _newest(attached: list[Entry], given: list[Entry]) -> list[Entry]:
    if any(ours.hash != theirs.hash for ours, theirs in zip(attached, given, strict=False)):
        raise InputError(
            "The study file has a different registration from the one that the trials were collected under "
            f"({attached[0].hash[:12]}). Give the trials' own study file, or change options with --set."
        )
    return max(attached, given, key=len)


def _judge(terms: list[Terms], before: int, actual: Terms, part: Part, trials: Trials) -> tuple[Standing, list[Notice]]:
    """The terms in force when the data came are tried first, then each later one. Older terms were given up."""

    def deviations(registered: Terms) -> list[Notice]:
        found = differences(registered, actual, part)
        if part == "collection" and (trials.metadata.imported or trials.metadata.edited):
            found += unlike_the_design(trials, registered.study)
        if part == "collection" and "model" in registered.study.open and not trials.metadata.model:
            found.append(note("model_unnamed"))
        return found

    for index in range(before - 1, len(terms)):
        if not deviations(terms[index]):
            if index >= before:
                return "amended_after_data", []
            return "amended_before_data" if differences(terms[0], terms[index], part) else "as_registered", []
    return "exploratory", deviations(terms[-1])
