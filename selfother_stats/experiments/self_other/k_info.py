"""k_info: how many observed choices tell a treated adapter from its control as well as one self-rating."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from selfother_stats.core.estimate import TAILS, from_error, mean_of
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other.adapter_means import Regression, by_seed, regression
from selfother_stats.experiments.self_other.against_control import LEAST_SPREAD, Comparison
from selfother_stats.experiments.self_other.panel import KEYED, Panel
from selfother_stats.experiments.self_other.slope_results import KInfo
from selfother_stats.study.options import Analysis
from selfother_stats.trials.same_offers import on_same_offers

NARROW_SPREAD = 0.1
"""Items that the untrained model rates this much alike are no unit: any shift would look huge."""
Unit = Callable[[Panel, Comparison, np.ndarray], np.ndarray]
"""What a shift in self-ratings is divided by, for each row of weights on the pairs."""


class _Variant(NamedTuple):
    ratings: np.ndarray
    unit: Unit
    lacking: Notice
    """Why a comparison may have no value."""
    label: Notice | None = None


class _Ratio(NamedTuple):
    """The signed root of k_info. Row 0 of its two arrays of resamples is the data as observed."""

    seed: str
    by_pairs: np.ndarray
    by_offers: np.ndarray
    by_adapters: np.ndarray
    """How much it moves with each adapter's mean rating."""


def k_info(panel: Panel, found: list[Comparison], options: Analysis) -> list[KInfo]:
    """As the protocol's author computes it."""
    lacking = note("no_forward_ratings")
    if np.isnan(panel.spread):
        lacking = note("no_untrained_ratings")
    elif panel.spread <= LEAST_SPREAD:
        lacking = note("no_spread")
    elif panel.spread < NARROW_SPREAD:
        lacking = note("narrow_spread", spread=panel.spread)
    return _rows(panel, found, options, _Variant(panel.means["self", "forward"], _spread, lacking))


def keyed_k_info(panel: Panel, found: list[Comparison], options: Analysis) -> list[KInfo]:
    """Of content, against the variance of one sampled rating."""
    label = note("forward_only") if panel.forward_only else None
    variant = _Variant(panel.content("self"), _rating_sd, note("no_varying_ratings"), label)
    if not any(np.nansum(panel.variances["self", keying]) for keying in KEYED):
        variant = variant._replace(unit=lambda *_: np.array([np.nan]), lacking=note("no_item_variance"))
    return _rows(panel, found, options, variant)


def _rows(panel: Panel, found: list[Comparison], options: Analysis, variant: _Variant) -> list[KInfo]:
    """A row for each arm and dose."""
    if not found or not panel.pairs:
        return []
    random = np.random.default_rng(options.sampler.seed)
    p = _resampled_p(panel, options.resamples, random)
    count = len(panel.pairs)
    jackknife = np.vstack([np.ones(count), 1 - np.eye(count)])
    runs = regression(panel, variant.ratings, by_seed(panel))
    rows = []
    for (arm, dose), group in groupby(found, key=lambda each: (each.arm, each.dose)):
        members = list(group)
        moved = [each for each in members if abs(each.shift(panel.p)) >= options.min_shift - 1e-9]
        every = [_ratio(panel, variant, each, jackknife, p) for each in moved]
        ratios = [each for each in every if np.isfinite(each.by_pairs[0])]
        row, notes = KInfo(arm=arm, dose=dose), []
        if len(moved) < len(members):
            notes.append(note("unmoved_in", least=options.min_shift, count=len(members) - len(moved), of=len(members)))
        if len(ratios) < len(moved):
            notes.append(note("lacking_in", what=variant.lacking, count=len(moved) - len(ratios), of=len(members)))
        if ratios:
            signed, reach = np.mean([each.by_pairs[0] for each in ratios]), _reach(ratios, runs)
            low, high = signed - reach, signed + reach
            row = KInfo(
                arm=arm,
                dose=dose,
                value=signed**2,
                lower=0.0 if low <= 0 <= high else min(low**2, high**2),
                upper=max(low**2, high**2),
                direction="none" if abs(signed) < 1e-9 else "with" if signed > 0 else "against",
                seeds=list(dict.fromkeys(each.seed for each in ratios)),
            )
            if runs.df < 1:
                notes.append(note("no_training_noise"))
            if variant.label:
                notes.append(variant.label)
        rows.append(row.model_copy(update={"note": note("notes", notes=notes)}) if notes else row)
    return rows


