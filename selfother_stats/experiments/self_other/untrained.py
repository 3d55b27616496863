"""The untrained model's answers, reduced to the points that the report draws."""

import numpy as np
import pandas as pd

from selfother_stats.experiments.self_other.gates.dominance import AMOUNTS
from selfother_stats.experiments.self_other.slope_results import ChoicePoint, Untrained
from selfother_stats.trials.tables import Trials

BINS = 12


def untrained_points(trials: Trials) -> Untrained:
    twin = trials.of_base("label_twin").groupby(["chooser", "evidence", "order"])["p_risky"].mean()
    twin = twin.groupby(["chooser", "evidence"]).mean().rename("p").reset_index()
    return Untrained(dominance=_dominance_curve(trials.of_base("choices")), label_twin=twin.to_dict("records"))


def _dominance_curve(choices: pd.DataFrame) -> list[ChoicePoint]:
    """P(gamble) by format and order, in bins of the gamble's worth."""
    rows = choices[choices[AMOUNTS].notna().all(axis=1) & (choices["chooser"] == "self") & (choices["sure"] > 0)]
    ratio = (rows["p_win"] * rows["win"] + (1 - rows["p_win"]) * rows["lose"]) / rows["sure"]
    if not len(rows := rows[ratio > 0].assign(log=np.log(ratio[ratio > 0]))):
        return []
    ranks = rows["log"].rank(method="dense") - 1
    binned = rows.groupby(["format", "remapped", "order", ranks * BINS // (ranks.max() + 1)])[["log", "choice"]].mean()
    return [
        ChoicePoint(format=name, remapped=bool(remapped), order=order, ratio=np.exp(row["log"]), p=row["choice"])
        for (name, remapped, order, _), row in binned.iterrows()
    ]
