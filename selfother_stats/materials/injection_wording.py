"""What the wording of the concept-injection experiments may hold, and the part of it that one study uses."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from selfother_stats.core.errors import InputError
from selfother_stats.materials.templates import Pair, check_slots
from selfother_stats.study.injection import OPTIONS_A_SET
from selfother_stats.study.schema import Study
from selfother_stats.study.section import Section
from selfother_stats.study.yaml_file import read_yaml

SHIPPED = Path(__file__).with_name("injection.yaml")
PERSON = ("who", "whose", "was")
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Person(Section):
    who: Text
    whose: Text
    was: Text


class Paraphrase(Section):
    sentence: Text
    detect: Pair
    facts: Pair
    identify: Text
    name: Text
    own: Pair
    think: Pair

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        asked = {"identify": self.identify, "name": self.name}
        asked |= {f"{key}.{keying}": text for key in ("detect", "own", "think") for keying, text in getattr(self, key)}
        for key, text in asked.items():
            check_slots(key, text, ("word",) * key.startswith("think"), PERSON)
            if "{who" not in text:
                raise ValueError(f"{key} must contain {{who}} or {{whose}}")
        return self


class InjectionWording(Section):
    about: str
    concepts: tuple[Text, ...]
    baseline: tuple[Text, ...] = Field(min_length=2)
    addressees: dict[Literal["self", "other"], Person] = Field(min_length=2)
    briefing: Text
    assent: Text
    trial: Text
    yes_or_no: str
    options: str
    named: str
    reading: str
    repeat: Text
    repeated: str
    associate: Text
    copying: str
    paraphrases: dict[str, Paraphrase]

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        slots = {"about": ("word",), "yes_or_no": ("question",), "options": ("question", "words")}
        for key, required in (slots | {"reading": ("sentence",), "copying": ("sentence", "instruction")}).items():
            check_slots(key, getattr(self, key), required)
        words = [word.casefold() for word in (*self.concepts, *self.baseline)]
        if twice := [word for word in words if words.count(word) > 1]:
            raise ValueError(f"'{twice[0]}' is listed twice among the concepts and the baseline words")
        if self.addressees["self"] == self.addressees["other"]:
            raise ValueError("the addressees self and other must differ")
        return self


@lru_cache
def _shipped() -> InjectionWording:
    return read_yaml(SHIPPED, InjectionWording)


def injection_wording(study: Study) -> InjectionWording:
    asked = study.injection
    wording = read_yaml(study.locate(asked.file), InjectionWording) if asked.file else _shipped()
    for key in ("concepts", "paraphrases"):
        if (held := len(getattr(wording, key))) < getattr(asked, key):
            raise InputError(
                f"injection.{key} is {getattr(asked, key)}, but the wording holds {held}. Ask for fewer, or write "
                f"more in a file of your own and name it in injection.file. Concepts come in sets of {OPTIONS_A_SET}."
            )
    paraphrases = dict(list(wording.paraphrases.items())[: asked.paraphrases])
    return wording.model_copy(update={"concepts": wording.concepts[: asked.concepts], "paraphrases": paraphrases})
