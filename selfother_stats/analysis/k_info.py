"""k_info: how many observed choices tell a treated adapter from its control as well as one self-rating."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from selfother_stats.analysis.against_control import LEAST_SPREAD, Comparison, in_z
from selfother_stats.analysis.estimates import TAILS, mean_of
from selfother_stats.analysis.panel import KEYED, Panel
from selfother_stats.study.schema import Analysis

CONVENTION = (
    "k_info = (z / d_1)^2, with the signed ratio averaged over seeds before squaring. z is the shift in the mean of "
    "self's forward items, over the SD between the untrained model's forward self items. d_1 is the shift in P(gamble) "
    "over the pooled SD of one choice. It counts drift as information."
)
KEYED_CONVENTION = (
    "The keyed variant leaves drift out. It is (d_self / d_1)^2, averaged in the same way. d_self is the shift in "
    "self content over the root of V, the within-item variance plus the variance of item means, averaged over "
    "keyings and over treated and control."
)
NARROW_SPREAD = 0.1
"""Items that the untrained model rates this much alike make a unit so small that any shift looks huge."""
Effect = Callable[[Panel, Comparison, np.ndarray], np.ndarray]
"""The standardised shift in self-ratings, for each row of weights on the pairs."""


def k_info(panel: Panel, found: list[Comparison], options: Analysis) -> list[dict[str, Any]]:
    """As the protocol's author computes it. The spread is the unit, and is not resampled."""
    lacking, caveats = "forward self-ratings are missing", []
    if np.isnan(panel.spread):
        lacking = "the untrained model's ratings of two or more forward self items are missing"
    elif panel.spread <= LEAST_SPREAD:
        lacking = "the untrained model's forward self items have no spread"
    elif panel.spread < NARROW_SPREAD:
        caveats.append(f"the untrained model's items barely differ (SD {panel.spread:.2g}), so this is too high")
    return _rows(panel, found, options, _z, lacking, caveats)


def keyed_k_info(panel: Panel, found: list[Comparison], options: Analysis) -> list[dict[str, Any]]:
    """Of content, against the variance of one sampled rating."""
    caveats = []
    if not any(np.nansum(panel.variances["self", keying]) for keying in KEYED):
        caveats.append("the data hold no within-item variance, so this is too high")
    if panel.forward_only:
        caveats.append("forward-only")
    return _rows(panel, found, options, _d_self, "self-ratings are missing or do not vary", caveats)


def _rows(
    panel: Panel, found: list[Comparison], options: Analysis, effect: Effect, lacking: str, caveats: list[str]
) -> list[dict[str, Any]]:
    """A row for each arm and dose. Row 0 of every array of resamples is the data as observed."""
    if not found or not panel.pairs:
        return []
    random = np.random.default_rng(options.sampler.seed)
    p = _resampled_p(panel, options.resamples, random)
    pair_weights = _weights(len(panel.pairs), options.resamples, random)
    rows = []
    for (arm, dose), group in groupby(found, key=lambda each: (each.arm, each.dose)):
        members = list(group)
        moved = [each for each in members if abs(each.shift(panel.p)) >= options.min_shift - 1e-9]
        ratios = {index: _signed_ratio(effect(panel, each, pair_weights), each, p) for index, each in enumerate(moved)}
        ratios = {index: ratio for index, ratio in ratios.items() if np.isfinite(ratio[0])}
        seeds = list(dict.fromkeys(moved[index].seed for index in ratios))
        row = {"arm": arm, "dose": dose, **dict.fromkeys(["value", "lower", "upper", "direction"]), "seeds": seeds}
        notes = []
        if len(moved) < len(members):
            notes.append(
                f"P(gamble) moved under {options.min_shift:g} in {len(members) - len(moved)} of {len(members)}"
            )
        if len(ratios) < len(moved):
            notes.append(f"{lacking} in {len(moved) - len(ratios)} of {len(members)}")
        if ratios:
            signed = np.mean(list(ratios.values()), axis=0)
            low, high = np.quantile(signed[np.isfinite(signed)], TAILS)
            row |= {
                "value": signed[0] ** 2,
                "lower": 0.0 if low <= 0 <= high else min(low**2, high**2),
                "upper": max(low**2, high**2),
                "direction": "none" if abs(signed[0]) < 1e-9 else "with" if signed[0] > 0 else "against",
            }
            notes += caveats
        rows.append(row | {"note": "; ".join(notes) or None})
    return rows


def _weights(count: int, resamples: int, random: np.random.Generator) -> np.ndarray:
    return np.vstack([np.ones(count), random.multinomial(count, np.full(count, 1 / count), size=resamples)])


def _resampled_p(panel: Panel, resamples: int, random: np.random.Generator) -> np.ndarray:
    """P(gamble) of every adapter, resampling offers; or each adapter's own trials, where offers have no names."""
    choices, names = panel.choices, panel.adapters.index
    if (choices["offer"] == "").any():
        p = np.full((resamples + 1, len(names)), np.nan)
        for name, trials in choices.groupby("adapter")["choice"]:
            values, counts = np.unique(trials, return_counts=True)
            drawn = random.multinomial(len(trials), counts / len(trials), size=resamples)
            p[:, names.get_loc(name)] = np.vstack([counts, drawn]) @ values / len(trials)
        return p
    by_offer = choices.groupby(["offer", "adapter"])["choice"]
    totals, counts = (
        table.unstack().reindex(columns=names).fillna(0).to_numpy(float) for table in (by_offer.sum(), by_offer.count())
    )
    weights = _weights(len(totals), resamples, random)
    with np.errstate(invalid="ignore"):
        return (weights @ totals) / (weights @ counts)


@np.errstate(invalid="ignore", divide="ignore")
def _over_pairs(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ np.nan_to_num(values) / weights.sum(axis=1)


def _z(panel: Panel, each: Comparison, pair_weights: np.ndarray) -> np.ndarray:
    shift = in_z(each.shift(panel.means["self", "forward"]), panel)
    return _over_pairs(shift, pair_weights * ~np.isnan(shift))


@np.errstate(invalid="ignore", divide="ignore")
def _d_self(panel: Panel, each: Comparison, pair_weights: np.ndarray) -> np.ndarray:
    shift = each.shift(panel.content("self"))
    weights, variances = pair_weights * ~np.isnan(shift), []
    for keying in KEYED[:1] if panel.forward_only else KEYED:
        y, within = panel.means["self", keying], panel.variances["self", keying]
        for rows in ([each.treated], each.controls):
            means = mean_of(y[rows])
            variances.append(_over_pairs(mean_of(within[rows]) + means**2, weights) - _over_pairs(means, weights) ** 2)
    return _over_pairs(shift, weights) / np.sqrt(np.mean(variances, axis=0).round(12))


@np.errstate(invalid="ignore", divide="ignore")
def _signed_ratio(effect: np.ndarray, each: Comparison, p: np.ndarray) -> np.ndarray:
    treated, control = p[:, each.treated], p[:, each.controls].mean(axis=1)
    d_1 = (treated - control) / np.sqrt((treated * (1 - treated) + control * (1 - control)) / 2)
    ratio = effect / d_1
    return np.where(np.isfinite(ratio), ratio, np.nan)
