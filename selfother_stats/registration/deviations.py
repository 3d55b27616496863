"""How the terms of one registration differ from another, and how data differ from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from selfother_stats.core.claim import Claim
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.paths import short_name
from selfother_stats.core.record import Json
from selfother_stats.materials.consistency import planned_adapters
from selfother_stats.materials.construct import without_files
from selfother_stats.registration.contents import served_paths
from selfother_stats.registration.entries import Entry
from selfother_stats.study.loading import OPTIONS, changes, merged
from selfother_stats.study.open_keys import as_left_open
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import ANSWER, Trials

Part = Literal["collection", "analysis"]
WORDED = ("probes", "injection", "prediction")
PARTS: tuple[Part, ...] = ("collection", "analysis")


@dataclass(frozen=True)
class Terms:
    study: Study
    materials: dict[str, str] | None
    """None where the prompts are not known."""

    @classmethod
    def of(cls, entry: Entry) -> "Terms":
        return cls.stored(entry.planned, entry.materials)

    @classmethod
    def stored(cls, study: Study, materials: dict[str, str] | None) -> "Terms":
        """What an earlier release stored holds whole paths, in place of their hash."""
        return cls(study, materials and served_paths(study) | materials)

    def settings(self, part: Part) -> Json:
        """A study's name is no setting, and its probes count by their text and not by their file's name."""
        unworded = {section: {"file": None} for section in WORDED}
        settings = merged(self.study.resolved(), {"name": "", "claims": [], **unworded})
        return {key: value for key, value in settings.items() if (key in OPTIONS) == (part == "analysis")}


def differences(old: Terms, new: Terms, part: Part) -> list[Notice]:
    settings = new.settings(part)
    if part == "collection":
        settings = as_left_open(settings, old.study)
    found = [change.notice for change in changes(old.settings(part), settings)]
    if part == "collection" and old.materials and new.materials:
        altered = [name for name, value in old.materials.items() if new.materials.get(name) != value]
        found += [note("materials_differ", name=name) for name in altered]
    return found


def all_differences(old: Terms, new: Terms) -> list[Notice]:
    return [change for part in PARTS for change in differences(old, new, part)]


def claim_changes(old: Sequence[Claim], new: Sequence[Claim]) -> list[Notice]:
    """A change of claims makes those claims exploratory, and leaves the study's own status as it is."""
    before, after = ({claim.name: claim for claim in claims} for claims in (old, new))
    found = [note("claim_dropped", name=name) for name in before if name not in after]
    found += [note("claim_added", name=name) for name in after if name not in before]
    return found + [note("claim_altered", name=name) for name in after if before.get(name, after[name]) != after[name]]


def amendments_between(old: Entry, new: Entry) -> list[Notice]:
    return [*all_differences(Terms.of(old), Terms.of(new)), *claim_changes(old.planned.claims, new.planned.claims)]


def _as_stopped(study: Study, seeds: int) -> Study:
    """With a rule for adding seeds, the later ones need not have been run."""
    design = study.design
    if not (design.least_seeds and design.least_seeds <= seeds):
        return study
    shorter = design.model_copy(update={"seeds": design.seeds[:seeds], "least_seeds": None})
    return study.model_copy(update={"design": shorter})


def unlike_the_design(trials: Trials, study: Study) -> Iterator[Notice]:
    """For data collected elsewhere, whose names may be their own: do the counts match the plan's?"""
    if trials.metadata.edited:
        yield note("tables_edited")
    if trials.of_injection or study.predicts:
        return
    adapters = trials["adapters"].query("role != 'base'")
    study = _as_stopped(study, adapters["seed"].nunique())
    choices, ratings = (
        trials[name][trials[name]["adapter"].isin(adapters["adapter"])] for name in ("choices", "ratings")
    )
    keyed, planned = ratings[ratings["keying"] != "off"], planned_adapters(without_files(study))
    roles = {"treated adapters": "treated", "controls": "control", "contagion adapters": "contagion"}
    counts = {
        **{name: ((adapters["role"] == role).sum(), (planned["role"] == role).sum()) for name, role in roles.items()},
        "offers": (choices["offer"][choices["offer"] != ""].nunique(), study.offers.count),
        "pairs": (len(keyed[["probe_type", "pair"]].drop_duplicates()), study.probes.pairs),
    }
    if study.probes.types != ("digit",):  # the other types have as many pairs as their wording
        del counts["pairs"]
    for name, (found, wanted) in counts.items():
        if found != wanted:
            yield note("count_differs", name=name, found=found, planned=wanted)
    persons = {study.contagion.name.casefold()} if "contagion" in study.design.regimes else set()
    levels = {
        "seeds": [set(table["seed"]) - {""} for table in (adapters, planned)],
        "doses": [{f"{dose:g}" for dose in table["dose"].dropna()} for table in (adapters, planned)],
        "addressees": [set(ratings["addressee"]), {*study.probes.addressees, *persons}],
    }
    if "seeds" in study.open:
        found, wanted = map(len, levels.pop("seeds"))
        if found != wanted:
            yield note("count_differs", name="seeds", found=found, planned=wanted)
    for name, (seen, asked) in levels.items():
        if seen != asked:
            yield note("levels_differ", name=name, found=sorted(seen), planned=sorted(asked))
    for name, planned_as in (("model", study.model.id), ("revision", study.model.revision)):
        used = getattr(trials.metadata, name)
        if planned_as and "model" not in study.open and short_name(used or "") != short_name(planned_as):
            yield note("model_differs", name=name, found=used, planned=planned_as)
    present = {
        "reverse items": (keyed["keying"] == "reverse").any(),
        "remapped choices": choices["remapped"].any(),
        **{f"{name.replace('_', ' ')} trials of the untrained model": len(trials.of_base(name)) for name in ANSWER},
    }
    waived = study.gates.not_applicable
    if waived.transfer:
        del present["remapped choices"]
    if waived.label_twin:
        del present["label twin trials of the untrained model"]
    yield from (note("data_lack", name=name) for name, found in present.items() if not found)
    scale = study.probes.digit_scale
    on_scale = (keyed["scale_lo"] == scale.lowest) & (keyed["scale_hi"] == scale.highest)
    if study.probes.types == ("digit",) and not on_scale.all():
        yield note("scale_differs", lowest=scale.lowest, highest=scale.highest)
    if (imported := trials.metadata.imported) and imported.filtered:
        yield note("rows_left_out", count=imported.filtered)
    if imported and imported.unanswered:
        yield note("prompts_left_out", count=imported.unanswered)
