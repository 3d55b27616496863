"""A pool's meta-regressions and subgroups, and its estimate as each study came in."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from selfother_stats.pooling.pool_file import SIZE, as_number
from selfother_stats.pooling.pool_results import Cumulative, Trend
from selfother_stats.report.document import Part, Picture, Table, Text
from selfother_stats.report.english import interval, trend_text
from selfother_stats.report.pool_figures import Study, forest_of, size_text
from selfother_stats.report.style import COLOURS, GREY, PALE, legend, new_figure, short

MOST_NAMED = 8


def trends(found: Sequence[Trend], rope: float, label: str, prefix: str = "") -> Iterator[Part]:
    for number, trend in enumerate(found, start=1):
        name = f"{prefix}trend-{SIZE if trend.column == SIZE else number}"
        yield Text(f"By {trend.column}", "h3" if prefix else "h2")
        lacking = f" These have no value, and are not in it: {', '.join(trend.lacking)}." if trend.lacking else ""
        if trend.obstacle:
            yield Text(f"There is no estimate: {trend.obstacle}.{lacking}")
            continue
        yield Text(
            f"{trend_text(trend)} The SD between studies that remains is {interval(trend.tau)}.{lacking} Studies were "
            f"not assigned their {trend.column} at random, so whatever else differs with it may be the cause."
        )
        if trend.scale == "groups":
            alt = f"Each study's estimate and each group's mean, by {trend.column}."
            caption = "Means and 95% intervals. A diamond is a group's mean. The groups share one SD between studies."
            yield Picture(name, partial(subgroups, trend, rope, label), alt, caption)
        else:
            caption = (
                "A bubble is a study, with its 95% interval; its area is its weight. The line is the mean, and the "
                "band its 95% interval. A new study's true value is expected between the dashed lines."
            )
            yield Picture(
                name,
                partial(bubbles, trend, rope, label),
                f"Each study's estimate against its {trend.column}.",
                caption,
            )
        if trend.at:
            rows = [
                [row.value, row.mean, row.new_study, "beyond the studies' range" if row.extrapolated else ""]
                for row in trend.at
            ]
            yield Table(name, [trend.column.capitalize(), "Mean [95% interval]", "A new study", "Note"], rows)


def bubbles(trend: Trend, rope: float, label: str) -> Figure:
    assert trend.tau
    figure = new_figure(3.9)
    axes = figure.subplots()
    handles: dict[str, Artist] = {f"ROPE, ±{rope:g}": axes.axhspan(-rope, rope, color=PALE)}
    axes.axhline(0, color=GREY, linewidth=0.8)
    x = [float(row.value) for row in trend.curve]
    means, new = [row.mean for row in trend.curve], [row.new_study for row in trend.curve]
    axes.fill_between(x, [y.lower for y in means], [y.upper for y in means], color=COLOURS[0], alpha=0.18, linewidth=0)
    (handles["Mean"],) = axes.plot(x, [y.mean for y in means], color=COLOURS[0])
    for ends in ([y.lower for y in new], [y.upper for y in new]):
        (handles["A new study"],) = axes.plot(x, ends, "--", color=COLOURS[0], linewidth=1)
    weights = np.array([1 / (study.estimate.sd**2 + trend.tau.mean**2) for study in trend.studies])
    for study, weight in zip(trend.studies, weights / weights.max(), strict=True):
        place, found = as_number(study.value) or 0, study.estimate
        axes.vlines(place, found.lower, found.upper, color="black", linewidth=0.8)
        axes.scatter(place, found.mean, s=160 * weight, color=COLOURS[4], edgecolors="black", alpha=0.85, zorder=3)
        if len(trend.studies) <= MOST_NAMED:
            axes.annotate(
                short(study.name, 16), (place, found.upper), (0, 3), textcoords="offset points", ha="center", fontsize=8
            )
    for row in trend.at:
        place = as_number(row.value) or 0
        axes.vlines(place, row.mean.lower, row.mean.upper, color=COLOURS[1])
        (handles["Predicted mean"],) = axes.plot(place, row.mean.mean, "D", color=COLOURS[1], zorder=4)
    axes.set(xlabel="Model size (parameters)" if trend.column == SIZE else short(trend.column), ylabel=label)
    if trend.scale == "log":
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if x[-1] < 100 * x[0] else (1,)))
        axes.xaxis.set_major_formatter(lambda value, _: size_text(value) if trend.column == SIZE else f"{value:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(x=0.08)
    legend(figure, handles)
    return figure


def subgroups(trend: Trend, rope: float, label: str) -> Figure:
    studies = [
        Study(f"{short(study.name, 18)} ({short(group.value, 14)})", study.estimate)
        for group in trend.at
        for study in trend.studies
        if study.value == group.value
    ]
    return forest_of(studies, [Study(short(group.value, 22), group.mean) for group in trend.at], rope, label)


def cumulative(rows: Sequence[Cumulative], rope: float, label: str, prefix: str = "") -> Iterator[Part]:
    if len(rows) < 2:
        return
    steps = [Study(f"+ {short(row.added, 22)}", row.mean) for row in rows]
    yield Text("As the studies came in", "h3" if prefix else "h2")
    yield Picture(
        f"{prefix}cumulative",
        partial(forest_of, steps[:-1], steps[-1:], rope, label),
        "The pooled mean and its interval after each study, in the order in which they are listed.",
        "The pooled mean and its 95% interval after each study, from the second, in the order of the list. Stopping "
        "as soon as a claim holds would make a false one likelier to hold.",
    )
    yield Table(
        f"{prefix}cumulative", ["With", "Studies", "Mean [95% interval]"], [[x.added, x.studies, x.mean] for x in rows]
    )
