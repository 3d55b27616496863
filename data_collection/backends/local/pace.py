"""How long this machine takes over a model's arithmetic, from a second's measurement on random numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any

import torch

from selfother_stats.data_collection.backends.local.layers import EXPERT, layers_of
from selfother_stats.data_collection.backends.local.products import product
from selfother_stats.data_collection.backends.local.weights import device_of
from selfother_stats.study.schema import Study

ROWS, REPEATS, MOST_WIDTH = 512, 5, 4096
OUTSIDE_PRODUCTS = 600
"""Attention, norms and the like take a layer about as long as if its width were greater by so much."""


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    token: float
    """To go forward through every layer. Going back, with LoRA, takes as long again."""
    logits: float
    """For one token."""
    widening: float
    """Of every layer's weights, once."""


def pace_of(study: Study, skeleton: Any) -> Pace:
    head, device = skeleton.get_output_embeddings().weight, device_of(study.compute)
    width = min(head.shape[1], MOST_WIDTH)
    rows, weight = torch.ones(ROWS, width, device=device), torch.ones(3 * width, width, device=device)
    narrow = weight.bfloat16()
    a_weight = _seconds(lambda: product(rows, weight)) / (ROWS * weight.numel())
    is_widened = study.model.dtype != "float32" or study.model.quantisation
    widened = _seconds(narrow.float) / weight.numel() if is_widened else 0.0

    config = skeleton.config.get_text_config()
    experts = getattr(config, "num_experts", None) or getattr(config, "num_local_experts", None) or 1
    routed = (getattr(config, "num_experts_per_tok", None) or experts) / experts
    named = [each for layer in layers_of(skeleton) or [skeleton] for each in layer.named_parameters(prefix="layer")]
    active = sum(values.numel() * (routed if EXPERT.search(name) else 1) for name, values in named)
    token = a_weight * active * (1 + OUTSIDE_PRODUCTS / head.shape[1])
    return Pace(token, a_weight * head.numel(), widened * sum(values.numel() for _, values in named))


def _seconds(work: Callable[[], Any]) -> float:
    times = []
    for _ in range(REPEATS):
        start = perf_counter()
        float(work()[0, 0])  # which waits for a GPU
        times.append(perf_counter() - start)
    return median(times)
