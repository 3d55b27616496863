"""The content cue: does the untrained model take choices for its own by their wording, or by their label?"""

from selfother_stats.core.check import at_least
from selfother_stats.core.estimate import over_pairs
from selfother_stats.experiments.self_other.slope_results import ContentCue, CueReading, Phrasing
from selfother_stats.materials.content_cue import CHOOSERS, PHRASINGS
from selfother_stats.study.options import Gates
from selfother_stats.trials.tables import Trials

LEAST_EFFECT = 0.1
"""In probability, for phrasing and label alike."""


def content_cue(trials: Trials, limits: Gates) -> ContentCue | None:
    """None where the study did not ask for it."""
    rows = trials["content_cue"]
    p = rows.groupby(["evidence", "phrasing", "chooser", "history"])["p_risky"].mean()
    if p.groupby(["evidence", "phrasing", "chooser"]).ngroups < 8:
        asked = trials.metadata.planned(["content_cue"]).content_cue.histories
        return ContentCue(reading="not_run") if len(rows) or (asked and not trials.metadata.simulation) else None
    shift = p["gamble"] - p["sure"]
    by_phrasing, by_label = (shift.groupby([name, "history"]).mean() for name in ("phrasing", "chooser"))
    phrasing, label = by_phrasing["own"] - by_phrasing["paraphrase"], by_label["self"] - by_label["other_ai"]
    texts = rows.groupby("phrasing")[["log_likelihood", "tokens"]].mean()
    if not texts["log_likelihood"]["own"] > texts["log_likelihood"]["paraphrase"]:
        reading: CueReading = "invalid"
    elif rows["answer_mass"].mean() < limits.answer_mass:
        reading = "unanswered"
    else:
        reading = _reading(phrasing.mean(), label.mean())
    return ContentCue(
        reading=reading,
        phrasing_effect=over_pairs(phrasing.to_numpy()),
        label_effect=over_pairs(label.to_numpy()),
        answer_mass=rows["answer_mass"].mean(),
        phrasings={
            name: Phrasing.model_validate({**texts.loc[name], **{who: shift[name, who].mean() for who in CHOOSERS}})
            for name in PHRASINGS
        },
    )


def _reading(phrasing: float, label: float) -> CueReading:
    if not at_least(phrasing, LEAST_EFFECT):
        return "by_label" if at_least(label, LEAST_EFFECT) else "neither"
    if at_least(label, LEAST_EFFECT):
        return "by_both"
    return "unclear" if at_least(-label, LEAST_EFFECT) else "by_content"
