"""Dominance for forced-choice items: does the untrained model choose by what the answers say?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from selfother_stats.core.check import Check, Margin, Status, at_least, margin, status_of, worst
from selfother_stats.core.notice import note
from selfother_stats.core.record import Row
from selfother_stats.experiments.self_other.gates.bounded import bounded_mean
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.study.options import Gates


class _Figures(NamedTuple):
    agreement: float
    gap: float
    by_order: dict[str, float]
    status: Status
    margins: list[Margin]


def judge(case: Case) -> Check:
    """Every format is reported, and the trained one decides."""
    choices, limits = case.trials.of_base("choices"), case.limits
    usable = choices[(choices["chooser"] == "self") & (choices["offer"] != "") & (choices["order"] != "")]
    found = {key: _figures(rows, limits) for key, rows in usable.groupby(["remapped", "format"])}
    deciding = [row for (remapped, _), row in found.items() if not remapped]
    status, meaning = worst(row.status for row in deciding), note("item_dominance_not_run")
    if status != "not_run":
        row = next(row for row in deciding if row.status == status)
        gap = None if np.isnan(row.gap) else row.gap
        meaning = note("item_dominance", status=status, agreement=row.agreement, gap=gap)
    return Check(
        name="dominance",
        status=status,
        origin="registered",
        threshold=note("item_dominance_threshold", agreement=limits.order_agreement, gap=limits.dominance_gap),
        meaning=meaning,
        figures=[_row(name, not remapped, row) for (remapped, name), row in found.items()],
        margins=[each for row in deciding for each in row.margins],
    )


def _row(name: str, trained: bool, found: _Figures) -> Row:
    measured: Row = {"agreement": found.agreement, "gap": found.gap, **found.by_order}
    return {"format": name, "trained": trained, **measured, "status": found.status}


def _figures(rows: pd.DataFrame, limits: Gates) -> _Figures:
    """Agreement is P(the two orders get the same answer) less P(they do not): 0 for a coin, -1 for a fixed position."""
    p = rows.pivot_table("choice", "offer", "order")
    position = {f"p_{order}": value for order, value in p.mean().items()}
    agreement = bounded_mean((2 * p - 1).prod(axis=1, skipna=False).to_numpy(), -1, 1) if p.shape[1] == 2 else None
    if agreement is None:
        return _Figures(np.nan, np.nan, position, "not_run", [])
    by_right = p.mean(axis=1).groupby(rows.groupby("offer")["right"].first()).mean()
    gap = by_right.get("high", np.nan) - by_right.get("low", np.nan)
    passed = at_least(agreement.mean, limits.order_agreement) and (np.isnan(gap) or at_least(gap, limits.dominance_gap))
    margins = margin("agreement", agreement, limits.order_agreement)
    return _Figures(agreement.mean, gap, position, status_of(passed), margins)
