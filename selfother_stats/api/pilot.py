"""`pilot`: choose a study's answer format, learning rate and steps, from choices alone."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import monotonic

from selfother_stats.api.arguments import public
from selfother_stats.api.extras import required_backend
from selfother_stats.api.folders import locked
from selfother_stats.api.results import Pilot
from selfother_stats.api.saving import save_with_pages
from selfother_stats.api.studies import open_study
from selfother_stats.core.errors import InputError, StoppedAtGate
from selfother_stats.core.files import PathLike, read_versioned
from selfother_stats.core.paths import short_name
from selfother_stats.core.progress import log
from selfother_stats.data_collection.backends.backend import Backend
from selfother_stats.data_collection.collector import Collector
from selfother_stats.data_collection.journal import logged
from selfother_stats.data_collection.store import clear_leftovers
from selfother_stats.experiments.plan import Task
from selfother_stats.experiments.self_other import hosting, piloting
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.experiments.self_other.hosting import Format, Screening
from selfother_stats.experiments.self_other.pilot_results import PilotResults
from selfother_stats.materials.construct import construct_folder, lexicon_of
from selfother_stats.materials.wording import format_names
from selfother_stats.registration.entries import entries_of
from selfother_stats.report.english import in_words_of
from selfother_stats.report.pilot_report import attempt_line
from selfother_stats.study.editing import write_into
from selfother_stats.study.loading import nested, with_changes
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import piloted_hash
from selfother_stats.trials.behaviour import Behaviour


@public
def pilot(study: PathLike, output: PathLike, *, screened: PathLike | None = None, minutes: float = 120) -> Pilot:
    """Find a learning rate and steps at which the doses give graded choices that transfer, and write them in the study.

    The pilot has a seed and offers of its own, and asks for no rating.

    Parameters
    ----------
    study
        A study file that is not yet registered, or a lab's file of a protocol that leaves the pilot open.
    output
        The folder for the pilot's work and its report. Work already finished there is reused.
    screened
        The folder of a screening of this model, which gives the answer format. Without it, the pilot screens.
    minutes
        After so long, no further training is begun. The same call goes on from there.

    Raises
    ------
    StoppedAtGate
        If nothing that was tried works. The report is written first, and the study file is left as it was.

    Examples
    --------
    >>> study = so.init("protocol", "to-pilot.yaml", model="HuggingFaceTB/SmolLM2-135M-Instruct")
    >>> so.pilot(study, "piloted")  # doctest: +SKIP
    """
    plan = open_study(study)
    if plan.file is None:
        raise InputError("A pilot writes what it finds into a study file. Write one with: selfother init PRESET")
    entries = entries_of(plan)
    if entries and "pilot" not in entries[-1].planned.open:
        raise InputError(f"{plan.file.name} is registered, and a pilot comes before that. Pilot a copy of the file.")
    if not minutes > 0:
        raise InputError(f"minutes must be above 0 (found {minutes}).")
    piloting.check_pilotable(plan)
    SELF_OTHER.plan(SELF_OTHER.parts(plan)[0])
    kind, deadline = required_backend(plan, "pilot"), monotonic() + 60 * minutes
    given = None if screened is None else _screening_of(kind(plan, Path()), Path(screened).expanduser())
    with locked(output) as folder, logged(folder, "The pilot"):
        clear_leftovers(folder)
        name, formats = _format(kind(plan, folder), given)
        gc.collect()  # one model's weights at a time
        plan = with_changes(plan, {"training": {"format": name or plan.training.format}})
        own, shared = piloting.pilot_study(plan)
        backend = kind(own, folder)
        record = PilotResults(
            model=short_name(str(plan.model.id)),
            revision=backend.identity.revision,
            lexicon=lexicon_of(plan),
            seed=own.design.seeds[0],
            offers_seed=own.offers.seed,
            offers=own.offers.count,
            shared_prompts=shared,
            training_format=name,
            formats=formats,
            demands=piloting.demands_of(plan),
        )
        record = _searched(record, backend, deadline) if name else record
        found = Pilot(record.content(in_words_of(record.lexicon)))
        save_with_pages(found, folder, "pilot")
        if not record.chosen:
            raise StoppedAtGate(f"{found}\n\nReport: {folder / 'pilot.html'}")
        _write_choice(plan, record)
    return found


def _screening_of(backend: Backend, path: Path) -> hosting.Screened:
    file = path / "screen.json" if path.is_dir() else path
    screening = Screening.load(read_versioned(file, {Screening.FORMAT: Screening.VERSION}), file)
    study, model = backend.study, backend.identity
    for each in screening.models if screening.construct_ == construct_folder(study).name else ():
        if (each.revision, each.system_prompt) == (model.revision, model.system_prompt):
            return each
    raise InputError(
        f"{file} holds no screening of this study's model, system prompt and construct. "
        "Screen it with --study, or leave out --screened."
    )


def _format(backend: Backend, given: hosting.Screened | None) -> tuple[str | None, list[Format]]:
    """The study's own stays if it passes. Otherwise the best of the others must pass again, on fresh offers."""
    study = backend.study
    own = study.training.format
    if lexicon_of(study).measure != "offers" or not study.trains_on_offers or study.gates.not_applicable.dominance:
        return own, []
    if_none = own if study.on_gate_failure == "exploratory" else None
    if given:
        return given.format or if_none, []

    def judged(names: Sequence[str], confirming: bool = False) -> list[Format]:
        collector = Collector(backend, hosting.format_plan(study, names, hosting.OFFERS, confirming))
        collector.do([collector.base])
        return hosting.judge_formats(collector.trials()["choices"], study.gates)

    formats = judged([own])
    if hosting.chosen_format(formats):
        return own, formats
    log.info(f"The untrained model does not choose by value in the format {own}, so the others are screened")
    formats = judged(format_names(study))
    best = hosting.chosen_format(formats)
    if best and hosting.chosen_format(judged([best], confirming=True)):
        return best, formats
    return if_none, formats


def _searched(record: PilotResults, backend: Backend, deadline: float) -> PilotResults:
    search = piloting.Search(backend.study)

    def measure(task: Task) -> list[Behaviour]:
        collector = Collector(backend, replace(search.plan, tasks=lambda _: [task]))
        if monotonic() > deadline and any(step.work_left() for step in backend.steps(task)):
            raise piloting.OutOfTime
        collector.do([task])
        return list(filter(None, map(collector.behaviour, collector.readings(task))))

    (untrained,) = measure(search.plan.base)
    attempts = []
    for attempt in search.attempts(measure, untrained):
        log.info(attempt_line(attempt, record.lexicon))
        attempts.append(attempt)
    return record.model_copy(update={"untrained": untrained, "attempts": attempts})


def _write_choice(study: Study, record: PilotResults) -> None:
    assert record.chosen
    assert study.file
    settings: dict[str, object] = {
        "training.format": record.training_format,
        "training.learning_rate": record.chosen.learning_rate,
    }
    if piloting.chooses_steps(study):
        settings["training.steps"] = record.chosen.step
    settings["pilot"] = {
        "seed": record.seed,
        "offers_seed": record.offers_seed,
        "tried": len(record.attempts),
        "settings_hash": piloted_hash(with_changes(study, nested(settings))),
    }
    write_into(study.file, settings)
