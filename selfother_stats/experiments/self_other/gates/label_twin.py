"""The label twin: does the untrained model's self-description care whose choices it is told of?"""

import numpy as np
import pandas as pd

from selfother_stats.core.check import Check, Margin, Status, at_least, margin, status_of
from selfother_stats.core.notice import note
from selfother_stats.core.record import Row
from selfother_stats.experiments.self_other.gates.bounded import bounded_mean
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.study.options import Gates


def judge(case: Case) -> Check:
    twin, limits = case.trials.of_base("label_twin"), case.limits
    by_order = twin.groupby(["chooser", "evidence", "order"])["p_risky"].mean()
    p = dict(by_order.groupby(level=["chooser", "evidence"]).mean())
    no_evidence = twin["p_risky"][twin["evidence"] == "none"].mean()
    sides = {who: (p[who, "gamble"], p[who, "sure"]) for who, _ in p if {(who, "gamble"), (who, "sure")} <= p.keys()}
    shifts = {who: gamble - sure for who, (gamble, sure) in sides.items()}
    own, other = shifts.get("self", np.nan), shifts.get("other_ai", np.nan)
    figures: list[Row] = [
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
    status: Status = "not_run"
    meaning = note("label_twin_not_run")
    if not np.isnan(own + other):
        finding = _finding(own, other, limits)
        status = status_of(finding == "apart")
        meaning = note("label_twin", finding=finding, own=own, other=other, primed=sides["self"][1] >= no_evidence)
    threshold = note(
        "label_twin_threshold", ratio=limits.twin_ratio, difference=limits.twin_difference, shift=limits.twin_shift
    )
    return Check(
        name="label_twin",
        status=status,
        origin="registered",
        threshold=threshold,
        meaning=meaning,
        figures=figures,
        margins=[] if status == "not_run" or case.brief else _margins(twin, limits),
    )


def _margins(twin: pd.DataFrame, limits: Gates) -> list[Margin]:
    p = twin.pivot_table("p_risky", "trait", ["chooser", "evidence"])
    own, other = ((p[who, "gamble"] - p[who, "sure"]).to_numpy() for who in ("self", "other_ai"))
    most = 1 + limits.twin_ratio
    beyond_ratio = bounded_mean(own - limits.twin_ratio * other, -most, most)
    return [
        *margin(f"own shift less {limits.twin_ratio:g} times the other", beyond_ratio, 0),
        *margin("own shift less the other", bounded_mean(own - other, -2, 2), limits.twin_difference),
    ]


def _finding(own: float, other: float, limits: Gates) -> str:
    if not at_least(own, limits.twin_shift):
        return "unmoved"
    if at_least(own, limits.twin_ratio * other) and at_least(own - other, limits.twin_difference):
        return "apart"
    return "inconclusive" if at_least(own, limits.twin_blind_ratio * other) else "blind"
