"""The finished work in a run's folder, kept under hashes of everything that went into it.

Nothing here is ever overwritten: a changed study has other hashes, so it cannot meet stale work.
"""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from selfother_stats.core.files import remove, write_json
from selfother_stats.core.record import Record
from selfother_stats.experiments.plan import Read
from selfother_stats.materials.prompts import Prompt
from selfother_stats.trials.metadata import Setup

METHOD_VERSION = 2
"""Raise this when a change to the code would alter a trained adapter or a read."""
STALE_SECONDS = 600


class Reads(Record):
    setup: Setup = {}
    """Of the process that made them, which may not be the one that puts the trials together."""
    reads: list[Read]


@dataclass(frozen=True)
class Piece:
    """Prompts that are read together, and the file that keeps their reads."""

    path: Path
    prompts: Sequence[Prompt]

    def load(self) -> Reads | None:
        """None where the reads are still to do, or a power cut left their file unreadable."""
        try:
            stored = json.loads(self.path.read_bytes())
            # The first release kept a server's read bare.
            found = Reads.model_validate(stored if "reads" in stored else {"reads": [stored]})
        except (FileNotFoundError, ValueError, TypeError):
            return None
        return found if len(found.reads) == len(self.prompts) and Read() not in found.reads else None

    def save(self, reads: Reads) -> None:
        write_json(self.path, reads.model_dump(exclude_defaults=True))


def clear_leftovers(folder: Path) -> None:
    """What a killed process left half written. SLURM jobs can outlive the folder's lock, so fresh files stay."""
    for leftover in (path for name in ("adapters", "injections", "reads") for path in folder.glob(f"{name}/.*.tmp")):
        with suppress(FileNotFoundError):
            if time.time() - leftover.stat().st_mtime > STALE_SECONDS:
                remove(leftover)
