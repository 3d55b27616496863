"""Find the fastest way through a model that gives what its plain forward pass gives."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from selfother_stats.core.errors import InputError
from selfother_stats.data_collection.backends.local import tree_attention
from selfother_stats.data_collection.backends.local.cached_walk import cache_argument
from selfother_stats.data_collection.backends.local.chat import Chat
from selfother_stats.data_collection.backends.local.layers import layers_of, sliding_window
from selfother_stats.data_collection.backends.local.passes import Lower, Passes, Path, is_out_of_memory
from selfother_stats.data_collection.backends.local.token_tree import grow
from selfother_stats.materials.prompts import Example, Prompt

TOLERANCE = 1e-3
"""How far log-probabilities may differ between two paths by rounding alone."""
COMPARED = 8


@dataclass(frozen=True)
class Choice:
    path: Path
    shares_layers: bool = False
    """Whether the layers below an adapter can be skipped, given their output."""
    reason: str | None = None
    """Why only plain passes will do."""
    caches: bool = False
    """Whether reads can then share their prefixes through the model's cache."""


def sample_of(prompts: Sequence[Prompt]) -> list[Prompt]:
    """The longest prompt, and a spread of others."""
    by_length = sorted(
        prompts, key=lambda prompt: len(f"{prompt.history}{prompt.text}{prompt.prefill}{max(prompt.answers, key=len)}")
    )
    return [replace(prompt, injected="") for prompt in by_length[:: -max(1, len(by_length) // 8)]]


@torch.no_grad()
def choose_path(
    model: Any, chat: Chat, prompts: Sequence[Prompt], examples: Sequence[Example], pack_tokens: int
) -> Choice:
    """Compare a tree of several packs with the model's own passes over its longest and its last sequence."""
    sequences = [answer[0].tokens for prompt in sample_of(prompts) for answer in chat.spellings(prompt)[:2]]
    longest = max(sequences, key=len)
    reach = max([len(longest), *(len(chat.trained(each).tokens) for each in examples)])
    config = model.config.get_text_config()
    if reach > (getattr(config, "max_position_embeddings", None) or reach):
        raise InputError(f"A prompt has {reach} tokens, more than the model's {config.max_position_embeddings}.")
    tree, paths = grow(sequences, [-COMPARED] * len(sequences))
    expected: dict[int, Any] = {}
    for tokens in dict.fromkeys([longest, max(sequences)]):
        logits = model(torch.tensor([tokens], device=model.device), use_cache=False).logits[0, -COMPARED:]
        expected |= dict(zip(paths[sequences.index(tokens)], logits.float().log_softmax(-1).cpu(), strict=True))
    wanted = np.array(sorted(expected))
    plain = torch.stack([expected[node] for node in wanted])

    def problem(path: Path, lower: Lower | None = None) -> str | None:
        found: dict[int, Any] = {}
        passes = Passes(model, path, max(1, min(pack_tokens, len(tree) // 2)), caches=path == "plain")
        if error := _refusal(
            lambda: passes.read(
                tree, wanted, lambda nodes, logs: found.update(zip(nodes, logs.cpu(), strict=True)), lower
            )
        ):
            return f"it does not accept the tree's mask ({error})"
        # The change in log-probability that a token drawn from the model would see.
        gaps = (plain - torch.stack([found[node] for node in wanted])).abs()
        gap = float(torch.where(plain.isfinite(), plain.exp() * gaps, 0).sum(dim=1).max())
        return None if gap <= TOLERANCE else f"packed and plain log-probabilities differ by {gap:.2g}"

    is_windowed = 0 < (getattr(config, "sliding_window", None) or 0) < 2 * reach
    lower = Lower(depth - 1) if (depth := len(layers_of(model))) > 1 else None
    if not (reason := _against_a_tree(model, is_windowed)) and not is_windowed and tree_attention.install(model):
        if not problem("blocks", lower):
            return Choice("blocks", shares_layers=bool(lower) and not problem("blocks", lower))
        config._attn_implementation = "sdpa"
    if reason := reason or problem("mask"):
        return Choice("plain", reason=reason, caches=bool(cache_argument(model)) and not problem("plain"))
    return Choice("mask")


def _against_a_tree(model: Any, is_windowed: bool) -> str | None:
    """These are wrong in principle, even where the error is too small to show on these prompts."""
    config = model.config.get_text_config()
    if any(kind not in ("full_attention", "sliding_attention") for kind in getattr(config, "layer_types", None) or ()):
        return "some of its layers are not ordinary attention"
    if "position_ids" not in inspect.signature(type(model).forward).parameters or getattr(config, "alibi", False):
        return "it takes a token's position from its place in the sequence"
    if getattr(config, "attention_layers", None) or (is_windowed and not sliding_window(model)):
        return "its attention window is about as short as a prompt"
    return None


def _refusal(work: Callable[[], None]) -> str | None:
    try:
        work()
    except (RuntimeError, ValueError, TypeError, LookupError, AttributeError) as error:
        if is_out_of_memory(error):
            raise
        return type(error).__name__
    return None
