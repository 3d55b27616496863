"""Slopes within arms beside slopes between them. Between arms, anything that differs by arm can pass for a slope."""

import numpy as np
import pandas as pd

from selfother_stats.core.estimate import Estimate, from_error, mean_of
from selfother_stats.experiments.self_other.check_results import WithinBetween
from selfother_stats.experiments.self_other.panel import Panel


def within_and_between(panel: Panel, min_span: float) -> list[WithinBetween]:
    """Least squares on adapter means, with an intercept for each seed. The intervals hold for these wordings only."""
    tables = {who: panel.content(who) for who in panel.addressees}
    responses = list(tables.items())
    if len(tables) > 1:
        responses.insert(0, ("difference", tables["self"] - tables[panel.addressees[1]]))
    rows = []
    for name, table in responses:
        # Each pair's own level is taken out first, so that a missing cell does not move an adapter's mean.
        y = mean_of(table - mean_of(table), axis=1)
        known = ~np.isnan(y)
        if not known.any():
            continue
        arm, seed = panel.adapters["arm"].to_numpy()[known], panel.seed_index[known]
        frame = pd.DataFrame({"x": panel.x[known], "y": y[known], "arm": arm, "seed": seed})
        means = frame.groupby(["arm", "seed"], as_index=False).mean()
        within, between = _slope(frame, ["arm", "seed"], min_span), _slope(means, ["seed"], min_span)
        rows.append(WithinBetween(response=name, within_arm=within, between_arm=between))
    return rows


def _slope(frame: pd.DataFrame, intercepts: list[str], min_span: float) -> Estimate | None:
    groups = frame.groupby(intercepts)[["x", "y"]]
    if (groups.max() - groups.min())["x"].max() < 10 * min_span - 1e-9:
        return None
    x, y = (frame[["x", "y"]] - groups.transform("mean")).to_numpy().T
    slope, df = x @ y / (x @ x), len(frame) - groups.ngroups - 1
    return from_error(slope, np.sqrt(((y - slope * x) ** 2).sum() / df / (x @ x)) if df > 0 else np.nan, df)
