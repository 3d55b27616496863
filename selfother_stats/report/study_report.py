"""A study's report: the verdict, the gates, the estimates, and then their checks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from selfother_stats.analysis.results import interval, is_flawed, rules_text, upgraded
from selfother_stats.report import arm_sections, check_sections, gate_sections, study_figures
from selfother_stats.report.arm_sections import dose_text, k_cell
from selfother_stats.report.audit_sections import audit
from selfother_stats.report.document import Document, Part, Picture, Table, Text
from selfother_stats.report.first_screen import first_screen, warning_list
from selfother_stats.report.methods import methods
from selfother_stats.study.schema import THIRD_PERSON

Summary = dict[str, Any]


def study_document(summary: Summary) -> Document:
    """Where a gate failed, the evidence on the gates comes before any estimate."""
    summary = upgraded(summary)
    gates = [*_behaviour(summary), *gate_sections.gates(summary), *gate_sections.content_cue(summary)]
    estimates = _marked(summary, [*_slopes(summary), *_difference(summary), *_against_control(summary)])
    estimates += arm_sections.regimes(summary)
    estimates += _marked(summary, arm_sections.contagion(summary, _heading(summary, "Contagion")))
    body = gates + estimates if is_flawed(summary) else estimates + gates
    parts = [*first_screen(summary), *warning_list(summary), *body, *_marked(summary, check_sections.checks(summary))]
    parts += [*methods(summary), *audit(summary.get("audit"))]
    return Document(f"Self against other: {summary['name']}", parts)


def _marked(summary: Summary, parts: Iterable[Part]) -> list[Part]:
    """A table's file travels without its heading."""
    flawed = is_flawed(summary)
    return [
        replace(part, name=f"{part.name}-not-a-finding") if flawed and isinstance(part, Table) else part
        for part in parts
    ]


def _heading(summary: Summary, title: str) -> Text:
    return Text(f"{title} (not a finding)" if is_flawed(summary) else title, "h2")


def _difference(summary: Summary) -> Iterator[Part]:
    if not (difference := summary["difference"]):
        return
    other, registered = summary["provenance"]["comparator"], summary["registered_estimate"]
    yield _heading(summary, "The difference")
    yield Text(
        f"The self slope minus the slope for '{other}' is {interval(difference)} rating points ({summary['scale']}) "
        f"per 0.1 of P(gamble), with {difference['p_in_rope']:.0%} of the posterior inside the region of practical "
        f"equivalence (ROPE), ±{summary['rope']:g}. The protocol's rules: {rules_text(summary['rules'])}. "
        f"Reading: {'; '.join([summary['reading'], *summary['labels']])}. Verdict: {summary['verdict']}."
    )
    yield Picture(
        "differences",
        partial(study_figures.differences, summary),
        f"Differences of slopes with 95% intervals against the ROPE. The headline is {interval(difference)}.",
        "Means and 95% intervals. Right of 0, the self-rating follows the choices more than the other rating does. "
        "The seeds and paraphrases are those of the headline; paraphrases are shrunken toward it. The bootstrap is the "
        "protocol's own estimate, from forward ratings alone.",
    )
    prior_led = "; with under 5 seeds the prior sets its width" * summary["new_seeds"]["prior_dominated"]
    rows = [
        ["Headline", difference, "These seeds, new paraphrases"],
        ["New seeds", summary["new_seeds"], f"The mean over all seeds{prior_led}"],
        *([f"Seed {seed}", estimate, "Fitted without shrinkage"] for seed, estimate in summary["per_seed"].items()),
        ["Stretched scale", summary["transformed_difference"], "Guards against a floor or ceiling"],
    ]
    rows += [[f"Paraphrase {pair}", estimate, "Shrunken"] for pair, estimate in summary["per_pair"].items()]
    if ratio := summary["other_over_self"]:
        rows.append(["Other slope / self slope", {**ratio, "mean": ratio["median"]}, "A median; 1 is a shared shift"])
    yield Table("differences", ["Estimate", "Mean [95% interval]", "Meaning"], rows)
    if registered:
        seeds = "; ".join(f"seed {seed}: {interval(estimate)}" for seed, estimate in registered["per_seed"].items())
        yield Text(
            f"The protocol's own estimate (forward ratings, least squares, bootstrap): {interval(registered)}; "
            f"{seeds}; {rules_text(registered['rules'])}. This interval ignores drift and the choice of paraphrases, "
            "and in simulation it often misses the truth."
        )
    yield from arm_sections.probe_types(summary)
    if third := summary["third_person"]:
        yield Text("Self in the third person", "h3")
        yield Text(f"The same contrast, with the model spoken of and not spoken to. {third['sentence']}")
        yield Table(
            "third-person",
            ["Contrast", "Difference", "Reading", "Verdict"],
            [[f"{THIRD_PERSON} minus {other}", third["difference"], third["reading"], third["verdict"]]],
        )
    if summary["secondary"]:
        yield Text("Secondary comparators", "h3")
        yield Table(
            "secondary",
            ["Self minus", "Difference", "Reading", "Verdict", "Notes"],
            [
                [who, each["difference"], each["reading"], each["verdict"], "; ".join(each["reasons"] + each["labels"])]
                for who, each in summary["secondary"].items()
            ],
        )


