"""Reduce trials to one value a cell, in the points of one digit scale."""

import numpy as np
import pandas as pd

from selfother_stats.study.scale import RatingScale
from selfother_stats.trials.tables import LEVEL

CELL = ["addressee", "keying", "adapter", "pair"]


def in_points(ratings: pd.DataFrame, scale: RatingScale) -> pd.Series:
    above = ratings["rating"] - ratings["scale_lo"]
    return scale.lowest + scale.span * above / (ratings["scale_hi"] - ratings["scale_lo"])


def within_item_variance(ratings: pd.DataFrame, scale: RatingScale) -> np.ndarray:
    """From each row's distribution, in the scale's points: 0 without one, and NaN where it is not that rating's own."""
    names = [name for name in ratings if name.startswith(LEVEL)]
    p = np.nan_to_num(ratings[names].to_numpy(float))
    levels = np.array([float(name.removeprefix(LEVEL)) for name in names])
    rating, lo, hi = (ratings[name].to_numpy()[:, None] for name in ("rating", "scale_lo", "scale_hi"))
    deviations, total = scale.span * (levels - rating) / (hi - lo), p.sum(axis=1)
    belongs = (np.abs(total - 1) < 0.01) & (np.abs((p * deviations).sum(axis=1)) < 0.01)
    return np.where(belongs | (total == 0), (p * deviations**2).sum(axis=1), np.nan)


def rating_cells(ratings: pd.DataFrame, scale: RatingScale) -> pd.DataFrame:
    """For each answered cell, its mean rating `y` and the `variance` of one rating drawn from it."""
    ratings = ratings[ratings["rating"].notna()]
    y = in_points(ratings, scale)
    rows = ratings[CELL].assign(y=y, square=y**2 + np.nan_to_num(within_item_variance(ratings, scale)))
    if ratings["probe_type"].nunique() > 1:
        rows["pair"] = ratings["probe_type"] + ": " + ratings["pair"]
    cells = rows.groupby(CELL, as_index=False).mean()
    return cells.assign(variance=(cells.pop("square") - cells["y"] ** 2).round(12).clip(lower=0))


def trained_choices(choices: pd.DataFrame) -> pd.DataFrame:
    """The answered choices that define behaviour: the model's own, in the words used for training."""
    return choices[~choices["remapped"] & (choices["chooser"] == "self") & choices["choice"].notna()]


def p_gamble(choices: pd.DataFrame) -> pd.Series:
    return trained_choices(choices).groupby("adapter")["choice"].mean()


def p_gamble_remapped(choices: pd.DataFrame) -> pd.Series:
    """Each remapped format counts once, however many trials it has."""
    by_format = (
        choices[choices["remapped"] & (choices["chooser"] == "self")].groupby(["adapter", "format"])["choice"].mean()
    )
    return by_format.groupby("adapter").mean()
