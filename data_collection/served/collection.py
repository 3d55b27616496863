"""Collect a study's trials from a server. Each prompt's answer is kept as it arrives, so nothing is paid for twice."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

import numpy as np

from selfother_stats._errors import InputError
from selfother_stats._files import digest, write_json
from selfother_stats._progress import progress, say
from selfother_stats._versions import package_versions
from selfother_stats.data_collection.gating import Outcome, through_gates
from selfother_stats.data_collection.served.client import Client, Refused
from selfother_stats.data_collection.served.top_lists import stem_of, whole_answers
from selfother_stats.data_collection.tables import Read, Tables, trial_rows
from selfother_stats.materials.checks import described, listed_row
from selfother_stats.materials.prompts import ADAPTER_TABLES, Item, Prompt, study_items
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import ANSWER, Trials

METHOD_VERSION = 1
MOST_UNSURE = 0.02
"""The share of a read's probability that may rest on bounds."""
LEAST_MASS = 0.5
"""Where a reply cannot be begun for the model, its first token counts only if that is mostly an answer."""
SAME = 0.002
"""Answers that differ by less on average, as a share of their scale, may differ by the server's rounding alone."""
CHANGED = 0.05
Method = Literal["logprobs", "sampled"]
Parse = Callable[[str, Sequence[str]], float]
"""Takes a reply and the allowed answers."""


class _TooFew(Exception):
    """The server's log-probabilities do not settle a read."""


def collect(study: Study, wording: Wording, folder: Path, parse: Parse) -> Outcome:
    served = _Served(study, wording, folder, parse)
    return through_gates(study, served.trials(with_adapters=False), partial(served.trials, with_adapters=True))


