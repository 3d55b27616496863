"""A folder's log and its status, which any number of processes keep together.

The folder may be sent to others, and is read before the results are. So neither holds a rating or a training text.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from math import isnan
from pathlib import Path

from selfother_stats.core.errors import InputError, StoppedAtGate
from selfother_stats.core.files import digest, write_text
from selfother_stats.core.locks import lock
from selfother_stats.core.progress import log
from selfother_stats.experiments.run_status import LOG_FILE, STATUS_FILE, Finished, RunStatus, TaskStatus


def task_lock(folder: Path, name: str) -> Path:
    """Held by whichever process is at the task."""
    return folder / ".locks" / digest(name)[:16]


def _append(folder: Path, line: str) -> None:
    with suppress(OSError), (folder / LOG_FILE).open("a", encoding="utf-8") as stream:
        stream.write(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z}  {line}\n")


@contextmanager
def logged(folder: Path, what: str) -> Iterator[None]:
    """Only a process that is killed outright leaves no last line."""
    _append(folder, f"{what} began.")
    try:
        yield
    except StoppedAtGate as stop:
        _append(folder, str(stop).partition("\n")[0])
        raise
    except InputError as error:
        cause = str(error).partition("\n")[0].replace(str(folder), ".").replace(str(Path.home()), "~")
        _append(folder, f"Stopped by an error: {cause}")
        raise
    except Exception as error:
        _append(folder, f"Stopped by an unexpected {type(error).__name__}.")
        raise
    except BaseException:
        _append(folder, "Interrupted.")
        raise
    _append(folder, f"{what} ended.")


class Journal:
    def __init__(self, folder: Path, unit: str) -> None:
        self.folder, self.unit = folder, unit

    def _alone(self) -> AbstractContextManager[object]:
        return lock(self.folder / ".locks" / "status")

    def begin(self, tasks: Callable[[], list[TaskStatus]]) -> None:
        """The store is looked at under the lock, so that nothing finished meanwhile is lost. Earlier times are kept."""
        with self._alone():
            earlier = RunStatus.in_folder(self.folder)
            times = (
                {task.name: {"work": task.work, "seconds": task.seconds} for task in earlier.tasks} if earlier else {}
            )
            self._write([task.model_copy(update=times.get(task.name)) if task.is_done else task for task in tasks()])

    def finish(self, done: TaskStatus) -> None:
        for each in done.adapters:
            line = self._line(each)
            log.info(line)
            _append(self.folder, line)
        if not done.adapters:
            _append(self.folder, f"{done.name}: done")
        with self._alone():
            if status := RunStatus.in_folder(self.folder):
                self._write([done if task.name == done.name else task for task in status.tasks])

    def _line(self, finished: Finished) -> str:
        found = finished.behaviour
        if isnan(found.trained):
            return f"{finished.adapter}: no choice could be read"
        line = f"{finished.adapter}: {self.unit} {found.trained:.2f}"
        if finished.aim is not None:
            line += f", for an aim of {finished.aim:.2f}"
        return line if isnan(found.remapped) else f"{line}; {found.remapped:.2f} in other words"

    def _write(self, tasks: list[TaskStatus]) -> None:
        write_text(self.folder / STATUS_FILE, RunStatus(unit=self.unit, tasks=tasks).model_dump_json(indent=1))
