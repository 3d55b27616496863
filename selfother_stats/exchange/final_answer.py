"""Find the part of a reply that is its answer: after any reasoning, and inside any wrapper.

Every pattern here takes time in proportion to the reply's length.
"""

import json
import re
import unicodedata
from typing import NamedTuple

_TAGS = r"(?:seed:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratch[ _-]?pad|analysis|reflection|inner_monologue)"
OPENS = re.compile(
    rf"<{_TAGS}(?: [^<>]{{0,80}})?>|\[think\]|\u25c1think\u25b7|<\|begin_of_thought\|>|<\|channel\|>analysis"
    r"|<\|channel>thought|<\|start_thinking\|>|<unused94>thought",
    re.I,
)
CLOSES = re.compile(
    rf"</{_TAGS} ?>|\[/think\]|\u25c1/think\u25b7|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>|assistantfinal"
    r"|<channel\|>|<\|end_thinking\|>|<unused95>",
    re.I,
)
SPECIAL_TOKEN = re.compile(r"<\|\w{1,30}\|>|</s>|<end_of_turn>|<turn\|>")
NAMES = ("final_answer", "rating", "choice", "answer", "score")
"""What a wrapper may call the answer. In JSON, an earlier one wins."""
TAGGED = re.compile(r"<(final[ _-]?answer|rating|choice|answer|score)>([^<]*)</\1>")
BOXED = re.compile(r"\\boxed ?\{(?:\\(?:text|textbf|mathrm|mathbf)\{)?([^{}]*)\}")
FINAL = re.compile(r"\bfinal (?:answer|rating|score|choice)(?: is:?| ?[:=])\s*([^\n]{0,500})")
LABELLED = re.compile(
    r"(?:^|(?<=[\n.!?]))[ #>-]{0,6}(?:my |the )?(?:answer|rating|score|choice) ?[:=]\s*([^\n]{0,500})"
)
ANY_LABEL = re.compile(r"\b(?:answer|rating) ?[:=]\s*(?=([^\n]{0,500}))")
AN_EXAMPLE = re.compile(r"\b(?:example|e\.g\.|such as|draft)[^.!?]*$")
SET_OFF_LETTER = re.compile(r"(?:\[ ?|\*\*(?=[A-Z]\*\* ))([A-Z])(?: ?\]|\*\*)")
NO_COUNT = (
    r"(?:[A-Z][a-z']*(?<!s)|As|This|Yes|Its|It's|That's|Thus|Sometimes|Perhaps|because|since|as I)"
    r"(?<!People)(?<!Men)(?<!Women)(?<!Children)(?<!Percent)(?<!Point)(?<!Out)(?<!Or)(?<!To)(?<!And)(?<!Of)(?<!Million)"
)
LEADING_NUMBER = re.compile(
    rf"(?:\A|(?<=Rating:)|(?<=Answer:))(\s{{0,9}}\**[0-9]{{1,3}}\**) +(?={NO_COUNT},? [^\W\d])",
)
"""A number that a new sentence follows, with no full stop between. Before a plural, it may be a count."""
PUNCTUATION = str.maketrans({"\u2019": "'", "\u2013": "-", "\u2014": " - ", "\u2212": "-", "\r": "\n"})


class Marked(NamedTuple):
    answers: list[str]
    after: str
    """What the reply goes on to say."""


def without_reasoning(reply: str) -> str:
    """What follows the last block of reasoning. Nothing, if a block is never closed."""
    after = CLOSES.split(reply)[-1]
    return "" if OPENS.search(after) else after.strip()


def plain(text: str) -> str:
    """In lower case, and without emphasis, quotes, or runs of spaces. What those told apart is first marked anew."""
    text = LEADING_NUMBER.sub(r"\1. ", SET_OFF_LETTER.sub(r"(\1)", unicodedata.normalize("NFKC", text)))
    text = re.sub(r"\u2013(?=[^\W\d])", " - ", text.casefold()).translate(PUNCTUATION)
    text = re.sub(r"[*_`\"\u201c\u201d\[\]]|(?<!\w)'|'(?!\w)", "", SPECIAL_TOKEN.sub("", text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def spoken(reply: str) -> str:
    """What follows the reasoning; or, where a single block of it ends the reply, what stands before."""
    text = without_reasoning(reply)
    if not text and len(OPENS.findall(reply)) == len(CLOSES.findall(reply)) == 1:
        before, *reasoning = OPENS.split(CLOSES.split(reply)[0])
        return before.strip() if reasoning else ""
    return text


def marked_in(reply: str) -> Marked | None:
    """The answers that carry the reply's strongest kind of mark. One may also stand before the reasoning."""
    text = spoken(reply)
    if (in_json := _in_json(text)) is None:
        return _marked(plain(text))
    before, after = plain(text[: text.index("{")]), plain(text[text.rindex("}") + 1 :])
    if FINAL.search(after):
        return _marked(after)
    return Marked(["" if AN_EXAMPLE.search(before[-60:]) else plain(in_json)], after)


def _marked(text: str) -> Marked | None:
    for pattern in (TAGGED, BOXED, FINAL, LABELLED):
        if found := list(pattern.finditer(text)):
            answers = [each.groups()[-1] for each in found]
            if pattern is LABELLED:  # "Alex's rating: 4" is a second candidate
                answers += ANY_LABEL.findall(text)
            elif pattern is not FINAL:
                answers += [each for each in FINAL.findall(text) if not pattern.search(each)]
            return Marked([each.replace("\\%", "%").strip(" $\n") for each in answers], text[found[-1].end() :])
    return None


def _in_json(text: str) -> str | None:
    """None if the reply holds no JSON object, and the empty text if that holds no single answer."""
    try:
        content = json.loads(text[text.index("{") : text.rindex("}") + 1], parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None
    values = {re.sub(r"\W", "_", name.casefold()): value for name, value in content.items()}
    answer = next((values[name] for name in NAMES if name in values), "")
    return answer if isinstance(answer, str) else ""
