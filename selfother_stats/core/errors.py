"""The errors that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, row or field, and the fix."""


class WriteError(InputError):
    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: cannot be written ({self.cause}). What was there is kept. Make room, and run again."


class NotInstalled(InputError):
    """An optional package is missing."""


class Unloadable(InputError):
    """Not even a model's configuration and tokenizer could be had."""


class Diverged(InputError):
    """Training left numbers that are not finite."""


class StoppedAtGate(RuntimeError):
    """The untrained model or the first adapters failed a check, so no more was trained. The message says why."""


def suggest(word: str, known: Iterable[str], most: int = 60) -> str:
    """A sentence that offers the nearest known word, or else the first `most` of them."""
    options = list(known)
    if close := get_close_matches(word.lower(), options, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options[:most])}{', ...' if len(options) > most else '.'}"


def some_of(names: Iterable[str], most: int) -> str:
    """The first few, and how many more there are."""
    listed = list(names)
    shown = ", ".join(listed[:most])
    return f"{shown} and {len(listed) - most:,} more" if len(listed) > most else shown


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around an import."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise NotInstalled(
            f"This needs the {extra} extra ({error.name} is not installed). "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        ) from None
