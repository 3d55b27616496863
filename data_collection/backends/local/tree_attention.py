"""Attention over a pack of the token tree, at a cost that is linear in its length.

A run of consecutive nodes attends only to itself and to its first node's ancestors. So a pack is cut into blocks, and
each block gets just those keys. The keys of the next pack's ancestors are kept for it, so no node is computed twice.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface

from selfother_stats.data_collection.backends.local.token_tree import Tree

NAME = "selfother_tree"
BLOCK = 32
UNSUPPORTED = ("softcap", "s_aux", "position_bias")
Past = dict[Any, tuple[Any, Any]]
"""For each attention module, the keys and values of a pack's ancestors."""


@dataclass
class Blocks:
    """Indices are into the pack's ancestors followed by its nodes."""

    keys: Any
    mask: Any
    carried: Any
    past: Past
    future: Past = field(default_factory=dict)
    masks: dict[Any, Any] = field(default_factory=dict)


def blocks_of(tree: Tree, pack: range, past: Past) -> Blocks:
    nodes = np.concatenate([tree.ancestors(pack.start), pack])
    firsts = pack[::BLOCK]
    # The last block is filled up with its last node, and a block's keys with ones that nothing sees.
    queries = np.minimum(np.add.outer(firsts, range(BLOCK)), pack[-1])
    above = [np.concatenate([tree.ancestors(first), range(first, min(first + BLOCK, pack.stop))]) for first in firsts]
    width = -(-max(map(len, above)) // 16) * 16
    keys = np.stack([np.pad(each, (0, width - len(each)), mode="edge") for each in above])
    real = np.arange(width) < np.array([len(each) for each in above])[:, None, None]
    mask = torch.from_numpy(np.where(tree.sees(queries, keys) & real, 0, -np.inf))[:, None].float()
    carried = tree.ancestors(pack.stop)
    return Blocks(torch.from_numpy(nodes.searchsorted(keys)), mask, torch.from_numpy(nodes.searchsorted(carried)), past)


def _attend(module: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any) -> tuple[Any, None]:
    if (blocks := options.pop("tree_blocks", None)) is None:
        ordinary: Callable[..., tuple[Any, None]] = AttentionInterface()["sdpa"]
        return ordinary(module, query, key, value, mask, **options)
    if any(options.get(name) is not None for name in UNSUPPORTED):
        raise ValueError("this attention has terms that the tree's does not")
    (_, heads, length, _), shared, count = query.shape, key.shape[1], len(blocks.keys)
    if (layout := (query.device, heads // shared)) not in blocks.masks:
        wide = blocks.mask.repeat_interleave(heads // shared, dim=2)
        blocks.masks[layout] = [each.to(query.device) for each in (blocks.keys.ravel(), blocks.carried, wide)]
    keys, carried, mask = blocks.masks[layout]

    pair = [each[0].transpose(0, 1) for each in (key, value)]
    if blocks.past:
        pair = [torch.cat(parts) for parts in zip(blocks.past[module], pair, strict=True)]
    blocks.future[module] = pair[0].detach()[carried], pair[1].detach()[carried]
    key, value = (each.index_select(0, keys).unflatten(0, (count, -1)).transpose(1, 2) for each in pair)
    # Heads that share their keys become further queries of one head, so the keys need no copies.
    query = torch.nn.functional.pad(query[0].transpose(0, 1), (0, 0, 0, 0, 0, count * BLOCK - length))
    query = query.reshape(count, BLOCK, shared, heads // shared, -1).transpose(1, 2).flatten(2, 3)
    mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value, mask, scale=options.get("scaling"))
    mixed = mixed.unflatten(2, (BLOCK, -1)).transpose(1, 2).reshape(1, count * BLOCK, heads, -1)
    return mixed[:, :length], None


def install(model: Any) -> bool:
    """Whether the model now takes `tree_blocks`. Without them, it attends as before."""
    config = model.config.get_text_config()
    if config._attn_implementation != "sdpa" or not getattr(model, "_supports_attention_backend", False):
        return False
    AttentionInterface.register(NAME, _attend)
    AttentionMaskInterface.register(NAME, AttentionMaskInterface()["sdpa"])
    config._attn_implementation = NAME
    return True
