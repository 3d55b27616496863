"""`register`: freeze a study file or a pool file, or amend its registration."""

from collections.abc import Callable, Sequence
from pathlib import Path

from selfother_stats.api.arguments import public
from selfother_stats.api.contributions import arrivals, load, standard_of, with_rope_of
from selfother_stats.api.folders import replacing
from selfother_stats.api.studies import open_study
from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError, some_of
from selfother_stats.core.files import PathLike, write_text
from selfother_stats.core.notice import Notice
from selfother_stats.core.progress import log
from selfother_stats.experiments.registry import experiment_for, experiment_named
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.pooling import pool_registration
from selfother_stats.pooling.pool_file import pool_file_in, read_pool_file, study_paths
from selfother_stats.pooling.pool_names import check_claims, check_names, slope_names
from selfother_stats.pooling.pool_registration import PoolEntry, State, pool_amendments, pool_changes, pool_entries
from selfother_stats.pooling.request import Request
from selfother_stats.registration.contents import material_hashes
from selfother_stats.registration.deviations import Terms, all_differences, amendments_between, claim_changes
from selfother_stats.registration.entries import (
    FORMAT,
    Entry,
    L,
    attachment,
    entries_of,
    hash_version,
    new_entry,
    record_path,
    save_entries,
)
from selfother_stats.report.claim_text import with_sentences
from selfother_stats.report.english import joined
from selfother_stats.report.preregistration import TIMESTAMP, pool_preregistration, preregistration
from selfother_stats.study.claims import prediction_claims, protocol_claims
from selfother_stats.study.host import find_host
from selfother_stats.study.open_keys import check_open
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import fine_tunes
from selfother_stats.trials.metadata import Attachment


@public
def register(study: PathLike, *, reason: str | None = None, after_data: bool | None = None) -> Path:
    """Freeze a study's claims, settings and materials under a hash, and return the path of the text to post.

    Parameters
    ----------
    study
        A study file or a pool file. The record and the text are written beside it, where the other commands find them.
    reason
        Why a registration is amended. Registering a changed file needs it.
    after_data
        Whether anyone has seen any of the data. An amendment needs it too.

    Examples
    --------
    >>> so.register(so.init("demo", "registered.yaml")).name
    'registered.registration.md'
    """
    reason = (reason or "").strip() or None
    if file := pool_file_in(study):
        text = pool_preregistration(_register_pool(file, reason, after_data))
    else:
        plan = open_study(study)
        if plan.file is None:
            raise InputError("Only a study file can be registered. Write one with: selfother init PRESET")
        file, text = plan.file, preregistration(_register_study(plan, plan.file, reason, after_data), lexicon_of(plan))
    log.info(TIMESTAMP)
    target = file.with_suffix(".registration.md")
    with replacing(file.parent) as temporary:  # the earlier text may have been posted, or edited
        write_text(temporary / target.name, text)
    return target


def _frozen(*claims: Claim) -> list[Claim]:
    return list(map(with_sentences, claims))


def _register_study(plan: Study, file: Path, reason: str | None, after_data: bool | None) -> list[Entry]:
    check_open(plan)
    any_model = "model" in plan.open
    if plan.model.id is None and not (plan.predicts or any_model):
        raise InputError("model.id: a registration must name its model, or leave it to each lab with open: [model].")
    entries, experiment = entries_of(plan), experiment_for(plan)
    parts = [plan] if any_model else experiment.parts(plan)
    for part in parts:
        experiment.plan(part)
    fixed = []
    if plan.predicts:
        fixed = prediction_claims(plan.analysis.prediction.rope)
    elif fine_tunes(plan):
        fixed = protocol_claims(plan.analysis.rope, plan.analysis.replications)
    entry = new_entry(plan, _frozen(*plan.claims, *fixed), entries, reason, bool(after_data))
    entries = _recorded(entries, entry, amendments_between, file, FORMAT, after_data)
    if not any_model and not all(_is_fixed(part) for part in parts):
        log.warning("model.revision is not set, so the registration does not fix the model's weights.")
    return entries


def _is_fixed(study: Study) -> bool:
    return bool(study.model.revision or find_host(study) or study.locate(str(study.model.id)).is_dir())


