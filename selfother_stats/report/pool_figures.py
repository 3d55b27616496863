"""The figures of a pool's report."""

from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from selfother_stats.core.claim import Finding
from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other.slope_results import KInfo
from selfother_stats.pooling.pool_results import Listed, Pool, PooledClaim
from selfother_stats.report.style import (
    COLOURS,
    GREY,
    PALE,
    draw_interval,
    legend,
    new_figure,
    series,
    short,
)

NEW_STUDY = "A new study"
LEAST_K = 0.001
"""A smaller k_info is drawn at the edge."""


class Study(NamedTuple):
    name: str
    estimate: Estimate | None
    counts: bool = True
    shrunken: Estimate | None = None


def _mark(row: Listed) -> str:
    return " (published, ungated)" if row.source else "" if row.included else " (wider pool)"


def difference_label(pool: Pool) -> str:
    return f"Self slope minus other slope\n({pool.lexicon.slope_units})"


def forest(pool: Pool) -> Figure:
    studies = [
        Study(short(row.name, 22) + _mark(row), row.difference, row.included, row.shrunken)
        for row in pool.studies
        if row.interpretable and row.in_wider_pool
    ]
    totals = [Study("Pooled mean", pool.difference), Study(NEW_STUDY, pool.prediction)] if pool.tau else []
    if pool.wider_pool:
        totals.append(Study("Wider pool's mean", pool.wider_pool.difference, counts=False))
    return forest_of(studies, totals, pool.rope, difference_label(pool), flawed=pool.verdict == "not_interpretable")


def claim_forest(pooled: PooledClaim, finding: Finding) -> Figure:
    studies = [Study(short(name, 22), estimate) for name, estimate in pooled.studies.items()]
    totals = [Study("Pooled mean", pooled.mean), Study(NEW_STUDY, pooled.prediction)]
    return forest_of(studies, totals, finding.margin, short(pooled.quantity, 50), flawed=not finding.interpretable)


def forest_of(studies: list[Study], totals: list[Study], rope: float, label: str, flawed: bool = False) -> Figure:
    rows = studies + totals
    figure = new_figure(1.6 + 0.34 * len(rows), width=5.2)
    axes = figure.subplots()
    handles = {f"Negligible, ±{rope:g}": axes.axvspan(-rope, rope, color=PALE)}
    axes.axvline(0, color=GREY, linewidth=0.8)
    for y, (name, estimate, counts, shrunken) in enumerate(rows):
        assert estimate
        if y >= len(studies):
            style = {"linestyle": "--", "linewidth": 1.5} if name == NEW_STUDY else {"marker": "D", "linewidth": 3}
            draw_interval(axes, estimate, y, color="black" if counts else GREY, **style)
        elif shrunken:
            handles["As reported"] = draw_interval(axes, estimate, y - 0.14, color=COLOURS[0], marker="o", markersize=5)
            handles["Shrunken"] = draw_interval(axes, shrunken, y + 0.14, color=COLOURS[4], marker="s", markersize=4)
        else:
            draw_interval(axes, estimate, y, color=COLOURS[0] if counts else GREY, marker="o", markersize=5)
    axes.axhline(len(studies) - 0.5, color="#cccccc", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=label)
    if flawed:
        axes.set_title("Not a finding", loc="right", fontweight="bold", color=COLOURS[1])
    legend(figure, handles)
    return figure


def top_dose_k_info(rows: list[KInfo]) -> list[KInfo]:
    rows = sorted(rows, key=lambda row: row.dose or 0)
    return list({row.arm: row for row in rows}.values())


def k_info_by_study(rows: list[tuple[str, list[KInfo]]], title: str) -> Figure:
    """On a logarithmic axis, so that one wide interval flattens no other."""
    figure = new_figure(1.5 + 0.42 * len(rows))
    axes, handles = figure.subplots(), {}
    arms = sorted({each.arm for _, found in rows for each in found})
    ends = [
        end for _, found in rows for each in found for end in (each.lower, each.value, each.upper) if end and end > 0
    ]
    left = max(min(ends, default=LEAST_K) / 2, min(LEAST_K, max(ends, default=1) / 100))
    for y, (_, found) in enumerate(rows):
        for each in found:
            at = arms.index(each.arm)
            style: dict[str, Any] = series(at) | {"linestyle": ""}
            place, colour = y + 0.6 * (at - (len(arms) - 1) / 2) / len(arms), style["color"]
            axes.plot([max(each.lower, left), each.upper], [place, place], color=colour, linewidth=1)
            fill = "white" if each.direction == "against" else colour
            axes.plot(max(each.value or 0, left), place, **style, markerfacecolor=fill, clip_on=False)
            (handles[each.arm],) = axes.plot([], [], **style)
    axes.set_yticks(range(len(rows)), [name for name, _ in rows])
    axes.set(xscale="log", xlim=(left, 2 * max([*ends, left])), ylim=(len(rows) - 0.5, -0.5))
    axes.set(xlabel=f"{title} (observed choices)")
    if max([*ends, left]) < 100 * left:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    legend(figure, handles)
    return figure


def size_text(size: float | None) -> str:
    return "not known" if size is None else EngFormatter(sep="")(float(f"{size:.3g}")).replace("G", "B")
