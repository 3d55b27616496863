"""The study that is simulated, and the sizes at which it is tried."""

from collections.abc import Sequence
from math import ceil
from numbers import Integral
from typing import Any

from selfother_stats.core.errors import InputError
from selfother_stats.materials.wording import check_comparator, load_wording
from selfother_stats.study.loading import StudyLike, load_study
from selfother_stats.study.schema import THIRD_PERSON, Design, Study

LARGEST = {"seeds": 100, "doses": 100, "pairs": 200, "replications": 100_000, "jobs": 1024, "seed": 2**32 - 1}


def plannable(study: StudyLike) -> Study:
    plan = load_study(study)
    check_whole("pairs", [plan.probes.pairs])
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
    count = study.probes.pairs if "digit" in study.probes.types else 0
    if study.probes.types == ("digit",):
        return count
    wording = load_wording(study.model_copy(update={"probes": study.probes.model_copy(update={"pairs": 1})})).probes
    return count + len(wording.pairs_of_other_types())


def size_grid(study: Study, *asked: Sequence[int] | None) -> dict[str, list[int]]:
    seeds, doses, pairs = len(study.design.seeds), len(study.design.doses), study.probes.pairs
    near = {"seeds": [seeds, seeds + 1], "doses": [max(doses - 1, 1), doses], "pairs": [max(pairs // 2, 1), pairs]}
    grid = {}
    for (name, default), values in zip(near.items(), asked, strict=True):
        chosen = default if values is None else [values] if isinstance(values, Integral) else list(values)
        check_whole(name, chosen)
        grid[name] = sorted(set(map(int, chosen)))
    if study.design.dose_kind == "steps" and grid["doses"][-1] > max(study.design.doses):
        raise InputError(f"doses: a run of {max(study.design.doses):g} steps cannot have more checkpoints than that.")
    return grid


def check_whole(name: str, values: Sequence[Any], least: int = 1) -> None:
    if not values or not all(isinstance(value, Integral) and least <= int(value) <= LARGEST[name] for value in values):
        found = ", ".join(map(str, values)) or "none"
        raise InputError(f"{name} takes whole numbers from {least} to {LARGEST[name]:,} (found {found}).")
