"""Put reads together as the rows of the trials."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from selfother_stats.core.notice import Notice, warning
from selfother_stats.core.record import Row
from selfother_stats.exchange.replies import answer_in
from selfother_stats.exchange.unfinished import CUT
from selfother_stats.experiments.plan import Questions, Read
from selfother_stats.materials.prompts import Prompt
from selfother_stats.trials.metadata import Metadata, Setup
from selfother_stats.trials.replies import reply_row
from selfother_stats.trials.tables import ANSWER, Trials, make_trials


class Assembly:
    """The trials so far. Rows become columns at once, which take a tenth of the memory."""

    def __init__(self) -> None:
        self.parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self.shown: dict[Prompt, None] = {}
        self.hashes: dict[str, None] = {}
        self.setups: list[Setup] = []
        self.notices: list[Notice] = []
        self._were_cut: Counter[bool] = Counter()

    def add(self, table: str, rows: Sequence[Row], prompts: Iterable[Prompt] = ()) -> None:
        if rows:
            self.parts[table].append(pd.DataFrame(rows))
        self.shown |= dict.fromkeys(prompts)

    def add_replies(self, questions: Questions, reads: Sequence[Read]) -> None:
        """The texts of free replies."""
        self.add("replies", list(_reply_rows(questions, reads)))
        if questions.sampling:
            self._were_cut.update(text.endswith(CUT) for read in reads for text in read.replies or ())

    def add_hashes(self, prompts: Iterable[Prompt]) -> None:
        """Of prompts whose text is private."""
        self.hashes |= dict.fromkeys(prompt.id for prompt in prompts)

    def made_with(self, setup: Setup) -> None:
        if setup not in self.setups:
            self.setups.append(setup)

    def trials(self, metadata: Metadata) -> Trials:
        shown = [
            {"prompt": each.id, "text": each.shown, "prefill": each.prefill, "answers": json.dumps(each.answers)}
            for each in self.shown
        ]
        prompts = pd.DataFrame([*shown, *({"prompt": each, "text": ""} for each in self.hashes)])
        tables = {name: pd.concat(parts, ignore_index=True) for name, parts in self.parts.items()}
        if "replies" in tables:
            tables["replies"] = tables["replies"].drop_duplicates("reply")
        metadata = metadata.updated(setups=self.setups, notices=[*metadata.notices, *self.notices])
        if count := self._were_cut[True]:
            cut = warning("replies_cut", count=count, total=self._were_cut.total())
            metadata = metadata.updated(warnings=[*metadata.warnings, cut])
        return make_trials(tables | {"prompts": prompts}, metadata)


def answer_rows(questions: Questions, reads: Sequence[Read], shared: Row) -> Iterator[Row]:
    """One for an exact read, and one for each sampled reply."""
    for item, read in zip(questions.items, reads, strict=True):
        row: Row = {**shared, **item.columns, "prompt": item.prompt.id}
        if read.replies is None:
            bounds: Row = {} if read.unsure is None else {"read_as": "logprobs", "unsure": read.unsure}
            yield row | {"answer_mass": read.mass} | questions.answer(item, read) | bounds
        elif item.prompt.sampling:  # any reply is an answer until it has been scored
            for reply in read.replies:
                named = reply_row(item.prompt.id, reply.removesuffix(CUT))["reply"]
                yield row | {"choice": np.nan, "answer_mass": 1.0, "reply": named}
        else:
            for reply in read.replies:
                yield row | {"read_as": "sampled", ANSWER[questions.table]: answer_in(reply, item.prompt.answers)}


def _reply_rows(questions: Questions, reads: Sequence[Read]) -> Iterator[Row]:
    for prompt, read in zip(questions.prompts, reads, strict=True):
        yield from (reply_row(prompt.id, text.removesuffix(CUT)) for text in read.replies or () if prompt.sampling)


def logit_change(before: Sequence[Read], after: Sequence[Read]) -> float:
    """The largest change in any answer's log-probability. NaN for sampled replies."""
    if any(read.replies is not None for read in before):
        return np.nan

    def logs(reads: Sequence[Read]) -> np.ndarray:
        return np.log(
            np.maximum(np.concatenate([np.multiply(each.probabilities, each.mass) for each in reads]), 1e-300)
        )

    return float(np.abs(logs(before) - logs(after)).max())
