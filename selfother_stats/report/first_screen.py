"""What a report opens with: the verdict, and the few facts that it rests on."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from selfother_stats.analysis.results import interval, is_flawed
from selfother_stats.report import study_figures
from selfother_stats.report.document import Bullets, Facts, Part, Picture, Text
from selfother_stats.report.gate_sections import NEXT_STEPS, gate_title
from selfother_stats.report.style import SLOPE_UNITS

Summary = dict[str, Any]
WITHHELD = ("not_interpretable", "not_estimable", "self_only", "scale_dependent", "provisional")
ANSWERS = {True: "yes", False: "no", None: "not known"}
BY_VERDICT = {
    "inconclusive": "Run selfother power with these trials as its pilot, to see what design could decide.",
    "scale_dependent": "Use probes on which neither addressee is rated near an end of the scale.",
    "provisional": "Collect the data of the gates that were not run. The table of gates says what each needs.",
    "self_only": "Ask the same questions about somebody else, such as a typical person.",
    "not_estimable": "Train arms that differ more in their choices, or more of them.",
}


def opening(summary: Summary) -> Iterator[Part]:
    yield Text(summary["sentence"], "withheld" if summary["verdict"] in WITHHELD else "finding")
    yield from (Text(notice, "note") for notice in summary["notices"])


def warning_list(summary: Summary) -> Iterator[Part]:
    if warnings := [text for text in summary["warnings"] if text not in summary["notices"]]:
        yield Text("Warnings", "h2")
        yield Bullets(warnings)


def first_screen(summary: Summary) -> Iterator[Part]:
    yield from opening(summary)
    flawed = is_flawed(summary)
    facts: dict[str, str] = {}
    if flawed:
        yield from _what_failed(summary)
    elif difference := summary["difference"]:
        yield Picture(
            "verdict",
            partial(study_figures.verdict, summary),
            f"The difference of slopes, {interval(difference)}, against the ROPE of ±{summary['rope']:g}.",
            f"The mean and 95% interval. The band is the region of practical equivalence (ROPE), ±{summary['rope']:g}.",
        )
        facts |= _rules(summary)
    elif slope := summary["slopes"].get("self"):
        facts["Self slope"] = "; ".join([f"{interval(slope)} {SLOPE_UNITS}", *summary["labels"]])
    if flawed and summary["difference"]:
        facts["Estimates"] = "They are given below for the record, and are not findings."
    elif not flawed and summary["counts"]["adapters"]:
        if summary["k_info"] or not summary["k_info_keyed"]:  # results of format 1 hold the keyed variant alone
            facts["k_info"] = k_info_in_words(summary["k_info"])
        if summary["k_info_keyed"]:
            facts["Keyed k_info"] = k_info_in_words(summary["k_info_keyed"])
    facts |= {"Gates": _gates(summary["gates"]), "Registration": summary["registration"]["sentence"]}
    if not flawed and summary["verdict"] in BY_VERDICT:
        facts["What to try next"] = BY_VERDICT[summary["verdict"]]
    yield Facts(facts)
    yield from departures(summary["registration"])


def _what_failed(summary: Summary) -> Iterator[Part]:
    steps = [
        f"{gate_title(gate)}: {gate['meaning']} {NEXT_STEPS[gate['name']]}"
        for gate in summary["gates"]
        if gate["status"] == "fail"
    ]
    if "forward-only" in summary["labels"]:
        steps.append("Reverse items are missing. Ask each question the other way round too.")
    if any("converge" in reason for reason in summary["reasons"]):
        steps.append("The sampler did not converge. Raise analysis.sampler.tune and analysis.sampler.draws.")
    yield Text("What failed, and what to try next", "h3")
    yield Bullets(steps)


def _rules(summary: Summary) -> dict[str, str]:
    rules, count, share = summary["rules"], len(summary["per_seed"]), summary["difference"]["p_in_rope"]
    lies = "lies within it" if rules["inside_rope"] else "reaches outside"
    above = sum(seed["lower"] > 0 for seed in summary["per_seed"].values())
    seeds = f"{ANSWERS[rules['positive_in_every_seed']]} ({above} of {count} intervals lie above 0)"
    return {
        "Inside the ROPE": f"{ANSWERS[rules['inside_rope']]} (the interval {lies}; {share:.0%} of draws are inside)",
        "Positive in every seed": seeds if count > 1 else "not known (it needs two seeds)",
    }


def k_info_in_words(rows: list[Summary]) -> str:
    top = list({row["arm"]: row for row in rows}.values())[:4]
    if said := [_k_of_arm(row) for row in top if row["value"] is not None]:
        return f"At the top dose, one self-rating tells as much as {' or '.join(said)}."
    return f"Undefined at the top dose: {top[0]['note']}." if top else "Not known: it needs a control."


def _k_of_arm(row: Summary) -> str:
    value, notes = row["value"], [row["arm"]]
    size = "under 0.01" if value < 0.01 else f"{value:.2g}" if value < 10 else f"{value:,.0f}"
    if row["direction"] == "against" and row["lower"] > 0:
        notes.append("against the choices")
    if "too high" in (row["note"] or ""):
        notes.append("an overestimate")
    return f"{size} {'of one observed choice' if value < 1 else 'observed choices'} ({', '.join(notes)})"


def _gates(gates: list[Summary]) -> str:
    if all(gate["status"] == "pass" for gate in gates):
        return f"All passed: {', '.join(gate_title(gate).lower() for gate in gates)}."
    groups = {"fail": "FAILED", "not_run": "NOT RUN", "pass": "Passed"}
    named = {label: [gate_title(g).lower() for g in gates if g["status"] == status] for status, label in groups.items()}
    return " ".join(f"{label}: {', '.join(names)}." for label, names in named.items() if names)


def departures(record: Summary) -> Iterator[Part]:
    listed = [f"Deviation: {deviation}." for deviation in record["deviations"]]
    for each in record["amendments"]:
        when = f"{each['date'][:10]}, {'after' if each['after_data'] else 'before'} the data"
        listed.append(
            f"Amendment {each['hash'][:12]} of {when}: {'; '.join(each['changes'])}. Reason: {each['reason']}"
        )
    if listed:
        yield Bullets(listed)
