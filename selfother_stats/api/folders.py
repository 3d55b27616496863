"""Output folders: one process at a time, and nothing overwritten that differs."""

import filecmp
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from filelock import Timeout

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, filling, leftovers, make_folder, remove
from selfother_stats.core.locks import can_lock, lock
from selfother_stats.core.progress import log


def report_files(stem: str) -> tuple[str, ...]:
    return f"{stem}.html", f"{stem}.md", f"{stem}-figures", f"{stem}-tables", f"{stem}-paper"


SHARDS_START_SECONDS = 10
GLANCE_SECONDS = 0.2
"""`status` holds the lock for an instant, to see whether it is free."""


@contextmanager
def locked(path: PathLike, shard: str | None = None) -> Iterator[Path]:
    """The folder, for this process alone or for shards. The system frees the lock however a process dies."""
    folder = make_folder(path)
    # A shard holds the folder's own lock only while it takes its own, so shards that start together wait a moment.
    with ExitStack() as whole, ExitStack() as own:
        try:
            whole.enter_context(lock(folder / ".lock", timeout=SHARDS_START_SECONDS if shard else GLANCE_SECONDS))
            if shard:
                own.enter_context(lock(folder / ".locks" / f"shard-{shard}", timeout=GLANCE_SECONDS))
                whole.close()
            for other in () if shard else folder.glob(".locks/shard-*"):
                with lock(other, timeout=GLANCE_SECONDS):
                    pass
        except Timeout:
            raise InputError(
                f"{folder} is in use by another selfother process. Wait for it, or use another folder."
            ) from None
        if not can_lock(folder):
            log.warning(f"{folder} is on a file system without locks. See to it that no other run uses it meanwhile.")
        for leftover in () if shard else leftovers(folder):
            remove(leftover)
        yield folder


def set_aside(folder: Path, names: Iterable[str]) -> None:
    """Move any of these files to a new numbered folder under `earlier`."""
    if present := [name for name in names if (folder / name).exists()]:
        free = next(path for number in count(1) if not (path := folder / "earlier" / str(number)).exists())
        make_folder(free)
        for name in present:
            (folder / name).replace(free / name)
        log.warning(f"Moved the earlier {', '.join(present)} to {free}")


@contextmanager
def replacing(folder: Path, companions: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into `folder` once all are complete.

    If any would replace a file that differs, be it an earlier result or one that the user wrote or edited, then all
    that is there under those names is set aside first, and so are its `companions`.
    """
    with filling(folder) as temporary:
        yield temporary
        made = [path.relative_to(temporary) for path in temporary.rglob("*") if path.is_file()]
        if any(_differ(folder / name, temporary / name) for name in made):
            set_aside(folder, dict.fromkeys([*sorted(name.parts[0] for name in made), *companions]))


def _differ(old: Path, new: Path) -> bool:
    return old.exists() and not filecmp.cmp(old, new, shallow=False)
