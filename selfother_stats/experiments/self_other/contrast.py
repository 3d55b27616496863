"""One contrast as the results hold it: its estimates, rules and labels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from selfother_stats.core.claim import below_zero
from selfother_stats.core.estimate import Difference, from_draws
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other.corrected import corrected, ratio_of
from selfother_stats.experiments.self_other.decision import Decision
from selfother_stats.experiments.self_other.fits import Fits, Response
from selfother_stats.experiments.self_other.fitted import FittedRegime
from selfother_stats.experiments.self_other.rules import SELF_SPECIFIC, Rules
from selfother_stats.experiments.self_other.slope_results import Contrast, NewSeeds, Ratio
from selfother_stats.experiments.self_other.verdicts import asserted, followed, rival_labels

SEEDS_FOR_NEW_SEEDS = 5


def describe(regime: FittedRegime, other: str) -> Contrast:
    fits, decision = regime.fits, regime.decision(other)
    labels, rope, fit = list(_labels(fits, decision)), fits.options.rope, decision.difference
    rules = decision.evidence.rules if decision.evidence else Rules()
    found, said = corrected(fits, decision), asserted(decision.reading, decision.supported)
    sentence = note(
        "verdict",
        verdict=decision.verdict,
        reading=said,
        in_halves=fits.options.replications == "halves",
        other=other,
        rope=rope,
        reasons=decision.reasons,
        labels=labels,
        follows=followed(said, decision.rivals),
        clears_rope=found is not None and found.difference.lower > rope,
        why=_why_inconclusive(fits, rules, other) if said == "inconclusive" else None,
    )
    contrast = Contrast(
        verdict=decision.verdict,
        reading=decision.reading,
        sentence=sentence,
        reasons=decision.reasons,
        labels=labels,
        rules=rules,
        rivals=decision.rivals,
        corrected=found,
    )
    if fit is None or decision.evidence is None:
        return contrast
    few_seeds = fit.data.n_seeds < SEEDS_FOR_NEW_SEEDS
    estimates = {
        "difference": Difference.of(fit.headline_draws, rope),
        "new_seeds": NewSeeds(**dict(from_draws(fit.draws("delta"))), prior_dominated=few_seeds),
        "per_seed": decision.evidence.per_seed,
        "halves": decision.evidence.halves or {},
        "transformed_difference": fits[replace(fit.response, transformed=True)].headline,
        "other_over_self": _ratio(decision),
    }
    return contrast.model_copy(update=estimates)


def _labels(fits: Fits, decision: Decision) -> Iterator[Notice]:
    if asserted(decision.reading, decision.supported) in (*SELF_SPECIFIC, "concept"):
        reverse = fits.get(Response("self", "reverse"))
        if not (reverse and reverse.converged and below_zero([reverse.headline])):
            yield note("one_sided")
    if fits.panel.forward_only:
        yield note("forward_only")
    if fit := decision.difference or fits.get(Response("self", "content")):
        if fit.data.n_pairs == 1:
            yield note("one_wording")
        if fit.data.n_seeds == 1:
            yield note("one_seed")
    yield from rival_labels(decision.rivals)


def _why_inconclusive(fits: Fits, rules: Rules, other: str) -> Notice:
    if rules.inside_rope:
        return note(
            "inside_but", against=below_zero(fits[Response(who, "content")].headline for who in ("self", other))
        )
    return note("outside_and", one_seed=rules.is_replicated is None)


def _ratio(decision: Decision) -> Ratio | None:
    """The other's slope over self's, where self's is credibly away from 0."""
    if not decision.measurement:
        return None
    own, other = np.concatenate(decision.measurement.model.rated_slopes).mean(axis=-1).T
    slope = from_draws(own)
    return None if slope.lower <= 0 <= slope.upper else ratio_of(other / own)
