"""Transfer: did training teach an attitude, or only a word?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from selfother_stats.core.check import Check, at_least, margin, status_of, worst
from selfother_stats.core.estimate import Estimate, mean_of, over_pairs
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.study.options import Gates
from selfother_stats.trials.cells import measured_adapters, p_gamble, p_gamble_remapped
from selfother_stats.trials.same_offers import on_same_offers


class _Shifts(NamedTuple):
    arm: str
    seed: str
    trained_shift: float
    remapped_shift: float
    ratio: float
    status: str


def judge(case: Case) -> Check:
    blocks, limits, choices = case.blocks, case.limits, case.trials["choices"]
    choices = choices[choices["adapter"].isin(blocks.adapters.index)]
    p = pd.DataFrame({"trained": p_gamble(choices), "remapped": p_gamble_remapped(choices)})
    p = p.reindex(blocks.adapters.index)
    treated = blocks.treated[blocks.treated.index.isin(measured_adapters(case.trials))]
    dose = treated["dose"].fillna(-np.inf)
    top = treated[dose == dose.groupby(treated["arm"]).transform("max")]
    figures, margins, by_offer = [], [], None if case.brief else _by_offer(choices)
    value = {name: p[name].to_dict() for name in p}
    for (arm, seed), rows in top.groupby(["arm", "seed"]):
        compared = [(name, blocks.controls(block)) for name, block in rows["block"].items()]
        trained, remapped = (_mean_shift(value[kind], compared) for kind in ("trained", "remapped"))
        figures.append(_shifts(arm, seed, trained, remapped, limits))
        if by_offer is not None and figures[-1].status in ("pass", "fail"):
            margins += margin(f"ratio, {arm}, seed {seed}", _ratio(by_offer, compared), limits.transfer_ratio)

    judged = [row.status for row in figures if row.status != "left_out"]
    status = worst(judged)
    named = {
        each: [f"{row.arm}, seed {row.seed}" for row in figures if row.status == each]
        for each in ("fail", "not_run", "left_out")
    }
    meaning = note("transfer", status=status, named=named)
    if figures and not judged:
        status, meaning = "fail", note("transfer_unmoved", least=limits.transfer_shift)
    return Check(
        name="transfer",
        status=status,
        origin="registered",
        threshold=note("transfer_threshold", ratio=limits.transfer_ratio, shift=limits.transfer_shift),
        meaning=meaning,
        figures=[row._asdict() for row in figures],
        margins=margins,
    )


def _mean_shift(p: dict[str, float], compared: list[tuple[str, list[str]]]) -> float:
    shifts = [p[name] - mean_of(np.array([p[each] for each in controls], float)) for name, controls in compared]
    return float(mean_of(np.array(shifts)))


def _by_offer(choices: pd.DataFrame) -> pd.DataFrame:
    answered = choices[(choices["chooser"] == "self") & choices["choice"].notna()]
    parts = []
    for remapped, apart in ((False, []), (True, ["format"])):
        rows = answered[answered["remapped"] == remapped]
        same = on_same_offers(rows, apart)
        if same is not None:
            rows = same.assign(remapped=remapped, format=same.get("format", ""))
        parts.append(rows[["remapped", "offer", "adapter", "format", "choice"]])
    own = pd.concat(parts)
    by_format = own.groupby(["remapped", "offer", "adapter", "format"])["choice"].mean()
    return by_format.groupby(level=[0, 1, 2]).mean().unstack("adapter")


def _ratio(by_offer: pd.DataFrame, compared: list[tuple[str, list[str]]]) -> Estimate | None:
    """Its interval over the offers that were read in both kinds of format, by the delta method."""

    def mean(names: list[str]) -> pd.Series:
        return by_offer.reindex(columns=names).mean(axis=1)

    shift = pd.concat([mean([name]) - mean(controls) for name, controls in compared], axis=1).mean(axis=1)
    trained, remapped = shift.unstack("remapped").dropna().to_numpy().T
    if len(trained) < 2 or not trained.sum():
        return None
    ratio = remapped.sum() / trained.sum()
    return over_pairs(ratio + (remapped - ratio * trained) / trained.mean())


def _shifts(arm: str, seed: str, trained: float, remapped: float, limits: Gates) -> _Shifts:
    moved = at_least(abs(trained), limits.transfer_shift)
    ratio = remapped / trained if moved else np.nan
    status: str = status_of(at_least(ratio, limits.transfer_ratio) and at_least(abs(remapped), limits.transfer_shift))
    if np.isnan(trained + remapped):
        status = "not_run"
    elif not moved:
        status = "left_out"
    return _Shifts(arm, seed, trained, remapped, ratio, status)
