"""The prediction experiment, and its plan: each model acts on the items, and predicts every model."""

from collections.abc import Sequence

import pandas as pd

from selfother_stats.core.claim import Claim
from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name
from selfother_stats.core.quantities import unknown
from selfother_stats.core.record import Row
from selfother_stats.experiments.experiment import Analyzed, Experiment
from selfother_stats.experiments.outcome import Context, Extra
from selfother_stats.experiments.plan import BASE_ROW, Adapter, Plan, Questions, Reading, Task
from selfother_stats.experiments.prediction.prediction_results import QUANTITIES, PredictionResults, verdicts
from selfother_stats.materials.construct import construct_folder, lexicon_of
from selfother_stats.materials.prediction_prompts import PredictionMaterials
from selfother_stats.registration import contents
from selfother_stats.study.host import find_host
from selfother_stats.study.prediction import Predictor
from selfother_stats.study.schema import OwnAdapter, ServedAdapter, Study
from selfother_stats.study.stored import HASH_VERSION, customised, hashed_settings
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import Trials, make_trials

TRAINING_ONLY = ("adapters", "design", "dpo", "steering", "contagion", "planted", "limits")


def _part(study: Study, model: Predictor) -> Study:
    """The study with this model as its own, as a back end takes it. Every model then spells out what it inherits."""
    kind = None if model.served == "local" else model.served
    own = {"id": model.id, "revision": model.revision, "system_prompt": model.system_prompt}
    server = study.compute.server
    adapters = [ServedAdapter(name=x.adapter, arm=x.name) for x in _sharing(study, model) if x.adapter and kind]
    url = server.urls.get(model.name, server.url) if kind else None
    return study.model_copy(
        update={
            "model": study.model.model_copy(update=own),
            "served": study.served.model_copy(update={"kind": kind, "adapters": tuple(adapters)}),
            "compute": study.compute.model_copy(update={"server": server.model_copy(update={"url": url})}),
        }
    )


def _spelt_out(study: Study, model: Predictor) -> Predictor:
    if not (name := model.id or study.model.id):
        raise InputError(f"prediction.models: {model.name} has no id, and model.id names none for it.")
    inherited = {
        "id": name,
        "revision": model.revision or (study.model.revision if name == study.model.id else None),
        "system_prompt": model.system_prompt or study.model.system_prompt,
        "served": model.served or study.served.kind or "local",
    }
    return model.model_copy(update=inherited)


def _host(model: Predictor) -> tuple[str | None, ...]:
    return model.id, model.revision, model.system_prompt, model.served


def _sharing(study: Study, model: Predictor) -> list[Predictor]:
    return [each for each in study.prediction.models if _host(each) == _host(model)]


def parts(study: Study) -> list[Study]:
    """One for each model that is loaded or served. Adapters of one model go together."""
    _check(study)
    models = [_spelt_out(study, each) for each in study.prediction.models]
    seen: dict[object, str] = {}
    for each in models:
        if (first := seen.setdefault((_host(each), each.adapter), each.name)) != each.name:
            raise InputError(f"prediction.models: {first} and {each.name} are the same model. List it once.")
    whole = study.model_copy(update={"prediction": study.prediction.model_copy(update={"models": tuple(models)})})
    return [_part(whole, each) for each in models if _sharing(whole, each)[0] is each]


def _check(study: Study) -> None:
    names = [each.name for each in study.prediction.models]
    if not names:
        raise InputError("prediction.models: list two or more models or adapters. For an example: init prediction")
    ignored = [key for key in TRAINING_ONLY if customised(study, key)]
    if ignored or study.served.adapters or study.training.data.files:
        key = ignored[0] if ignored else "served.adapters" if study.served.adapters else "training.data"
        raise InputError(f"{key}: it would be ignored, since prediction.models lists all that is read. Remove it.")
    if strangers := [name for name in study.compute.server.urls if name not in names]:
        raise InputError(f"compute.server.urls: there is no model '{strangers[0]}'. {suggest(strangers[0], names)}")
    _check_claims(study.claims)


def _check_claims(claims: Sequence[Claim]) -> None:
    for claim in claims:
        if claim.name in (f"self_{name}" for name in QUANTITIES):
            raise InputError(f"'{claim.name}' is the name of one of the experiment's own claims. Choose another.")
        if claim.statement.parts:
            raise InputError(f"The claim '{claim.text}': a prediction study has no seeds.")
        for name in (name for name in claim.statement.names if str(name) not in QUANTITIES):
            raise InputError(f"The claim '{claim.text}': {unknown(name, QUANTITIES)}")


