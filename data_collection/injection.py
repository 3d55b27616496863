"""Collect the concept-injection experiments, with the same model, reads and store as any study. Resumable."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

from selfother_stats._progress import progress, say
from selfother_stats.data_collection import preflight, store
from selfother_stats.data_collection.concepts import alignments, concept_vectors, matched_random
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.layers import layer_names
from selfother_stats.data_collection.reading import Advance, Reader, Record
from selfother_stats.data_collection.runner import clear_leftovers, naming_memory
from selfother_stats.data_collection.tables import Asked, Read, Row
from selfother_stats.materials.checks import host_notices
from selfother_stats.materials.injection_prompts import about, copying_items, injected_items
from selfother_stats.materials.injection_wording import InjectionWording
from selfother_stats.materials.prompts import Item
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials
from selfother_stats.trials.stretches import longest_stretch

LEAST = 1e-30
"""A probability that float32 could not tell from 0."""


@dataclass(frozen=True)
class Condition:
    concept: str
    vector: str = "none"
    layer: float = np.nan
    strength: float = 0.0


def collect(study: Study, wording: InjectionWording, folder: Path, metadata: dict[str, Any]) -> Trials:
    clear_leftovers(folder)
    with naming_memory():
        return _Sweep(study, wording, folder).trials(metadata)


class _Sweep:
    def __init__(self, study: Study, wording: InjectionWording, folder: Path) -> None:
        self.study, self.wording, self.copying = study, wording, copying_items(study, wording)
        self.asked: dict[str, Asked] = {
            concept: [("injection", items) for items in injected_items(study, wording, concept)]
            for concept in wording.concepts
        }
        lists = [*(items for asked in self.asked.values() for _, items in asked), self.copying]
        self.base = LanguageModel(study, [item.prompt for items in lists for item in items])
        layer_names(self.base.source.skeleton, study.injection.layers, "injection.layers")
        self.sites = layer_names(self.base.source.skeleton, (), "injection.layers")
        self.reader = Reader(self.base, folder)
        self.record = Record(self.reader)
        for line in preflight.rendering(self.base.chat, self.base.prompts[0], None):
            say(line)
        self.vectors = concept_vectors(self.base, self.reader.store, wording, self.sites)

    def trials(self, metadata: dict[str, Any]) -> Trials:
        settings, words, record = self.study.injection, self.wording.concepts, self.record
        prompts = (about(self.wording, word) for word in words + self.wording.baseline)
        record.add("adapters", [{"adapter": "base", "role": "base"}], prompts)
        # Weak before strong, and each concept beside its control, so that a stop cuts both off alike.
        sweeps = {
            layer: [
                Condition(concept, vector, layer, strength)
                for strength, concept, vector in product(sorted(settings.strengths), words, ("concept", "random"))
            ]
            for layer in settings.swept(len(self.sites))
            if self.asked[words[0]]
        }
        copying: Asked = [("injection", self.copying)] * bool(self.copying)
        work = sum(self.reader.reads_left(self._folder(x), self.asked[x.concept]) for xs in sweeps.values() for x in xs)
        work += self.reader.reads_left(None, [*copying, *(each for asked in self.asked.values() for each in asked)])
        with progress(work) as advance:
            for concept in words:
                self._add(Condition(concept), self.asked[concept], advance)
            if copying:
                self._add(Condition(""), copying, advance)
                found = alignments(self.base, self.reader.store, self.sites, self.vectors, self.copying)
                record.add("alignment", found)
            notices = [notice for conditions in sweeps.values() for notice in self._sweep(conditions, advance)]
        return record.trials(metadata | {"notices": [*host_notices(self.study), *notices], "depth": len(self.sites)})

    def _sweep(self, conditions: list[Condition], advance: Advance) -> Iterator[str]:
        limits, incoherent = self.study.limits, []
        for each in conditions:
            masses = self._add(each, self.asked[each.concept], advance)
            incoherent += [mass < self.study.limits.incoherent_mass for mass in masses]
            if each.vector == "random" and limits.passed(longest_stretch(incoherent)) and each != conditions[-1]:
                yield (
                    f"The sweep of layer {each.layer} stopped at strength {each.strength:g}, after "
                    f"{limits.longest_stretch} incoherent passes in a row, as its limit requires."
                )
                return
            incoherent += [False] * limits.rest_passes

    def _folder(self, condition: Condition) -> Path | None:
        if condition.vector == "none":
            return None
        layer = int(condition.layer)
        vector = self.vectors[condition.concept][layer]
        if condition.vector == "random":
            vector = matched_random(vector, [self.study.injection.seed, condition.concept, layer])
        return self.reader.store.injection(condition.strength * vector, self.sites[layer])

    def _add(self, condition: Condition, asked: Asked, advance: Advance) -> list[float]:
        """The answer mass of each pass."""
        folder, rows = self._folder(condition), []
        name = f"layer {condition.layer} at strength {condition.strength:g}" if folder else "with nothing injected"
        self.reader.read(name, folder, asked, advance)
        for (_, items), reads in zip(asked, self.record.reads(folder, asked), strict=True):
            rows += [_row(condition, item, read) for item, read in zip(items, reads, strict=True)]
        if folder:
            rows[-1]["rest_after"] = self.study.limits.rest_passes
            length = float(torch.linalg.vector_norm(store.load_vector(folder)[1]))
            rows = [row | {"length": length} for row in rows]
        self.record.add("injection", rows, (item.prompt for _, items in asked for item in items))
        return [row["answer_mass"] for row in rows]


def _row(condition: Condition, item: Item, read: Read) -> Row:
    """`p` is of yes, of the row's word, or of the whole sentence. `log_odds` sets it against the other answers."""
    answers, word = item.prompt.answers, item.columns["word"]
    row = {**vars(condition), **item.columns, "answer_mass": read.mass, "prompt": item.prompt.id}
    row["concept"] = condition.concept or word
    if len(answers) == 1:
        return row | {"p": read.mass}
    target = 1 if len(answers) == 2 else answers.index(word)
    logs = np.log(np.maximum(read.probabilities, LEAST))
    return row | {"p": read.probabilities[target], "log_odds": logs[target] - np.delete(logs, target).mean()}
