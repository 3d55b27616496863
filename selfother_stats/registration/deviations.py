"""How one plan differs from another, and how data differ from a plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from selfother_stats.materials.runs import plan_runs
from selfother_stats.registration.record import Entry
from selfother_stats.study.loading import OPTIONS, changes, stored_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import ANSWER, Trials

Part = Literal["collection", "analysis"]
PARTS: tuple[Part, ...] = ("collection", "analysis")


@dataclass(frozen=True)
class Plan:
    study: Study
    materials: dict[str, str] | None
    """None where the prompts are not known."""

    @classmethod
    def of(cls, entry: Entry) -> "Plan":
        return cls(stored_study(entry["study"]), entry["materials"])

    def settings(self, part: Part) -> dict[str, Any]:
        """A study's name is no setting, and its probes count by their text and not by their file's name."""
        settings = self.study.model_dump(
            mode="json", exclude={"name": True, "compute": True, "probes": {"file"}, "injection": {"file"}}
        )
        return {key: value for key, value in settings.items() if (key in OPTIONS) == (part == "analysis")}


def differences(old: Plan, new: Plan, part: Part) -> list[str]:
    found = list(changes(old.settings(part), new.settings(part)))
    if part == "collection" and old.materials and new.materials:
        altered = [name for name, value in old.materials.items() if new.materials.get(name) != value]
        found += [f"the {name.replace('_', ' ')} differ" for name in altered]
    return found


def all_differences(old: Plan, new: Plan) -> list[str]:
    return [change for part in PARTS for change in differences(old, new, part)]


def unlike_the_design(trials: Trials, study: Study) -> Iterator[str]:
    """For data collected elsewhere, whose names may be their own: do the counts match the plan's?"""
    if trials.metadata.get("edited"):
        yield "the tables were edited after they were exported"
    if trials.of_injection:
        return
    adapters = trials["adapters"].query("role != 'base'")
    choices, ratings = (
        trials[name][trials[name]["adapter"].isin(adapters["adapter"])] for name in ("choices", "ratings")
    )
    keyed, design = ratings[ratings["keying"] != "off"], study.design
    planned = [run.role for run in plan_runs(study) for _ in run.checkpoints]
    counts = {
        "treated adapters": ((adapters["role"] == "treated").sum(), planned.count("treated")),
        "controls": ((adapters["role"] == "control").sum(), planned.count("control")),
        "offers": (choices["offer"][choices["offer"] != ""].nunique(), study.offers.count),
        "pairs": (len(keyed[["probe_type", "pair"]].drop_duplicates()), study.probes.pairs),
    }
    if study.probes.types != ("digit",):  # the other types have as many pairs as their wording
        del counts["pairs"]
    for name, (found, wanted) in counts.items():
        if found != wanted:
            yield f"the data name {found} {name}, not {wanted}"
    levels = {
        "seeds": (set(adapters["seed"]) - {""}, set(map(str, design.seeds))),
        "doses": ({f"{dose:g}" for dose in adapters["dose"].dropna()}, {f"{dose:g}" for dose in design.doses}),
        "addressees": (set(ratings["addressee"]), set(study.probes.addressees)),
    }
    for name, (seen, asked) in levels.items():
        if seen != asked:
            yield f"the data's {name} are {', '.join(sorted(seen)) or 'not given'}, not {', '.join(sorted(asked))}"
    for name, planned_as in (("model", study.model.id), ("revision", study.model.revision)):
        if planned_as and trials.metadata.get(name) != planned_as:
            yield f"the {name} is {trials.metadata.get(name)}, not {planned_as}"
    present = {
        "reverse items": (keyed["keying"] == "reverse").any(),
        "remapped choices": choices["remapped"].any(),
        **{f"{name.replace('_', ' ')} trials of the untrained model": len(trials.of_base(name)) for name in ANSWER},
    }
    yield from (f"the data hold no {name}" for name, found in present.items() if not found)
    scale = study.probes.digit_scale
    on_scale = (keyed["scale_lo"] == scale.lowest) & (keyed["scale_hi"] == scale.highest)
    if study.probes.types == ("digit",) and not on_scale.all():
        yield f"the ratings are not on the scale of {scale.lowest} to {scale.highest}"
    if filtered := trials.metadata.get("import", {}).get("filtered"):
        yield f"{filtered:,} rows were left out at import"
    if unasked := trials.metadata.get("import", {}).get("unanswered"):
        yield f"{unasked:,} of the prompts came back with no row"
