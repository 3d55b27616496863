"""Forward passes over a token tree, a pack at a time, in as little work and memory as the model allows."""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint

from selfother_stats.core.errors import InputError
from selfother_stats.core.progress import log
from selfother_stats.data_collection.backends.local import cached_walk
from selfother_stats.data_collection.backends.local.cached_walk import TOKENS_A_ROW, Batch, batches_after
from selfother_stats.data_collection.backends.local.hooks import editing, editing_input, replacing
from selfother_stats.data_collection.backends.local.layers import layers_of, mlp_of, sliding_window
from selfother_stats.data_collection.backends.local.token_tree import Tree
from selfother_stats.data_collection.backends.local.tree_attention import Past, blocks_of
from selfother_stats.data_collection.backends.local.widening import saving_narrow

Path = Literal["blocks", "mask", "plain"]
"""Fastest first: the tree's own attention; the model's attention under a mask; one plain sequence at a time."""
LEAST_PACK = 16
T = TypeVar("T")


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an exception for it."""
    words = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(each in str(error) for each in words)
    )


@contextmanager
def naming_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            "The device ran out of memory, and smaller packs cannot help. Set model.dtype: bfloat16, "
            "model.quantisation: nf4 or compute.device_map, or use a larger device; then run again."
        ) from None


@dataclass
class Lower:
    """A tree's hidden states on entering `layer`. Adapters that change nothing below that layer can share them."""

    layer: int
    states: Any = None


