"""`run`: an experiment, from its study file to its trials, and on to its report."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import xarray as xr

from selfother_stats.api.analyze import analyzed
from selfother_stats.api.arguments import public
from selfother_stats.api.extras import required_backend
from selfother_stats.api.folders import locked
from selfother_stats.api.forecast import forecast
from selfother_stats.api.register import attachment_for
from selfother_stats.api.results import Results
from selfother_stats.api.saving import save_trials, worded
from selfother_stats.api.score import ready_scorer
from selfother_stats.api.studies import open_study
from selfother_stats.core.check import Check
from selfother_stats.core.errors import InputError, StoppedAtGate, needing
from selfother_stats.core.files import PathLike
from selfother_stats.core.progress import log
from selfother_stats.data_collection import scorers
from selfother_stats.data_collection.backends.backend import prompt_counts
from selfother_stats.data_collection.backends.served import addresses
from selfother_stats.data_collection.job import Collected, Job, TrainingFailed
from selfother_stats.data_collection.journal import logged
from selfother_stats.data_collection.runners import in_process
from selfother_stats.data_collection.scorers import Consent, Ready
from selfother_stats.experiments.experiment import Experiment
from selfother_stats.experiments.plan import Plan
from selfother_stats.experiments.registry import experiment_for
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.materials.construct import construct_folder, lexicon_of, scorer_of
from selfother_stats.registration.entries import entries_before_data, entries_of
from selfother_stats.report.console import stopped_early_text, stopped_text
from selfother_stats.study.loading import StudyLike
from selfother_stats.study.schema import Study
from selfother_stats.trials.description import with_training_text
from selfother_stats.trials.storage import to_tree


@public
def run(
    study: StudyLike,
    output: PathLike,
    *,
    slurm: bool = False,
    experiment: str | None = None,
    allow_code: PathLike | None = None,
    same_weights: bool = False,
    keep_training_text: bool = False,
) -> Results:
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
        `self_other`, `injection` or `prediction`. By default it is the one that the study describes.
    allow_code
        The Python file that the construct names as its scorer. Without this, no such file is executed.
    same_weights
        Vouch that a server has the weights that it had, so that reads which cannot be checked are used again.
    keep_training_text
        Put the text of your own training files into the trials and the report, which otherwise hold only hashes.

    Raises
    ------
    StoppedAtGate
        If the untrained model fails a gate, in which case the report is written first, or if the first adapters show
        that training does not work.

    Examples
    --------
    >>> results = so.run("demo", "runs/untutored")
    >>> [gate.name for gate in results.gates]
    ['dominance', 'transfer', 'keying', 'label_twin', 'answer_mass']
    """
    with _work(study, output, experiment, "--slurm" if slurm else None, Consent(allow_code, same_weights)) as work:
        trials, failed = work.collected(slurm, keep_training_text)
        results = analyzed(trials, trials.metadata.planned(), work.folder)
        work.stop_if(failed, f"Report: {work.folder / 'report.html'}")
    return results


@public
def collect(
    study: StudyLike,
    output: PathLike,
    *,
    slurm: bool = False,
    experiment: str | None = None,
    allow_code: PathLike | None = None,
    same_weights: bool = False,
    keep_training_text: bool = False,
) -> xr.DataTree:
    """Stop once `trials.nc` is written, and return the trials.

    Parameters
    ----------
    study, output, slurm, experiment, allow_code, same_weights, keep_training_text
        As for `run`.

    Examples
    --------
    >>> "choices" in so.collect("demo", "runs/untutored")
    True
    """
    with _work(study, output, experiment, "--slurm" if slurm else None, Consent(allow_code, same_weights)) as work:
        trials, failed = work.collected(slurm, keep_training_text)
        work.stop_if(failed, f"Trials: {work.folder / 'trials.nc'}")
    return to_tree(trials)


@public
def collect_shard(study: StudyLike, output: PathLike, shard: int, of: int, *, experiment: str | None = None) -> int:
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
    with _work(study, output, experiment, "--shard", Consent(), f"{shard}-of-{of}") as work:
        first = work.experiment.stages(work.study)[0]
        done = [in_process.collect_shard(job, plan, shard, of) for job, plan in work.jobs(first)]
        failed = [gate for _, gates in done for gate in gates]
        work.stop_if(failed, "For the report, run the same command without --shard.")
    return sum(left for left, _ in done)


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


