"""The injection experiment, and its plan: every concept and its random match, at each layer and strength."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest
from selfother_stats.core.notice import headline
from selfother_stats.core.record import Row
from selfother_stats.experiments.experiment import Analyzed, Experiment
from selfother_stats.experiments.injection.sweep_results import InjectionResults
from selfother_stats.experiments.outcome import Context
from selfother_stats.experiments.plan import BASE_ROW, Injected, Plan, Questions, Read, Reading, Task, ToFindConcepts
from selfother_stats.materials.consistency import host_notices
from selfother_stats.materials.injection_prompts import copying_items, injected_items, injection_hash
from selfother_stats.materials.injection_wording import injection_wording
from selfother_stats.materials.prompts import Item
from selfother_stats.registration import contents
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import HASH_VERSION, hashed_settings
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import Trials

LEAST = 1e-30
"""A probability that float32 could not tell from 0."""
UNINJECTED: Row = {"vector": "none", "layer": np.nan, "strength": 0.0}


def plan(study: Study) -> Plan:
    wording = injection_wording(study)
    asked = {
        concept: [Questions("injection", items, _measure) for items in injected_items(study, wording, concept)]
        for concept in wording.concepts
    }
    before = [Reading("base", None, [], row=BASE_ROW)]
    before += [Reading("with nothing injected", None, asked[each], {"concept": each} | UNINJECTED) for each in asked]
    if copying := copying_items(study, wording):
        items = [replace(item, columns=item.columns | {"concept": item.columns["word"]}) for item in copying]
        before.append(Reading("with nothing injected", None, [Questions("injection", items, _measure)], UNINJECTED))

    def layers(depth: int | None) -> list[Task]:
        if not depth:
            raise InputError("injection.layers: this model's layers could not be found, so none can be singled out.")
        swept = study.injection.swept(depth) if any(asked.values()) else []
        return [Task(f"layer {layer}", [list(_sweep(study, layer, asked))]) for layer in swept]

    prompts = injection_hash(study, wording)
    metadata = Metadata(
        study=study.resolved(),
        hash_version=HASH_VERSION,
        study_hash=digest([hashed_settings(study), prompts]),
        probe_hash=prompts,
        notices=(tutored := host_notices(study)),
        tutored=bool(tutored),
    )
    return Plan(Task("base", [before], [ToFindConcepts(wording, copying)]), layers, metadata)


def _sweep(study: Study, layer: int, asked: dict[str, list[Questions]]) -> Iterator[Reading]:
    """Weak before strong, and each concept beside its control, so that a stop cuts both off alike."""
    rested = {concept: _with_rest(lists, study.limits.rest_passes) for concept, lists in asked.items()}
    for strength, concept, vector in product(sorted(study.injection.strengths), asked, ("concept", "random")):
        stop = headline("sweep_stopped", layer=layer, strength=strength, passes=study.limits.longest_stretch)
        yield Reading(
            f"layer {layer} at strength {strength:g}",
            Injected(concept, layer, strength, random=vector == "random"),
            rested[concept],
            {"concept": concept, "vector": vector, "layer": layer, "strength": strength},
            if_last=stop if vector == "random" else None,
        )


def _with_rest(lists: list[Questions], passes: int) -> list[Questions]:
    *items, last = lists[-1].items
    return [*lists[:-1], replace(lists[-1], items=[*items, Item(last.prompt, last.columns | {"rest_after": passes})])]


def _measure(item: Item, read: Read) -> Row:
    """`p` is of yes, of the row's word, or of the whole sentence. `log_odds` sets it against the other answers."""
    answers = item.prompt.answers
    if len(answers) == 1:
        return {"p": read.mass}
    target = 1 if len(answers) == 2 else answers.index(item.columns["word"])
    logs = np.log(np.maximum(read.probabilities, LEAST))
    return {"p": read.probabilities[target], "log_odds": logs[target] - np.delete(logs, target).mean()}


def _analyze(trials: Trials, study: Study, context: Context) -> Analyzed:
    from selfother_stats.experiments.injection.sweep_analysis import analyze  # PyMC takes seconds to import

    return analyze(trials, study, context)


INJECTION = Experiment(
    "injection",
    plan,
    _analyze,
    InjectionResults,
    is_planned_in=lambda entry: contents.INJECTION in entry.materials,
    unused=("design.", "training.", "steering.", "offers.", "probes.", "content_cue.", "analysis.replications"),
    needs_weights=True,
    effect_scale=4.0,
)
