"""The first screen of a fine-tuning study or of a pool of them, and the facts that head its results."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import cast

from selfother_stats.core.check import Check
from selfother_stats.experiments.self_other.rules import CLAIMS, Verdict
from selfother_stats.experiments.self_other.slope_results import KInfo, SlopeResults
from selfother_stats.experiments.self_other.verdicts import asserted, followed
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report import gate_sections, study_figures
from selfother_stats.report.document import Bullets, Facts, Part, Picture, Summary, Text
from selfother_stats.report.english import counted, english, interval
from selfother_stats.report.gate_sections import gate_title, next_step
from selfother_stats.report.measurement_sections import measurement_in_words
from selfother_stats.report.plain import whom
from selfother_stats.report.referee_text import bayes_factor_text, multiverse_text
from selfother_stats.report.rival_sections import rivals_in_brief
from selfother_stats.report.summary import claim_lines, gates_in_brief, limits, only_a_test, said
from selfother_stats.report.transcript_sections import links

ANSWERS = {True: "yes", False: "no", None: "not known"}
BY_VERDICT = {
    "inconclusive": "Run selfother power with these trials as its pilot, to see what design could decide.",
    "rival_open": "See the table of rival explanations. More doses and pairs narrow each refit.",
    "scale_dependent": "Use probes on which neither addressee is rated near an end of the scale.",
    "provisional": "A firm verdict needs every gate to be run and passed. The table of gates says what each needs.",
    "self_only": "Ask the same questions about somebody else, such as a typical person.",
    "not_estimable": "Train arms that differ more in their choices, or more of them.",
}


def is_decided(results: SlopeResults | Pool) -> bool:
    return results.verdict in CLAIMS


def slope_summary(
    results: SlopeResults | Pool,
    model: str,
    picture: Picture | None,
    scope: str,
    gates: Sequence[Check] = (),
    before: str = "",
) -> Summary:
    """`before` stands in front of the answer, and `scope` ends the limits."""
    other, size = whom(results.provenance.comparator or "typical"), ""
    flawed = results.verdict == "not_interpretable" or any(gate.status == "fail" for gate in gates)
    if not flawed and (estimate := results.difference or results.slopes.get("self")):
        rope = results.rope if results.difference else None
        size = said(results, "slope_size", estimate=estimate, scale=results.scale, rope=rope)
    if not flawed and results.corrected:
        size += " " + said(results, "corrected_size", estimate=results.corrected.difference)
    reading = asserted(cast(Verdict, results.reading), results.corrected.reading if results.corrected else None)
    follows, measured = followed(reading, results.rivals), [] if flawed else measurement_in_words(results)
    return Summary(
        question=said(results, "slope_question", model=model, other=other),
        answer=before
        + said(results, "slope_answer", verdict=results.verdict, reading=reading, follows=follows, other=other),
        is_decided=is_decided(results),
        size=f"{size} {said(results, 'verdict_named', verdict=results.verdict)}".strip(),
        claims=claim_lines(results),
        picture=picture,
        limits=[*measured, *limits(results, results.reasons, gates, results.labels), *filter(None, [scope])],
    )


def study_summary(results: SlopeResults) -> Summary:
    source, counts = results.provenance, results.counts
    scope = (
        f"It rests on {counted(counts.adapters, 'fine-tuned version')} of one model, from "
        f"{counted(counts.seeds, 'repeat')} of the training."
    )
    return slope_summary(
        results,
        f"the language model {source.model}" if source.model and not source.simulation else "a language model",
        _main_picture(results),
        scope if counts.adapters and not results.is_flawed else "",
        results.gates,
        only_a_test(results, source),
    )


def _main_picture(results: SlopeResults) -> Picture | None:
    """Where a gate failed, that is what there is to show."""
    if results.is_flawed:
        drawn = dict(gate_sections.pictures(results))
        if failed := [drawn[gate.name] for gate in results.gates if gate.status == "fail" and gate.name in drawn]:
            return failed[-1]
    if not results.slopes.get("self"):
        return None
    known, unit = links(results.transcript), results.lexicon.unit
    points = {gid: [row.adapter for row in rows] for gid, (_, rows) in study_figures.main_points(results).items()}
    linked = all(name in known for names in points.values() for name in names)
    caption = "A point is one fine-tuned version of the model. A steeper line follows the choices more."
    if results.difference:
        caption += (
            " Below is the difference of the two slopes, with its 95% interval. The grey band is too small to matter."
        )
    return Picture(
        "verdict",
        partial(study_figures.verdict, results),
        f"The model's ratings against its own {unit}.",
        caption,
        {gid: [known[name] for name in names] for gid, names in points.items()} if linked else {},
    )


def verdict(results: SlopeResults | Pool) -> Iterator[Part]:
    yield Text(english(results.sentence), "finding" if is_decided(results) else "withheld")
    if any(label.code == "arm_contrast_only" for label in results.labels):
        yield Text("“Arm contrast only” means that this is shown between directions of training, and not within one.")


def key_facts(results: SlopeResults) -> Iterator[Part]:
    yield from verdict(results)
    flawed = results.is_flawed
    facts: dict[str, str] = {}
    if flawed:
        yield from _what_failed(results)
    elif difference := results.difference:
        facts["Difference of slopes"] = f"{interval(difference)} {results.lexicon.slope_units}."
        if results.corrected:
            facts["Allowing for the measurement"] = f"{interval(results.corrected.difference)}."
        if not results.findings:  # the protocol's two claims say the same
            facts |= _rules(results, difference.p_in_rope)
    if flawed and results.difference:
        facts["Estimates"] = "They are given below for the record, and are not findings."
    elif not flawed and results.counts.adapters:
        if results.k_info or not results.k_info_keyed:  # results of format 1 hold the keyed variant alone
            facts["k_info"] = k_info_in_words(results.k_info)
        if results.k_info_keyed:
            facts["Keyed k_info"] = k_info_in_words(results.k_info_keyed)
    if results.rivals:
        facts["Rival explanations"] = rivals_in_brief(results.rivals)
    if results.multiverse and not flawed:
        facts["Multiverse"] = multiverse_text(results.multiverse)
    if results.bayes_factors and not flawed:
        facts["Bayes factor"] = bayes_factor_text(results)
    facts |= {"Gates": gates_in_brief(results.gates)}
    if not flawed and results.verdict in BY_VERDICT:
        facts["What to try next"] = BY_VERDICT[results.verdict]
    yield Facts(facts)


def _what_failed(results: SlopeResults) -> Iterator[Part]:
    steps = [
        f"{gate_title(gate)}: {gate.meaning} {next_step(gate, results.lexicon)}".rstrip()
        for gate in results.gates
        if gate.status == "fail"
    ]
    if results.has_label("forward_only"):
        steps.append("Reverse items are missing. Ask each question the other way round too.")
    if any(reason.code == "not_converged" for reason in results.reasons):
        steps.append("The sampler did not converge. Raise analysis.sampler.tune and analysis.sampler.draws.")
    yield Text("What failed, and what to try next", "h3")
    yield Bullets(steps)


def _rules(results: SlopeResults, share: float | None) -> dict[str, str]:
    rules, count = results.rules, len(results.per_seed)
    lies = "lies within it" if rules.inside_rope else "reaches outside"
    above = sum(seed.lower > 0 for seed in results.per_seed.values())
    seeds = f"{ANSWERS[rules.positive_in_every_seed]} ({above} of {count} intervals lie above 0)"
    return {
        "Inside the ROPE": f"{ANSWERS[rules.inside_rope]} (the interval {lies}; {share:.0%} of draws are inside)",
        "Positive in every seed": seeds if count > 1 else "not known (it needs two seeds)",
    }


def k_info_in_words(rows: list[KInfo]) -> str:
    top = list({row.arm: row for row in rows}.values())[:4]
    if said := [_k_of_arm(row, row.value) for row in top if row.value is not None]:
        return f"At the top dose, one self-rating tells as much as {' or '.join(said)}."
    return f"Undefined at the top dose: {top[0].note}." if top else "Not known: it needs a control."


def _k_of_arm(row: KInfo, value: float) -> str:
    notes = [row.arm]
    size = "under 0.01" if value < 0.01 else f"{value:.2g}" if value < 10 else f"{value:,.0f}"
    if row.is_against:
        notes.append("against the choices")
    if row.overestimate:
        notes.append("an overestimate")
    if row.upper is not None:
        notes.append(f"95% interval {row.lower:.2g} to {row.upper:,.{2 if row.upper < 10 else 0}f}")
    return f"{size} {'of one observed choice' if value < 1 else 'observed choices'} ({', '.join(notes)})"
