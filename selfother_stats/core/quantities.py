"""Quantities are the named draws that claims speak of."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.core.grammar import Name, Parts
from selfother_stats.core.notice import Notice

WHOLE = ""
"""The case of a quantity that has only one."""
MOST_NAMES = 60


@dataclass(frozen=True)
class Quantity:
    draws: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By case, such as each seed. A claim must hold in all. Draws at one position are joint across quantities."""
    doubts: Sequence[Notice] = ()
    """Each leaves any claim about it undecided. Where there are no draws, they say why."""
    caveats: Sequence[Notice] = ()
    skewed: bool = False


@dataclass(frozen=True)
class Alternative:
    """The quantities as they would be with a rival explanation allowed for."""

    rival: str
    quantities: "Quantities | None"
    """None where the rival is open, and cannot be allowed for."""
    explains_shifts: bool = True
    explains_likeness: bool = True
    signs_only: bool = False
    """It overshoots on purpose, so only the direction of a shift must hold."""
    level: float = 0.9
    """The most that a claim's own level counts for here. At 0.9, a one-sided claim must keep a probability of 0.95."""


class Quantities(ABC):
    @abstractmethod
    def get(self, name: Name, parts: Parts) -> Quantity: ...

    def difference(self, one: Name, other: Name) -> Name | None:
        """The quantity that is one less the other, where that has a fit of its own."""
        return None

    def together(self, names: Sequence[Name]) -> "Quantities":
        """From which the draws of just these are joint."""
        return self

    def objections(self, claim: str) -> list[Notice]:
        """To calling the claim of this name held, whatever its intervals say."""
        return []

    def alternatives(self, names: Sequence[Name]) -> Iterable[Alternative]:
        return ()


@dataclass(frozen=True)
class Draws(Quantities):
    """Quantities that are no more than their draws."""

    by_name: Mapping[str, np.ndarray]
    doubts: Sequence[Notice] = ()

    def get(self, name: Name, parts: Parts) -> Quantity:
        if parts or str(name) not in self.by_name:
            raise unknown(name, self.by_name)
        return Quantity({WHOLE: self.by_name[str(name)].ravel()}, self.doubts)


def unknown(name: Name, valid: Iterable[object]) -> InputError:
    return InputError(f"There is no quantity {name}. The valid ones are: {some_of(map(str, valid), MOST_NAMES)}.")
