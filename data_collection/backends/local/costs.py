"""What a study will take, from the model's configuration and tokenizer alone."""

import math
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

import torch

from selfother_stats.data_collection.backends.backend import Cost
from selfother_stats.data_collection.backends.local.layers import layers_of, linear_sizes, steering_site
from selfother_stats.data_collection.backends.local.lora import attach_lora
from selfother_stats.data_collection.backends.local.scoring import Questionnaire
from selfother_stats.data_collection.backends.local.source import open_source
from selfother_stats.data_collection.backends.local.token_tree import packed, scored
from selfother_stats.materials.behaviour import contagion_items, study_items
from selfother_stats.materials.content_cue import cue_size
from selfother_stats.materials.examples import batches
from selfother_stats.materials.prompts import ADAPTER_TABLES, Item
from selfother_stats.materials.runs import Run, plan_runs, runs_by_task
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.schema import Study

GB = 1e9
NF4_BYTES = 0.516
"""Four bits, and the doubly quantised scale of each block of 64."""
SCORED_SHARE = 0.4
"""Of a pack's tokens, at most about so many need logits."""
COUNTED_STEPS = 256
"""The tokens of a longer run are reckoned from its first so many steps."""
BYTES_A_ROW = 250
"""In the stored reads and the trials together."""


def costs(study: Study) -> list[Cost]:
    wording = load_wording(study)
    source, runs, limit = open_source(study), plan_runs(study), study.compute.pack_tokens
    chat, model = source.chat, source.skeleton
    adapters = sum(len(run.checkpoints) for run in runs) + len(study.adapters)
    contagious = sum(len(run.checkpoints) for run in runs if run.regime == "contagion")
    lists: list[tuple[int, list[Item]]] = [
        (1 + adapters * (table in ADAPTER_TABLES), items) for table, items in study_items(study, wording).items()
    ]
    lists += [(contagious, items) for items in contagion_items(study, wording).values()] if contagious else []
    reads = sum(times * len(items) for times, items in lists)
    reads += cue_size(study, wording)
    exact = [(times, [item.prompt for item in items]) for times, items in lists if not items[0].prompt.sampling]
    read = sum(times * Questionnaire(chat, prompts).tokens for times, prompts in exact)
    written = sum(times * math.prod(x.prompt.sampling) for times, items in lists for x in items if x.prompt.sampling)

    @cache
    def packs(batch: tuple[Any, ...], paired: bool) -> list[int]:
        answers = [(each, each.swapped()) if paired else (each,) for each in batch]
        groups = [[chat.trained(one) for one in some] for some in answers]
        return [len(scored([one for group in some for one in group], False).tree) for some in packed(groups, limit)]

    def trains(run: Run) -> bool:
        return (run.regime, run.arm) != ("steering", "control")

    steps, tokens, longest = 0, 0.0, 0
    for run in filter(trains, runs):
        start = replace(run, checkpoints=(replace(run.checkpoints[-1], step=min(run.steps, COUNTED_STEPS)),))
        sizes = [size for batch in batches(start, study, wording) for size in packs(tuple(batch), run.regime == "dpo")]
        steps, tokens, longest = steps + run.steps, tokens + sum(sizes) * run.steps / start.steps, max(longest, *sizes)
    lora = sum(len(run.checkpoints) for run in runs if run.regime != "steering")
    if any(run.regime == "steering" for run in runs):
        steering_site(model, study.steering.layer, study.steering.site)
    trainable = _trainable(study, model) if lora else 0
    weights, reading, training = _memory(study, model, trainable, longest)
    return [
        Cost("Parameters", model.num_parameters()),
        *([Cost("Parameters trained", trainable, "in each adapter")] if trainable else []),
        Cost("Adapters", adapters),
        Cost("Independent tasks", len(runs_by_task(study)) + len(study.adapters), "the most jobs or shards that help"),
        Cost("Training steps", steps),
        Cost("Tokens trained", round(tokens), "shared prefixes counted once"),
        Cost("Prompts read", reads),
        Cost("Tokens read", read, "shared prefixes counted once"),
        *([Cost("Tokens sampled", written, "at most; a judge's work is not counted")] if written else []),
        Cost("Memory, weights", weights / GB, "GB"),
        Cost("Memory, peak", (weights + max(reading, training)) / GB, "GB on the devices together, roughly"),
        Cost("Disk, download", bool(source.commit) * model.num_parameters() * source.stored_dtype.itemsize / GB, "GB"),
        Cost("Disk, output", (4 * lora * trainable + BYTES_A_ROW * reads) / GB, "GB"),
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
