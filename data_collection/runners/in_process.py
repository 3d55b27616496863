"""Collect in this process: every task, or one shard's."""

from selfother_stats.core.check import Check
from selfother_stats.data_collection.job import Collected, Job, announce
from selfother_stats.data_collection.store import clear_leftovers
from selfother_stats.experiments.plan import Plan


def collect(job: Job, plan: Plan) -> Collected:
    announce(collector := job.collector(plan))
    clear_leftovers(job.folder)
    return job.collect(collector, collector.do)


def collect_shard(job: Job, plan: Plan, index: int, count: int) -> tuple[int, list[Check]]:
    """How many tasks of the whole study are still undone, and the gates that stopped it. `index` starts at 1."""
    announce(collector := job.collector(plan))
    collector.begin()
    collector.do([collector.base])
    if stopped := job.stopping_gates(collector):
        return 0, stopped
    collector.do(collector.tasks[index - 1 :: count])
    return len(collector.undone(collector.tasks)), []
