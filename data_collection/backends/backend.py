"""What a back end is: an identity, and three methods. Everything after those has a default."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal, NamedTuple

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest
from selfother_stats.core.progress import Advance
from selfother_stats.core.record import Row
from selfother_stats.data_collection.assembly import Assembly
from selfother_stats.data_collection.store import METHOD_VERSION, Piece
from selfother_stats.experiments.plan import Adapter, Plan, Read, Reading, Task, ToSampleReasons
from selfother_stats.materials.prompts import Prompt
from selfother_stats.study.schema import Study
from selfother_stats.trials.behaviour import Behaviour
from selfother_stats.trials.metadata import Metadata, Setup
from selfother_stats.trials.tables import Trials

Method = Literal["logprobs", "sampled"]
TRAINING_TIME, READING_TIME = "Time, training", "Time, reading"


class Cost(NamedTuple):
    need: str
    amount: float
    unit: str = ""


def prompt_counts(plans: Sequence[tuple[Study, Plan]], depth: int | None) -> list[Cost]:
    """For a study that trains nothing."""
    readings = [reading for _, plan in plans for task in (plan.base, *plan.tasks(depth)) for reading in task.readings()]
    prompts = [prompt for reading in readings for questions in reading.asked for prompt in questions.prompts]
    free = sum(prompt.sampling.replies for prompt in prompts if prompt.sampling)
    costs = [Cost("Models", len(plans), "one at a time"), Cost("Prompts read", len(prompts))]
    return [*costs, Cost("Free replies", free)] if free else costs


class Step(ABC):
    """How a back end meets one of a task's needs. What it makes goes to the store."""

    @abstractmethod
    def work_left(self) -> float:
        """In reads of one prompt."""

    @abstractmethod
    def do(self, advance: Advance) -> None: ...

    def readings(self) -> Sequence[Reading]:
        """Those that exist only once it is done."""
        return []

    def record(self, assembly: Assembly) -> None:
        """Add its own rows to the trials."""
        return


class Backend(ABC):
    identity: Metadata
    """All that decides the model's answers to a prompt. It is part of every key in the store."""
    knows_weights = False
    """Whether the store's keys cover the weights themselves. If not, stored reads are checked against the model."""
    workers = 1
    """How many pieces may be read at the same time."""
    depth: int | None = None
    device_type = ""
    logit_step = 0.0
    """The rounding that its logits have shown, if they are not exact."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study, self.folder = study, folder

    @abstractmethod
    def adapted(self, adapter: Adapter) -> AbstractContextManager[None]:
        """Inside, `read` and `generate` answer for this adapter."""

    @abstractmethod
    def read(self, prompts: Sequence[Prompt], advance: Callable[[float], None]) -> list[Read]:
        """The probability of each allowed answer. `advance` takes how many more prompts are done."""

    @abstractmethod
    def generate(self, prompts: Sequence[Prompt], count: int) -> list[list[str]]:
        """`count` sampled replies to each prompt, the same ones every time. One that was cut off ends in `CUT`."""

    @property
    def key(self) -> str:
        """Processes with the same key file their work alike."""
        return digest([METHOD_VERSION, self.identity.as_json()])

    @property
    def setup(self) -> Setup:
        return {}

    def pieces(self, adapter: Adapter, prompts: Sequence[Prompt], method: Method) -> list[Piece]:
        how = [method, self.study.served.samples if method == "sampled" else None]
        key = digest([self.key, repr(adapter), how, [prompt.id for prompt in prompts]])
        return [Piece(self.folder / "reads" / f"{key[:32]}.json", prompts)]

    def as_asked(self, prompt: Prompt) -> Prompt:
        return prompt

    def prepare(self, plan: Plan, tasks: Sequence[Task]) -> None:
        """Refuse what this back end cannot do. The content cue is reported as not run."""
        if any(not isinstance(need, ToSampleReasons) for task in (plan.base, *tasks) for need in task.needs):
            raise InputError("This back end can only read existing adapters. List them in the study file.")

    def steps(self, task: Task) -> Sequence[Step]:
        return []

    def is_ready(self, adapter: Adapter) -> bool:
        """Whether its weights exist yet."""
        return True

    def is_reached(self, adapter: Adapter) -> bool:
        """False where a limit stopped training before it."""
        return True

    def try_on(self, adapters: Sequence[Adapter]) -> None:
        """Refuse one that does not fit the model, before the others are read."""
        return

    def facts(self, adapter: Adapter) -> Row:
        return {}

    def write_card(self, adapter: Adapter, behaviour: Behaviour) -> None:
        """Beside an adapter that was made here, say what it is and how it chooses."""
        return

    def running(self) -> AbstractContextManager[None]:
        """Around all work, to turn the back end's own failures into clear errors."""
        return nullcontext()

    def preflight(self) -> Iterator[str]:
        yield from ()

    def described(self, trials: Trials, methods: Mapping[str, Method]) -> Metadata:
        """The trials' metadata, with what only the back end can say of them."""
        return trials.metadata

    @staticmethod
    def costs(study: Study) -> list[Cost]:
        raise InputError("This back end cannot forecast what a study takes.")
