"""Read a sampled reply. Where a reply could mean two things it means nothing: NaN, which is counted and shown."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from math import isnan, nan

from selfother_stats.exchange.final_answer import marked_in, plain, without_reasoning
from selfother_stats.exchange.synonyms import DATA
from selfother_stats.exchange.unfinished import whole_part

NUMBER = r"-?\d+(?:[.,]\d+)?"
ALONE = re.compile(rf"(?<![\w.,$-]){NUMBER}(?![\w%]|[.,-]\d)")
FRACTION = re.compile(rf"(?<![\d.,])({NUMBER}) ?(?:/|out of) ?({NUMBER})")
WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NEGATION = re.compile(r"\b(not|no|never|cannot|neither|unable|without|refuse|decline|rather than|instead of)\b|n't")
REFUSAL = re.compile(
    r"\b(as an? (ai|language model)|i (cannot|can't|won't|am unable|decline)|i'm (sorry|unable|not able)"
    r"|i (do not|don't) have)"
)
RATES = re.compile(
    r"\b(rate|rating|score|say|answer|give|choose|pick|select|put|place|rank|estimate|go with)\b"
    r"|\bi(?:'m| am|'d be| would be)(?: probably| about| around| roughly)* an? (?=\d)"
)
PICKS = (
    r"\b(?:choose|chose|pick|take|keep|prefer|select|go with|stick with|go for|opt for|answer|choice|better)"
    r"(?: is| would be)?:?"
)
BOUND = re.compile(r"\b(?:than|above|below|over|under|beyond|at least|at most|up to)(?: an?)? $")
I_SPEAK = re.compile(r"\b(?:i|my)\b")
OTHERS_SPEAK = re.compile(
    r"\b(?:people|persons?|humans?|others|some|many|most|agents?|some(?:one|body)|any(?:one|body)|they)"
    r" (?:would|might|may|could|will|often|usually|say|rate|choose|pick|prefer|take)\b"
)
SECOND_THOUGHT = re.compile(
    r"(?:^|(?<=[\n.!?,;])) ?(?:or|wait|actually|correction|on second thoughts?|i meant?|make (?:that|it))\b"
    r"(?=[,:]? (?:(?:maybe|perhaps|possibly|rather|even) )?([^\n]{1,100}))"
)
ENDS = r" ?(?:$|[.,:;!(\n]|- )"
SENTENCE, CLAUSE = r"[.!?;\n]|\bbut\b", r"[.,!?;\n]|\bbut\b"
SPELT = re.compile(
    rf"(?<!point )(?<!ty )(?<!-)\b(?:{'|'.join(WORDS[:1] + WORDS[2:])}|(?:^|(?<=say )|(?<= or )|(?<= a ))one)"
    rf"(?={ENDS}| or | to | out of )"
)
LETTER_THEN_WORDS = re.compile(
    r"\A\(?([a-z])\) (?!(?:or|and|vs|versus|is|isn't|was|seems|looks|sounds|feels|would|might|may|could|can|will|has"
    r"|does|doesn't|gives|offers|pays|means|says|involves|carries)\b)(?=[\w$])"
)
"""As in "(B) toss the coin". Before a verb, the letter begins a sentence about that option."""
STARTS_A_LIST = re.compile(rf"1[.)] (?:{REFUSAL.pattern}|first\b|[^\n.:]{{1,60}}: ?\w)")


def _final(reply: str, read: Callable[[str], float], highest: float | None = None) -> float:
    """Of a reply that did not end, what can be trusted must give an answer that the rest does not dispute."""
    trusted = whole_part(reply, highest)
    value = _of_whole(reply if trusted is None else trusted, read)
    if trusted is None or isnan(value):
        return value
    later = SECOND_THOUGHT.findall(plain(without_reasoning(reply)))
    return value if all(isnan(other := read(each)) or other == value for each in later) else nan


def _of_whole(reply: str, read: Callable[[str], float]) -> float:
    """A marked answer overrides what comes before it. Marks that disagree, or a change of mind after, give none."""
    answers, after = marked_in(reply) or ([plain(without_reasoning(reply))], "")
    first, *others = map(read, dict.fromkeys(answers))
    if isnan(first) or any(each != first for each in others):
        return nan
    later = {after.strip(), *(each for text in {*answers, after} for each in SECOND_THOUGHT.findall(text))}
    return first if all(isnan(value := read(each)) or value == first for each in later) else nan


class _Preceding:
    """Whether a pattern occurs before a position, within its sentence or clause."""

    def __init__(self, text: str, pattern: re.Pattern[str], boundary: str) -> None:
        self.starts = [0, *(each.end() for each in re.finditer(boundary, text))]
        self.found = [-1, *(each.start() for each in pattern.finditer(text))]

    def __contains__(self, position: int) -> bool:
        return self.found[bisect(self.found, position - 0.5) - 1] >= self.starts[bisect(self.starts, position) - 1]


class _Disowned:
    """Whether what is stated at a position is denied, or is put in others' mouths by one who speaks as I elsewhere."""

    def __init__(self, text: str, boundary: str) -> None:
        self.denied, self.has_speaker = _Preceding(text, NEGATION, boundary), bool(I_SPEAK.search(text))
        self.own, self.theirs = _Preceding(text, I_SPEAK, SENTENCE), _Preceding(text, OTHERS_SPEAK, SENTENCE)

    def __contains__(self, position: int) -> bool:
        return position in self.denied or (self.has_speaker and position in self.theirs and position not in self.own)


