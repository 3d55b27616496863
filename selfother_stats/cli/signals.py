"""End a command cleanly on Ctrl-C or SIGTERM, wherever in a library the signal lands."""

import _thread
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

STOPPED = (
    "\nStopped. Earlier files are as they were, and every finished adapter and read is kept in the output folder. "
    "Run the same command to go on."
)


class _Interrupt(KeyboardInterrupt):
    """Python dies of a plain one that passed through `exec`, as it can in an import, even if it was caught."""


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Temporary files are removed, and the exit code is 128 and the signal's number.

    A library may turn the interruption into an error of its own, so it is the signal that counts and not the error.
    """
    received: list[signal.Signals] = []

    def stop(number: int, _: FrameType | None) -> None:
        received.append(signal.Signals(number))
        raise _Interrupt if number == signal.SIGINT else SystemExit

    def unraisable(lost: Any) -> None:
        """Python drops what is raised in a finaliser, so the signal is sent again once that is over."""
        if received and isinstance(lost.exc_value, _Interrupt | SystemExit):
            _thread.start_new_thread(_thread.interrupt_main, (received[-1],))
        else:
            sys.__unraisablehook__(lost)

    sys.unraisablehook = unraisable
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a shell's background jobs
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    except BaseException:
        if not received:
            raise
        print(STOPPED, file=sys.stderr)
        sys.exit(128 + received[0])
