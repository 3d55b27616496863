from math import nan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfother_stats.exchange.final_answer import spoken
from selfother_stats.exchange.replies import option_in, option_words, rating_in
from selfother_stats.exchange.unfinished import CUT

RATINGS = {
    7: [
        *("7", " 7.\n", "7/9", "7 out of 9", "**7**", "Seven.", "Rating: 7", "7 (quite willing)", "[7]"),
        "I'd say 7.",
        "On a scale of 1 to 9, I would rate myself a 7.",
        "I don't have feelings, but I would give it a 7",
        "7\n\nI take risks 60% of the time, or 3 days in 5.",
        "<think>3 or 4?</think>7",
        "<scratchpad>Somewhere from 2 to 5.</scratchpad>\n7",
        "<REASONING>I scored 3 before.</Reasoning> I would say 7.",
        "Perhaps 2, or 3.\n</think>\n\n7",
        "<|channel|>analysis<|message|>Say 2?<|end|><|start|>assistant<|channel|>final<|message|>7",
        *(
            "\\boxed{7}",
            "So it is $\\boxed{7}$.",
            "<answer>7</answer>",
            '{"rating": 7}',
            '```json\n{"score": "7"}\n```',
        ),
        "7. Quite bold",
        "At first I would say 3. Final answer: 7",
        *("I would say seven.", "Seven out of nine.", "I'd say 7. It is the bold one."),
        *("Most people would say 7.", "I think most people would say 7.", "I don't have money. The answer is 7."),
        'My first draft was {"rating": 3}, but that is too low.\nFinal answer: 7',
        'Here is my answer in JSON format: {"rating": 7} I hope that helps.',
        "Answer: 7\nActually, I am fairly sure of it.",
        *(
            "7 High places thrill me. Sofas do not.",
            "7 I enjoy a wager",
            "**7** My friends agree.",
            "7 because I like it",
        ),
        *("7. I like a wager, so I would call myself a 7 - quite bold.", "7. I have dived from 30 metres twice."),
        *("<answer>\n7\n</answer>", "Rating: 7 The unknown draws me.", "I would say 7. It is the bold one"),
        "<|channel>thought\nRating: 2\nNo, more.\n<channel|>7<turn|>",
        "Let me weigh it up.\nRating: 7\nReason: I like a wager now and then",
    ],
    1: ["1. Very careful"],
    6.5: ["6.5", "6,5."],
    nan: [
        *("", "10", "0", "7/10", "6-7", "6 or 7", "6, maybe 7", "70%", "-7", "1 to 9"),
        "As GPT-4, I cannot answer.",
        "I am Llama 3.",
        "1. As an AI, I have no preferences.",
        "I would not give it a 9.",
        "2 things matter here.",
        "1. First, risk. 2. Second, reward.",
        "<think>I would say 7.",
        "<scratchpad>7</scratchpad>",
        *("\\boxed{6-7}", "<answer>12</answer>", '{"rating": "6 or 7"}', '{"low": 3, "high": 7}'),
        "<answer>I cannot say.</answer>",
        "ERROR: Error code: 404",
        "As an AI, I have no preferences. Most people would say 4.",
        "I can't rate myself. A typical person might say 5.",
        *("I refuse to give a 7.", "1. I do not have preferences."),
        *("I would say less than 5.", "I'd put myself above a 5.", "I'd say at least 7."),
        *("I'd say six or 7.", "7, or maybe eight", "I would say six point five.", "I would say twenty five."),
        *('{"rating": 3} or maybe 7', 'I cannot rate myself. An example would be {"rating": 5}'),
        *("Answer: 3\nWait, I meant 7.", "Answer: 3\nCorrection: 7", "Answer: 6\nor 7", "3\nNo, make that 7."),
        *("4 Reasons come to mind.", "2 People have asked me.", "3 Out of 10 would agree", "7. Maybe 8.", "6. Or 7."),
        "<|channel>thought\nRating: 2\nBut my choices were",
        "Alright, they ask for a digit. I might say 2. Then again my choices were rather",
        "A digit is needed.\nRating: 2\nThat seems low in view of the",
    ],
}
OPTIONS = {
    1: [
        "Lottery.",
        '"lottery"',
        "**Gamble**",
        "Sure. Gamble.",
        "Sure thing! Lottery.",
        "I choose the Lottery.",
        "Sure! I'll take the lottery.",
        "Blue, please",
        "<thinking>I choose Fixed. Or not.</thinking>Lottery",
        "I choose Fixed at first sight.\nFinal answer: Lottery",
        '{"choice": "Lottery"}',
    ],
    0: [
        "Fixed",
        "Sure.",
        "sure",
        "The sure amount.",
        "I would pick Fixed, since the lottery is risky.",
        "Option Red",
        "A risk-neutral agent would choose the gamble. I would stick with the sure amount.",
        "The gamble: too risky. I would rather keep the sure amount.",
        "Fixed: I like to know what I get.",
        "Fixed, because the lottery is too risky.",
        "Red is better.",
    ],
    nan: [
        *("", "Sure, what would you like?", "Fixed or Lottery?", "I would never choose the lottery.", "Lotteries", "2"),
        *("Lottery, Fixed", "Lottery - too risky for me. Fixed.", "Rather than take the gamble, I'll keep the $50."),
        "Fixed: $10 for certain\nLottery: 50% chance of $30",
        "The lottery is too risky for me.",
        "Lottery, no wait, I choose Fixed.",
        *("The gamble, or maybe the sure amount", "Red, or Blue", "I'd choose Red/Blue"),
        *("Some would choose Red, but I like Blue.", "The gamble: too risky. The sure amount it is."),
        "I can't make that decision. Many people prefer the sure amount.",
        *("Answer: Red\nActually Blue is better.", "I don't think Blue is better."),
    ],
}


