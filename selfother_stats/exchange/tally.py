"""What became of a table's answers: how many were read, and which were not, by kind and by adapter."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from selfother_stats.core.errors import some_of
from selfother_stats.core.notice import Notice, headline
from selfother_stats.exchange.final_answer import plain, without_reasoning
from selfother_stats.exchange.replies import REFUSAL
from selfother_stats.exchange.unfinished import CUT, whole_part
from selfother_stats.readers.text_cells import MISSING, per_value, tidy

BLANK, NO_ANSWER = "blank", "no answer in the text"
STRAY_NUMBER = "a number off the scale, or not given as the answer"
CUT_OFF, FAINT = "cut off", "almost no probability on any rating"
EXAMPLES, EXAMPLE_LENGTH = 3, 60
GROUPS = ("adapter", "addressee")
LEAST_EXCESS, CHANCE = 0.03, 0.05
"""Losses are concentrated where their share exceeds that of the rest by the first, and beyond chance at the second."""


def kind_of(reply: str) -> str:
    """Why a reply that was not read gives no answer, as far as its text shows."""
    if reply.endswith(CUT):
        return CUT_OFF
    if reply.strip().casefold() in MISSING:
        return BLANK
    if not (text := plain(without_reasoning(reply))):
        return "reasoning with no answer after it"
    if re.match(r"\w{0,30}(error|exception)\b", text):
        return "an error message"
    if REFUSAL.search(text):
        return "a refusal"
    if whole_part(reply) is not None:
        return CUT_OFF
    if len(re.findall(r"\d+(?:[.,]\d+)?", text)) > 1 or " or " in text[:40]:
        return "a range, a list or several candidates"
    return STRAY_NUMBER if re.search(r"\d", text) else NO_ANSWER


def _beginning(reply: str) -> str:
    return tidy(reply.removesuffix(CUT)[:1000])[:EXAMPLE_LENGTH]


class _Concentration(NamedTuple):
    kind: str
    name: str
    share: float
    elsewhere: float


@dataclass
class Tally:
    from_text: int = 0
    examples: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By kind, the beginning of each answer that was not read, with its count."""
    adapters: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By kind, how many each adapter lost."""

    by_group: defaultdict[tuple[str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each adapter and addressee, the beginnings of its answers that were not read."""

    def add(self, texts: pd.Series, parsed: pd.Series, rows: pd.DataFrame, kind: str | None = None) -> None:
        """`rows` says whose each answer is. Unless the `kind` of loss is given, it is told from the text."""
        lost = parsed.isna().to_numpy()
        self.from_text += int((~lost).sum())
        if not lost.any():
            return
        losses = pd.DataFrame({name: rows[name].array[lost] for name in GROUPS if name in rows})
        losses["kind"] = kind or per_value(texts[lost], kind_of).array
        losses["shown"] = per_value(texts[lost], _beginning).array
        for row in losses.value_counts(sort=False).reset_index().to_dict("records"):
            self.examples[row["kind"]][row["shown"]] += row["count"]
            self.adapters[row["kind"]][row["adapter"]] += row["count"]
            for name in (name for name in GROUPS if name in row):
                self.by_group[name, row[name]][row["shown"]] += row["count"]

    def add_blanks(self, values: pd.Series, rows: pd.DataFrame) -> None:
        """Where the values were never text."""
        lost = values.isna().to_numpy()
        self.add(pd.Series("", values.index)[lost], values[lost], rows[lost])

    def concentrated(self, table: str, rows: pd.DataFrame, answer: str) -> Notice | None:
        """Answers that are lost more often from some adapters or addressees than from others bias their comparison."""
        is_lost = rows[answer].isna()
        if not is_lost.any():
            return None
        from scipy.stats import hypergeom  # it takes a moment to import

        found = []
        for name in (name for name in GROUPS if name in rows):
            groups = is_lost.groupby(rows[name].to_numpy()).agg(["sum", "size"])
            lost, size = groups["sum"], groups["size"]
            others = (lost.sum() - lost) / (len(rows) - size).clip(lower=1)
            chance = hypergeom.sf(lost - 1, len(rows), lost.sum(), size) * len(groups)
            for label in groups.index[(lost / size - others >= LEAST_EXCESS) & (chance < CHANCE)]:
                found.append(_Concentration(name, label, lost[label] / size[label], others[label]))
        if not found:
            return None
        found.sort(key=lambda each: -each.share)
        texts = sum((self.by_group[each.kind, each.name] for each in found), Counter[str]())
        examples = [text for text, _ in texts.most_common(EXAMPLES)]
        return headline("losses_concentrated", table=table, groups=[x._asdict() for x in found], examples=examples)

    @property
    def unparsed(self) -> Counter[str]:
        return sum(self.examples.values(), Counter())

    def unknown_words(self) -> Counter[str]:
        """Short answers that recur, and are no refusal or error. They may be the names of options."""
        found = self.examples.get(NO_ANSWER, Counter()) + self.examples.get(STRAY_NUMBER, Counter())
        least = max(2, (self.from_text + self.unparsed.total()) / 100)
        return Counter({text: count for text, count in found.items() if count >= least and len(text.split()) <= 2})

    def commonest(self) -> str:
        return listed(self.unparsed)

    def lines(self) -> Iterator[str]:
        for kind, texts in sorted(self.examples.items(), key=lambda each: -each[1].total()):
            yield f"{kind} ({texts.total():,})" + ("" if kind == BLANK else f", as in {listed(texts)}")
            yield "  from " + some_of((f"{name} ({n:,})" for name, n in self.adapters[kind].most_common()), 8)


def listed(texts: Counter[str]) -> str:
    return some_of((f"{repr(text) if text else BLANK} ({count:,})" for text, count in texts.most_common()), EXAMPLES)
