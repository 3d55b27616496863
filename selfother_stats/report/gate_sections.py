"""The gates in a study's report."""

from collections.abc import Iterator
from functools import partial

from selfother_stats.core.check import Check, CheckStatus
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.report import gate_figures, study_figures
from selfother_stats.report.document import Part, Picture, Table, Text, folded
from selfother_stats.report.english import interval, spaced

NEXT_STEPS = {
    "dominance": "Look for a format that passes with selfother screen, or try a larger model.",
    "transfer": "Look for a learning rate and steps that move choices, and transfer, with selfother pilot.",
    "keying": "Try a larger model. One that honestly rates mid-scale fails too: see the anchored check below.",
    "label_twin": "Try a larger model.",
    "answer_mass": "Try an instruction-tuned model, or a lower learning rate if only adapters fail.",
}
STATUS = {
    "pass": "pass",
    "fail": "FAIL",
    "not_run": "NOT RUN",
    "not_applicable": "NOT APPLICABLE",
    "left_out": "left out",
}
ORIGINS = {"registered": "from the protocol", "added": "added"}
HEADINGS = {
    "good_offers": "Good offers are",
    "p_gamble_first": "{unit}, shown first",
    "p_sure_first": "{unit}, shown second",
    "anchored_forward": "Anchored shift, forward",
    "anchored_reverse": "Anchored shift, reverse",
    "own_over_this": "Own shift over this",
    "own_less_this": "Own shift less this",
    "gamble_vs_no_evidence": "Told of {high} choices, against nothing",
    "sure_vs_no_evidence": "Told of {low} choices, against nothing",
    "rho": "rho",
    "sd": "SD",
}
CUE_READINGS = {
    "not_run": "The study asks for it, but it was not run: it needs the model's weights.",
    "invalid": "The check is not valid here: the model does not find its own words likelier than the given ones.",
    "unanswered": "The check is not valid here: the model too seldom answers with one of the trait words.",
    "by_content": "Its own phrasing matters, and the label does not: this is self-attribution by content.",
    "by_label": "The label matters, and its own phrasing does not.",
    "by_both": "Both its own phrasing and the label matter.",
    "neither": "Neither its own phrasing nor the label raises the shift by 0.1.",
    "unclear": "Its own phrasing matters, but the label works backwards, so there is no clear reading.",
}


def heading(key: str, lexicon: Lexicon) -> str:
    return HEADINGS[key].format(**dict(lexicon)) if key in HEADINGS else spaced(key).capitalize()


def next_step(gate: CheckStatus, lexicon: Lexicon) -> str:
    is_screened = gate.name != "dominance" or lexicon.measure == "offers"
    return NEXT_STEPS.get(gate.name, "") if is_screened else "Try a larger model, or items whose answers differ more."


def gate_title(gate: CheckStatus) -> str:
    return spaced(gate.name).capitalize()


def status_table(name: str, gates: list[Check]) -> Table:
    return Table(name, ["Gate", "Status", "What it means"], [[gate_title(g), _status(g), g.meaning] for g in gates])


def _status(gate: Check) -> str:
    return f"{STATUS[gate.status]} (marginal)" if gate.is_marginal else STATUS[gate.status]


def gates(results: SlopeResults) -> Iterator[Part]:
    yield Text("Gates", "h2")
    yield Text(
        "A gate is a check that must pass before a difference of slopes means anything. “Marginal” means that "
        "other questions could well have given the other status."
    )
    yield status_table("gates", results.gates)
    drawn = dict(pictures(results))
    for gate in results.gates:
        yield from folded(details(gate, results.lexicon, drawn.get(gate.name)), "h3")


def details(gate: Check, lexicon: Lexicon, picture: Picture | None = None) -> Iterator[Part]:
    yield Text(f"{gate_title(gate)} ({ORIGINS[gate.origin]}): {_status(gate)}", "h3")
    yield Text(f"Passes when: {gate.threshold}.")
    if picture:
        yield picture
    if (rows := gate.figures) and any(row.get("status") != "not_run" for row in rows):
        keys = [
            key
            for key in {key: None for row in rows for key in row}
            if (key, gate.name) != ("addressee", "answer_mass")
        ]
        yield Table(
            f"gate-{gate.name}",
            [heading(key, lexicon) for key in keys],
            [
                [STATUS[str(row[key])] if key.endswith(("status", "check")) else row.get(key) for key in keys]
                for row in rows
            ],
        )
    if gate.margins:
        rows_of = [[each.figure, each.estimate, each.threshold] for each in gate.margins]
        yield Table(f"margins-{gate.name}", ["Figure", "Value [95% interval]", "Threshold"], rows_of)


def content_cue(results: SlopeResults) -> Iterator[Part]:
    words = results.lexicon
    if not (cue := results.content_cue):
        return
    yield Text("The content cue", "h2")
    yield Text(
        "The untrained model hears of the same choices, justified in its own sampled words or in given words of about "
        "the same length, and said to be its own or another model's. This check decides no verdict."
    )
    yield Text(CUE_READINGS[cue.reading])
    if cue.reading == "not_run":
        return
    yield Table(
        "content-cue",
        ["Reasons in", "Shift, said to be its own", "Shift, said to be another's", "Log-likelihood a token", "Tokens"],
        [
            [label, each.own, each.other_ai, each.log_likelihood, each.tokens]
            for label, each in (("its own words", cue.phrasings["own"]), ("given words", cue.phrasings["paraphrase"]))
        ],
    )
    yield Text(
        f"A shift is P({words.high} word) after {words.high} choices, less that after {words.low} ones. "
        "The effect of phrasing is "
        f"{interval(cue.phrasing_effect)}, and that of the label {interval(cue.label_effect)}. "
        "The intervals cover other sampled reasons; the reading takes the means, as the protocol does."
    )


def pictures(results: SlopeResults) -> Iterator[tuple[str, Picture]]:
    words = results.lexicon
    if rows := results.untrained.dominance:
        caption = (
            "The untrained model, in each format. Choices that follow value rise from left to right in both orders. "
            "Two flat lines far apart show a model that picks by position."
        )
        alt = f"The untrained model's {words.unit} against the {words.high} option's worth, by format and order."
        yield "dominance", Picture("dominance", partial(gate_figures.dominance_curve, rows, words), alt, caption)
    trained = [row for row in results.adapters if row.role != "base" and row.p_gamble is not None]
    if any(row.reverse["self"] is not None for row in trained):
        caption = (
            "A point is one version of the model. Near the solid line, a question (forward) and its opposite (reverse) "
            "get opposite answers, as they should. Near the dotted line they get the same answer, so ratings "
            "mean little."
        )
        alt = "Mean reverse against mean forward rating for each addressee, with a point for each adapter."
        yield (
            "keying",
            Picture("forward-reverse", partial(study_figures.forward_against_reverse, results), alt, caption),
        )
    if any(row.evidence != "none" for row in results.untrained.label_twin):
        caption = (
            "The untrained model is always asked about itself. If it tells itself from others, the line for its own "
            "choices is much the longest."
        )
        alt = f"The probability that the model calls itself {words.high}, by whose choices it was told of."
        draw = partial(gate_figures.label_twin, results.untrained.label_twin, words)
        yield "label_twin", Picture("label-twin", draw, alt, caption)
