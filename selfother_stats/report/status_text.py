"""What `status` returns."""

from dataclasses import dataclass

import pandas as pd

from selfother_stats.core.errors import some_of
from selfother_stats.experiments.run_status import RunStatus
from selfother_stats.report.english import duration
from selfother_stats.report.plain import plain

LINES_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Status:
    """How far the work in a folder has come. It holds no rating."""

    is_running: bool | None
    """None where the file system cannot tell."""
    under_way: list[str]
    """The tasks that some process is at."""
    progress: RunStatus | None
    """None for a pilot, whose tasks are not known in advance."""
    log: list[str]

    @property
    def left(self) -> list[str]:
        """The tasks that are not done, in the order in which they will be."""
        return [task.name for task in self.progress.tasks if not task.is_done] if self.progress else []

    @property
    def table(self) -> pd.DataFrame:
        """A row for each finished adapter, with its behaviour."""
        finished = [each for task in (self.progress.tasks if self.progress else []) for each in task.adapters]
        rows = [{"adapter": each.adapter, "aim": each.aim, **dict(each.behaviour)} for each in finished]
        return pd.DataFrame(rows, columns=["adapter", "aim", "trained", "remapped", "mass"]).astype({"aim": float})

    def _state(self) -> str:
        if self.is_running is None:
            return "Whether it is running cannot be told from here, so go by the log's last line."
        if self.is_running:
            return f"Running: {', '.join(self.under_way)}." if self.under_way else "Running."
        return "Not running. Run the same command to go on." if self.left else "Not running."

    def __repr__(self) -> str:
        parts = [self._state()]
        if self.progress:
            total, seconds = len(self.progress.tasks), self.progress.seconds_left
            parts[0] += f" {total - len(self.left)} of {total} tasks are done."
            if seconds and self.left:
                parts[0] += f" At this pace, the rest takes one process about {duration(seconds)}."
            if len(self.table):
                names = ["Adapter", "Aim", self.progress.unit, "In other words", "Answer mass"]
                table = self.table.set_axis(names, axis=1)
                parts.append(table.to_string(index=False, float_format="{:.2f}".format, na_rep=""))
            if self.left:
                parts.append(f"Left: {some_of(self.left, 24)}")
        parts.append("\n".join(["The end of run.log:", *self.log[-LINES_SHOWN:]]))
        return plain("\n\n".join(parts))
