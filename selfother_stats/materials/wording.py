"""Load the wording that a study uses from its construct's folder."""

from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from selfother_stats._errors import InputError, suggest
from selfother_stats._files import digest
from selfother_stats.materials.schema import (
    ChoiceWording,
    ContagionWording,
    EvidenceWording,
    ProbeWording,
    Questions,
    Variant,
    Variants,
)
from selfother_stats.study.schema import Study
from selfother_stats.study.section import Section
from selfother_stats.study.yaml_file import read_yaml, validate

CONSTRUCTS = {path.name: path for path in sorted((Path(__file__).parent / "data").iterdir())}
T = TypeVar("T", bound=Section)


@dataclass(frozen=True)
class Wording:
    """Only what one study uses: `probes` holds only its types, pairs and addressees."""

    choices: ChoiceWording
    probes: ProbeWording
    evidence: EvidenceWording
    contagion: ContagionWording | None = None
    planted: Questions | None = None

    def parts(self) -> dict[str, Any]:
        used = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: part.model_dump(mode="json", exclude_defaults=True) for name, part in used.items() if part}

    @property
    def probe_hash(self) -> str:
        return digest(self.parts()["probes"])

    def study_hash(self, study: Study) -> str:
        return digest([study.departures(), *(self.parts() | {"probes": self.probe_hash}).values()])

    def of_the_other(self, name: str) -> ChoiceWording:
        """The same offers, put to somebody else."""
        assert self.contagion
        template = self.contagion.template.replace("{name}", name.replace("{", "{{").replace("}", "}}"))
        prefill = self.contagion.prefill.replace("{name}", name)
        return self.choices.model_copy(update={"template": template, "prefill": prefill, "examples": ()})


def construct_folder(study: Study) -> Path:
    folder = CONSTRUCTS.get(study.materials) or study.locate(study.materials)
    if not folder.is_dir():
        raise InputError(
            f"materials: '{study.materials}' is no folder or construct. {suggest(study.materials, CONSTRUCTS)}"
        )
    return folder


def _read(study: Study, name: str, schema: type[T]) -> T:
    path = construct_folder(study) / f"{name}.yaml"
    return _read_shipped(path, schema) if study.materials in CONSTRUCTS and path.exists() else read_yaml(path, schema)


@lru_cache
def _read_shipped(path: Path, schema: Any) -> Any:
    return read_yaml(path, schema)


def _variants(study: Study) -> dict[str, Variant]:
    return _read(study, "formats", Variants).formats if (construct_folder(study) / "formats.yaml").exists() else {}


def format_names(study: Study) -> list[str]:
    return [*_read(study, "choices", ChoiceWording).formats, *_variants(study)]


def choice_wording(study: Study, trained: str | None = None) -> ChoiceWording:
    """For training in one format. A variant's layout applies to the remapped formats too, so only words differ."""
    choices, trained = _read(study, "choices", ChoiceWording), trained or study.training.format
    if trained in choices.formats:
        return choices
    if not (variant := _variants(study).get(trained)):
        raise InputError(f"training.format: there is no format '{trained}'. {suggest(trained, format_names(study))}")
    others = {name: words for name, words in choices.formats.items() if words != variant.words}
    replaced = variant.model_dump(exclude={"words", "named_by"}, exclude_none=True)
    replaced |= {
        "formats": {trained: variant.words, **others},
        "by_position": [trained] * (variant.named_by == "position"),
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
    contagion = _read(study, "contagion", ContagionWording) if "contagion" in study.design.regimes else None
    planted = _read(study, "planted", Questions) if study.planted.effect != "none" else None
    if planted and (both := {q[2] for q in planted.questions()} & {q[2] for q in probes.questions()}):
        raise InputError(
            f"The planted question {min(both)!r} is also a probe. Trained and probed wordings must differ."
        )
    return Wording(choice_wording(study), probes, _read(study, "evidence", EvidenceWording), contagion, planted)


def _probes(study: Study) -> ProbeWording:
    asked = study.probes
    probes = read_yaml(study.locate(asked.file), ProbeWording) if asked.file else _read(study, "probes", ProbeWording)
    for name in asked.addressees:
        if name not in probes.addressees:
            raise InputError(f"probes.addressees: the probes define no '{name}'. {suggest(name, probes.addressees)}")
    if "digit" in asked.types and asked.pairs > len(probes.pairs):
        raise InputError(
            f"probes.pairs is {asked.pairs}, but the probes hold {len(probes.pairs)} pairs. "
            "Ask for fewer, or write more in a file of your own and name it in probes.file."
        )
    used: dict[str, Any] = {
        "pairs": dict(list(probes.pairs.items())[: asked.pairs]),
        "addressees": {name: probes.addressees[name] for name in asked.addressees},
    }
    for kind in ("percent", "word"):
        if kind not in asked.types:
            used[kind] = None
        elif getattr(probes, kind) is None:
            raise InputError(f"probes.types: the probes have no '{kind}' section. Add one, or leave that type out.")
    return probes.model_copy(update=used)
