"""The report of `screen`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from selfother_stats.experiments.self_other.hosting import Format, Screened, Screening
from selfother_stats.report.document import Document, Part, Picture, Table, Text
from selfother_stats.report.english import english
from selfother_stats.report.gate_sections import STATUS, status_table
from selfother_stats.report.style import GREY, legend, new_figure, series, short

COLUMNS = {
    "rho": "rho",
    "gap": "Gap",
    "p_sure_first": "{unit}, shown second",
    "p_gamble_first": "{unit}, shown first",
    "answer_mass": "Answer mass",
}


def screen_document(results: Screening) -> Document:
    limits, models, words = results.gates, results.models, results.lexicon
    parts: list[Part] = [Text(english(each.sentence), "finding" if each.can_host else "withheld") for each in models]
    parts += [
        Text(f"To use a format, set training.format: {each.format} for {each.model}.") for each in models if each.format
    ]
    parts += [
        Picture(
            "dominance",
            partial(dominance_by_format, results),
            "The dominance gate's gap and rho for each model and format, against their thresholds.",
            "A point is one model in one format. It must lie right of the dotted line in both panels.",
        ),
        Text(
            f"Each format was read on {results.offers} offers, in both orders. The gap is {words.unit} on offers where "
            f"the {words.high} option cannot lose, less that where it cannot win; where a gamble pays a prize or "
            f"nothing, a nearly certain prize stands in for the former. rho is the rank correlation of {words.unit} "
            f"with that option's worth. A format passes with a gap of {limits.dominance_gap:g}, a rho of "
            f"{limits.dominance_rho:g} and an answer mass of {limits.answer_mass:g}. Since one of many can pass "
            "by luck, the best is read again on fresh offers, and only that reading counts. Transfer needs training, "
            "and is not screened."
        ),
    ]
    for number, each in enumerate(models, start=1):
        parts += _model(each, number, words.unit)
    return Document(f"Screening for {results.construct_}", parts, words)


def formats_table(name: str, rows: list[tuple[str, Format]], unit: str) -> Table:
    return Table(
        name,
        ["Format", "Status", *(title.format(unit=unit) for title in COLUMNS.values())],
        [[label, STATUS[row.status], *(getattr(row, key) for key in COLUMNS)] for label, row in rows],
    )


def _model(model: Screened, number: int, unit: str) -> Iterator[Part]:
    yield Text(model.model, "h2")
    rows = [(row.format, row) for row in model.formats]
    rows += [(f"{row.format}, on fresh offers", row) for row in [model.confirmation] if row]
    yield formats_table(f"formats-{number}", rows, unit)
    yield status_table(f"gates-{number}", model.gates)
    yield Text(
        f"{model.n_parameters:,} parameters in {model.dtype}, revision {model.revision[:16]}. "
        f"Ratings were on {model.scale}. The trials are in {model.folder}."
    )


def dominance_by_format(results: Screening) -> Figure:
    models = results.models
    names = [row.format for row in models[0].formats]
    figure = new_figure(1.5 + 0.4 * len(names))
    handles = {}
    labels = {"gap": f"Gap in {results.lexicon.unit}", "rho": "Rank correlation, rho"}
    for axes, (key, label) in zip(figure.subplots(1, 2, sharey=True), labels.items(), strict=True):
        axes.axvline(0, color="#cccccc", linewidth=0.8)
        axes.axvline(getattr(results.gates, f"dominance_{key}"), color=GREY, linestyle=":")
        for at, model in enumerate(models):
            values = [getattr(row, key) for row in model.formats]
            rows = [row + 0.5 * ((at + 0.5) / len(models) - 0.5) for row in range(len(names))]
            (handles[Path(model.model).name + " " * at],) = axes.plot(
                values, rows, linestyle="", markersize=5, **series(at)
            )
        axes.set(xlabel=label, xlim=(min(-0.1, axes.get_xlim()[0]), 1.05), ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), map(short, names))
    legend(figure, handles)
    return figure