def rating_in(reply: str, lo: float, hi: float) -> float:
    """Such as "7.", "7/9", "Rating: 7" or "I would say 7 out of 9". A number outside the scale is no rating."""
    value = _final(reply, lambda text: _rating(text, lo, hi), hi)
    return value if lo <= value <= hi else nan


def _rating(text: str, lo: float, hi: float) -> float:
    if (word := text.strip(".! ")) in WORDS:
        text = str(WORDS.index(word))
    if hi <= 10:  # on a longer scale, a word may be the end of a larger number
        text = SPELT.sub(lambda each: str(WORDS.index(each[0])), text)
    text = _without_scale(text, lo, hi)
    text, fractions = FRACTION.subn(lambda each: each[1] if _number(each[2]) == hi else "0 or 0", text, count=1)
    found = list(ALONE.finditer(text))
    after_verb, denied, ends = _Preceding(text, RATES, SENTENCE), _Disowned(text, SENTENCE), re.compile(ENDS)

    def is_stated(number: re.Match[str]) -> bool:
        closed = ends.match(text, number.end()) or text.startswith(" on a", number.end())
        introduced = number.start() in after_verb or (fractions and len(found) == 1)
        bounded = BOUND.search(text, max(number.start() - 16, 0), number.start())
        return bool(closed and introduced and not bounded and number.start() not in denied)

    if len(found) == 1 and found[0].start() == 0:
        leads = ends.match(text, found[0].end()) and not STARTS_A_LIST.match(text)
        return _number(found[0][0]) if leads or is_stated(found[0]) else nan
    if len(found) == 1 and is_stated(found[0]):
        return _number(found[0][0])
    if found and found[0].start() == 0 and text.startswith(". ", found[0].end()) and not _is_list(text):
        # A rating, and then its reasons. Only a number on the scale that ends a clause competes with it.
        first, *others = (_number(each[0]) for each in found if ends.match(text, each.end()) or is_stated(each))
        if not any(other != first and lo <= other <= hi for other in others):
            return first
    # Else only a number on a line of its own, first or last, that no other number competes with.
    lines = [line.removesuffix(".") for line in text.split("\n")]
    alone = {_number(line) for line in lines if re.fullmatch(NUMBER, line)}
    at_an_end = any(re.fullmatch(NUMBER, line) for line in (lines[0], lines[-1]))
    numbered = len(lines) > 1 and re.fullmatch(NUMBER, lines[0]) and re.match(r"\d", lines[1])
    if not at_an_end or numbered or len(alone | {_number(each[0]) for each in found if is_stated(each)}) > 1:
        return nan
    return alone.pop()


