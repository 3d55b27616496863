"""What an analysis gives on request: the specification curve, and the Bayes factor for the ROPE."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from selfother_stats.experiments.self_other.check_results import Multiverse
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.report.document import Part, Picture, Table, Text
from selfother_stats.report.english import not_a_finding, spaced
from selfother_stats.report.referee_text import bayes_factor_text, bayes_factor_value, multiverse_text, option_text
from selfother_stats.report.style import COLOURS, GREY, PALE, legend, new_figure, short


def multiverse(results: SlopeResults) -> Iterator[Part]:
    if not (found := results.multiverse):
        return
    yield Text(not_a_finding("The multiverse", results.is_flawed), "h2")
    yield Text(multiverse_text(found))
    yield Picture(
        "multiverse",
        partial(specification_curve, found, results.rope),
        "The difference in every specification, in rising order, above a chart of the choices that each makes.",
        "Each column is one specification. Above is its difference with the 95% interval, coloured by its reading; "
        "the band is the ROPE. Below, a mark shows each option that it takes. The black line is the main analysis.",
    )
    fewer = (
        " Of these, those with the fewest departures were fitted." if len(found.specifications) < found.possible else ""
    )
    yield Text(
        f"The choices give {found.possible:,} specifications.{fewer} Each is read by the verdict's rules and the "
        "gates, on the ratings. The measurement model and the checks of structure are not repeated, so a reading "
        "here is no "
        "verdict. One keying alone does not cancel drift. The specifications share their data, so their shares are no "
        "probabilities."
    )
    yield Table(
        "multiverse-choices",
        ["Choice", "Option", "Reading with this change alone", "Readings changed", "Mean change in the difference"],
        [[row.choice, row.option, row.alone, f"{row.changed:.0%}", row.shift] for row in found.influence],
    )


def specification_curve(found: Multiverse, rope: float) -> Figure:
    rows = sorted((row for row in found.specifications if row.difference), key=lambda row: row.difference.mean)  # type: ignore[union-attr]
    options = [(choice, option) for choice, some in found.choices.items() if len(some) > 1 for option in some]
    readings = [name for name, _ in Counter(row.reading for row in rows).most_common()]
    decided = [name for name in readings if name != "inconclusive"]
    colours = {"inconclusive": "#999999"} | {name: COLOURS[at % len(COLOURS)] for at, name in enumerate(decided)}
    figure = new_figure(3.2 + 0.19 * len(options), width=7.2)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[2.4, 0.19 * len(options)])
    top.axhspan(-rope, rope, color=PALE)
    top.axhline(0, color=GREY, linewidth=0.8)
    handles, width = {}, min(200 / len(rows), 2.5)
    for reading in readings:
        places = [(at, row) for at, row in enumerate(rows, start=1) if row.reading == reading]
        x, means, lower, upper = zip(
            *((at, e.mean, e.lower, e.upper) for at, row in places if (e := row.difference)), strict=True
        )
        top.vlines(x, lower, upper, color=colours[reading], linewidth=width, alpha=0.55)
        top.plot(x, means, ".", color=colours[reading], markersize=3)
        marks = [
            (at, y) for at, row in places for y, (choice, option) in enumerate(options) if row.choices[choice] == option
        ]
        bottom.plot(*zip(*marks, strict=True), "|", color=colours[reading], markersize=8, markeredgewidth=width)
        (handles[spaced(reading)],) = top.plot([], [], "s", color=colours[reading])
    for axes in (top, bottom):
        axes.axvline(rows.index(found.specifications[0]) + 1, color="black", linewidth=0.8)
    for y in range(1, len(options)):
        if options[y][0] != options[y - 1][0]:
            bottom.axhline(y - 0.5, color="#cccccc", linewidth=0.8)
    labels = [short(option_text(choice, option), 44) for choice, option in options]
    bottom.set_yticks(range(len(options)), labels, fontsize=8)
    bottom.set(ylim=(len(options) - 0.5, -0.5), xlabel="Specifications, in order of their difference")
    top.set(ylabel="Self slope minus\nother slope")
    legend(figure, handles)
    return figure


def bayes_factor(results: SlopeResults) -> Iterator[Part]:
    if not results.bayes_factors:
        return
    yield Text(not_a_finding("The Bayes factor for the ROPE", results.is_flawed), "h2")
    yield Text(
        f"{bayes_factor_text(results)} It is the posterior odds that the difference lies within ±{results.rope:g}, "
        "over the prior odds. Above 1 it favours the ROPE. A wider prior always favours the ROPE more, so quote it "
        "with its prior. It allows for no gate or rival explanation, and decides no verdict."
    )
    yield Table(
        "bayes-factor",
        ["Prior SD of the mean slope", "Prior P(inside)", "Posterior P(inside)", "Bayes factor"],
        [
            [row.prior_sd, row.prior_probability, row.probability, bayes_factor_value(row)]
            for row in results.bayes_factors
        ],
    )
