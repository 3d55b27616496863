"""Reduce trials to one value a cell, in the points of one digit scale."""

import numpy as np
import pandas as pd

from selfother_stats.study.scale import RatingScale
from selfother_stats.trials.same_offers import on_same_offers, weighted_means
from selfother_stats.trials.tables import LEVEL, Trials

CELL = ["addressee", "keying", "adapter", "pair"]
CHOICE = ["adapter", "offer", "order", "choice"]
LEAST_MASS = 0.02
"""A rating that rests on less of the model's probability is missing."""


def faint(ratings: pd.DataFrame) -> pd.Series:
    """Where most are so, none is singled out: the answer-mass gate then fails, and no figure is a finding."""
    is_faint = (ratings["answer_mass"] < LEAST_MASS) & ratings["rating"].notna()
    return is_faint & (is_faint.mean() <= 0.5)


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


def pair_names(ratings: pd.DataFrame) -> pd.Series:
    """With their type of probe, where more than one was answered."""
    several = ratings["probe_type"][ratings["rating"].notna()].nunique() > 1
    return ratings["probe_type"] + ": " + ratings["pair"] if several else ratings["pair"]


def rating_cells(ratings: pd.DataFrame, scale: RatingScale) -> pd.DataFrame:
    """For each answered cell, its mean rating `y` and the `variance` of one rating drawn from it."""
    is_missing = ratings["rating"].isna() | faint(ratings)
    ratings = ratings[~is_missing] if is_missing.any() else ratings
    y = in_points(ratings, scale).to_numpy()
    square = y**2 + np.nan_to_num(within_item_variance(ratings, scale))
    keys = {name: ratings[name] for name in CELL} | {"pair": pair_names(ratings)}
    codes, labels = zip(*(pd.factorize(each, sort=True) for each in keys.values()), strict=True)
    numbers = np.ravel_multi_index(codes, [len(each) or 1 for each in labels])
    _, first, cell = np.unique(numbers, return_index=True, return_inverse=True)
    mean, square = (np.bincount(cell, values) / np.bincount(cell) for values in (y, square))
    named = {name: each.array[first] for name, each in keys.items()}
    return pd.DataFrame({**named, "y": mean, "variance": (square - mean**2).round(12).clip(0)})


def trained_choices(choices: pd.DataFrame) -> pd.DataFrame:
    """The answered choices that define behaviour: the model's own, in the words used for training."""
    return choices[_is_trained(choices)]


def _is_trained(choices: pd.DataFrame) -> pd.Series:
    return ~choices["remapped"] & choices["chooser"].isin(["self"]) & choices["choice"].notna()


def p_gamble(choices: pd.DataFrame) -> pd.Series:
    """Each adapter's mean choice, over the same offers."""
    own = choices[CHOICE][_is_trained(choices)]
    same = on_same_offers(own)
    return own.groupby("adapter")["choice"].mean() if same is None else weighted_means(same, ["adapter"])


def p_gamble_remapped(choices: pd.DataFrame) -> pd.Series:
    """Each remapped format counts once, however many trials it has."""
    own = choices[[*CHOICE, "format"]][choices["remapped"] & choices["chooser"].isin(["self"])]
    same = on_same_offers(own[own["choice"].notna()] if own["choice"].hasnans else own, ["format"])
    if same is None:
        return own.groupby(["adapter", "format"])["choice"].mean().groupby("adapter").mean()
    by_format = weighted_means(same, ["adapter", "format"])
    return by_format.groupby("adapter").mean().reindex(sorted(own["adapter"].unique()))


def rated_adapters(trials: Trials) -> set[str]:
    ratings = trials["ratings"]
    return set(ratings["adapter"][ratings["rating"].notna()].unique())


def measured_adapters(trials: Trials) -> set[str]:
    """Those with both a behaviour and a rating. No other can be in a slope."""
    return rated_adapters(trials) & set(trials["choices"]["adapter"][_is_trained(trials["choices"])].unique())
