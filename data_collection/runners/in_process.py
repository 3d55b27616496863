"""Collect in this process: every task, or one shard's."""

from selfother_stats.core.check import Check
from selfother_stats.data_collection.collector import Collected, Collector, Job, announce
from selfother_stats.data_collection.store import clear_leftovers
from selfother_stats.experiments.plan import Plan

DEVICE_TYPES = ("cuda", "mps", "cpu")


def collect(job: Job, plan: Plan) -> Collected:
    announce(collector := job.collector(plan))
    clear_leftovers(job.folder)
    _adopt_finished(job, collector)
    return job.collect(collector, collector.do)


def collect_shard(job: Job, plan: Plan, index: int, count: int) -> tuple[int, list[Check]]:
    """How many tasks of the whole study are still undone, and the gates that stopped it. `index` starts at 1."""
    announce(collector := job.collector(plan))
    collector.do([collector.base])
    if stopped := job.stopping_gates(collector):
        return 0, stopped
    collector.do(collector.tasks[index - 1 :: count])
    return len(collector.undone(collector.tasks)), []


def _adopt_finished(job: Job, collector: Collector) -> None:
    """Reads that GPUs finished in low precision are put together on any machine, and not made again there."""
    backend = collector.backend
    if not backend.rounds_by_device or job.study.compute.device != "auto":
        return
    here = backend.device_type
    for device_type in (here, *DEVICE_TYPES):
        backend.device_type = device_type
        if not collector.work_left(collector.base) and (
            job.stopping_gates(collector) or not collector.undone(collector.tasks)
        ):
            return
    backend.device_type = here
