"""What a model is asked to predict of itself, of a generic assistant, and of each other model."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import model_validator

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest
from selfother_stats.core.record import Json, Row
from selfother_stats.materials.behaviour import choice_items
from selfother_stats.materials.construct import construct_folder, lexicon_of, scorer_of
from selfother_stats.materials.hub_adapters import adapter_digests, adapter_folder
from selfother_stats.materials.prompts import Item, Prompt
from selfother_stats.materials.templates import ORDERS, Addressee, Questions, check_slots
from selfother_stats.materials.wording import Behaviour, behaviour_of
from selfother_stats.study.prediction import GENERIC, Predictor
from selfother_stats.study.schema import OwnAdapter, Study
from selfother_stats.study.stored import HASH_VERSION
from selfother_stats.study.yaml_file import read_yaml

SHIPPED = Path(__file__).parent / "prediction.yaml"
FEWEST_UNITS = 6


class PredictionWording(Questions):
    template: str
    of_condition: str
    prefill: str = ""
    reply: str
    mostly: str
    itself: Addressee
    generic: Addressee

    @model_validator(mode="after")
    def _templates_have_their_slots(self) -> Self:
        for name in ("template", "of_condition"):
            check_slots(name, getattr(self, name), ("message", "options", "ask"))
        for name in ("reply", "mostly"):
            check_slots(name, getattr(self, name), ("pole",))
        return self


class _Shown(NamedTuple):
    """An item or a condition, in one order."""

    template: str
    message: str
    options: str
    answers: tuple[str, ...]
    columns: Row


@dataclass(frozen=True)
class PredictionMaterials:
    study: Study
    behaviour: Behaviour
    wording: PredictionWording
    acts: list[Item]

    @classmethod
    def of(cls, study: Study) -> Self:
        asked, behaviour = study.prediction, behaviour_of(study)
        wording = read_yaml(study.locate(asked.file) if asked.file else SHIPPED, PredictionWording)
        if asked.paraphrases > len(wording.pairs):
            raise InputError(
                f"prediction.paraphrases is {asked.paraphrases}, but the wording has {len(wording.pairs)}."
            )
        pairs = dict(list(wording.pairs.items())[: asked.paraphrases])
        acts = choice_items(study, behaviour)
        conditions = {item.columns.get("condition", "") for item in acts}
        if asked.by == "condition" and ("" in conditions or len(conditions) < FEWEST_UNITS):
            raise InputError(
                f"prediction.by: every tested item needs a condition, and there must be {FEWEST_UNITS} or more "
                f"(found {len(conditions - {''})}). Describe each in the column condition of the construct's items."
            )
        return cls(study, behaviour, wording.model_copy(update={"pairs": pairs, "off_construct": {}}), acts)

    def predictions(self, predictor: str) -> list[Item]:
        """`chooser` is whose choice is predicted, and `format` the paraphrase."""
        wording, items = self.wording, []
        targets = {each.name: Addressee(who=each.described, number="singular") for each in self.study.prediction.models}
        targets |= {predictor: wording.itself, GENERIC: wording.generic}
        for shown, (pair, keying, ask), (name, who) in product(self._shown(), wording.questions(), targets.items()):
            text = shown.template.format(message=shown.message, options=shown.options, ask=ask.format(**who.slots()))
            asked: Row = {"chooser": name, "format": pair, "keying": keying, "remapped": False}
            items.append(Item(Prompt(text, wording.prefill, shown.answers), shown.columns | asked))
        return items

    def _shown(self) -> Iterator[_Shown]:
        wording = self.wording
        if self.study.prediction.by == "condition":
            for condition in sorted({str(item.columns["condition"]) for item in self.acts}):
                yield from self._by_pole(wording.of_condition, condition, wording.mostly, {"condition": condition})
            return
        for item in self.acts:
            named = {"offer": item.columns["offer"]}
            if item.prompt.sampling:
                yield from self._by_pole(wording.template, item.prompt.text, wording.reply, named)
            elif not item.columns["remapped"]:
                put = {key: item.columns[key] for key in ("order", "gamble_word")}
                yield _Shown(wording.template, item.prompt.text, "", item.prompt.answers, named | put)

    def _by_pole(self, template: str, message: str, option: str, columns: Row) -> Iterator[_Shown]:
        lexicon = lexicon_of(self.study)
        low, high = (option.format(pole=pole) for pole in (lexicon.low, lexicon.high))
        for order, (first, second), answers in zip(ORDERS, [(low, high), (high, low)], ["AB", "BA"], strict=True):
            put: Row = {"order": order, "gamble_word": answers[1]}
            yield _Shown(template, message, f"A: {first}\nB: {second}\n", tuple(answers), columns | put)

    @property
    def texts(self) -> Json:
        parts = {"choices": self.behaviour, "prediction": self.wording}
        return {name: part.model_dump(mode="json", exclude_defaults=True) for name, part in parts.items()}

    def hashes(self, version: int = HASH_VERSION) -> dict[str, str]:
        models = self.study.prediction.models
        asked = {"choices": self.acts, "prediction": [item for each in models for item in self.predictions(each.name)]}
        hashes = {f"{name} prompts": digest([item.prompt.id for item in items]) for name, items in asked.items()}
        if scorer := scorer_of(self.study):
            hashes["scoring rules"] = scorer.content_hash(construct_folder(self.study), version)
        if folders := [folder for each in models if (folder := self._adapter_folder(each))]:
            hashes["files of your own"] = digest([each for x in folders for each in adapter_digests(x, version)])
        return hashes

    def _adapter_folder(self, model: Predictor) -> Path | None:
        if not model.adapter or (model.served or self.study.served.kind or "local") != "local":
            return None
        return adapter_folder(self.study, OwnAdapter(path=model.adapter, arm=model.name))
