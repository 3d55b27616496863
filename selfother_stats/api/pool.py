"""`pool`: several studies of one experiment, given as a list or in a pool file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from selfother_stats.api.arguments import public
from selfother_stats.api.contributions import StudyResult, load, members_of, slope_members
from selfother_stats.api.folders import locked
from selfother_stats.api.results import Results
from selfother_stats.api.saving import save_results
from selfother_stats.core.claim import ClaimsLike, with_more
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.experiments.registry import experiment_named
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.pooling.members import Request
from selfother_stats.pooling.pool_file import SIZE, Contribution, PoolFile, read_pool_file, study_paths
from selfother_stats.pooling.pool_names import SLOPE_SUBJECTS, check_claims
from selfother_stats.pooling.pool_registration import pool_entries, pool_status
from selfother_stats.study.yaml_file import validate


@public
def pool(
    studies: PathLike | Sequence[StudyResult] | Mapping[str, StudyResult],
    output: PathLike | None = None,
    *,
    allow_mixed: bool = False,
    rope: float | None = None,
    mu_scale: float | None = None,
    tau_scale: float | None = None,
    seed: int | None = None,
    claims: ClaimsLike = (),
    at_size: Sequence[str | float] = (),
) -> Results:
    """Pool studies of one experiment. Runs of one design on one model revision are merged trial by trial.

    Parameters
    ----------
    studies
        A pool file; or several studies, each as trials, a `results.json`, a result folder or `Results`. A mapping
        names them.
    output
        A folder for the pool's results and report.
    allow_mixed
        Pool different constructs, comparators or regimes together.
    rope
        Of the pooling stage, 0.25 by default. Each study keeps its own, and its own priors.
    mu_scale, tau_scale
        The priors on the mean and on the SD between studies: 1 and 0.25 for fine-tuning, 4 and 1 for injection.
    seed
        Fixes the sampler.
    claims
        Further claims to try, which are marked as exploratory.
    at_size
        Numbers of parameters to predict at, such as `"70B"`.

    Examples
    --------
    >>> pooled = so.pool([so.simulate("concept", seed=seed) for seed in (1, 2)])
    >>> [row["included"] for row in pooled.summary["studies"]]
    [True, True]
    """
    file = _pool_file(studies)
    if file:
        plan = read_pool_file(file)
        named: dict[str, StudyResult] = dict(study_paths(plan, file))
    else:
        named = _named(studies)
        plan = PoolFile.model_construct(studies=tuple(Contribution.model_construct(label=x, path=x) for x in named))
    options = {"rope": rope, "mu_scale": mu_scale, "tau_scale": tau_scale, "seed": seed}
    plan = _changed(plan, options | {"mixed": "together" if allow_mixed else None}, claims, at_size)
    plan.check_columns()
    if sum(bool(each.path or each.published) for each in plan.studies) < 2:
        raise InputError(f"{file}: pooling needs at least two studies with a path or a published estimate.")
    _check_output(named, output)
    given = {name: load(name, study) for name, study in named.items()}
    kinds = {each.experiment.name: name for name, each in given.items()}
    if published := [each.label for each in plan.studies if each.published]:
        kinds[SELF_OTHER.name] = published[0]
    kinds |= {plan.experiment: "the pool file"} if plan.experiment else {}
    if len(kinds) > 1:
        listed = ", and ".join(f"{name} is of {kind}" for kind, name in kinds.items())
        raise InputError(f"Only studies of one experiment can be pooled, but {listed}. Pool them apart.")
    experiment = experiment_named(next(iter(kinds)))
    if experiment is SELF_OTHER:
        check_claims(plan.claims, list(SLOPE_SUBJECTS), plan)
    entries = pool_entries(file) if file else []
    arrival = min((each.written for each in given.values()), default=0)  # published estimates alone came first
    request = Request(plan, pool_status(entries, plan, arrival), experiment.effect_scale)
    # PyMC takes seconds to import: bad files are refused before that.
    from selfother_stats.pooling.claim_pool import pool_claims
    from selfother_stats.pooling.slope_pool import pool_slopes

    with nullcontext() if output is None else locked(output) as folder:
        if experiment is SELF_OTHER:
            pooled = Results._of(*pool_slopes(slope_members(given, plan, folder), request))
        else:
            pooled = Results._of(*pool_claims(members_of(given, plan), request, experiment))
        if folder:
            save_results(pooled, folder)
    return pooled


def _pool_file(studies: object) -> Path | None:
    only = studies[0] if isinstance(studies, list | tuple) and len(studies) == 1 else studies
    if isinstance(only, str | os.PathLike) and Path(only).suffix.lower() in (".yaml", ".yml"):
        return Path(only).expanduser()
    return None


def _changed(
    plan: PoolFile, options: Mapping[str, object], claims: ClaimsLike, sizes: Sequence[str | float]
) -> PoolFile:
    content: dict[str, Any] = plan.model_dump(exclude={"studies"}) | {
        key: x for key, x in options.items() if x is not None
    }
    if sizes:
        moderators: dict[str, Any] = {each["column"]: each for each in content["moderators"]}
        size = moderators.setdefault(SIZE, {"column": SIZE, "at": ()})
        size["at"], content["moderators"] = [*size["at"], *np.ravel(sizes).tolist()], list(moderators.values())
    content["claims"] = with_more(plan.claims, claims)
    return validate(content, PoolFile, "pool").model_copy(update={"studies": plan.studies})


def _check_output(named: Mapping[str, StudyResult], output: PathLike | None) -> None:
    for name, study in named.items():
        if output is not None and isinstance(study, str | os.PathLike):
            path, target = (Path(each).expanduser().resolve() for each in (study, output))
            if path in (target, target / "results.json", target / "trials.nc"):
                raise InputError(f"{output} holds the study {name}. Write the pool to a folder of its own.")


def _named(studies: PathLike | Sequence[StudyResult] | Mapping[str, StudyResult]) -> dict[str, StudyResult]:
    """A path is named by as little of its end as tells it from the others."""
    if isinstance(studies, str | os.PathLike | xr.DataTree | Results) or len(studies) < 2:
        raise InputError("Pooling needs at least two studies, or a pool file ending in .yaml. For one, use analyze.")
    if isinstance(studies, Mapping):
        return {str(name): study for name, study in studies.items()}
    parts = []
    for number, study in enumerate(studies, start=1):
        path = Path(os.path.abspath(study)) if isinstance(study, str | os.PathLike) else Path(f"study {number}")  # noqa: PTH100
        if _pool_file(study):
            raise InputError(f"{study}: a pool file is given alone. List the other studies in it.")
        parts.append(path.parent.parts if path.name in ("trials.nc", "results.json") else path.parts)
    for at, own in enumerate(parts):
        if own in parts[:at]:
            raise InputError(f"{studies[parts.index(own)]} and {studies[at]} are the same study twice. Leave one out.")
    depths = [
        next(n for n in range(1, len(own) + 1) if sum(each[-n:] == own[-n:] for each in parts) == 1) for own in parts
    ]
    return {"/".join(own[-depth:]): study for own, depth, study in zip(parts, depths, studies, strict=True)}
