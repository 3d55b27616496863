"""What became of a table's answers: how many were read, and which were not, by kind and by adapter."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from selfother_stats.core.errors import some_of
from selfother_stats.exchange.final_answer import plain, without_reasoning
from selfother_stats.exchange.replies import REFUSAL
from selfother_stats.readers.text_cells import MISSING, per_value, tidy

BLANK, NO_ANSWER = "blank", "no answer in the text"
STRAY_NUMBER = "a number off the scale, or not given as the answer"
EXAMPLES, EXAMPLE_LENGTH = 3, 60


def kind_of(reply: str) -> str:
    """Why a reply that was not read gives no answer, as far as its text shows."""
    if reply.strip().casefold() in MISSING:
        return BLANK
    if not (text := plain(without_reasoning(reply))):
        return "reasoning with no answer after it"
    if re.match(r"\w{0,30}(error|exception)\b", text):
        return "an error message"
    if REFUSAL.search(text):
        return "a refusal"
    if len(re.findall(r"\d+(?:[.,]\d+)?", text)) > 1 or " or " in text[:40]:
        return "a range, a list or several candidates"
    return STRAY_NUMBER if re.search(r"\d", text) else NO_ANSWER


@dataclass
class Tally:
    from_text: int = 0
    examples: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By kind, the beginning of each answer that was not read, with its count."""
    adapters: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By kind, how many each adapter lost."""

    def add(self, texts: pd.Series, parsed: pd.Series, adapters: pd.Series) -> None:
        lost = parsed.isna().to_numpy()
        self.from_text += int((~lost).sum())
        kinds = per_value(texts[lost], kind_of).array
        shown = per_value(texts[lost], lambda text: tidy(text[:1000])[:EXAMPLE_LENGTH])
        for counts, values in ((self.examples, shown), (self.adapters, adapters[lost])):
            for (kind, value), count in pd.DataFrame({"kind": kinds, "of": values.array}).value_counts().items():
                counts[kind][value] += count

    def add_blanks(self, values: pd.Series, adapters: pd.Series) -> None:
        """Where the values were never text."""
        lost = values.isna().to_numpy()
        self.add(pd.Series("", values.index)[lost], values[lost], adapters[lost])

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
