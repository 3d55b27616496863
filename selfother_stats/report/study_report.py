"""A study's report: the verdict, the gates, the estimates, and then their checks."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other.slope_results import Did, Shift, SlopeResults
from selfother_stats.report import arm_sections, check_sections, gate_sections, referee_sections, study_figures
from selfother_stats.report.arm_sections import dose_text, k_cell
from selfother_stats.report.audit_sections import audit
from selfother_stats.report.claim_sections import claim_details
from selfother_stats.report.document import Document, Part, Picture, Table, Text, chapter, folded
from selfother_stats.report.english import english, interval, joined, not_a_finding, rules_text, too_few_text
from selfother_stats.report.measurement_sections import measurement
from selfother_stats.report.methods import methods_paragraph, model_and_provenance
from selfother_stats.report.rival_sections import rivals
from selfother_stats.report.slope_summary import key_facts, study_summary
from selfother_stats.report.study_design import what_was_done
from selfother_stats.report.summary import registration, warning_list
from selfother_stats.report.transcript_sections import explorer
from selfother_stats.study.options import THIRD_PERSON

WORD_LEARNT = "If the arms part only in the trained words, the model learnt a word, and the transfer gate fails."


def study_document(results: SlopeResults) -> Document:
    """Where a gate failed, every estimate is folded away."""
    more = [*_behaviour(results), *_marked(results, [*claim_details(results), *_against_control(results)])]
    more += arm_sections.regimes(results)
    more += _marked(results, arm_sections.contagion(results, _heading(results, "Contagion")))
    more += _marked(results, [*referee_sections.multiverse(results), *referee_sections.bayes_factor(results)])
    if results.is_flawed:
        main = folded(_marked(results, [*_slopes(results), *_difference(results)]))
    else:
        main = [*_slopes(results), *folded(_difference(results), "h3")]
    found = chapter("Results", [*key_facts(results), *main, *folded(more)])
    diagnostics = folded([*gate_sections.content_cue(results), *_marked(results, check_sections.checks(results))])
    checks = [*gate_sections.gates(results), *diagnostics, *warning_list(results), *registration(results.registration)]
    also = "" if results.is_flawed else ", or a point in Figure 1,"
    lead = f"Choose an adapter here{also} to see what it was asked and what it answered."
    parts = [
        study_summary(results),
        *chapter("What was done", what_was_done(results)),
        *found,
        *measurement(results),
        *rivals(results),
        *chapter("Checks and warnings", checks),
        *explorer(results.transcript, "Each adapter's answers", lead),
        *chapter(
            "Methods", [*methods_paragraph(results), *folded([*model_and_provenance(results), *audit(results.audit)])]
        ),
    ]
    return Document(f"Self against other: {results.name}", parts, results.lexicon)


def _marked(results: SlopeResults, parts: Iterable[Part]) -> list[Part]:
    """A table's file travels without its heading."""
    flawed = results.is_flawed
    return [
        replace(part, name=f"{part.name}-not-a-finding") if flawed and isinstance(part, Table) else part
        for part in parts
    ]


def _heading(results: SlopeResults, title: str) -> Text:
    return Text(not_a_finding(title, results.is_flawed), "h2")


