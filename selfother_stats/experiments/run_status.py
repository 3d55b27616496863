"""How far a collection has come. It holds no rating."""

from pathlib import Path
from typing import Self

from selfother_stats.core.record import Record
from selfother_stats.trials.behaviour import Behaviour

STATUS_FILE, LOG_FILE = "status.json", "run.log"


class Finished(Record):
    adapter: str
    aim: float | None
    behaviour: Behaviour


class TaskStatus(Record):
    name: str
    work: float = 0.0
    """What was left of it when the collection last began, in reads of one prompt."""
    is_done: bool = False
    seconds: float | None = None
    """That this work took."""
    adapters: list[Finished] = []


class RunStatus(Record):
    """Every collection writes it anew from the store, so it is no format that needs to last."""

    unit: str
    """What the construct calls behaviour."""
    tasks: list[TaskStatus]

    @classmethod
    def in_folder(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / STATUS_FILE).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    @property
    def seconds_left(self) -> float | None:
        """For one process, at the pace of the adapters so far."""
        timed = [task for task in self.tasks[1:] if task.seconds and task.work]
        if not timed:
            return None
        pace = sum(task.seconds or 0 for task in timed) / sum(task.work for task in timed)
        return pace * sum(task.work for task in self.tasks if not task.is_done)
