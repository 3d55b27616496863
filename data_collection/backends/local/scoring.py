"""Exact reads: the probability of each whole allowed answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import logsumexp

from selfother_stats.core.errors import Diverged
from selfother_stats.data_collection.backends.local.chat import Chat
from selfother_stats.data_collection.backends.local.passes import Lower, Passes
from selfother_stats.data_collection.backends.local.token_tree import END, Scored, scored
from selfother_stats.experiments.plan import Read
from selfother_stats.materials.prompts import Prompt

ANSWERS_A_TREE = 1024
"""Prompts are tokenised a tree at a time, so that memory does not grow with their number."""
SHARED_BYTES = 2**29
"""The most that the states of shared lower layers may take, for one list of prompts or of training examples."""


@dataclass
class _Part:
    prompts: list[int]
    steps: Scored
    spellings: np.ndarray
    """How many each answer has."""
    lower: Lower | None = None


class Questionnaire:
    """Prompts, tokenised once, to be put to any number of adapters."""

    def __init__(self, chat: Chat, prompts: Sequence[Prompt]) -> None:
        self.chat, self.prompts = chat, prompts
        order = sorted(range(len(prompts)), key=lambda at: (prompts[at].history, prompts[at].text))
        tree_of = np.cumsum([len(prompts[at].answers) for at in order]) // ANSWERS_A_TREE
        self.parts = [self._part(some.tolist()) for some in np.split(order, np.flatnonzero(np.diff(tree_of)) + 1)]
        self.tokens = sum(len(part.steps.tree) for part in self.parts)

    def _part(self, some: list[int]) -> _Part:
        answers = [answer for at in some for answer in self.chat.spellings(self.prompts[at])]
        steps = scored([spelling for answer in answers for spelling in answer], complete=True)
        return _Part(some, steps, np.array(list(map(len, answers))))

    def read(self, passes: Passes, advance: Callable[[float], None] = lambda share: None, same: int = 0) -> list[Read]:
        """The first `same` layers are the base model's, so their work may be kept for the next adapter."""
        ends = word_ends(self.chat, passes.model)
        reads: dict[int, Read] = {}
        room = shared_tokens(passes.model)
        for part in self.parts:
            room -= len(part.steps.tree)
            if not same or room < 0:
                part.lower = None
            elif not part.lower or part.lower.layer != same:
                part.lower = Lower(same)
            values = step_scores(passes, part.steps, ends, part.lower, lambda tokens: advance(tokens / self.tokens))
            scores = np.bincount(part.steps.owners, values)
            answers = np.logaddexp.reduceat(scores, np.cumsum(part.spellings) - part.spellings)
            cuts = np.cumsum([len(self.prompts[at].answers) for at in part.prompts])[:-1]
            for at, logs in zip(part.prompts, np.split(answers, cuts), strict=True):
                reads[at] = _read(self.prompts[at], logs)
        return [reads[at] for at in range(len(reads))]


def shared_tokens(model: Any) -> int:
    """How many tokens' states fit in `SHARED_BYTES`."""
    return int(SHARED_BYTES // (model.get_output_embeddings().weight.shape[1] * torch.float32.itemsize))


def word_ends(chat: Chat, model: Any) -> Any:
    """1 for each token that does not continue a word, and 0 for the others."""
    head = model.get_output_embeddings().weight
    ends = torch.ones(len(head), device=head.device)
    ends[[token for token in chat.word_continuers if token < len(ends)]] = 0
    return ends


def step_scores(
    passes: Passes,
    steps: Scored,
    ends: Any,
    lower: Lower | None = None,
    advance: Callable[[float], None] = lambda _: None,
) -> np.ndarray:
    """The log-probability of each step."""
    values, wanted = np.zeros(len(steps.nodes)), np.unique(steps.nodes)

    def use(nodes: np.ndarray, logs: Any) -> None:
        here = np.flatnonzero(np.isin(steps.nodes, nodes))
        rows, tokens = nodes.searchsorted(steps.nodes[here]), steps.tokens[here]
        following = logs[rows, tokens].cpu().numpy()
        ended = torch.mv(logs.exp_(), ends.to(logs.device)).log().cpu().numpy()
        values[here] = np.where(tokens == END, ended[rows], following)
        advance(len(steps.tree) * len(nodes) / len(wanted))

    passes.read(steps.tree, wanted, use, lower)
    return values


def _read(prompt: Prompt, logs: np.ndarray) -> Read:
    if not np.isfinite(total := logsumexp(logs)):
        raise Diverged(
            f"The model gave no finite probability to any answer of {prompt.text!r}. "
            "Try model.dtype: float32, or a lower training.learning_rate."
        )
    return Read(probabilities=np.exp(logs - total).tolist(), mass=min(float(np.exp(total)), 1.0))
