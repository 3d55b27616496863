"""Send a study's tasks to SLURM, and put their results together. This process never loads the weights."""

import getpass
import os
import shutil
import signal
import subprocess
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import submitit

from selfother_stats._errors import InputError
from selfother_stats._files import digest, remove, write_text
from selfother_stats._progress import say
from selfother_stats.data_collection.collection import BASE, Collection, Task
from selfother_stats.data_collection.gating import Outcome, through_gates
from selfother_stats.data_collection.runner import clear_leftovers, naming_memory
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials

LONGEST_PAUSE = 30.0
"""Seconds between two looks at the queue. The first looks are closer."""
QUEUE_FAILURES = 8
OURS = ("array", "job-name", "output", "error", "nodes", "ntasks", "ntasks-per-node", "chdir")


def collect(study: Study, wording: Wording, folder: Path) -> Outcome:
    folder, settings = folder.resolve(), study.compute.slurm
    if missing := [name for name in ("sbatch", "squeue", "scancel", "srun") if not shutil.which(name)]:
        raise InputError(f"--slurm: {missing[0]} is not on the PATH. Run this on the cluster, or use --shard I/N.")
    if set(str(folder)) & set("%\n\\'\"#"):
        raise InputError(f"{folder}: SLURM cannot write its logs to a path with %, #, \\ or quotes. Choose another.")
    if taken := [name for name in settings.options if name.replace("_", "-") in OURS]:
        raise InputError(f"compute.slurm.options: {taken[0]} is set by --slurm itself. Remove it.")
    collection = Collection(study, wording, folder)
    collection.announce()
    if study.compute.device == "auto":
        collection.reader.store.device_type = "cuda" if settings.gpus else "cpu"
    name = f"selfother-{digest(str(folder))[:12]}"
    if _queued(name):
        say("Waiting for the jobs that an earlier run left in the queue")
        _wait(name)
    clear_leftovers(folder)
    _remove_pickles(folder / "slurm")

    def go_on() -> Trials:
        _finish(collection, collection.tasks, name)
        return collection.trials(collection.tasks)

    _finish(collection, [BASE], name)
    return through_gates(study, collection.trials(), go_on)


def _finish(collection: Collection, tasks: Sequence[Task], name: str) -> None:
    """A task is done when its results are in the store, whatever became of its job."""
    attempts, cause = collection.study.compute.slurm.attempts, ""
    for attempt in range(attempts + 1):
        if not (tasks := [task for task in tasks if collection.work_left(task)]):
            return
        if attempt == attempts:
            raise InputError(f"After {attempts} attempts, {len(tasks)} SLURM jobs have not finished. {cause}")
        if attempt:
            say(f"These jobs ended unfinished, and are sent again: {', '.join(task.name for task in tasks)}")
        logs = _run_array(collection, tasks, name)
        errors = [path.read_text(encoding="utf-8") for path in sorted(logs.glob("error-*.txt"))]
        if len(errors) == len(tasks) > 1:  # one job's error may be its node's, but not that of all
            raise InputError(errors[0])
        cause = next(iter(errors), f"See {logs}. If time or memory ran out, raise compute.slurm.minutes or memory_gb.")


def _run_array(collection: Collection, tasks: Sequence[Task], name: str) -> Path:
    """The folder of logs, once the array has left the queue."""
    settings, kept = collection.study.compute.slurm, collection.reader.store
    logs = collection.folder / "slurm" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
    executor = submitit.SlurmExecutor(logs)
    executor.update_parameters(
        job_name=name,
        partition=settings.partition,
        account=settings.account,
        time=settings.minutes,
        gres=f"gpu:{settings.gpus}" if settings.gpus else None,
        cpus_per_task=settings.cpus,
        mem=settings.memory_gb and f"{settings.memory_gb}G",
        array_parallelism=settings.at_once,
        additional_parameters={key.replace("-", "_"): value for key, value in settings.options.items()},
        stderr_to_stdout=True,
        wckey=None,
        use_srun=False,
    )
    job = partial(_job, collection.study, collection.wording, collection.folder, [kept.model_key, kept.rounding], logs)
    try:
        jobs = executor.map_array(job, tasks)
        say(f"Sent {len(jobs)} to SLURM as job {jobs[0].job_id.partition('_')[0]}. Logs: {logs}")
        _wait(name)
    except submitit.core.utils.FailedJobError as error:
        _remove_pickles(logs)
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"SLURM refused the jobs ({cause}). Check compute.slurm.") from None
    except KeyboardInterrupt:
        subprocess.run(["scancel", "--name", name, "--user", getpass.getuser()], check=False)
        _remove_pickles(logs)
        raise
    _remove_pickles(logs)
    return logs


def _remove_pickles(logs: Path) -> None:
    """They are how submitit hands a job over, and the folder may be sent to others."""
    for pickled in logs.rglob("*.pkl"):
        remove(pickled)


def _job(study: Study, wording: Wording, folder: Path, key: object, logs: Path, task: Task) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, to save a state that we do not keep
    say(f"Task: {task.name}")
    try:
        with naming_memory():
            collection = Collection(study, wording, folder)
            kept, device = collection.reader.store, collection.base.device_type
            if study.compute.slurm.gpus and study.compute.device == "auto" and device == "cpu":
                raise InputError("torch finds no GPU there. Install its CUDA build, or set compute.slurm.gpus: 0.")
            if [kept.model_key, kept.rounding] != key:
                raise InputError(f"The model, or its device ({device}), is not the one that was planned. Run again.")
            collection.do([task])
    except InputError as error:
        write_text(logs / f"error-{digest(task.name)[:8]}.txt", f"In the SLURM job for {task.name}: {error}")


def _queued(name: str) -> Counter[str]:
    """The jobs, by state and reason. squeue works on any cluster; sacct, which submitit would ask, needs accounting."""
    command = [
        "squeue",
        "--all",
        "--array",
        "--noheader",
        "--format=%T (%r)",
        "--name",
        name,
        "--user",
        getpass.getuser(),
    ]
    unfiltered = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
    for failures in range(QUEUE_FAILURES):
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=unfiltered)
        if not done.returncode:
            return Counter(line.removesuffix(" (None)") for line in done.stdout.splitlines())
        time.sleep(min(2**failures, LONGEST_PAUSE))
    raise InputError(
        f"squeue does not answer ({done.stderr.strip()[:200]}). The jobs go on: run again to wait for them."
    )


def _wait(name: str) -> None:
    pause, before = 1.0, None
    while jobs := _queued(name):
        if jobs != before:
            say(f"Jobs: {', '.join(f'{count} {state}' for state, count in jobs.items())}")
        time.sleep(pause)
        pause, before = min(pause * 1.05, LONGEST_PAUSE), jobs
