"""The study that is simulated, and the sizes at which it is tried."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from selfother_stats.core.errors import InputError
from selfother_stats.experiments.self_other.vocabulary import Vocabulary
from selfother_stats.materials.consistency import require_fine_tuning
from selfother_stats.materials.settling import settled
from selfother_stats.materials.wording import check_comparator, load_wording
from selfother_stats.study.loading import StudyLike, load_study
from selfother_stats.study.options import THIRD_PERSON
from selfother_stats.study.schema import Study

LARGEST = {
    "seeds": 100,
    "doses": 100,
    "pairs": 200,
    "replications": 100_000,
    "labs": 100,
    "jobs": 1024,
    "seed": 2**32 - 1,
}


def plannable(study: StudyLike, every_regime: bool = False) -> Study:
    """The study as the simulator takes it: by default, its primary regime alone."""
    plan = load_study(study)
    require_fine_tuning(plan, "Simulating or planning")
    plan = settled(plan)
    check_whole("pairs", [plan.probes.pairs])
    check_comparator(plan)
    if plan.listed:
        key = "adapters" if plan.adapters else "served.adapters"
        raise InputError(f"{key}: a list of adapters is no design to simulate. Describe it under design.")
    treated = [regime for regime in plan.design.regimes if regime != "contagion"] or ["supervised"]
    if (primary := plan.analysis.regime or treated[0]) not in treated:
        raise InputError(f"analysis.regime: this study's regimes are {', '.join(treated)}. Name one of them.")
    regimes = dict.fromkeys([primary, *plan.design.regimes] if every_regime else [primary])
    addressees = tuple(who for who in plan.probes.addressees if who != THIRD_PERSON)  # no scenario says how it moves
    changed = {
        "design": plan.design.model_copy(update={"regimes": tuple(regimes)}),
        "probes": plan.probes.model_copy(
            update={"types": ("digit",), "pairs": _pairs_asked(plan), "addressees": addressees}
        ),
    }
    Vocabulary.of_study(plan).check(plan.claims)
    return plan.model_copy(update=changed)


def doses_of(study: Study) -> tuple[float, ...]:
    """Those of the first regime."""
    return study.steering.strengths if study.design.regimes[0] == "steering" else study.design.doses


def _pairs_asked(study: Study) -> int:
    """Of every type. A plan may ask for more pairs of the digit type than have been written."""
    count = study.probes.pairs if "digit" in study.probes.types else 0
    if study.probes.types == ("digit",):
        return count
    wording = load_wording(study.model_copy(update={"probes": study.probes.model_copy(update={"pairs": 1})})).probes
    return count + len(wording.pairs_of_other_types())


def size_grid(study: Study, *asked: Sequence[int] | None) -> dict[str, list[int]]:
    seeds, doses, pairs = len(study.design.seeds), len(doses_of(study)), study.probes.pairs
    near = {"seeds": [seeds, seeds + 1], "doses": [max(doses - 1, 1), doses], "pairs": [max(pairs // 2, 1), pairs]}
    grid = {}
    for (name, default), values in zip(near.items(), asked, strict=True):
        chosen = default if values is None else [values] if isinstance(values, Integral) else list(values)
        check_whole(name, chosen)
        grid[name] = sorted(set(map(int, chosen)))
    if (
        study.design.regimes != ("steering",)
        and study.design.dose_kind == "steps"
        and grid["doses"][-1] > max(study.design.doses)
    ):
        raise InputError(f"doses: a run of {max(study.design.doses):g} steps cannot have more checkpoints than that.")
    return grid


def check_whole(name: str, values: Sequence[Any], least: int = 1) -> None:
    if not values or not all(isinstance(value, Integral) and least <= int(value) <= LARGEST[name] for value in values):
        found = ", ".join(map(str, values)) or "none"
        raise InputError(f"{name} takes whole numbers from {least} to {LARGEST[name]:,} (found {found}).")
