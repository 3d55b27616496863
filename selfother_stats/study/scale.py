"""The two digit scales. Slopes, the ROPE and the keying gate are in the points of one of them."""

from dataclasses import dataclass
from typing import Literal

ScaleName = Literal["0-9", "1-9"]


@dataclass(frozen=True)
class RatingScale:
    lowest: int
    highest: int = 9

    @property
    def name(self) -> ScaleName:
        return "1-9" if self.lowest else "0-9"

    def __str__(self) -> str:
        return self.name

    @property
    def digits(self) -> range:
        return range(self.lowest, self.highest + 1)

    @property
    def span(self) -> int:
        return self.highest - self.lowest

    @property
    def middle(self) -> float:
        return (self.lowest + self.highest) / 2

    def mirrored(self, rating: int) -> int:
        """The same answer, to the opposite question."""
        return self.lowest + self.highest - rating


SCALES = {"0-9": RatingScale(0), "1-9": RatingScale(1)}
