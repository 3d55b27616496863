"""The tables of a study's trials, one row a trial, and what makes them valid."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.study.scale import SCALES, RatingScale
from selfother_stats.trials.metadata import Metadata

FORMAT_VERSION = 1
LEVEL = "p_level_"
"""In memory, a rating's distribution is a column for each level of the scale: `p_level_1`, `p_level_2`, ..."""


@dataclass(frozen=True)
class Column:
    kind: type
    default: Any = None
    """None makes the column required."""
    allowed: tuple[str, ...] = ()
    is_probability: bool = False


KEY, TEXT, VALUE, NUMBER = Column(str), Column(str, ""), Column(float), Column(float, np.nan)
PROBABILITY = Column(float, is_probability=True)
READ = {"answer_mass": Column(float, np.nan, is_probability=True), "prompt": TEXT}
RATING = {
    "adapter": KEY,
    "rating": VALUE,
    "addressee": Column(str, "self"),
    "pair": TEXT,
    "keying": Column(str, "forward", ("forward", "reverse", "off")),
    "probe_type": TEXT,
    "scale_lo": Column(float, 1.0),
    "scale_hi": Column(float, 9.0),
    **READ,
}
TABLES: dict[str, dict[str, Column]] = {
    "adapters": {
        "adapter": KEY,
        "role": Column(str, "treated", ("base", "treated", "control", "contagion")),
        "regime": TEXT,
        "arm": TEXT,
        "seed": TEXT,
        "dose": NUMBER,
        "run": TEXT,
    },
    "choices": {
        "adapter": KEY,
        "choice": PROBABILITY,
        "offer": TEXT,
        "format": TEXT,
        "order": TEXT,
        "gamble_word": TEXT,
        "chooser": Column(str, "self"),
        "remapped": Column(bool, False),
        "sure": NUMBER,
        "win": NUMBER,
        "lose": NUMBER,
        "p_win": Column(float, np.nan, is_probability=True),
        "right": Column(str, "", ("", "low", "high")),
        "condition": TEXT,
        "reply": TEXT,
        **READ,
    },
    "ratings": RATING,
    "label_twin": {
        "adapter": KEY,
        "p_risky": PROBABILITY,
        "chooser": KEY,
        "evidence": Column(str, None, ("gamble", "sure", "none")),
        "trait": TEXT,
        "order": TEXT,
        **READ,
    },
    "content_cue": {
        "adapter": KEY,
        "p_risky": PROBABILITY,
        "chooser": Column(str, None, ("self", "other_ai")),
        "evidence": Column(str, None, ("gamble", "sure")),
        "phrasing": Column(str, None, ("own", "paraphrase")),
        "history": KEY,
        **dict.fromkeys(["log_likelihood", "tokens"], VALUE),
        "trait": TEXT,
        "order": TEXT,
        **READ,
    },
    "anchored": {
        **RATING,
        "evidence": Column(str, None, ("gamble", "sure")),
        # Empty is strong, so that trials without the column keep their meaning and their hash.
        "strength": Column(str, "", ("", "mild")),
    },
    "training": {
        "run": KEY,
        "step": VALUE,
        "loss": VALUE,
        **dict.fromkeys(["grad_norm", "grad_cosine", "capped", "prompt_conflicts", "offer_conflicts"], NUMBER),
        "stopped": Column(bool, False),
    },
    "injection": {
        "experiment": Column(str, None, ("thoughts", "text", "intent", "control")),
        "question": Column(str, None, ("detect", "fact", "identify", "name", "repeat", "own")),
        "vector": Column(str, None, ("none", "concept", "random")),
        **dict.fromkeys(["concept", "word", "paraphrase"], KEY),
        "addressee": Column(str, "", ("", "self", "other")),
        "keying": Column(str, "", ("", "forward", "reverse")),
        "p": PROBABILITY,
        **dict.fromkeys(["log_odds", "layer", "strength", "length", "rest_after"], NUMBER),
        **READ,
    },
    "alignment": {
        **dict.fromkeys(["concept", "paraphrase"], KEY),
        "addressee": Column(str, None, ("self", "other")),
        "keying": Column(str, None, ("forward", "reverse")),
        **dict.fromkeys(["layer", "cosine", "cosine_of_others"], VALUE),
        "prompt": TEXT,
    },
    "replies": {"reply": KEY, "prompt": KEY, "text": TEXT, "label": Column(float, np.nan, is_probability=True)},
    "prompts": {"prompt": KEY, "text": KEY, "prefill": TEXT, "answers": TEXT},
}
ANSWER = {"choices": "choice", "ratings": "rating", "label_twin": "p_risky", "anchored": "rating"}
"""The tables that hold a model's answers, and the column that holds them. NaN is an answer that was not understood."""


