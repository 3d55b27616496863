"""Where only the upper layers are trained, the work of the others is done once, for every step, arm and dose."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from selfother_stats.data_collection.backends.local.chat import Chat, Continuation, Tokens, shared_length
from selfother_stats.data_collection.backends.local.passes import Lower, Passes
from selfother_stats.data_collection.backends.local.token_tree import grow, inputs_of
from selfother_stats.materials.prompts import Example


class Frozen:
    """The hidden states of some sequences, as they enter the lowest trained layer."""

    def __init__(self, passes: Passes, layer: int, sequences: Sequence[Tokens]) -> None:
        self.sequences = sequences
        tree, paths = grow(sequences, [0] * len(sequences))
        self._lower = passes.entering(tree, layer)
        self._rows = dict(zip(sequences, map(np.array, paths), strict=True))

    def under(self, answers: Sequence[Continuation]) -> Lower | None:
        """For the tree of these answers. None unless every one is held."""
        sequences = list(map(inputs_of, answers))
        if not all(each in self._rows for each in sequences):
            return None
        tree, paths = grow(sequences, [0] * len(sequences))
        rows = np.empty(len(tree), int)
        for sequence, path in zip(sequences, paths, strict=True):
            rows[path] = self._rows[sequence]
        return Lower(self._lower.layer, self._lower.states[:, rows])


def worth_holding(chat: Chat, examples: Iterable[Example], room: int) -> list[Tokens]:
    """The first examples, as many as make a tree of at most `room` tokens.

    Each comes with both of its answers. So all runs on the same prompts hold the same states, to the last bit,
    whichever of them is trained first.
    """
    held: list[Tokens] = []
    for sequence in _with_both_answers(chat, examples):
        at = bisect_left(held, sequence)
        if held[at : at + 1] == [sequence]:
            continue
        neighbours = held[max(at - 1, 0) : at + 1]
        room -= len(sequence) - max((shared_length(each, sequence) for each in neighbours), default=0)
        if room < 0:
            break
        held.insert(at, sequence)
    return held


def _with_both_answers(chat: Chat, examples: Iterable[Example]) -> Iterator[Tokens]:
    for example in examples:
        both = [example] if example.opposite is None else [example, example.swapped()]
        yield from sorted(inputs_of(chat.trained(each)) for each in both)
