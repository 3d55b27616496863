"""`status`: how far a run or a pilot has come, seen from another process."""

from pathlib import Path

from selfother_stats.api.arguments import public
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.core.locks import is_held
from selfother_stats.data_collection.journal import task_lock
from selfother_stats.experiments.run_status import LOG_FILE, RunStatus
from selfother_stats.report.status_text import Status


@public
def status(folder: PathLike) -> Status:
    """What is done, what is left, and whether the run is alive. No rating is shown.

    Parameters
    ----------
    folder
        The output folder of a run or a pilot.

    Examples
    --------
    >>> _ = so.collect("demo", "runs/untutored")
    >>> so.status("runs/untutored").left
    []
    """
    path = Path(folder).expanduser()
    try:
        log = (path / LOG_FILE).read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        raise InputError(f"{path} has no {LOG_FILE} to read. Name the folder that run or pilot writes to.") from None
    progress = RunStatus.in_folder(path)
    undone = [task.name for task in progress.tasks if not task.is_done] if progress else []
    under_way = [name for name in undone if is_held(task_lock(path, name))]
    held = [is_held(each) for each in (path / ".lock", *path.glob(".locks/shard-*"))]
    if under_way or any(held):
        return Status(True, under_way, progress, log)
    return Status(None if None in held else False, [], progress, log)