def _difference(results: SlopeResults) -> Iterator[Part]:
    if not (difference := results.difference):
        return
    other, registered = results.provenance.comparator, results.registered_estimate
    yield _heading(results, "The difference")
    yield Text(
        f"The self slope minus the slope for '{other}' is {interval(difference)} rating points ({results.scale}) "
        f"per 0.1 of {results.lexicon.unit}, with {difference.p_in_rope:.0%} of the posterior inside the region of "
        f"practical equivalence (ROPE), ±{results.rope:g}. The protocol's rules: {rules_text(results.rules)}. "
        f"Reading: {joined(results.labels, results.reading)}. Verdict: {results.verdict}."
    )
    yield Picture(
        "differences",
        partial(study_figures.differences, results),
        "The self slope less the other slope, overall and in parts of the data.",
        "Means and 95% intervals; the band is too small to matter. Right of 0, the self-rating follows the "
        "choices more than the other rating does. "
        "The seeds and paraphrases are those of the headline; paraphrases are shrunken toward it. The bootstrap is the "
        "protocol's own estimate, from forward ratings alone.",
    )
    yield Text("The difference in each seed and paraphrase", "h3")
    over_seeds = "The mean over all seeds"
    if results.new_seeds and results.new_seeds.prior_dominated:
        over_seeds += "; with under 5 seeds the prior sets its width"
    rows: list[list[object]] = [
        ["Headline", difference, "These seeds, new paraphrases"],
        ["New seeds", results.new_seeds, over_seeds],
        *([f"Seed {seed}", estimate, "Fitted without shrinkage"] for seed, estimate in results.per_seed.items()),
        *([f"Half: {name}", estimate, "One replication"] for name, estimate in results.halves.items()),
        ["Stretched scale", results.transformed_difference, "With the scale's ends stretched"],
    ]
    rows += [[f"Paraphrase {pair}", estimate, "Shrunken"] for pair, estimate in results.per_pair.items()]
    if ratio := results.other_over_self:
        median = Estimate(mean=ratio.median, sd=math.nan, lower=ratio.lower, upper=ratio.upper)
        rows.append(["Other slope / self slope", median, "A median; 1 is a shared shift"])
    yield Table("differences", ["Estimate", "Mean [95% interval]", "Meaning"], rows)
    if registered:
        yield Text("The protocol's bootstrap", "h3")
        seeds = "; ".join(f"seed {seed}: {interval(estimate)}" for seed, estimate in registered.per_seed.items())
        yield Text(
            f"The protocol's own estimate (forward ratings, least squares, bootstrap): {interval(registered)}; "
            f"{seeds}; {rules_text(registered.rules)}. Its rule for the ROPE uses the point estimate. Its "
            "interval ignores drift and the choice of paraphrases, "
            "and in simulation it often misses the truth."
        )
        if registered.too_few:
            yield Text(f"There are {too_few_text(registered)}: no interval there, and no answer for every seed.")
    yield from arm_sections.probe_types(results)
    if third := results.third_person:
        yield Text("Self in the third person", "h3")
        yield Text(f"The same contrast, with the model spoken of and not spoken to. {third.sentence}")
        yield Table(
            "third-person",
            ["Contrast", "Difference", "Reading", "Verdict"],
            [[f"{THIRD_PERSON} minus {other}", third.difference, third.reading, third.verdict]],
        )
    if results.secondary:
        yield Text("Secondary comparators", "h3")
        yield Table(
            "secondary",
            ["Self minus", "Difference", "Reading", "Verdict", "Notes"],
            [
                [who, each.difference, each.reading, each.verdict, joined(each.reasons + each.labels)]
                for who, each in results.secondary.items()
            ],
        )


def _slopes(results: SlopeResults) -> Iterator[Part]:
    if not any(results.slopes.values()):
        return
    yield _heading(results, "Each addressee's slope")
    if results.labels and not results.difference:
        yield Text(f"Labels: {joined(results.labels)}.")
    yield Picture(
        "ratings",
        partial(study_figures.ratings_against_behaviour, results),
        f"Rating content against {results.lexicon.unit} for each addressee, with a point for each adapter.",
        "Content is half of the rating on a question less that on its opposite, so 0 is mid-scale. Where there is no "
        "opposite, it is the rating. The line is the slope, drawn through the points' centre, with its 95% interval.",
    )
    yield Text("A real shift in content moves forward and reverse ratings in opposite directions.")
    kinds = (results.slopes, results.forward_slopes, results.reverse_slopes)
    rows = [[who, *(kind[who] for kind in kinds)] for who in results.slopes]
    yield Table("slopes", ["Addressee", "Content", "Forward items", "Reverse items"], rows)


