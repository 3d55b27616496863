"""`init`: a new study file, and a new construct for it."""

import os
from collections.abc import Sequence
from pathlib import Path

from selfother_stats.api.arguments import public
from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import PathLike, atomic, write_text
from selfother_stats.core.lexicon import RISK, Measure
from selfother_stats.core.progress import log
from selfother_stats.core.record import Json
from selfother_stats.experiments.registry import experiment_for
from selfother_stats.materials.construct import CONSTRUCTS, construct_of, lexicon_of
from selfother_stats.materials.item_file import has_answers, read_items
from selfother_stats.materials.own_items import OwnItems
from selfother_stats.materials.scaffold import sizes_for, write_construct
from selfother_stats.materials.settling import has_content_cue, has_mild_anchors, of_probes
from selfother_stats.materials.wording import format_names
from selfother_stats.report.english import english
from selfother_stats.study.loading import PRESETS, load_study, nested, study_text, with_changes
from selfother_stats.study.poles import Poles
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import fine_tunes
from selfother_stats.study.yaml_file import validate

NO_FORM_FOR_REPLIES: Json = {
    "dominance": "free replies have no options to put in two orders",
    "transfer": "free replies have no answer labels to replace",
}


@public
def init(
    preset: str = "protocol",
    output: PathLike = "study.yaml",
    *,
    construct: PathLike | None = None,
    items: PathLike | None = None,
    poles: Sequence[str] | None = None,
    model: str | None = None,
) -> Path:
    """Write a new study file, with every key and its meaning, and return its path.

    Parameters
    ----------
    preset
        What to start from, such as `protocol` or `sycophancy`.
    output
        The file to write. An existing one is never replaced.
    construct
        The folder of a construct of your own. It is checked, and the study is sized to fit it.
    items, poles
        To make that folder: a table of your items, and two adjectives, of which the second is counted.
    model
        In place of the preset's model.

    Examples
    --------
    >>> so.init("protocol", "mine.yaml").name
    'mine.yaml'
    """
    target = Path(output).expanduser()
    if target.exists():
        raise InputError(f"{target} already exists. Choose another name with -o, or remove it.")
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}'. {suggest(preset, PRESETS)}")
    study = with_changes(load_study(PRESETS[preset]), {"model": {"id": model, "revision": None}} if model else {})
    if (items is None) != (poles is None) or (items is not None and construct is None):
        raise InputError("A new construct needs all three of --construct FOLDER, --items FILE and --poles LOW HIGH.")
    if construct is not None:
        folder = Path(construct).expanduser()
        if items is None:
            study = _fitted(study, folder)
        else:
            study = _made(study, folder, Path(items).expanduser(), validate(poles, Poles, "poles"))
    if fine_tunes(study):
        study = with_changes(study, nested(of_probes(study)))
    lexicon = lexicon_of(study)
    if construct is not None:
        path = Path(os.path.relpath(folder.absolute(), target.absolute().parent)).as_posix()
        named = {"name": folder.resolve().name, "materials": f"./{path}" if path in CONSTRUCTS else path}
        study = study.model_copy(update=named)
    write_text(target, study_text(study, None if construct else preset, neutral=lexicon.measure != RISK.measure))
    return target


def _made(study: Study, folder: Path, items: Path, poles: Poles) -> Study:
    """Nothing is left behind unless the construct passes its check."""
    if folder.exists():
        raise InputError(f"{folder} already exists. To use it as it is, leave out --items and --poles.")
    measure: Measure = "items" if has_answers(items, poles.lexicon("items")) else "replies"
    read_items(items, poles.lexicon(measure))  # so that a fault is reported in the user's own file
    with atomic(folder) as temporary:
        write_construct(temporary, items, poles, measure)
        _fitted(study, temporary, checking=False)
    log.info(f"Wrote {folder}. Read the questions in its probes.yaml and evidence.yaml.")
    if measure == "replies":
        log.info("The items have no answers, so free replies will be scored. Choose the scorer in its construct.yaml.")
    return _fitted(study, folder)


def _fitted(study: Study, folder: Path, checking: bool = True) -> Study:
    study = with_changes(study, {"materials": str(folder.absolute())})
    changes: dict[str, Json] = {}
    if not has_content_cue(study):
        changes["content_cue"] = {"histories": 0}
    if not has_mild_anchors(study):
        changes["probes"] = {"anchors": ["strong"]}
    if (construct := construct_of(study)) and construct.measure != "offers":
        own = OwnItems(settings=construct, items=read_items(folder / construct.items, construct.lexicon))
        changes |= sizes_for(own, study)
        if own.are_free:
            changes["gates"] = {"not_applicable": NO_FORM_FOR_REPLIES}
        if not any(each.answers for each in own.items) and study.trains_on_offers:
            log.warning("The items have no answers to train on. Name training.data or adapters in the study file.")
            checking = False
    elif study.training.format not in format_names(study):
        changes["training"] = {"format": format_names(study)[0]}
    study = with_changes(study, changes)
    if checking:
        _check(study)
    return study


def _check(study: Study) -> None:
    """Makes every prompt and training example, as a run would."""
    experiment = experiment_for(study)
    plan = experiment.plan(experiment.parts(study)[0])
    asked, lexicon = next(plan.base.readings()).asked, plan.metadata.lexicon
    trained = f", and {study.training.offers} others are trained on" if study.trains_on_offers else ""
    log.info(f"Checked: {study.offers.count} {lexicon.item}s are tested{trained}. The model is asked, for example:")
    for questions in asked[:2]:
        log.info("\n".join(f"  | {line}" for line in questions.prompts[0].text.splitlines()) + "\n")
    for notice in [*plan.metadata.notices, *plan.metadata.warnings]:
        log.warning(english(notice, lexicon))
