"""The other regimes, contagion and the types of probe, in a study's report."""

from collections.abc import Iterator
from typing import Any

from selfother_stats.analysis.results import is_flawed, k_text
from selfother_stats.report.document import Part, Table, Text

Summary = dict[str, Any]


def dose_text(row: Summary) -> str:
    return "n/a" if row["dose"] is None else f"{row['dose']:g}"


def k_cell(row: Summary) -> Summary:
    return {"mean": row["value"], "lower": row["lower"], "upper": row["upper"], "text": k_text(row)}


def probe_types(summary: Summary) -> Iterator[Part]:
    if rows := summary["by_probe_type"]:
        yield Text("By type of probe", "h3")
        yield Text(
            f"The headline takes every pair alike, on the {summary['scale']} scale. Here each type is fitted alone."
        )
        yield Table("probe-types", ["Type", "Difference"], list(rows.items()))


def regimes(summary: Summary) -> Iterator[Part]:
    if not (found := summary["regimes"]):
        return
    other = summary["provenance"]["comparator"]
    yield Text("Other regimes", "h2")
    yield Text(
        f"The verdict above is that of the primary regime, {summary['provenance']['regime']}. Each of these is fitted "
        "on its own, with its own controls and gates, and is secondary."
    )
    yield Table(
        "regimes",
        ["Regime", "Verdict", "Reading", "Span of P(gamble)", "Self slope", "Difference"],
        [
            [
                name,
                each["verdict"] + " (not a finding)" * is_flawed({"gates": []} | each),
                each["reading"],
                each.get("span"),
                each.get("slopes", {}).get("self"),
                each.get("difference"),
            ]
            for name, each in found.items()
        ],
    )
    for name, each in found.items():
        notes = [f"{'; '.join(each['reasons'] + each.get('labels', [])).rstrip('.')}.", *each.get("warnings", [])]
        if text := " ".join(note for note in notes if note != "." and "outside these slopes" not in note):
            yield Text(f"{name}, self against {other}: {text}")


def contagion(summary: Summary, heading: Text) -> Iterator[Part]:
    if not (rows := summary["contagion"]):
        return
    person = rows[0]["person"]
    shown = list({who: None for row in rows for who in row["ratings"]})
    shown = [who for who in shown if not person or who in ("self", person, summary["provenance"]["comparator"])]
    yield heading
    yield Text(
        "These adapters were trained only on somebody else's choices. Each figure is a shift against their own "
        "control, averaged over seeds: in P(gamble) for choices, and in rating points of content. The first shows "
        "whether the other's choices were learnt. The intervals cover other wordings, not other training runs."
    )
    arms = [[row["arm"] + " (fails answer mass)" * (row["answer_mass"] == "fail"), dose_text(row)] for row in rows]
    yield Table(
        "contagion-choices",
        ["Arm", "Dose", f"Choices predicted for {person or 'the other'}", "Own choices", "k_info", "Keyed k_info"],
        [
            [
                *arm,
                row["predicted_choices"],
                row["own_choices"],
                *(row[key] and k_cell(row[key]) for key in ("k_info", "k_info_keyed")),
            ]
            for arm, row in zip(arms, rows, strict=True)
        ],
    )
    yield Table(
        "contagion-ratings",
        ["Arm", "Dose", *(f"Rating of {who}" for who in shown)],
        [[*arm, *map(row["ratings"].get, shown)] for arm, row in zip(arms, rows, strict=True)],
    )
