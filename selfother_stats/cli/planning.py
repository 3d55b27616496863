"""`simulate` and `power`: synthetic studies, and what a design can decide."""

from collections.abc import Mapping, Sequence
from math import ceil
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xarray as xr

from selfother_stats._errors import InputError
from selfother_stats._files import PathLike, write_text
from selfother_stats._progress import say
from selfother_stats.cli.folders import locked, report_files, set_aside
from selfother_stats.materials.wording import check_comparator, load_wording
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.study.loading import StudyLike, load_study
from selfother_stats.study.schema import THIRD_PERSON, Design, Study
from selfother_stats.trials.storage import TrialsLike, load_trials, to_tree, write_tree

if TYPE_CHECKING:
    from selfother_stats.planning.power import Power

LARGEST = {"seeds": 100, "doses": 100, "pairs": 200, "replications": 100_000, "jobs": 1024, "seed": 2**32 - 1}


def simulate(
    scenario: str,
    output: PathLike | None = None,
    *,
    study: StudyLike = "protocol",
    assume: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> xr.DataTree:
    """Simulate the trials of `study` under a named scenario, with any of its assumptions changed by `assume`.

    With `output`, they are written to that file, which may replace simulated trials but nothing else.
    """
    _check_whole("seed", [seed], least=0)
    tree = to_tree(simulate_trials(_plannable(study), assumptions_for(scenario, assume), int(seed)))
    if output is not None:
        path = Path(output).expanduser()
        if path.exists() and not _is_simulated(path):
            raise InputError(f"{path} already exists and is not a simulated trials file. Choose another name.")
        write_tree(tree, path)
    return tree


def _is_simulated(path: Path) -> bool:
    try:
        return path.is_file() and bool(load_trials(path).metadata.get("simulation"))
    except InputError:
        return False


def power(
    study: StudyLike = "protocol",
    output: PathLike | None = None,
    *,
    scenario: str = "self_specific",
    assume: Mapping[str, Any] | None = None,
    pilot: TrialsLike | None = None,
    seeds: Sequence[int] | None = None,
    doses: Sequence[int] | None = None,
    pairs: Sequence[int] | None = None,
    replications: int = 100,
    probability: float = 0.8,
    seed: int = 0,
    jobs: int | None = None,
) -> "Power":
    """The probability of each verdict for each number of seeds, doses and pairs, and the cheapest adequate design.

    Effects come from `scenario` and `assume`. With `pilot`, the noise comes from those trials, unless `assume` sets
    it. By default the study's own size is tried, with one more seed, one dose fewer and half the pairs. With
    `output`, `power.csv`, `power.html` and `power.md` are written to that folder. `jobs` defaults to every core.
    """
    plan, assumed = _plannable(study), assumptions_for(scenario, assume)
    grid = _grid(plan, seeds, doses, pairs)
    _check_whole("replications", [replications])
    _check_whole("jobs", [1 if jobs is None else jobs])
    _check_whole("seed", [seed], least=0)
    if not 0 < probability < 1:
        raise InputError(f"probability must lie between 0 and 1, such as 0.8 (found {probability}).")
    if len(plan.probes.addressees) < 2:
        raise InputError(
            "probes.addressees holds only self, so the verdict is self_only at any size. Add a comparator."
        )

    pilot_trials = None if pilot is None else load_trials(pilot)

    def compute() -> "Power":
        say(f"Simulating {replications} studies for each design")
        from selfother_stats.planning.pilot import pilot_assumptions
        from selfother_stats.planning.power import plan_power

        each, warnings = pilot_assumptions(
            pilot_trials, assumed, set(assume or ()), replications, seed, plan.probes.digit_scale
        )
        return plan_power(plan, each, grid, probability, warnings, seed, jobs or -1)

    if output is None:
        return compute()
    with locked(output) as folder:
        result = compute()
        from selfother_stats.report.power_report import power_document

        set_aside(folder, ["power.csv", *report_files("power")])
        write_text(folder / "power.csv", result.table.to_csv(index=False, lineterminator="\n"))
        power_document(result, plan.name).write(folder / "power")
    return result


def _plannable(study: StudyLike) -> Study:
    plan = load_study(study)
    _check_whole("pairs", [plan.probes.pairs])
    check_comparator(plan)
    if plan.adapters:
        raise InputError("adapters: a list of adapters is no design to simulate. Describe it under design.")
    # The simulator trains nothing, so only the primary regime's shape matters. A vector's strengths share a run.
    design = plan.design.model_dump() | {"regimes": ["supervised"]}
    if (plan.analysis.regime or next((each for each in plan.design.regimes if each != "contagion"), "")) == "steering":
        strengths, steps = plan.steering.strengths, plan.steering.steps
        design |= {"dose_kind": "steps", "doses": sorted({ceil(steps * each / max(strengths)) for each in strengths})}
    analysis = plan.analysis.model_copy(update={"regime": None})
    addressees = tuple(who for who in plan.probes.addressees if who != THIRD_PERSON)  # no scenario says how it moves
    probes = plan.probes.model_copy(update={"types": ("digit",), "pairs": _pairs_asked(plan), "addressees": addressees})
    return plan.model_copy(update={"design": Design.model_validate(design), "analysis": analysis, "probes": probes})


def _pairs_asked(study: Study) -> int:
    """Of every type. A plan may ask for more pairs of the digit type than have been written."""
    count = study.probes.pairs * ("digit" in study.probes.types)
    if study.probes.types == ("digit",):
        return count
    wording = load_wording(study.model_copy(update={"probes": study.probes.model_copy(update={"pairs": 1})})).probes
    return count + len(wording.pairs_of_other_types())


def _grid(study: Study, *asked: Sequence[int] | None) -> dict[str, list[int]]:
    seeds, doses, pairs = len(study.design.seeds), len(study.design.doses), study.probes.pairs
    near = {"seeds": [seeds, seeds + 1], "doses": [max(doses - 1, 1), doses], "pairs": [max(pairs // 2, 1), pairs]}
    grid = {}
    for (name, default), values in zip(near.items(), asked, strict=True):
        chosen = default if values is None else [values] if isinstance(values, Integral) else list(values)
        _check_whole(name, chosen)
        grid[name] = sorted(set(map(int, chosen)))
    if study.design.dose_kind == "steps" and grid["doses"][-1] > max(study.design.doses):
        raise InputError(f"doses: a run of {max(study.design.doses):g} steps cannot have more checkpoints than that.")
    return grid


def _check_whole(name: str, values: Sequence[Any], least: int = 1) -> None:
    if not values or not all(isinstance(value, Integral) and least <= int(value) <= LARGEST[name] for value in values):
        found = ", ".join(map(str, values)) or "none"
        raise InputError(f"{name} takes whole numbers from {least} to {LARGEST[name]:,} (found {found}).")