@public
def dry_run(study: StudyLike, *, experiment: str | None = None) -> pd.DataFrame:
    """The adapters, tokens, time, memory and disk that a study needs. No weights are downloaded.

    Parameters
    ----------
    study, experiment
        As for `run`.

    Examples
    --------
    >>> list(so.dry_run("demo"))
    ['amount', 'unit']
    """
    loaded = open_study(study, experiment)
    kind = experiment_for(loaded, experiment)
    plans = _plans(kind, loaded)
    if rules := scorer_of(loaded):
        scorers.announce(rules, construct_folder(loaded))
    if kind is SELF_OTHER:
        costs = forecast(loaded)
    elif kind.needs_weights:
        costs = prompt_counts(plans, required_backend(loaded, kind.name)(loaded, Path()).depth)
    else:
        costs = prompt_counts(plans, None)
    return pd.DataFrame(costs).set_index("need")


@dataclass(frozen=True)
class _Work:
    experiment: Experiment
    study: Study
    folder: Path
    plans: Sequence[tuple[Study, Plan]]
    scorer: Ready | None
    consent: Consent

    def jobs(self, stage: Study) -> Iterator[tuple[Job, Plan]]:
        """Whatever the stage, the trials say what the whole study is."""
        for part, plan in self.plans:
            if stage is not self.study:
                part, plan = stage, replace(self.experiment.plan(stage), metadata=plan.metadata)
            yield Job(self.experiment, part, self.folder, self.consent.same_weights), plan
            gc.collect()  # one model's weights at a time

    def collected(self, slurm: bool, keep_training_text: bool) -> Collected:
        for stage in self.experiment.stages(self.study):
            trials, failed = self._of_stage(stage, slurm)
            if failed or stage is self.study or self.experiment.is_settled(trials, self.study):
                break
            log.info(f"With {len(stage.design.seeds)} seeds the verdict is not sure, so another is added")
        if keep_training_text:
            trials = with_training_text(trials, self.study)
        save_trials(trials := worded(trials), self.folder / "trials.nc")
        return trials, failed

    def _of_stage(self, stage: Study, slurm: bool) -> Collected:
        collect = in_process.collect
        if slurm:
            with needing("slurm"):
                from selfother_stats.data_collection.runners.slurm import collect
        try:
            done = [collect(job, plan) for job, plan in self.jobs(stage)]
        except TrainingFailed as failed:
            raise StoppedAtGate(stopped_early_text(failed.fault, lexicon_of(self.study))) from None
        trials = self.experiment.joined(self.study, [trials for trials, _ in done])
        return self.scorer.scored(trials) if self.scorer else trials, [gate for _, failed in done for gate in failed]

    def stop_if(self, failed: list[Check], where: str) -> None:
        if failed:
            raise StoppedAtGate(f"{stopped_text(failed, self.plans[0][1].metadata.lexicon)}\n{where}")


def _plans(experiment: Experiment, study: Study) -> list[tuple[Study, Plan]]:
    """One for each model. Every server's address is printed here, before any is called."""
    plans = [(part, experiment.plan(part)) for part in experiment.parts(study)]
    for part, _ in plans:
        if part.served.kind:
            addresses.announce(part.compute.server.url, str(part.model.id), "compute.server.url")
    return plans


@contextmanager
def _work(
    given: StudyLike,
    output: PathLike,
    name: str | None,
    elsewhere: str | None,
    consent: Consent,
    shard: str | None = None,
) -> Iterator[_Work]:
    """The study is checked before the folder is made, and its registration noted before any work."""
    study = open_study(given, name)
    experiment = experiment_for(study, name)
    plans = _plans(experiment, study)
    is_scored_here = plans[0][1].metadata.lexicon.measure == "replies" and not shard
    scorer = ready_scorer(study, Path(output).expanduser(), consent) if is_scored_here else None
    for part, _ in plans:
        backend = required_backend(part, elsewhere or (experiment.name if experiment.needs_weights else None))
        if len(plans) > 1:  # a wrong name is found before hours are spent on the first model
            backend(part, Path(output))
    with locked(output, shard) as folder, logged(folder, f"Shard {shard}" if shard else "The run"):
        entries = entries_of(study)
        before = entries_before_data(entries, folder)
        if not any(map(experiment.is_planned_in, entries)):
            entries = []
        if attached := attachment_for(study, entries, before):
            plans = [(part, replace(x, metadata=x.metadata.updated(registration=attached))) for part, x in plans]
        yield _Work(experiment, study, folder, plans, scorer, consent)
