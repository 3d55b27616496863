"""The one set of gates, priors and rules by which a pool judges every study: its protocol's, or else the defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.outcome import ExperimentResults
from selfother_stats.pooling.pool_results import Judged
from selfother_stats.registration.entries import Entry, checked, record_path, recorded_entries
from selfother_stats.registration.status import Registration, Standing
from selfother_stats.study.loading import OPTIONS, Change, changes, merged, nested
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.tables import Trials

NO_BEARING = ("sampler", "replications", "resamples", "warn_span", "min_reliability")
"""Keys under analysis that admit no study, and move no estimate beyond Monte Carlo error."""


@dataclass(frozen=True)
class Standard:
    study: Study = field(default_factory=Study)
    """Its `analysis`, `gates` and `claims` count."""
    hashes: Sequence[str] = ()
    """Of the protocol's registration and its amendments."""
    entries: Sequence[Entry] = ()
    """Results that come without their trials give the hashes alone."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """Changed for this analysis, by keys such as `analysis.priors.slope`."""

    @classmethod
    def of_protocol(cls, study_file: Path) -> Self:
        """As it was registered, whatever the file says now."""
        entries = recorded_entries(study_file)
        if not entries:
            raise InputError(f"protocol: there is no {record_path(study_file)}. Register the protocol first.")
        return cls(entries[-1].planned, [each.hash for each in entries], entries)

    @classmethod
    def shared_by(cls, studies: Sequence[Trials | ExperimentResults]) -> Self:
        """The registration that all were collected under, without any amendment that only some have."""
        hashes = _common([_hashes(each) for each in studies])
        for each in studies if hashes else ():
            if isinstance(each, Trials):
                entries = _attached(each)[: len(hashes)]
                return cls(entries[-1].planned, hashes, entries)
        for each in studies if hashes else ():
            if isinstance(each, ExperimentResults) and each.registration.is_kept_to and _hashes(each) == hashes:
                return cls(each.options.as_study(), hashes)
        return cls()

    def changed(self, settings: Mapping[str, object]) -> Self:
        found = replace(self, settings=settings)
        found.applied_to(self.study)  # which refuses a wrong key or value
        return found

    @property
    def claims(self) -> Sequence[Claim]:
        return self.study.claims

    @property
    def record(self) -> Judged:
        options = _options(self.applied_to(self.study))
        return Judged(protocol=self.hashes[0] if self.hashes else None, **options)

    def applied_to(self, own: Study, claims: Sequence[Claim] = ()) -> Study:
        """Whom and which regime a study compares are facts of its data, unless a protocol names them."""
        content = _options(self.study)
        content["analysis"]["regime"] = self.study.analysis.regime or own.analysis.regime
        if not self.hashes:
            content["analysis"]["comparator"] = own.analysis.comparator
        content |= {"name": own.name, "claims": [claim.model_dump() for claim in claims]}
        return validate(merged(content, nested(self.settings)), Study, "pool")

    def departures(self, own: Study) -> list[Change]:
        """Of a study's own options from the standard as it was before any setting was changed."""
        found = changes(_options(replace(self, settings={}).applied_to(own)), _options(own))
        return [each for each in found if each.key.split(".")[1] not in NO_BEARING]

    def has_judged(self, own: Study) -> bool:
        """Whether results with these options meet it. Of the changed settings, only a gate can bar them."""
        return not self.departures(own) and own.gates == self.applied_to(own).gates

    def without_own_amendments(self, trials: Trials) -> Trials:
        """What a lab amended in its own copy of the protocol is a departure from it."""
        shared, attached = len(_common([self.hashes, _hashes(trials)])), trials.metadata.registration
        if not (shared and attached):
            return trials
        kept = {"entries": attached.entries[:shared], "before_data": min(attached.before_data or 0, shared)}
        return replace(trials, metadata=trials.metadata.updated(registration=attached.model_copy(update=kept)))

    def entries_for(self, trials: Trials) -> Sequence[Entry]:
        return self.entries if _hashes(trials)[:1] == list(self.hashes[:1]) else ()

    def standing(self, registration: Registration) -> Standing:
        """How a study's data were collected. How it was analysed does not count, since the pool does that."""
        return "exploratory" if self.other_registration(registration) else registration.collection

    def other_registration(self, registration: Registration) -> Notice | None:
        if self.hashes and registration.hash and not set(_chain(registration)) <= set(self.hashes):
            return note("other_registration", hash=_chain(registration)[-1])
        return None


def _common(chains: Sequence[Sequence[str]]) -> list[str]:
    """What all begin with."""
    return [step[0] for step in takewhile(lambda step: len(set(step)) == 1, zip(*chains, strict=False))]


def _options(study: Study) -> dict[str, Any]:
    return study.model_dump(mode="json", include=OPTIONS)


def _attached(trials: Trials) -> list[Entry]:
    attached = trials.metadata.registration
    return checked(attached.entries, "trials", Entry) if attached else []


def _chain(registration: Registration) -> list[str]:
    return [registration.hash, *(each.hash for each in registration.amendments)] if registration.hash else []


def _hashes(study: Trials | ExperimentResults) -> list[str]:
    return [each.hash for each in _attached(study)] if isinstance(study, Trials) else _chain(study.registration)
