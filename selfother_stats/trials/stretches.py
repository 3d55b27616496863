"""Runs of consecutive steps or passes."""

from collections.abc import Iterable
from itertools import groupby


def longest_stretch(flags: Iterable[bool]) -> int:
    return max((sum(1 for _ in same) for flag, same in groupby(flags) if flag), default=0)
