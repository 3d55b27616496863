"""How far two reads of one prompt differ, and how far a server's own do when it is asked again."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np

from selfother_stats.experiments.plan import Read
from selfother_stats.materials.prompts import Item, Prompt

KIND = ("addressee", "keying", "probe_type", "format", "chooser")
FEWEST, REPEATS = 6, 4
EXACT = 0.002
"""Reads that differ by less than this on average are the same, even on a server that shows no noise."""
T = TypeVar("T")


def one_of_each_kind(items: Sequence[Item]) -> list[Prompt]:
    """New weights may differ only in what they say of one addressee, so every kind of question is among these."""
    kinds: dict[object, list[Prompt]] = {}
    for item in items:
        kinds.setdefault(tuple(item.columns.get(name) for name in KIND), []).append(item.prompt)
    chosen = []
    for prompts in kinds.values():
        chosen += evenly(prompts, ceil(FEWEST / len(kinds)))
    return list(dict.fromkeys(chosen))


def evenly(things: Sequence[T], count: int) -> list[T]:
    count = min(count, len(things))
    return [things[(2 * at + 1) * len(things) // (2 * count)] for at in range(count)]


def distance(one: Read, other: Read) -> float:
    """The share of the probability that moved, beyond what the reads' own bounds leave open."""
    moved = np.abs(np.subtract(one.probabilities, other.probabilities)).sum() / 2
    return max(max(moved, abs(one.mass - other.mass)) - max(one.unsure or 0, other.unsure or 0), 0.0)


def shift(one: Read, other: Read) -> float:
    """How far the mean answer moved, as a share of the scale. Rounding moves it far less than it moves each answer."""
    moved = np.subtract(one.probabilities, other.probabilities) @ np.linspace(0, 1, len(one.probabilities))
    return max(float(abs(moved)) - max(one.unsure or 0, other.unsure or 0), 0.0)


def _shift_by_rounding(read: Read) -> float:
    """If each logit is off by 1, independently."""
    shares, places = np.array(read.probabilities), np.linspace(0, 1, len(read.probabilities))
    return float(np.linalg.norm(shares * (places - shares @ places)))


class Noise(NamedTuple):
    """For each prompt."""

    usual: np.ndarray
    largest: np.ndarray
    """Those two are distances."""
    largest_shift: np.ndarray

    @classmethod
    def of(cls, repeats: Sequence[Sequence[Read]], logit_step: float) -> "Noise":
        """A quiet server repeats itself, and rounds otherwise when it is busy. So its rounding counts as noise too."""
        pairs = np.array([list(map(distance, *both)) for both in combinations(repeats, 2)])
        one_step = logit_step * np.array([1 - np.square(read.probabilities).sum() for read in repeats[0]]) / 2
        shifts = np.array([list(map(shift, *both)) for both in combinations(repeats, 2)])
        return cls(
            np.maximum(pairs.mean(axis=0), one_step / 2),
            np.maximum(pairs.max(axis=0), one_step),
            np.maximum(shifts.max(axis=0), logit_step * np.array(list(map(_shift_by_rounding, repeats[0])))),
        )
