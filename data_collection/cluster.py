"""Send a study's tasks to SLURM, and put their results together. This process never loads the weights."""

import getpass
import shutil
import signal
import subprocess
import time
import uuid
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

    def go_on() -> Trials:
        _finish(collection, collection.tasks, name)
        return collection.trials(collection.tasks)

    _finish(collection, [BASE], name)
    return through_gates(study, collection.trials(), go_on)


def _finish(collection: Collection, tasks: Sequence[Task], name: str) -> None:
    """A task is done when its results are in the store, whatever became of its job."""
    attempts = collection.study.compute.slurm.attempts
    logs: dict[Task, Path] = {}
    for attempt in range(attempts + 1):
        if not (tasks := [task for task in tasks if collection.work_left(task)]):
            return
        if attempt == attempts:
            raise InputError(
                f"After {attempts} attempts, {len(tasks)} SLURM jobs have not finished; see {logs[tasks[0]]}. If they "
                "ran out of time or memory, raise compute.slurm.minutes or memory_gb. Run again to go on."
            )
        if attempt:
            say(f"These jobs ended unfinished, and are sent again: {', '.join(task.name for task in tasks)}")
        logs = _run_array(collection, tasks, name)


def _run_array(collection: Collection, tasks: Sequence[Task], name: str) -> dict[Task, Path]:
    """Each task's log, once the array has left the queue."""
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
        _wait(name, logs / "error.txt")
    except submitit.core.utils.FailedJobError as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"SLURM refused the jobs ({cause}). Check compute.slurm.") from None
    except (InputError, KeyboardInterrupt):
        subprocess.run(["scancel", "--name", name, "--user", getpass.getuser()], check=False)
        raise
    finally:
        for pickled in logs.glob("*.pkl"):  # how submitit hands a job over. The folder may be sent to others.
            remove(pickled)
    return {task: each.paths.stdout for task, each in zip(tasks, jobs, strict=True)}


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
    except InputError as error:  # trying again would not help
        write_text(logs / "error.txt", f"In the SLURM job for {task.name}: {error}")


def _queued(name: str) -> int:
    """squeue works on any cluster. sacct, which submitit would ask, needs accounting."""
    command = ["squeue", "--noheader", "--array", "--format=%i", "--name", name, "--user", getpass.getuser()]
    for failures in range(QUEUE_FAILURES):
        if not (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            return len(done.stdout.split())
        time.sleep(min(2**failures, LONGEST_PAUSE))
    raise InputError(f"squeue does not answer ({done.stderr.strip()[:200]}). Run again to go on.")


def _wait(name: str, error: Path | None = None) -> None:
    pause, before = 1.0, None
    while (left := _queued(name)) and not (error and error.exists()):
        if before not in (None, left):
            say(f"Jobs in the queue: {left}")
        time.sleep(pause)
        pause, before = min(pause * 1.05, LONGEST_PAUSE), left
    if error and error.exists():
        raise InputError(error.read_text(encoding="utf-8"))
