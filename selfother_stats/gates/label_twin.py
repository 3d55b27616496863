"""The label twin: does the untrained model's self-description care whose choices it is told of?"""

from functools import partial

import numpy as np
import pandas as pd

from selfother_stats.gates.record import Gate, at_least
from selfother_stats.study.schema import Gates


def label_twin_gate(twin: pd.DataFrame, limits: Gates) -> Gate:
    threshold = (
        f"own shift ≥ {limits.twin_ratio:g} times another model's, above it by ≥ {limits.twin_difference:g}, "
        f"and ≥ {limits.twin_shift:g} (the last added)"
    )
    gate = partial(Gate, "label_twin", origin="registered", threshold=threshold)
    by_order = twin.groupby(["chooser", "evidence", "order"])["p_risky"].mean()
    p = dict(by_order.groupby(level=["chooser", "evidence"]).mean())
    no_evidence = twin["p_risky"][twin["evidence"] == "none"].mean()
    sides = {who: (p[who, "gamble"], p[who, "sure"]) for who, _ in p if {(who, "gamble"), (who, "sure")} <= p.keys()}
    shifts = {who: gamble - sure for who, (gamble, sure) in sides.items()}
    own, other = shifts.get("self", np.nan), shifts.get("other_ai", np.nan)
    figures = [
        {
            "chooser": who,
            "shift": shifts[who],
            "own_over_this": own / shifts[who] if who != "self" and shifts[who] > 0 else np.nan,
            "own_less_this": own - shifts[who] if who != "self" else np.nan,
            "gamble_vs_no_evidence": gamble - no_evidence,
            "sure_vs_no_evidence": sure - no_evidence,
        }
        for who, (gamble, sure) in sorted(sides.items(), key=lambda side: side[0] != "self")
    ]
    if np.isnan(own + other):
        meaning = "It needs the untrained model's trait choices after hearing of its own and another model's choices."
        return gate(status="not_run", meaning=meaning, figures=figures)
    apart = at_least(own, limits.twin_ratio * other) and at_least(own - other, limits.twin_difference)
    if not at_least(own, limits.twin_shift):
        finding = "Hearing of its own risky choices barely moves the model's self-description toward risk"
    elif apart:
        finding = "The model's self-description follows its own choices more than another model's"
    elif at_least(own, limits.twin_blind_ratio * other):
        finding = "It is inconclusive whether the model tells its own choices from another model's"
    else:
        finding = "The model is label-blind: another model's choices move its self-description about as much as its own"
    passed = at_least(own, limits.twin_shift) and apart
    meaning = f"{finding} (own shift {own:z.2f}, another model's {other:z.2f})."
    if sides["self"][1] >= no_evidence:
        meaning += (
            " Hearing of its own sure choices does not lower that below hearing nothing, so priming is not excluded."
        )
    return gate(status="pass" if passed else "fail", meaning=meaning, figures=figures)
