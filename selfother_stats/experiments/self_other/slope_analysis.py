"""The whole analysis of a fine-tuning study, from trials to results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import Estimate, from_draws, mean_of
from selfother_stats.core.judging import judge
from selfother_stats.core.notice import headline, note
from selfother_stats.core.progress import log
from selfother_stats.experiments.audit import audit
from selfother_stats.experiments.experiment import Analyzed
from selfother_stats.experiments.outcome import Context, Diagnostics
from selfother_stats.experiments.self_other import against_control, other_arms, robustness
from selfother_stats.experiments.self_other.bayes_factor import bayes_factors
from selfother_stats.experiments.self_other.bootstrap import registered_estimate
from selfother_stats.experiments.self_other.cautions import cautions, outlying_adapter
from selfother_stats.experiments.self_other.check_results import Robustness
from selfother_stats.experiments.self_other.contrast import describe
from selfother_stats.experiments.self_other.cue_reading import content_cue
from selfother_stats.experiments.self_other.decision import Decision
from selfother_stats.experiments.self_other.fits import Fits, Response
from selfother_stats.experiments.self_other.fitted import Fitted
from selfother_stats.experiments.self_other.gates.keying import under_the_protocols_form
from selfother_stats.experiments.self_other.left_out import without
from selfother_stats.experiments.self_other.multiverse import multiverse
from selfother_stats.experiments.self_other.near_copies import near_copies
from selfother_stats.experiments.self_other.panel import Panel, data_warnings
from selfother_stats.experiments.self_other.posterior import posterior_tree
from selfother_stats.experiments.self_other.predictive import measurement_checks, predictive_checks
from selfother_stats.experiments.self_other.slope_quantities import SlopeQuantities
from selfother_stats.experiments.self_other.slope_results import Conclusion, Omitted, Point, SlopeResults
from selfother_stats.experiments.self_other.untrained import untrained_points
from selfother_stats.experiments.self_other.within_between import within_and_between
from selfother_stats.models import slope
from selfother_stats.registration.claim_list import findings
from selfother_stats.study.claims import protocol_claims
from selfother_stats.study.options import THIRD_PERSON
from selfother_stats.study.schema import Study
from selfother_stats.trials.cells import p_gamble, p_gamble_remapped
from selfother_stats.trials.tables import Trials


@dataclass(frozen=True)
class _Basis:
    fitted: Fitted

    def test(self, claim: Claim) -> Finding:
        quantities = SlopeQuantities.of(self.fitted)
        quantities.vocabulary.check([claim])
        return judge(claim, quantities)

    def model(self) -> Any:
        fits, decision = self.fitted.primary.fits, self.fitted.primary.decision()
        if (fit := decision.difference or fits.get(Response("self", "content"))) is None:
            raise InputError("These trials give no slope, so there is no model of them.")
        names = {"adapter": list(fits.panel.adapters.index), "pair": fits.panel.pairs, "seed": fits.panel.seeds}
        return slope.build(fit.data, fits.priors(fit.response), names)


def analyze(whole: Trials, study: Study, context: Context) -> Analyzed:
    fitted = Fitted(trials := without(whole, study.analysis.leave_out), study)
    fits, options, extras = fitted.primary.fits, study.analysis, context.options.extras
    log.info("Fitting the slopes")
    fits.make(_always_reported(panel := fits.panel))
    decision, found = fitted.primary.decision(), fitted.primary.comparisons
    log.info("Weighing the claims and the rival explanations")
    conclusion = dict(_conclusion(whole, fitted, context))
    conclusion["slopes"] = fits.slopes("content", panel.addressees)
    conclusion["reverse_slopes"] = fits.slopes("reverse", panel.addressees)
    conclusion["regimes"] = other_arms.other_regimes(fitted)
    conclusion["findings"] = _findings(fitted, context)
    conclusion["secondary"] = {x: describe(fitted.primary, x) for x in panel.addressees[2:] if x != THIRD_PERSON}
    results = SlopeResults(
        **conclusion,
        forward_slopes=fits.slopes("forward", panel.addressees),
        per_pair=_per_pair(decision, panel),
        by_probe_type=_by_probe_type(trials, fits, decision),
        third_person=other_arms.third_person(trials, study),
        registered_estimate=registered_estimate(panel, options),
        k_info_convention=note("k_info_convention"),
        k_info_keyed_convention=note("k_info_keyed_convention"),
        did=against_control.difference_in_differences(panel, found, options.min_shift),
        shifts=against_control.rating_shifts(panel, found),
        content_cue=content_cue(trials, study.gates),
        contagion=other_arms.contagion(trials, study),
        untrained=untrained_points(trials),
        checks=_checks(fits, decision),
        multiverse=multiverse(whole, study, fits) if "multiverse" in extras else None,
        bayes_factors=bayes_factors(fits) if "bayes_factor" in extras and decision.difference else [],
        audit=audit(whole),
        study=trials.metadata.planned().resolved() if "design" in (trials.metadata.study or {}) else None,
    )
    warnings = [*against_control.control_warnings(panel, found), *cautions(trials, fits, decision, results)]
    if extras and not decision.difference:
        warnings.append(headline("no_extras", extras=extras))
    return Analyzed(results.with_notices(warnings), posterior_tree(fitted.primary, results.provenance), _Basis(fitted))


def conclude(trials: Trials, study: Study, context: Context) -> Conclusion:
    """What a pool needs, with the same numbers as the whole analysis gives. Only the study's own claims are judged."""
    fitted = Fitted(without(trials, study.analysis.leave_out), study)
    conclusion, fits = _conclusion(trials, fitted, context), fitted.primary.fits
    further = {
        "slopes": fits.slopes("content", fits.panel.addressees),
        "secondary": {who: describe(fitted.primary, who) for who in fits.panel.addressees[2:]},
        "findings": [judge(claim, SlopeQuantities.of(fitted)) for claim in study.claims],
    }
    return conclusion.model_copy(update=further)


