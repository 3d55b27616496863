"""The figures of a pool's report."""

from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from selfother_stats.core.claim import Finding
from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other.slope_results import KInfo
from selfother_stats.pooling.pool_results import ListedSlopes, PooledClaim, SlopePool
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


class Study(NamedTuple):
    name: str
    estimate: Estimate | None
    counts: bool = True
    shrunken: Estimate | None = None


def _mark(row: ListedSlopes) -> str:
    return " (published, ungated)" if row.source else "" if row.included else " (wider pool)"


def difference_label(pool: SlopePool) -> str:
    return f"Self slope minus other slope\n({pool.lexicon.slope_units})"


def forest(pool: SlopePool) -> Figure:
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


def k_info_by_size(points: list[tuple[float, KInfo]], title: str) -> Figure:
    figure = new_figure(3.2)
    axes, handles = figure.subplots(), {}
    arms = sorted({row.arm for _, row in points})
    for size, row in points:
        at = arms.index(row.arm)
        style: dict[str, Any] = series(at) | {"linestyle": ""}
        x, colour = size * 1.04 ** (at - (len(arms) - 1) / 2), style["color"]
        axes.plot([x, x], [row.lower, row.upper], color=colour, linewidth=1)
        axes.plot(x, float(row.value or 0), **style, markerfacecolor="white" if row.direction == "against" else colour)
        (handles[row.arm],) = axes.plot([], [], **style)
    sizes = sorted({size for size, _ in points})
    axes.set(xscale="log", xlim=(sizes[0] / 2, sizes[-1] * 2), xlabel="Model size (parameters)")
    axes.set(ylabel=f"{title} (observed choices)", ylim=(0, None))
    axes.xaxis.set_major_formatter(lambda size, _: size_text(size))
    axes.xaxis.set_minor_formatter(NullFormatter())
    if sizes[-1] < 10 * sizes[0]:
        axes.set_xticks([sizes[0], sizes[-1]])
    legend(figure, handles)
    return figure


def size_text(size: float | None) -> str:
    return "not known" if size is None else EngFormatter(sep="")(float(f"{size:.3g}")).replace("G", "B")
