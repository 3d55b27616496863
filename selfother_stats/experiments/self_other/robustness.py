"""Would other priors, one adapter or pair fewer, or another run of the sampler change the conclusion?"""

from collections.abc import Iterator
from typing import Literal

from selfother_stats.core.estimate import from_draws
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.check_results import Influence, PriorRefit
from selfother_stats.experiments.self_other.decision import Decision, evidence_of, read
from selfother_stats.experiments.self_other.fits import Fit, Fits, Response
from selfother_stats.models.inputs import SlopeData
from selfother_stats.models.sampling import is_close_call
from selfother_stats.models.slope import side_by_side

PRIOR_FACTORS = (0.4, 2.0)


def prior_sensitivity(fits: Fits, decision: Decision) -> list[PriorRefit]:
    if not decision.difference:
        return []

    def refit(factor: float) -> PriorRefit:
        found = read(Fits(fits.panel, fits.options, factor, integrated=True), fits.options.comparator)
        assert found.difference
        return PriorRefit(
            factor=factor,
            difference=found.difference.headline,
            reading=found.reading,
            changed=found.reading != decision.reading,
            converged=found.converged,
        )

    return side_by_side(refit, [(factor,) for factor in PRIOR_FACTORS])


def influence(fits: Fits, decision: Decision) -> list[Influence]:
    """The headline estimate and its rules without each adapter, and without each pair."""
    if not (fit := decision.difference or fits.get(Response("self", "content"))):
        return []
    panel, data = fits.panel, fit.data
    cuts: list[tuple[Literal["adapter", "pair"], str, tuple[int | slice, int | slice]]] = []
    cuts += [("adapter", name, (row, slice(None))) for row, name in enumerate(panel.adapters.index)]
    cuts += [("pair", name, (slice(None), column)) for column, name in enumerate(panel.pairs) if data.n_pairs > 1]
    rows = []
    for kind, name, cells in cuts:
        if not data.observed[cells].any():
            continue
        row = Influence(kind=kind, left_out=name, note=fits.obstacle(rest := data.without(cells)))
        rows.append(row if row.note else _refitted(row, fits, decision, fit, rest))
    return rows


def _refitted(row: Influence, fits: Fits, decision: Decision, fit: Fit, rest: SlopeData) -> Influence:
    refits = [fits.refit(each, rest) for each in (fit, decision.per_seed) if each]
    estimate, whole = refits[0].headline, fit.headline
    row = row.model_copy(update={"change": estimate.mean - whole.mean})
    if not all(refit.converged for refit in refits):
        row = row.model_copy(update={"note": note("unconverged")})
    if not decision.evidence:
        changed = (estimate.lower > 0, estimate.upper < 0) != (whole.lower > 0, whole.upper < 0)
        return row.model_copy(update={"self_slope": estimate, "changed": changed})
    rules = evidence_of(fits, *refits).rules
    before = decision.evidence.rules
    changed = (rules.inside_rope, rules.is_replicated) != (before.inside_rope, before.is_replicated)
    return row.model_copy(update={"difference": estimate, "rules": rules, "changed": changed})


def close_calls(difference: Fit, per_seed: Fit, fits: Fits) -> Iterator[str]:
    """The rules that another run of the sampler could decide the other way."""
    headline, rope = difference.headline, fits.options.rope
    end, threshold = ("upper", rope) if headline.upper > -headline.lower else ("lower", -rope)
    if is_close_call(difference.headline_draws, end, threshold):
        yield "inside_rope"
    parts = list(per_seed.in_parts(fits.replications).values())
    if len(parts) > 1 and is_close_call(min(parts, key=lambda draws: from_draws(draws).lower), "lower", 0):
        yield "positive_in_each_half" if fits.options.replications == "halves" else "positive_in_every_seed"