def _findings(fitted: Fitted, context: Context) -> list[Finding]:
    options = fitted.study.analysis
    claims = [*fitted.study.claims, *protocol_claims(options.rope, options.replications)]
    return findings(claims, context.registration, partial(judge, quantities=SlopeQuantities.of(fitted)))


def _omitted(whole: Trials, study: Study) -> Omitted | None:
    if not study.analysis.leave_out or whole.metadata.stopped_at_gate:
        return None
    decision = Fitted(whole, study).primary.decision()
    difference = decision.difference.headline if decision.difference else None
    return Omitted(rules=list(study.analysis.leave_out), verdict=decision.verdict, difference=difference)


def _always_reported(panel: Panel) -> Iterator[Response]:
    for who in panel.addressees:
        yield from (Response(who, "content"), Response(who, "forward"), Response(who, "reverse"))
        if who != "self":
            difference = Response(who, "difference")
            yield from (difference, replace(difference, per_seed=True), replace(difference, transformed=True))


def _conclusion(whole: Trials, fitted: Fitted, context: Context) -> Conclusion:
    fits, decision, omitted = fitted.primary.fits, fitted.primary.decision(), _omitted(whole, fitted.study)
    panel, options = fits.panel, fits.options
    provenance = context.provenance.model_copy(update={"comparator": options.comparator, "regime": panel.blocks.regime})
    poolable = decision.difference is not None and decision.verdict != "not_interpretable"
    conclusion = Conclusion(
        **dict(context.model_copy(update={"provenance": provenance})),
        **dict(other_arms.slopes_of(fitted.primary)),
        left_out=omitted,
        rope=options.rope,
        counts=panel.counts,
        scale=panel.scale.name,
        reverse_slopes=fits.slopes("reverse", ["self"]),
        adapters=list(_points(fitted.trials, panel)),
        allowed=decision.examiner.allowed() if poolable and decision.examiner else {},
        wording_share=_wording_shares(fits) if poolable else {},
    )
    notices = outlying_adapter(fits) if poolable else []
    waived = [gate for gate in fitted.primary.gates if gate.status == "not_applicable"]
    notices += [headline("gate_waived", gate=gate.name, meaning=gate.meaning) for gate in waived]
    notices += under_the_protocols_form(fitted.primary.gates, fitted.study.gates)
    if omitted:
        rules = [{"kind": each.kind, "name": each.name, "reason": each.reason} for each in omitted.rules]
        notices.append(headline("left_out", rules=rules, verdict=omitted.verdict, difference=omitted.difference))
    return conclusion.with_notices([*notices, *data_warnings(panel, options), *near_copies(panel)])


