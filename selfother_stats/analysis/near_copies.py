"""Seeds that repeat each other, and so are one run where the every-seed rule counts two."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from selfother_stats.analysis.estimates import mean_of
from selfother_stats.analysis.panel import KEYED, Panel

ALIKE = 0.01
"""As a share of the range of a choice, and of a rating."""
SHOWN = 5


def near_copies(panel: Panel) -> Iterator[str]:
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

    copies = [f"{one} and {other}" for one, other in combinations(of_seed, 2) if alike(of_seed[one], of_seed[other])]
    if copies:
        more = f"; and {len(copies) - SHOWN} more pairs" if len(copies) > SHOWN else ""
        yield (
            f"Seeds {'; '.join(copies[:SHOWN])}{more} are near-copies: their treated adapters' choices and ratings "
            f"differ by under {ALIKE:.0%} of the scale, so 'in every seed' says little. Seeds differ more with "
            "training.offers_drawn: per_seed, and with shares under 1."
        )
