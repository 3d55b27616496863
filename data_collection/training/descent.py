"""LoRA fine-tuning, supervised or by DPO."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from selfother_stats.core.errors import Diverged
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.lora import attach_lora, detach
from selfother_stats.data_collection.backends.local.widening import tensor_floats
from selfother_stats.data_collection.training import losses
from selfother_stats.data_collection.training.frozen import Frozen
from selfother_stats.materials.prompts import Example
from selfother_stats.study.schema import Training

Batches = Sequence[Sequence[Example]]
Losses = Callable[[Sequence[Example]], Iterator[Any]]
"""A batch's losses, one for each example, a pack at a time."""
Figures = dict[str, float]
"""Of one step."""
Schedule = Callable[[int], float]
"""The share of the learning rate at each step, counted from 1."""


def constant(step: int) -> float:
    return 1.0


def supervised(base: LanguageModel, frozen: Frozen | None = None) -> Losses:
    return lambda batch: losses.supervised_losses(base.passes, list(map(base.chat.trained, batch)), frozen)


def dpo(base: LanguageModel, batches: Batches, beta: float, frozen: Frozen | None = None) -> Losses:
    """The reference is scored here, before any adapter is attached, so it can only be the untrained model."""
    reference: dict[losses.Preference, float] = {}

    def pair(each: Example) -> losses.Preference:
        return base.chat.trained(each), base.chat.trained(each.swapped())

    def refer(batch: Sequence[Example]) -> None:
        unscored = [each for each in map(pair, batch) if each not in reference]
        for some, margin in losses.margins(base.passes, unscored, frozen):
            reference.update(zip(some, margin.tolist(), strict=True))

    with torch.no_grad():
        for batch in batches:
            base.passes.within_memory(partial(refer, batch))
    return lambda batch: losses.dpo_losses(base.passes, list(map(pair, batch)), reference, beta, frozen)


def gradient(weights: list[Any], batch: Sequence[Example], of: Losses, cap: float | None = None) -> Any:
    """Set the weights' gradients to those of the batch's mean loss, and return each example's loss.

    An example above `cap` is weighted down to it. Cutting its loss off there would leave it no gradient at all.
    """
    found = []
    for weight in weights:
        weight.grad = None
    for some in of(batch):
        found.append(some.detach())
        weighted = some if cap is None else some * cap / found[-1].clamp(min=cap)
        (weighted.sum() / len(batch)).backward()
    return torch.cat(found)


def descend(
    base: LanguageModel,
    weights: list[Any],
    batches: Batches,
    of: Losses,
    rate: float,
    clip: float,
    schedule: Schedule = constant,
) -> Iterator[Figures]:
    """The last step has `stopped` if the study's limit ended the run there."""
    optimiser, limits = torch.optim.AdamW(weights, lr=rate, weight_decay=0.0, fused=True), base.study.limits
    before, stretch = None, 0
    for number, batch in enumerate(batches, start=1):
        with tensor_floats(base.device_type == "cuda" and base.study.model.dtype == "bfloat16"):
            each = base.passes.within_memory(partial(gradient, weights, batch, of, limits.loss_cap))
        loss, norm = float(each.mean()), float(torch.nn.utils.clip_grad_norm_(weights, clip))
        if not math.isfinite(loss + norm):
            raise Diverged(f"Training diverged at step {number}. Lower the learning_rate.")
        optimiser.param_groups[0]["lr"] = rate * schedule(number)
        optimiser.step()
        step = {"step": number, "loss": loss, "grad_norm": norm}
        step["capped"] = float((each > (limits.loss_cap or math.inf)).float().mean())
        # An expert that no token went to has no gradient.
        parts = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
        direction = torch.nn.functional.normalize(
            torch.cat([x.ravel().to(each.device) for x in parts]), dim=0, eps=1e-30
        )
        if before is not None:
            step["grad_cosine"] = float(direction @ before)
        before, stretch = direction, stretch + 1 if limits.is_extreme(loss, norm) else 0
        if limits.passed(stretch) and number < len(batches):
            yield step | {"stopped": True}
            return
        yield step


@contextmanager
def training(
    base: LanguageModel,
    batches: Batches,
    settings: Training,
    seed: int,
    dpo_beta: float | None = None,
    frozen: Frozen | None = None,
) -> Iterator[tuple[Any, Iterator[Figures]]]:
    """A fresh adapter on the model, and the steps that train it."""
    of = supervised(base, frozen) if dpo_beta is None else dpo(base, batches, dpo_beta, frozen)
    model = attach_lora(base.model, settings, seed)
    try:
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        yield model, descend(base, weights, batches, of, settings.learning_rate, settings.max_grad_norm)
    finally:
        detach(model)