def _wording_shares(fits: Fits) -> dict[str, float]:
    other = fits.options.comparator
    responses = {
        "difference": Response(other, "difference"),
        "transformed_difference": Response(other, "difference", transformed=True),
        "self": Response("self", "content"),
        "comparator": Response(other, "content"),
        "reverse_self": Response("self", "reverse"),
    }
    return {name: fits[response].wording_share for name, response in responses.items()}


def _per_pair(decision: Decision, panel: Panel) -> dict[str, Estimate]:
    """The headline with each paraphrase's own deviation, shrunken as the model shrinks it."""
    if (fit := decision.difference) is None or fit.data.n_pairs < 2:
        return {}
    seen = fit.data.observed.sum(axis=0)
    return {
        pair: from_draws(fit.headline_draws + fit.draws("q")[..., at])
        for at, pair in enumerate(panel.pairs)
        if seen[at]
    }


def _by_probe_type(trials: Trials, fits: Fits, decision: Decision) -> dict[str, Estimate | None]:
    kinds, found = sorted(trials["ratings"]["probe_type"].unique()), {}
    for kind in kinds if len(kinds) > 1 else []:
        others = [at for at, pair in enumerate(fits.panel.pairs) if not pair.startswith(f"{kind}: ")]
        if (fit := decision.difference) and not fits.obstacle(data := fit.data.without((slice(None), others))):
            found[kind] = refit.headline if (refit := fits.refit(fit, data)).converged else None
    return found


def _checks(fits: Fits, decision: Decision) -> Robustness:
    options, fit = fits.options, decision.difference or fits.get(Response("self", "content"))
    log.info("Refitting under other priors, and without each adapter and pair")
    sampler = [Diagnostics(fit=str(each.response), **each.sampled.diagnostics) for each in fits.done.values()]
    if measured := decision.measurement:
        sampler.append(Diagnostics(fit="measurement", **measured.model.sampled.diagnostics))
    return Robustness(
        sampler=sampler,
        measurement_predictive=measurement_checks(measured.model, options.sampler.seed) if measured else [],
        prior_sensitivity=robustness.prior_sensitivity(fits, decision),
        influence=robustness.influence(fits, decision),
        predictive=predictive_checks(fit, options.priors.sigma_floor, options.sampler.seed) if fit else [],
        within_between=within_and_between(fits.panel, options.min_span),
        choice_reliability=fits.panel.reliability,
    )


def _points(trials: Trials, panel: Panel) -> Iterator[Point]:
    """The base, then the primary regime's adapters."""
    adapters, choices = trials["adapters"], trials["choices"]
    trained, remapped = p_gamble(choices), p_gamble_remapped(choices)
    for name in adapters["adapter"][adapters["role"] == "base"]:
        yield Point(
            adapter=name, role="base", arm="base", p_gamble=trained.get(name), p_gamble_remapped=remapped.get(name)
        )

    def means(tables: list[np.ndarray]) -> list[dict[str, float | None]]:
        columns = [mean_of(table, axis=1) for table in tables]
        return [dict(zip(panel.addressees, row, strict=True)) for row in zip(*columns, strict=True)]

    content = means([panel.content(who) for who in panel.addressees])
    forward, reverse = (means([panel.means[who, key] for who in panel.addressees]) for key in ("forward", "reverse"))
    for at, (name, row) in enumerate(panel.adapters.iterrows()):
        yield Point(
            adapter=name,
            **row[["role", "arm", "seed", "dose", "block"]],
            content=content[at],
            forward=forward[at],
            reverse=reverse[at],
            p_gamble=None if np.isnan(panel.p[at]) else panel.p[at],
            p_gamble_remapped=remapped.get(name),
        )
