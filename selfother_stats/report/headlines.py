"""The numbers that a paper would quote, by name."""

from collections.abc import Iterator

from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.injection.sweep_results import InjectionResults
from selfother_stats.experiments.outcome import Outcome
from selfother_stats.experiments.prediction.prediction_results import QUANTITIES, PredictionResults
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report.arm_sections import k_cell
from selfother_stats.report.claim_text import probability_text, quoted
from selfother_stats.report.document import Worded, cell
from selfother_stats.report.english import english, interval, not_a_finding
from selfother_stats.report.plain import plain

Named = Iterator[tuple[str, str]]


def headlines(results: Outcome) -> Named:
    """An estimate that is no finding says so wherever it is used."""
    yield "verdict", plain(results.verdict)
    for each in results.findings:
        yield f"claim/{each.name}/outcome", each.outcome
        yield f"claim/{each.name}/sentence", english(each.sentence)
        if each.estimate:
            yield from _estimate(f"claim/{each.name}", quoted(each.estimate), not each.interpretable)
        if each.probability is not None:
            yield (
                f"claim/{each.name}/probability",
                not_a_finding(probability_text(each.probability), bool(each.reasons)),
            )
    flawed = results.is_flawed if isinstance(results, SlopeResults) else results.verdict == "not_interpretable"
    if isinstance(results, SlopeResults | Pool | PredictionResults):
        yield from [("rope", f"{results.rope:g}"), ("sentence", plain(english(results.sentence)))]
    if isinstance(results, SlopeResults):
        yield from ((name, f"{getattr(results.counts, name):,}") for name in ("adapters", "seeds", "pairs"))
    if isinstance(results, Pool):
        yield "studies", str(sum(each.included for each in results.studies))
    if isinstance(results, SlopeResults | Pool) and results.difference:
        yield "in-rope", not_a_finding(f"{results.difference.p_in_rope:.0%}", flawed)
    for name, estimate in _estimates(results):
        if estimate:
            yield from _estimate(name, estimate, flawed and not isinstance(results, InjectionResults))


def _estimates(results: Outcome) -> Iterator[tuple[str, Estimate | None]]:
    if isinstance(results, SlopeResults | Pool):
        yield "difference", results.difference
        yield "corrected", results.corrected.difference if results.corrected else None
        yield from ((f"slope/{who}", slope) for who, slope in results.slopes.items())
    if isinstance(results, SlopeResults):
        yield from ((f"seed/{seed}", each) for seed, each in results.per_seed.items())
        yield from [("new-seeds", results.new_seeds), ("bootstrap", results.registered_estimate)]
        for name, rows in (("k-info", results.k_info), ("k-info-keyed", results.k_info_keyed)):
            yield from {f"{name}/{row.arm}": k_cell(row) for row in rows}.items()  # at the top dose
    elif isinstance(results, Pool):
        yield from [("new-study", results.prediction), ("tau", results.tau)]
    elif isinstance(results, PredictionResults):
        yield from ((name, getattr(results, name)) for name in QUANTITIES)
    elif isinstance(results, InjectionResults):
        for name, claim in results.claims.items():
            if claim.mean and claim.verdict != "not_interpretable":
                yield from ((f"{name}/{key}", claim.mean[key]) for key in ("self", "other", "difference"))


def _estimate(name: str, estimate: Estimate, flawed: bool) -> Named:
    text = estimate.text if isinstance(estimate, Worded) else interval(estimate)
    yield name, not_a_finding(text, flawed)
    mean, _, ends = text.partition(" [")
    parts = [mean, *ends.partition("]")[0].split(", ")] if ends else [cell(mean)]
    yield from (
        (f"{name}/{end}", not_a_finding(x, flawed)) for end, x in zip(("mean", "lower", "upper"), parts, strict=False)
    )