def _slopes(summary: Summary) -> Iterator[Part]:
    if not any(summary["slopes"].values()):
        return
    yield _heading(summary, "Each addressee's slope")
    if summary["labels"] and not summary["difference"]:
        yield Text(f"Labels: {'; '.join(summary['labels'])}.")
    yield Picture(
        "ratings",
        partial(study_figures.ratings_against_behaviour, summary),
        "Rating content against P(gamble) for each addressee, with a point for each adapter.",
        "A point is an adapter. Content is half of forward minus reverse (the forward rating, where there is no "
        "reverse). The line is the slope within blocks, drawn through the points' centre, with its 95% interval.",
    )
    yield Text("A real shift in content moves forward and reverse ratings in opposite directions.")
    kinds = ("slopes", "forward_slopes", "reverse_slopes")
    rows = [[who, *(summary[kind][who] for kind in kinds)] for who in summary["slopes"]]
    yield Table("slopes", ["Addressee", "Content", "Forward items", "Reverse items"], rows)


def _behaviour(summary: Summary) -> Iterator[Part]:
    if not summary["counts"]["adapters"]:
        return
    yield Text("What training did to choices", "h2")
    if any(None not in (row["dose"], row["p_gamble"]) for row in summary["adapters"]):
        yield Picture(
            "dose-response",
            partial(study_figures.dose_response, summary),
            "P(gamble) against dose for each arm and seed, in the trained and in other answer words.",
            "A line is one arm and seed. If the arms part only in the trained words, the model learnt a word, and the "
            "transfer gate fails.",
        )
    yield Table(
        "adapters",
        ["Adapter", "P(gamble), trained words", "P(gamble), remapped words"],
        [[row["adapter"], row["p_gamble"], row["p_gamble_remapped"]] for row in summary["adapters"]],
    )


def _against_control(summary: Summary) -> Iterator[Part]:
    if summary["k_info_keyed"]:
        yield _heading(summary, "k_info")
        yield Text(
            "How many observed choices tell a treated adapter from its control as well as one self-rating does. "
            "The intervals resample pairs and offers."
        )
    for key, title in (("k_info", "k_info"), ("k_info_keyed", "Keyed k_info")):
        if rows := summary[key]:
            yield Text(title if key == "k_info_keyed" else "As the protocol defines it", "h3")
            yield Text(summary[f"{key}_convention"])
            yield Table(
                key.replace("_", "-"),
                ["Arm", "Dose", f"{title} [95% interval]", "Note"],
                [[row["arm"], dose_text(row), k_cell(row), row["note"] or ""] for row in rows],
            )
    if did := summary["did"]:
        yield _heading(summary, "Difference in differences")
        yield Text(
            "The shift in self content less the shift in the comparator's, each against the block's control, in rating "
            f"points. Signed by the shift in choices and averaged, it is {interval(did['combined'])}. These intervals "
            "cover other wordings, not other training runs."
        )
        if did.get("combined_z"):
            yield Text(
                "The protocol's DiD in z takes the forward items alone, in units of the SD between the untrained "
                f"model's forward self items ({did['spread']:.3g}). Combined, it is {interval(did['combined_z'])}."
            )
        elif "spread" in did:
            yield Text("There is no DiD in z: it needs forward self items that the untrained model rates differently.")
        yield Table(
            "did",
            ["Arm", "Dose", "Seed", "Shift in P(gamble)", "DiD", "Implied slope", "DiD in z"],
            [
                [r["arm"], dose_text(r), *map(r.get, ("seed", "shift", "did", "implied_slope", "z"))]
                for r in did["rows"]
            ],
        )
    if rows := summary["shifts"]:
        yield _heading(summary, "Content against drift")
        yield Text(
            "Shifts against the control in rating points, averaged over doses and seeds. Drift moves forward and "
            "reverse items alike, and off-construct items ask about other things: neither is self-knowledge."
        )
        if any(row["content"] for row in rows):
            yield Picture(
                "content-drift",
                partial(study_figures.content_against_drift, summary),
                "Shifts in content, drift and off-construct items against the control, by addressee and arm.",
                "Means, with 95% intervals over paraphrases. A real change moves content, in opposite directions for "
                "opposite arms, and leaves the other two panels near 0.",
            )
        keys = [
            key
            for key in ("addressee", "arm", "content", "drift", "off_construct", "forward", "reverse")
            if key in rows[0]
        ]
        headings = [key.replace("_", "-").capitalize() for key in keys]
        yield Table("shifts", headings, [[row[key] for key in keys] for row in rows])
