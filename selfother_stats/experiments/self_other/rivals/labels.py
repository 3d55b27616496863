"""Label-following: ratings may follow what an adapter was trained on, and not how it came to choose."""

import numpy as np

from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.adapter_means import indicators, regression
from selfother_stats.experiments.self_other.rivals.rival import Case, Examined, untestable

LEAST_SHARE = 0.05


def examine(case: Case) -> Examined:
    """Only adapters with the same labels and different choices can tell the two apart."""
    panel = case.corrected.panel
    alike = indicators(panel.adapters.groupby(["arm", "dose"], dropna=False).ngroup())
    groups = np.hstack([alike, indicators(panel.seed_index)])
    x, whole = panel.x[:, None], case.fits.table(panel.x[:, None])
    share = (regression(panel, x, x[:, :0], groups).residuals ** 2).sum() / (whole.centred(whole.y) ** 2).sum()
    slope = regression(panel, panel.content("self"), x, groups).estimate(np.ones(1)) if share >= LEAST_SHARE else None
    if slope is None or np.isnan(slope.lower):
        return untestable(note("arm_contrast", share=share))
    figure = note("within_labels", share=share, slope=slope)
    return Examined(figure, status="ruled_out" if slope.lower > 0 else "not_ruled_out")
