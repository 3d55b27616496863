"""Rivals that show in the questions about other traits: flattening toward mid-scale, and flattery."""

import numpy as np

from selfother_stats.core.estimate import mean_of
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.panel import Panel
from selfother_stats.experiments.self_other.rivals.rival import Allowance, Case, Examined, untestable

LEAST_DISTANCE = 0.5
"""Items that lie nearer than this to mid-scale, in root mean square, cannot show a pull toward it."""
LEAST_KEPT = 0.2
FLATTERY_SHOWN = 0.5
"""The other traits are taken to show at least this share of the flattery that the probes do."""


def _net_of_drift(panel: Panel, who: str) -> np.ndarray:
    return panel.means[who, "off"] - mean_of(panel.drift(who), axis=1)[:, None]


def _kept(panel: Panel, who: str) -> np.ndarray | None:
    """The share of the untrained model's distances from mid-scale that each adapter keeps."""
    untrained = (
        panel.untrained[who, "off"] - mean_of(panel.untrained[who, "forward"] + panel.untrained[who, "reverse"]) / 2
    )
    if not mean_of(untrained**2) >= LEAST_DISTANCE**2:
        return None
    products = _net_of_drift(panel, who) * untrained
    with np.errstate(invalid="ignore", divide="ignore"):
        kept = mean_of(products, axis=1) / mean_of(np.where(np.isnan(products), np.nan, untrained**2), axis=1)
    return None if np.isnan(kept).all() else kept


def flattening(case: Case) -> Examined:
    own, other = (_kept(case.panel, who) for who in case.addressees)
    if own is None or other is None:
        return untestable(note("no_far_items", least=LEAST_DISTANCE))
    restored = [
        case.panel.content(who) / kept.clip(LEAST_KEPT, 1 / LEAST_KEPT)[:, None]
        for who, kept in zip(case.addressees, (own, other), strict=True)
    ]
    figure = note("kept_distance", least=np.nanmin([own, other]), most=np.nanmax([own, other]))
    return Examined(figure, [Allowance(restored[0], restored[1])])


def flattery(case: Case) -> Examined:
    """The other traits are all agreeable ones, and the forward probes may be agreeable too."""
    panel = case.panel
    off = [_net_of_drift(panel, who) for who in case.addressees]
    if any(np.isnan(each).all() for each in off):
        return untestable(note("no_off_items"))
    praise = [mean_of(each - mean_of(each), axis=1)[:, None] for each in off]
    own, other = (panel.content(who) - each / FLATTERY_SHOWN for who, each in zip(case.addressees, praise, strict=True))
    slopes = [case.fits.table(each).least_squares_slope for each in praise]
    return Examined(note("other_traits", own=slopes[0], other=slopes[1]), [Allowance(own, other)])
