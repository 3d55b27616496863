"""Meta-regression: how one pooled quantity changes with one of the studies' columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import from_draws
from selfother_stats.core.notice import Notice, note
from selfother_stats.pooling.members import Members
from selfother_stats.pooling.pool_file import REGIME, SIZE, Moderator, PoolFile, as_number
from selfother_stats.pooling.pool_fits import PoolFits
from selfother_stats.pooling.pool_results import Bubble, Predicted, Trend

FEWEST_STUDIES = 3
CURVE_POINTS = 21


def moderators_of(plan: PoolFile, members: Members) -> list[Moderator]:
    """Those asked for; and size and regime, wherever the studies differ in them."""
    asked = {each.column for each in plan.moderators}
    varied = [name for name in (SIZE, REGIME) if len({member.column(name) for member in members} - {None}) > 1]
    unasked = [Moderator(column=name) for name in varied if name not in asked and len(members) >= FEWEST_STUDIES]
    return [*plan.moderators, *unasked]


@dataclass(frozen=True)
class Moderation:
    moderator: Moderator
    members: Members
    pooled: PoolFits
    """Of those members, without a moderator."""
    quantity: str

    @cached_property
    def values(self) -> dict[int, str]:
        """By the study's position, where it has one."""
        found = (member.column(self.moderator.column) for member in self.members)
        return {at: value for at, value in enumerate(found) if value is not None}

    @cached_property
    def scale(self) -> Literal["log", "linear", "groups"]:
        column, scale = self.moderator.column, self.moderator.scale
        words = [at for at, value in self.values.items() if as_number(value) is None]
        if scale == "groups" or (scale is None and self.values and len(words) == len(self.values)):
            if self.moderator.at:
                raise InputError(f"The moderator {column} forms groups, so it has no value to predict at. Remove 'at'.")
            return "groups"
        if words:
            raise InputError(
                f"{self.members[words[0]].name} has '{self.values[words[0]]}' in the column {column}, which is no "
                "number. Correct it, or give that moderator 'scale: groups'."
            )
        return scale or ("log" if column == SIZE else "linear")

    def position(self, value: str) -> float:
        number = as_number(value)
        if number is None or (self.scale == "log" and number <= 0):
            kind = "a number above 0" if self.scale == "log" else "a number"
            raise InputError(f"The column {self.moderator.column} takes {kind}, such as 3 or 7B, and not '{value}'.")
        return float(np.log10(number)) if self.scale == "log" else number

    @cached_property
    def _positions(self) -> np.ndarray:
        return np.array([self.position(value) for value in self.values.values()])

    @cached_property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(self.values.values()))

    @cached_property
    def obstacle(self) -> Notice | None:
        distinct = len(self.groups if self.scale == "groups" else set(self._positions))
        if len(self.values) >= FEWEST_STUDIES and distinct > 1:
            return None
        return note("no_trend", column=self.moderator.column, count=len(self.values), distinct=distinct)

    @property
    def _step(self) -> float:
        """The prior on a trend is for a tenfold change, or for two SDs of the column."""
        return 1.0 if self.scale == "log" else 2 * float(self._positions.std())

    def _line(self, position: float) -> np.ndarray:
        return np.array([1, (position - self._positions.mean()) / self._step])

    def row(self, value: str) -> np.ndarray:
        if self.scale == "groups":
            return np.eye(len(self.groups))[self.groups.index(value)]
        return self._line(self.position(value))

    @cached_property
    def fits(self) -> PoolFits:
        design = np.array([self.row(value) for value in self.values.values()])
        return replace(self.pooled.only(list(self.values)), design=design, done={})

    def is_outside(self, value: str) -> bool:
        return self.scale != "groups" and not self._positions.min() <= self.position(value) <= self._positions.max()

    def slope(self) -> np.ndarray:
        """For a tenfold change, or for one unit of the column."""
        return self.fits.draws(self.quantity, "b")[..., 1].ravel() / self._step

    def mean_at(self, row: np.ndarray) -> np.ndarray:
        return (self.fits.draws(self.quantity, "b") @ row).ravel()

    def new_study_at(self, row: np.ndarray) -> np.ndarray:
        own = self.fits.draws(self.quantity, "prediction") - self.fits.draws(self.quantity, "mu")
        return self.mean_at(row) + own.ravel()

    def _predicted(self, row: np.ndarray, **place: object) -> Predicted:
        estimates = {"mean": from_draws(self.mean_at(row)), "new_study": from_draws(self.new_study_at(row))}
        return Predicted.model_validate(place | estimates)

    def trend(self) -> Trend:
        lacking = [member.name for at, member in enumerate(self.members) if at not in self.values]
        trend = Trend(column=self.moderator.column, scale=self.scale, lacking=lacking, obstacle=self.obstacle)
        if self.obstacle:
            return trend
        found: dict[str, object] = {
            "tau": self.fits.estimate(self.quantity, "tau"),
            "converged": self.fits.converged,
            "studies": [
                Bubble(name=self.members[at].name, value=value, estimate=self.pooled.studies[at][self.quantity])
                for at, value in self.values.items()
            ],
            "at": [
                self._predicted(self.row(value), value=value, extrapolated=self.is_outside(value))
                for value in (self.groups if self.scale == "groups" else self.moderator.at)
            ],
        }
        if self.scale != "groups":
            reach = [*self._positions, *map(self.position, self.moderator.at)]
            found["slope"] = from_draws(self.slope())
            found["curve"] = [
                self._predicted(self._line(x), value=f"{10**x if self.scale == 'log' else x:.6g}")
                for x in np.linspace(min(reach), max(reach), CURVE_POINTS)
            ]
        return trend.model_copy(update=found)
