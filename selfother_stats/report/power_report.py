"""What `power` returns, and its report."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from selfother_stats.core.lexicon import RISK, Lexicon
from selfother_stats.experiments.self_other.rules import VERDICTS
from selfother_stats.materials.runs import EXAMPLE_COST
from selfother_stats.report.document import Bullets, Document, Part, Picture, Table, Text
from selfother_stats.report.english import duration
from selfother_stats.report.style import COLOURS, GREY, legend, new_figure, series

FILLS = dict(zip(("self_specific", "self_specific_small", "concept", "no_report_shift"), (0, 5, 2, 4), strict=True))
FILLS |= {"other_moves_more": 3, "scale_dependent": 1, "not_interpretable": 6, "held": 0, "failed": 1}
SHADES = {"inconclusive": "#cccccc", "rival_open": "#f0c9a8", "undecided": "#cccccc"}
BY_SEEDS = " A line joins designs that differ only in seeds, whose number stands by the point."
IN_HOURS = "The hours are a rough forecast for the study's model on the machine that made this report."
NO_HOURS = "No hours are given, as the study's model could not be looked at here. A dry run says why."


@dataclass(frozen=True, repr=False)
class Power:
    """`table` has a row for each design. `cheapest` is the row of least cost that reaches `probability`, or None."""

    table: pd.DataFrame
    cheapest: dict[str, Any] | None
    probability: float
    target: tuple[str, ...]
    """The verdicts that count as success under the assumed effects."""
    assumptions: dict[str, float]
    warnings: list[str]
    claim: str | None = None
    """What was planned for, where that is a claim and not the verdict."""

    @property
    def goal(self) -> str:
        return f"the claim '{self.claim}' holding" if self.claim else " or ".join(self.target)

    @property
    def sentence(self) -> str:
        goal = f"{self.probability:.0%} probability of {self.goal}"
        row = self.cheapest or self.table.to_dict("records")[self.table["power"].argmax()]
        design = f"{_named(row)}{_size(row)}, at {row['power']:.0%} [{row['lower']:.0%}, {row['upper']:.0%}]"
        if self.cheapest:
            return f"The cheapest design tried that reaches {goal}: {design}."
        return f"No design tried reaches {goal}. The best: {design}."

    def shown(self) -> pd.DataFrame:
        """The table without the verdicts that never came up."""
        return self.table.drop(
            columns=["replications", *(name for name in VERDICTS if name in self.table and not self.table[name].any())]
        )

    def __repr__(self) -> str:
        table = self.shown().to_string(index=False, float_format="{:.2f}".format)
        return "\n\n".join([self.sentence, table, *self.warnings])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(text)}</p>" for text in [self.sentence, *self.warnings])
        return notes + str(self.shown().round(2).to_html(index=False))


def cost_column(table: pd.DataFrame) -> str:
    return next(name for name in ("labs", "hours", "cost") if name in table)


def _named(row: Mapping[str, Any]) -> str:
    if "labs" in row:
        return f"{row['labs']} labs"
    return f"seeds {row['seeds']}, doses {row['doses']}, pairs {row['pairs']}"


def _size(row: Mapping[str, Any]) -> str:
    if "labs" in row:
        return ", each with a model of its own"
    hours = f", about {duration(3600 * row['hours'])} on this machine" if "hours" in row else ""
    return f" ({row['adapters']} adapters{hours})"


def _method(power: Power) -> str:
    count, goal = (
        power.table["replications"].iloc[0],
        f"Power is the probability of {power.goal}, with its 95% interval.",
    )
    if "labs" in power.table:
        return (
            f"From {count} simulated pools a row. Their labs are drawn from a stock of studies that went through the "
            "gates and fits of a real analysis. Each lab's self slope is then moved by a normal amount, whose SD is "
            f"the assumed spread between models. {goal}"
        )
    return (
        f"From {count} simulated studies a design, each put through the gates and fits of a real analysis. {goal} "
        f"Cost is in reads of one prompt, with a training example counted as {EXAMPLE_COST}. "
        + (IN_HOURS if "hours" in power.table else NO_HOURS)
    )


def _success(power: Power) -> str:
    return "that the claim holds" if power.claim else "of the right verdict"


def power_document(power: Power, name: str, lexicon: Lexicon = RISK) -> Document:
    shown = power.shown()
    parts: list[Part] = [Text(power.sentence, "finding" if power.cheapest else "withheld")]
    parts += [Bullets(power.warnings)] if power.warnings else []
    parts += [
        Picture(
            "power",
            partial(power_by_labs if "labs" in shown else power_by_cost, power),
            f"The probability {_success(power)} against each design's cost.",
            "A point is a design, with its 95% Monte Carlo interval. The dotted line is the target."
            + ("" if "labs" in shown else BY_SEEDS),
        ),
        Text(f"The probability of each {'outcome' if power.claim else 'verdict'}", "h2"),
        Picture(
            "verdicts",
            partial(verdict_shares, power),
            "Stacked bars of verdicts by design.",
            "A bar is a design; cheapest first.",
        ),
        Text(_method(power)),
        Table("designs", list(shown), [list(row.values()) for row in shown.to_dict("records")]),
        Text("Assumptions", "h2"),
        Text(f"The probabilities are only as good as these. Slopes are latent {lexicon.slope_units}."),
        Table(
            "assumptions", ["Assumption", "Value"], [[key, f"{value:.3g}"] for key, value in power.assumptions.items()]
        ),
    ]
    return Document(f"Power: {name}", parts, lexicon)


def power_by_cost(power: Power) -> Figure:
    figure = new_figure(3.6)
    axes = figure.subplots()
    in_hours = "hours" in power.table
    for index, ((doses, pairs), rows) in enumerate(power.table.groupby(["doses", "pairs"])):
        cost = rows["hours"] if in_hours else rows["cost"] / 1000
        errors = [rows["power"] - rows["lower"], rows["upper"] - rows["power"]]
        style: dict[str, Any] = series(index) | {"linewidth": 1}
        axes.errorbar(
            cost, rows["power"], [error.clip(lower=0) for error in errors], label=f"{doses}, {pairs}", **style
        )
        for x, y, seeds in zip(cost, rows["power"], rows["seeds"], strict=True):
            axes.annotate(str(seeds), (x, y), xytext=(4, -11), textcoords="offset points", color=style["color"])
    axes.axhline(power.probability, color=GREY, linestyle=":")
    label = "Hours on this machine" if in_hours else "Cost (thousands of reads)"
    axes.set(xlabel=label, ylabel=f"Probability {_success(power)}", ylim=(-0.06, 1.03))
    figure.legend(title="Doses, pairs", loc="outside right upper")
    return figure


def power_by_labs(power: Power) -> Figure:
    figure, table = new_figure(3.2), power.table
    axes = figure.subplots()
    errors = [(table["power"] - table["lower"]).clip(lower=0), (table["upper"] - table["power"]).clip(lower=0)]
    axes.errorbar(table["labs"], table["power"], errors, linewidth=1, **series(0))
    axes.axhline(power.probability, color=GREY, linestyle=":")
    axes.set(xlabel="Labs", xticks=table["labs"], ylabel=f"Probability {_success(power)}", ylim=(-0.06, 1.03))
    return figure


def verdict_shares(power: Power) -> Figure:
    table = power.shown().sort_values(cost_column(power.table))
    figure = new_figure(1.6 + 0.28 * len(table))
    axes, left = figure.subplots(), 0.0
    names = list(map(_named, table.to_dict("records")))
    for verdict in table.loc[:, "upper":].columns[1:]:
        colour = COLOURS[FILLS[verdict]] if verdict in FILLS else SHADES.get(verdict, GREY)
        axes.barh(names, table[verdict], left=left, color=colour, label=verdict)
        left = left + table[verdict]
    axes.set(xlabel="Probability", xlim=(0, 1), ylim=(len(table) - 0.5, -0.5))
    legend(figure, dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True)))
    return figure
