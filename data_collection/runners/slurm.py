"""Send a study's tasks to SLURM, and put their results together. This process never loads the weights."""

import os
import shutil
import signal
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import submitit

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest, remove, write_text
from selfother_stats.core.progress import log
from selfother_stats.data_collection.collector import Collector
from selfother_stats.data_collection.job import Collected, Job, announce
from selfother_stats.data_collection.runners.slurm_queue import Queue
from selfother_stats.data_collection.store import clear_leftovers
from selfother_stats.experiments.plan import Plan, Task

OURS = ("array", "job-name", "output", "error", "nodes", "ntasks", "ntasks-per-node", "chdir")
EXECUTING = ("wrap", "export", "export-file", "container", "bb", "bbf")
"""With these, a study file from somebody else could make the job run that person's code."""


def collect(job: Job, plan: Plan) -> Collected:
    job = replace(job, folder=job.folder.resolve())
    folder, settings = job.folder, job.study.compute.slurm
    if missing := [name for name in ("sbatch", "squeue", "scancel", "srun") if not shutil.which(name)]:
        raise InputError(f"--slurm: {missing[0]} is not on the PATH. Run this on the cluster, or use --shard I/N.")
    if set(str(folder)) & set("%\n\\'\"#"):
        raise InputError(f"{folder}: SLURM cannot write its logs to a path with %, #, \\ or quotes. Choose another.")
    if taken := [name for name in settings.options if name.replace("_", "-") in OURS]:
        raise InputError(f"compute.slurm.options: {taken[0]} is set by --slurm itself. Remove it.")
    for name in settings.options:
        if any(each.startswith(name.partition("=")[0].replace("_", "-")) for each in EXECUTING):
            raise InputError(
                f"compute.slurm.options: {name} can make a job run other code, so no study file may set it. "
                "Remove it. sbatch takes such settings from your own environment, as in SBATCH_EXPORT."
            )
    announce(collector := job.collector(plan))
    clusters = settings.options.get("clusters") or settings.options.get("cluster") or os.environ.get("SBATCH_CLUSTERS")
    queue = Queue(f"selfother-{digest(str(folder))[:12]}", str(clusters or ""))
    if queue.jobs():
        log.info("Waiting for the jobs that an earlier run left in the queue")
        queue.wait()
    clear_leftovers(folder)
    _remove_pickles(folder / "slurm")
    return job.collect(collector, partial(_finish, job, collector, queue))


def _finish(job: Job, collector: Collector, queue: Queue, tasks: Sequence[Task]) -> None:
    """A task is done when its results are in the store, whatever became of its job."""
    attempts, cause = job.study.compute.slurm.attempts, ""
    for attempt in range(attempts + 1):
        if not (tasks := list(collector.undone(tasks))):
            return
        if attempt == attempts:
            raise InputError(f"After {attempts} attempts, {len(tasks)} SLURM jobs have not finished. {cause}")
        if attempt:
            log.info(f"These jobs ended unfinished, and are sent again: {', '.join(task.name for task in tasks)}")
        logs = _run_array(job, collector.backend.key, tasks, queue)
        errors = [path.read_text(encoding="utf-8") for path in sorted(logs.glob("error-*.txt"))]
        if len(errors) == len(tasks) > 1:  # one job's error may be its node's, but not that of all
            raise InputError(errors[0])
        cause = next(iter(errors), f"See {logs}. If time or memory ran out, raise compute.slurm.minutes or memory_gb.")


def _run_array(job: Job, key: str, tasks: Sequence[Task], queue: Queue) -> Path:
    """The folder of logs, once the array has left the queue."""
    settings = job.study.compute.slurm
    logs = job.folder / "slurm" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
    executor = submitit.SlurmExecutor(logs)
    executor.update_parameters(
        job_name=queue.name,
        partition=settings.partition,
        account=settings.account,
        time=settings.minutes,
        gres=f"gpu:{settings.gpus}" if settings.gpus else None,
        cpus_per_task=settings.cpus,
        mem=settings.memory_gb and f"{settings.memory_gb}G",
        array_parallelism=settings.at_once,
        additional_parameters={key.replace("-", "_"): value for key, value in settings.options.items() if value},
        stderr_to_stdout=True,
        wckey=None,
        use_srun=False,
    )
    try:
        jobs = executor.map_array(partial(_on_node, job, key, logs), [task.name for task in tasks])
        log.info(f"Sent {len(jobs)} to SLURM as job {jobs[0].job_id.partition('_')[0]}. Logs: {logs}")
        queue.wait()
    except submitit.core.utils.FailedJobError as error:
        _remove_pickles(logs)
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"SLURM refused the jobs ({cause}). Check compute.slurm.") from None
    except KeyboardInterrupt:
        queue.cancel()
        _remove_pickles(logs)
        raise
    _remove_pickles(logs)
    return logs


def _remove_pickles(logs: Path) -> None:
    """They are how submitit hands a job over, and the folder may be sent to others."""
    for pickled in logs.rglob("*.pkl"):
        remove(pickled)


def _on_node(job: Job, key: str, logs: Path, name: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, to save a state that we do not keep
    log.info(f"Task: {name}")
    try:
        collector, compute = job.collector(), job.study.compute
        device = collector.backend.device_type
        if compute.slurm.gpus and compute.device == "auto" and device == "cpu":
            raise InputError("torch finds no GPU there. Install its CUDA build, or set compute.slurm.gpus: 0.")
        tasks = [task for task in (collector.base, *collector.tasks) if task.name == name]
        if collector.backend.key != key or not tasks:
            raise InputError("The model is not the one that was planned. Run again.")
        collector.do(tasks)
    except InputError as error:
        write_text(logs / f"error-{digest(name)[:8]}.txt", f"In the SLURM job for {name}: {error}")
