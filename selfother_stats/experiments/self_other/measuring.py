"""Fit the measurement model to some of a panel's addressees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from selfother_stats.core.estimate import TAILS, mean_of
from selfother_stats.experiments.self_other.panel import KEYED, Panel
from selfother_stats.models import measurement
from selfother_stats.models.sampling import Settings

KEYS = {"forward": 1, "reverse": -1, "off": 0}
NEAR_THE_END, LEAST_SPREAD = 0.4, 0.1
STOPPING_LEVEL = 0.99
"""Of the intervals that decide a study whose seeds are added until it is decided."""


class _Rows(NamedTuple):
    y: np.ndarray
    addressee: int
    key: int
    item: np.ndarray
    adapter: np.ndarray | int
    told: np.ndarray | int = 0
    telling: np.ndarray | int = 0
    answered: np.ndarray | float = 1.0


@dataclass(frozen=True)
class Measurement:
    panel: Panel
    addressees: tuple[str, ...]
    model: measurement.Measured

    def deciding_slopes(self, log_ratio: float = 0.0) -> np.ndarray:
        """Of attitudes, by draw, addressee and seed. Looking after each seed is paid for by wider intervals."""
        slopes = np.concatenate(self.model.slopes(log_ratio))
        if not (self.panel.design and self.panel.design.least_seeds):
            return slopes
        mean = slopes.mean(axis=0)
        return mean + (slopes - mean) * ndtri((1 + STOPPING_LEVEL) / 2) / ndtri(TAILS[1])

    @property
    def converged(self) -> bool:
        return bool(self.model.sampled.diagnostics["converged"])

    @cached_property
    def corrected_panel(self) -> Panel:
        """With these addressees' ratings as they would be without the distortions."""
        rows, means = self.model.ratings, dict(self.panel.means)
        for at, who in enumerate(self.addressees):
            for keying in KEYED:
                own = (rows.addressee == at) & (rows.key == KEYS[keying]) & (rows.adapter >= 0)
                table = np.full_like(means[who, keying], np.nan)
                table[rows.adapter[own], rows.item[own]] = self.model.attitudes[own] + self.panel.scale.middle
                means[who, keying] = table
        return replace(self.panel, means=means)


def measure(
    panel: Panel, addressees: tuple[str, ...], priors: measurement.Priors, settings: Settings, corrected: bool
) -> Measurement:
    """`corrected` allows for adapters that share a run, and for the noise in sampled choices."""
    model = measurement.fit(_ratings(panel, addressees), _adapters(panel, corrected), priors, settings)
    return Measurement(panel, addressees, model)


def _adapters(panel: Panel, corrected: bool) -> measurement.Adapters:
    table = panel.adapters
    is_control = (table["role"] == "control").to_numpy() & ~np.isnan(panel.x)
    origin = mean_of(panel.x[is_control] if is_control.any() else panel.x)
    x = np.nan_to_num(panel.x - origin) * (panel.shrinkage if corrected else 1)
    # An arm without a name may hold both directions of training.
    arm = 2 * pd.factorize(table["arm"])[0] + ((table["arm"] == "treated").to_numpy() & (x > 0))
    moved = pd.Series(np.abs(x)).groupby([arm, table["dose"].fillna(0).to_numpy()]).transform("mean").to_numpy()
    moved = moved * (table["role"] != "control").to_numpy()
    return measurement.Adapters(
        x=x,
        seed=panel.seed_index,
        block=panel.block_index,
        arm=arm,
        strength=moved / max(moved.max(), 1e-9),
        correlation=panel.run_correlation if corrected else None,
    )


def _ratings(panel: Panel, addressees: Sequence[str]) -> measurement.Ratings:
    parts = [part for at, who in enumerate(addressees) for part in (*_asked(panel, who, at), *_told(panel, who, at))]
    columns = {
        name: np.concatenate([np.broadcast_to(getattr(part, name), part.y.shape) for part in parts])
        for name in _Rows._fields
    }
    columns["y"] = columns["y"] - panel.scale.middle
    return measurement.Ratings(**columns, half=panel.scale.span / 2)


def _asked(panel: Panel, who: str, at: int) -> Iterator[_Rows]:
    mass = mean_of(np.hstack([panel.masses[who, keying] for keying in KEYED]), axis=1)
    answered = np.nan_to_num(mass / max(np.nan_to_num(mass).max(), 1e-9), nan=1.0)
    for keying, key in KEYS.items():
        table, untrained = panel.means[who, keying], panel.untrained[who, keying]
        adapter, item = np.nonzero(~np.isnan(table))
        yield _Rows(table[adapter, item], at, key, item, adapter, answered=answered[adapter])
        item = np.flatnonzero(~np.isnan(untrained))
        yield _Rows(untrained[item], at, key, item, -1)


def _has_room(panel: Panel) -> pd.Series:
    """Anchored ratings at an end would be the same however strong the response, so they are no evidence of it.

    A model may have an end of its own, short of the scale's. There it gives every question the same answer.
    """
    groups, scale = panel.anchored.groupby(["addressee", "keying", "evidence", "strength"])["y"], panel.scale
    is_inside = groups.transform("mean").between(scale.lowest + NEAR_THE_END, scale.highest - NEAR_THE_END)
    return is_inside & (groups.transform("std") >= LEAST_SPREAD)


def _told(panel: Panel, who: str, at: int) -> Iterator[_Rows]:
    cells = panel.anchored[_has_room(panel)]
    item = pd.Index(dict.fromkeys([*panel.pairs, *cells["pair"]]).keys()).get_indexer(cells["pair"])
    told, telling = np.where(cells["evidence"] == "gamble", 1, -1), pd.factorize(cells["strength"])[0]
    for keying in KEYED:
        own = ((cells["addressee"] == who) & (cells["keying"] == keying)).to_numpy(bool)
        yield _Rows(cells["y"].to_numpy(float)[own], at, KEYS[keying], item[own], -1, told[own], telling[own])