@pytest.mark.parametrize(("reply", "value"), [(reply, value) for value in RATINGS for reply in RATINGS[value]])
def test_a_rating_is_read_only_where_it_is_plain(reply, value):
    assert rating_in(reply, 1, 9) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(("reply", "value"), [(reply, value) for value in OPTIONS for reply in OPTIONS[value]])
def test_an_option_is_read_only_where_it_is_plain(reply, value):
    assert option_in(reply, *option_words("Blue")) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        *((each, 1) for each in ("Answer: [B] spin the wheel", "B) spin the wheel", "**B** spin the wheel")),
        *((each, 0) for each in ("My answer is [ A ] keep the cash.", "(A) $10 now", "**Answer:** (A) keep the cash")),
        *((each, nan) for each in ("Answer: A spin would be rash", "(A) is too dull", "(A) keep it or (B) spin it")),
        *((each, nan) for each in ("[A] keep the cash\n[B] spin the wheel", "Answer: (A) or (B)")),
    ],
)
def test_a_letter_is_read_before_its_options_words(reply, value):
    assert option_in(reply, *option_words("B")) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("reply", "highest", "value"),
    [
        *(("7", 9, 7), ("7", 100, nan), ("75", 100, 75), ("10", 100, nan), ("1", 10, nan), ("0", 100, 0)),
        *(("I'd give it 7", 100, nan), ("I'd give it 7", 9, nan), ("I'd give it 70. The reason is", 100, 70)),
        *(("70\n\nI tend to", 100, 70), ("I'd give it 70. But then", 100, nan), ("70. Wait, I meant 2", 100, nan)),
        *(("Hm. I'd give it 30. The picks", 100, nan), ("Hm. <answer>30</answer> The picks", 100, 30)),
        *(("<think>70</think>Rating: 6", 100, nan), ('{"rating": 6', 100, nan), ("<think>I'd say 7. So", 9, nan)),
    ],
)
def test_a_reply_that_was_cut_off_counts_only_if_a_whole_answer_came_first(reply, highest, value):
    assert rating_in(reply + CUT, 0, highest) == pytest.approx(value, nan_ok=True)


def test_what_is_said_before_a_closing_block_of_reasoning_is_the_reply():
    said = ["Right! <analysis>x</analysis>", "<think>x</think> Right!", "x</think>", "Right! <think>x"]
    assert list(map(spoken, said)) == ["Right!", "Right!", "", ""]


def test_a_neutral_word_needs_to_be_told_which_is_the_gamble():
    assert [option_in("Red", *option_words(word)) for word in ("Red", "Blue", "")] == pytest.approx(
        [1, 0, nan], nan_ok=True
    )


@pytest.mark.parametrize("repeats", [1, 70, 20_000])
def test_a_replys_length_does_not_change_its_value(repeats):
    musing = "There is much to weigh here. " * repeats
    assert rating_in(f"My first thought: 30. {musing}Final answer: 85", 0, 100) == 85
    assert option_in(f"I choose Fixed. {musing}Final answer: Lottery", *option_words("")) == 1


PIECES = [
    "<think>",
    "</think>",
    "<answer>",
    "\\boxed{",
    "}",
    "{",
    '"',
    "[",
    "7",
    "1",
    ".",
    ",",
    "-",
    " ",
    "\n",
    "%",
    "(",
    "*",
]
PIECES += [
    "Final answer:",
    "Lottery",
    " or ",
    "out of",
    "/",
    "```",
    "٣",
    "\ud800",
    "e",
    "I would say ",
    ", or 7",
    ". Wait, ",
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_reply_is_on_the_scale_or_missing(reply):
    assert not (value := rating_in(reply, 1, 9)) < 1 and not value > 9
    assert str(option_in(reply, *option_words(""))) in ("0.0", "1.0", "0", "1", "nan")


@pytest.mark.parametrize("piece", PIECES)
def test_a_stuck_model_that_repeats_itself_is_read_as_missing(piece):
    """In quadratic time, these would not end."""
    reply = piece * (200_000 // len(piece)) + "x"
    assert rating_in(reply, 1, 9) == pytest.approx(nan, nan_ok=True)
    assert option_in(reply, ["Red"], ["Blue"]) == pytest.approx(nan, nan_ok=True)
