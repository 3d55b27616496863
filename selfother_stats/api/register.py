"""`register`: freeze a study file, or amend its registration."""

from pathlib import Path

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, write_text
from selfother_stats.core.progress import log
from selfother_stats.materials.consistency import check_study
from selfother_stats.materials.wording import load_wording
from selfother_stats.registration.deviations import Terms, all_differences
from selfother_stats.registration.entries import (
    Entry,
    attachment,
    entries_of,
    material_hashes,
    new_entry,
    record_path,
    save_entries,
)
from selfother_stats.report.english import joined
from selfother_stats.report.preregistration import TIMESTAMP, preregistration
from selfother_stats.study.host import find_host
from selfother_stats.study.loading import load_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import Attachment


def register(study: PathLike, *, reason: str | None = None, after_data: bool | None = None) -> Path:
    """Freeze a study's settings, materials and analysis plan under a hash, and return the path of the text to post.

    Parameters
    ----------
    study
        A study file. The record and the text are written beside it, where the other commands find them.
    reason
        Why a registered study is amended. Registering a changed file needs it.
    after_data
        Whether anyone has seen any of the study's data. An amendment needs it too.

    Examples
    --------
    >>> so.register(so.init("demo", "registered.yaml")).name
    'registered.registration.md'
    """
    plan = load_study(study)
    if plan.file is None:
        raise InputError("Only a study file can be registered. Write one with: selfother init PRESET")
    if plan.model.id is None:
        raise InputError("model.id: the study names no model, and a registration must.")
    entries, reason = entries_of(plan), (reason or "").strip() or None
    check_study(plan, wording := load_wording(plan))
    entry = new_entry(plan, wording, entries, reason, bool(after_data))
    changed = all_differences(Terms.of(entries[-1]), Terms.of(entry)) if entries else []
    if changed and (reason is None or after_data is None):
        raise InputError(
            f"{study} differs from its registration: {joined(changed)}. To record that as an amendment, "
            "give --reason TEXT, and either --before-data or --after-data."
        )
    if reason and not changed:
        problem = "it does not differ from its registration" if entries else f"there is no {record_path(plan.file)}"
        raise InputError(f"{study}: there is nothing to amend, as {problem}. Leave out --reason.")
    if entries and not changed:
        log.info(f"Already registered, and unchanged: {entries[-1].hash}")
    else:
        save_entries(entries := [*entries, entry], plan.file)
        log.info(f"{'Amended' if changed else 'Registered'}: {entry.hash}")
    if plan.model.revision is None and find_host(plan) is None:
        log.warning("model.revision is not set, so the registration does not fix the model's weights.")
    log.info(TIMESTAMP)
    text = plan.file.with_suffix(".registration.md")
    write_text(text, preregistration(entries))
    return text


def attachment_for(study: Study, entries: list[Entry], before: int) -> Attachment | None:
    """What ties a collection to the study's registration. A deviation is announced before any work."""
    if not entries:
        return None
    plan = Terms(study, material_hashes(study, load_wording(study)))
    if changed := all_differences(Terms.of(entries[-1]), plan):
        log.warning(
            "The study differs from its registration, so it will be reported as exploratory: "
            f"{joined(changed)}. "
            "To amend it first, stop and run: selfother register STUDY --reason TEXT --before-data"
        )
    elif before < len(entries):
        log.warning(
            "This folder holds data from before the last registration, which will be reported as made after the data."
        )
    return attachment(entries, plan.materials, before)
