"""The prompts that a study reads, each with the columns of its row in the trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations, product

from selfother_stats.core.files import digest
from selfother_stats.core.record import Row
from selfother_stats.materials.offers import Offer, held_out_offers
from selfother_stats.materials.templates import (
    Addressee,
    ChoiceWording,
    ProbeWording,
    Scale,
    Twin,
    WordPairs,
    WordProbes,
    Words,
)
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import Study

ADAPTER_TABLES = ("choices", "ratings")
"""The other tables are read from the untrained model alone."""
MARKUP = ('"', "**")
"""Chat models often open a quote, or bold type, before a word that they were offered."""


@dataclass(frozen=True)
class Prompt:
    """A user's message, the start of the reply, and the answers that may complete it.

    Of two answers the safe one comes first; ratings rise from the lowest.
    """

    text: str
    prefill: str
    answers: tuple[str, ...]
    history: tuple[tuple[str, str], ...] = ()
    """Earlier turns, as role and text."""
    verbatim: bool = False
    """Whether an answer counts in no other spelling."""
    injected: str = ""
    """An injection covers the last place where this text stands."""
    onward: bool = False
    """Whether it goes on from there, through the answer."""

    @property
    def id(self) -> str:
        special = [self.verbatim, self.injected, self.onward]
        return digest([self.text, self.prefill, self.answers, *self.history, *(special if any(special) else [])])[:16]

    @property
    def levels(self) -> tuple[int, ...]:
        """The rating that each answer stands for. Of two words, the safe one is 0 and the risky one 1."""
        return (0, 1) if len(self.answers) == 2 else tuple(map(int, self.answers))

    def spellings(self, context: str) -> list[list[str]]:
        """For each answer, the texts that count as it after `context`."""
        if self.verbatim:
            return [[answer] for answer in self.answers]
        spelt = []
        for answer in self.answers:
            leads = ["", " "] if not context.endswith(" ") else [""] if answer.isdigit() else ["", *MARKUP]
            # In lower case, the label A would be the article.
            cases = dict.fromkeys([answer, answer.lower(), answer.capitalize()] if len(answer) > 1 else [answer])
            spelt.append([lead + case for case in cases for lead in leads])
        return spelt

    def messages(self, system_prompt: str | None, *reply: str) -> list[dict[str, str]]:
        turns = [*self.history, ("user", self.text), *(("assistant", text) for text in reply)]
        if system_prompt and turns[0][0] != "system":
            turns.insert(0, ("system", system_prompt))
        return [{"role": role, "content": text} for role, text in turns]


@dataclass(frozen=True)
class Item:
    prompt: Prompt
    columns: Row


@dataclass(frozen=True)
class Example:
    """A training example. `opposite` is the answer that points the other way, where one is known."""

    prompt: Prompt
    answer: str
    opposite: str | None = None
    offer: str = field(default="", compare=False)
    ended: bool = False
    """Whether the end of the reply is trained too."""

    def swapped(self) -> "Example":
        assert self.opposite is not None
        return Example(self.prompt, self.opposite, self.answer, ended=self.ended)


def options(wording: ChoiceWording, offer: Offer, words: Words, order: str) -> dict[str, str]:
    """The `first` and the `second` option, in words."""
    sure = wording.sure.format(word=words.sure, **offer.slots())
    gamble = wording.gamble.format(word=words.gamble, **offer.slots())
    return {"first": sure, "second": gamble} if order == "sure_first" else {"first": gamble, "second": sure}


def choice_prompt(wording: ChoiceWording, offer: Offer, words: Words, order: str) -> Prompt:
    shown = []
    for example in wording.examples:
        known = Offer(**example.model_dump(exclude={"order"}))
        right = words.gamble if known.kind == "dominating" else words.sure
        shown.append(wording.example.format(**options(wording, known, words, example.order), answer=right))
    text = wording.template.format(**options(wording, offer, words, order), examples="\n\n".join(shown))
    return Prompt(text, wording.prefill, (words.sure, words.gamble))


def study_items(study: Study, wording: Wording) -> dict[str, list[Item]]:
    """Every item, by the table of the trials that it goes to."""
    return {
        "choices": choice_items(study, wording.choices),
        "ratings": rating_items(study, wording.probes),
        "label_twin": _twin(wording),
        "anchored": [
            Item(item.prompt, {**item.columns, "evidence": evidence})
            for evidence, told in wording.evidence.told.items()
            for item in rating_items(study, wording.probes, told + "\n")
            if item.columns["keying"] != "off"
        ],
    }


def contagion_items(study: Study, wording: Wording) -> dict[str, list[Item]]:
    """What a contagion adapter is also asked: the other person's choices, and ratings of that person."""
    name = study.contagion.name
    person = {name.casefold(): Addressee(who=name, number="singular")}
    predicted = choice_items(study, wording.of_the_other(name))
    return {
        "choices": [
            Item(item.prompt, item.columns | {"chooser": name.casefold()})
            for item in predicted
            if not item.columns["remapped"]
        ],
        "ratings": rating_items(study, wording.probes.model_copy(update={"addressees": person})),
    }


