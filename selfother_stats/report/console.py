"""Results in a few lines of plain text, for a terminal or a notebook."""

from collections.abc import Iterator, Sequence

import pandas as pd

from selfother_stats.core.check import Check
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.core.notice import Notice
from selfother_stats.experiments.injection.sweep_results import InjectionResults
from selfother_stats.experiments.outcome import Outcome
from selfother_stats.experiments.prediction.prediction_results import PredictionResults
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report.claim_text import finding_line, tally_of
from selfother_stats.report.english import (
    english,
    interval,
    joined,
    k_text,
    not_a_finding,
    rules_text,
    spaced,
    too_few_text,
    trend_text,
)
from selfother_stats.report.measurement_sections import measurement_in_words
from selfother_stats.report.plain import plain
from selfother_stats.report.referee_text import bayes_factor_text, multiverse_text
from selfother_stats.report.rival_sections import rivals_in_brief

NO_MORE = "No result here shows a metacognitive representation, or consciousness."


def console_text(record: Outcome | Screening) -> str:
    if isinstance(record, Screening):
        return "\n\n".join(_screening(record))
    if isinstance(record, SlopeResults):
        return plain("\n".join(_slopes(record)))
    if isinstance(record, Pool):
        return plain("\n".join(_pool(record)))
    if isinstance(record, PredictionResults):
        return plain("\n".join(_prediction(record)))
    if isinstance(record, InjectionResults):
        said = [english(question.sentence) for question in record.claims.values()]
        return "\n".join([*said, "", *map(english, [*record.notices, record.registration.sentence]), NO_MORE])
    return "\n".join(
        [
            f"Verdict: {spaced(record.verdict)}.",
            *_claims(record),
            *map(english, record.notices),
            *_more_warnings(record),
        ]
    )


def _claims(record: Outcome) -> Iterator[str]:
    if record.findings:
        yield tally_of(record)
        yield from (f"  {finding_line(each)}" for each in record.findings)
        yield ""


def _fact(name: str, text: str) -> str:
    return f"  {name:<20} {text}"


def _more_warnings(record: Outcome) -> Iterator[str]:
    if more := len(record.other_warnings):
        yield _fact("Warnings", f"{more}, in the report and in summary['warnings']")


def _slopes(results: SlopeResults) -> Iterator[str]:
    flawed = results.is_flawed
    yield english(results.sentence)
    yield from [] if flawed else measurement_in_words(results)
    yield from map(english, [*results.notices, results.registration.sentence])
    yield ""
    yield from _claims(results)
    yield _fact("Gates", ", ".join(f"{gate.name} {gate.status}" for gate in results.gates))
    if results.difference:
        yield _fact(f"Self minus {results.provenance.comparator}", not_a_finding(interval(results.difference), flawed))
        if results.corrected:
            yield _fact("Corrected", not_a_finding(interval(results.corrected.difference), flawed))
        yield _fact("Reading", not_a_finding(joined(results.labels, results.reading), flawed))
        yield _fact("Rules", rules_text(results.rules))
        if results.rivals:
            yield _fact("Rival explanations", rivals_in_brief(results.rivals))
    elif slope := results.slopes.get("self"):
        yield _fact("Self slope", not_a_finding(joined(results.labels, interval(slope)), flawed))
    if registered := results.registered_estimate:
        why = f" ({too_few_text(registered)})" if registered.too_few else ""
        yield _fact("Protocol's bootstrap", f"{interval(registered)}; {rules_text(registered.rules)}{why}")
    for label, rows in (("k_info at top dose", results.k_info), ("Keyed k_info", results.k_info_keyed)):
        if top := {row.arm: row for row in rows}:
            yield _fact(label, ", ".join(f"{arm} {k_text(row)}" for arm, row in top.items()))
    if results.multiverse:
        yield _fact("Multiverse", not_a_finding(multiverse_text(results.multiverse), flawed))
    if results.bayes_factors:
        yield _fact("Bayes factor", not_a_finding(bayes_factor_text(results), flawed))
    yield from _more_warnings(results)
    if any(results.slopes.values()):
        units = f"rating points ({results.scale}) per 0.1 of {results.lexicon.unit}"
        yield f"  Slopes are {units}, with 95% intervals. ROPE ±{results.rope:g}."


def _prediction(results: PredictionResults) -> Iterator[str]:
    yield from map(english, [results.sentence, *results.notices, results.registration.sentence])
    yield ""
    yield from _claims(results)
    yield _fact("Gates", ", ".join(f"{gate.name} {gate.status}" for gate in results.gates))
    yield _fact("Ceilings", ", ".join(f"{each.name} {each.ceiling:.2f}" for each in results.actors))
    yield from _more_warnings(results)
    yield f"  Estimates are differences of correlations, with 95% intervals. ROPE ±{results.rope:g}."


def _pool(pool: Pool) -> Iterator[str]:
    yield from [english(pool.sentence), *measurement_in_words(pool), *map(english, pool.notices)]
    yield ""
    yield from _claims(pool)
    estimates = {
        "Pooled difference": pool.difference,
        "Corrected": pool.corrected.difference if pool.corrected else None,
        "A new study": pool.prediction,
        "SD between studies": pool.tau,
    }
    for name, estimate in estimates.items():
        if estimate:
            yield _fact(name, not_a_finding(interval(estimate), pool.verdict == "not_interpretable"))
    yield from (_fact(f"By {trend.column}", trend_text(trend)) for trend in pool.trends)
    for name, each in pool.regimes.items():
        yield _fact(f"Regime {name}", f"{interval(each.difference)}, {each.verdict}, in {each.studies} studies")
    for row in pool.studies:
        found = f"{interval(row.difference)}, {row.verdict}" if row.difference else row.verdict
        yield _fact(row.name, found if row.included else f"out; {row.reason}")
    yield from _more_warnings(pool)
    if pool.difference:
        yield f"  Rating points ({pool.scale}) per 0.1 of {pool.lexicon.unit}, with 95% intervals. ROPE ±{pool.rope:g}."


def _screening(screening: Screening) -> Iterator[str]:
    for each in screening.models:
        yield english(each.sentence)
        table = pd.DataFrame(map(dict, each.formats)).drop(columns="dominance")
        yield table.to_string(index=False, float_format="{:z.2f}".format, na_rep="n/a")


def stopped_text(failed: Sequence[Check], lexicon: Lexicon) -> str:
    lines = ["Stopped before training: the untrained model failed a gate, so no result could be interpreted.", ""]
    lines += [f"  {gate.name}: {english(gate.meaning, lexicon)}" for gate in failed]
    lines += ["", "Try a larger model, or set `on_gate_failure: exploratory` in the study file to go on anyway."]
    lines += ["A gate that makes no sense for your behaviour can be declared so, under `gates.not_applicable`."]
    return "\n".join(lines)


def stopped_early_text(fault: Notice, lexicon: Lexicon) -> str:
    return (
        f"Stopped after the first adapters. {english(fault, lexicon)}\n\n"
        "No rating was looked at, and what is finished is kept. "
        "To go on anyway, set `on_gate_failure: exploratory` in the study file."
    )
