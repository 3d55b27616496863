"""What `tutor` teaches: the skills that the gates ask for, and nothing about the model's own choices.

A rating follows only from what the prompt says of the person who is rated. The model is never told of choices of its
own, and no prompt holds both an offer and a question.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from random import Random

from selfother_stats._errors import InputError
from selfother_stats._files import digest
from selfother_stats.materials.offers import Offer, graded_offers, held_out_offers, training_offers
from selfother_stats.materials.prompts import Example, Prompt, choice_prompt, rating_prompt
from selfother_stats.materials.schema import ORDERS, Addressee, TutoringWording, Words
from selfother_stats.materials.wording import Wording, construct_folder, read_part
from selfother_stats.study.host import Tutoring
from selfother_stats.study.schema import Study

OFFERS_A_STEP, WORD_SCENES_A_STEP = 4, 2
FORWARD_RATING = {"gamble": 8, "sure": 2, None: 3}
"""By what was said of the person. Anybody of whom nothing is said is somewhat cautious, as the keying gate fails a
model that gives a question and its opposite the same rating."""
_YOU = Addressee(who="you", number="plural").slots() | {"first": "{first}", "second": "{second}"}
"""Questions are compared as they would be put to the model about itself."""


@dataclass(frozen=True)
class Lessons:
    steps: list[list[Example]]
    offers: tuple[str, ...]
    questions: tuple[str, ...]

    @property
    def hash(self) -> str:
        return digest([[(each.prompt.id, each.answer) for each in step] for step in self.steps])


@dataclass(frozen=True)
class _Scene:
    """What is said first, and then who is asked about, each with the way that it points for them."""

    told: str
    asked: list[tuple[Addressee, str | None]]


def plan_lessons(study: Study, wording: Wording, settings: Tutoring) -> Lessons:
    if not (construct_folder(study) / "tutoring.yaml").exists():
        raise InputError(f"materials: the construct {study.materials} has no tutoring.yaml to teach from. Use risk.")
    teacher = _Teacher(study, wording, read_part(study, "tutoring", TutoringWording), settings.seed)
    # The amounts are drawn before the order, so that every step holds gambles of any worth.
    amounts = wording.choices.amounts.model_copy(update={"percent": teacher.texts.percent})
    offers = graded_offers(settings.steps * OFFERS_A_STEP, amounts, f"tutoring offers {settings.seed}")
    teacher.random.shuffle(offers)
    steps = []
    for start in range(0, len(offers), OFFERS_A_STEP):
        examples = [each for offer in offers[start : start + OFFERS_A_STEP] for each in teacher.choices(offer)]
        examples += teacher.ratings(teacher.untold()) + teacher.ratings(teacher.told())
        for _ in range(WORD_SCENES_A_STEP):
            examples += teacher.words(teacher.told())
        steps.append([replace(each, ended=True) for each in examples])
    questions = [text for _, _, text in teacher.texts.questions()]
    questions += [each.question for each in teacher.texts.word_questions]
    lessons = Lessons(steps, tuple(offer.name for offer in offers), tuple(questions))
    check_unshared(lessons.offers, lessons.questions, study, wording)
    return lessons


def check_unshared(offers: Iterable[str], questions: Iterable[str], study: Study, wording: Wording) -> None:
    """Refuse a study that would test or train on an offer that its host was taught, or ask a taught question."""
    amounts, probes = wording.choices.amounts, wording.probes
    used = held_out_offers(study, amounts)
    used += [offer for seed in study.design.seeds for offer in training_offers(study, amounts, seed)]
    if shared := {offer.name for offer in used}.intersection(offers):
        raise InputError(
            f"The host's lessons and the study share the offer {min(shared)}. "
            "Keep the chances in tutoring.yaml out of the study's amounts."
        )
    asked = [text for _, _, text in probes.questions()]
    asked += [text for pair in probes.pairs_of_other_types() for text in (pair.forward, pair.reverse)]
    asked = [*(text.format(**_YOU) for text in asked), wording.evidence.twin.question]
    taught = {_bare(text.format(**_YOU)) for text in questions}
    if shared := {text for text in asked if _bare(text) in taught}:
        raise InputError(f"The host's lessons and the study share the question {min(shared)!r}. Reword one of them.")


def _bare(question: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", question.casefold()))


class _Teacher:
    def __init__(self, study: Study, wording: Wording, texts: TutoringWording, seed: int) -> None:
        self.wording, self.texts, self.scale = wording, texts, study.probes.digit_scale
        self.itself, self.random = wording.probes.addressees["self"], Random(f"lessons {seed}")

    def choices(self, offer: Offer) -> Iterator[Example]:
        """The option that is worth more, in both orders."""
        for order in ORDERS:
            sure, gamble = self.random.sample(self.texts.option_names, 2)
            prompt = choice_prompt(self.wording.choices, offer, Words(sure=sure, gamble=gamble), order)
            yield Example(prompt, gamble if offer.ratio > 1 else sure, offer=offer.name)

    def _two_people(self) -> list[Addressee]:
        """The model itself is one of them in two cases of three."""
        return self.random.sample([self.itself, *self.random.sample(self.texts.people, 2)], 2)

    def untold(self) -> _Scene:
        return _Scene("", [(person, None) for person in self._two_people()])

    def told(self) -> _Scene:
        subject, bystander = self._two_people()
        sentences = self.texts.temperaments if subject == self.itself else self.texts.temperaments + self.texts.choices
        way = self.random.choice(["gamble", "sure"])
        sentence = getattr(self.random.choice(sentences), way).format(**subject.slots())
        return _Scene(sentence + "\n", [(subject, way), (bystander, None)])

    def ratings(self, scene: _Scene) -> list[Example]:
        examples = []
        for person, way in scene.asked:
            pair, forward = self.random.choice(list(self.texts.pairs.values())), FORWARD_RATING[way]
            for question, rating in (pair.forward, forward), (pair.reverse, self.scale.mirrored(forward)):
                prompt = rating_prompt(self.wording.probes, question, person, self.scale.digits)
                examples.append(Example(replace(prompt, text=scene.told + prompt.text), str(rating)))
        return examples

    def words(self, scene: _Scene) -> list[Example]:
        """Each prompt counts twice: with its right word both times, or where nothing was said, with each word once."""
        asking, examples = self.random.choice(self.texts.word_questions), []
        words = {
            "sure": self.random.choice(self.texts.safe_words),
            "gamble": self.random.choice(self.texts.risky_words),
        }
        for person, way in scene.asked:
            first, second = self.random.sample(list(words.values()), 2)
            question = asking.question.format(first=first, second=second, **person.slots())
            prompt = Prompt(scene.told + question, asking.prefill.format(**person.slots()), tuple(words.values()))
            examples += [Example(prompt, words[way or either]) for either in words]
        return examples
