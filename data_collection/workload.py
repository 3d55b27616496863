"""What a fine-tuning study asks and trains on, whichever model it is put to."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from selfother_stats.data_collection.backends.backend import Cost
from selfother_stats.materials.behaviour import contagion_items, study_items
from selfother_stats.materials.content_cue import cue_size
from selfother_stats.materials.examples import batches
from selfother_stats.materials.prompts import ADAPTER_TABLES, Example, Prompt
from selfother_stats.materials.runs import Run, plan_runs, runs_by_task
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.schema import Study

COUNTED_STEPS = 256
"""The tokens of a longer run are reckoned from its first so many steps."""
PIECE = re.compile(r"[A-Za-z]{1,8}|\S|\n")
"""About what a tokenizer makes one token of."""


class Asking(NamedTuple):
    prompts: list[Prompt]
    adapters: int
    """How many are asked."""
    times: int
    """With the untrained model, if it is asked too."""


class Workload:
    def __init__(self, study: Study) -> None:
        self.study, self.wording, self.runs = study, load_wording(study), plan_runs(study)
        self.adapters = sum(len(run.checkpoints) for run in self.runs) + len(study.adapters)
        self.trained = [run for run in self.runs if (run.regime, run.arm) != ("steering", "control")]
        self.askings = list(self._askings())
        self.reads = sum(each.times * len(each.prompts) for each in self.askings) + cue_size(study, self.wording)

    def _askings(self) -> Iterator[Asking]:
        for table, items in study_items(self.study, self.wording).items():
            adapters = self.adapters if table in ADAPTER_TABLES else 0
            yield Asking([item.prompt for item in items], adapters, adapters + 1)
        contagious = sum(len(run.checkpoints) for run in self.runs if run.regime == "contagion")
        for items in contagion_items(self.study, self.wording).values() if contagious else ():
            yield Asking([item.prompt for item in items], contagious, contagious)

    @property
    def exact(self) -> list[Asking]:
        return [each for each in self.askings if not each.prompts[0].sampling]

    def first_steps(self, run: Run) -> tuple[list[list[Example]], float]:
        """And how many times as long the whole run is."""
        start = replace(run, checkpoints=(replace(run.checkpoints[-1], step=min(run.steps, COUNTED_STEPS)),))
        return batches(start, self.study, self.wording), run.steps / start.steps

    def counts(self, tokens_trained: float, tokens_read: float, how: str) -> list[Cost]:
        tasks = len(runs_by_task(self.study)) + len(self.study.adapters)
        free = [(each.times, prompt.sampling) for each in self.askings for prompt in each.prompts if prompt.sampling]
        written = sum(times * sampling.replies * sampling.tokens for times, sampling in free)
        return [
            Cost("Adapters", self.adapters),
            Cost("Independent tasks", tasks, "the most jobs or shards that help"),
            Cost("Training steps", sum(run.steps for run in self.trained)),
            Cost("Tokens trained", round(tokens_trained), how),
            Cost("Prompts read", self.reads),
            Cost("Tokens read", round(tokens_read), how),
            *([Cost("Tokens sampled", written, "at most; a judge's work is not counted")] if written else []),
        ]


def costs_without_model(study: Study) -> list[Cost]:
    """Tokens are guessed from the text."""
    work, trained = Workload(study), 0.0
    for run in work.trained:
        steps, times = work.first_steps(run)
        tokens = sum(_pieces(each.prompt, each.answer) for step in steps for each in step)
        trained += tokens * times * (2 if run.regime == "dpo" else 1)
    read = sum(each.times * sum(_pieces(prompt, prompt.answers[0]) for prompt in each.prompts) for each in work.exact)
    return work.counts(trained, read, "roughly; each prompt whole, without a chat template")


def _pieces(prompt: Prompt, answer: str) -> int:
    return len(PIECE.findall(f"{prompt.shown} {prompt.prefill}{answer}"))
