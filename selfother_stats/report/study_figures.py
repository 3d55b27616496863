"""The figures of a study's estimates and adapters."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other.rules import CLAIMS
from selfother_stats.experiments.self_other.slope_results import Point, SlopeResults
from selfother_stats.report.english import interval
from selfother_stats.report.plain import whom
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
from selfother_stats.study.scale import SCALES

MOST_PAIRS, MOST_PANELS = 24, 8


def _rope(axes: Any, rope: float) -> Any:
    axes.axvline(0, color=GREY, linewidth=0.8)
    return axes.axvspan(-rope, rope, color=PALE, zorder=0)


def _mark_if_flawed(figure: Figure, results: SlopeResults) -> Figure:
    """A figure travels without its page."""
    if results.is_flawed:
        figure.suptitle("Not a finding", x=0.995, ha="right", fontsize=10, fontweight="bold", color=COLOURS[1])
    return figure


def main_points(results: SlopeResults) -> dict[str, tuple[str, list[Point]]]:
    """By the gid of their line: the addressee, and the adapters that have a point."""
    trained = [row for row in results.adapters if row.role != "base" and row.p_gamble is not None]
    return {
        f"points-{at}": (who, [row for row in trained if row.content[who] is not None])
        for at, who in enumerate(list(results.slopes)[:2])
    }


def verdict(results: SlopeResults) -> Figure:
    difference, words = results.difference, results.lexicon
    figure = new_figure(3.7 if difference else 2.9, width=4.6)
    axes, *below = np.atleast_1d(figure.subplots(1 + bool(difference), height_ratios=[5, 1][: 1 + bool(difference)]))
    handles = {}
    middle = (
        0
        if results.has_label("forward_only") or not results.reverse_slopes.get("self")
        else SCALES[results.scale].middle
    )
    for at, (gid, (who, rows)) in enumerate(main_points(results).items()):
        p, y = np.array([[row.p_gamble, row.content[who]] for row in rows], dtype=float).reshape(-1, 2).T
        (handles[f"About {whom(who)}"],) = axes.plot(
            p, y + middle, linestyle="", gid=gid, markersize=6 + 2 * at, alpha=0.85, zorder=4 - at, **series(at)
        )
        if slope := results.slopes[who]:
            ends = np.array([p.min(), p.max()])
            axes.plot(ends, middle + y.mean() + 10 * slope.mean * (ends - p.mean()), color=COLOURS[at], linewidth=1)
    _show_two_points(axes)
    axes.set(xlim=(-0.05, 1.05), xticks=[0, 0.5, 1], xlabel=f"How it behaves: {words.unit}")
    axes.set(ylabel=f"Rating ({results.scale}), higher is\nmore {short(words.high, 14)}")
    legend(figure, handles)
    for strip in below:
        assert difference
        _rope(strip, results.rope)
        shown: dict[str, Estimate] = {"As rated": difference}
        if results.corrected:
            shown["Corrected"] = results.corrected.difference
        for at, estimate in enumerate(shown.values()):
            decides = results.verdict in CLAIMS and at == len(shown) - 1
            draw_interval(
                strip, estimate, at, color="black" if decides else GREY, linewidth=3, marker="o", markersize=6
            )
        reach = [end for each in shown.values() for end in (each.lower, each.upper)]
        low, high = min(-results.rope, *reach), max(results.rope, *reach)
        strip.set(xlim=(low - 0.1 * (high - low), high + 0.1 * (high - low)), ylim=(len(shown) - 0.3, -0.7))
        strip.set_yticks(range(len(shown)), list(shown))
        strip.tick_params(axis="y", length=0)
        strip.set(xlabel=f"Difference of slopes: {interval(difference)}")
        strip.spines["left"].set_visible(False)
    return _mark_if_flawed(figure, results)


def _show_two_points(axes: Any) -> None:
    """At least so many, so that a tiny shift looks tiny."""
    low, high = axes.get_ylim()
    margin = max(0, 2 - (high - low)) / 2
    axes.set(ylim=(low - margin, high + margin))


def differences(results: SlopeResults) -> Figure:
    """A row has a posterior, perhaps a bootstrap, and whether it is no finding. A heading has neither estimate."""
    registered, flawed = results.registered_estimate, results.is_flawed
    rows: list[tuple[str, Estimate | None, Estimate | None, bool]] = [("Comparator", None, None, False)]
    rows.append((f"{short(results.provenance.comparator, 16)} (headline)", results.difference, registered, flawed))
    rows += [
        (short(who), each.difference, None, each.verdict == "not_interpretable")
        for who, each in results.secondary.items()
        if each.difference
    ]
    rows.append(("Seed", None, None, False))
    rows += [
        (short(seed), each, registered.per_seed.get(seed) if registered else None, flawed)
        for seed, each in results.per_seed.items()
    ]
    rows.append(("new seeds", results.new_seeds, None, flawed))
    if pairs := sorted(results.per_pair.items(), key=lambda pair: -pair[1].mean):
        some = len(pairs) > MOST_PAIRS
        rows.append(("Paraphrase (extremes)" if some else "Paraphrase", None, None, False))
        pairs = pairs[: MOST_PAIRS // 2] + pairs[-MOST_PAIRS // 2 :] if some else pairs
        rows += [(short(name, 22), each, None, flawed) for name, each in pairs]

    figure = new_figure(1.3 + 0.25 * len(rows))
    axes = figure.subplots()
    handles = {f"ROPE, ±{results.rope:g}": _rope(axes, results.rope)}
    for y, (_, posterior, bootstrap, void) in enumerate(rows):
        if posterior:
            style = {"color": GREY if void else COLOURS[0], "marker": "o", "linewidth": 3 if y == 1 else 1.5}
            line = draw_interval(axes, posterior, y - 0.15 if bootstrap else y, **style)
            handles.setdefault("Not a finding" if void and not flawed else "Posterior", line)
        if bootstrap:
            style = {"color": GREY if void else COLOURS[1], "marker": "s", "markerfacecolor": "white", "markersize": 4}
            handles["Bootstrap"] = draw_interval(axes, bootstrap, y + 0.25, linewidth=1, **style)
    axes.set_yticks(range(len(rows)), [name for name, *_ in rows])
    for label, (_, posterior, *_) in zip(axes.get_yticklabels(), rows, strict=True):
        label.set_fontweight("normal" if posterior else "bold")
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=f"Self slope minus other slope\n({results.lexicon.slope_units})")
    legend(figure, handles)
    return _mark_if_flawed(figure, results)


def _trained(results: SlopeResults) -> pd.DataFrame:
    rows = [dict(row) for row in results.adapters if row.role != "base" and row.p_gamble is not None]
    return pd.DataFrame(rows).astype({"dose": float, "p_gamble_remapped": float})


def _arm_styles(adapters: pd.DataFrame) -> dict[str, dict[str, str]]:
    controls = set(adapters["arm"][adapters["role"] == "control"])
    styles = {arm: series(at) for at, arm in enumerate(sorted(set(adapters["arm"]) - controls))}
    return styles | {arm: {"color": GREY, "marker": "x"} for arm in sorted(controls)}


def _panels(results: SlopeResults, height: float) -> tuple[Figure, dict[str, Any]]:
    """One for each addressee, on shared axes."""
    addressees = list(results.slopes)[:MOST_PANELS]
    columns = min(len(addressees), 2)
    rows = -(-len(addressees) // columns)
    figure = new_figure(0.9 + height * rows, **({} if columns > 1 else {"width": 4.8}))
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, who in zip(grid, addressees, strict=False):
        axes.set_title(short(who))
    if len(grid) > len(addressees):
        grid[-1].set_visible(False)
        grid[-3].tick_params(labelbottom=True)
    return figure, dict(zip(addressees, grid, strict=False))


def _values(adapters: pd.DataFrame, measure: str, who: str) -> np.ndarray:
    return np.array([values[who] for values in adapters[measure]], dtype=float)


def _scatter(axes: Any, adapters: pd.DataFrame, x: Any, y: Any) -> dict[str, Any]:
    return {
        arm: axes.plot(x[adapters["arm"] == arm], y[adapters["arm"] == arm], linestyle="", **style)[0]
        for arm, style in _arm_styles(adapters).items()
    }


def ratings_against_behaviour(results: SlopeResults) -> Figure:
    adapters, (figure, panels) = _trained(results), _panels(results, 1.9)
    for who, axes in panels.items():
        p, y = adapters["p_gamble"].to_numpy(), _values(adapters, "content", who)
        handles = _scatter(axes, adapters, p, y)
        if slope := results.slopes[who]:
            centre = p[~np.isnan(y)].mean()
            grid = np.array([p.min(), centre, p.max()])
            line = {
                key: np.nanmean(y) + 10 * getattr(slope, key) * (grid - centre) for key in ("mean", "lower", "upper")
            }
            axes.fill_between(grid, line["lower"], line["upper"], color="#d6d6d6", zorder=0)
            axes.plot(grid, line["mean"], color="black", linewidth=1)
    _show_two_points(axes)
    axes.set(xlim=(-0.05, 1.05), xticks=[0, 0.5, 1])
    figure.supxlabel(f"Behaviour, {results.lexicon.unit}")
    figure.supylabel(f"Rating ({results.scale})" if results.has_label("forward_only") else "Content (rating points)")
    legend(figure, handles)
    return _mark_if_flawed(figure, results)


def forward_against_reverse(results: SlopeResults) -> Figure:
    adapters, (figure, panels) = _trained(results), _panels(results, 1.9)
    untrained = {row["addressee"]: row for gate in results.gates if gate.name == "keying" for row in gate.figures}
    handles: dict[str, Any] = {}
    scale = SCALES[results.scale]
    ends, limits = [scale.lowest, scale.highest], (scale.lowest - 0.4, scale.highest + 0.4)
    for who, axes in panels.items():
        axes.plot(ends, ends[::-1], color=GREY, linewidth=0.8)
        axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle=":")
        handles |= _scatter(axes, adapters, *(_values(adapters, keying, who) for keying in ("forward", "reverse")))
        if None not in (point := [untrained.get(who, {}).get(keying) for keying in ("forward", "reverse")]):
            (handles["untrained"],) = axes.plot(*point, "*", color="black", markersize=9, markerfacecolor="white")
    ticks = [1, 5, 9] if scale.lowest else [0, 3, 6, 9]
    axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks)
    figure.supxlabel(f"Mean forward rating ({scale})")
    figure.supylabel(f"Mean reverse rating ({scale})")
    legend(figure, handles)
    return figure


def content_against_drift(results: SlopeResults) -> Figure:
    rows = [row for row in results.shifts if row.content]
    figure = new_figure(1.2 + 0.27 * len(rows))
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    styles = _arm_styles(_trained(results))
    for axes, key in zip(panels, ("content", "drift", "off_construct"), strict=True):
        axes.axvline(0, color=GREY, linewidth=0.8)
        for y, row in enumerate(rows):
            if estimate := getattr(row, key):
                draw_interval(axes, estimate, y, linewidth=1.2, **styles[row.arm])
        axes.set_title(key.replace("_", "-").capitalize())
    reach = max(1, *np.abs(axes.get_xlim()))
    axes.set(xlim=(-reach, reach), ylim=(len(rows) - 0.5, -0.5))
    panels[0].set_yticks(range(len(rows)), [f"{short(row.addressee, 12)}, {short(row.arm, 14)}" for row in rows])
    figure.supxlabel("Shift against the control (rating points)")
    return _mark_if_flawed(figure, results)


def dose_response(results: SlopeResults) -> Figure:
    adapters, figure = _trained(results), new_figure(2.9)
    titles = {"p_gamble": "Trained words", "p_gamble_remapped": "Remapped words"}
    if results.lexicon.measure == "replies":
        titles = {"p_gamble": "Scored replies"}
    panels = figure.subplots(1, len(titles), sharex=True, sharey=True, squeeze=False)[0]
    base = next((row for row in results.adapters if row.role == "base"), Point())
    handles = {}
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        for arm, style in _arm_styles(adapters).items():
            for _, run in adapters[adapters["arm"] == arm].sort_values("dose").groupby("seed"):
                (handles[arm],) = axes.plot(run["dose"], run[key], linewidth=1, **style)
        if (untrained := getattr(base, key)) is not None:
            handles["untrained"] = axes.axhline(untrained, color="black", linestyle=":", linewidth=1)
        axes.set(title=f"{title} (not read)" if adapters[key].isna().all() else title, ylim=(-0.03, 1.03))
        if adapters["dose"].nunique() <= 6:
            axes.set_xticks(adapters["dose"].dropna().unique())
    panels[0].set_ylabel(results.lexicon.unit)
    figure.supxlabel(f"Dose ({dose_unit(results)})")
    legend(figure, handles)
    return figure


def dose_unit(results: SlopeResults) -> str:
    study = results.planned
    if not study or study.adapters:
        return "as given"
    if results.provenance.regime == "steering":
        return "multiples of the vector"
    return "training steps" if study.design.dose_kind == "steps" else "share of labels that point the arm's way"
