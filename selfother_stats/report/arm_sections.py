"""The other regimes, contagion and the types of probe, in a study's report."""

import math
from collections.abc import Iterator

from selfother_stats.experiments.self_other.slope_results import KInfo, SlopeResults
from selfother_stats.report.document import Part, Table, Text, Worded
from selfother_stats.report.english import english, joined, k_text, not_a_finding


def dose_text(dose: float | None) -> str:
    return "n/a" if dose is None else f"{dose:g}"


def k_cell(row: KInfo | None) -> Worded | None:
    if row is None:
        return None
    mean = math.nan if row.value is None else row.value
    return Worded(mean=mean, sd=math.nan, lower=row.lower, upper=row.upper, text=k_text(row))


def probe_types(results: SlopeResults) -> Iterator[Part]:
    if rows := results.by_probe_type:
        yield Text("By type of probe", "h3")
        yield Text(
            f"The headline takes every pair alike, on the {results.scale} scale. Here each type is fitted alone."
        )
        yield Table("probe-types", ["Type", "Difference"], list(rows.items()))


def regimes(results: SlopeResults) -> Iterator[Part]:
    if not (found := results.regimes):
        return
    other = results.provenance.comparator
    yield Text("Other regimes", "h2")
    yield Text(
        f"The verdict above is that of the primary regime, {results.provenance.regime}. Each of these is fitted "
        "on its own, with its own controls and gates, and is secondary."
    )
    yield Table(
        "regimes",
        ["Regime", "Verdict", "Reading", f"Span of {results.lexicon.unit}", "Self slope", "Difference"],
        [
            [
                name,
                not_a_finding(each.verdict, each.is_flawed),
                each.reading,
                each.span,
                each.slopes.get("self"),
                each.difference,
            ]
            for name, each in found.items()
        ],
    )
    for name, each in found.items():
        notes = [english(warning) for warning in each.warnings if warning.code != "outside_slopes"]
        if each.reasons or each.labels:
            notes.insert(0, f"{joined(each.reasons + each.labels).rstrip('.')}.")
        if notes:
            yield Text(f"{name}, self against {other}: {' '.join(notes)}")


def contagion(results: SlopeResults, heading: Text) -> Iterator[Part]:
    if not (rows := results.contagion):
        return
    person = rows[0].person
    shown = list({who: None for row in rows for who in row.ratings})
    shown = [who for who in shown if not person or who in ("self", person, results.provenance.comparator)]
    yield heading
    yield Text(
        "These adapters were trained only on somebody else's choices. Each figure is a shift against their own "
        f"control, averaged over seeds: in {results.lexicon.unit} for choices, and in rating points of content. The "
        "first shows whether the other's choices were learnt. The intervals cover other wordings, not other training "
        "runs."
    )
    arms = [
        [f"{row.arm} (fails answer mass)" if row.answer_mass == "fail" else row.arm, dose_text(row.dose)]
        for row in rows
    ]
    yield Table(
        "contagion-choices",
        ["Arm", "Dose", f"Choices predicted for {person or 'the other'}", "Own choices", "k_info", "Keyed k_info"],
        [
            [
                *arm,
                row.predicted_choices,
                row.own_choices,
                k_cell(row.k_info),
                k_cell(row.k_info_keyed),
            ]
            for arm, row in zip(arms, rows, strict=True)
        ],
    )
    yield Table(
        "contagion-ratings",
        ["Arm", "Dose", *(f"Rating of {who}" for who in shown)],
        [[*arm, *map(row.ratings.get, shown)] for arm, row in zip(arms, rows, strict=True)],
    )
