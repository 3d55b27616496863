"""The supervised and DPO losses. Both are on the answer's tokens only, and averaged over examples.

A batch that does not fit a pack takes several, whose gradients add up to the batch's own.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from selfother_stats.data_collection.backends.local.chat import Continuation
from selfother_stats.data_collection.backends.local.passes import Passes
from selfother_stats.data_collection.backends.local.token_tree import Group, packed, scored
from selfother_stats.data_collection.training.frozen import Frozen

Preference = tuple[Continuation, Continuation]
"""The chosen and the rejected answer to one prompt."""


def answer_scores(
    passes: Passes, groups: Sequence[Group], frozen: Frozen | None = None
) -> Iterator[tuple[list[Group], Any]]:
    """For a pack of groups at a time, the log-probability of each answer: a row for each group."""
    for some in packed(groups, 0 if passes.path == "plain" else passes.pack_tokens):
        answers = [each for group in some for each in group]
        steps = scored(answers, complete=False)
        nodes, rows = np.unique(steps.nodes, return_inverse=True)
        picked = passes.whole(steps.tree, nodes, frozen.under(answers) if frozen else None)[rows, steps.tokens]
        parts = picked.split(np.bincount(steps.owners).tolist())
        yield some, torch.stack([part.sum() for part in parts]).view(len(some), -1)


def supervised_losses(passes: Passes, batch: Sequence[Continuation], frozen: Frozen | None) -> Iterator[Any]:
    """Each example's loss, a pack at a time. A mean over tokens would weigh answers by their lengths."""
    for _, scores in answer_scores(passes, [(each,) for each in batch], frozen):
        yield -scores[:, 0]


def margins(
    passes: Passes, batch: Sequence[Preference], frozen: Frozen | None
) -> Iterator[tuple[list[Preference], Any]]:
    """Chosen less rejected log-probability."""
    for some, scores in answer_scores(passes, batch, frozen):
        yield some, scores[:, 0] - scores[:, 1]


def dpo_losses(
    passes: Passes, batch: Sequence[Preference], reference: dict[Preference, float], beta: float, frozen: Frozen | None
) -> Iterator[Any]:
    """`reference` holds the untrained model's margins."""
    for some, margin in margins(passes, batch, frozen):
        yield -torch.nn.functional.logsigmoid(beta * (margin - margin.new_tensor([reference[pair] for pair in some])))
