"""LoRA fine-tuning, supervised or by DPO."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from selfother_stats._errors import InputError
from selfother_stats.data_collection import losses
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.lora import attach_lora, detach
from selfother_stats.materials.prompts import Example
from selfother_stats.study.schema import Training

Batches = Sequence[Sequence[Example]]
Losses = Callable[[Sequence[Example]], Iterator[Any]]
"""A batch's losses, one for each example, a pack at a time."""
Step = dict[str, float]


def supervised(base: LanguageModel) -> Losses:
    return lambda batch: losses.supervised_losses(
        base.passes, [base.chat.example(each.prompt, each.answer) for each in batch]
    )


def dpo(base: LanguageModel, batches: Batches, beta: float) -> Losses:
    """The reference is scored here, before any adapter is attached, so it can only be the untrained model."""
    reference: dict[losses.Preference, float] = {}

    def pair(each: Example) -> losses.Preference:
        return base.chat.example(each.prompt, each.answer), base.chat.example(each.prompt, each.swapped().answer)

    def refer(batch: Sequence[Example]) -> None:
        for some, margin in losses.margins(base.passes, [each for each in map(pair, batch) if each not in reference]):
            reference.update(zip(some, margin.tolist(), strict=True))

    with torch.no_grad():
        for batch in batches:
            base.passes.within_memory(partial(refer, batch))
    return lambda batch: losses.dpo_losses(base.passes, list(map(pair, batch)), reference, beta)


def gradient(weights: list[Any], batch: Sequence[Example], of: Losses) -> float:
    """Set the weights' gradients to those of the batch's mean loss, and return that loss."""
    total = 0.0
    for weight in weights:
        weight.grad = None
    for some in of(batch):
        loss = some.sum() / len(batch)
        loss.backward()
        total += loss.item()
    return total


def descend(
    base: LanguageModel, weights: list[Any], batches: Batches, of: Losses, rate: float, clip: float
) -> Iterator[Step]:
    optimiser = torch.optim.AdamW(weights, lr=rate, weight_decay=0.0, fused=True)
    for step, batch in enumerate(batches, start=1):
        value = base.passes.within_memory(partial(gradient, weights, batch, of))
        norm = float(torch.nn.utils.clip_grad_norm_(weights, clip))
        if not math.isfinite(value + norm):
            raise InputError(f"Training diverged at step {step}. Lower the learning_rate.")
        optimiser.step()
        yield {"step": step, "loss": value, "grad_norm": norm}


@contextmanager
def training(
    base: LanguageModel, batches: Batches, settings: Training, seed: int, dpo_beta: float | None = None
) -> Iterator[tuple[Any, Iterator[Step]]]:
    """A fresh adapter on the model, and the steps that train it."""
    of = supervised(base) if dpo_beta is None else dpo(base, batches, dpo_beta)
    model = attach_lora(base.model, settings, seed)
    try:
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        yield model, descend(base, weights, batches, of, settings.learning_rate, settings.max_grad_norm)
    finally:
        detach(model)
