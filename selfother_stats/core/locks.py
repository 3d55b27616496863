"""Locks that the system frees however a process dies."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock, Timeout

from selfother_stats.core.files import make_folder


def lock(path: Path, timeout: float = -1) -> AbstractContextManager[object]:
    """None is taken where the file system has none. A lock that is merely a file would outlive a killed job."""
    return FileLock(path, timeout=timeout) if can_lock(make_folder(path.parent)) else nullcontext()


def is_held(path: Path) -> bool | None:
    """By any process. None where that cannot be found out."""
    try:
        if not can_lock(path.parent):
            return None
        if not path.exists():
            return False
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return None


@cache
def can_lock(folder: Path) -> bool:
    """Lustre and NFS are often mounted without flock."""
    if sys.platform == "win32":
        return True
    import fcntl

    with TemporaryFile(dir=folder) as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True