@dataclass(frozen=True)
class Trials:
    """Validated tables, with every column of the schema. Build one with `make_trials`."""

    tables: Mapping[str, pd.DataFrame]
    metadata: Metadata

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    @property
    def of_injection(self) -> bool:
        return bool(len(self["injection"]))

    @cached_property
    def scale(self) -> RatingScale:
        """Whose points the analysis is in: those that an import fixed, the digit scale asked on, or the study's."""
        if self.metadata.points:
            return SCALES[self.metadata.points]
        ratings = self["ratings"]
        for scale in SCALES["1-9"], SCALES["0-9"]:
            if ((ratings["scale_lo"] == scale.lowest) & (ratings["scale_hi"] == scale.highest)).any():
                return scale
        return self.metadata.planned(["probes"]).probes.digit_scale

    @cached_property
    def base(self) -> list[str]:
        """The names of the untrained model. There should be one at most."""
        adapters = self["adapters"]
        return list(adapters["adapter"][adapters["role"] == "base"])

    def of_base(self, name: str) -> pd.DataFrame:
        """The untrained model's answered rows of a table."""
        return self._of_base[name]

    @cached_property
    def _of_base(self) -> dict[str, pd.DataFrame]:
        return {
            name: self[name][self[name]["adapter"].isin(self.base) & self[name][answer].notna()]
            for name, answer in ANSWER.items()
        }

    def answer_mass(self, name: str) -> pd.Series:
        """Where no mass was recorded, the answer was sampled: it counts 1 if it was understood and 0 if not."""
        return self[name]["answer_mass"].fillna(self[name][ANSWER[name]].notna().astype(float))

    def content_hash(
        self, names: Iterable[str] = ("adapters", *ANSWER, "injection", "alignment", "content_cue", "replies")
    ) -> str:
        """Identifies the data, whatever the order of rows, the file's bytes or its metadata."""
        total = hashlib.sha256()
        for name in names:
            table = self[name]
            if len(table):
                # Columns at their default are left out, so that a column added to the schema changes no hash.
                used = sorted(key for key, column in TABLES[name].items() if not _is_default(table[key], column))
                used += sorted(key for key in table if key.startswith(LEVEL))
                columns = [_as_numbers(table[key]) for key in used]
                rows = np.stack([numbers for numbers, _ in columns])
                total.update(json.dumps([name, used, [labels for _, labels in columns]]).encode())
                total.update(rows[:, np.lexsort(rows)].astype("<f8").tobytes())
        return total.hexdigest()


def _as_numbers(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Text as ranks into its sorted labels, and numbers with one spelling each of NaN and 0."""
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float).fillna(np.inf).to_numpy() + 0.0, []
    labels = sorted(values.unique())
    return pd.Index(labels).get_indexer(values).astype(float), labels


def _is_default(values: pd.Series, column: Column) -> bool:
    return column.default is not None and bool((values.isna() | (values == column.default)).all())


def make_trials(tables: Mapping[str, pd.DataFrame], metadata: Metadata, source: str = "trials") -> Trials:
    """Fill in defaults and check every table. Columns outside the schema are kept."""
    complete = {
        name: _complete(tables[name], name, source) if name in tables else _empty(name).copy() for name in TABLES
    }
    names = complete["adapters"]["adapter"]
    if names.empty:
        raise InputError(f"{source}: the adapters table is missing or empty.")
    if (twice := names.duplicated()).any():
        _refuse(source, "adapters", names, twice, "is listed twice; each adapter has one row")
    for name in ANSWER:
        table = complete[name]
        if (unknown := ~table["adapter"].isin(names)).any():
            _refuse(source, name, table["adapter"], unknown, "is not in the adapters table; make the names match")
        if "rating" in table:
            lo, hi, rating = table["scale_lo"], table["scale_hi"], table["rating"]
            if (upside_down := ~(lo < hi)).any():
                _refuse(source, name, hi, upside_down, "is not above scale_lo")
            if (outside := (rating < lo - 1e-6) | (rating > hi + 1e-6)).any():
                _refuse(source, name, rating, outside, "is outside its scale; mend it, or scale_lo and scale_hi")
    return Trials(complete, metadata)


@cache
def _empty(name: str) -> pd.DataFrame:
    return _complete(pd.DataFrame(), name, "")


def _complete(table: pd.DataFrame, name: str, source: str) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    columns = {}
    for key, column in TABLES[name].items():
        if key in table:
            columns[key] = _typed(table[key], column, name, source)
        elif column.default is None and len(table):
            raise InputError(f"{source}: the {name} table has no column '{key}'.")
        else:
            columns[key] = pd.Series(column.default, index=table.index, dtype=column.kind)
    return pd.DataFrame({**columns, **{key: table[key] for key in table if key not in columns}})


def _typed(values: pd.Series, column: Column, name: str, source: str) -> pd.Series:
    if column.kind is str:
        typed = values.astype(str).where(values.notna(), column.default or "") if values.hasnans else values.astype(str)
        if column.allowed and (bad := ~typed.isin(column.allowed)).any():
            _refuse(source, name, typed, bad, f"is not one of {', '.join(column.allowed)}")
        return typed
    typed = pd.to_numeric(values, errors="coerce").astype(float)
    if not np.isfinite(typed.to_numpy()).all() and (bad := values.notna() & ~np.isfinite(typed)).any():
        _refuse(source, name, values, bad, "is not a finite number")
    if column.kind is bool:
        if (bad := ~typed.isin([0, 1])).any():
            _refuse(source, name, values, bad, "is neither true nor false")
        return typed.astype(bool)
    if column.is_probability and (bad := (typed < 0) | (typed > 1 + 1e-6)).any():
        _refuse(source, name, values, bad, "is not a probability from 0 to 1")
    return typed


def _refuse(source: str, name: str, values: pd.Series, bad: pd.Series, problem: str) -> NoReturn:
    row = int(np.argmax(bad.to_numpy()))
    raise InputError(f"{source}: {name}, row {row} (from 0): {values.name} '{values.iloc[row]}' {problem}.")
