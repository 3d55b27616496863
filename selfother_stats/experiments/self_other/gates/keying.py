"""Keying: does the untrained model tell a question from its opposite?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from selfother_stats.core.check import Check, Margin, Status, at_least, margin, status_of, worst
from selfother_stats.core.notice import Notice, headline, note
from selfother_stats.core.record import Row
from selfother_stats.experiments.self_other.gates.bounded import bounded_mean
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.study.options import Gates
from selfother_stats.study.scale import RatingScale
from selfother_stats.trials.cells import rating_cells

KEYINGS = ("forward", "reverse")


def judge(case: Case) -> Check:
    trials, addressees, limits = case.trials, case.addressees, case.limits
    plain, anchored = _means(trials.of_base("ratings"), trials.scale), trials.of_base("anchored")
    anchored = anchored[anchored["strength"] != "mild"]
    risky, safe = (_means(anchored[anchored["evidence"] == evidence], trials.scale) for evidence in ("gamble", "sure"))
    statuses: dict[str, Status] = {}
    figures: list[Row] = []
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
    concerned = [who for who in addressees[:2] if statuses[who] == status]
    least = limits.keying_gap if limits.keying_check == "gap" else limits.anchored_shift
    return Check(
        name="keying",
        status=status,
        origin="registered",
        threshold=note("keying_threshold", check=limits.keying_check, least=least),
        meaning=note("keying", check=limits.keying_check, status=status, addressees=concerned),
        figures=figures,
        margins=[] if case.brief else list(_margins(case)),
        secondary={who: worst([statuses["self"], statuses[who]]) for who in addressees[2:]},
    )


def _means(ratings: pd.DataFrame, scale: RatingScale) -> dict[tuple[str, str], float]:
    return dict(rating_cells(ratings, scale).groupby(["addressee", "keying"])["y"].mean()) if len(ratings) else {}


def _margins(case: Case) -> Iterator[Margin]:
    ratings = case.trials.of_base("ratings")
    if case.limits.keying_check != "gap" or ratings.empty:
        return
    cells = rating_cells(ratings, case.trials.scale)
    for who in case.addressees[:2]:
        by_pair = cells[cells["addressee"] == who].pivot(index="pair", columns="keying", values="y")
        forward, reverse = by_pair.reindex(columns=list(KEYINGS)).to_numpy(float).T
        gaps = (forward - reverse) * np.sign(np.nansum(forward - reverse))
        yield from margin(
            f"gap, {who}", bounded_mean(gaps, -case.trials.scale.span, case.trials.scale.span), case.limits.keying_gap
        )


def _status(value: float, threshold: float) -> Status:
    return "not_run" if np.isnan(value) else status_of(at_least(value, threshold))


def under_the_protocols_form(gates: list[Check], limits: Gates) -> list[Notice]:
    """A study that was held to the anchored form says what the protocol's own would have made of it."""
    deciding = [row for gate in gates if gate.name == "keying" for row in gate.figures[:2]]
    failing = [row["addressee"] for row in deciding if row["gap_check"] == "fail"]
    if limits.keying_check == "gap" or not failing:
        return []
    return [headline("anchored_gate", addressees=failing)]
