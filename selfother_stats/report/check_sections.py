"""The checks and the provenance in a study's report."""

from collections.abc import Iterator

from selfother_stats.experiments.outcome import Diagnostics
from selfother_stats.experiments.self_other.check_results import Influence
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.report.document import Part, Table, Text
from selfother_stats.report.english import counted, not_a_finding

MOST_INFLUENTIAL = 5


def checks(results: SlopeResults) -> Iterator[Part]:
    found = results.checks
    if not (fits := found.sampler):
        return
    yield Text(not_a_finding("Diagnostics and sensitivity", results.is_flawed), "h2")
    yield Text(sampler_text(fits))
    if found.prior_sensitivity:
        yield Text("Other priors", "h3")
        yield Text("The fit again, with the prior scales of the seed, paraphrase and adapter effects multiplied.")
        yield Table(
            "prior-sensitivity",
            ["Scales times", "Difference", "Reading", "Changed"],
            [[f"{row.factor:g}", row.difference, row.reading, row.changed] for row in found.prior_sensitivity],
        )
    if found.influence:
        yield from _influence(found.influence)
    if predictive := [*found.predictive, *found.measurement_predictive]:
        yield Text("Posterior predictive checks", "h3")
        yield Text(
            "Each statistic of the data, beside its 95% range in data simulated from the fit. A small p is misfit."
        )
        yield Table(
            "predictive-checks",
            ["Statistic", "Observed", "Simulated", "Two-sided p"],
            [
                [row.check, f"{row.observed:.3g}", f"{row.lower:.3g} to {row.upper:.3g}", f"{row.p:.3f}"]
                for row in predictive
            ],
        )
    if rows := found.within_between:
        yield Text("Within and between arms", "h3")
        yield Text(
            "Least-squares slopes, for these wordings only. A slope that appears only between arms may come from "
            "anything else that differs between them."
        )
        yield Table(
            "within-between",
            ["Slope of", "Within arms", "Between arms"],
            [[row.response, row.within_arm, row.between_arm] for row in rows],
        )


def sampler_text(fits: list[Diagnostics]) -> str:
    text = f"Sampler: {sum(fit.converged for fit in fits)} of {len(fits)} fits converged."
    if shapes := [fit.pareto_k for fit in fits if fit.pareto_k is not None]:
        text += (
            f" {len(shapes)} were drawn by importance sampling, with a Pareto k of at most {max(shapes):.2f} (the "
            "limit is 0.7)."
        )
    if chains := [fit for fit in fits if fit.method == "nuts" and fit.rhat]:
        text += (
            f" {len(chains)} were drawn by NUTS, and {sum(fit.retried for fit in chains)} needed the harder "
            "retry, with "
            f"an R-hat of at most {max(fit.rhat or 0 for fit in chains):.3f} and "
            f"{counted(sum(fit.divergences for fit in chains), 'divergence')}."
        )
    if any(fit.method == "laplace" for fit in fits):
        text += " The measurement model was fitted by a normal approximation around its mode."
    sizes = [size for fit in fits for size in (fit.ess_bulk, fit.ess_tail) if size is not None]
    return f"{text} The lowest effective sample size is {min(sizes):.0f}." if sizes else text


def _influence(rows: list[Influence]) -> Iterator[Part]:
    ranked = sorted(rows, key=lambda row: (not row.changed, -abs(row.change or 0)))
    shown = [row for rank, row in enumerate(ranked) if rank < MOST_INFLUENTIAL or row.changed or row.note]
    yield Text("Leaving one out", "h3")
    yield Text(
        f"Refits without each adapter and each pair: {sum(bool(row.changed) for row in rows)} of {len(rows)} "
        "change a rule. The most influential are shown; results.json has all."
    )
    yield Table(
        "influence",
        ["Left out", "Self slope" if any(row.self_slope for row in rows) else "Difference", "A rule changes"],
        [[f"{row.kind} {row.left_out}", row.note or row.difference or row.self_slope, row.changed] for row in shown],
    )
