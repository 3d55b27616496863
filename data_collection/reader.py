"""Read through any back end, taking from the store whatever was read before."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from math import isnan
from pathlib import Path
from typing import Any

from selfother_stats.core.errors import InputError
from selfother_stats.core.progress import Advance, log
from selfother_stats.data_collection.backends.backend import Backend, Method
from selfother_stats.data_collection.noise import evenly
from selfother_stats.data_collection.store import Piece, Reads
from selfother_stats.exchange.final_answer import spoken
from selfother_stats.exchange.replies import answer_in
from selfother_stats.exchange.tally import BLANK, kind_of
from selfother_stats.experiments.plan import Adapter, Questions, Read, Reading
from selfother_stats.materials.prompts import ADAPTER_TABLES, Prompt

TRIAL_PROMPTS, TRIAL_REPLIES = 4, 40
"""At least so many of each are sampled from the untrained model before the rest of a table is paid for."""
LEAST_USABLE = 0.1
CAUSES = {
    BLANK: "Empty replies come from a filter, or a model that spends its tokens on thinking and cannot be read.",
    "a refusal": "Try a model.system_prompt that permits the questions, or another model.",
}


class NoAnswers(InputError):
    def __init__(self, name: str, table: str, total: int, unusable: list[str]) -> None:
        ((kind, _),) = Counter(map(kind_of, unusable)).most_common(1)
        example = next(text for text in unusable if kind_of(text) == kind)
        self.found = f"{len(unusable)} of its first {total} replies gave no allowed answer. Most were "
        self.found += "empty." if kind == BLANK else f"like {example[:80]!r}: {kind}."
        whose = "the untrained model" if name == "base" else name
        advice = CAUSES.get(kind, "Check that it is a chat model, and that the server applies its chat template.")
        super().__init__(f"Stopped early, since {whose} does not answer the {table}: {self.found} {advice}")


class Reader:
    """One method reads a table for every adapter, so that no difference between adapters is one of method."""

    def __init__(self, backend: Backend) -> None:
        self.backend, self.asked_for = backend, backend.study.served.read
        self.fallen_back: set[str] = set()
        self._made: set[Path] = set()

    def method(self, questions: Questions) -> Method:
        is_sampled = questions.sampling or self.asked_for == "sampled" or questions.table in self.fallen_back
        return "sampled" if is_sampled else "logprobs"

    def _pieces(self, adapter: Adapter, questions: Questions) -> list[Piece]:
        return self.backend.pieces(adapter, list(dict.fromkeys(questions.prompts)), self.method(questions))

    def missing(self, adapter: Adapter, questions: Questions) -> list[Piece]:
        """A stored fallback is followed, so that a rerun gives the same trials, unless exact reads are insisted on."""
        missing = []
        for piece in self._pieces(adapter, questions):
            stored = piece.load()
            reason = _too_few(stored) if stored else None
            if reason and self.asked_for == "auto":
                self._fall_back(questions.table, reason)
                return self.missing(adapter, questions)
            if reason or not stored:
                missing.append(piece)
        return missing

    def reads_left(self, reading: Reading) -> int:
        if not self.backend.is_ready(reading.adapter):
            return sum(len(questions.items) for questions in reading.asked)
        return sum(len(piece.prompts) for each in reading.asked for piece in self.missing(reading.adapter, each))

    def read(self, reading: Reading, advance: Advance) -> None:
        """Into the store. After a fallback, that table is still to do."""
        if not self.reads_left(reading):
            return
        log.debug(f"Reading {reading.name}")
        with self.backend.adapted(reading.adapter):
            if reading.adapter is None and not self.backend.knows_weights:
                for questions in reading.asked:
                    self._try(questions, reading.name, advance)
            for questions in reading.asked:
                pieces = self.missing(reading.adapter, questions)
                if reason := self._first_failure(pieces, questions, reading.name, advance):
                    self._fall_back(questions.table, reason)

    def _try(self, questions: Questions, name: str, advance: Advance) -> None:
        """Stop at once if the untrained model's first replies hold no answer. They are not kept."""
        missing = self.missing(None, questions)
        if questions.table not in ADAPTER_TABLES or len(missing) < len(self._pieces(None, questions)):
            return
        pieces = evenly(missing, max(TRIAL_PROMPTS, TRIAL_REPLIES // self._count(questions)))
        if reason := self._first_failure(pieces, questions, name, advance):
            self._fall_back(questions.table, reason)
            self._try(questions, name, advance)
            return
        replies = [(prompt, text) for prompt, read in _loaded(pieces).items() for text in read.replies or ()]
        unusable = [text for prompt, text in replies if not _is_usable(prompt, text)]
        if len(unusable) > (1 - LEAST_USABLE) * len(replies):
            for piece in pieces:
                piece.path.unlink()
            raise NoAnswers(name, questions.table, len(replies), unusable)

    def _count(self, questions: Questions) -> int:
        return questions.sampling.replies if questions.sampling else self.backend.study.served.samples

    def _ask(self, questions: Questions, prompts: Sequence[Prompt], stepped: Callable[[float], None]) -> list[Read]:
        if self.method(questions) == "logprobs":
            return self.backend.read(prompts, stepped)
        reads = [Read(replies=some) for some in self.backend.generate(prompts, self._count(questions))]
        stepped(len(reads))
        return reads

    def ask_each(self, questions: Questions, prompts: Sequence[Prompt]) -> list[Read]:
        """Of the adapter that is on, past the store."""
        with self._workers() as each:
            return [read for (read,) in each(lambda prompt: self._ask(questions, [prompt], lambda _: None), prompts)]

    def _first_failure(self, pieces: list[Piece], questions: Questions, name: str, advance: Advance) -> str | None:
        def read(piece: Piece) -> str | None:
            reads = self._ask(questions, piece.prompts, partial(advance, f"reading {name}"))
            stored = Reads(setup=self.backend.setup, reads=reads)
            piece.save(stored)
            self._made.add(piece.path)
            return _too_few(stored)

        with self._workers() as each:
            return next(filter(None, each(read, pieces)), None)

    @contextmanager
    def _workers(self) -> Iterator[Callable[..., Iterator[Any]]]:
        """Yields a `map`. What has not begun when the block ends is not asked."""
        if self.backend.workers == 1:
            yield map
            return
        threads = ThreadPoolExecutor(self.backend.workers)
        try:
            yield threads.map
        finally:
            threads.shutdown(cancel_futures=True)

    def _fall_back(self, table: str, reason: str) -> None:
        if self.asked_for == "logprobs":
            raise InputError(f"served.read: {reason}. Raise served.top_logprobs, or set read: auto.")
        log.info(f"Sampling the {table.replace('_', ' ')}, because {reason}.")
        self.fallen_back.add(table)

    def earlier(self, adapter: Adapter, questions: Questions) -> dict[Prompt, Read]:
        """The usable reads that the store had before this process made any."""
        found = _loaded([piece for piece in self._pieces(adapter, questions) if piece.path not in self._made])
        return {prompt: read for prompt, read in found.items() if not read.too_few}

    def stored(self, adapter: Adapter, questions: Questions) -> Reads:
        """A read for each item, all of which are done."""
        found: dict[Prompt, Read] = {}
        setup = {}
        for piece in self._pieces(adapter, questions):
            stored = piece.load()
            assert stored
            found |= dict(zip(piece.prompts, stored.reads, strict=True))
            setup = stored.setup or self.backend.setup
        return Reads(setup=setup, reads=[found[prompt] for prompt in questions.prompts])


def _too_few(stored: Reads) -> str | None:
    return next((read.too_few for read in stored.reads if read.too_few), None)


def _loaded(pieces: Sequence[Piece]) -> dict[Prompt, Read]:
    found: dict[Prompt, Read] = {}
    for piece in pieces:
        if stored := piece.load():
            found |= dict(zip(piece.prompts, stored.reads, strict=True))
    return found


def _is_usable(prompt: Prompt, reply: str) -> bool:
    return bool(spoken(reply)) if prompt.sampling else not isnan(answer_in(reply, prompt.answers))
