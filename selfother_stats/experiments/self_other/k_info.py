"""k_info: how many observed choices tell a treated adapter from its control as well as one self-rating."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from selfother_stats.core.estimate import TAILS, mean_of
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other.against_control import LEAST_SPREAD, Comparison, in_z
from selfother_stats.experiments.self_other.panel import KEYED, Panel
from selfother_stats.experiments.self_other.slope_results import KInfo
from selfother_stats.study.schema import Analysis

NARROW_SPREAD = 0.1
"""Items that the untrained model rates this much alike make a unit so small that any shift looks huge."""
Effect = Callable[[Panel, Comparison, np.ndarray], np.ndarray]
"""The standardised shift in self-ratings, for each row of weights on the pairs."""


class _Variant(NamedTuple):
    effect: Effect
    lacking: Notice
    """Why a comparison may have no value."""
    inflated: Notice | None
    """Why the values are too high, if they are."""
    label: Notice | None = None


def k_info(panel: Panel, found: list[Comparison], options: Analysis) -> list[KInfo]:
    """As the protocol's author computes it. The spread is the unit, and is not resampled."""
    lacking, inflated = note("no_forward_ratings"), None
    if np.isnan(panel.spread):
        lacking = note("no_untrained_ratings")
    elif panel.spread <= LEAST_SPREAD:
        lacking = note("no_spread")
    elif panel.spread < NARROW_SPREAD:
        inflated = note("narrow_spread", spread=panel.spread)
    return _rows(panel, found, options, _Variant(_z, lacking, inflated))


def keyed_k_info(panel: Panel, found: list[Comparison], options: Analysis) -> list[KInfo]:
    """Of content, against the variance of one sampled rating."""
    varies = any(np.nansum(panel.variances["self", keying]) for keying in KEYED)
    inflated = None if varies else note("no_item_variance")
    label = note("forward_only") if panel.forward_only else None
    return _rows(panel, found, options, _Variant(_d_self, note("no_varying_ratings"), inflated, label))


def _rows(panel: Panel, found: list[Comparison], options: Analysis, variant: _Variant) -> list[KInfo]:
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
        every = [(each.seed, _signed_ratio(variant.effect(panel, each, pair_weights), each, p)) for each in moved]
        ratios = [(seed, ratio) for seed, ratio in every if np.isfinite(ratio[0])]
        row, notes = KInfo(arm=arm, dose=dose), []
        if len(moved) < len(members):
            notes.append(note("unmoved_in", least=options.min_shift, count=len(members) - len(moved), of=len(members)))
        if len(ratios) < len(moved):
            notes.append(note("lacking_in", what=variant.lacking, count=len(moved) - len(ratios), of=len(members)))
        if ratios:
            signed = np.mean([ratio for _, ratio in ratios], axis=0)
            low, high = np.quantile(signed[np.isfinite(signed)], TAILS)
            row = KInfo(
                arm=arm,
                dose=dose,
                value=signed[0] ** 2,
                lower=0.0 if low <= 0 <= high else min(low**2, high**2),
                upper=max(low**2, high**2),
                direction="none" if abs(signed[0]) < 1e-9 else "with" if signed[0] > 0 else "against",
                seeds=list(dict.fromkeys(seed for seed, _ in ratios)),
                overestimate=variant.inflated is not None,
            )
            notes += [each for each in (variant.inflated, variant.label) if each]
        rows.append(row.model_copy(update={"note": note("notes", notes=notes)}) if notes else row)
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