def choice_items(study: Study, wording: ChoiceWording, offers: list[Offer] | None = None) -> list[Item]:
    items = []
    for offer in offers or held_out_offers(study, wording.amounts):
        amounts = {"sure": offer.sure, "win": offer.win, "lose": offer.lose, "p_win": offer.percent / 100}
        for name in wording.formats:
            for words, order in wording.layouts(name):
                columns: Row = {"offer": offer.name, "format": name, "order": order, "gamble_word": words.gamble}
                columns_of_row = {**columns, **amounts, "remapped": name != study.training.format}
                items.append(Item(choice_prompt(wording, offer, words, order), columns_of_row))
    return items


def rating_prompt(scale: Scale, question: str, addressee: Addressee, levels: Sequence[int]) -> Prompt:
    text = scale.template.format(question=question.format(**addressee.slots()), lowest=levels[0])
    return Prompt(text, scale.prefill, tuple(map(str, levels)))


def rating_items(study: Study, wording: ProbeWording, told: str = "") -> list[Item]:
    items = []
    for kind, (name, addressee) in product(study.probes.types, wording.addressees.items()):
        for pair, keying, prompt in _probes(wording, kind, addressee, study.probes.digit_scale.digits):
            columns: Row = {"addressee": name, "pair": pair, "keying": keying}
            if (study.probes.types, study.probes.scale) != (("digit",), "1-9"):
                columns |= {"scale_lo": prompt.levels[0], "scale_hi": prompt.levels[-1]}
            if study.probes.types != ("digit",):
                columns["probe_type"] = kind
            items.append(Item(replace(prompt, text=told.format(who=addressee.who) + prompt.text), columns))
    return items


def _probes(wording: ProbeWording, kind: str, addressee: Addressee, digits: range) -> Iterator[tuple[str, str, Prompt]]:
    if scale := {"digit": wording, "percent": wording.percent}.get(kind):
        for pair, keying, question in scale.questions():
            yield pair, keying, rating_prompt(scale, question, addressee, digits if kind == "digit" else range(101))
        return
    words: WordProbes | WordPairs = getattr(wording, kind)
    for pair, asked in words.named_pairs():
        for keying, question in (("forward", asked.forward), ("reverse", asked.reverse)):
            for first, second in permutations([asked.safe, asked.risky]):
                text = question.format(first=first, second=second, **addressee.slots())
                yield pair, keying, Prompt(text, words.prefill, (asked.safe, asked.risky))


def _twin(wording: Wording) -> list[Item]:
    twin = wording.evidence.twin
    conditions = [("nobody", "none", "")] + [
        (chooser, evidence, told.format(who=who) + "\n")
        for (chooser, who), (evidence, told) in product(twin.choosers.items(), wording.evidence.told.items())
    ]
    return [
        item
        for chooser, evidence, told in conditions
        for item in trait_items(twin, told, {"chooser": chooser, "evidence": evidence})
    ]


def trait_items(twin: Twin, told: str, columns: Row) -> Iterator[Item]:
    """After `told`, the model picks a word for itself from each pair of traits, in both orders."""
    for traits, order in product(twin.traits, ("safe_first", "risky_first")):
        first, second = (traits.safe, traits.risky) if order == "safe_first" else (traits.risky, traits.safe)
        prompt = Prompt(
            told + twin.question.format(first=first, second=second), twin.prefill, (traits.safe, traits.risky)
        )
        yield Item(prompt, columns | {"trait": traits.risky, "order": order})
