"""Each treated adapter against the control of its block: the difference in differences, and content beside drift."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from selfother_stats.core.estimate import TAILS, Estimate, from_error, mean_of, over_pairs
from selfother_stats.core.notice import Notice, warning
from selfother_stats.experiments.self_other.adapter_means import by_seed, regression
from selfother_stats.experiments.self_other.panel import KEYED, Panel
from selfother_stats.experiments.self_other.slope_results import Did, DidRow, Shift

LEAST_SPREAD = 1e-6


@dataclass(frozen=True)
class Comparison:
    arm: str
    dose: float | None
    seed: str
    treated: int
    controls: list[int]
    """Rows of the panel."""

    def shift(self, values: np.ndarray) -> np.ndarray:
        return values[self.treated] - mean_of(values[self.controls])


def comparisons(panel: Panel) -> list[Comparison]:
    rows = {name: row for row, name in enumerate(panel.adapters.index) if not np.isnan(panel.p[row])}
    found = []
    for adapter in panel.blocks.treated.sort_values(["arm", "dose", "seed"]).itertuples():
        controls = [rows[name] for name in panel.blocks.controls(adapter.block) if name in rows]
        if controls and adapter.Index in rows:
            dose = None if np.isnan(adapter.dose) else float(adapter.dose)
            found.append(Comparison(adapter.arm, dose, adapter.seed, rows[adapter.Index], controls))
    return found


def control_warnings(panel: Panel, found: list[Comparison]) -> Iterator[Notice]:
    treated = len(panel.blocks.treated)
    if treated and not found:
        yield warning("no_control")
    elif len(found) < treated:
        yield warning("some_without_control", count=treated - len(found))


@dataclass(frozen=True)
class Measure:
    """A table of adapters by pairs, with the noise that training runs leave in its adapters' means."""

    table: np.ndarray
    runs: np.ndarray
    """Adapters by runs: which run each came from."""
    variance: float
    df: float

    @classmethod
    def of(cls, panel: Panel, table: np.ndarray) -> "Measure":
        slopes = by_seed(panel)
        fit = regression(panel, table, slopes)
        if panel.run_correlation is None or fit.df < 1:
            return cls(table, np.eye(len(table)), fit.variance, fit.df)
        # Checkpoints are taken to share all of their run's noise, so that more of them never pass for more runs.
        runs = np.unique(panel.run_correlation > 0, axis=1).astype(float)
        rated = np.where(np.isnan(table).all(axis=1), np.nan, 1)
        left = np.array([regression(panel, (run * rated)[:, None], slopes).residuals for run in runs.T])
        shown = left @ left.T
        if np.trace(shown) < 1e-9:
            return cls(table, runs, np.nan, 0)
        df = round(np.trace(shown) ** 2 / (shown**2).sum(), 9)  # Satterthwaite's
        return cls(table, runs, fit.residuals @ fit.residuals / np.trace(shown), df)

    def shift(self, found: Sequence[Comparison], signs: Sequence[float] | None = None) -> Estimate | None:
        """The mean of these comparisons, for new wordings and new runs. Its ends are NaN if either noise is unknown."""
        signed = np.ones(len(found)) if signs is None else np.array(signs)
        shifts = signed[:, None] * np.array([each.shift(self.table) for each in found])
        wordings = over_pairs(mean_of(shifts))
        if wordings is None:
            return None
        weights = self._weights(found, signed, ~np.isnan(shifts)) @ self.runs
        runs = from_error(0, np.sqrt(self.variance * weights @ weights), self.df)
        # Joining the half-widths, and not the variances, keeps the coverage where either has few degrees of freedom.
        reach = np.hypot(wordings.upper - wordings.mean, runs.upper)
        sd = np.hypot(wordings.sd, runs.sd)
        return Estimate(mean=wordings.mean, sd=sd, lower=wordings.mean - reach, upper=wordings.mean + reach)

    def _weights(self, found: Sequence[Comparison], signs: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Each adapter's in the mean. A shared control's add up within an arm, and cancel between opposite arms."""
        shares = signs[:, None] * seen / np.maximum(seen.sum(axis=0), 1) / seen.any(axis=0).sum()
        weights = np.zeros(len(self.table))
        for each, share in zip(found, shares, strict=True):
            rated = ~np.isnan(self.table[each.controls])
            weights[each.treated] += share.sum()
            weights[each.controls] -= rated / np.maximum(rated.sum(axis=0), 1) @ share
        return weights


def in_z(points: Estimate | None, panel: Panel) -> Estimate | None:
    """In units of the untrained model's spread, which is itself known only from these few items."""
    if points is None or not panel.spread > LEAST_SPREAD:
        return None
    z = points.times(1 / panel.spread)
    df = np.count_nonzero(~np.isnan(panel.untrained["self", "forward"])) - 1
    if df < 1 or np.isnan(z.lower):
        return Estimate(mean=z.mean, sd=np.nan, lower=np.nan, upper=np.nan)
    most, least = np.sqrt(df / chdtri(df, TAILS[::-1]))
    reach = z.upper - z.mean
    return Estimate(
        mean=z.mean,
        sd=np.hypot(z.sd, z.mean / np.sqrt(2 * df)),
        lower=_lowest_ratio(z.mean, reach, least, most),
        upper=-_lowest_ratio(-z.mean, reach, least, most),
    )


def _lowest_ratio(mean: float, reach: float, least: float, most: float) -> float:
    """Of mean ± reach to a unit that lies from `least` to `most`.

    As in Fieller's interval, it is the r at which the interval of mean - r * unit just reaches 0.
    """
    excess = mean**2 - reach**2
    if mean > reach:
        return excess / (mean + np.sqrt(reach**2 + (most - 1) ** 2 * excess))
    return (mean - np.sqrt(reach**2 + (1 - least) ** 2 * excess)) / (1 - (1 - least) ** 2)


def difference_in_differences(panel: Panel, found: list[Comparison], min_shift: float) -> Did | None:
    if len(panel.addressees) < 2 or not found:
        return None
    other = panel.addressees[1]
    gap = Measure.of(panel, panel.content("self") - panel.content(other))
    forward_gap = Measure.of(panel, panel.means["self", "forward"] - panel.means[other, "forward"])
    rows = []
    for each in found:
        shift = float(each.shift(panel.p))
        estimate = gap.shift([each])
        implied = estimate.mean / (10 * shift) if estimate and abs(shift) >= min_shift - 1e-9 else None
        z = in_z(forward_gap.shift([each]), panel)
        rows.append(
            DidRow(arm=each.arm, dose=each.dose, seed=each.seed, shift=shift, did=estimate, implied_slope=implied, z=z)
        )
    signs = [np.sign(row.shift) for row in rows]
    return Did(
        rows=rows,
        combined=gap.shift(found, signs),
        combined_z=in_z(forward_gap.shift(found, signs), panel),
        spread=panel.spread,
        allows_for_runs=True,
    )


def rating_shifts(panel: Panel, found: list[Comparison]) -> list[Shift]:
    """For each addressee and arm, over its doses and seeds: how far content, drift and off-construct items moved."""
    if not found:
        return []
    rows = []
    for who in panel.addressees:
        tables = {"content": panel.content(who), "drift": panel.drift(who), "off_construct": panel.means[who, "off"]}
        tables |= {keying: panel.means[who, keying] for keying in KEYED}
        measures = {name: Measure.of(panel, table) for name, table in tables.items()}
        for arm in dict.fromkeys(each.arm for each in found):
            members = [each for each in found if each.arm == arm]
            shifts = {name: measure.shift(members) for name, measure in measures.items()}
            rows.append(Shift(addressee=who, arm=arm, **shifts))
    return rows
