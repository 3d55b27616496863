"""A pool's studies: read each collaborator's files, and merge the runs of one design."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

import xarray as xr

from selfother_stats.api.analyze import analyzed, context_for
from selfother_stats.api.results import Results
from selfother_stats.api.saving import save_trials, worded
from selfother_stats.core.check import failed
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import read_versioned
from selfother_stats.core.progress import log
from selfother_stats.core.record import Json
from selfother_stats.experiments.experiment import Experiment
from selfother_stats.experiments.options import study_for
from selfother_stats.experiments.outcome import ExperimentResults, Outcome
from selfother_stats.experiments.registry import EXPERIMENTS, experiment_named, experiment_of
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.experiments.self_other.gates.gate_list import GATES
from selfother_stats.experiments.self_other.slope_results import Conclusion
from selfother_stats.pooling.members import Member, check_distinct, groups
from selfother_stats.pooling.pool_file import PoolFile
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.study.loading import OPTIONS, changes
from selfother_stats.study.schema import Study
from selfother_stats.trials.merging import design_hash, merge, seeds_of
from selfother_stats.trials.private import without_private
from selfother_stats.trials.storage import TrialsLike, load_trials
from selfother_stats.trials.tables import Trials

StudyResult = TrialsLike | Results


@dataclass(frozen=True)
class Given:
    """A study's trials, its results, or both."""

    experiment: Experiment
    trials: Trials | None
    results: ExperimentResults | None
    written: float = inf
    """The Unix time of its oldest file."""

    def study(self) -> Study:
        """With the options that its results were made with."""
        assert self.trials
        return study_for(self.trials, self.results.options.as_study() if self.results else None)[0]


def _read(name: str, study: StudyResult) -> Given:
    formats = {each.results.FORMAT: each.results.VERSION for each in EXPERIMENTS}
    if isinstance(study, Results):
        if study.summary.get("format") not in formats:
            raise InputError(f"{name} is a pool, which cannot be pooled again. Give its studies.")
        return _with_results(name, study.summary, None)
    path = None if isinstance(study, xr.DataTree) else Path(study).expanduser()
    file = path / "results.json" if path and path.is_dir() else path
    if not (path and file) or file.suffix.lower() != ".json" or (path.is_dir() and not file.exists()):
        trials = without_private(load_trials(study))
        return Given(experiment_of(trials), trials, None)
    given = _with_results(
        name,
        read_versioned(file, formats),
        without_private(load_trials(path)) if (path / "trials.nc").is_file() else None,
    )
    if given.trials and given.results and given.trials.content_hash() != given.results.provenance.trials_hash:
        raise InputError(
            f"{path}: its results.json is not of its trials.nc. Name the one to use, or analyse them again."
        )
    return given


def _with_results(name: str, content: Json, trials: Trials | None) -> Given:
    """Of a fine-tuning study, only what pooling needs must be there."""
    if content["format"] == Conclusion.FORMAT:
        return Given(SELF_OTHER, trials, Conclusion.load(content, name))
    experiment = next(each for each in EXPERIMENTS if content["format"] == each.results.FORMAT)
    results = experiment.results.load(content, name)
    return Given(experiment_named(results.provenance.experiment or experiment.name), trials, results)


def _results(name: str, given: Given) -> ExperimentResults:
    from selfother_stats.experiments.self_other.slope_analysis import conclude

    if given.results:
        return given.results
    assert given.trials
    log.info(f"Analysing {name}")
    try:
        arguments = given.trials, given.study(), context_for(given.trials, given.study())
        results = conclude(*arguments) if given.experiment is SELF_OTHER else given.experiment.analyze(*arguments)[0]
    except InputError as error:
        raise InputError(f"{name}: {error} Then give the pool that analysis.") from None
    assert isinstance(results, ExperimentResults)
    return results


def load(name: str, study: StudyResult) -> Given:
    given = _read(name, study)
    if not isinstance(study, str | os.PathLike):
        return given
    path = Path(study).expanduser()
    files = [path / "results.json", path / "trials.nc"] if path.is_dir() else [path]
    return replace(given, written=min((file.stat().st_mtime for file in files if file.exists()), default=inf))


def members_of(given: Mapping[str, Given], plan: PoolFile) -> list[Member[ExperimentResults]]:
    listed = [each for each in plan.studies if each.path]
    members = [Member(x.label, _results(x.label, given[x.label]), (), x.columns, plan.include) for x in listed]
    check_distinct(members)
    return members


def _conclusion(results: Outcome) -> Conclusion:
    assert isinstance(results, Conclusion)
    return results


def slope_members(given: Mapping[str, Given], plan: PoolFile, folder: Path | None) -> list[SlopeMember]:
    members = []
    for each in plan.studies:
        if each.published:
            members.append(SlopeMember.published(each, plan.include))
        elif each.path:
            results = _conclusion(_results(each.label, given[each.label]))
            members.append(SlopeMember(each.label, results, (), each.columns, plan.include).checked())
    check_distinct(members)

    def design(member: SlopeMember) -> object:
        """Merged trials keep one run's untrained model, so runs that disagree on its gates are kept apart."""
        trials = None if member.source or member.unmet_rules else given[member.name].trials
        if not (trials and seeds_of(trials) and design_hash(trials)):
            return member.name
        return design_hash(trials), *(x for x in failed(member.results.gates) if x in GATES and GATES[x].of_untrained)

    designs = list(groups(members, design).values())
    merged = [runs for runs in designs if len(runs) > 1]
    return [
        _merged(runs, given, folder and folder / f"merged-{merged.index(runs) + 1}") if len(runs) > 1 else runs[0]
        for runs in designs
    ]


def _merged(runs: list[SlopeMember], given: Mapping[str, Given], folder: Path | None) -> SlopeMember:
    runs = sorted(runs, key=lambda run: len(run.gates_not_run))
    name, study = " + ".join(run.name for run in runs), given[runs[0].name].study()
    for run in runs[1:]:
        first, second = (each.model_dump(mode="json", include=OPTIONS) for each in (study, given[run.name].study()))
        if differing := list(changes(first, second)):
            raise InputError(
                f"{runs[0].name} and {run.name} are runs of one design, to be merged, but in the second "
                f"{'; '.join(map(str, differing))}. Analyse one again, into its own folder, with the other's options."
            )
    log.info(f"Merging {name}")
    trials = worded(merge({run.name: each for run in runs if (each := given[run.name].trials)}))
    context = context_for(trials, study, study_for(trials, study)[1])
    columns = {
        key: " + ".join(dict.fromkeys(run.columns[key] for run in runs if run.columns.get(key)))
        for run in runs
        for key in run.columns
    }
    if folder is None:
        from selfother_stats.experiments.self_other.slope_analysis import conclude

        return SlopeMember(name, conclude(trials, study, context), runs, columns).checked()
    save_trials(trials, folder / "trials.nc")
    return SlopeMember(name, _conclusion(analyzed(trials, study, folder, context).record), runs, columns).checked()
