"""The warnings that the estimates and their checks call for."""

from collections.abc import Iterator

import pandas as pd

from selfother_stats.core.notice import Notice, headline, warning
from selfother_stats.experiments.self_other.decision import Decision
from selfother_stats.experiments.self_other.fits import Fits, Response
from selfother_stats.experiments.self_other.rivals import one_adapter
from selfother_stats.experiments.self_other.rivals.rival import Case
from selfother_stats.experiments.self_other.robustness import close_calls
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.trials.same_offers import on_same_offers
from selfother_stats.trials.tables import Trials


def cautions(trials: Trials, fits: Fits, decision: Decision, results: SlopeResults) -> Iterator[Notice]:
    options, checks = fits.options, results.checks
    yield from _disagreement(results)
    yield from _other_offers(fits.panel.choices)
    if marginal := [gate.name for gate in results.gates if gate.is_marginal]:
        yield warning("marginal_gates", gates=marginal)
    if decision.difference and decision.per_seed:
        if (span := fits.spans(decision.difference.data).min()) < options.warn_span - 1e-9:
            yield warning("narrow_span", span=span, least=options.warn_span)
        for rule in close_calls(decision.difference, decision.per_seed, fits):
            yield warning("close_call", rule=rule)
        if not checks.predictive:
            yield warning("no_noise", floor=options.priors.sigma_floor)
    if failed := [fit.fit for fit in checks.sampler if not fit.converged]:
        yield warning("fits_not_converged", fits=failed)
    for row in checks.prior_sensitivity:
        if not row.converged:
            yield warning("refit_not_converged", factor=row.factor)
        elif row.changed:
            yield warning("priors_matter", factor=row.factor, reading=row.reading)
    if decisive := [f"{row.kind} {row.left_out}" for row in checks.influence if row.changed]:
        if decision.difference:
            yield warning("influential", left_out=decisive)
        else:
            yield warning("self_slope_influential", left_out=decisive)
    if needed := [row for row in checks.influence if row.kind == "adapter" and row.change is None]:
        yield warning("rests_on_one", adapters=[row.left_out for row in needed], obstacle=needed[0].note)
    if extreme := [row.check for row in (*checks.predictive, *checks.measurement_predictive) if row.extreme]:
        yield warning("poor_fit", checks=extreme)
    if any(row.answer_mass == "fail" for row in results.contagion):
        yield warning("contagion_unanswered")
    if (trials["adapters"]["role"] == "contagion").any() and not results.contagion:
        yield warning("contagion_without_control")
    if decision.reading == "self_only" and (obstacle := fits.obstacle(fits.data(Response("self", "content")))):
        yield warning("no_self_slope", obstacle=obstacle)


def _other_offers(choices: pd.DataFrame) -> Iterator[Notice]:
    same = on_same_offers(choices)
    if same is None:
        return
    filled = same["adapter"][same["filled"]]
    if len(filled):
        yield warning("offers_filled", adapters=filled.nunique(), count=len(filled), total=len(same))
    if same["group"].nunique() > 1:
        yield warning("offers_not_shared", groups=same["group"].nunique())


def _disagreement(results: SlopeResults) -> Iterator[Notice]:
    """Where the registered bootstrap and the posterior give different answers to a rule."""
    ours, theirs = dict(results.rules), dict(results.registered_estimate.rules if results.registered_estimate else {})
    if differing := {name: met for name, met in theirs.items() if None not in (met, ours[name]) and met != ours[name]}:
        yield headline("bootstrap_disagrees", rules=differing, flawed=results.verdict == "not_interpretable")


def outlying_adapter(fits: Fits) -> list[Notice]:
    """It is named whatever the reading, since one wild adapter most often leaves a study inconclusive."""
    case = Case(fits.quick, fits.options.comparator)
    if not (outlier := one_adapter.most_outlying(case)) or outlier.p >= one_adapter.RARE:
        return []
    table = one_adapter.without(case, outlier.row).difference
    difference = None if fits.obstacle(fits.table(table)) else case.fits.of_table(table).headline
    return [headline("outlying_adapter", adapter=outlier.name, errors=outlier.errors, difference=difference)]
