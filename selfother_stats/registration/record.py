"""A registration: a chain of entries, each of which freezes the whole study and names the entry before it."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from selfother_stats._errors import InputError
from selfother_stats._files import digest, read_versioned, write_json
from selfother_stats._versions import package_versions
from selfother_stats.materials.checks import own_hash
from selfother_stats.materials.examples import batches
from selfother_stats.materials.injection_prompts import injection_hash
from selfother_stats.materials.injection_wording import injection_wording
from selfother_stats.materials.prompts import study_items
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import Wording
from selfother_stats.study.host import find_host
from selfother_stats.study.schema import Study

FORMAT, FORMAT_VERSION = "selfother-registration", 1
Entry = dict[str, Any]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow")

    hash: str
    previous: str | None
    date: AwareDatetime
    reason: str | None
    after_data: bool = Field(strict=True)
    version: str
    study: dict[str, Any]
    wording: dict[str, Any]
    materials: dict[str, str]


def material_hashes(study: Study, wording: Wording) -> dict[str, str]:
    """Of the prompts and examples as generated, so that a change in the code that makes them shows too."""
    hashes = {
        f"{table} prompts": digest([item.prompt.id for item in items])
        for table, items in study_items(study, wording).items()
    }
    examples = [
        [(example.prompt.id, example.answer) for batch in batches(run, study, wording) for example in batch]
        for run in plan_runs(study)
    ]
    own = {"files of your own": found} if (found := own_hash(study)) else {}
    if study.injection.experiments:
        hashes["injection prompts"] = injection_hash(study, injection_wording(study))
    if wording.content_cue:
        hashes["content cue texts"] = digest(wording.parts()["content_cue"])
    if host := find_host(study):
        hashes["weights of the host"] = host.revision
    return hashes | {"training examples": digest(examples)} | own


def _of_injection(study: Study) -> dict[str, Any]:
    return {"injection": injection_wording(study).model_dump(mode="json")} if study.injection.experiments else {}


def new_entry(study: Study, wording: Wording, earlier: list[Entry], reason: str | None, after_data: bool) -> Entry:
    entry = {
        "previous": earlier[-1]["hash"] if earlier else None,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "reason": reason,
        "after_data": after_data,
        "version": package_versions()["selfother-stats"],
        "study": study.resolved(),
        "wording": wording.parts() | _of_injection(study),
        "materials": material_hashes(study, wording),
    }
    return {"hash": digest(entry), **entry}


def checked(entries: Any, source: str) -> list[Entry]:
    """The entries, once each is known to match its hash and to follow the one before."""
    try:
        previous = [None, *(_Entry.model_validate(entry).hash for entry in entries)]
    except (ValidationError, TypeError):
        previous = []
    if len(previous) < 2:
        raise InputError(f"{source}: the registration is damaged. Restore it from a copy.")
    for number, entry in enumerate(entries):
        content = {key: value for key, value in entry.items() if key != "hash"}
        if entry["hash"] != digest(content) or entry["previous"] != previous[number]:
            raise InputError(
                f"{source}: entry {number + 1} of the registration does not match its hash, so it was edited. "
                "Restore it, and record a change with: selfother register STUDY --reason TEXT"
            )
    return list(entries)


def record_path(study_file: Path) -> Path:
    return study_file.with_suffix(".registration.json")


def entries_of(study: Study) -> list[Entry]:
    """The registration that lies beside the study's file, if any."""
    if study.file is None or not (path := record_path(study.file)).exists():
        return []
    return checked(read_versioned(path, FORMAT, FORMAT_VERSION).get("entries"), str(path))


def save_entries(entries: list[Entry], study_file: Path) -> None:
    write_json(record_path(study_file), {"format": FORMAT, "format_version": FORMAT_VERSION, "entries": entries})


def attachment(entries: list[Entry], materials: dict[str, str] | None, before_data: int) -> dict[str, Any]:
    """What trials carry in their metadata. The first `before_data` entries existed before any of their data did."""
    record = {"entries": entries, "materials": materials, "before_data": before_data}
    return {"registration": record} if entries else {}


def entries_before(entries: list[Entry], moment: float) -> int:
    """How many entries are no later than this Unix time."""
    return sum(datetime.fromisoformat(entry["date"]).timestamp() <= moment for entry in entries)


def entries_before_data(entries: list[Entry], folder: Path) -> int:
    """How many entries existed when collection in this folder began. The first collection leaves a note of them."""
    note, hashes = folder / "registered-before-data.json", [entry["hash"] for entry in entries]
    if not any((folder / name).exists() for name in ("reads", "adapters", "trials.nc")):
        note.unlink(missing_ok=True)
        if entries:
            write_json(note, hashes)
    try:
        return len(set(hashes) & set(json.loads(note.read_bytes())))
    except (OSError, ValueError, TypeError):
        return 0
