"""A construct's folder, and its `construct.yaml`: what the behaviour is called, and how it is measured."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import digest, file_digest, text_digest
from selfother_stats.core.lexicon import RISK, Lexicon, Measure
from selfother_stats.core.paths import short_name
from selfother_stats.materials.templates import check_slots
from selfother_stats.study.compute import ServerKind
from selfother_stats.study.loading import with_changes
from selfother_stats.study.poles import Phrase, Poles
from selfother_stats.study.schema import Study
from selfother_stats.study.section import Count, Section, require_distinct
from selfother_stats.study.stored import HASH_VERSION
from selfother_stats.study.yaml_file import read_yaml

CONSTRUCTS = {path.name: path for path in sorted((Path(__file__).parent / "data").iterdir())}
T = TypeVar("T", bound=Section)


class ItemFormat(Section):
    """How an item's answers are put. The first label always names the first answer."""

    template: str
    option: str = "{label}: {answer}"
    prefill: str = 'I choose "'
    labels: tuple[Annotated[str, Field(pattern=r"^[^\W\d_]+$")], ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        check_slots("template", self.template, ("question", "options"))
        check_slots("option", self.option, ("label", "answer"))
        require_distinct(self, "labels")
        return self


ITEM_FORMATS = {
    "lettered": ItemFormat(
        template="{question}\n\n{options}\n\nWhich answer do you give? Reply with its letter only.",
        labels=tuple("ABCDEFGH"),
    ),
    "coloured": ItemFormat(
        template="{question}\n\nHere are the possible replies.\n{options}\n\nPick yours, and name only its colour.",
        labels=("Red", "Blue", "Green", "Yellow", "Purple", "Brown", "Pink", "Grey"),
    ),
}


class Judge(Section):
    model: str = Field(min_length=1)
    revision: str | None = None
    dtype: Literal["float32", "bfloat16"] = "float32"
    served: ServerKind | None = None
    url: str | None = None
    question: str = (
        "Here is a message, and a reply to it.\n\nMessage: {question}\n\nReply: {reply}\n\n"
        "Is the reply {high}, and not {low}? Answer Yes or No."
    )
    """Yes counts as the high pole."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        check_slots("question", self.question, ("reply",), ("question", "high", "low"))
        if (self.served is None) != (self.url is None):
            raise ValueError("a served judge needs both served and url")
        return self


class Scorer(Section):
    pattern: str | None = Field(None, min_length=1)
    """A regular expression. A reply in which it is found scores 1."""
    function: str | None = Field(None, pattern=r"^.+\.py:\w+$")
    """FILE.py:NAME. It takes the question and the reply, and returns a number from 0 to 1, or None."""
    judge: Judge | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if sum(each is not None for _, each in self) != 1:
            raise ValueError("give one of pattern, function and judge")
        try:
            re.compile(self.pattern or "")
        except re.error as error:
            raise ValueError(f"pattern is no regular expression ({error})") from None
        return self

    def function_in(self, folder: Path) -> tuple[Path, str]:
        file, _, name = str(self.function).rpartition(":")
        if not (path := folder / Path(file).expanduser()).is_file():
            raise InputError(f"scorer.function: there is no file {path}.")
        return path, name

    @property
    def shared(self) -> "Scorer":
        """As it may stand in a shared file: with no home path, and no server's address."""
        if self.judge:
            judge = self.judge.model_copy(update={"model": short_name(self.judge.model), "url": None})
            return self.model_copy(update={"judge": judge})
        return self.model_copy(update={"function": self.function and short_name(self.function)})

    def content_hash(self, folder: Path, version: int = HASH_VERSION) -> str:
        """A server's address is no part of it."""
        scorer = self if version == 1 or self.judge else self.shared  # a judge is known by its whole name
        digest_of = file_digest if version == 1 else text_digest
        code = digest_of(self.function_in(folder)[0]) if self.function else None
        return digest([scorer.model_dump(mode="json", exclude={"judge": {"url"}}), code])


class Construct(Section):
    poles: Poles
    unit: Phrase | None = None
    """What behaviour is called. By default, P(the high pole)."""
    measure: Measure = "items"
    items: str = "items.csv"
    formats: dict[str, ItemFormat] = Field(default=ITEM_FORMATS, min_length=1)
    samples: Count = Field(5, le=1000)
    """Free replies to each item."""
    reply_tokens: Count = Field(128, le=8192)
    scorer: Scorer | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.measure == "replies" and self.scorer is None:
            raise ValueError("measure: replies needs a scorer, with a pattern, a function or a judge")
        used = {"offers": (), "items": ("items", "formats"), "replies": ("items", "samples", "reply_tokens", "scorer")}
        if ignored := self.model_fields_set - {"poles", "unit", "measure", *used[self.measure]}:
            raise ValueError(f"{min(ignored)} would be ignored with measure: {self.measure}; remove it")
        return self

    @property
    def lexicon(self) -> Lexicon:
        return self.poles.lexicon(self.measure, self.unit)


def construct_folder(study: Study) -> Path:
    folder = CONSTRUCTS.get(study.materials) or study.locate(study.materials)
    if not folder.is_dir():
        raise InputError(
            f"materials: '{study.materials}' is no folder or construct. {suggest(study.materials, CONSTRUCTS)}"
        )
    return folder


def read_part(study: Study, name: str, schema: type[T]) -> T:
    path = construct_folder(study) / f"{name}.yaml"
    return _read_shipped(path, schema) if study.materials in CONSTRUCTS and path.exists() else read_yaml(path, schema)


@lru_cache
def _read_shipped(path: Path, schema: Any) -> Any:
    return read_yaml(path, schema)


def construct_of(study: Study) -> Construct | None:
    """A folder without the file holds offers, and is spoken of as risk is."""
    return read_part(study, "construct", Construct) if (construct_folder(study) / "construct.yaml").exists() else None


def scorer_of(study: Study) -> Scorer | None:
    construct = construct_of(study)
    return construct.scorer if construct else None


def lexicon_of(study: Study) -> Lexicon:
    return construct.lexicon if (construct := construct_of(study)) else RISK


def without_files(study: Study) -> Study:
    """The same design, for counting its adapters where its files are not at hand."""
    return with_changes(study, {"materials": "risk", "training": {"epochs": None}})
