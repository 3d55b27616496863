"""What a rival explanation is given, what it gives back, and how it is then judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.core.notice import Notice
from selfother_stats.core.quantities import Alternative, Quantities
from selfother_stats.experiments.self_other.fits import Fits
from selfother_stats.experiments.self_other.panel import Panel
from selfother_stats.experiments.self_other.rules import CLAIMS, SURE, Verdict
from selfother_stats.experiments.self_other.slope_results import LABEL_FOLLOWING, Rival, RivalStatus
from selfother_stats.experiments.self_other.support import Estimates, Quantity, probability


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

    @cached_property
    def corrected(self) -> "Case":
        """With the distortions of measurement taken out of the ratings, so that they pass for no rival."""
        panel = self.fits.measurement(self.other).corrected_panel
        return Case(replace(self.fits.quick, panel=panel, done={}), self.other)

    @property
    def difference(self) -> np.ndarray:
        return self.panel.content("self") - self.panel.content(self.other)


def corrected_estimates(fits: Fits, other: str) -> Estimates:
    return Estimates.of_slopes(fits.measurement(other).deciding_slopes(), fits.replications)


def table_estimates(fits: Fits, own: np.ndarray, other: np.ndarray) -> Estimates:
    """By the slope model, from any two tables of content."""
    tables = {"difference": own - other, "self": own, "comparator": other}
    return Estimates(partial(_whole, fits, tables), partial(_in_parts, fits, tables), fits.replications)


def _whole(fits: Fits, tables: Mapping[str, np.ndarray], quantity: Quantity) -> Estimate:
    return fits.of_table(tables[quantity]).headline


def _in_parts(
    fits: Fits, tables: Mapping[str, np.ndarray], quantity: Quantity, parts: Mapping[str, list[int]]
) -> list[Estimate]:
    return list(map(from_draws, fits.of_table(tables[quantity], per_seed=True).in_parts(parts).values()))


@dataclass(frozen=True)
class Examined:
    figure: Notice
    """What was measured; or, where the data are lacking, what to collect."""
    allowances: Sequence[Estimates] = ()
    """With the rival taken out. The reading must hold under each. With none, there is nothing to allow for."""
    status: RivalStatus | None = None
    """Given where no refit is needed to settle it."""


def untestable(lacking: Notice) -> Examined:
    return Examined(lacking, status="not_testable")


class Asked(NamedTuple):
    """The readings that a claim comes nearest to, if it asserts a shift and if it asserts none."""

    shift: Verdict
    likeness: Verdict
    compares: bool
    """Whether it is about more than one addressee."""

    @classmethod
    def of(cls, self_is_ahead: bool, slopes: Sequence[Estimate], compares: bool) -> "Asked":
        flat = all(each.lower <= 0 <= each.upper for each in slopes)
        return cls(
            "self_specific" if self_is_ahead else "other_moves_more", "no_report_shift" if flat else "concept", compares
        )


@dataclass(frozen=True)
class Explanation:
    examine: Callable[[Case], Examined]
    explains: tuple[Verdict, ...] = CLAIMS
    """The readings that it could produce."""
    signs_only: bool = False
    """Its allowance overshoots on purpose, so only the direction of the slopes must hold under it."""
    of_contrast: bool = False
    """It bears on how two addressees compare, and not on the slope of one."""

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

    def alternatives(
        self, name: str, status: RivalStatus | None, allowed: Sequence[Quantities], asked: Asked
    ) -> list[Alternative]:
        """For judging any claim, whatever the reading."""
        if name == LABEL_FOLLOWING or (self.of_contrast and not asked.compares):
            return []
        shifts, likeness = asked.shift in self.explains, asked.likeness in self.explains and not self.signs_only
        ways: Sequence[Quantities | None] = [None] if status == "not_ruled_out" else allowed
        return [Alternative(name, each, shifts, likeness, self.signs_only or self.of_contrast) for each in ways]
