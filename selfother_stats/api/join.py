"""`join`: one lab's part in a registered protocol."""

import shutil
from pathlib import Path

from selfother_stats.api.arguments import public
from selfother_stats.api.export import export
from selfother_stats.api.studies import open_study
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, atomic
from selfother_stats.core.progress import log
from selfother_stats.registration.contents import material_hashes
from selfother_stats.registration.deviations import Terms, all_differences
from selfother_stats.registration.entries import entries_of, hash_version, record_path
from selfother_stats.report.english import joined
from selfother_stats.study.editing import write_into
from selfother_stats.study.loading import nested, with_changes
from selfother_stats.study.open_keys import seeds_of_lab
from selfother_stats.study.schema import Study


@public
def join(
    protocol: PathLike,
    lab: str,
    output: PathLike,
    *,
    model: str | None = None,
    revision: str | None = None,
    kit: bool = False,
) -> Path:
    """Give a lab its study file or its kit, with its own model and seeds, under the protocol's registration.

    Parameters
    ----------
    protocol
        A registered study file whose key `open` says what each lab fills in.
    lab
        The lab's name, from which its seeds are made.
    output
        A new study file, beside which the registration is copied. For a kit, a new folder.
    model, revision
        The lab's model, where the protocol leaves that open.
    kit
        Write training files and prompts for any other stack, in place of a study file.

    Examples
    --------
    >>> with open("shared.yaml", "w") as file:
    ...     print("open: [model, seeds]", file=file)
    >>> text = so.register("shared.yaml")
    >>> so.join("shared.yaml", "Lab A", "lab-a.yaml", model="Qwen/Qwen2.5-7B-Instruct").name
    'lab-a.yaml'
    """
    plan = open_study(protocol)
    _check_registered(plan, protocol)
    settings = _filled_in(plan, lab.strip(), model, revision)
    if kit:
        return export(with_changes(plan, nested(settings)), output)
    target = Path(output).expanduser()
    if target.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{output}: a study file ends in .yaml. For a folder of prompts, add --kit.")
    for path in (target, record_path(target)):
        if path.exists():
            raise InputError(f"{path} already exists. Choose another name with -o, or remove it.")
    assert plan.file
    with atomic(target) as study_file:
        shutil.copyfile(plan.file, study_file)
        write_into(study_file, settings)
        _check_files_are_found(study_file, plan)
    with atomic(record_path(target)) as record:
        shutil.copyfile(record_path(plan.file), record)
    return target


def _check_registered(plan: Study, given: PathLike) -> None:
    entries = entries_of(plan)
    if not entries:
        raise InputError(f"{given} is not registered. Put its .registration.json beside it, or register it first.")
    if not entries[-1].planned.open:
        raise InputError(f"{given} leaves nothing to a lab. Add open: [model, seeds, pilot], and register it again.")
    terms = Terms(plan, material_hashes(plan, hash_version(entries)))
    if changed := all_differences(Terms.of(entries[-1]), terms):
        raise InputError(f"{given} differs from its registration: {joined(changed)}. Restore it, or amend it.")


def _filled_in(plan: Study, lab: str, model: str | None, revision: str | None) -> dict[str, object]:
    if not lab:
        raise InputError("Give the lab a name.")
    settings: dict[str, object] = {"name": f"{plan.name}, {lab}"}
    if "model" in plan.open:
        if not model:
            raise InputError("This protocol leaves the model to each lab. Name yours with --model.")
        folder = Path(model).expanduser()
        settings["model.id"] = str(folder.absolute()) if folder.is_dir() else model
        settings["model.revision"] = revision
    elif model or revision:
        raise InputError(f"This protocol is for {plan.model.id} alone. Leave out --model and --revision.")
    if "seeds" in plan.open:
        settings["design.seeds"] = seeds_of_lab(lab, len(plan.design.seeds))
    else:
        log.warning("This protocol fixes the seeds, so two labs with one model would train the same adapters.")
    return settings


def _check_files_are_found(study_file: Path, protocol: Study) -> None:
    """A path in a study file starts from that file's folder."""
    entries = entries_of(protocol)
    try:
        found = material_hashes(open_study(study_file), hash_version(entries))
    except InputError:
        found = {}
    if found != entries[-1].materials:
        raise InputError("The protocol names files from its own folder, so write the lab's study file beside it.")
