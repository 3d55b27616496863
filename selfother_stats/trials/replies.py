"""Free replies in the trials: their texts, their scores, and how far those agree with the user's own labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from selfother_stats.core.files import digest
from selfother_stats.core.notice import Notice, headline
from selfother_stats.core.record import Row
from selfother_stats.trials.metadata import Scoring
from selfother_stats.trials.tables import Trials

RESAMPLES = 4000


def reply_row(prompt: str, text: str) -> Row:
    """Its id begins with a letter, so that no spreadsheet takes it for a number."""
    return {"reply": f"r{digest([prompt, text])[:15]}", "prompt": prompt, "text": text.replace("\0", "")}


def with_questions(trials: Trials) -> pd.DataFrame:
    replies = trials["replies"]
    return replies.assign(question=replies["prompt"].map(trials["prompts"].set_index("prompt")["text"]))


def with_scores(trials: Trials, scores: np.ndarray, scoring: Scoring, hash_under: Callable[[int], str]) -> Trials:
    """`scores` has one for each row of the replies. A registration then knows which scorer was really used."""
    choices, metadata = trials["choices"], trials.metadata.updated(scoring=scoring)
    scored = choices["reply"].map(pd.Series(scores, trials["replies"]["reply"]))
    free = choices["reply"] != ""
    choices = choices.assign(choice=choices["choice"].mask(free, scored), answer_mass=choices["answer_mass"].mask(free))
    if (attached := metadata.registration) and attached.materials:
        materials = attached.materials | {"scoring rules": hash_under(attached.hash_version)}
        metadata = metadata.updated(registration=attached.model_copy(update={"materials": materials}))
    return replace(trials, tables={**trials.tables, "choices": choices}, metadata=metadata)


def scoring_notices(trials: Trials) -> list[Notice]:
    if not (scoring := trials.metadata.scoring):
        return []
    scores = trials["choices"].groupby("reply")["choice"].first()
    both = pd.DataFrame({"label": trials["replies"].set_index("reply")["label"], "score": scores}).dropna() >= 0.5
    notices = [headline("scored", kind=scoring.kind, name=scoring.name, checked=len(both) > 0)]
    if len(both):
        cells = np.bincount(2 * both["label"].to_numpy(int) + both["score"].to_numpy(int), minlength=4)
        # Half a reply in each cell keeps the interval open where all agree.
        lower, upper = np.quantile(_kappa(np.random.default_rng(0).dirichlet(cells + 0.5, RESAMPLES)), [0.025, 0.975])
        kappa = _kappa(cells / cells.sum()) if max(cells[0], cells[3]) < cells.sum() else None
        counts = {"agreed": cells[0] + cells[3], "total": cells.sum(), "missed": cells[2], "false": cells[1]}
        notices.append(headline("agreement", counts=counts, kappa=kappa, lower=lower, upper=upper))
    return notices


def _kappa(cells: np.ndarray) -> np.ndarray:
    """Cohen's, from the shares of both low, only the score high, only the label high, and both high."""
    labelled, scored = cells[..., 2] + cells[..., 3], cells[..., 1] + cells[..., 3]
    chance = labelled * scored + (1 - labelled) * (1 - scored)
    return (cells[..., 0] + cells[..., 3] - chance) / (1 - chance)
