"""Score stored replies by a pattern, a function or a judge. The model that gave them is not needed."""

import re
import runpy
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.core.paths import short_name
from selfother_stats.core.progress import log
from selfother_stats.data_collection.backends.backend import Backend
from selfother_stats.data_collection.backends.served import addresses
from selfother_stats.data_collection.collector import Collector
from selfother_stats.data_collection.reader import NoAnswers
from selfother_stats.exchange.final_answer import spoken
from selfother_stats.experiments.plan import BASE_ROW, Plan, Questions, Reading, Task
from selfother_stats.materials.construct import Judge, Scorer
from selfother_stats.materials.prompts import Item, Prompt
from selfother_stats.study.loading import load_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import Metadata, Scoring
from selfother_stats.trials.replies import with_questions, with_scores
from selfother_stats.trials.tables import Trials

LEAST_MASS = 0.5
"""A judge that gives Yes and No less probability has not answered."""
KEPT = "The replies are kept: mend it, and run again."
OpenBackend = Callable[[Study], Backend]


@dataclass(frozen=True)
class Consent:
    """What only the user can allow, on the command line or in the call. No file can, since it may be anybody's."""

    code: PathLike | None = None
    """The Python file that may be executed."""
    same_weights: bool = False
    """Whether a server's stored reads are to be used where they cannot be checked."""


@dataclass(frozen=True)
class Ready:
    """A scorer that is known to exist, before any reply is paid for."""

    scoring: Scoring
    hash_under: Callable[[int], str]
    """Its hash by each version of the rule."""
    scores: Callable[[pd.DataFrame, Lexicon], Any]
    """Of each `question` and `text`."""

    def scored(self, trials: Trials) -> Trials:
        """A reply that is empty, or only reasoning, has no score."""
        replies = with_questions(trials)
        replies["text"] = [spoken(text) for text in replies["text"]]
        scores, said = np.full(len(replies), np.nan), (replies["text"] != "").to_numpy(bool)
        log.info(f"Scoring {said.sum():,} distinct replies")
        if said.any():
            scores[said] = self.scores(replies[said], trials.metadata.lexicon)
            if np.isnan(scores).all():
                raise InputError(f"scorer: {self.scoring.name} gave none of the {said.sum():,} replies a score. {KEPT}")
        return with_scores(trials, scores, self.scoring, self.hash_under)


def announce(scorer: Scorer, folder: Path) -> None:
    if scorer.judge and scorer.judge.served:
        addresses.announce(scorer.judge.url, f"the judge {scorer.judge.model}", "scorer.judge.url")
    if scorer.function:
        log.info(f"The scorer is the Python file {scorer.function_in(folder)[0]}, which runs only with --allow-code.")


def ready(scorer: Scorer, folder: Path, study: Study, open_backend: OpenBackend, consent: Consent) -> Ready:
    """Paths start from `folder`. A judge runs where the study's `compute` says."""
    hash_under = partial(scorer.content_hash, folder)
    content = hash_under()
    if judge := scorer.judge:
        announce(scorer, folder)
        backend = open_backend(_study_of(judge, folder, study))
        scoring = Scoring(kind="judge", name=short_name(judge.model), revision=backend.identity.revision, hash=content)
        return Ready(scoring, hash_under, partial(_judged, judge, backend, consent.same_weights))
    if pattern := scorer.pattern:
        scoring = Scoring(kind="pattern", name=pattern, hash=content)
        return Ready(scoring, hash_under, lambda replies, _: [bool(re.search(pattern, x)) for x in replies["text"]])
    path, name = scorer.function_in(folder)
    if consent.code is None or Path(consent.code).expanduser().resolve() != path.resolve():
        raise InputError(
            f"The scorer is the Python file {path}, which can do anything that you can. Read it. If you trust it, add "
            f"--allow-code {shlex.quote(str(path))} (in Python, allow_code={str(path)!r})."
        )
    function, scoring = _loaded(path, name), Scoring(kind="function", name=scorer.shared.function, hash=content)
    return Ready(scoring, hash_under, lambda replies, _: [_called(function, row) for row in replies.itertuples()])


def _loaded(path: Path, name: str) -> Callable[[str, str], Any]:
    try:
        function = runpy.run_path(str(path)).get(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"scorer.function: {path} cannot be run ({error!r}).") from error
    if not callable(function):
        raise InputError(f"scorer.function: {path} defines no function {name}.")
    return function


def _called(function: Callable[[str, str], Any], row: Any) -> float:
    try:
        score = function(row.question, row.text)
    except (Exception, SystemExit) as error:
        raise InputError(f"scorer.function failed on the reply {row.text[:60]!r} ({error!r}). {KEPT}") from error
    if score is None:
        return np.nan
    if not isinstance(score, int | float | np.bool_ | np.number) or score < 0 or score > 1:
        raise InputError(f"scorer.function gave {repr(score)[:60]}, and not a number from 0 to 1 or None. {KEPT}")
    return float(score)


def _study_of(judge: Judge, folder: Path, study: Study) -> Study:
    local = folder / Path(judge.model).expanduser()
    name = str(local.absolute()) if local.is_dir() and not judge.served else judge.model
    compute = study.compute.model_dump()
    compute["server"]["url"] = judge.url
    model = {"id": name, "revision": judge.revision, "dtype": judge.dtype}
    return load_study({"model": model, "served": {"kind": judge.served, "samples": 5}, "compute": compute})


def _judged(judge: Judge, backend: Backend, same_weights: bool, replies: pd.DataFrame, lexicon: Lexicon) -> np.ndarray:
    """The probability of Yes, read and stored as any other choice is."""
    poles = {"high": lexicon.high, "low": lexicon.low}
    items = [
        Item(
            Prompt(judge.question.format(question=row.question, reply=row.text, **poles), "", ("No", "Yes")),
            {"offer": row.reply},
        )
        for row in replies.itertuples()
    ]
    base = Task("judge", [[Reading("the judge", None, [Questions("choices", items)], {"adapter": "base"}, BASE_ROW)]])
    collector = Collector(backend, Plan(base, lambda depth: [], Metadata()), same_weights)
    advice = f"A judge must answer Yes or No, and not with a number: see scorer.judge.question. {KEPT}"
    try:
        collector.do([base])
    except NoAnswers as error:
        raise InputError(f"scorer: the judge {judge.model} scores nothing, since {error.found} {advice}") from None
    judged = collector.trials()
    scores, masses = (
        values.groupby(judged["choices"]["offer"]).mean().reindex(replies["reply"])
        for values in (judged["choices"]["choice"], judged.answer_mass("choices"))
    )
    if (unanswered := int((masses < LEAST_MASS).sum())) > len(masses) / 2:
        raise InputError(
            f"scorer: the judge {judge.model} left {unanswered} of {len(masses)} replies unscored. {advice}"
        )
    return np.asarray(scores.where(masses >= LEAST_MASS), float)
