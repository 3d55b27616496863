"""`pool`: read each collaborator's study, merge the runs of one design, and pool the rest."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import xarray as xr

from selfother_stats.api.analyze import analyzed, context_for
from selfother_stats.api.folders import locked
from selfother_stats.api.results import Results
from selfother_stats.api.saving import save_results, save_trials, worded
from selfother_stats.core.check import failed
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike, read_versioned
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
from selfother_stats.pooling.pool_results import PoolOptions
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.study.loading import OPTIONS, changes
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.merging import design_hash, merge, seeds_of
from selfother_stats.trials.storage import TrialsLike, load_trials
from selfother_stats.trials.tables import Trials

StudyResult = TrialsLike | Results


@dataclass(frozen=True)
class _Given:
    """A study's trials, its results, or both."""

    experiment: Experiment
    trials: Trials | None
    results: ExperimentResults | None

    def study(self) -> Study:
        """With the options that its results were made with."""
        assert self.trials
        return study_for(self.trials, self.results.options.as_study() if self.results else None)[0]


def pool(
    studies: Sequence[StudyResult] | Mapping[str, StudyResult],
    output: PathLike | None = None,
    *,
    allow_mixed: bool = False,
    rope: float = 0.25,
    mu_scale: float | None = None,
    tau_scale: float | None = None,
    seed: int = 0,
) -> Results:
    """Pool studies of one experiment. Runs of one design on one model revision are merged trial by trial.

    Parameters
    ----------
    studies
        Each is trials, a `results.json`, a result folder or `Results`. A mapping names them.
    output
        A folder for the pool's results and report.
    allow_mixed
        Permit different constructs or comparators.
    rope
        Of the pooling stage. Each study keeps its own, and its own priors.
    mu_scale, tau_scale
        The priors on the mean and on the SD between studies: 1 and 0.25 for fine-tuning, 4 and 1 for injection.
    seed
        Fixes the sampler.

    Examples
    --------
    >>> pooled = so.pool([so.simulate("concept", seed=seed) for seed in (1, 2)])
    >>> [row["included"] for row in pooled.summary["studies"]]
    [True, True]
    """
    named = _named(studies)
    for name, study in named.items():
        if output is not None and isinstance(study, str | os.PathLike):
            path, target = (Path(each).expanduser().resolve() for each in (study, output))
            if path in (target, target / "results.json", target / "trials.nc"):
                raise InputError(f"{output} holds the study {name}. Write the pool to a folder of its own.")
    given = {name: _load(name, study) for name, study in named.items()}
    if len(kinds := {each.experiment.name: name for name, each in given.items()}) > 1:
        listed = ", and ".join(f"{name} is of {kind}" for kind, name in kinds.items())
        raise InputError(f"Only studies of one experiment can be pooled, but {listed}. Pool them apart.")
    experiment, usual = next(iter(given.values())).experiment, PoolOptions()
    defaults = {name: experiment.effect_scale * getattr(usual, name) for name in ("mu_scale", "tau_scale")}
    priors = {name: value for name, value in (("mu_scale", mu_scale), ("tau_scale", tau_scale)) if value is not None}
    options = validate(
        {**defaults, **priors, "rope": rope, "seed": seed, "allow_mixed": allow_mixed}, PoolOptions, "pool"
    )
    # PyMC takes seconds to import: bad files are refused before that.
    from selfother_stats.pooling.claim_pool import pool_claims
    from selfother_stats.pooling.slope_pool import pool_slopes

    with nullcontext() if output is None else locked(output) as folder:
        if experiment is SELF_OTHER:
            pooled = Results._of(*pool_slopes(_slope_members(given, folder), options))
        else:
            check_distinct(members := [Member(name, _results(name, each)) for name, each in given.items()])
            pooled = Results._of(*pool_claims(members, options, usual.model_copy(update=defaults)))
        if folder:
            save_results(pooled, folder)
    return pooled


