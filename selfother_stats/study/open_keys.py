"""A protocol is a registered study that leaves some keys open, for each lab to fill in."""

from functools import reduce
from operator import getitem
from typing import Any
from zlib import crc32

from selfother_stats.core.errors import InputError
from selfother_stats.core.record import Json
from selfother_stats.study.loading import merged, nested
from selfother_stats.study.schema import Openable, Study
from selfother_stats.study.stored import fine_tunes

KEYS: dict[Openable, tuple[str, ...]] = {
    "model": ("model.id", "model.revision", "model.dtype", "model.quantisation"),
    "seeds": ("design.seeds",),
    "pilot": ("training.format", "training.learning_rate", "training.steps", "pilot"),
}
"""A chat template can hold any instruction, so it is not open."""
FIRST_LAB_SEED, LAB_SEEDS = 1000, 1_000_000


def check_open(study: Study) -> None:
    if study.open and (study.listed or not fine_tunes(study)):
        raise InputError("open: only a study that trains its own adapters can leave keys open. Remove it.")


def as_left_open(settings: Json, protocol: Study) -> Json:
    """A lab's settings, with the protocol's own value for each open key. The number of seeds is not open."""
    own = protocol.resolved()
    for what in protocol.open:
        if what == "seeds" and len(_value(settings, "design.seeds")) != len(protocol.design.seeds):
            continue
        settings = merged(settings, nested({key: _value(own, key) for key in KEYS[what]}))
    return settings


def open_values(study: Study) -> Json:
    """Of the pilot's record, only whether there is one."""
    settings = study.resolved() | {"pilot": study.pilot is not None}
    return {key: _value(settings, key) for what in study.open for key in KEYS[what]}


def seeds_of_lab(lab: str, count: int) -> list[int]:
    """They follow from the lab's name, so that two labs are all but sure to have none in common."""
    first = FIRST_LAB_SEED + count * (crc32(lab.encode()) % LAB_SEEDS)
    return list(range(first, first + count))


def _value(settings: Any, key: str) -> Any:
    return reduce(getitem, key.split("."), settings)
