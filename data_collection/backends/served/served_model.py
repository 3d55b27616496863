"""A model behind an OpenAI-compatible server. Each prompt's answer is kept as it arrives, so none is paid for twice."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from selfother_stats.core.files import digest
from selfother_stats.core.notice import Notice, headline
from selfother_stats.core.progress import log
from selfother_stats.core.versions import package_versions
from selfother_stats.data_collection.backends.backend import Backend, Cost, Method
from selfother_stats.data_collection.backends.served.client import Client, Refused
from selfother_stats.data_collection.backends.served.top_lists import whole_answers
from selfother_stats.data_collection.noise import EXACT, REPEATS, Noise, one_of_each_kind
from selfother_stats.data_collection.store import Piece
from selfother_stats.experiments.plan import Adapter, Plan, Read, Task
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.prompts import ADAPTER_TABLES, Prompt
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.schema import ServedAdapter, Study
from selfother_stats.trials.metadata import Metadata, Setup
from selfother_stats.trials.tables import ANSWER, LEVEL, Trials

MOST_UNSURE = 0.02
"""The share of a read's probability that may rest on bounds."""
LEAST_MASS = 0.5
"""Where a reply cannot be begun for the model, its first token counts only if that is mostly an answer."""
MOST_ALIKE = 0.15
"""Adapters that differ by more are told apart without measuring the server's noise."""


