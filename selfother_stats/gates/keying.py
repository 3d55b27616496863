"""Keying: does the untrained model tell a question from its opposite?"""

import numpy as np
import pandas as pd

from selfother_stats.gates.record import Gate, Status, at_least, status_of, worst
from selfother_stats.study.scale import RatingScale
from selfother_stats.study.schema import Gates
from selfother_stats.trials.cells import rating_cells
from selfother_stats.trials.schema import Trials

KEYINGS = ("forward", "reverse")


def keying_gate(trials: Trials, addressees: list[str], limits: Gates) -> Gate:
    """`addressees` starts with self and the comparator, who decide the gate."""
    plain, anchored = _means(trials.of_base("ratings"), trials.scale), trials.of_base("anchored")
    risky, safe = (_means(anchored[anchored["evidence"] == evidence], trials.scale) for evidence in ("gamble", "sure"))
    statuses: dict[str, Status] = {}
    figures = []
    for who in addressees:
        forward, reverse = (plain.get((who, key), np.nan) for key in KEYINGS)
        up, down = (risky.get((who, key), np.nan) - safe.get((who, key), np.nan) for key in KEYINGS)
        checks = {
            "gap": _status(abs(forward - reverse), limits.keying_gap),
            "anchored": _status(np.minimum(up, -down), limits.anchored_shift),
        }
        statuses[who] = checks[limits.keying_check]
        figures.append(
            {
                "addressee": who,
                "forward": forward,
                "reverse": reverse,
                "gap": abs(forward - reverse),
                "acquiescence": (forward + reverse) / 2 - trials.scale.middle,
                "gap_check": checks["gap"],
                "anchored_forward": up,
                "anchored_reverse": down,
                "anchored_check": checks["anchored"],
                "status": statuses[who],
            }
        )
    status = worst(statuses[who] for who in addressees[:2])
    concerned = " and ".join(who for who in addressees[:2] if statuses[who] == status)
    if limits.keying_check == "gap":
        threshold = f"|forward - reverse| ≥ {limits.keying_gap:g}"
        passed, failed = "answers opposite questions differently", "gives opposite questions much the same rating"
        needed = "forward and reverse ratings"
    else:
        threshold = f"told of risky choices, forward rises and reverse falls by ≥ {limits.anchored_shift:g}"
        passed = "moves opposite questions apart when told of risky choices"
        failed = "does not move opposite questions apart when told of risky choices"
        needed = "anchored ratings"
    meaning = {
        "pass": f"The untrained model {passed}",
        "fail": f"The untrained model {failed}",
        "not_run": f"It needs the untrained model's {needed}",
    }[status]
    secondary = {who: worst([statuses["self"], statuses[who]]) for who in addressees[2:]}
    return Gate("keying", status, "registered", threshold, f"{meaning} ({concerned}).", figures, secondary)


def _means(ratings: pd.DataFrame, scale: RatingScale) -> dict[tuple[str, str], float]:
    return dict(rating_cells(ratings, scale).groupby(["addressee", "keying"])["y"].mean()) if len(ratings) else {}


def _status(value: float, threshold: float) -> Status:
    return "not_run" if np.isnan(value) else status_of(at_least(value, threshold))