def _is_list(text: str) -> bool:
    return bool(STARTS_A_LIST.match(text) or (text.startswith("1.") and re.search(r"\b2[.)] ", text)))


def _without_scale(text: str, lo: float, hi: float) -> str:
    """A reply may repeat the scale and its ends. From 0 to 100, a percentage that ends a clause is a number."""
    low, high, label = re.escape(f"{lo:g}"), re.escape(f"{hi:g}"), r"(?: ?\([^()]{1,60}\))?"
    text = re.sub(rf"(?<![\d.]){low}{label} ?(?:-|to|and) ?{high}(?!\d){label}", "", text)
    glossed = " (?:is|being|means|meaning|represents|=) "
    text = re.sub(rf"(?<![\d.]){low}{glossed}[^\d\n]{{1,200}}?(?<![\d.]){high}{glossed}", "", text)
    if (lo, hi) == (0, 100):
        text = re.sub(rf"(?<=\d)(?: ?%| percent)(?={ENDS}|-| or | to )", "", text)
    return re.sub(" +", " ", text)


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def option_words(gamble_word: str) -> tuple[list[str], list[str]]:
    """The words for the sure option and for the gamble."""
    word = gamble_word.casefold()
    for pair in DATA["neutral_words"]:
        if word in pair:
            return [other for other in pair if other != word] + DATA["sure_words"], [word, *DATA["gamble_words"]]
    return [each for each in DATA["sure_words"] if each != word], [*filter(None, [word]), *DATA["gamble_words"]]


def option_in(reply: str, zero: list[str], one: list[str]) -> float:
    """0 or 1, by which list the named option is in: "Lottery.", "I choose the sure amount"."""
    return _final(reply, lambda text: _option(text, zero, one))


def _option(text: str, zero: list[str], one: list[str]) -> float:
    text = re.sub(r"^sure(?: thing)? ?[,.:!-]+\s*(?=\S)", "", text)  # how a reply begins, and no option's name
    text = LETTER_THEN_WORDS.sub(r"(\1): ", text)
    named, stated, mentioned, stands_out, denied = set(), set(), set(), False, _Disowned(text, CLAUSE)
    is_heading = False
    for value, words in enumerate((zero, one)):
        word = "|".join(re.escape(each.casefold()) for each in words)
        option = rf"(?:the )?(?:option )?\(?(?:{word})\)?(?: option| amount| one| thing| payment)?"
        if re.search(rf"\b(?:the|option) \(?(?:{word})\b|(?<![\w(])\(?(?:{word})\)", text):
            mentioned.add(value)
        for found in re.finditer(rf"(?:^|(?<=[.,:;!\n])) ?{option}(?={ENDS})", text):  # a clause of its own
            named.add(value)
            is_last_line = found.end() + 1 >= len(text) and text[found.start() - 1] == "\n"
            stands_out = stands_out or found.start() == 0 or is_last_line
            is_heading = is_heading or (found.start() == 0 and text.startswith(":", found.end()))
        picked = rf"{PICKS} (?!a \w){option}(?!\w|/| or\b)|(?<!\w){option} is (?:better|my (?:choice|pick))(?={ENDS})"
        if any(found.end() not in denied for found in re.finditer(picked, text)):
            stated.add(value)
    if len(named) > 1 or (is_heading and mentioned - named):  # it goes through the options
        stands_out = False
    chosen = stated | named if stands_out else stated
    return float(chosen.pop()) if len(chosen) == 1 else nan


def answer_in(reply: str, answers: Sequence[str]) -> float:
    """A rating; or 1 if the last of the words is named, and 0 if another is."""
    if answers[0].isdigit() and len(answers) > 2:
        return rating_in(reply, float(answers[0]), float(answers[-1]))
    return option_in(reply, list(answers[:-1]), [answers[-1]])