def _named(studies: Sequence[StudyResult] | Mapping[str, StudyResult]) -> dict[str, StudyResult]:
    """A path is named by as little of its end as tells it from the others."""
    if isinstance(studies, str | os.PathLike | xr.DataTree | Results) or len(studies) < 2:
        raise InputError("Pooling needs at least two studies. For one, use analyze.")
    if isinstance(studies, Mapping):
        return {str(name): study for name, study in studies.items()}
    parts = []
    for number, study in enumerate(studies, start=1):
        path = Path(os.path.abspath(study)) if isinstance(study, str | os.PathLike) else Path(f"study {number}")  # noqa: PTH100
        parts.append(path.parent.parts if path.name in ("trials.nc", "results.json") else path.parts)
    for at, own in enumerate(parts):
        if own in parts[:at]:
            raise InputError(f"{studies[parts.index(own)]} and {studies[at]} are the same study twice. Leave one out.")
    depths = [
        next(n for n in range(1, len(own) + 1) if sum(each[-n:] == own[-n:] for each in parts) == 1) for own in parts
    ]
    return {"/".join(own[-depth:]): study for own, depth, study in zip(parts, depths, studies, strict=True)}


def _load(name: str, study: StudyResult) -> _Given:
    formats = {each.results.FORMAT: each.results.VERSION for each in EXPERIMENTS}
    if isinstance(study, Results):
        if study.summary.get("format") not in formats:
            raise InputError(f"{name} is a pool, which cannot be pooled again. Give its studies.")
        return _with_results(name, study.summary, None)
    path = None if isinstance(study, xr.DataTree) else Path(study).expanduser()
    file = path / "results.json" if path and path.is_dir() else path
    if not (path and file) or file.suffix.lower() != ".json" or (path.is_dir() and not file.exists()):
        trials = load_trials(study)
        return _Given(experiment_of(trials), trials, None)
    given = _with_results(
        name, read_versioned(file, formats), load_trials(path) if (path / "trials.nc").is_file() else None
    )
    if given.trials and given.results and given.trials.content_hash() != given.results.provenance.trials_hash:
        raise InputError(
            f"{path}: its results.json is not of its trials.nc. Name the one to use, or analyse them again."
        )
    return given


def _with_results(name: str, content: Json, trials: Trials | None) -> _Given:
    """Of a fine-tuning study, only what pooling needs must be there."""
    if content["format"] == Conclusion.FORMAT:
        return _Given(SELF_OTHER, trials, Conclusion.load(content, name))
    experiment = next(each for each in EXPERIMENTS if content["format"] == each.results.FORMAT)
    results = experiment.results.load(content, name)
    return _Given(experiment_named(results.provenance.experiment or experiment.name), trials, results)


def _results(name: str, given: _Given) -> ExperimentResults:
    from selfother_stats.experiments.self_other.slope_analysis import conclude

    if given.results:
        return given.results
    assert given.trials
    log.info(f"Analysing {name}")
    try:
        arguments = given.trials, given.study(), context_for(given.trials, given.study())
        return conclude(*arguments) if given.experiment is SELF_OTHER else given.experiment.analyze(*arguments)[0]
    except InputError as error:
        raise InputError(f"{name}: {error} Then give the pool that analysis.") from None


def _slope_member(name: str, results: Outcome, merged: Sequence[SlopeMember] = ()) -> SlopeMember:
    assert isinstance(results, Conclusion)
    return SlopeMember(name, results, merged).checked()


def _slope_members(given: dict[str, _Given], folder: Path | None) -> list[SlopeMember]:
    members = [_slope_member(name, _results(name, each)) for name, each in given.items()]
    check_distinct(members)

    def design(member: SlopeMember) -> object:
        """Merged trials keep one run's untrained model, so runs that disagree on its gates are kept apart."""
        trials = given[member.name].trials
        if not (trials and seeds_of(trials) and design_hash(trials)):
            return member.name
        return design_hash(trials), *(x for x in failed(member.results.gates) if x in GATES and GATES[x].of_untrained)

    designs = list(groups(members, design).values())
    merged = [runs for runs in designs if len(runs) > 1]
    return [
        _merged(runs, given, folder and folder / f"merged-{merged.index(runs) + 1}") if len(runs) > 1 else runs[0]
        for runs in designs
    ]


def _merged(runs: list[SlopeMember], given: dict[str, _Given], folder: Path | None) -> SlopeMember:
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
    if folder is None:
        from selfother_stats.experiments.self_other.slope_analysis import conclude

        return _slope_member(name, conclude(trials, study, context), runs)
    save_trials(trials, folder / "trials.nc")
    return _slope_member(name, analyzed(trials, study, folder, context).record, runs)
