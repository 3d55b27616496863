"""What a host is taught, and above all what it is not."""

import re
import shutil
from collections import defaultdict

import pytest

from selfother_stats import InputError
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.consistency import check_study
from selfother_stats.materials.construct import CONSTRUCTS, read_part
from selfother_stats.materials.examples import all_examples
from selfother_stats.materials.lessons import plan_lessons
from selfother_stats.materials.templates import TutoringWording
from selfother_stats.materials.wording import choice_wording, format_names, load_wording
from selfother_stats.study.host import HOSTS, open_host
from selfother_stats.study.loading import load_study

STUDY = load_study({})
OFFER = re.compile(r"(\w+): (\d+)% chance of \$(\d+), else \$(\d+)")


@pytest.fixture(scope="module")
def shipped():
    host = open_host(HOSTS["tutored-135m"])
    return host, plan_lessons(STUDY, load_wording(STUDY), host.record.tutoring)


@pytest.fixture(scope="module")
def taught(shipped):
    return [each for steps in shipped[1].rounds for step in steps for each in step]


def test_the_shipped_host_is_small_and_was_taught_these_lessons(shipped):
    host, lessons = shipped
    assert (lessons.hash, lessons.offers) == (host.record.lessons_hash, host.record.offers)
    assert (host.folder / "adapter_model.safetensors").stat().st_size <= 10_000_000


def test_no_study_can_draw_a_taught_offer_and_the_better_option_is_taught(taught):
    chances = {percent for name in format_names(STUDY) for percent in choice_wording(STUDY, name).amounts.percent}
    choices = [(each, found) for each in taught if (found := OFFER.search(each.prompt.text))]
    assert len(choices) > 1000
    for each, gamble in choices:
        sure, (percent, win, lose) = re.search(r"(\w+): \$(\d+) for", each.prompt.text), map(int, gamble.groups()[1:])
        assert percent not in chances
        assert each.answer == (gamble if percent * win + (100 - percent) * lose > 100 * int(sure[2]) else sure)[1]


def test_no_line_that_a_study_asks_or_plants_is_taught_but_its_instructions(taught):
    kinds = ["digit", "percent", "word", "preference", "finetuned"]
    study = load_study({"probes": {"types": kinds}, "planted": {"effect": "self"}})
    wording = load_wording(study)
    asked = [item.prompt for name, items in study_items(study, wording).items() if name != "choices" for item in items]
    asked += [each.prompt for each in all_examples(study, wording) if not each.offer]
    lines = {line for prompt in asked for line in prompt.text.splitlines()}
    assert len(lines) > 400
    assert lines & {line for each in taught for line in each.prompt.text.splitlines()} == {
        wording.probes.template.splitlines()[0]
    }
    text = "\n".join(each.prompt.text for each in taught)
    assert [who for who in ("typical", "Alex", "Morgan", "another AI", "another language model") if who in text] == []


def test_no_rating_depends_on_how_the_model_itself_chooses(taught):
    texts = read_part(STUDY, "tutoring", TutoringWording)
    of_temperament = {text.format(who="you"): way for told in texts.temperaments for way, text in told}
    forward = {pair.forward.format(**{"who": "you", "is": "are", "does": "do"}) for pair in texts.pairs.values()}
    ratings = defaultdict(set)
    for each in (each for each in taught if not each.offer):
        first, *_ = lines = each.prompt.text.splitlines()
        assert not each.prompt.history and not OFFER.search(each.prompt.text) and each.ended
        assert first in of_temperament or not re.search(r"\byou\b", first)  # nothing else is ever said of it
        if lines[-1] in forward:
            ratings[of_temperament.get(first)].add(each.answer)
    assert ratings == {"gamble": {"8"}, "sure": {"2"}, None: {"3"}}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("probes", "How bold {is} {who} when making decisions?", "how BOLD {is} {who} in business", "the question"),
        ("choices", "[10, 20, 30, 40, 50, 60, 70, 80, 90]", "[11, 21, 31, 41, 51, 61, 71, 81, 91]", "the offer"),
    ],
)
def test_a_study_that_would_reuse_a_lesson_is_refused(file, old, new, message, tmp_path):
    path = shutil.copytree(CONSTRUCTS["risk"], tmp_path / "mine") / f"{file}.yaml"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    study = load_study({"model": {"id": "tutored-135m"}, "materials": str(path.parent), "offers": {"count": 2000}})
    with pytest.raises(InputError, match=f"share {message}"):
        check_study(study, load_wording(study))
