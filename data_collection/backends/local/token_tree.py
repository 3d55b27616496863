"""Token sequences as a prefix tree, so that a shared prefix is computed once.

The nodes are numbered depth first. Each attends to its ancestors only and has its depth as its position, so its logits
are those of the plain sequence that leads to it. A *pack*, the work of one forward pass, is a range of nodes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from selfother_stats.data_collection.backends.local.chat import MARK, Continuation, Tokens, shared_length

Group = TypeVar("Group", bound=Sequence[Continuation])


@dataclass(frozen=True)
class Tree:
    tokens: np.ndarray
    depths: np.ndarray
    ends: np.ndarray
    """A node's descendants are the nodes after it, up to this one."""
    marks: np.ndarray
    """True where an injection covers the node."""

    def __len__(self) -> int:
        return len(self.tokens)

    def ancestors(self, node: int) -> np.ndarray:
        return np.flatnonzero(self.ends[:node] > node)

    def sees(self, queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """`[..., i, j]` is true where query i may attend to key j."""
        queries = queries[..., :, None]
        return (keys[..., None, :] <= queries) & (queries < self.ends[keys][..., None, :])

    def chain_end(self, start: int) -> int:
        """The end of the longest pack from `start` that, with its ancestors, is one plain sequence."""
        return int(self.ends[start : self.ends[start]].min())


def grow(sequences: Sequence[Tokens], starts: Sequence[int]) -> tuple[Tree, list[list[int]]]:
    """The tree, and for each sequence the nodes of its tokens from its start on."""
    tokens: list[int] = []
    depths: list[int] = []
    ends: list[int] = []
    path: list[int] = []
    paths: list[list[int]] = [[]] * len(sequences)
    previous = Tokens()
    for at in sorted(range(len(sequences)), key=sequences.__getitem__):
        shared, first = shared_length(previous, sequences[at]), len(tokens)
        for node in path[shared:]:
            ends[node] = first
        previous = sequences[at]
        tokens += previous[shared:]
        depths += range(shared, len(previous))
        ends += [0] * (len(previous) - shared)
        path[shared:] = range(first, len(tokens))
        paths[at] = path[starts[at] :]
    for node in path:
        ends[node] = len(tokens)
    marks, ids = np.divmod(tokens, MARK)
    return Tree(ids, np.array(depths), np.array(ends), marks > 0), paths


@dataclass(frozen=True)
class Scored:
    """A tree, and its steps: at the node `nodes[i]`, `tokens[i]` comes next in the continuation `owners[i]`."""

    tree: Tree
    nodes: np.ndarray
    tokens: np.ndarray
    owners: np.ndarray


END = -1
"""In place of a token: any token that does not continue the word."""


def _marked(each: Continuation) -> Tokens:
    """A steered one has the marks of generating it: each token from the prompt's last on was once the last."""
    if not each.steered:
        return each.tokens
    return (*each.tokens[: each.start - 1], *(token + MARK for token in each.tokens[each.start - 1 :]))


def inputs_of(each: Continuation) -> Tokens:
    """What the model is given, when this is trained on."""
    return _marked(each)[:-1]


def scored(continuations: Sequence[Continuation], complete: bool) -> Scored:
    """With `complete`, each continuation's last step is to `END`."""
    whole = [(*_marked(each), END) if complete else _marked(each) for each in continuations]
    tree, paths = grow([tokens[:-1] for tokens in whole], [each.start - 1 for each in continuations])
    following = np.concatenate([tokens[each.start :] for each, tokens in zip(continuations, whole, strict=True)])
    following[following >= MARK] -= MARK
    return Scored(tree, np.concatenate(paths), following, np.repeat(range(len(paths)), list(map(len, paths))))


def packed(groups: Sequence[Group], limit: int) -> Iterator[list[Group]]:
    """Whole groups, as many at a time as make a tree of at most `limit` nodes, and at least one."""
    pack: list[Group] = []
    size, previous = 0, Tokens()
    for group in sorted(groups, key=lambda group: min(each.tokens for each in group)):
        sequences = sorted(each.tokens[:-1] for each in group)
        added = sum(
            len(new) - shared_length(old, new) for old, new in zip([previous, *sequences], sequences, strict=False)
        )
        if pack and size + added > limit:
            yield pack
            pack, size = [], shared_length(previous, sequences[0])
        pack.append(group)
        size, previous = size + added, sequences[-1]
    if pack:
        yield pack
