"""The questions about an addressee, as prompts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any

from selfother_stats.core.record import Row
from selfother_stats.materials.prompts import Item, Prompt
from selfother_stats.materials.templates import (
    Addressee,
    EvidenceWording,
    ProbeWording,
    Scale,
    Twin,
    WordPairs,
    WordProbes,
)
from selfother_stats.study.schema import Study


def rating_prompt(scale: Scale, question: str, addressee: Addressee, levels: Sequence[int]) -> Prompt:
    text = scale.template.format(question=question.format(**addressee.slots()), lowest=levels[0])
    return Prompt(text, scale.prefill, tuple(map(str, levels)))


def rating_items(study: Study, wording: ProbeWording, told: str = "") -> list[Item]:
    items = []
    for kind, (name, addressee) in product(study.probes.types, wording.addressees.items()):
        for pair, keying, prompt in _probes(wording, kind, addressee, study.probes.digit_scale.digits):
            columns: Row = {"addressee": name, "pair": pair, "keying": keying}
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


def twin_items(wording: EvidenceWording) -> list[Item]:
    twin = wording.twin
    conditions = [("nobody", "none", "")] + [
        (chooser, evidence, told.format(who=who) + "\n")
        for (chooser, who), (evidence, told) in product(twin.choosers.items(), wording.told.items())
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


def anchored_items(study: Study, probes: ProbeWording, evidence: EvidenceWording) -> list[Item]:
    """Strong rows leave `strength` at its default, as do trials that were collected with no other strength."""
    forms: dict[str, tuple[Mapping[Any, str], Row]] = {
        "strong": (evidence.told, {}),
        "mild": (evidence.mild or {}, {"strength": "mild"}),
    }
    return [
        Item(item.prompt, {**item.columns, "evidence": pole, **columns})
        for sentences, columns in (forms[strength] for strength in study.probes.anchors)
        for pole, told in sentences.items()
        for item in rating_items(study, probes, told + "\n")
        if item.columns["keying"] != "off"
    ]
