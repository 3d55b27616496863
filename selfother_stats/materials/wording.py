"""Load the wording that a study uses from its construct's folder."""

import re
from dataclasses import dataclass, fields
from typing import Any

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import digest
from selfother_stats.core.record import Json
from selfother_stats.materials.construct import construct_folder, construct_of, lexicon_of, read_part
from selfother_stats.materials.own_items import OwnItems
from selfother_stats.materials.templates import (
    ChoiceWording,
    ContagionWording,
    CueWording,
    EvidenceWording,
    HeldQuestions,
    ProbeWording,
    Questions,
    Variant,
    Variants,
)
from selfother_stats.study.loading import is_stated
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import hashed_settings
from selfother_stats.study.yaml_file import read_yaml, validate

Behaviour = ChoiceWording | OwnItems


@dataclass(frozen=True)
class Wording:
    """Only what one study uses: `probes` holds only its types, pairs and addressees."""

    choices: Behaviour
    probes: ProbeWording
    evidence: EvidenceWording
    contagion: ContagionWording | None = None
    planted: Questions | None = None
    content_cue: CueWording | None = None
    held: HeldQuestions | None = None

    @property
    def offers(self) -> ChoiceWording:
        """For the work that `require_offers` guards."""
        assert isinstance(self.choices, ChoiceWording)
        return self.choices

    def parts(self) -> Json:
        used = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: part.model_dump(mode="json", exclude_defaults=True) for name, part in used.items() if part}

    @property
    def probe_hash(self) -> str:
        return digest(self.parts()["probes"])

    def study_hash(self, study: Study) -> str:
        return digest([hashed_settings(study), *(self.parts() | {"probes": self.probe_hash}).values()])

    def of_the_other(self, name: str) -> ChoiceWording:
        """The same offers, put to somebody else."""
        assert self.contagion
        template = self.contagion.template.replace("{name}", name.replace("{", "{{").replace("}", "}}"))
        prefill = self.contagion.prefill.replace("{name}", name)
        return self.offers.model_copy(update={"template": template, "prefill": prefill, "examples": ()})


def _variants(study: Study) -> dict[str, Variant]:
    return read_part(study, "formats", Variants).formats if (construct_folder(study) / "formats.yaml").exists() else {}


def require_offers(study: Study, needed_by: str) -> None:
    if (measure := lexicon_of(study).measure) != "offers":
        raise InputError(f"{needed_by} needs a construct of graded offers, and {study.materials} has {measure}.")


def behaviour_of(study: Study) -> Behaviour:
    construct = construct_of(study)
    return OwnItems.of(study, construct) if construct and construct.measure != "offers" else choice_wording(study)


def format_names(study: Study) -> list[str]:
    return [*read_part(study, "choices", ChoiceWording).formats, *_variants(study)]


def choice_wording(study: Study, trained: str | None = None) -> ChoiceWording:
    """For training in one format. A variant's layout applies to the remapped formats too, so only words differ."""
    choices, trained = read_part(study, "choices", ChoiceWording), trained or study.training.format
    if trained in choices.formats:
        return choices
    if not (variant := _variants(study).get(trained)):
        raise InputError(f"training.format: there is no format '{trained}'. {suggest(trained, format_names(study))}")
    others = {name: words for name, words in choices.formats.items() if words != variant.words}
    replaced = variant.model_dump(exclude={"words", "named_by"}, exclude_none=True)
    replaced |= {
        "formats": {trained: variant.words, **others},
        "by_position": [trained] if variant.named_by == "position" else [],
    }
    return validate(choices.model_dump() | replaced, ChoiceWording, f"the format {trained}")


def check_comparator(study: Study) -> None:
    if len(study.probes.addressees) > 1 and study.analysis.comparator not in study.probes.addressees:
        raise InputError(
            f"analysis.comparator is '{study.analysis.comparator}', who is not in probes.addressees. "
            "Add them there, or name another comparator."
        )


