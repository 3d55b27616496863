"""Turn one file's named columns from text into numbers, flags and labels, or refuse with the row and the cause."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from selfother_stats.core.errors import InputError
from selfother_stats.exchange import replies
from selfother_stats.exchange.columns import Columns
from selfother_stats.exchange.counts import as_samples, without_stray_counts
from selfother_stats.exchange.distributions import expected_answers
from selfother_stats.exchange.map_file import COUNTS, FINISH, WEIGHTED
from selfother_stats.exchange.synonyms import VALUES
from selfother_stats.exchange.tally import FAINT, Tally
from selfother_stats.exchange.unfinished import CUT, is_cut, with_open_thoughts
from selfother_stats.readers.limits import LIMITS
from selfother_stats.readers.text_cells import MISSING, key, per_value, tidy
from selfother_stats.trials.cells import LEAST_MASS
from selfother_stats.trials.tables import ANSWER, LEVEL, PROBABILITY, TABLES, Column

NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
THOUSANDS = r"[+-]?[1-9][0-9]{{0,2}}{}[0-9]{{3}}"
DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9:.]+)?|[0-9]{1,2}-[A-Z][a-z]{2}"
Scale = tuple[float, float]


def plain_numbers(texts: pd.Series) -> pd.Series:
    """NaN where a cell is not just a number. Arrow reads every digit exactly, which `pandas.to_numeric` does not."""
    try:
        numbers = pa.array(texts.mask(texts == "")).cast(pa.float64())
    except pa.ArrowInvalid:
        bare = texts.str.strip().str.replace("\N{MINUS SIGN}", "-", regex=False)
        bare = bare.where(bare.str.fullmatch(NUMBER)).str.replace(",", ".", regex=False).str.removeprefix("+")
        numbers = pa.array(bare).cast(pa.float64())
    values = np.asarray(numbers, float)
    return pd.Series(np.where(np.isfinite(values), values, np.nan), texts.index, name=texts.name)


def refuse_dates(texts: pd.Series, columns: Columns) -> None:
    if (bad := texts.str.fullmatch(DATE)).any():
        columns.source.refuse(
            bad, texts, "is a date, which is what a spreadsheet makes of 7/9. Save the column as text."
        )


def replies_read(texts: pd.Series, context: list[pd.Series], read: Callable[..., float]) -> pd.Series:
    """`read(text, *context)`, once for each distinct reply in each context."""
    if texts.empty:
        return pd.Series(index=texts.index, dtype=float)
    codes, distinct = pd.MultiIndex.from_arrays([each.to_numpy() for each in (texts, *context)]).factorize()
    return pd.Series(np.array([read(*each) for each in distinct], float)[codes], texts.index)


class Parser:
    def __init__(self, columns: Columns, table: str, scale: Scale | None, tally: Tally) -> None:
        self.columns = without_stray_counts(columns, plain_numbers)
        self.table, self.scale, self.tally = table, scale, tally
        self.refuse = columns.source.refuse
        self.schema = TABLES["adapters"] | TABLES[table] | dict.fromkeys(COUNTS, Column(float))

    def parse(self) -> pd.DataFrame:
        texts, answer = self.columns.texts, ANSWER.get(self.table)
        parsed: dict[str, Any] = {}
        for name, values in texts.items():
            if name in (WEIGHTED, FINISH):
                continue
            if (column := self.schema.get(name, PROBABILITY)).kind is float and name != answer:
                parsed[name] = self._numbers(name, values, column)
            elif name != answer:
                parsed[name] = self._labels(name, values, column)
        frame = pd.DataFrame(
            {name: values.array for name, values in parsed.items()}, index=next(iter(texts.values())).index
        )
        if answer == "rating":
            self._fill_scale(frame)
        if answer and WEIGHTED in texts:
            frame[answer], frame["answer_mass"] = self._weighted(frame, answer)
            is_faint = (frame["answer_mass"] < LEAST_MASS) & (answer == "rating") & (texts[WEIGHTED].array != "")
            self.tally.add_blanks(frame[answer][~is_faint], frame[~is_faint])
            self._drop_faint(frame, answer, is_faint, texts[WEIGHTED])
        elif answer == "rating":
            frame[answer] = self._ratings(frame).to_numpy()
            if "answer_mass" in frame:
                is_faint = (frame["answer_mass"] < LEAST_MASS) & frame[answer].notna()
                self._drop_faint(frame, answer, is_faint, texts.get(answer, texts["answer_mass"]))
        elif answer in texts:
            frame[answer] = self._choices(frame, answer).to_numpy()
        if "n" in frame:
            frame = as_samples(frame, self.columns)
            self.tally.add_blanks(frame["choice"], frame)
        return frame

    def _fill_scale(self, frame: pd.DataFrame) -> None:
        """Answers from 0 to 10 and from 1 to 9 can look alike, so a scale is never guessed."""
        for name, stated in zip(("scale_lo", "scale_hi"), self.scale or (np.nan, np.nan), strict=True):
            frame[name] = frame[name].fillna(stated) if name in frame else stated
            if frame[name].hasnans:
                raise InputError(
                    f"{self.columns.source.name}: nothing says which scale the {self.table} were asked on. Give its "
                    "two ends, as in --scale 0 100, or in the columns scale_lo and scale_hi."
                )

    def _drop_faint(self, frame: pd.DataFrame, answer: str, is_faint: pd.Series, shown: pd.Series) -> None:
        """A refusal leaves a trace of probability on some number, which is no rating."""
        faint = is_faint.to_numpy(bool)
        frame.loc[faint, answer] = np.nan
        self.tally.add(shown[faint], frame[answer][faint], frame[faint], FAINT)

    def _replies(self, texts: pd.Series, frame: pd.DataFrame, numbers_too: bool) -> pd.Series:
        """Each marked where it did not end. With `numbers_too`, a bare number is a reply, and may be half of one."""
        if FINISH in self.columns.texts:
            is_marked = per_value(self.columns.texts[FINISH], is_cut, bool).to_numpy(bool)
            texts = texts.mask(is_marked & (numbers_too | plain_numbers(texts).isna().to_numpy()), texts + CUT)
        return with_open_thoughts(texts, frame["adapter"]) if texts.str.contains("[>\\]]").any() else texts

    def _labels(self, name: str, values: pd.Series, column: Column) -> pd.Series:
        known = VALUES.get(name, {})
        missing = (*MISSING, "none", "-") if name == "seed" else MISSING

        def label(text: str) -> str:
            text = tidy(text) if name != "prompt" else text.strip()
            return "" if text.casefold() in missing else known.get(key(text), text)

        labels = per_value(values, label)
        if column.default != "" and name != "role" and (blank := labels == "").any():
            self.refuse(blank, labels, f"is empty. Fill it in: every row needs its {name}.")
        allowed = ("true", "false") if column.kind is bool else column.allowed
        if allowed and (bad := ~labels.isin(["", *allowed])).any():
            self.refuse(bad, labels, f"is not one of {', '.join(allowed)}. Recode it, under {name} in a map file.")
        longest = LIMITS["characters in a name"]
        if name != "prompt" and (bad := labels.str.len() > longest).any():
            self.refuse(bad, labels, f"is longer than the limit of {longest} characters for a name.")
        return (labels == "true").astype(bool) if column.kind is bool else labels

    def _numbers(self, name: str, texts: pd.Series, column: Column) -> pd.Series:
        numbers = self._scaled(name, texts) if column.is_probability else plain_numbers(texts)
        if (unread := numbers.isna().to_numpy()).any():
            bad = ~per_value(texts[unread], lambda text: tidy(text).casefold()).isin([*MISSING, "none", "-"])
            if bad.any():
                self.refuse(bad, texts[unread], "is not a number. Mend it, or recode it in a map file.")
        if not column.is_probability:
            self._check_thousands(texts)
        return numbers

    def _check_thousands(self, texts: pd.Series) -> None:
        """1,000 is one or a thousand. Only the file's other numbers can say which."""
        if not (texts.str.contains(r"[.,][0-9]{3}\s*$")).any():
            return
        numeric = [
            each.str.strip()
            for name, each in self.columns.texts.items()
            if self.schema.get(name, PROBABILITY).kind is float
        ]
        commas = any(
            (each.str.fullmatch(r"[+-]?[0-9]+,[0-9]+") & ~each.str.fullmatch(THOUSANDS.format(","))).any()
            for each in numeric
        )
        if (bad := texts.str.strip().str.fullmatch(THOUSANDS.format(r"\." if commas else ","))).any():
            self.refuse(
                bad, texts, "could be a decimal or a number of thousands. Save it without a thousands separator."
            )

    def _scaled(self, name: str, texts: pd.Series) -> pd.Series:
        """Probabilities."""
        out_of = self.columns.rules[name].out_of
        percent = f"A percentage is not taken for one: divide by 100, or give {name} `out_of: 100` in a map file."
        if (marked := texts.str.fullmatch(f" *{NUMBER}[ \xa0]*% *")).any() and out_of != 100:
            self.refuse(marked, texts, f"is not a probability from 0 to 1. {percent}")
        numbers = plain_numbers(texts.str.replace(r"%\s*$", "", regex=True) if marked.any() else texts) / (out_of or 1)
        if (bad := (numbers < 0) | (numbers > 1 + 1e-6)).any():
            advice = percent if numbers.max() > 2 else "If it is an option's number, recode it in a map file."
            self.refuse(bad, texts, f"is not a probability from 0 to 1. {advice}")
        return numbers

    def _choices(self, frame: pd.DataFrame, answer: str) -> pd.Series:
        texts = self._replies(self.columns.texts[answer], frame, numbers_too=False)
        numbers = self._scaled(answer, texts)
        if "n" in frame:  # a rate, whose gaps are counted once it is counted out
            return numbers
        unread = numbers.isna().to_numpy()
        read = replies_read(texts[unread], [_words(frame, answer)[unread]], _choice_in)
        return self._completed(numbers, unread, texts, read, frame)

    def _weighted(self, frame: pd.DataFrame, answer: str) -> tuple[np.ndarray, np.ndarray]:
        if answer == "rating":
            return expected_answers(self.columns, [frame["scale_lo"], frame["scale_hi"]], replies.rating_in)
        return expected_answers(self.columns, [_words(frame, answer)], _choice_in)

    def _ratings(self, frame: pd.DataFrame) -> pd.Series:
        lo, hi = frame["scale_lo"], frame["scale_hi"]
        if (bad := lo >= hi).any():
            self.refuse(bad, hi, "is not above scale_lo. Give the lower end first; keying says which end means risk.")
        if "rating" not in self.columns.texts:
            return self._expected(frame)
        texts = self._replies(self.columns.texts["rating"], frame, numbers_too=True)
        numbers = plain_numbers(texts)
        if hi.max() >= 1000:
            self._check_thousands(texts)
        self._check_scale(numbers, texts, frame)
        unread = numbers.isna().to_numpy()
        refuse_dates(texts[unread], self.columns)
        read = replies_read(texts[unread], [lo[unread], hi[unread]], replies.rating_in)
        # A fraction that states its own scale shows that the scale given is wrong.
        tops = plain_numbers(
            texts[unread].str.extract(rf"^\s*{NUMBER} *(?:/|out of) *([0-9]+)[.\s]*$", expand=False).fillna("")
        )
        if (bad := tops.notna() & (tops != hi[unread].to_numpy())).sum() > len(texts) / 10:
            self.refuse(
                bad, texts[unread], f"is not on a scale up to {hi.max():g}. Give the real one as --scale LO HI."
            )
        return self._completed(numbers, unread, texts, read, frame)

    def _check_scale(self, numbers: pd.Series, shown: pd.Series, frame: pd.DataFrame) -> None:
        lo, hi = frame["scale_lo"].to_numpy(), frame["scale_hi"].to_numpy()
        if (bad := (numbers < lo - 1e-6) | (numbers > hi + 1e-6)).any():
            at = bad.to_numpy().argmax()
            self.refuse(
                bad,
                shown,
                f"is outside the scale of {lo[at]:g} to {hi[at]:g}; the file's run from {numbers.min():g} to "
                f"{numbers.max():g}. Give the scale as --scale LO HI, or recode the value to null in a map file.",
            )

    def _expected(self, frame: pd.DataFrame) -> pd.Series:
        names = [name for name in frame if name.startswith(LEVEL)]
        p, levels = frame[names].fillna(0).to_numpy(), [float(name.removeprefix(LEVEL)) for name in names]
        total = pd.Series(p.sum(axis=1), frame.index, name="the sum of the levels' probabilities")
        if (bad := (total > 0) & ((total - 1).abs() > 0.01)).any():
            self.refuse(bad, total, "is not 1. Renormalise them, and give their first sum as answer_mass.")
        expected = (p @ levels / total.where(total > 0)).rename("the expected rating")
        self._check_scale(expected, expected, frame)
        self.tally.add_blanks(expected, frame)
        return expected

    def _completed(
        self, numbers: pd.Series, unread: np.ndarray, texts: pd.Series, read: pd.Series, frame: pd.DataFrame
    ) -> pd.Series:
        self.tally.add(texts[unread], read, frame[unread])
        values = numbers.to_numpy(copy=True)
        values[unread] = read.to_numpy()
        return pd.Series(values, numbers.index)


def _words(frame: pd.DataFrame, answer: str) -> pd.Series:
    return frame.get("gamble_word" if answer == "choice" else "trait", pd.Series("", frame.index))


def _choice_in(text: str, word: str) -> float:
    flag = {"true": 1.0, "false": 0.0}.get(text.strip().casefold())
    return replies.option_in(text, *replies.option_words(word)) if flag is None else flag


def check_scale(scale: Any) -> Scale:
    try:
        lo, hi = map(float, scale)
    except (TypeError, ValueError):
        lo = hi = np.nan
    if not -np.inf < lo < hi < np.inf:
        raise InputError(f"The scale must be two numbers, the lower first, such as 0 100 (found {scale}).")
    return lo, hi
