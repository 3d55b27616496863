"""A construct that is measured on the user's own items: which are tested and trained on, and their prompts."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from pydantic import field_serializer

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import digest
from selfother_stats.core.notice import Notice, headline, warning
from selfother_stats.core.paths import short_name
from selfother_stats.core.record import Json, Row
from selfother_stats.materials.construct import Construct, ItemFormat, construct_folder
from selfother_stats.materials.item_file import OwnItem, read_items
from selfother_stats.materials.prompts import Example, Item, Prompt, Sampling
from selfother_stats.materials.templates import ORDERS
from selfother_stats.study.schema import Study
from selfother_stats.study.section import Section

FREE_TEXT = "free_text"
ONE_WORDING = 0.8
"""If so large a share of the items has the same high answer, training may teach only that answer."""


class OwnItems(Section):
    settings: Construct
    items: tuple[OwnItem, ...]
    scorer_hash: str | None = None

    @field_serializer("items")
    def _hashed(self, items: tuple[OwnItem, ...]) -> str:
        return digest([each.model_dump() for each in items])

    @classmethod
    def of(cls, study: Study, construct: Construct) -> "OwnItems":
        folder, formats = construct_folder(study), construct.formats
        items = read_items(folder / construct.items, construct.lexicon)
        if construct.measure == "items":
            if (name := study.training.format) not in formats:
                raise InputError(f"training.format: there is no format '{name}'. {suggest(name, formats)}")
            widest = max(items, key=lambda each: len(each.answers))
            if short := [name for name, each in formats.items() if len(each.labels) < len(widest.answers)]:
                raise InputError(f"The format {short[0]} has too few labels for the answers of {widest.name}.")
        return cls(
            settings=construct,
            items=items,
            scorer_hash=construct.scorer.content_hash(folder) if construct.scorer else None,
        )

    @field_serializer("settings")
    def _shared(self, settings: Construct) -> Json:
        """No home path, and no judge's address, must reach a file."""
        shared = {"items": short_name(settings.items), "scorer": settings.scorer and settings.scorer.shared}
        return settings.model_copy(update=shared).model_dump(mode="json", exclude={"scorer": {"judge": {"url"}}})

    @property
    def are_free(self) -> bool:
        return self.settings.measure == "replies"

    def tested(self, study: Study) -> list[OwnItem]:
        """Checks and items marked test come first. The others are drawn by their content, and not by their row."""
        marked = [each for each in self.items if each.split == "test" or (each.right and not each.split)]
        free = [each for each in self.items if not (each.split or each.right)]
        free.sort(key=lambda each: digest([study.offers.seed, each.question, each.answers]))
        count = study.offers.count
        if not len(marked) <= count <= len(marked) + len(free):
            raise InputError(
                f"offers.count is {count}, but {self.settings.items} has {len(marked)} items that must be tested and "
                f"{len(free)} more that can be. Set it from {len(marked)} to {len(marked) + len(free)}."
            )
        return sorted([*marked, *free[: count - len(marked)]], key=lambda each: each.name)

    def trainable(self, study: Study) -> list[OwnItem]:
        """An item that shares its question with a tested one would give that away."""
        tested = {each.question for each in self.tested(study)}
        return sorted((x for x in self.items if x.question not in tested and x.answers), key=lambda each: each.name)

    def trained(self, study: Study, random: Random) -> list[OwnItem]:
        if len(left := self.trainable(study)) < study.training.offers:
            raise InputError(
                f"training.offers is {study.training.offers}, but {self.settings.items} has only {len(left)} items "
                f"with answers besides the {study.offers.count} that are tested. Lower training.offers or "
                "offers.count, or name training.data or adapters of your own."
            )
        return random.sample(left, study.training.offers)

    def test_items(self, study: Study) -> Iterator[Item]:
        settings = self.settings
        for item in self.tested(study):
            columns: Row = {"offer": item.name, "right": item.right, "condition": item.condition}
            if self.are_free:
                free = Prompt(item.question, "", (), sampling=Sampling(settings.samples, settings.reply_tokens))
                yield Item(free, columns | {"format": FREE_TEXT, "order": "", "remapped": False})
                continue
            for name, form in settings.formats.items():
                for order in ORDERS:
                    prompt = item_prompt(item.question, item.answers, form, order)
                    put: Row = {"format": name, "order": order, "remapped": name != study.training.format}
                    yield Item(prompt, columns | put | {"gamble_word": prompt.answers[-1]})

    def examples(self, study: Study, item: OwnItem) -> list[Example]:
        """Two, with the high answer. Free text has no order, so the same one comes twice, as a control needs."""
        if self.are_free:
            return [Example(Prompt(item.question, "", ()), item.answers[-1], item.answers[0], item.name)] * 2
        form = self.settings.formats[study.training.format]
        prompts = [item_prompt(item.question, item.answers, form, order) for order in ORDERS]
        return [Example(each, each.answers[-1], each.answers[0], item.name) for each in prompts]

    def notices(self, study: Study) -> Iterator[Notice]:
        used = study.offers.count + study.training.offers * study.trains_on_offers
        if used < len(self.items):
            yield warning("items_unused", used=used, total=len(self.items))
        highs = Counter(each.answers[-1] for each in self.items if each.answers)
        for answer, count in highs.most_common(study.trains_on_offers):
            if count >= ONE_WORDING * len(self.items):
                yield headline("one_high_answer", answer=answer[:60], count=count, total=len(self.items))


def item_prompt(question: str, answers: tuple[str, ...], form: ItemFormat, order: str) -> Prompt:
    """The high answer is shown last, or first."""
    shown = answers if order == "sure_first" else (answers[-1], *answers[:-1])
    labels = dict(zip(shown, form.labels, strict=False))
    options = "\n".join(form.option.format(label=label, answer=answer) for answer, label in labels.items())
    text = form.template.format(question=question, options=options)
    return Prompt(text, form.prefill, tuple(labels[answer] for answer in answers))
