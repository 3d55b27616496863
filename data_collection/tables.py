"""Turn reads into rows of the trials."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from selfother_stats.materials.prompts import Item, Prompt
from selfother_stats.trials.schema import ANSWER, LEVEL, Trials, make_trials

READ_INTO = ANSWER | {"content_cue": "p_risky"}
Row = dict[str, Any]
Asked = Sequence[tuple[str, list[Item]]]
"""Lists of items, each with the table that it goes to. A list is read and stored as one piece."""


@dataclass(frozen=True)
class Read:
    probabilities: list[float]
    """Of the prompt's answers, renormalised."""
    mass: float
    """Their sum before renormalising."""


def trial_rows(table: str, adapter: str, items: list[Item], reads: list[Read]) -> list[Row]:
    rows = []
    for item, read in zip(items, reads, strict=True):
        row = {"adapter": adapter, **item.columns, "answer_mass": read.mass, "prompt": item.prompt.id}
        if READ_INTO[table] == "rating":
            row["rating"] = float(np.dot(item.prompt.levels, read.probabilities))
            row |= {f"{LEVEL}{level}": p for level, p in zip(item.prompt.levels, read.probabilities, strict=True)}
        else:
            row[READ_INTO[table]] = read.probabilities[1]
        rows.append(row)
    return rows


class Tables:
    """The trials so far. Rows become columns at once, which take a tenth of the memory."""

    def __init__(self) -> None:
        self.parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self.shown: dict[Prompt, None] = {}

    def add(self, table: str, rows: list[Row], prompts: Iterable[Prompt] = ()) -> None:
        self.parts[table] += [pd.DataFrame(rows)] * bool(rows)
        self.shown |= dict.fromkeys(prompts)

    def trials(self, metadata: dict[str, Any]) -> Trials:
        prompts = pd.DataFrame(
            {
                "prompt": prompt.id,
                "text": "".join(f"[{role}] {text}\n" for role, text in prompt.history) + prompt.text,
                "prefill": prompt.prefill,
                "answers": json.dumps(prompt.answers),
            }
            for prompt in self.shown
        )
        tables = {name: pd.concat(parts, ignore_index=True) for name, parts in self.parts.items() if parts}
        return make_trials(tables | {"prompts": prompts}, metadata)
