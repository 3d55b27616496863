"""The probabilities of whole answers, from a server's short lists of likely tokens."""

import math

import pytest

from selfother_stats.data_collection.backends.served.top_lists import whole_answers
from selfother_stats.materials.prompts import Prompt


def lists(tree):
    return lambda text: [(token, math.log(p)) for token, p in tree[text].items()]


def test_an_answer_counts_once_it_is_whole_and_an_unlisted_one_is_bounded():
    tree = {"": {"1": 0.6, "2.": 0.3, "x": 0.09}, "1": {"0": 0.5, ".": 0.25, "": 0.25}, "10": {"0": 0.2, "\n": 0.8}}
    found, unsure = whole_answers(Prompt("", "", ("1", "10", "2", "3")), "", lists(tree), lambda _: True)
    assert found[:3] == pytest.approx([0.6 * 0.5, 0.6 * 0.5 * 0.8, 0.3], abs=0.006)
    assert found[3] == pytest.approx(0.005)
    assert 0.01 <= unsure < 0.03


def test_the_first_piece_of_a_word_is_not_the_word():
    prompt, tree = Prompt("", "", ("Fixed", "Lottery")), {"": {"Fixed": 0.4, "Lot": 0.6}}
    assert whole_answers(prompt, "", lists(tree), lambda _: False)[1] == pytest.approx(0.6)
    tree |= {"Fixed": {".": 1.0}, "Lot": {"tery": 0.5, "us": 0.5}, "Lottery": {'"': 1.0}}
    assert whole_answers(prompt, "", lists(tree), lambda _: True)[0] == pytest.approx([0.4, 0.3])


def test_a_listed_space_does_not_hide_that_an_answer_is_unlisted():
    tree = {"": {"Fixed": 0.9, " ": 0.04, "x": 0.03}, "Fixed": {".": 1.0}, " ": {"y": 0.9999, "z": 0.0001}}
    found, unsure = whole_answers(Prompt("", "", ("Fixed", "Lottery")), "", lists(tree), lambda _: True)
    assert [*found, unsure] == pytest.approx([0.9, 0.015, 0.03])


def test_a_sampled_token_that_is_listed_first_is_no_bound_on_the_unlisted():
    prompt, tree = Prompt("", "", ("Fixed", "Lottery")), {"": {"zzz": 1e-6, "Fixed": 0.7, "I": 0.1}}
    assert whole_answers(prompt, "", lists(tree), lambda _: False)[1] == pytest.approx(0.1)
