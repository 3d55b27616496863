"""What an experiment asks of a model, as plain data. The collector carries it out on any back end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from selfother_stats.core.notice import Notice
from selfother_stats.core.record import Record, Row
from selfother_stats.materials.injection_wording import InjectionWording
from selfother_stats.materials.prompts import Example, Item, Prompt, Sampling
from selfother_stats.materials.runs import Checkpoint, Run
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import OwnAdapter, ServedAdapter
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import ANSWER, LEVEL

BASE_ROW: Row = {"adapter": "base", "role": "base"}
LOOKS = 2
"""After each of so many first turns, the experiment may look at how training went, and stop."""


class Read(Record):
    """A model's answer to one prompt."""

    probabilities: list[float] = []
    """Of the prompt's answers, renormalised."""
    mass: float = 0.0
    """Their sum before renormalising."""
    unsure: float | None = None
    """The share of the mass that rests on bounds, where a server lists only its likeliest tokens."""
    too_few: str | None = None
    """Why the probabilities could not be had."""
    replies: list[str] | None = None
    """What was sampled in their place."""


@dataclass(frozen=True)
class Trained:
    run: Run
    point: Checkpoint


@dataclass(frozen=True)
class Injected:
    concept: str
    layer: int
    strength: float
    random: bool
    """Whether it is a random vector of the concept's length."""


Adapter = Trained | Injected | OwnAdapter | ServedAdapter | None
"""What is put on the model. None leaves it untrained."""


@dataclass(frozen=True, eq=False)
class ToTrain:
    run: Run
    wording: Wording


@dataclass(frozen=True, eq=False)
class ToSampleReasons:
    """For the content cue, whose prompts are made of them."""

    wording: Wording


@dataclass(frozen=True, eq=False)
class ToFindConcepts:
    wording: InjectionWording
    copying: list[Item]
    """While the model answers these, its states are compared with the concepts' vectors."""


Need = ToTrain | ToSampleReasons | ToFindConcepts
"""Work on the model's weights that comes before a task's readings."""


@dataclass(frozen=True, eq=False)
class Questions:
    """Items that are read together, and go to one table of the trials."""

    table: str
    items: Sequence[Item]
    measure: Callable[[Item, Read], Row] | None = None
    """The columns that hold the answer, where the table has no usual ones."""

    @property
    def prompts(self) -> list[Prompt]:
        return [item.prompt for item in self.items]

    @property
    def sampling(self) -> Sampling | None:
        """Either all the items are answered in free text, or none is."""
        return self.items[0].prompt.sampling if self.items else None

    def answer(self, item: Item, read: Read) -> Row:
        if self.measure:
            return self.measure(item, read)
        if ANSWER[self.table] != "rating":
            return {ANSWER[self.table]: read.probabilities[-1]}
        levels: Row = {f"{LEVEL}{at}": p for at, p in zip(item.prompt.levels, read.probabilities, strict=True)}
        return {"rating": float(np.dot(item.prompt.levels, read.probabilities)), **levels}


@dataclass(frozen=True)
class Reading:
    """One adapter, and all that it is asked."""

    name: str
    adapter: Adapter
    asked: Sequence[Questions]
    columns: Row = field(default_factory=dict)
    """Of each of its answers."""
    row: Row | None = None
    """In the table of adapters."""
    if_last: Notice | None = None
    """What to say if the limit on incoherent passes ends the series here. Without it, the series goes on."""
    shows_behaviour: bool = False
    """Whether its choices are an adapter's behaviour, which is told as soon as it is read."""

    @property
    def aim(self) -> float | None:
        """The behaviour that its training's labels show."""
        return self.adapter.run.aim if isinstance(self.adapter, Trained) else None


@dataclass(frozen=True, eq=False)
class Task:
    """Work that one process does, whatever the others are doing."""

    name: str
    series: Sequence[Sequence[Reading]]
    """Each is read in order, and a limit may cut it short."""
    needs: Sequence[Need] = ()
    turn: int = LOOKS
    """Tasks are done in this order. The trials keep the order of the plan."""

    def readings(self) -> Iterator[Reading]:
        return (reading for series in self.series for reading in series)


@dataclass(frozen=True)
class Plan:
    base: Task
    """Reads the untrained model, before any other task."""
    tasks: Callable[[int | None], Sequence[Task]]
    """Takes the model's number of layers, where the back end knows it."""
    metadata: Metadata
    examples: Sequence[Example] = ()
    """All that will be trained on."""
