"""`pool`: several studies of one experiment, given as a list or in a pool file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from selfother_stats.api.arguments import public
from selfother_stats.api.contributions import Given, StudyResult, arrivals, load, members_of, standard_of, with_rope_of
from selfother_stats.api.folders import locked
from selfother_stats.api.results import Results
from selfother_stats.api.saving import save_results
from selfother_stats.core.claim import ClaimsLike, with_more
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.core.notice import headline
from selfother_stats.experiments.experiment import Experiment
from selfother_stats.experiments.registry import experiment_named
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.pooling.duplicates import check_distinct
from selfother_stats.pooling.pool_file import SIZE, Contribution, PoolFile, read_pool_file, study_paths
from selfother_stats.pooling.pool_names import check_claims, check_names
from selfother_stats.pooling.pool_registration import (
    State,
    first_pooled,
    pool_entries,
    pool_status,
    replaced,
    replacements,
    with_result,
)
from selfother_stats.pooling.request import Request
from selfother_stats.pooling.standard import Standard
from selfother_stats.report.english import joined
from selfother_stats.study.loading import OPTIONS
from selfother_stats.study.yaml_file import validate

OF_THE_POOL = ("rope", "mu_scale", "tau_scale")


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
    settings: Mapping[str, object] | None = None,
) -> Results:
    """Pool studies of one experiment, each judged by the same gates, priors and rules.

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
        Of the pooling stage. By default it is the protocol's, or 0.25.
    mu_scale, tau_scale
        The priors on the mean and on the SD between studies: 1 and 0.25 for fine-tuning, 4 and 1 for injection.
    seed
        Fixes the sampler.
    claims
        Further claims to try, which are marked as exploratory.
    at_size
        Numbers of parameters to predict at, such as `"70B"`.
    settings
        Changes single options for every study, as in `{"analysis.priors.slope": 0.5}`, or one of the pool's own three.
        The result without the change is given beside it.

    Examples
    --------
    >>> pooled = so.pool([so.simulate("concept", seed=seed) for seed in (1, 2)])
    >>> [row["included"] for row in pooled.summary["studies"]]
    [True, True]
    """
    file = _pool_file(studies)
    entries = pool_entries(file) if file else []
    if file:
        plan = _with_awaited(read_pool_file(file), file) if entries else read_pool_file(file)
        named: dict[str, StudyResult] = dict(study_paths(plan, file))
    else:
        named = _named(studies)
        plan = PoolFile.model_construct(studies=tuple(Contribution.model_construct(label=x, path=x) for x in named))
    of_pool, of_studies = _split({"rope": rope, "mu_scale": mu_scale, "tau_scale": tau_scale}, settings or {})
    plan = _changed(plan, {"seed": seed, "mixed": "together" if allow_mixed else None}, claims, at_size)
    plan.check_columns()
    if sum(bool(each.path or each.published) for each in plan.studies) < 2:
        raise InputError(f"{file}: pooling needs at least two studies that have arrived or are published.")
    _check_output(named, output)
    given = {name: load(name, study) for name, study in named.items()}
    experiment, arrived = _experiment(plan, given), arrivals(plan, given)
    # A late study must not move the standard that the first ones were judged by.
    standard = standard_of(plan, file, {x: given[x] for x in first_pooled(entries) if x in given} or given)
    if plan.protocol or not entries:  # a registration without a protocol froze the default
        plan = with_rope_of(standard, plan)
    check_names(plan.claims, standard.claims)
    state = State.of(plan, standard, arrived)
    if entries and (changed := replaced(entries[-1].state, state)):
        raise InputError(
            f"{file} is registered, and {joined(changed)}. Record why, with: "
            f"selfother register {file} --reason TEXT --after-data"
        )
    first = min((each.written for each in given.values()), default=0)  # published estimates alone came first

    def request_for(plan: PoolFile, standard: Standard) -> Request:
        return Request(plan, standard, pool_status(entries, State.of(plan, standard, arrived), first), experiment)

    usual = request_for(plan, standard)
    asked = request_for(_changed(plan, of_pool, (), ()), standard.changed(of_studies))
    # PyMC takes seconds to import: bad files are refused before that.
    from selfother_stats.pooling.pool_analysis import known_names, pool_members, pool_posterior

    with nullcontext() if output is None else locked(output) as folder:
        members = members_of(given, usual)
        check_distinct(members, {name: each.trials for name, each in given.items() if each.trials})
        new_claims = [x for x in plan.claims if x.rule not in [each.rule for each in usual.registration.claims]]
        check_claims(new_claims, known_names(members, usual), plan)
        pooled, basis = pool_members(members_of(given, asked) if of_studies else members, asked)
        unchanged = pooled.brief
        if of_studies or asked.options != usual.options:
            unchanged = pool_members(members, usual, checks=False)[0].brief
            changes = [f"{key} to {value}" for key, value in (of_pool | of_studies).items()]
            beside = headline("pool_changed", changes=changes, registered=bool(entries), result=unchanged)
            pooled = pooled.model_copy(update={"unchanged": unchanged}).with_notices([beside])
        if file and entries:
            history = list(replacements(with_result(file, entries, state, unchanged)))
            said = [
                headline("replaced", date=x.date, changes=x.changes, reason=x.reason, before=x.before, after=x.after)
                for x in history
            ]
            pooled = pooled.model_copy(update={"replacements": history}).with_notices(said)
        results = Results._of(pooled, pool_posterior(pooled, basis), basis)
        if folder:
            save_results(results, folder)
    return results


def _with_awaited(plan: PoolFile, file: Path) -> PoolFile:
    """A registered pool lists its paths before they exist."""
    missing = {label for label, path in study_paths(plan, file).items() if not path.exists()}
    studies = tuple(each.model_copy(update={"path": None}) if each.label in missing else each for each in plan.studies)
    return plan.model_copy(update={"studies": studies})


def _split(
    options: Mapping[str, object], settings: Mapping[str, object]
) -> tuple[dict[str, object], dict[str, object]]:
    """What changes the pooling stage, and what changes each study's analysis. The studies' ROPE is the pool's too."""
    of_pool = {key: value for key, value in options.items() if value is not None}
    of_studies = {}
    for key, value in settings.items():
        if key in OF_THE_POOL:
            of_pool[key] = value
        elif key.split(".")[0] in OPTIONS and "." in key:
            of_studies[key] = value
        else:
            raise InputError(f"{key}: only {', '.join(OF_THE_POOL)} and keys under analysis and gates can be set here.")
    if "analysis.rope" in of_studies:
        of_pool.setdefault("rope", of_studies["analysis.rope"])
    return of_pool, of_studies


def _experiment(plan: PoolFile, given: Mapping[str, Given]) -> Experiment:
    kinds = {each.experiment.name: name for name, each in given.items()}
    if published := [each.label for each in plan.studies if each.published]:
        kinds[SELF_OTHER.name] = published[0]
    kinds |= {plan.experiment: "the pool file"} if plan.experiment else {}
    if len(kinds) > 1:
        listed = ", and ".join(f"{name} is of {kind}" for kind, name in kinds.items())
        raise InputError(f"Only studies of one experiment can be pooled, but {listed}. Pool them apart.")
    return experiment_named(next(iter(kinds)))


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
    if "rope" not in plan.model_fields_set and "rope" not in options:
        del content["rope"]  # so that the protocol's can take its place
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
