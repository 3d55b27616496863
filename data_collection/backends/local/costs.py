"""What a study will take, from the model's configuration and tokenizer alone."""

from copy import deepcopy
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch

from selfother_stats.core.errors import InputError
from selfother_stats.data_collection.backends.backend import READING_TIME, TRAINING_TIME, Cost
from selfother_stats.data_collection.backends.local.chat import Chat
from selfother_stats.data_collection.backends.local.layers import layers_of, linear_sizes, steering_site
from selfother_stats.data_collection.backends.local.lora import attach_lora
from selfother_stats.data_collection.backends.local.pace import pace_of
from selfother_stats.data_collection.backends.local.scoring import Questionnaire
from selfother_stats.data_collection.backends.local.source import open_source
from selfother_stats.data_collection.backends.local.token_tree import packed, scored
from selfother_stats.data_collection.backends.local.weights import device_name
from selfother_stats.data_collection.workload import Asking, Workload
from selfother_stats.materials.prompts import Example
from selfother_stats.study.schema import Study

GB = 1e9
NF4_BYTES = 0.516
"""Four bits, and the doubly quantised scale of each block of 64."""
SCORED_SHARE = 0.4
"""Of a pack's tokens, at most about so many need logits."""
BYTES_A_ROW = 250
"""In the stored reads and the trials together."""


class _Run(NamedTuple):
    block: tuple[str, str]
    """Runs with the same one have the same prompts."""
    tokens: float
    scored: float
    passes: float
    longest: int


def costs(study: Study) -> list[Cost]:
    work, source = Workload(study), open_source(study)
    model = source.skeleton
    askings = [(each, Questionnaire(source.chat, each.prompts)) for each in work.exact]
    runs = _runs(work, source.chat)
    lora = sum(len(run.checkpoints) for run in work.runs if run.regime != "steering")
    if any(run.regime == "steering" for run in work.runs):
        steering_site(model, study.steering.layer, study.steering.site)
    trainable = _trainable(study, model) if lora else 0
    weights, reading, training = _memory(study, model, trainable, max((run.longest for run in runs), default=0))
    read = sum(each.times * asked.tokens for each, asked in askings)
    return [
        Cost("Parameters", model.num_parameters()),
        *([Cost("Parameters trained", trainable, "in each adapter")] if trainable else []),
        *work.counts(sum(run.tokens for run in runs), read, "shared prefixes counted once"),
        *_times(study, model, runs, askings),
        Cost("Memory, weights", weights / GB, "GB"),
        Cost("Memory, peak", (weights + max(reading, training)) / GB, "GB on the devices together, roughly"),
        Cost("Disk, download", bool(source.commit) * model.num_parameters() * source.stored_dtype.itemsize / GB, "GB"),
        Cost("Disk, output", (4 * lora * trainable + BYTES_A_ROW * work.reads) / GB, "GB"),
    ]


def _runs(work: Workload, chat: Chat) -> list[_Run]:
    @cache
    def packs(batch: tuple[Example, ...], paired: bool) -> list[tuple[int, int]]:
        """Of each, its tokens and how many of those are scored."""
        answers = [(each, each.swapped()) if paired else (each,) for each in batch]
        groups = [[chat.trained(one) for one in some] for some in answers]
        found = packed(groups, work.study.compute.pack_tokens)
        trees = (scored([one for group in some for one in group], False) for some in found)
        return [(len(each.tree), len(each.nodes)) for each in trees]

    runs = []
    for run in work.trained:
        steps, times = work.first_steps(run)
        sizes, rows = zip(*(each for step in steps for each in packs(tuple(step), run.regime == "dpo")), strict=True)
        runs.append(
            _Run((run.regime, run.block), sum(sizes) * times, sum(rows) * times, len(sizes) * times, max(sizes))
        )
    return runs


def _times(study: Study, model: Any, runs: list[_Run], askings: list[tuple[Asking, Questionnaire]]) -> list[Cost]:
    """None is given for a device that this machine lacks. Sampling free replies is not counted."""
    try:
        pace = pace_of(study, model)
    except InputError:
        return []
    is_lora = not study.listed and "steering" not in study.design.regimes
    frozen = min(study.training.layers, default=0) / max(len(layers_of(model)), 1) if is_lora else 0
    a_read = pace.token + pace.widening / study.compute.pack_tokens

    training = sum({run.block: run.tokens for run in runs}.values()) * frozen * a_read
    for run in runs:
        training += 2 * (1 - frozen) * (run.tokens * pace.token + run.passes * pace.widening)
        training += 2 * run.scored * pace.logits
    reading = 0.0
    for each, asked in askings:
        whole = each.times - frozen * max(each.adapters - 1, 0)
        rows = sum(len(np.unique(part.steps.nodes)) for part in asked.parts)
        reading += whole * asked.tokens * a_read + each.times * rows * pace.logits
    where = f"hours on this machine's {device_name(study.compute)}, roughly"
    return [
        Cost(TRAINING_TIME, training / 3600, "hours"),
        Cost(READING_TIME, reading / 3600, "hours"),
        Cost("Time, in all", (training + reading) / 3600, where),
    ]


def _trainable(study: Study, model: Any) -> int:
    """Counted on a copy of the skeleton, so that it is what training will have."""
    with torch.device("meta"):
        adapted = attach_lora(deepcopy(model), study.training, seed=0)
    return sum(weight.numel() for weight in adapted.parameters() if weight.requires_grad)


def _memory(study: Study, model: Any, trainable: int, longest: int) -> tuple[float, float, float]:
    """Bytes of the weights, and what reading and training each add to them."""
    size, config = getattr(torch, study.model.dtype).itemsize, model.config.get_text_config()
    sizes, head = linear_sizes(model), model.get_output_embeddings().weight
    weights, widened = model.num_parameters() * size, 0
    if study.model.quantisation:
        weights -= sum(a * b for a, b in sizes.values()) * (size - NF4_BYTES)
    if size < 4:  # all but the layers is kept in float32, and one layer at a time is widened to it
        layers = [sum(each.numel() for each in layer.parameters()) for layer in layers_of(model)]
        weights += (model.num_parameters() - sum(layers)) * (4 - size)
        widened = 4 * max(layers, default=0)
    # For the backward pass, about each input and output of each linear map is kept.
    a_token, depth = 4 * sum(a + b for a, b in sizes.values()), config.num_hidden_layers
    reading = study.compute.pack_tokens * (a_token / depth + SCORED_SHARE * 2 * 4 * len(head)) + 4 * trainable
    if study.compute.checkpointing == "always":
        a_token = a_token / depth + depth * head.shape[1] * 4
    return weights, widened + reading, widened + longest * a_token + 4 * 4 * trainable
