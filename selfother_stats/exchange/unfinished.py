"""Replies that stop before their end: cut off at a limit, or inside a thought that the prompt opened.

The end of such a reply may be half a number, and its middle a draft. So only an answer that came first is kept.
"""

import re

import pandas as pd

from selfother_stats.exchange.final_answer import BOXED, CLOSES, FINAL, OPENS, TAGGED, plain, without_reasoning
from selfother_stats.readers.text_cells import key, per_value

CUT = "<|cut_off|>"
"""Put after a reply's text by whatever knows that it was cut off, so that this travels with it."""
CUT_REASONS = {"length", "maxtokens", "maxoutputtokens", "maxlength", "modellength", "contentfilter", "incomplete"}
BARE = re.compile(r"(?:(?:rating|answer|score|choice): ?)?(?:(?P<number>\d+)(?P<stop>[./]\d*)?|\(?[^\W\d]+[.)]?)")
SENTENCE_END = re.compile(r"[.!?](?=\s)|\n|</\w+>|\}")
MUSING = re.compile(r"(?:okay|ok|alright|hmm+)[,.]|let me (?:think|see)|let's (?:think|see)|we need to|the user\b")
DANGLING = re.compile(r"(?:,|\b(?:i|the|an|and|but|or|of|to|that|how|my|if|because|with|for|is|be|would|so|than))$")
DOUBT = re.compile(r"\s*(?:but|however|wait|hmm+|though|although|then again|on the other hand|no)\b")


def is_cut(reason: object) -> bool:
    return key(str(reason)) in CUT_REASONS


def marked_if_cut(reply: str, reason: object) -> str:
    return reply + CUT if is_cut(reason) else reply


def whole_part(reply: str, highest: float | None = None) -> str | None:
    """Of a reply that did not end, the part that can be trusted. None for one that ended.

    `highest` is the top of the rating scale. A bare number is whole if a further digit would take it past that.
    """
    text = plain(without_reasoning(reply))
    if not reply.endswith(CUT):
        return _came_first(text) if _trails_off(reply, text) else None
    if not (bare := BARE.fullmatch(text)):
        return _came_first(text)
    if bare["number"] is None or bare["stop"] or text == "0":
        return text
    return text if highest is not None and 10 * int(bare["number"][:9]) > highest else ""


def _trails_off(reply: str, text: str) -> bool:
    """With no word of a limit, only its wording shows this: it breaks off after a sentence, in the midst of another."""
    *sentences, last = SENTENCE_END.split(text)
    if not sentences or len(last.split()) < 3 or not (last[-1].isalpha() or last[-1] == ","):
        return False
    return bool(DANGLING.search(last[-12:]) or (MUSING.match(text) and not CLOSES.search(reply)))


def _came_first(text: str) -> str:
    """Its whole sentences, if they hold a final answer. Otherwise its first, unless a doubt follows that."""
    ends = [found.end() for found in SENTENCE_END.finditer(text)]
    if not ends:
        return ""
    whole = text[: ends[-1]]
    if any(pattern.search(whole) for pattern in (TAGGED, BOXED, FINAL)):
        return whole
    if MUSING.match(text) or DOUBT.match(text, ends[0]):
        return ""
    return text[: ends[0]]


def with_open_thoughts(replies: pd.Series, adapters: pd.Series) -> pd.Series:
    """Where most of an adapter's replies close a thought that they never opened, the prompt opened it.

    Its replies that close none, and are more than a few words, are then still inside that thought.
    """
    closes = per_value(replies, lambda text: bool(CLOSES.search(text) and not OPENS.search(text)), bool).to_numpy(bool)
    if not closes.any():
        return replies
    is_usual = pd.Series(closes).groupby(adapters.to_numpy()).transform("mean").to_numpy() > 0.5
    is_long = per_value(replies, lambda text: len(text.split()) > 8 and not CLOSES.search(text), bool).to_numpy(bool)
    return replies.mask(is_usual & is_long, "<think>" + replies)
