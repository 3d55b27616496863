"""The figures of a pool's report."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from selfother_stats.report.style import (
    COLOURS,
    GREY,
    PALE,
    SLOPE_UNITS,
    draw_interval,
    legend,
    new_figure,
    series,
    short,
)

Summary = dict[str, Any]


def forest(summary: Summary) -> Figure:
    studies = [row for row in summary["studies"] if row["interpretable"]]
    rows = [
        (short(row["name"], 22) + " (wider pool)" * (not row["included"]), row["difference"], row["included"])
        for row in studies
    ]
    wider = summary["wider_pool"] or {}
    totals = [
        ("Pooled mean", summary["tau"] and summary["difference"], True),
        ("A new study", summary["prediction"], True),
    ]
    rows += [row for row in (*totals, ("Wider pool's mean", wider.get("difference"), False)) if row[1]]
    figure = new_figure(1.6 + 0.34 * len(rows))
    axes, rope = figure.subplots(), summary["rope"]
    handles = {f"ROPE, ±{rope:g}": axes.axvspan(-rope, rope, color=PALE)}
    axes.axvline(0, color=GREY, linewidth=0.8)

    for y, (name, estimate, counted) in enumerate(rows):
        if y >= len(studies):
            colour, mean = "black" if counted else GREY, name != "A new study"
            draw_interval(
                axes,
                estimate,
                y,
                color=colour,
                marker="D" if mean else "",
                linewidth=3 if mean else 1.5,
                linestyle="-" if mean else "--",
            )
        elif shrunken := studies[y]["shrunken"]:
            handles["As reported"] = draw_interval(axes, estimate, y - 0.14, color=COLOURS[0], marker="o", markersize=5)
            handles["Shrunken"] = draw_interval(axes, shrunken, y + 0.14, color=COLOURS[4], marker="s", markersize=4)
        else:
            draw_interval(axes, estimate, y, color=COLOURS[0] if counted else GREY, marker="o", markersize=5)
    axes.axhline(len(studies) - 0.5, color="#cccccc", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [name for name, _, _ in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"Self slope minus other slope\n({SLOPE_UNITS})")
    if summary["verdict"] == "not_interpretable":
        axes.set_title("Not a finding", loc="right", fontweight="bold", color=COLOURS[1])
    legend(figure, handles)
    return figure


def top_dose_k_info(study: Summary, key: str) -> list[Summary]:
    rows = sorted(study[key] or [], key=lambda row: row["dose"] or 0)
    return list({row["arm"]: row for row in rows}.values())


def k_info_by_size(points: list[tuple[float, Summary]], title: str) -> Figure:
    figure = new_figure(3.2)
    axes, handles = figure.subplots(), {}
    arms = sorted({row["arm"] for _, row in points})
    for size, row in points:
        at = arms.index(row["arm"])
        style: dict[str, Any] = series(at) | {"linestyle": ""}
        x, colour = size * 1.04 ** (at - (len(arms) - 1) / 2), style["color"]
        axes.plot([x, x], [row["lower"], row["upper"]], color=colour, linewidth=1)
        axes.plot(x, row["value"], **style, markerfacecolor="white" if row["direction"] == "against" else colour)
        (handles[row["arm"]],) = axes.plot([], [], **style)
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