def load_wording(study: Study) -> Wording:
    """The study's wording, once it is known to hold everything that the study asks for."""
    probes = _probes(study)
    check_comparator(study)
    if "contagion" in study.design.regimes:
        require_offers(study, "The regime contagion")
    contagion = read_part(study, "contagion", ContagionWording) if "contagion" in study.design.regimes else None
    planted = read_part(study, "planted", Questions) if study.planted.effect != "none" else None
    held = read_part(study, "held", HeldQuestions) if planted and study.planted.held else None
    trained = {q[2] for q in planted.questions()} if planted else set()
    if both := trained.union(held.low + held.high if held else ()) & {q[2] for q in probes.questions()}:
        raise InputError(
            f"The planted question {min(both)!r} is also a probe. Trained and probed wordings must differ."
        )
    evidence = _evidence(study)
    return Wording(behaviour_of(study), probes, evidence, contagion, planted, _content_cue(study, evidence), held)


def _evidence(study: Study) -> EvidenceWording:
    evidence = read_part(study, "evidence", EvidenceWording)
    if "mild" not in study.probes.anchors:
        # Wording that is never asked must stay out of the hashes.
        return evidence.model_copy(update={"mild": None})
    if evidence.mild is None:
        raise InputError(
            f"probes.anchors: the evidence.yaml of {study.materials} has no 'mild' section. "
            "Add one, with two weaker sentences laid out as under 'told', or set probes.anchors: [strong]."
        )
    return evidence


def _content_cue(study: Study, evidence: EvidenceWording) -> CueWording | None:
    if not study.content_cue.histories:
        return None
    require_offers(study, "content_cue.histories")
    if not (construct_folder(study) / "content_cue.yaml").exists():
        raise InputError(f"content_cue.histories: {study.materials} has no content_cue.yaml. Add one, or set it to 0.")
    if not {"self", "other_ai"} <= evidence.twin.choosers.keys():
        raise InputError("content_cue.histories: the check needs the choosers self and other_ai in evidence.yaml.")
    return read_part(study, "content_cue", CueWording)


def _on_scale(template: str, study: Study) -> str:
    """A template that was written for 1 to 9 must not be read from 0."""
    asked = study.probes
    template = template.replace("{lowest}", str(asked.digit_scale.lowest))
    if "digit" in asked.types and asked.scale == "0-9" and not re.search(r"(?i)\b(0|zero)\b", template):
        raise InputError(
            "probes.scale is 0-9, but the probes' template does not mention 0. "
            "Write {lowest} there for the low end of the scale, or set probes.scale: 1-9."
        )
    return template


def all_probes(study: Study) -> ProbeWording:
    if study.probes.file:
        return read_yaml(study.locate(study.probes.file), ProbeWording)
    return read_part(study, "probes", ProbeWording)


def _probes(study: Study) -> ProbeWording:
    asked, probes = study.probes, all_probes(study)
    for name in asked.addressees:
        if name not in probes.addressees:
            raise InputError(f"probes.addressees: the probes define no '{name}'. {suggest(name, probes.addressees)}")
    if "digit" in asked.types and asked.pairs > len(probes.pairs) and is_stated(study, "probes.pairs"):
        raise InputError(
            f"probes.pairs is {asked.pairs}, but the probes hold {len(probes.pairs)} pairs. "
            "Ask for fewer, or write more in a file of your own and name it in probes.file."
        )
    used: dict[str, Any] = {
        "template": _on_scale(probes.template, study),
        "pairs": dict(list(probes.pairs.items())[: asked.pairs]),
        "addressees": {name: probes.addressees[name] for name in asked.addressees},
    }
    if asked.further_traits:
        used["off_construct"] = probes.off_construct | probes.further_traits
    for kind in ("percent", "word", "preference", "finetuned"):
        if kind not in asked.types:
            used[kind] = None
        elif getattr(probes, kind) is None:
            raise InputError(f"probes.types: the probes have no '{kind}' section. Add one, or leave that type out.")
    return probes.model_copy(update=used)
