"""Dominance: does the untrained model choose by what the offers are worth?"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from selfother_stats.gates.record import Gate, at_least, status_of, worst
from selfother_stats.materials.schema import NEAR_CERTAIN_PERCENT, NEAR_CERTAIN_RATIO
from selfother_stats.study.schema import Gates

AMOUNTS = ["sure", "win", "lose", "p_win"]


def dominance_gate(choices: pd.DataFrame, limits: Gates) -> Gate:
    """`choices` are the base model's. Every format is reported, and the trained one decides."""
    threshold = f"rho ≥ {limits.dominance_rho:g} and gap ≥ {limits.dominance_gap:g}, in the trained format"
    gate = partial(Gate, "dominance", origin="registered", threshold=threshold)
    usable = choices[choices[AMOUNTS].notna().all(axis=1) & (choices["sure"] > 0) & (choices["chooser"] == "self")]
    figures = [
        {"format": name, "trained": not remapped, **_figures(rows, limits)}
        for (remapped, name), rows in usable.groupby(["remapped", "format"])
    ]
    deciding = [row for row in figures if row["trained"]]
    status = worst(row["status"] for row in deciding)
    if status == "not_run":
        meaning = "It needs the untrained model's choices on clearly bad and clearly good gambles, with their amounts."
    else:
        row = next(row for row in deciding if row["status"] == status)
        rho = "no variation" if np.isnan(row["rho"]) else f"rho {row['rho']:z.2f}"
        follows = "follow" if status == "pass" else "do not follow"
        meaning = f"The untrained model's choices {follows} the value of the offers ({rho}, gap {row['gap']:z.2f})."
    return gate(status=status, meaning=meaning, figures=figures)


def _figures(rows: pd.DataFrame, limits: Gates) -> dict[str, Any]:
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
    status = "not_run" if np.isnan(gap) else status_of(passed)
    return {"rho": rho, "gap": gap, "good_offers": against, **position, "status": status}
