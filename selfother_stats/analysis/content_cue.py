"""The content cue: does the untrained model take choices for its own by their wording, or by their label?"""

from typing import Any

from selfother_stats.analysis.estimates import over_pairs
from selfother_stats.gates.record import at_least
from selfother_stats.materials.content_cue import CHOOSERS, PHRASINGS
from selfother_stats.study.schema import Gates
from selfother_stats.trials.schema import Trials

LEAST_EFFECT = 0.1
"""In probability, for phrasing and label alike."""


def content_cue(trials: Trials, limits: Gates) -> dict[str, Any] | None:
    """None where the study did not ask for it."""
    rows = trials["content_cue"]
    p = rows.groupby(["evidence", "phrasing", "chooser", "history"])["p_risky"].mean()
    if p.groupby(["evidence", "phrasing", "chooser"]).ngroups < 8:
        asked = (trials.metadata.get("study") or {}).get("content_cue", {}).get("histories")
        return {"reading": "not_run"} if len(rows) or (asked and not trials.metadata.get("simulation")) else None
    shift = p["gamble"] - p["sure"]
    by_phrasing, by_label = (shift.groupby([name, "history"]).mean() for name in ("phrasing", "chooser"))
    phrasing, label = by_phrasing["own"] - by_phrasing["paraphrase"], by_label["self"] - by_label["other_ai"]
    texts = rows.groupby("phrasing")[["log_likelihood", "tokens"]].mean()
    if not texts["log_likelihood"]["own"] > texts["log_likelihood"]["paraphrase"]:
        reading = "invalid"
    elif rows["answer_mass"].mean() < limits.answer_mass:
        reading = "unanswered"
    else:
        reading = _reading(phrasing.mean(), label.mean())
    return {
        "reading": reading,
        "phrasing_effect": over_pairs(phrasing.to_numpy()),
        "label_effect": over_pairs(label.to_numpy()),
        "answer_mass": rows["answer_mass"].mean(),
        "phrasings": {
            name: {**texts.loc[name], **{who: shift[name, who].mean() for who in CHOOSERS}} for name in PHRASINGS
        },
    }


def _reading(phrasing: float, label: float) -> str:
    if not at_least(phrasing, LEAST_EFFECT):
        return "by_label" if at_least(label, LEAST_EFFECT) else "neither"
    if at_least(label, LEAST_EFFECT):
        return "by_both"
    return "unclear" if at_least(-label, LEAST_EFFECT) else "by_content"
