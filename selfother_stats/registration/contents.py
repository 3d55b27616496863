"""What a registration freezes beside the settings: the wording, and hashes of all that is made from it."""

from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name
from selfother_stats.core.record import Json
from selfother_stats.materials.behaviour import choice_items, study_items
from selfother_stats.materials.chat_templates import named_template
from selfother_stats.materials.consistency import own_hash
from selfother_stats.materials.construct import construct_folder, lexicon_of, scorer_of
from selfother_stats.materials.examples import batches
from selfother_stats.materials.injection_prompts import injection_hash
from selfother_stats.materials.injection_wording import injection_wording
from selfother_stats.materials.prediction_prompts import PredictionMaterials
from selfother_stats.materials.runs import STEPS, plan_runs
from selfother_stats.materials.wording import behaviour_of, format_names, load_wording
from selfother_stats.study.host import find_host, folder_revision
from selfother_stats.study.loading import nested, with_changes
from selfother_stats.study.schema import Openable, Study
from selfother_stats.study.stored import fine_tunes

TRAINING, INJECTION, PREDICTION = "training examples", "injection prompts", "prediction prompts"
"""A registration covers an experiment if it has the hash of that name."""


def wording_texts(study: Study) -> Json:
    if study.predicts:
        return PredictionMaterials.of(study).texts
    texts = load_wording(study).parts() if fine_tunes(study) else {}
    if study.injection.experiments:
        texts["injection"] = injection_wording(study).model_dump(mode="json")
    return texts


def material_hashes(study: Study, version: int) -> dict[str, str]:
    """Of the prompts and examples as generated, so that a change in the code that makes them shows too."""
    study = _with_open_keys_fixed(study)
    hashes = served_paths(study)
    if "pilot" in study.open:
        hashes["choices in every format"] = digest([_choices_in(study, name) for name in _formats(study)])
    if version > 1 and (revisions := _local_revisions(study)):
        hashes["weights of the model"] = digest(revisions)
    if template := named_template(study):
        hashes["chat template"] = digest(template)
    if study.predicts:
        return hashes | PredictionMaterials.of(study).hashes(version)
    if version == 1 or fine_tunes(study):
        hashes |= _of_fine_tuning(study, version)
    if study.injection.experiments:
        hashes[INJECTION] = injection_hash(study, injection_wording(study))
    if host := find_host(study):
        hashes["weights of the host"] = host.revision
    return hashes


def _with_open_keys_fixed(study: Study) -> Study:
    """So that every lab of a protocol has the same hashes, whatever it filled in."""
    fixed: dict[Openable, dict[str, object]] = {
        "model": dict.fromkeys(["model.id", "model.revision"]),
        "seeds": {"design.seeds": list(range(len(study.design.seeds)))},
        "pilot": {"training.format": _formats(study)[0], "training.steps": STEPS} if "pilot" in study.open else {},
    }
    settings = {key: value for what in study.open for key, value in fixed[what].items()}
    return with_changes(study, nested(settings)) if settings else study


def _formats(study: Study) -> list[str]:
    return format_names(study) if lexicon_of(study).measure == "offers" else [study.training.format]


def _choices_in(study: Study, name: str) -> list[str]:
    in_format = with_changes(study, {"training": {"format": name}})
    return [item.prompt.id for item in choice_items(in_format, behaviour_of(in_format))]


def served_paths(study: Study) -> dict[str, str]:
    """A server may name a model by its path. Only the end of that is shared, and the rest may tell two models apart."""
    names = [str(study.model.id), *(each.name for each in study.served.adapters)] if study.served.kind else []
    if all(short_name(name) == name for name in names):
        return {}
    return {"paths on the server": digest(names)}


def _of_fine_tuning(study: Study, version: int) -> dict[str, str]:
    wording = load_wording(study)
    hashes = {
        f"{table} prompts": digest([item.prompt.id for item in items])
        for table, items in study_items(study, wording).items()
    }
    if wording.content_cue:
        hashes["content cue texts"] = digest(wording.parts()["content_cue"])
    if scorer := scorer_of(study):
        hashes["scoring rules"] = scorer.content_hash(construct_folder(study), version)
    examples = [
        [(example.prompt.id, example.answer) for batch in batches(run, study, wording) for example in batch]
        for run in plan_runs(study)
    ]
    hashes[TRAINING] = digest(examples)
    if own := own_hash(study, version):
        hashes["files of your own"] = own
    return hashes


def _local_revisions(study: Study) -> list[str]:
    """A registration holds only the end of a folder's path, so a model in a folder is fixed by its contents."""
    names = filter(None, [study.model.id, *(each.id for each in study.prediction.models)])
    return [folder_revision(folder) for folder in map(study.locate, names) if (folder / "config.json").is_file()]