def _behaviour(results: SlopeResults) -> Iterator[Part]:
    if not results.counts.adapters:
        return
    unit, free = results.lexicon.unit, results.lexicon.measure == "replies"
    yield Text("What training did to choices", "h2")
    if any(None not in (row.dose, row.p_gamble) for row in results.adapters):
        yield Picture(
            "dose-response",
            partial(study_figures.dose_response, results),
            f"{unit} against dose for each arm and seed{'' if free else ', in the trained and in other answer words'}.",
            "A line is one arm and seed." if free else f"A line is one arm and seed. {WORD_LEARNT}",
        )
    header = ["Adapter", unit] if free else ["Adapter", f"{unit}, trained words", f"{unit}, remapped words"]
    rows = [[row.adapter, row.p_gamble, row.p_gamble_remapped][: len(header)] for row in results.adapters]
    yield Table("adapters", header, rows)


def _did_scope(did: Did) -> str:
    if not did.allows_for_runs:
        return "These intervals cover other wordings, not other training runs."
    if did.combined and math.isnan(did.combined.lower):
        return "There are too few adapters or paraphrases for an interval that covers other training runs and wordings."
    return "These intervals cover other wordings and other training runs."


def _against_control(results: SlopeResults) -> Iterator[Part]:
    if results.k_info_keyed:
        items = f"{results.lexicon.item}s"
        sources = f"pairs, {items} and training runs" if "rivals" in results.model_fields_set else f"pairs and {items}"
        yield _heading(results, "k_info")
        yield Text(
            "How many observed choices tell a treated adapter from its control as well as one self-rating does. "
            f"The intervals allow for other {sources}."
        )
    variants = [
        ("k-info", "k_info", "As the protocol defines it", results.k_info, results.k_info_convention),
        ("k-info-keyed", "Keyed k_info", "Keyed k_info", results.k_info_keyed, results.k_info_keyed_convention),
    ]
    for name, title, heading, values, convention in variants:
        if values and convention:
            yield Text(heading, "h3")
            yield Text(english(convention))
            yield Table(
                name,
                ["Arm", "Dose", f"{title} [95% interval]", "Note"],
                [[row.arm, dose_text(row.dose), k_cell(row), row.note or ""] for row in values],
            )
    if did := results.did:
        yield _heading(results, "Difference in differences")
        yield Text(
            "The shift in self content less the shift in the comparator's, each against the block's control, in rating "
            f"points. Signed by the shift in choices and averaged, it is {interval(did.combined)}. {_did_scope(did)}"
        )
        if did.combined_z:
            yield Text(
                "The protocol's DiD in z takes the forward items alone, in units of the SD between the untrained "
                f"model's forward self items ({did.spread:.3g}). Combined, it is {interval(did.combined_z)}."
            )
        elif "spread" in did.model_fields_set:
            yield Text("There is no DiD in z: it needs forward self items that the untrained model rates differently.")
        yield Table(
            "did",
            ["Arm", "Dose", "Seed", f"Shift in {results.lexicon.unit}", "DiD", "Implied slope", "DiD in z"],
            [[r.arm, dose_text(r.dose), r.seed, r.shift, r.did, r.implied_slope, r.z] for r in did.rows],
        )
    if rows := results.shifts:
        yield _heading(results, "Content against drift")
        yield Text(
            "Shifts against the control in rating points, averaged over doses and seeds. Drift moves forward and "
            "reverse items alike, and off-construct items ask about other things: neither is self-knowledge."
        )
        if any(row.content for row in rows):
            yield Picture(
                "content-drift",
                partial(study_figures.content_against_drift, results),
                "Shifts in content, drift and off-construct items against the control, by addressee and arm.",
                "Means, with 95% intervals. A real change moves content, in opposite directions for "
                "opposite arms, and leaves the other two panels near 0.",
            )
        keys = [key for key in Shift.model_fields if key in rows[0].model_fields_set]
        headings = [key.replace("_", "-").capitalize() for key in keys]
        yield Table("shifts", headings, [[getattr(row, key) for key in keys] for row in rows])
