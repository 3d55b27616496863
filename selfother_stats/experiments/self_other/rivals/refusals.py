"""Refusals: the answers that an adapter withholds need not be like those that it gives."""

import numpy as np

from selfother_stats.core.estimate import mean_of
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.panel import KEYED, Panel
from selfother_stats.experiments.self_other.rivals.rival import Allowance, Case, Examined


def _withheld(panel: Panel, who: str, keying: str) -> np.ndarray:
    """Each cell's share of lost answers, against whichever adapter, or the base, answers that item most fully."""
    masses = panel.masses[who, keying]
    best = np.nan_to_num(masses).max(axis=0)
    return 1 - masses[: len(panel.p)] / np.where(best > 0, best, np.nan)


def _bound(case: Case, who: str, direction: int) -> np.ndarray:
    """Content, with every lost answer at the end of the scale that moves the slope furthest in this direction."""
    panel, filled = case.panel, []
    above = case.fits.table(panel.p[:, None])
    side = direction * np.where(above.centred(above.y) >= 0, 1, -1)
    for keying, sign in zip(KEYED, (1, -1), strict=True):
        lost, end = _withheld(panel, who, keying), panel.scale.middle + sign * side * panel.scale.span / 2
        filled.append(np.where(lost == 1, end, (1 - lost) * panel.means[who, keying] + lost * end))
    return np.where(np.isnan(panel.p)[:, None], np.nan, (filled[0] - filled[1]) / 2)


def examine(case: Case) -> Examined:
    lost = [np.hstack([_withheld(case.panel, who, keying) for keying in KEYED]) for who in case.addressees]
    own, other = (float(np.nan_to_num(mean_of(each, axis=1)).max()) for each in lost)
    bounds = [Allowance(_bound(case, "self", way), _bound(case, case.other, -way)) for way in (1, -1) if own + other]
    return Examined(note("withheld", own=own, other=other), bounds)
