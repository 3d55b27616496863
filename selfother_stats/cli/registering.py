"""`register`: freeze a study file, or amend its registration."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from selfother_stats._errors import InputError
from selfother_stats._files import PathLike, write_text
from selfother_stats._progress import say
from selfother_stats.materials.checks import check_study
from selfother_stats.materials.wording import Wording, load_wording
from selfother_stats.registration.deviations import Plan, all_differences
from selfother_stats.registration.record import (
    Entry,
    attachment,
    entries_of,
    material_hashes,
    new_entry,
    record_path,
    save_entries,
)
from selfother_stats.registration.text import TIMESTAMP, preregistration
from selfother_stats.study.host import find_host
from selfother_stats.study.loading import load_study
from selfother_stats.study.schema import Study


def register(study: PathLike, *, reason: str | None = None, after_data: bool | None = None) -> Path:
    """Freeze a study file's settings, materials and analysis plan under a hash, and return the text to post.

    The record and the text are written beside the file, where `run`, `export`, `import` and `analyze` find them.
    Registering a changed file again is an amendment, which needs a `reason`, and `after_data`: whether anyone has
    seen any of the study's data.
    """
    plan = load_study(study)
    if plan.file is None:
        raise InputError("Only a study file can be registered. Write one with: selfother init PRESET")
    if plan.model.id is None:
        raise InputError("model.id: the study names no model, and a registration must.")
    entries, reason = entries_of(plan), (reason or "").strip() or None
    check_study(plan, wording := load_wording(plan))
    entry = new_entry(plan, wording, entries, reason, bool(after_data))
    changed = all_differences(Plan.of(entries[-1]), Plan.of(entry)) if entries else []
    if changed and (reason is None or after_data is None):
        raise InputError(
            f"{study} differs from its registration: {'; '.join(changed)}. To record that as an amendment, "
            "give --reason TEXT, and either --before-data or --after-data."
        )
    if reason and not changed:
        problem = "it does not differ from its registration" if entries else f"there is no {record_path(plan.file)}"
        raise InputError(f"{study}: there is nothing to amend, as {problem}. Leave out --reason.")
    if entries and not changed:
        say(f"Already registered, and unchanged: {entries[-1]['hash']}")
    else:
        save_entries(entries := [*entries, entry], plan.file)
        say(f"{'Amended' if changed else 'Registered'}: {entry['hash']}")
    if plan.model.revision is None and find_host(plan) is None:
        say("model.revision is not set, so the registration does not fix the model's weights.")
    say(TIMESTAMP)
    text = plan.file.with_suffix(".registration.md")
    write_text(text, preregistration(entries))
    return text


def attachment_for(study: Study, wording: Wording, before_data: Callable[[list[Entry]], int]) -> dict[str, Any]:
    """The metadata that ties a collection to the study's registration. A deviation is announced before any work."""
    entries = entries_of(study)
    before = before_data(entries)
    if not entries:
        return {}
    plan = Plan(study, material_hashes(study, wording))
    if changed := all_differences(Plan.of(entries[-1]), plan):
        say(
            f"The study differs from its registration, so it will be reported as exploratory: {'; '.join(changed)}. "
            "To amend it first, stop and run: selfother register STUDY --reason TEXT --before-data"
        )
    elif before < len(entries):
        say("This folder holds data from before the last registration, which will be reported as made after the data.")
    return attachment(entries, plan.materials, before)