class ServedModel(Backend):
    def __init__(self, study: Study, folder: Path) -> None:
        super().__init__(study, folder)
        spec, self.client, self.workers = study.model, Client(study), study.compute.server.concurrency
        self.identity = Metadata(model=spec.id, revision=spec.revision, system_prompt=spec.system_prompt)
        self._model, self._setup = self._name(None), package_versions("openai") | {"server": str(study.served.kind)}

    def prepare(self, plan: Plan, tasks: Sequence[Task]) -> None:
        super().prepare(plan, tasks)
        asked = [each for reading in plan.base.readings() for each in reading.asked if each.table in ADAPTER_TABLES]
        self._sample = {each.table: one_of_each_kind(each.items) for each in asked if not each.sampling}

    def _name(self, adapter: Adapter) -> str:
        return adapter.name if isinstance(adapter, ServedAdapter) else str(self.study.model.id)

    @contextmanager
    def adapted(self, adapter: Adapter) -> Iterator[None]:
        self._model = self._name(adapter)
        yield

    def read(self, prompts: Sequence[Prompt], advance: Callable[[float], None]) -> list[Read]:
        reads = list(map(self._exact, prompts))
        self.logit_step = self.client.logit_step
        advance(len(reads))
        return reads

    def _exact(self, prompt: Prompt) -> Read:
        model = self._model
        try:
            top_tokens = partial(self.client.top_tokens, model, prompt)
            found = whole_answers(prompt, self.client.stem(prompt), top_tokens, self.client.continues)
        except Refused:
            self.client.replies(model, prompt, 1, 0)  # if this is refused too, that is the error to show
            return Read(too_few="the server refuses a request for that many log-probabilities")
        if found is None:
            return Read(too_few="the server gives no log-probabilities")
        mass, unsure = float(found[0].sum()), found[1]
        if not unsure <= MOST_UNSURE * mass or not mass:
            return Read(too_few=f"the server's lists of tokens leave too much of an answer of {model} unknown")
        if not prompt.prefill and mass < LEAST_MASS:
            return Read(too_few=f"replies of {model} seldom begin with the answer")
        return Read(probabilities=(found[0] / mass).tolist(), mass=min(mass, 1.0), unsure=unsure / mass)

    def generate(self, prompts: Sequence[Prompt], count: int) -> list[list[str]]:
        """Every adapter gets the same seeds, so a server that ignores the adapter gives itself away.

        Free replies are the exception, since the correction for their noise takes them to be independent.
        """
        found: list[list[str]] = [[] for _ in prompts]
        for prompt, replies in zip(prompts, found, strict=True):
            while left := count - len(replies):
                seed = digest([prompt.id, len(replies), *([self._model] if prompt.sampling else [])])
                replies += self.client.replies(self._model, prompt, left, int(seed[:7], 16))
        return found

    @property
    def setup(self) -> Setup:
        return self._setup

    def pieces(self, adapter: Adapter, prompts: Sequence[Prompt], method: Method) -> list[Piece]:
        """The address is no part of the key, since a server that is started again may have another."""
        spec, served = self.study.model, self.study.served
        how = served.top_logprobs if method == "logprobs" else served.samples
        version = self.client.dialect.version
        key = digest(
            [version, served.kind, spec.id, spec.revision, spec.system_prompt, self._name(adapter), method, how]
        )
        return [Piece(self.folder / "reads" / f"served-{key[:16]}" / f"{each.id}.json", [each]) for each in prompts]

    def as_asked(self, prompt: Prompt) -> Prompt:
        return replace(prompt, prefill="") if self.client.dialect.continuing is None else prompt

    def described(self, trials: Trials, methods: Mapping[str, Method]) -> Metadata:
        notices = list(trials.metadata.notices)
        if sampled := [table for table, method in methods.items() if method == "sampled"]:
            notices.append(headline("sampled", count=self.study.served.samples, tables=sampled))
        for notice in self._alike(trials):
            log.warning(notice)
            notices.append(notice)
        return trials.metadata.updated(served=dict(methods), notices=notices)

    def _alike(self, trials: Trials) -> Iterator[Notice]:
        """Groups of adapters whose choices and ratings differ by no more than the server's own noise."""
        distances = {pair: gap for pair, gap in _distances(trials) if gap <= MOST_ALIKE}
        exact = [name for name in self._sample if (trials[name]["answer_mass"].notna()).any()]
        noise = self._noise(exact) if exact and max(distances.values(), default=0) > EXACT else 0
        first_like: dict[str, str] = {}
        for (one, other), gap in distances.items():
            if gap <= EXACT + 2 * noise:
                first_like.setdefault(other, first_like.get(one, one))
        for first in dict.fromkeys(first_like.values()):
            others = [name for name, like in first_like.items() if like == first]
            yield headline("identical", first=first, others=others)

    def _noise(self, tables: list[str]) -> float:
        """Between the untrained model's own reads. They are asked side by side, as the adapters' were."""
        prompts = [self.as_asked(prompt) for name in tables for prompt in self._sample[name]]
        with self.adapted(None), ThreadPoolExecutor(self.workers) as threads:
            repeats = [list(threads.map(self._exact, prompts)) for _ in range(REPEATS)]
        usable = [reads for reads in zip(*repeats, strict=True) if not any(each.too_few for each in reads)]
        if not usable:
            return 0.0
        return float(Noise.of(list(zip(*usable, strict=True)), self.client.logit_step).usual.mean())

    @staticmethod
    def costs(study: Study) -> list[Cost]:
        adapters, items = len(study.served.adapters), study_items(study, load_wording(study))
        reads = sum(len(some) * (1 + adapters if table in ADAPTER_TABLES else 1) for table, some in items.items())
        return [
            Cost("Adapters", adapters),
            Cost("Prompts read", reads, "each one request, or about ten where the reply can be begun"),
            Cost("Replies", reads * study.served.samples, "only if everything is sampled"),
        ]


def _distances(trials: Trials) -> Iterator[tuple[tuple[str, str], float]]:
    """For each two adapters, the mean share of an answer's probability that differs, or of its scale if sampled."""
    answers: dict[str, list[np.ndarray]] = {}
    for name in ADAPTER_TABLES:
        table = trials[name].query("reply == ''") if name == "choices" else trials[name]
        values = table.filter(like=LEVEL).fillna(0) / 2
        if values.columns.empty:
            span = table["scale_hi"] - table["scale_lo"] if name == "ratings" else 1
            values = (table[ANSWER[name]] / span).fillna(-1).to_frame()
        for adapter, some in values.groupby(table["adapter"], sort=False):
            answers.setdefault(adapter, []).append(some.to_numpy())
    for one, other in combinations(answers, 2):
        ours, theirs = answers[one], answers[other]
        if [each.shape for each in ours] == [each.shape for each in theirs]:
            gaps = [np.abs(a - b).sum(axis=1) for a, b in zip(ours, theirs, strict=True)]
            yield (one, other), float(np.concatenate(gaps).mean())
