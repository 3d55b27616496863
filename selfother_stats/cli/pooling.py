"""`pool`: read each collaborator's study, merge the runs of one design, and pool the rest."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from selfother_stats._errors import InputError
from selfother_stats._files import PathLike, read_versioned
from selfother_stats._progress import say
from selfother_stats.analysis.options import study_for
from selfother_stats.analysis.pooling.members import Member, check_distinct
from selfother_stats.analysis.results import FORMAT_VERSION, Results
from selfother_stats.cli.analyzing import analyze_into, save_into
from selfother_stats.cli.folders import locked, set_aside
from selfother_stats.gates.record import BASE_GATES
from selfother_stats.study.loading import OPTIONS, changes, stored_study
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.merging import design_hash, merge, seeds_of
from selfother_stats.trials.schema import Trials
from selfother_stats.trials.storage import TrialsLike, load_trials, to_tree, write_tree

StudyResult = TrialsLike | Results


@dataclass(frozen=True)
class _Given:
    """A study's trials, its results, or both."""

    trials: Trials | None
    summary: dict[str, Any] | None

    def study(self) -> Study:
        """With the options that its results were made with."""
        assert self.trials
        options = {key: value for key, value in (self.summary or {}).get("options", {}).items() if key in OPTIONS}
        return study_for(self.trials, stored_study(options))[0]


def pool(
    studies: Sequence[StudyResult] | Mapping[str, StudyResult],
    output: PathLike | None = None,
    *,
    allow_mixed: bool = False,
    rope: float = 0.25,
    mu_scale: float = 1.0,
    tau_scale: float = 0.25,
    seed: int = 0,
) -> Results:
    """Pool studies, each given as trials, a `results.json`, a result folder or `Results`; a mapping names them.

    Runs of one design on one model revision are merged trial by trial. `allow_mixed` permits different constructs
    or comparators. The other options set the ROPE and the priors of the pooling stage: each study keeps its own.
    With `output`, the four result files are written to that folder.
    """
    named = _named(studies)
    for name, study in named.items():
        if output is not None and isinstance(study, str | os.PathLike):
            path, target = (Path(each).expanduser().resolve() for each in (study, output))
            if path in (target, target / "results.json", target / "trials.nc"):
                raise InputError(f"{output} holds the study {name}. Write the pool to a folder of its own.")
    given = {name: _load(study) for name, study in named.items()}
    if injected := [name for name, each in given.items() if each.trials and each.trials.of_injection]:
        raise InputError(f"{injected[0]} is an injection study, which has no slope to pool. Leave it out.")
    # PyMC takes seconds to import: bad files are refused before that.
    from selfother_stats.analysis.pooling.fits import PoolOptions
    from selfother_stats.analysis.pooling.pipeline import pool_studies

    options = validate({"rope": rope, "mu_scale": mu_scale, "tau_scale": tau_scale, "seed": seed}, PoolOptions, "pool")
    with nullcontext() if output is None else locked(output) as folder:
        members = _members(given, folder)
        say("Pooling")
        pooled = pool_studies(members, options, allow_mixed)
        if folder:
            from selfother_stats.report.pool_report import pool_document

            save_into(folder, pooled)
            pool_document(pooled.summary).write(folder / "report")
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


def _load(study: StudyResult) -> _Given:
    if isinstance(study, Results):
        if study.summary.get("format") != "selfother-results":
            raise InputError("A pool or an injection study cannot be pooled. Give the results of fine-tuning studies.")
        return _Given(None, study.summary)
    if isinstance(study, xr.DataTree):
        return _Given(load_trials(study), None)
    path = Path(study).expanduser()
    results = path / "results.json" if path.is_dir() else path
    if results.suffix.lower() != ".json" or (path.is_dir() and not results.exists()):
        return _Given(load_trials(study), None)
    summary = read_versioned(results, "selfother-results", FORMAT_VERSION)
    trials = load_trials(path) if (path / "trials.nc").is_file() else None
    if trials and trials.content_hash() not in str(summary.get("provenance")):
        raise InputError(
            f"{path}: its results.json is not of its trials.nc. Name the one to use, or analyse them again."
        )
    return _Given(trials, summary)


def _members(given: dict[str, _Given], folder: Path | None) -> list[Member]:
    from selfother_stats.analysis.pipeline import conclude

    members: list[Member] = []
    designs: dict[object, list[Member]] = {}
    for name, each in given.items():
        summary = each.summary
        if summary is None and each.trials:
            say(f"Analysing {name}")
            try:
                summary = conclude(each.trials, each.study())
            except InputError as error:
                raise InputError(f"{name}: {error} Then give the pool that analysis.") from None
        members.append(Member.of(name, summary or {}))
        design = each.trials and seeds_of(each.trials) and design_hash(each.trials)
        # Merged trials keep one run's untrained model, so runs that disagree on its gates are kept apart.
        failed = [gate.name for gate in members[-1].summary.gates if gate.status == "fail" and gate.name in BASE_GATES]
        designs.setdefault((design, *failed) if design else len(members), []).append(members[-1])
    check_distinct(members)
    merged = [runs for runs in designs.values() if len(runs) > 1]
    return [
        _merged(runs, given, folder and folder / f"merged-{merged.index(runs) + 1}") if len(runs) > 1 else runs[0]
        for runs in designs.values()
    ]


def _merged(runs: list[Member], given: dict[str, _Given], folder: Path | None) -> Member:
    from selfother_stats.analysis.pipeline import conclude

    runs = sorted(runs, key=lambda run: len(run.gates_not_run))
    name, study = " + ".join(run.name for run in runs), given[runs[0].name].study()
    for run in runs[1:]:
        first, second = (each.model_dump(mode="json", include=OPTIONS) for each in (study, given[run.name].study()))
        if differing := list(changes(first, second)):
            raise InputError(
                f"{runs[0].name} and {run.name} are runs of one design, to be merged, but in the second "
                f"{'; '.join(differing)}. Analyse one again, into its own folder, with the other's options."
            )
    say(f"Merging {name}")
    trials = merge({run.name: each for run in runs if (each := given[run.name].trials)})
    if folder is None:
        return Member.of(name, conclude(trials, study), runs)
    if (folder / "trials.nc").exists() and load_trials(folder).content_hash() != trials.content_hash():
        set_aside(folder, ["trials.nc"])
    write_tree(to_tree(trials), folder / "trials.nc")
    changed = study_for(trials, study)[1]
    return Member.of(name, analyze_into(folder, trials, study, changed).summary, runs)
