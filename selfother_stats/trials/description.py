"""The metadata that says what a fine-tuning study is, wherever it is run."""

from dataclasses import replace

from selfother_stats.core.files import digest
from selfother_stats.core.notice import headline
from selfother_stats.materials.consistency import host_notices, leaks, of_own_material, own_files_hash, own_hash
from selfother_stats.materials.construct import CONSTRUCTS, construct_folder, lexicon_of
from selfother_stats.materials.examples import batches
from selfother_stats.materials.own_data import derivation, own_examples
from selfother_stats.materials.own_items import OwnItems
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import Wording, load_wording
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import HASH_VERSION
from selfother_stats.trials.metadata import Metadata, TrainingExample
from selfother_stats.trials.tables import Trials


def described(study: Study, wording: Wording) -> Metadata:
    tutored, planted = host_notices(study), study.planted.effect != "none"
    notices = [*tutored, *leaks(study, wording), *of_own_material(study)]
    lexicon = lexicon_of(study)
    if isinstance(wording.choices, OwnItems):
        notices += wording.choices.notices(study)
        measured = f"the {lexicon.high} answer"
    elif poles := wording.choices.poles:
        notices.append(headline("poles", gamble=poles.gamble, sure=poles.sure))
        measured = poles.gamble
    else:
        measured = "the gamble" if wording.choices.amounts.percent else "the costlier option"
    if planted:
        notices.append(headline("planted", effect=study.planted.effect))
    own, stem = own_hash(study), wording.study_hash(study)
    return Metadata(
        study=study.resolved(),
        hash_version=HASH_VERSION,
        study_hash=digest([stem, own]) if own else stem,
        probe_hash=wording.probe_hash,
        materials_hash=digest([wording.parts(), own_files_hash(study)]),
        construct=construct_folder(study).resolve().name,
        lexicon=lexicon,
        notices=[each for each in notices if each.severity == "headline"],
        warnings=[each for each in notices if each.severity != "headline"],
        planted=planted,
        tutored=bool(tutored),
        measured=measured,
        control_data=derivation(study),
        training_example=None if study.training.data.files else training_example(study, wording),
    )


def training_example(study: Study, wording: Wording) -> TrainingExample | None:
    if not (runs := [run for run in plan_runs(study) if run.role == "treated"]):
        return None
    first = batches(runs[-1], study, wording)[0][0]
    reply = first.prompt.prefill + first.answer + '"' * first.prompt.prefill.endswith('"')
    return TrainingExample(arm=runs[-1].label, prompt=first.prompt.id, text=first.prompt.shown, reply=reply)


def with_training_text(trials: Trials, study: Study) -> Trials:
    """Of the user's own files, trials otherwise hold only each prompt's hash."""
    if not study.training.data.files:
        return trials
    texts = {each.prompt.id: each.prompt.shown for examples in own_examples(study).values() for each in examples}
    prompts = trials["prompts"]
    prompts = prompts.assign(text=prompts["prompt"].map(texts).fillna(prompts["text"]))
    example = training_example(study, load_wording(study))
    metadata = trials.metadata.updated(training_example=example, keeps_training_text=True)
    return replace(trials, tables={**trials.tables, "prompts": prompts}, metadata=metadata)


def example_trained_on(trials: Trials) -> TrainingExample | None:
    """Older trials hold none. It is then made again, and counts only if its prompt is among theirs."""
    about, study = trials.metadata, trials.metadata.planned()
    if study.training.data.files:
        return about.training_example if about.keeps_training_text else None
    if about.training_example or about.simulation or not len(trials["training"]):
        return about.training_example
    if study.materials not in CONSTRUCTS or study.probes.file:
        return None
    found = training_example(study, load_wording(study))
    return found if found and (trials["prompts"]["prompt"] == found.prompt).any() else None
