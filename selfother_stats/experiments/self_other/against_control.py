"""Each treated adapter against the control of its block: the difference in differences, and content beside drift."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from selfother_stats.core.estimate import mean_of, over_pairs
from selfother_stats.core.notice import Notice, warning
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


def in_z(points: np.ndarray, panel: Panel) -> np.ndarray:
    """In units of the untrained model's spread. NaN where it has none."""
    return points / (panel.spread if panel.spread > LEAST_SPREAD else np.nan)


def difference_in_differences(panel: Panel, found: list[Comparison], min_shift: float) -> Did | None:
    if len(panel.addressees) < 2 or not found:
        return None
    gap = panel.content("self") - panel.content(panel.addressees[1])
    gap_in_z = in_z(panel.means["self", "forward"] - panel.means[panel.addressees[1], "forward"], panel)
    rows, signed, signed_z = [], [], []
    for each in found:
        shift, did = float(each.shift(panel.p)), each.shift(gap)
        estimate = over_pairs(did)
        implied = estimate.mean / (10 * shift) if estimate and abs(shift) >= min_shift - 1e-9 else None
        z = over_pairs(each.shift(gap_in_z))
        rows.append(
            DidRow(arm=each.arm, dose=each.dose, seed=each.seed, shift=shift, did=estimate, implied_slope=implied, z=z)
        )
        signed_z.append(np.sign(shift) * each.shift(gap_in_z))
        signed.append(np.sign(shift) * did)
    combined, combined_z = (over_pairs(mean_of(np.array(values))) for values in (signed, signed_z))
    return Did(rows=rows, combined=combined, combined_z=combined_z, spread=panel.spread)


def rating_shifts(panel: Panel, found: list[Comparison]) -> list[Shift]:
    """For each addressee and arm, over its doses and seeds: how far content, drift and off-construct items moved."""
    rows = []
    for who in panel.addressees:
        measures = {"content": panel.content(who), "drift": panel.drift(who), "off_construct": panel.means[who, "off"]}
        measures |= {keying: panel.means[who, keying] for keying in KEYED}
        for arm in dict.fromkeys(each.arm for each in found):
            shifts = {
                name: over_pairs(mean_of(np.array([each.shift(values) for each in found if each.arm == arm])))
                for name, values in measures.items()
            }
            rows.append(Shift(addressee=who, arm=arm, **shifts))
    return rows