def _register_pool(file: Path, reason: str | None, after_data: bool | None) -> list[PoolEntry]:
    plan, entries = read_pool_file(file), pool_entries(file)
    standard = standard_of(plan, file, {})
    plan = with_rope_of(standard, plan)
    check_names(plan.claims, standard.claims)
    claims = Request(plan, standard).claims
    of_slopes = experiment_named(plan.experiment or SELF_OTHER.name) is SELF_OTHER
    check_claims(plan.claims, slope_names(standard.study) if of_slopes else [], plan)
    if of_slopes:
        claims += protocol_claims(plan.rope)
    arrived = {label: load(label, path) for label, path in study_paths(plan, file).items() if path.exists()}
    state = State.of(plan, standard, arrivals(plan, arrived))
    frozen = [claim.model_dump() for claim in _frozen(*claims)]
    entry = PoolEntry.of(entries, state, reason, bool(after_data or arrived), claims=frozen)
    if (
        entries
        and not reason
        and not pool_amendments(entries[-1], entry)
        and (added := pool_changes(entries[-1], entry))
    ):
        save_entries([*entries, entry], file, pool_registration.FORMAT)
        log.info(f"Recorded, with no amendment: {joined(added)}")
        return [*entries, entry]
    entries = _recorded(entries, entry, pool_amendments, file, pool_registration.FORMAT, after_data)
    if arrived and entries[-1] is entry:
        log.warning(f"These studies are already here, so this counts as made after the data: {', '.join(arrived)}.")
    return entries


def _recorded(
    entries: list[L],
    entry: L,
    changes: Callable[[L, L], Sequence[Notice]],
    file: Path,
    kind: str,
    after_data: bool | None,
) -> list[L]:
    """The entries, with the new one if it is the first or an amendment."""
    changed = list(changes(entries[-1], entry)) if entries else []
    if changed and (entry.reason is None or after_data is None):
        raise InputError(
            f"{file} differs from its registration: {joined(changed)}. To record that as an amendment, "
            "give --reason TEXT, and either --before-data or --after-data."
        )
    if entry.reason and not changed:
        problem = "it does not differ from its registration" if entries else f"there is no {record_path(file)}"
        raise InputError(f"{file}: there is nothing to amend, as {problem}. Leave out --reason.")
    if entries and not changed:
        log.info(f"Already registered, and unchanged: {entries[-1].hash}")
        return entries
    save_entries([*entries, entry], file, kind)
    log.info(f"{'Amended' if changed else 'Registered'}: {entry.hash}")
    return [*entries, entry]


def attachment_for(study: Study, entries: list[Entry], before: int) -> Attachment | None:
    """What ties a collection to the study's registration. A deviation is announced before any work."""
    if not entries:
        _say_unregistered(study)
        return None
    plan = Terms(study, material_hashes(study, hash_version(entries)))
    amend = "To amend it first, stop and run: selfother register STUDY --reason TEXT --before-data"
    if changed := all_differences(Terms.of(entries[-1]), plan):
        log.warning(
            f"The study differs from its registration, so it will be reported as exploratory: {joined(changed)}. "
            + amend
        )
    elif changed := claim_changes(entries[-1].planned.claims, study.claims):
        log.warning(
            f"The claims differ from the registered ones, which will still be judged: {joined(changed)}. {amend}"
        )
    elif before < len(entries):
        log.warning(
            "This folder holds data from before the last registration, which will be reported as made after the data."
        )
    return attachment(entries, plan.materials, before)


def _say_unregistered(study: Study) -> None:
    """A record belongs to the study file of its name, so renaming or copying that file leaves the record behind."""
    if study.file is None:
        return
    own, said = record_path(study.file), f"{study.file.name} is not registered, so its results will be exploratory."
    records = sorted(path.name for path in study.file.parent.glob("*.registration.json"))
    if own.exists():
        log.warning(f"{own.name} does not cover this experiment, so its results will be exploratory.")
    elif records:
        log.warning(
            f"{said} Beside it lies {some_of(records, 5)}. If that is its registration, stop and copy it to {own.name}."
        )
    else:
        log.info(f"{said} To register it first, stop and run: selfother register STUDY")
