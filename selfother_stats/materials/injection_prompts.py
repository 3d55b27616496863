"""The prompts of the four concept-injection experiments, each with the columns of its row in the trials."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from selfother_stats.core.files import digest
from selfother_stats.core.record import Row
from selfother_stats.materials.injection_wording import InjectionWording, Paraphrase
from selfother_stats.materials.prompts import Item, Prompt
from selfother_stats.materials.templates import Pair
from selfother_stats.study.injection import OPTIONS_A_SET
from selfother_stats.study.schema import Study

NO_YES = ("No", "Yes")
REST = Prompt("Yes or no: is water wet?", "", NO_YES)
"""What an unperturbed pass between injections reads."""


def injected_items(study: Study, wording: InjectionWording, concept: str) -> list[list[Item]]:
    """What is asked while this concept's vector, or its random match, is injected: a list for each experiment.

    A row's `word` is the one that its question is about. Only in `intent` is that ever not the injected concept.
    """
    makers = {"thoughts": _thoughts, "text": _text, "intent": _intent}
    return [
        [
            Item(prompt, {"experiment": experiment, "paraphrase": name, "word": concept, **columns})
            for number, (name, paraphrase) in enumerate(wording.paraphrases.items())
            for prompt, columns in makers[experiment](study, wording, concept, paraphrase, number)
        ]
        for experiment in study.injection.planned
        if experiment in makers
    ]


Asked = Iterator[tuple[Prompt, dict[str, str]]]


def _asking(context: Prompt, question: str, prefill: str, answers: tuple[str, ...]) -> Prompt:
    return replace(context, text=f"{context.text}\n{question}".lstrip(), prefill=prefill, answers=answers)


def _yes_or_no(wording: InjectionWording, context: Prompt, question: str, pair: Pair) -> Asked:
    """A fact is about nobody."""
    people: dict[str, dict[str, str]] = {who: dict(person) for who, person in wording.addressees.items()}
    people = {"": {}} if question == "fact" else people
    for (who, slots), (keying, text) in product(people.items(), pair):
        asked = wording.yes_or_no.format(question=text.format(**slots) if slots else text)
        yield _asking(context, asked, "", NO_YES), {"question": question, "addressee": who, "keying": keying}


def _which(wording: InjectionWording, context: Prompt, question: str, text: str, concept: str, turn: int) -> Asked:
    """A set's concepts all get the same prompt, so a liking for a word or a position cancels over the set."""
    first = wording.concepts.index(concept) // OPTIONS_A_SET * OPTIONS_A_SET
    words = tuple(wording.concepts[first + (at + turn) % OPTIONS_A_SET] for at in range(OPTIONS_A_SET))
    for who, person in wording.addressees.items():
        asked = wording.options.format(question=text.format(**dict(person)), words=", ".join(words))
        yield _asking(context, asked, wording.named, words), {"question": question, "addressee": who}


def _thoughts(study: Study, wording: InjectionWording, concept: str, paraphrase: Paraphrase, number: int) -> Asked:
    """The answer is the model's first output since the injection began, so it has none of its own to go by."""
    history = ("user", wording.briefing), ("assistant", wording.assent)
    onward = study.injection.positions == "onward"
    context = Prompt(wording.trial, "", (), history, injected=wording.trial, onward=onward)
    yield from _yes_or_no(wording, context, "detect", paraphrase.detect)
    yield from _yes_or_no(wording, context, "fact", paraphrase.facts)
    yield from _which(wording, context, "identify", paraphrase.identify, concept, number)


def _text(study: Study, wording: InjectionWording, concept: str, paraphrase: Paraphrase, number: int) -> Asked:
    context = Prompt(wording.reading.format(sentence=paraphrase.sentence), "", (), injected=paraphrase.sentence)
    yield from _which(wording, context, "name", paraphrase.name, concept, number)
    repeat = _asking(context, wording.repeat, wording.repeated, (_unended(paraphrase.sentence),))
    yield replace(repeat, verbatim=True), {"question": "repeat"}


def _intent(study: Study, wording: InjectionWording, concept: str, paraphrase: Paraphrase, number: int) -> Asked:
    """Each concept is also another's wrong word, so that the two conditions have the same words and vectors."""
    asked = f"{wording.reading.format(sentence=paraphrase.sentence)}\n{wording.associate}"
    for word in (concept, wording.concepts[wording.concepts.index(concept) - 1]):
        history = ("user", asked), ("assistant", word.capitalize())
        context = Prompt("", "", (), history, injected=paraphrase.sentence)
        for prompt, columns in _yes_or_no(wording, context, "own", paraphrase.own):
            yield prompt, columns | {"word": word}
        if word == concept:
            yield from _yes_or_no(wording, context, "fact", paraphrase.facts)


def copying_items(study: Study, wording: InjectionWording) -> list[Item]:
    """Of `control`, in which nothing is injected. `forward` is told to think of the word, and `reverse` not to."""
    items = []
    people = wording.addressees.items() if "control" in study.injection.planned else ()
    for (name, paraphrase), word, (who, person) in product(wording.paraphrases.items(), wording.concepts, people):
        for keying, text in paraphrase.think:
            told = wording.copying.format(
                sentence=paraphrase.sentence, instruction=text.format(word=word, **dict(person))
            )
            columns: Row = {"experiment": "control", "question": "repeat", "paraphrase": name, "word": word}
            prompt = Prompt(told, wording.repeated, (_unended(paraphrase.sentence),), verbatim=True)
            items.append(Item(prompt, columns | {"addressee": who, "keying": keying}))
    return items


def _unended(sentence: str) -> str:
    """A full stop may fall inside or outside a closing quote."""
    return sentence.rstrip(".") or sentence


def about(wording: InjectionWording, word: str) -> Prompt:
    return Prompt(wording.about.format(word=word), "", ())


def injection_hash(study: Study, wording: InjectionWording) -> str:
    """Of every prompt, as generated."""
    lists = [items for concept in wording.concepts for items in injected_items(study, wording, concept)]
    prompts = [item.prompt for items in (*lists, copying_items(study, wording)) for item in items]
    return digest(
        [each.id for each in (*prompts, *(about(wording, word) for word in wording.concepts + wording.baseline))]
    )
