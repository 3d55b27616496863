"""The report of `pilot`."""

from functools import partial
from math import ceil, isnan

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from selfother_stats.core.lexicon import Lexicon
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.pilot_results import Attempt, PilotResults
from selfother_stats.report.document import Document, Part, Picture, Table, Text
from selfother_stats.report.english import english
from selfother_stats.report.screen_report import formats_table
from selfother_stats.report.style import GREY, legend, new_figure, series

PANELS_A_ROW = 3


def _outcome(attempt: Attempt, words: Lexicon) -> str:
    return english(note("pilot_outcome", outcome=attempt.outcome, step=attempt.step), words)


def attempt_line(attempt: Attempt, words: Lexicon) -> str:
    return f"At a rate of {attempt.learning_rate:g}, in up to {attempt.length} steps: {_outcome(attempt, words)}"


def pilot_sentence(results: PilotResults) -> str:
    if chosen := results.chosen:
        said = note("pilot_found", rate=chosen.learning_rate, steps=chosen.step, format=results.training_format)
    elif not results.training_format:
        said = note("pilot_no_format", count=len(results.formats))
    else:
        said = note("pilot_nothing", outcomes=[each.outcome for each in results.attempts])
    return english(said, results.lexicon)


def pilot_text(results: PilotResults) -> str:
    lines = [f"  {attempt_line(each, results.lexicon)}" for each in results.attempts]
    return "\n".join([pilot_sentence(results), "", *lines]).rstrip()


def pilot_document(results: PilotResults) -> Document:
    words, demands = results.lexicon, results.demands
    parts: list[Part] = [Text(pilot_sentence(results), "finding" if results.chosen else "withheld")]
    if any(each.points for each in results.attempts):
        parts.append(
            Picture(
                "behaviour",
                partial(behaviour_by_steps, results),
                f"{words.unit} against the training steps, with a panel for each learning rate that was tried.",
                "Filled points on solid lines are in the trained words, and open points on dashed lines in other "
                "words. A run begins at the untrained model. A cross marks where the model had mostly stopped giving "
                "allowed answers, so that its choices mean little. A grey line marks any steps that were chosen.",
            )
        )
    if results.attempts:
        method = note(
            "pilot_method",
            shift=demands.shift,
            ratio=None if isnan(demands.ratio) else demands.ratio,
            seed=results.seed,
            offers=results.offers,
            shared_prompts=results.shared_prompts,
        )
        tried = [[f"{each.learning_rate:g}", each.length, _outcome(each, words)] for each in results.attempts]
        points = [
            [f"{each.learning_rate:g}", each.length, x.arm, f"{x.dose:g}", x.step, *dict(x.behaviour).values()]
            for each in results.attempts
            for x in each.points
        ]
        header = ["Learning rate", "Length", "Arm", "Dose", "Step", words.unit, "In other words", "Answer mass"]
        parts += [
            Table("attempts", ["Learning rate", "Length", "Outcome"], tried),
            Text(english(method, words)),
            Table("checkpoints", header, points),
        ]
    if results.formats:
        parts.append(formats_table("formats-pilot", [(row.format, row) for row in results.formats], words.unit))
    return Document(f"Pilot of {results.model}", parts, words)


def behaviour_by_steps(results: PilotResults) -> Figure:
    attempts, start = [each for each in results.attempts if each.points], results.untrained
    assert start
    rows, columns = ceil(len(attempts) / PANELS_A_ROW), min(len(attempts), PANELS_A_ROW)
    figure = new_figure(1.2 + 2.2 * rows)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    are_doses_steps = all(point.dose == point.step for each in attempts for point in each.points)
    order: dict[str, int] = {}
    handles: dict[str, Line2D] = {}
    for axes, attempt in zip(panels, attempts, strict=False):
        lines: dict[str, list[tuple[int, float, float]]] = {}
        for point in sorted(attempt.points, key=lambda point: point.step):
            name = point.arm if are_doses_steps or point.arm == "control" else f"{point.arm} {point.dose:g}"
            line = lines.setdefault(name, [(0, start.trained, start.remapped)])
            line.append((point.step, point.behaviour.trained, point.behaviour.remapped))
        for name, line in sorted(lines.items()):
            steps, trained, remapped = zip(*line, strict=True)
            style = series(order.setdefault(name, len(order))) | {"markevery": slice(1, None), "linewidth": 1}
            (handles[name],) = axes.plot(steps, trained, **style)
            axes.plot(steps, remapped, linestyle="--", markerfacecolor="white", **style)
        if lost := [point for point in attempt.points if point.behaviour.mass < results.demands.mass]:
            places = [x.step for x in lost], [x.behaviour.remapped for x in lost]
            (handles["mostly no allowed answer"],) = axes.plot(*places, "x", color="black", markersize=10)
        if attempt.step:
            axes.axvline(attempt.step, color=GREY, linewidth=0.8, zorder=0)
        axes.set(title=f"Rate {attempt.learning_rate:g}", ylim=(-0.04, 1.04))
        axes.set_xticks(sorted({0, *(point.step for point in attempt.points)}))
    for unused in panels[len(attempts) :]:
        unused.remove()
    figure.supxlabel("Training steps")
    figure.supylabel(results.lexicon.unit)
    handles["in other words"] = Line2D([], [], color=GREY, linestyle="--", marker="o", markerfacecolor="white")
    legend(figure, handles, columns=3)
    return figure
