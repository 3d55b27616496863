"""What a gate is given, and how one is declared."""

from collections.abc import Callable
from dataclasses import dataclass

from selfother_stats.core.check import Check
from selfother_stats.study.options import Gates
from selfother_stats.trials.blocks import Blocks
from selfother_stats.trials.tables import Trials


@dataclass(frozen=True)
class Case:
    trials: Trials
    blocks: Blocks
    addressees: list[str]
    """Self and the comparator, who decide a gate, and then the secondary addressees."""
    limits: Gates
    brief: bool = False
    """Whether only the statuses are wanted, and not the margins or the figures that decide nothing."""


@dataclass(frozen=True)
class Gate:
    judge: Callable[[Case], Check]
    of_untrained: bool
    """Whether it judges the untrained model alone."""
