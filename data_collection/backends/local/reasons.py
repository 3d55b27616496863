"""Sample the untrained model's reasons for the content-cue check, and keep them, so that its prompts stay fixed."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from selfother_stats.core.files import digest, write_json
from selfother_stats.core.progress import Advance, log
from selfother_stats.data_collection.backends.backend import Step
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.training import losses
from selfother_stats.exchange.unfinished import CUT
from selfother_stats.experiments.plan import Questions, Reading
from selfother_stats.materials.content_cue import Choice, Reason, Reasons, cue_choices, cue_items, cue_size
from selfother_stats.materials.prompts import Prompt
from selfother_stats.materials.wording import Wording

TEMPERATURE = 0.7
Generate = Callable[[Sequence[Prompt], int, float], list[list[str]]]


class Sampling(Step):
    def __init__(self, base: LanguageModel, wording: Wording, generate: Generate, folder: Path, model_key: str) -> None:
        """Unlike reads, the reasons serve on any device, since they are only text."""
        self.study, self.wording, self.base, self.generate = base.study, wording, base, generate
        self.choices = cue_choices(self.study, wording)
        prompts = [choice.prompt.id for choice in self.choices]
        how = [prompts, wording.parts()["content_cue"], self.study.content_cue.histories]
        self.file = folder / "reads" / f"reasons-{digest([model_key, how])[:24]}.json"

    def _stored(self) -> Reasons | None:
        try:
            stored = json.loads(self.file.read_bytes())
            return {name: [[Reason(**each) for each in row] for row in rows] for name, rows in stored.items()}
        except (FileNotFoundError, ValueError, TypeError, AttributeError):
            return None

    def readings(self) -> list[Reading]:
        if not (reasons := self._stored()):
            return []
        items = cue_items(self.study, self.wording, reasons)
        asked = Questions("content_cue", items, lambda item, read: {"p_risky": read.probabilities[1]})
        return [Reading("base", None, [asked], {"adapter": "base"})]

    def work_left(self) -> int:
        """The reads that `readings` does not yet show."""
        return 0 if self._stored() else cue_size(self.study, self.wording)

    def do(self, advance: Advance) -> None:
        if not self.work_left():
            return
        with self.base.adapted(None), torch.no_grad():
            log.info("Sampling the model's reasons for the content-cue check")
            own = [self._scored(choice, self._sampled(choice)) for choice in self.choices]
            given = [self._matched(choice, reasons) for choice, reasons in zip(self.choices, own, strict=True)]
        found = {"own": own, "paraphrase": given}
        write_json(self.file, {name: [list(map(asdict, row)) for row in rows] for name, rows in found.items()})

    def _sampled(self, choice: Choice) -> list[str]:
        """A reason for each history, up to its first full stop."""
        (texts,) = self.generate([choice.prompt], self.study.content_cue.histories, TEMPERATURE)
        return [" " + re.split(r"[.!?](?:\s|$)|\n", text.removesuffix(CUT).strip())[0].strip() + "." for text in texts]

    def _scored(self, choice: Choice, texts: list[str]) -> list[Reason]:
        passes, examples = self.base.passes, [self.base.chat.example(choice.prompt, text) for text in texts]

        def score() -> dict[object, float]:
            packs = losses.answer_scores(passes, [(each,) for each in examples])
            return {each: float(row) for some, scores in packs for (each,), row in zip(some, scores, strict=True)}

        scores = passes.within_memory(score)
        return [
            Reason(text, len(each.tokens) - each.start, scores[each])
            for text, each in zip(texts, examples, strict=True)
        ]

    def _matched(self, choice: Choice, own: list[Reason]) -> list[Reason]:
        assert self.wording.content_cue
        texts = self.wording.content_cue.paraphrases[choice.evidence]
        given = self._scored(choice, [f" {text}" for text in texts])
        return [min(given, key=lambda each: abs(each.tokens - reason.tokens)) for reason in own]
