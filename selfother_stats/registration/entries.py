"""A registration: a chain of entries, each of which freezes the whole study and names the entry before it."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, AwareDatetime, ConfigDict, StrictBool, TypeAdapter, ValidationError

from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest, read_versioned, write_json
from selfother_stats.core.record import Json, Record
from selfother_stats.core.versions import package_versions
from selfother_stats.registration.contents import material_hashes, wording_texts
from selfother_stats.study.claims import protocol_claims
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import HASH_VERSION, hashed_settings, stored_study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.metadata import Attachment

FORMAT, FORMAT_VERSION = "selfother-registration", 1


def _dated(text: str) -> str:
    """It stays text, since it is hashed as it was written."""
    TypeAdapter(AwareDatetime).validate_python(text)
    return text


class Link(Record):
    """What every entry of a study's or a pool's registration has. A key that older entries lack is an extra one, so
    that their hashes stay."""

    model_config = ConfigDict(extra="allow")

    hash: str
    previous: str | None
    date: Annotated[str, AfterValidator(_dated)]
    reason: str | None
    after_data: StrictBool
    version: str

    def content_hash(self) -> str:
        return digest(self.model_dump(exclude={"hash"}))

    @classmethod
    def following(cls, earlier: Sequence["Link"], reason: str | None, after_data: bool, **content: object) -> Self:
        entry = cls(
            hash="",
            previous=earlier[-1].hash if earlier else None,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            reason=reason,
            after_data=after_data,
            version=package_versions()["selfother-stats"],
            **content,
        )
        return entry.model_copy(update={"hash": entry.content_hash()})


L = TypeVar("L", bound=Link)


class Entry(Link):
    study: Json
    wording: Json
    materials: dict[str, str]

    @property
    def planned(self) -> Study:
        return stored_study(self.study)

    @property
    def _later(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def frozen_claims(self) -> list[Claim]:
        """With their sentences. An entry from before they were listed registered the protocol's two."""
        if "claims" in self._later:
            return [validate(each, Claim, "registration") for each in self._later["claims"]]
        return protocol_claims(self.planned.analysis.rope, "seeds")

    @property
    def defaults(self) -> Json:
        """Those of the release that made the entry."""
        return stored_study(self._later.get("defaults")).resolved()


def hash_version(entries: Sequence[Entry]) -> int:
    """Amendments are compared with the entries before them, so all keep the rule of the first."""
    return int(entries[0]._later.get("hash_version", 1)) if entries else HASH_VERSION


def new_entry(study: Study, claims: list[Claim], earlier: list[Entry], reason: str | None, after_data: bool) -> Entry:
    version = hash_version(earlier)
    return Entry.following(
        earlier,
        reason,
        after_data,
        study=study.resolved(),
        defaults=hashed_settings(Study()),
        wording=wording_texts(study),
        materials=material_hashes(study, version),
        hash_version=version,
        claims=[claim.model_dump() for claim in claims],
    )


def checked(stored: object, source: str, kind: type[L]) -> list[L]:
    """The entries, once each is known to match its hash and to follow the one before."""
    try:
        entries = [kind.model_validate(each) for each in TypeAdapter(list[Json]).validate_python(stored)]
    except ValidationError:
        entries = []
    if not entries:
        raise InputError(f"{source}: the registration is damaged. Restore it from a copy.")
    previous = [None, *(entry.hash for entry in entries)]
    for number, entry in enumerate(entries):
        if entry.hash != entry.content_hash() or entry.previous != previous[number]:
            raise InputError(
                f"{source}: entry {number + 1} of the registration does not match its hash, so it was edited. "
                "Restore it, and record a change with: selfother register STUDY --reason TEXT"
            )
    return entries


def record_path(study_file: Path) -> Path:
    return study_file.with_suffix(".registration.json")


def entries_of(study: Study) -> list[Entry]:
    """The registration that lies beside the study's file, if any."""
    return recorded_entries(study.file) if study.file else []


def recorded_entries(study_file: Path) -> list[Entry]:
    if not (path := record_path(study_file)).exists():
        return []
    return checked(read_versioned(path, {FORMAT: FORMAT_VERSION}).get("entries"), str(path), Entry)


def save_entries(entries: Sequence[Link], study_file: Path, kind: str = FORMAT) -> None:
    stored = [entry.model_dump() for entry in entries]
    write_json(record_path(study_file), {"format": kind, "format_version": FORMAT_VERSION, "entries": stored})


def attachment(entries: list[Entry], materials: dict[str, str] | None, before_data: int) -> Attachment | None:
    if not entries:
        return None
    return Attachment(entries=[entry.model_dump() for entry in entries], materials=materials, before_data=before_data)


def entries_before(entries: Sequence[Link], moment: float) -> int:
    """How many entries are no later than this Unix time."""
    return sum(datetime.fromisoformat(entry.date).timestamp() <= moment for entry in entries)


def entries_before_data(entries: list[Entry], folder: Path) -> int:
    """How many entries existed when collection in this folder began. The first collection leaves a note of them."""
    note, hashes = folder / "registered-before-data.json", [entry.hash for entry in entries]
    if not any((folder / name).exists() for name in ("reads", "adapters", "trials.nc")):
        note.unlink(missing_ok=True)
        if entries:
            write_json(note, hashes)
    try:
        return len(set(hashes) & set(json.loads(note.read_bytes())))
    except (OSError, ValueError, TypeError):
        return 0
