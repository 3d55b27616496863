"""`run`: an experiment, from its study file to its trials, and on to its report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd
import xarray as xr

from selfother_stats.api.analyze import analyzed
from selfother_stats.api.extras import needing, required_backend
from selfother_stats.api.folders import locked
from selfother_stats.api.register import attachment_for
from selfother_stats.api.results import Results
from selfother_stats.api.saving import save_trials, worded
from selfother_stats.core.check import Check
from selfother_stats.core.errors import InputError, StoppedAtGate
from selfother_stats.core.files import PathLike
from selfother_stats.data_collection.collector import Collected, Job
from selfother_stats.data_collection.runners import in_process
from selfother_stats.experiments.plan import Plan
from selfother_stats.experiments.registry import experiment_named
from selfother_stats.registration.entries import entries_before_data, entries_of
from selfother_stats.report.console import stopped_text
from selfother_stats.study.loading import StudyLike, load_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.storage import to_tree


def run(study: StudyLike, output: PathLike, *, slurm: bool = False, experiment: str = "self_other") -> Results:
    """Apply the untrained model's gates, train and read every adapter, and analyse.

    Parameters
    ----------
    study
        A study file, a preset's name, or a mapping with the file's keys.
    output
        The folder for everything. Work already finished there is reused.
    slurm
        Run the model in SLURM jobs, and wait for them.
    experiment
        `self_other` or `injection`.

    Raises
    ------
    StoppedAtGate
        If the study stops at a failed gate. Its report is written first.

    Examples
    --------
    >>> results = so.run("demo", "runs/untutored")
    >>> [gate.name for gate in results.gates]
    ['dominance', 'transfer', 'keying', 'label_twin', 'answer_mass']
    """
    with _job(study, output, experiment, "--slurm" if slurm else None) as (job, plan):
        trials, failed = _collected(job, plan, slurm)
        results = analyzed(trials, job.study, job.folder)
    _stop_if(failed, f"Report: {job.folder / 'report.html'}")
    return results


def collect(study: StudyLike, output: PathLike, *, slurm: bool = False, experiment: str = "self_other") -> xr.DataTree:
    """Stop once `trials.nc` is written, and return the trials.

    Parameters
    ----------
    study, output, slurm, experiment
        As for `run`.

    Examples
    --------
    >>> "choices" in so.collect("demo", "runs/untutored")
    True
    """
    with _job(study, output, experiment, "--slurm" if slurm else None) as (job, plan):
        trials, failed = _collected(job, plan, slurm)
    _stop_if(failed, f"Trials: {job.folder / 'trials.nc'}")
    return to_tree(trials)


def collect_shard(study: StudyLike, output: PathLike, shard: int, of: int, *, experiment: str = "self_other") -> int:
    """Do one share of the work, beside others in the same folder, and return how many tasks are still undone.

    Once none is, `run` puts them together.

    Parameters
    ----------
    study, output, experiment
        As for `run`.
    shard, of
        Which share, counted from 1, of how many.

    Examples
    --------
    >>> so.collect_shard("demo", "runs/untutored", 1, 1)
    0
    """
    if not 1 <= shard <= of:
        raise InputError(f"--shard {shard}/{of}: shards are counted from 1 to N, as in 1/4 to 4/4.")
    with _job(study, output, experiment, "--shard", f"{shard}-of-{of}") as (job, plan):
        left, failed = in_process.collect_shard(job, plan, shard, of)
    _stop_if(failed, "For the report, run the same command without --shard.")
    return left


def inject(study: StudyLike, output: PathLike) -> Results:
    """Inject concepts into the study's untrained model, ask it about itself and about another, and analyse.

    Parameters
    ----------
    study, output
        As for `run`, which this is with `experiment="injection"`.

    Examples
    --------
    >>> "naming" in so.inject("injection", "runs/injected").summary["claims"]
    True
    """
    return run(study, output, experiment="injection")


def collect_injection(study: StudyLike, output: PathLike) -> xr.DataTree:
    """Stop once an injection study's `trials.nc` is written, and return the trials.

    Parameters
    ----------
    study, output
        As for `collect`, which this is with `experiment="injection"`.

    Examples
    --------
    >>> "injection" in so.collect_injection("injection", "runs/injected")
    True
    """
    return collect(study, output, experiment="injection")


def dry_run(study: StudyLike) -> pd.DataFrame:
    """The adapters, tokens, memory and disk that a fine-tuning study needs. No weights are downloaded.

    Parameters
    ----------
    study
        As for `run`.

    Examples
    --------
    >>> list(so.dry_run("demo"))
    ['amount', 'unit']
    """
    experiment_named("self_other").plan(loaded := _with_model(study))
    return pd.DataFrame(required_backend(loaded).costs(loaded)).set_index("need")


def _with_model(study: StudyLike) -> Study:
    if (loaded := load_study(study)).model.id is None:
        raise InputError("model.id: the study names no model. Give a Hugging Face id or a local folder.")
    return loaded


@contextmanager
def _job(
    given: StudyLike, output: PathLike, name: str, elsewhere: str | None, shard: str | None = None
) -> Iterator[tuple[Job, Plan]]:
    """The study is checked before the folder is made, and its registration noted before any work."""
    experiment, study = experiment_named(name), _with_model(given)
    plan = experiment.plan(study)
    required_backend(study, elsewhere or (name if experiment.needs_weights else None))
    with locked(output, shard) as folder:
        entries = entries_of(study)
        if not any(experiment.is_planned_in(entry.planned) for entry in entries):
            entries = []
        if attached := attachment_for(study, entries, entries_before_data(entries_of(study), folder)):
            plan = replace(plan, metadata=plan.metadata.updated(registration=attached))
        yield Job(experiment, study, folder), plan


def _collected(job: Job, plan: Plan, slurm: bool) -> Collected:
    collect = in_process.collect
    if slurm:
        with needing("slurm"):
            from selfother_stats.data_collection.runners.slurm import collect
    trials, failed = collect(job, plan)
    save_trials(trials := worded(trials), job.folder / "trials.nc")
    return trials, failed


def _stop_if(failed: list[Check], where: str) -> None:
    if failed:
        raise StoppedAtGate(f"{stopped_text(failed)}\n{where}")
