"""A server cannot prove which weights it holds. So its stored reads are used again only if it still gives them."""

from typing import NamedTuple, NoReturn

import numpy as np

from selfother_stats.core.errors import InputError
from selfother_stats.data_collection.noise import EXACT, REPEATS, Noise, distance, one_of_each_kind, shift
from selfother_stats.data_collection.reader import Reader
from selfother_stats.exchange.unfinished import CUT
from selfother_stats.experiments.plan import Questions, Read, Reading
from selfother_stats.materials.prompts import Prompt

MOST_NOISE = 0.1
"""Other weights could hide behind more."""
NOISES = 3
"""A difference of so many times the server's noise is one of weights."""


class _Sample(NamedTuple):
    questions: Questions
    prompts: list[Prompt]
    reads: list[Read]


def _texts(reads: list[Read]) -> list[list[str]]:
    """Stored replies of earlier releases do not say whether they were cut off."""
    return [[text.removesuffix(CUT) for text in read.replies or ()] for read in reads]


class Recheck:
    def __init__(self, reader: Reader, same_weights: bool) -> None:
        """With `same_weights`, the user vouches for the reads that cannot be checked."""
        self.reader, self.same_weights = reader, same_weights
        self._done: set[object] = set()

    def check(self, reading: Reading) -> None:
        exact, sampled = [], []
        for questions in reading.asked:
            method = self.reader.method(questions)
            if (reading.adapter, questions, method) in self._done:
                continue
            self._done.add((reading.adapter, questions, method))
            earlier = self.reader.earlier(reading.adapter, questions)
            prompts = one_of_each_kind([item for item in questions.items if item.prompt in earlier])
            sample = _Sample(questions, prompts, [earlier[prompt] for prompt in prompts])
            if prompts and method == "logprobs":
                exact.append(sample)
            elif prompts and not self.same_weights:
                sampled.append(sample)
        if exact:
            self._check_exact(reading, exact)
        for sample in sampled:
            if _texts(self._again(reading, [sample])) != _texts(sample.reads):
                self._cannot_tell(reading, "they were sampled, and the same seeds now give other replies")

    def _again(self, reading: Reading, samples: list[_Sample]) -> list[Read]:
        with self.reader.backend.adapted(reading.adapter):
            return [read for each in samples for read in self.reader.ask_each(each.questions, each.prompts)]

    def _check_exact(self, reading: Reading, samples: list[_Sample]) -> None:
        """The noise is measured only where the first repeat differs."""
        old = [read for each in samples for read in each.reads]
        repeats: list[list[Read]] = []
        while len(repeats) < REPEATS:
            repeats.append(self._again(reading, samples))
            if reason := next((read.too_few for read in repeats[-1] if read.too_few), None):
                self._cannot_tell(reading, f"now {reason}")
                return
            if max(map(distance, old, repeats[0])) <= EXACT:
                return
        noise = Noise.of(repeats, self.reader.backend.logit_step)
        gaps = np.mean([list(map(distance, old, new)) for new in repeats], axis=0)
        most = 5 * EXACT + NOISES * np.maximum(noise.largest, noise.largest.mean())
        shifts = np.mean([list(map(shift, old, new)) for new in repeats], axis=0)
        has_shifted = (shifts > 2 * EXACT + NOISES * noise.largest_shift).any()
        if gaps.mean() > EXACT + NOISES * noise.usual.mean() or (gaps > most).any() or has_shifted:
            self._refuse(
                f"On the server, {reading.name} no longer answers as it did for the reads in {self._store}. "
                "Serve the same weights again."
            )
        if noise.usual.mean() > MOST_NOISE:
            self._cannot_tell(reading, "the server's answers vary too much from one request to the next")

    def _cannot_tell(self, reading: Reading, why: str) -> None:
        if not self.same_weights:
            self._refuse(
                f"The reads of {reading.name} in {self._store} may be of other weights than the server now has: {why}. "
                "If you know that the weights are the same, add --same-weights (in Python, same_weights=True)."
            )

    @property
    def _store(self) -> object:
        return self.reader.backend.folder / "reads"

    def _refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{problem} To read what it has now, use another output folder, or move those reads away.")