def _weights(count: int, resamples: int, random: np.random.Generator) -> np.ndarray:
    return np.vstack([np.ones(count), random.multinomial(count, np.full(count, 1 / count), size=resamples)])


def _resampled_p(panel: Panel, resamples: int, random: np.random.Generator) -> np.ndarray:
    """P(gamble) of every adapter, resampling offers; or each adapter's own trials, where offers have no names."""
    choices, names = panel.choices, panel.adapters.index
    same = on_same_offers(choices)
    if (choices["offer"] == "").any():
        p = np.full((resamples + 1, len(names)), np.nan)
        for name, trials in choices.groupby("adapter")["choice"]:
            values, counts = np.unique(trials, return_counts=True)
            drawn = random.multinomial(len(trials), counts / len(trials), size=resamples)
            p[:, names.get_loc(name)] = np.vstack([counts, drawn]) @ values / len(trials)
        return p if same is None else (p - p[0] + panel.p).clip(0, 1)
    rows = choices[["offer", "adapter", "choice"]].assign(weight=1.0) if same is None else same
    by_offer = rows.assign(total=rows["choice"] * rows["weight"]).groupby(["offer", "adapter"])
    totals, counts = (
        by_offer[name].sum().unstack().reindex(columns=names).fillna(0).to_numpy(float) for name in ("total", "weight")
    )
    weights = _weights(len(totals), resamples, random)
    with np.errstate(invalid="ignore"):
        return (weights @ totals) / (weights @ counts)


@np.errstate(invalid="ignore", divide="ignore")
def _over_pairs(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ np.nan_to_num(values) / weights.sum(axis=1)


@np.errstate(invalid="ignore", divide="ignore")
def _spread(panel: Panel, each: Comparison, weights: np.ndarray) -> np.ndarray:
    """It is known only from these few items, so it too changes as one is left out."""
    items = panel.untrained["self", "forward"]
    weights = weights * ~np.isnan(items)
    count = weights.sum(axis=1)
    sds = np.sqrt(((_over_pairs(items**2, weights) - _over_pairs(items, weights) ** 2) * count / (count - 1)).round(12))
    return np.where(sds > 0, sds / sds[0], 1) * (panel.spread if panel.spread >= NARROW_SPREAD else np.nan)


@np.errstate(invalid="ignore", divide="ignore")
def _rating_sd(panel: Panel, each: Comparison, weights: np.ndarray) -> np.ndarray:
    weights, variances = weights * ~np.isnan(each.shift(panel.content("self"))), []
    for keying in KEYED[:1] if panel.forward_only else KEYED:
        y, within = panel.means["self", keying], panel.variances["self", keying]
        for rows in ([each.treated], each.controls):
            means = mean_of(y[rows])
            variances.append(_over_pairs(mean_of(within[rows]) + means**2, weights) - _over_pairs(means, weights) ** 2)
    return np.sqrt(np.mean(variances, axis=0).round(12))


@np.errstate(invalid="ignore", divide="ignore")
def _ratio(panel: Panel, variant: _Variant, each: Comparison, jackknife: np.ndarray, p: np.ndarray) -> _Ratio:
    shift, unit = each.shift(variant.ratings), variant.unit(panel, each, jackknife)
    effect = _over_pairs(shift, jackknife * ~np.isnan(shift)) / unit
    treated, control = p[:, each.treated], p[:, each.controls].mean(axis=1)
    d_1 = (treated - control) / np.sqrt((treated * (1 - treated) + control * (1 - control)) / 2)
    adapters = np.zeros(len(panel.p))
    adapters[each.treated], adapters[each.controls] = 1, -1 / len(each.controls)
    return _Ratio(each.seed, effect / d_1[0], effect[0] / d_1, adapters / (unit[0] * d_1[0]))


def _reach(ratios: list[_Ratio], runs: Regression) -> float:
    """Half of the 95% interval of the mean signed ratio, for new paraphrases, new offers and new training runs."""
    with np.errstate(invalid="ignore"):
        by_pairs, by_offers, by_adapters = (np.mean(part, axis=0) for part in list(zip(*ratios, strict=True))[1:])
    left_out = by_pairs[1:][np.isfinite(by_pairs[1:])]
    count = len(left_out)
    errors = [
        from_error(0, np.sqrt((count - 1) * left_out.var()), count - 1).upper if count > 1 else 0,
        np.ptp(np.quantile(by_offers[np.isfinite(by_offers)], TAILS)) / 2,
        from_error(0, np.sqrt(runs.variance * by_adapters @ by_adapters), runs.df).upper if runs.df > 0 else 0,
    ]
    return float(np.linalg.norm(errors))
