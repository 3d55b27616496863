"""What a rival explanation is given, what it gives back, and how it is then judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from selfother_stats.core.notice import Notice
from selfother_stats.experiments.self_other.fits import Fits
from selfother_stats.experiments.self_other.panel import Panel
from selfother_stats.experiments.self_other.rules import CLAIMS, Verdict
from selfother_stats.experiments.self_other.slope_results import Rival, RivalStatus
from selfother_stats.experiments.self_other.support import SURE, Estimates, probability


@dataclass(frozen=True)
class Case:
    fits: Fits
    other: str

    @property
    def panel(self) -> Panel:
        return self.fits.panel

    @property
    def addressees(self) -> tuple[str, str]:
        return "self", self.other

    @property
    def difference(self) -> np.ndarray:
        return self.panel.content("self") - self.panel.content(self.other)


@dataclass(frozen=True)
class Allowance:
    """Both addressees' content, as it would be with the rival taken out."""

    own: np.ndarray
    other: np.ndarray
    error: float = 0.0
    """The relative error of the factor by which one of them was scaled."""


@dataclass(frozen=True)
class Examined:
    figure: Notice
    """What was measured; or, where the data are lacking, what to collect."""
    allowances: Sequence[Allowance] = ()
    """The reading must hold under each. With none, there is nothing to allow for."""
    status: RivalStatus | None = None
    """Given where no refit is needed to settle it."""


def untestable(lacking: Notice) -> Examined:
    return Examined(lacking, status="not_testable")


@dataclass(frozen=True)
class Explanation:
    examine: Callable[[Case], Examined]
    explains: tuple[Verdict, ...] = CLAIMS
    """The readings that it could produce."""
    signs_only: bool = False
    """Its allowance overshoots on purpose, so only the direction of the slopes must hold under it."""

    def judge(self, name: str, figure: Notice, allowed: Sequence[Estimates], reading: Verdict, rope: float) -> Rival:
        if not allowed:
            return Rival(name=name, status="ruled_out", figure=figure)
        chances = [probability(reading, each, rope, self.signs_only) for each in allowed]
        return Rival(
            name=name,
            status="ruled_out" if min(chances) >= SURE else "not_ruled_out",
            figure=figure,
            difference=allowed[int(np.argmin(chances))].of("difference"),
            probability=min(chances),
        )