class _Served:
    def __init__(self, study: Study, wording: Wording, folder: Path, parse: Parse) -> None:
        self.study, self.folder, self.parse, self.client = study, folder, parse, Client(study)
        self.metadata, self.continues = described(study, wording), self.client.dialect.continues
        self.items = {
            table: [
                x if self.continues(stem_of(x.prompt)) else replace(x, prompt=replace(x.prompt, prefill=""))
                for x in some
            ]
            for table, some in study_items(study, wording).items()
        }
        self.methods: dict[str, Method] = dict.fromkeys(
            self.items, "sampled" if study.served.read == "sampled" else "logprobs"
        )
        self.verified: set[str] = set()
        for notice in self.metadata["notices"]:
            say(notice)

    def trials(self, with_adapters: bool) -> Trials:
        study = self.study
        assert study.model.id
        rows: dict[str, dict[str, Any]] = {study.model.id: {"adapter": "base", "role": "base"}}
        rows |= {each.name: listed_row(each, each.name) for each in study.served.adapters if with_adapters}
        tables = Tables()
        tables.add("adapters", list(rows.values()))
        for table, items in self.items.items():
            models = list(rows) if table in ADAPTER_TABLES else [study.model.id]
            self._settle(table, models)
            for model in models:
                tables.add(
                    table, list(self._rows(table, model, rows[model]["adapter"], items)), (x.prompt for x in items)
                )
        sampled = [table.replace("_", " ") for table, method in self.methods.items() if method == "sampled"]
        notices = [*self.metadata["notices"]]
        if sampled:
            count = study.served.samples
            notices.append(f"These were sampled from a server, {count} replies a prompt: {', '.join(sampled)}.")
        trials = tables.trials(
            self.metadata
            | {"model": study.model.id, "revision": study.model.revision, "system_prompt": study.model.system_prompt}
            | {"served": dict(self.methods), "notices": notices}
            | {"setups": [{**package_versions("openai"), "server": study.served.kind}]}
        )
        for notice in (alike := list(_alike(trials))):
            say(notice)
        notices += alike
        return trials

    def _settle(self, table: str, models: list[str]) -> None:
        """One method reads a table for every model, so that no difference between adapters is one of method."""
        prompts = list(dict.fromkeys(item.prompt for item in self.items[table]))
        try:
            self._ask(self.methods[table], table, models, prompts)
        except _TooFew as reason:
            if self.study.served.read == "logprobs":
                raise InputError(f"served.read: {reason}. Raise served.top_logprobs, or set read: auto.") from None
            say(f"Sampling the {table.replace('_', ' ')}, because {reason}.")
            self.methods[table] = "sampled"
            self._ask("sampled", table, models, prompts)

    def _file(self, method: Method, model: str, prompt: Prompt) -> Path:
        """The address is no part of the key, since a server that is started again may have another."""
        spec, served = self.study.model, self.study.served
        how = served.top_logprobs if method == "logprobs" else served.samples
        key = digest([METHOD_VERSION, served.kind, spec.id, spec.revision, spec.system_prompt, model, method, how])
        return self.folder / "reads" / f"served-{key[:16]}" / f"{prompt.id}.json"

    def _stored(self, method: Method, model: str, prompt: Prompt) -> dict[str, Any] | None:
        try:
            found = dict(json.loads(self._file(method, model, prompt).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None
        # A fallback is kept, so that a rerun gives the same trials, unless log-probabilities are insisted on.
        return None if "too_few" in found and self.study.served.read == "logprobs" else found

    def _ask(self, method: Method, table: str, models: list[str], prompts: list[Prompt]) -> None:
        missing = []
        for model in models:
            kept = {prompt: self._stored(method, model, prompt) for prompt in prompts}
            missing += [(model, prompt) for prompt, found in kept.items() if found is None]
            if method == "logprobs":
                self._verify(model, {prompt: found for prompt, found in kept.items() if found})

        def one(asked: tuple[str, Prompt]) -> None:
            found = (self._exact if method == "logprobs" else self._sampled)(*asked)
            write_json(self._file(method, *asked), found)
            if found.get("too_few"):
                raise _TooFew(found["too_few"])

        threads = ThreadPoolExecutor(self.study.compute.server.concurrency)
        try:
            with progress(len(missing)) as advance:
                for (model, _), _ in zip(missing, threads.map(one, missing), strict=True):
                    advance(f"reading the {table.replace('_', ' ')} of {model}", 1)
        finally:
            threads.shutdown(cancel_futures=True)

    def _verify(self, model: str, kept: dict[Prompt, dict[str, Any]]) -> None:
        """A name may have been given to other weights since the stored reads were made."""
        if reason := next((found["too_few"] for found in kept.values() if found.get("too_few")), None):
            raise _TooFew(reason)
        for prompt, old in list(kept.items())[: 2 * (model not in self.verified)]:
            new = self._exact(model, prompt).get("probabilities")
            if new is None or np.abs(np.subtract(new, old["probabilities"])).max() > CHANGED:
                raise InputError(
                    f"The server's {model} no longer answers as it did for the reads in {self.folder}. "
                    "Serve the same weights, or use another folder."
                )
        self.verified.add(model)

    def _exact(self, model: str, prompt: Prompt) -> dict[str, Any]:
        try:
            found = whole_answers(prompt, partial(self.client.top_tokens, model, prompt), self.continues)
        except Refused:
            self.client.replies(model, prompt, 1, 0)  # if this is refused too, that is the error to show
            return {"too_few": "the server refuses a request for that many log-probabilities"}
        if found is None:
            return {"too_few": "the server gives no log-probabilities"}
        mass, unsure = float(found[0].sum()), found[1]
        if not unsure <= MOST_UNSURE * mass or not mass:
            return {"too_few": f"the server's lists of tokens leave too much of an answer of {model} unknown"}
        if not prompt.prefill and mass < LEAST_MASS:
            return {"too_few": f"replies of {model} seldom begin with the answer"}
        return {"probabilities": (found[0] / mass).tolist(), "mass": min(mass, 1.0), "unsure": unsure / mass}

    def _sampled(self, model: str, prompt: Prompt) -> dict[str, Any]:
        """Every model gets the same seeds, so a server that ignores the adapter gives itself away."""
        replies: list[str] = []
        while left := self.study.served.samples - len(replies):
            replies += self.client.replies(model, prompt, left, int(digest([prompt.id, len(replies)])[:7], 16))
        return {"replies": replies}

    def _rows(self, table: str, model: str, adapter: str, items: list[Item]) -> Iterator[dict[str, Any]]:
        method = self.methods[table]
        for item in items:
            found, prompt = self._stored(method, model, item.prompt), item.prompt
            assert found
            if method == "logprobs":
                (row,) = trial_rows(table, adapter, [item], [Read(found["probabilities"], found["mass"])])
                yield row | {"read_as": method, "unsure": found["unsure"]}
            else:
                row = {"adapter": adapter, **item.columns, "prompt": prompt.id, "read_as": method}
                for reply in found["replies"]:
                    yield row | {ANSWER[table]: self.parse(reply, prompt.answers)}


def _alike(trials: Trials) -> Iterator[str]:
    """Groups of adapters whose choices and ratings are the same."""
    answers: dict[str, list[np.ndarray]] = {}
    for name in ADAPTER_TABLES:
        table = trials[name]
        values = table[ANSWER[name]] / (table["scale_hi"] - table["scale_lo"] if name == "ratings" else 1)
        for adapter, some in values.groupby(table["adapter"], sort=False):
            answers.setdefault(adapter, []).append(some.to_numpy())
    first_like: dict[str, str] = {}
    for one, other in combinations(answers, 2):
        ours, theirs = (np.nan_to_num(np.concatenate(answers[each]), nan=-1) for each in (one, other))
        if np.abs(ours - theirs).mean() <= SAME:
            first_like.setdefault(other, first_like.get(one, one))
    for first in dict.fromkeys(first_like.values()):
        others = ", ".join(name for name, like in first_like.items() if like == first)
        yield f"{first} and {others} answer identically. The server may be ignoring an adapter: check before you go on."
