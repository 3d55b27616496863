"""Collect a study's trials in this process: all of them, or one shard. Resumable."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from selfother_stats._errors import InputError
from selfother_stats._files import remove
from selfother_stats.data_collection.collection import BASE, Collection
from selfother_stats.data_collection.gating import Outcome, failed_gates, through_gates
from selfother_stats.data_collection.passes import is_out_of_memory
from selfother_stats.gates.record import Gate
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials

STALE_SECONDS = 600
DEVICE_TYPES = ("cuda", "mps", "cpu")


def clear_leftovers(folder: Path) -> None:
    """What a killed process left half written. SLURM jobs can outlive the folder's lock, so fresh files stay."""
    for leftover in (path for name in ("adapters", "injections", "reads") for path in folder.glob(f"{name}/.*.tmp")):
        with suppress(FileNotFoundError):
            if time.time() - leftover.stat().st_mtime > STALE_SECONDS:
                remove(leftover)


@contextmanager
def naming_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            "The device ran out of memory, and smaller packs cannot help. Set model.dtype: bfloat16, "
            "model.quantisation: nf4 or compute.device_map, or use a larger device; then run again."
        ) from None


def collect(study: Study, wording: Wording, folder: Path) -> Outcome:
    collection = Collection(study, wording, folder)
    collection.announce()
    clear_leftovers(folder)
    _adopt_finished(collection)

    def go_on() -> Trials:
        collection.do(collection.tasks)
        return collection.trials(collection.tasks)

    with naming_memory():
        collection.do([BASE])
        return through_gates(study, collection.trials(), go_on)


def collect_shard(study: Study, wording: Wording, folder: Path, index: int, count: int) -> tuple[int, list[Gate]]:
    """How many tasks of the whole study are still undone, and the gates that stopped it. `index` starts at 1."""
    collection = Collection(study, wording, folder)
    collection.announce()
    with naming_memory():
        collection.do([BASE])
        if stopped := _stopping(collection):
            return 0, stopped
        collection.do(collection.tasks[index - 1 :: count])
    return sum(bool(collection.work_left(task)) for task in collection.tasks), []


def _stopping(collection: Collection) -> list[Gate]:
    return failed_gates(collection.trials(), collection.study) if collection.study.on_gate_failure == "stop" else []


def _adopt_finished(collection: Collection) -> None:
    """Reads that GPUs finished in low precision are put together on any machine, and not made again there."""
    kept = collection.reader.store
    if not kept.rounding or collection.study.compute.device != "auto":
        return
    for device_type in (collection.base.device_type, *DEVICE_TYPES):
        kept.device_type = device_type
        if collection.work_left(BASE):
            continue
        if _stopping(collection) or not any(map(collection.work_left, collection.tasks)):
            return
    kept.device_type = collection.base.device_type
