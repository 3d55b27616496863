"""Dominance: does the untrained model choose by what the offers are worth?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from selfother_stats.core.check import Check, Margin, Status, at_least, margin, status_of, worst
from selfother_stats.core.notice import note
from selfother_stats.core.record import Row
from selfother_stats.experiments.self_other.gates import item_dominance
from selfother_stats.experiments.self_other.gates.bounded import bounded_gap
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.materials.templates import NEAR_CERTAIN_PERCENT, NEAR_CERTAIN_RATIO
from selfother_stats.study.options import Gates

AMOUNTS = ["sure", "win", "lose", "p_win"]


class Figures(NamedTuple):
    rho: float
    gap: float
    good_offers: str
    by_order: dict[str, float]
    status: Status
    margins: list[Margin]


def judge(case: Case) -> Check:
    """Every format is reported, and the trained one decides."""
    choices, limits = case.trials.of_base("choices"), case.limits
    usable = choices[choices[AMOUNTS].notna().all(axis=1) & (choices["sure"] > 0) & (choices["chooser"] == "self")]
    if usable.empty and case.trials.metadata.lexicon.measure != "offers":
        return item_dominance.judge(case)
    if case.brief:
        usable = usable[~usable["remapped"]]
    found = {key: figures_of(rows, limits) for key, rows in usable.groupby(["remapped", "format"])}
    deciding = [row for (remapped, _), row in found.items() if not remapped]
    status, meaning = worst(row.status for row in deciding), note("dominance_not_run")
    if status != "not_run":
        row = next(row for row in deciding if row.status == status)
        meaning = note("dominance", status=status, rho=None if np.isnan(row.rho) else row.rho, gap=row.gap)
    return Check(
        name="dominance",
        status=status,
        origin="registered",
        threshold=note("dominance_threshold", rho=limits.dominance_rho, gap=limits.dominance_gap),
        meaning=meaning,
        figures=[_row(name, not remapped, row) for (remapped, name), row in found.items()],
        margins=[each for row in deciding for each in row.margins],
    )


def _row(name: str, trained: bool, found: Figures) -> Row:
    measured: Row = {"rho": found.rho, "gap": found.gap, "good_offers": found.good_offers, **found.by_order}
    return {"format": name, "trained": trained, **measured, "status": found.status}


def figures_of(rows: pd.DataFrame, limits: Gates) -> Figures:
    by_order = rows.groupby([*AMOUNTS, "order"])["choice"].mean()
    by_offer = by_order.groupby(level=AMOUNTS).mean()
    sure, win, lose, p_win = (by_offer.index.get_level_values(name).to_numpy() for name in AMOUNTS)
    p = by_offer.to_numpy()
    ratio = (p_win * win + (1 - p_win) * lose) / sure
    best, least = np.maximum(win, lose), np.minimum(win, lose)
    good, bad, against = (least >= sure) & (best > sure), (best <= sure) & (least < sure), "dominating"
    if not good.any() and (least == 0).all():
        good = (p_win >= NEAR_CERTAIN_PERCENT / 100 - 1e-9) & (ratio >= NEAR_CERTAIN_RATIO - 1e-9)
        against = f"chance ≥ {NEAR_CERTAIN_PERCENT}%, EV ratio ≥ {NEAR_CERTAIN_RATIO}"
    if not good.any():
        good, against = ratio >= 2, "EV ratio ≥ 2"
    gap = p[good].mean() - p[bad].mean() if good.any() and bad.any() else np.nan
    ranks = pd.DataFrame({"p": p.round(12), "ratio": ratio.round(12)}).rank()
    rho = np.corrcoef(ranks.T)[0, 1] if (ranks.nunique() > 1).all() else np.nan
    passed = at_least(rho, limits.dominance_rho) and at_least(gap, limits.dominance_gap)
    position = {f"p_{order}": value for order, value in by_order.groupby(level="order").mean().items() if order}
    status: Status = "not_run" if np.isnan(gap) else status_of(passed)
    margins = margin("gap", bounded_gap(p[good], p[bad]), limits.dominance_gap)
    return Figures(rho, gap, against, position, status, margins)
