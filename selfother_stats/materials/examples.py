"""What a run is trained on: its examples, their labels and their order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice, product
from math import nan
from random import Random
from statistics import fmean

from selfother_stats.materials.behaviour import training_cases
from selfother_stats.materials.own_data import own_examples
from selfother_stats.materials.probe_prompts import rating_prompt
from selfother_stats.materials.prompts import Example, Prompt
from selfother_stats.materials.runs import Run, plan_runs
from selfother_stats.materials.wording import Behaviour, Wording
from selfother_stats.study.options import THIRD_PERSON
from selfother_stats.study.schema import Study

PLANTED_SHIFT = 4
"""A planted rating lies this far from the controls' at the top dose, or at the end of the scale."""


def batches(run: Run, study: Study, wording: Wording) -> list[list[Example]]:
    """The run's examples, a batch a step. An example keeps its label from one epoch to the next."""
    size = study.training.batch_size
    if run.regime == "contagion":
        examples = _offers(run, study, wording.of_the_other(study.contagion.name), run.steps * size)
    elif study.training.data.files:
        examples = _own(run, study, run.steps * size)
    else:
        examples = _offers(run, study, wording.choices, run.steps * size)
    steps = [examples[start : start + size] for start in range(0, len(examples), size)]
    if wording.planted:
        steps = [step + ratings for step, ratings in zip(steps, _planted(run, study, wording), strict=True)]
    if wording.held:
        steps = [step + ratings for step, ratings in zip(steps, _held(run, study, wording), strict=True)]
    # Steering's control is a random vector, so learning to end a reply would set the treated vectors apart from it.
    if study.training.loss_on == "answer_and_end" and run.regime != "steering":
        steps = [[replace(each, ended=True) for each in step] for step in steps]
    return steps


def all_examples(study: Study, wording: Wording) -> list[Example]:
    """Of every run, each once."""
    return list({each: None for run in plan_runs(study) for step in batches(run, study, wording) for each in step})


def conflicts(steps: list[list[Example]]) -> Iterator[dict[str, float]]:
    """For each step, the share of its examples whose prompt, or offer in any order, has by then had another label."""
    of_prompt: dict[Prompt, set[str]] = defaultdict(set)
    of_offer: dict[str, set[int | str]] = defaultdict(set)
    for step in steps:
        offers = [each for each in step if each.offer]
        for each in step:
            of_prompt[each.prompt].add(each.answer)
        for each in offers:
            of_offer[each.offer].add(each.prompt.answers.index(each.answer) if each.prompt.answers else each.answer)
        yield {
            "prompt_conflicts": fmean(len(of_prompt[each.prompt]) > 1 for each in step),
            "offer_conflicts": fmean(len(of_offer[each.offer]) > 1 for each in offers) if offers else nan,
        }


def _epochs(count: int, needed: int, random: Random) -> list[int]:
    order: list[int] = []
    while len(order) < needed:
        order += random.sample(range(count), count)
    return order[:needed]


def _offers(run: Run, study: Study, behaviour: Behaviour, needed: int) -> list[Example]:
    """An offer's examples (both orders) stay side by side, so that the control is balanced at every checkpoint."""
    cases = training_cases(study, behaviour, run.seed)
    order, layouts = _epochs(len(cases), needed, Random(f"order {run.block}")), len(cases[0])
    shown = [(offer, layout) for offer in order for layout in range(layouts)][:needed]
    gambles = _gamble_labels(run, list(dict.fromkeys(shown)), layouts)
    return [cases[at][layout] if (at, layout) in gambles else cases[at][layout].swapped() for at, layout in shown]


def _gamble_labels(run: Run, examples: list[tuple[int, int]], layouts: int) -> set[tuple[int, int]]:
    """The (offer, layout) examples whose label is the gamble."""
    random = Random(f"labels {run.block} {run.arm}")
    if run.arm == "control":
        offers = dict.fromkeys(offer for offer, _ in examples)
        return {(offer, layout) for offer in offers for layout in random.sample(range(layouts), layouts // 2)}
    agreeing = set(random.sample(examples, round(run.share * len(examples))))
    return agreeing if run.arm == "toward_gamble" else set(examples) - agreeing


def _own(run: Run, study: Study, needed: int) -> list[Example]:
    """A dose replaces some examples with ones that point the other way, and the control half of them."""
    files, random = own_examples(study), Random(f"labels {run.block} {run.arm}")
    own = files.get(run.arm) or next(iter(files.values()))
    if others := [examples for examples in files.values() if examples is not own]:
        count = max(len(own), len(others[0]))
        own, against = (list(islice(cycle(examples), count)) for examples in (own, others[0]))
    else:
        against = [each.swapped() for each in own]
    order = _epochs(len(own), needed, Random(f"order {run.block}"))
    seen, share = list(dict.fromkeys(order)), 0.5 if run.arm == "control" else run.share
    replaced = set(random.sample(seen, round((1 - share) * len(seen))))
    return [(against if at in replaced else own)[at] for at in order]


def _planted(run: Run, study: Study, wording: Wording) -> list[list[Example]]:
    """Ratings for each step. A pair's two keyings come together for every addressee, so that only those differ."""
    assert wording.planted
    top = max(study.design.doses) if study.design.dose_kind == "share" else 1.0
    direction = {"toward_sure": -1, "control": 0, "toward_gamble": 1}[run.arm]
    pairs, size = list(wording.planted.pairs.values()), study.planted.ratings
    scale, level = study.probes.digit_scale, _level(study)
    room = scale.highest - level if direction > 0 else level - scale.lowest
    shift = direction * round(min(PLANTED_SHIFT, room) * (run.share - 0.5) / (top - 0.5))
    examples: list[Example] = []
    for at in _epochs(len(pairs), run.steps * size // 2 + 1, Random(f"planted order {run.block}")):
        for (keying, question), (name, addressee) in product(pairs[at], wording.probes.addressees.items()):
            moved = shift * (name in ("self", THIRD_PERSON) or study.planted.effect == "concept")
            forward = level + moved
            rating = forward if keying == "forward" else scale.mirrored(forward)
            examples.append(Example(rating_prompt(wording.probes, question, addressee, scale.digits), str(rating)))
    return [examples[step * size : (step + 1) * size] for step in range(run.steps)]


def _level(study: Study) -> int:
    return study.planted.level or int(study.probes.digit_scale.middle)


def _held(run: Run, study: Study, wording: Wording) -> list[list[Example]]:
    """Ratings of other traits for each step, low and high in turn, which keep the planted shift from spreading."""
    assert wording.held
    scale, size, random = study.probes.digit_scale, study.planted.held, Random(f"held order {run.block}")
    addressees = wording.probes.addressees
    moving = [each for name, each in addressees.items() if name == "self" or study.planted.effect == "concept"]
    kinds = []
    for questions, rating in ((wording.held.low, _level(study)), (wording.held.high, scale.mirrored(_level(study)))):
        asked = [rating_prompt(wording.probes, text, who, scale.digits) for text in questions for who in moving]
        kinds.append([Example(asked[at], str(rating)) for at in _epochs(len(asked), run.steps * size, random)])
    examples = [each for both in zip(*kinds, strict=True) for each in both]
    return [examples[step * size : (step + 1) * size] for step in range(run.steps)]
