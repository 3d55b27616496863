"""What a pilot tried, and what it chose."""

from typing import Literal

from selfother_stats.core.lexicon import Lexicon
from selfother_stats.core.record import Real, Record
from selfother_stats.core.stored import Versioned
from selfother_stats.experiments.self_other.hosting import Format
from selfother_stats.trials.behaviour import Behaviour

Outcome = Literal["works", "diverged", "unanswered", "unmoved", "untransferred", "saturated", "ungraded", "unfinished"]


class Point(Record):
    """One checkpoint's behaviour."""

    arm: str
    dose: float
    step: int
    behaviour: Behaviour


class Attempt(Record):
    """One learning rate, with runs of one length."""

    learning_rate: float
    length: int
    outcome: Outcome
    step: int | None = None
    """At which it works."""
    points: list[Point] = []


class Demands(Record):
    """They exceed the gates' own, since every seed of the study must pass those."""

    shift: Real
    ratio: Real
    """NaN where transfer is not asked for."""
    mass: Real


class PilotResults(Versioned):
    """The content of `pilot.json`."""

    FORMAT, VERSION = "selfother-pilot", 1

    model: str
    revision: str | None
    lexicon: Lexicon
    seed: int
    offers_seed: int
    offers: int
    """How many were read."""
    shared_prompts: int
    """Of the pilot's, how many the study has too. There are some where a construct has few to draw from."""
    training_format: str | None
    """None if no format passed."""
    formats: list[Format]
    """Those that the pilot screened itself."""
    demands: Demands
    untrained: Behaviour | None = None
    attempts: list[Attempt] = []

    @property
    def chosen(self) -> Attempt | None:
        return next((each for each in self.attempts if each.outcome == "works"), None)
