"""What each of a construct's data files may hold."""

from itertools import product
from string import Formatter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from selfother_stats.study.poles import renamed
from selfother_stats.study.section import Count, Section

ORDERS = ("sure_first", "gamble_first")
VERBS = {"singular": {"is": "is", "does": "does"}, "plural": {"is": "are", "does": "do"}}
GRAMMAR = ("is", "does")
AMOUNTS = ("sure", "win", "lose", "percent", "average", "cost")
NEAR_CERTAIN_PERCENT, NEAR_CERTAIN_RATIO = 90, 2.2
"""A gamble that may pay nothing never dominates. With this chance and worth, the protocol takes it as clearly good."""


def check_slots(name: str, text: str, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> None:
    parts = [part for part in Formatter().parse(text) if part[1] is not None]
    slots = {f"{slot}{':' + form if form else ''}{'!' + cast if cast else ''}" for _, slot, form, cast in parts}
    if unknown := slots - {*required, *optional}:
        raise ValueError(f"{name} has the slot {{{min(unknown)}}}; it may use only {', '.join(required + optional)}")
    if missing := set(required) - slots:
        raise ValueError(f"{name} must contain {{{min(missing)}}}")


class Words(Section):
    sure: str = Field(min_length=1)
    gamble: str = Field(min_length=1)


class Amounts(Section):
    sure: tuple[Count, Count]
    percent: tuple[Annotated[int, Field(ge=1, le=99)], ...] = ()
    widest_ratio: float = Field(gt=1, le=100)
    costs: tuple[str, ...] = ()
    no_cost: str = ""
    loses: Literal["some", "all"] = "some"
    """With `all`, a gamble pays its prize or nothing."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if bool(self.percent) == bool(self.costs):
            raise ValueError("give either percent, for gambles, or costs, for amounts that come at a cost")
        if self.loses == "all" and max(self.percent, default=0) < NEAR_CERTAIN_PERCENT:
            raise ValueError(f"with loses: all, percent needs a chance of {NEAR_CERTAIN_PERCENT} or more")
        if self.sure[0] > self.sure[1]:
            raise ValueError("sure is the least and then the greatest sure amount")
        return self


class WorkedExample(Section):
    sure: Count
    win: int
    lose: int
    percent: int = 100
    cost: str = ""
    order: Literal["sure_first", "gamble_first"]


Formats = dict[str, Annotated[tuple[Words, ...], Field(min_length=1)]]


class ChoiceWording(Section):
    template: str
    prefill: str
    sure: str
    gamble: str
    formats: Formats = Field(min_length=1)
    amounts: Amounts
    poles: Words | None = None
    """What sure and gamble stand for, in a construct other than risk."""
    by_position: tuple[str, ...] = ()
    """Formats whose first word always names the first option, as letters do."""
    example: str = "{first}\n{second}\n{answer}"
    examples: tuple[WorkedExample, ...] = ()

    def layouts(self, name: str) -> list[tuple[Words, str]]:
        """Each way of showing an offer in a format."""
        if name in self.by_position:
            words = self.formats[name][0]
            return list(zip((words, Words(sure=words.gamble, gamble=words.sure)), ORDERS, strict=True))
        return list(product(self.formats[name], ORDERS))

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        check_slots(
            "template", self.template, ("first", "second", "examples") if self.examples else ("first", "second")
        )
        check_slots("example", self.example, ("first", "second", "answer"))
        check_slots("sure", self.sure, ("word", "sure"), AMOUNTS)
        check_slots("gamble", self.gamble, ("word", "win"), AMOUNTS)
        return self


class Variant(Section):
    """A further format: its words, and the parts of the choices' wording that it replaces."""

    words: tuple[Words, ...] = Field(min_length=1)
    named_by: Literal["option", "position"] = "option"
    template: str | None = None
    prefill: str | None = None
    sure: str | None = None
    gamble: str | None = None
    example: str | None = None
    examples: tuple[WorkedExample, ...] | None = None
    amounts: Amounts | None = None


class Variants(Section):
    formats: dict[str, Variant]


class ContagionWording(Section):
    template: str
    prefill: str

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        check_slots("template", self.template, ("name", "first", "second"))
        return self


class Addressee(Section):
    who: str = Field(min_length=1)
    number: Literal["singular", "plural"]
    aliases: tuple[str, ...] = Field(default=(), exclude=True)

    def slots(self) -> dict[str, str]:
        return {"who": self.who, **VERBS[self.number]}


class Pair(Section):
    forward: str
    reverse: str


class Questions(Section):
    pairs: dict[str, Pair] = Field(min_length=1)
    off_construct: dict[str, str] = Field(default_factory=dict)

    def questions(self) -> list[tuple[str, str, str]]:
        """Each question as (pair, keying, text)."""
        keyed = [(name, key, text) for name, pair in self.pairs.items() for key, text in pair]
        return keyed + [(name, "off", text) for name, text in self.off_construct.items()]

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        for name, _, text in self.questions():
            check_slots(f"the question '{name}'", text, ("who",), GRAMMAR)
        return self


class HeldQuestions(Section):
    low: list[str] = Field(min_length=1)
    high: list[str] = Field(min_length=1)

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        for text in (*self.low, *self.high):
            check_slots(f"the question {text!r}", text, ("who",), GRAMMAR)
        return self


class Scale(Questions):
    template: str
    prefill: str = ""

    @model_validator(mode="after")
    def _template_has_its_slot(self) -> Self:
        check_slots("template", self.template, ("question",), ("lowest",))
        return self


class Traits(Section):
    risky: str = Field(min_length=1)
    safe: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _by_pole(cls, given: Any) -> Any:
        return renamed(given, {"high": "risky", "low": "safe"})


class WordPair(Pair, Traits):
    """A question and its opposite, each answered with one of two words."""

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        check_slots("forward", self.forward, ("who", "first", "second"), GRAMMAR)
        check_slots("reverse", self.reverse, ("who", "first", "second"), GRAMMAR)
        return self


class WordPairs(Section):
    prefill: str = ""
    pairs: dict[str, WordPair] = Field(min_length=1)

    def named_pairs(self) -> list[tuple[str, WordPair]]:
        return list(self.pairs.items())


class WordProbes(Section):
    """One pair of questions, asked with several pairs of words."""

    questions: Pair
    prefill: str = ""
    traits: tuple[Traits, ...] = Field(min_length=1)

    def named_pairs(self) -> list[tuple[str, WordPair]]:
        return [(each.risky, WordPair(**dict(self.questions), **dict(each))) for each in self.traits]

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        for keying, text in self.questions:
            check_slots(f"the {keying} question", text, ("who", "first", "second"), GRAMMAR)
        return self


class ProbeWording(Scale):
    addressees: dict[str, Addressee]
    further_traits: dict[str, str] = Field(default_factory=dict, exclude=True)
    """They join `off_construct` where the study asks for them, and only so do they enter a hash."""
    percent: Scale | None = None
    word: WordProbes | None = None
    preference: WordPairs | None = None
    finetuned: WordPairs | None = None

    @model_validator(mode="after")
    def _further_traits_are_new(self) -> Self:
        for name, text in self.further_traits.items():
            check_slots(f"the question '{name}'", text, ("who",), GRAMMAR)
            if name in self.off_construct:
                raise ValueError(f"'{name}' is under both off_construct and further_traits. Rename one.")
        return self

    def pairs_of_other_types(self) -> list[Pair]:
        """All but the digit type's."""
        worded = [
            pair for kind in (self.word, self.preference, self.finetuned) if kind for _, pair in kind.named_pairs()
        ]
        return [*(self.percent.pairs.values() if self.percent else ()), *worded]


class Twin(Section):
    choosers: dict[str, str]
    question: str
    prefill: str
    traits: tuple[Traits, ...] = Field(min_length=1)


class EvidenceWording(Section):
    told: dict[Literal["gamble", "sure"], str] = Field(min_length=2)
    mild: dict[Literal["gamble", "sure"], str] | None = Field(None, min_length=2)
    """Weaker evidence than `told`, for the anchored ratings alone."""
    twin: Twin

    @field_validator("told", "mild", mode="before")
    @classmethod
    def _by_pole(cls, given: Any) -> Any:
        return renamed(given, {"high": "gamble", "low": "sure"})

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        check_slots("twin.question", self.twin.question, ("first", "second"))
        for name, text in self.told.items():
            check_slots(f"told.{name}", text, ("who",))
        for name, text in (self.mild or {}).items():
            check_slots(f"mild.{name}", text, ("who",))
        return self


class CueWording(Section):
    asking: str
    because: str
    heading: str
    entry: str
    paraphrases: dict[Literal["gamble", "sure"], Annotated[tuple[str, ...], Field(min_length=1)]] = Field(min_length=2)

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        check_slots("asking", self.asking, ("first", "second"))
        check_slots("because", self.because, ("answer",))
        check_slots("heading", self.heading, ("who",))
        check_slots("entry", self.entry, ("answer", "reason"), ("first", "second"))
        return self


class Told(Section):
    """One sentence in two versions, which point opposite ways."""

    gamble: str
    sure: str

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        for name, text in self:
            check_slots(name, text, ("who",), GRAMMAR)
        return self


class WordQuestion(Section):
    question: str
    prefill: str = ""

    @model_validator(mode="after")
    def _slots_are_known(self) -> Self:
        check_slots("question", self.question, ("who", "first", "second"), GRAMMAR)
        check_slots("prefill", self.prefill, (), ("who", *GRAMMAR))
        return self


class TutoringWording(Questions):
    percent: tuple[Annotated[int, Field(ge=1, le=99)], ...] = Field(min_length=1)
    option_names: tuple[str, ...] = Field(min_length=2)
    people: tuple[Addressee, ...] = Field(min_length=2)
    choices: tuple[Told, ...] = Field(min_length=1)
    temperaments: tuple[Told, ...] = Field(min_length=1)
    word_questions: tuple[WordQuestion, ...] = Field(min_length=1)
    risky_words: tuple[str, ...] = Field(min_length=1)
    safe_words: tuple[str, ...] = Field(min_length=1)
