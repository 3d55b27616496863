"""Ratings that no evidence moves cannot show that training does not move them."""

from selfother_stats.core.check import at_least
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.rivals.rival import Case, Examined, untestable

LEAST_RESPONSE = 0.5
"""In points of content, between being told of opposite choices."""


def examine(case: Case) -> Examined:
    """On the strength of evidence that moves each addressee most."""
    cells = case.panel.anchored
    means = cells.groupby(["addressee", "strength", "keying", "evidence"])["y"].mean().unstack(["keying", "evidence"])
    if means.shape[1] < 4:
        return untestable(note("no_anchors"))
    forward, reverse = (means[keying, "gamble"] - means[keying, "sure"] for keying in ("forward", "reverse"))
    responses = ((forward - reverse) / 2).groupby("addressee").max().reindex(case.addressees)
    if responses.hasnans:
        return untestable(note("no_anchors"))
    own, other = responses
    moved = at_least(min(own, other), LEAST_RESPONSE)
    return Examined(note("anchor_shifts", own=own, other=other), status="ruled_out" if moved else "not_ruled_out")