class Passes:
    def __init__(
        self, model: Any, path: Path, pack_tokens: int, checkpointing: bool = False, caches: bool = False
    ) -> None:
        """peft adapts a model in place, so these passes see whichever adapter is on it.

        With `caches`, reads on the plain path share their prefixes through the model's own cache.
        """
        self.caches, self.window = caches, sliding_window(model)
        self.model, self.path, self.checkpointing, self._largest = model, path, checkpointing, pack_tokens
        self._packs = {True: pack_tokens, False: pack_tokens}
        self.layers = layers_of(model)
        self.marks: np.ndarray | None = None
        self.nodes = np.arange(0)
        """Of the pass that is under way: for each row of the hidden states, its node, and whether it is injected."""

    @property
    def pack_tokens(self) -> int:
        """A pass with gradients takes far more memory, so those and the others each have their own."""
        return self._packs[torch.is_grad_enabled()]

    @property
    def reading_tokens(self) -> int:
        return self._packs[False]

    def within_memory(self, work: Callable[[], T]) -> T:
        """Try `work` again with half the pack for as long as it runs out of memory, and at last with checkpointing."""
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not (is_out_of_memory(error) and self._economise()):
                    raise
            gc.collect()
            torch.cuda.empty_cache()

    def _economise(self) -> bool:
        if (self.path != "plain" or (self.caches and not torch.is_grad_enabled())) and self.pack_tokens > LEAST_PACK:
            self._packs[torch.is_grad_enabled()] = max(self.pack_tokens // 2, LEAST_PACK)
            log.info(f"Out of memory. Going on with packs of {self.pack_tokens} tokens.")
            return True
        if torch.is_grad_enabled() and not self.checkpointing:
            self.checkpointing, self._packs[True] = True, self._largest
            log.info("Out of memory. Going on with gradient checkpointing.")
            return True
        return False

    def pack_from(self, tree: Tree, start: int, limit: int) -> range:
        if self.path == "plain":
            return range(start, tree.chain_end(start))
        packs = -((start - len(tree)) // limit)  # of equal size, as a short last one would cost as much
        return range(start, start - (start - len(tree)) // packs)

    def read(
        self, tree: Tree, wanted: np.ndarray, use: Callable[[np.ndarray, Any], None], lower: Lower | None = None
    ) -> None:
        """As `sweep`, but in any order. Hooks that act at marked tokens need a sweep's single sequence."""
        if not self.caches or tree.marks.any():
            self.sweep(tree, wanted, use, lower)
            return
        is_wanted, waiting = np.isin(range(len(tree)), wanted), [batches_after(tree, None, None, self.reading_tokens)]
        with torch.no_grad():
            while waiting:
                if (batch := next(waiting[-1], None)) is None:
                    waiting.pop()
                elif done := self.within_memory(partial(self._in_halves, tree, batch, is_wanted, waiting)):
                    use(*done)

    def _in_halves(
        self, tree: Tree, batch: Batch, is_wanted: np.ndarray, waiting: list[Iterator[Batch]]
    ) -> tuple[np.ndarray, Any] | None:
        """Run a batch and queue what follows it. One that was planned before memory ran out is queued in halves."""
        if len(batch.nodes) > 1 and len(batch.nodes) * max(batch.nodes.shape[1], TOKENS_A_ROW) > self.reading_tokens:
            halves = (slice(0, None, 2), slice(1, None, 2))
            waiting.append(iter([Batch(batch.nodes[half], batch.parents[half], batch.cache) for half in halves]))
            return None
        nodes, logs, cache = cached_walk.run(self.model, tree, batch, is_wanted)
        waiting.append(batches_after(tree, batch.nodes[:, -1], cache, self.reading_tokens))
        return nodes, logs

    def sweep(
        self, tree: Tree, wanted: np.ndarray, use: Callable[[np.ndarray, Any], None], lower: Lower | None = None
    ) -> None:
        """For each pack, call `use` with its nodes among the sorted `wanted`, and their log-probabilities."""
        past: Past = {}
        states: list[Any] = []

        def next_pack(start: int) -> tuple[int, Past, list[Any]]:
            pack = self.pack_from(tree, start, self.pack_tokens)
            seen: list[Any] = []
            nodes = wanted[slice(*wanted.searchsorted([pack.start, pack.stop]))]
            with ExitStack() as stack:
                if lower:
                    self._share(lower, pack, seen.append, stack)
                logs, future = self._run(tree, pack, nodes, past, stack)
            use(nodes, logs)
            return pack.stop, future, seen

        start = 0
        with torch.no_grad():
            while start < len(tree):
                start, past, seen = self.within_memory(partial(next_pack, start))
                states += seen
        if lower and states:
            lower.states = torch.cat(states, dim=1)

    def _share(self, lower: Lower, pack: range, keep: Callable[[Any], None], stack: ExitStack) -> None:
        def entering(hidden: Any) -> Any:
            if lower.states is not None:
                return lower.states[:, pack.start : pack.stop].to(hidden, copy=True)
            keep(hidden.to("cpu", copy=True))
            return hidden

        stack.enter_context(editing_input(self.layers[lower.layer], entering))
        if lower.states is not None:
            _skip(self.layers[: lower.layer], stack)

    def entering(self, tree: Tree, layer: int) -> Lower:
        """The states of the whole tree as they enter a layer. That layer and those above it are not run."""
        lower = Lower(layer)
        with ExitStack() as stack:
            _skip(self.layers[layer:], stack)
            self.sweep(tree, np.arange(0), lambda *_: None, lower)
        return lower

    def whole(self, tree: Tree, wanted: np.ndarray, lower: Lower | None = None) -> Any:
        """The log-probabilities after each of the sorted `wanted`, with gradients. No pack builds on another."""
        found, start = [], 0
        while start < len(tree):
            pack = self.pack_from(tree, start, len(tree))
            with ExitStack() as stack:
                stack.enter_context(saving_narrow(self.model))
                for layer in self.layers if self._recomputes else ():
                    stack.enter_context(replacing(layer, partial(_checkpointed, layer.forward)))
                if lower:
                    self._share(lower, pack, lambda _: None, stack)
                found.append(self._run(tree, pack, wanted[(wanted >= start) & (wanted < pack.stop)], {}, stack)[0])
            start = pack.stop
        return torch.cat(found) if len(found) > 1 else found[0]

    @property
    def _recomputes(self) -> bool:
        return self.checkpointing and torch.is_grad_enabled()

    def _run(self, tree: Tree, pack: range, wanted: np.ndarray, past: Past, stack: ExitStack) -> tuple[Any, Past]:
        """Float32 log-probabilities of the token after each of `wanted`, and what the next pack needs of this one."""
        model, blocks = self.model, None
        self.nodes = np.array(pack) if self.path == "blocks" else np.concatenate([tree.ancestors(pack.start), pack])
        self.marks = tree.marks[self.nodes]
        on_device = partial(torch.as_tensor, device=model.device)
        inputs: dict[str, Any] = {"input_ids": on_device(tree.tokens[None, self.nodes]), "use_cache": False}
        # Indices stay on the CPU, where they serve a tensor on any device.
        rows = torch.from_numpy(self.nodes.searchsorted(wanted) if len(wanted) else np.zeros(1, int))
        if self.path != "plain":
            inputs["position_ids"] = on_device(tree.depths[None, self.nodes])
        if self.path == "blocks":
            blocks = blocks_of(tree, pack, past)
            inputs |= {"attention_mask": blocks.mask, "tree_blocks": blocks}
            if not self._recomputes:
                self._trim(rows, stack)
        elif self.path == "mask":
            inputs["attention_mask"] = self._mask(tree)
        with editing_input(model.get_output_embeddings(), lambda hidden: hidden[:, rows]):
            logits = model(**inputs).logits[0, : len(wanted)]
        return torch.log_softmax(logits.float(), dim=-1), blocks.future if blocks else {}

    def _mask(self, tree: Tree) -> Any:
        """Of a model with sliding windows, one for each kind of layer."""

        def additive(sees: np.ndarray) -> Any:
            mask = np.where(sees, 0, np.finfo(np.float32).min)[None, None].astype(np.float32)
            return torch.as_tensor(mask, device=self.model.device)

        sees, depths = tree.sees(self.nodes, self.nodes), tree.depths[self.nodes]
        if not self.window:
            return additive(sees)
        near = np.subtract.outer(depths, depths) < self.window
        return {"full_attention": additive(sees), "sliding_attention": additive(sees & near)}

    def _trim(self, rows: Any, stack: ExitStack) -> None:
        """Nothing attends to the last layer's output, so its feed-forward part is needed only at the scored rows."""
        if self.layers and (name := mlp_of(self.layers[-1])):
            mlp, length = self.layers[-1].get_submodule(name), len(self.nodes)

            def spread(some: Any) -> Any:
                return some.new_zeros(1, length, some.shape[-1]).index_copy(1, rows.to(some.device), some)

            stack.enter_context(editing_input(mlp, lambda hidden: hidden[:, rows]))
            stack.enter_context(editing(mlp, spread))


def _skip(layers: list[Any], stack: ExitStack) -> None:
    for layer in layers:
        stack.enter_context(replacing(layer, lambda hidden, *_, **__: hidden))


def _checkpointed(forward: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
    return checkpoint(partial(forward, **options), *inputs, use_reentrant=False)
