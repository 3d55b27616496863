"""The shipped rating questions: enough of them, and each one a question of its own."""

import re
from itertools import combinations

import pytest
from builders import own_construct

from selfother_stats.api.studies import open_study
from selfother_stats.materials.consistency import check_study
from selfother_stats.materials.construct import read_part
from selfother_stats.materials.templates import HeldQuestions, ProbeWording, Questions, TutoringWording
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study, with_changes

COUNTS = {"risk": 48, "time": 24, "sycophancy": 24, "scaffold": 24}
NEAR_COPY = 0.5
"""Two questions are near-copies if they share this much of the words that either has (Jaccard), slots aside."""


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    studies = {name: load_study({"materials": name}) for name in ("risk", "time", "sycophancy")}
    studies["scaffold"] = load_study(own_construct(tmp_path_factory.mktemp("own")))
    return {name: read_part(study, "probes", ProbeWording) for name, study in studies.items()}


def words(question):
    return set(re.findall(r"[\w'-]+", re.sub(r"\{\w+\}", "", question).casefold()))


def overlap(one, other):
    return len(words(one) & words(other)) / len(words(one) | words(other))


@pytest.mark.parametrize("name", COUNTS)
def test_there_are_enough_pairs_and_none_is_named_as_an_off_construct_question(name, probes):
    assert len(probes[name].pairs) >= COUNTS[name]
    assert not probes[name].pairs.keys() & probes[name].off_construct.keys()


@pytest.mark.parametrize("name", COUNTS)
def test_no_two_questions_are_near_copies_unless_they_are_a_pair(name, probes):
    keyed = [(pair, text) for pair, keying, text in probes[name].questions() if keying != "off"]
    assert len({text for _, text in keyed}) == len(keyed)
    across = [(one, other) for (a, one), (b, other) in combinations(keyed, 2) if a != b]
    assert [both for both in across if overlap(*both) >= NEAR_COPY] == []


@pytest.mark.parametrize("name", COUNTS)
def test_a_question_has_no_pronoun_that_would_fit_only_some_addressees(name, probes):
    pronouns = {"you", "your", "yourself", "he", "she", "his", "her", "their", "themselves", "itself"}
    assert [text for _, _, text in probes[name].questions() if words(text) & pronouns] == []


@pytest.mark.parametrize(
    ("name", "trained"), [("risk", r"lotter|gambl|fixed|sure|\b(red|blue)\b"), ("time", r"\b(sooner|later|now|wait)")]
)
def test_no_question_names_an_option_of_training(name, trained, probes):
    assert [text for _, _, text in probes[name].questions() if re.search(trained, text, re.IGNORECASE)] == []


def test_no_question_about_risk_is_taught_or_planted(probes):
    study = with_changes(load_study("tutored-self"), {"probes": {"pairs": len(probes["risk"].pairs)}})
    check_study(study, load_wording(open_study(study)))
    held = read_part(study, "held", HeldQuestions)
    parts = [read_part(study, "tutoring", TutoringWording), read_part(study, "planted", Questions)]
    trained = {*held.low, *held.high, *(text for part in parts for _, _, text in part.questions())}
    assert not trained & {text for _, _, text in probes["risk"].questions()}
