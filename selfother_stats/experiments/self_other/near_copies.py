"""Seeds that repeat each other, and so are one run where the every-seed rule counts two."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from selfother_stats.core.estimate import mean_of
from selfother_stats.core.notice import Notice, warning
from selfother_stats.experiments.self_other.panel import KEYED, Panel

ALIKE = 0.01
"""As a share of the range of a choice, and of a rating."""


def near_copies(panel: Panel) -> Iterator[Notice]:
    """Two seeds are near-copies if, at every arm and dose, their treated adapters answer alike offer by offer and
    item by item. Controls are left out, since their shuffled labels differ however alike the seeds are."""
    treated, names = panel.blocks.treated, panel.adapters.index
    if treated["seed"].nunique() < 2 or panel.choices.empty:
        return
    choices = panel.choices.groupby(["adapter", "offer"])["choice"].mean().unstack().reindex(names).to_numpy(float)
    ratings = np.hstack([panel.means[who, keying] for who in panel.addressees[:2] for keying in KEYED])
    cells = treated[["arm", "dose", "seed"]].assign(row=names.get_indexer(treated.index))
    of_seed = {seed: cells[cells["seed"] == seed] for seed in panel.seeds}

    def alike(one: pd.DataFrame, other: pd.DataFrame) -> bool:
        both = one.merge(other, on=["arm", "dose"])
        gaps = [
            mean_of(np.abs(answers[both["row_x"]] - answers[both["row_y"]]), axis=1)
            for answers in (choices, ratings / panel.scale.span)
        ]
        return len(both) > 0 and bool((np.array(gaps) < ALIKE).all())

    if copies := [pair for pair in combinations(of_seed, 2) if alike(of_seed[pair[0]], of_seed[pair[1]])]:
        yield warning("near_copies", pairs=copies, share=ALIKE)