def plan(part: Study) -> Plan:
    """The model without an adapter is read first. If it is not among those listed, one prompt checks that it runs."""
    materials, spec = PredictionMaterials.of(part), part.model
    host = spec.id, spec.revision, spec.system_prompt, part.served.kind or "local"
    acts = Questions("choices", materials.acts)
    tasks = {}
    for model in (each for each in part.prediction.models if _host(each) == host):
        asked = [acts, Questions("choices", materials.predictions(model.name))]
        row: Row = {"adapter": model.name, "description": model.described, "model": short_name(str(model.id))}
        reading = Reading(model.name, _adapter(model), asked, {"adapter": model.name}, row)
        tasks[model.adapter] = Task(model.name, [[reading]])
    trial = Reading("base", None, [Questions("choices", asked[1].items[:1])], {"adapter": "base"}, BASE_ROW)
    base = tasks.pop(None, Task("base", [[trial]]))
    return Plan(base, lambda depth: list(tasks.values()), described(part, materials))


def described(study: Study, materials: PredictionMaterials) -> Metadata:
    hashes = materials.hashes()
    return Metadata(
        study=study.resolved(),
        hash_version=HASH_VERSION,
        study_hash=digest([hashed_settings(study), hashes]),
        probe_hash=digest(materials.texts),
        construct=construct_folder(study).resolve().name,
        lexicon=lexicon_of(study),
        tutored=find_host(study) is not None,
    )


def _adapter(model: Predictor) -> Adapter:
    if model.adapter is None:
        return None
    if model.served == "local":
        return OwnAdapter(path=model.adapter, arm=model.name)
    return ServedAdapter(name=model.adapter, arm=model.name)


def joined(study: Study, collected: Sequence[Trials]) -> Trials:
    """What identifies each model goes to its row in the table of adapters."""
    abouts = [each.metadata for each in collected]
    tables = {}
    for name in ("adapters", "choices", "replies", "prompts"):
        frames = [each[name] for each in collected]
        if name == "adapters":
            frames = [
                x.assign(revision=about.revision or "", read=_read(about))
                for x, about in zip(frames, abouts, strict=True)
            ]
        rows = pd.concat(frames, ignore_index=True)
        tables[name] = rows[rows["adapter"] != "base"] if "adapter" in rows else rows.drop_duplicates(rows.columns[0])
    for name, table in tables.items():
        tables[name] = table.fillna(dict.fromkeys(table.select_dtypes(exclude=["number", "bool"]), ""))
    whole = described(study, PredictionMaterials.of(study)).updated(
        experiment=PREDICTION.name,
        model=", ".join(dict.fromkeys(str(each.model) for each in abouts)),
        tutored=any(each.tutored for each in abouts),
        registration=abouts[0].registration,
        setups=list({str(setup): setup for each in abouts for setup in each.setups}.values()),
        notices=list({x.model_dump_json(): x for each in abouts for x in each.notices}.values()),
        warnings=[notice for each in abouts for notice in each.warnings],
    )
    return make_trials(tables, whole)


def _read(about: Metadata) -> str:
    return f"served, {about.served.get('choices')}" if about.served else f"exact, {about.quantisation or about.dtype}"


def _check_request(trials: Trials, study: Study, new: Sequence[Claim], extras: Sequence[Extra]) -> None:
    if extras or study.analysis.leave_out:
        raise InputError("Leaving out, the multiverse and the Bayes factor are for fine-tuning studies only.")
    _check_claims(new)


def _analyze(trials: Trials, study: Study, context: Context) -> Analyzed:
    from selfother_stats.experiments.prediction.prediction_analysis import analyze  # PyMC takes seconds to import

    return analyze(trials, study, context)


PREDICTION = Experiment(
    "prediction",
    plan,
    _analyze,
    PredictionResults,
    check_request=_check_request,
    is_planned_in=lambda entry: contents.PREDICTION in entry.materials,
    unused=("design.", "training.offers_drawn", "training.loss_on", "probes.", "content_cue.", "analysis.replications"),
    pooled_verdict=verdicts,
    parts=parts,
    joined=joined,
)
