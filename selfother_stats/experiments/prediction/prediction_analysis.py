"""The analysis of a prediction study, from trials to results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
import xarray as xr

from selfother_stats.core.check import Check, failed
from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.estimate import Difference, from_draws
from selfother_stats.core.grammar import Name, Parts
from selfother_stats.core.joint_draws import coupled, in_order_of
from selfother_stats.core.judging import judge
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.core.quantities import Alternative, Draws, Quantities, Quantity
from selfother_stats.experiments.experiment import Analyzed
from selfother_stats.experiments.outcome import Allowance, Context, Diagnostics, alternative, posterior_file
from selfother_stats.experiments.prediction import prediction_gates
from selfother_stats.experiments.prediction.accuracy import Correlations, pseudo_values
from selfother_stats.experiments.prediction.answers import Answers
from selfother_stats.experiments.prediction.explanations import Explanation, explanations
from selfother_stats.experiments.prediction.prediction_results import (
    QUANTITIES,
    Accuracy,
    Actor,
    PredictionResults,
    verdicts,
)
from selfother_stats.materials.prediction_prompts import FEWEST_UNITS
from selfother_stats.models import crossed
from selfother_stats.models.sampling import Settings
from selfother_stats.registration.claim_list import findings
from selfother_stats.study.claims import prediction_claims
from selfother_stats.study.options import Analysis
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials


@dataclass(frozen=True)
class Fitted(Quantities):
    answers: Answers
    options: Analysis
    doubts: Sequence[Notice]
    fits: dict[str, xr.DataTree] = field(default_factory=dict)

    @property
    def has_estimates(self) -> bool:
        return self.answers.units >= FEWEST_UNITS

    @cached_property
    def keyed(self) -> Correlations:
        return Correlations.of(self.answers.forward - self.answers.reverse, self.answers.behaviour)

    @property
    def priors(self) -> crossed.Priors:
        return crossed.Priors(self.options.prediction.effect, self.options.prediction.spread)

    def draws(self, name: str, figure: np.ndarray) -> np.ndarray:
        if name not in self.fits:
            sampler = self.options.sampler
            sizes, seed = sampler.sizes, crc32(f"{sampler.seed} {name}".encode())
            settings = Settings(**sizes, seed=seed, integrated=sampler.integrates)
            self.fits[name] = crossed.fit(pseudo_values(figure)[None], self.priors, settings)
        return np.asarray(self.fits[name]["posterior"]["mu"]).ravel()

    @cached_property
    def plain(self) -> "Advantages":
        return Advantages(self, Explanation("", True, {}))

    @cached_property
    def allowed(self) -> list["Advantages"]:
        return [Advantages(self, each) for each in explanations(self.answers, self.keyed)]

    def get(self, name: Name, parts: Parts) -> Quantity:
        if not self.has_estimates:
            return Quantity(doubts=self.doubts)
        draws = self.plain.get(name, parts).draws
        unconverged = [] if self.fits[str(name)].attrs["converged"] else [note("not_converged")]
        return Quantity(draws, [*self.doubts, *unconverged])

    def alternatives(self, names: Sequence[Name]) -> Iterator[Alternative]:
        for each in self.allowed:
            if each.rival.figures.keys() & set(map(str, names)):
                yield alternative(each.rival.name, each.rival.of_advantage, each)

    def test(self, claim: Claim) -> Finding:
        return judge(claim, self)

    def model(self) -> Any:
        return crossed.build(pseudo_values(self.keyed.headlines["over_generic"]), self.priors)


@dataclass(frozen=True)
class Advantages(Quantities):
    """The two quantities with a rival allowed for. They are fitted when first asked for."""

    fit: Fitted
    rival: Explanation

    @cached_property
    def joint(self) -> dict[str, np.ndarray]:
        fit, (first, second), sampler = self.fit, QUANTITIES, self.fit.options.sampler
        figures = fit.keyed.headlines | self.rival.figures
        labels = {name: f"{name}, {self.rival.name}" if name in self.rival.figures else name for name in QUANTITIES}
        apart = {name: fit.draws(labels[name], figures[name]) for name in QUANTITIES}
        gap = fit.draws(f"{labels[first]} minus {labels[second]}", figures[first] - figures[second])
        random = np.random.default_rng(sampler.seed)
        gap = in_order_of(gap, random.normal(size=sampler.chains * sampler.draws))
        return dict(zip(QUANTITIES, coupled(apart[first], apart[second], gap, random), strict=True))

    def get(self, name: Name, parts: Parts) -> Quantity:
        return Draws(self.joint).get(name, parts)


def _passed(answers: Answers, gates: list[Check]) -> list[str]:
    return [name for name in answers.models if all(name in prediction_gates.passing(x.figures) for x in gates)]


def through_gates(everyone: Answers, gates: list[Check], options: Analysis) -> Fitted:
    """Of the models that pass them. If under two do, all are fitted for the record."""
    passed = _passed(everyone, gates)
    answers = (everyone.of_models(passed) if len(passed) > 1 else everyone).complete
    doubts = [note("gates_failed", gates=failed(gates))] if failed(gates) else []
    doubts += [note("too_few_predictors")] if len(passed) < 2 and not doubts else []
    doubts += [note("too_few_units", count=answers.units, least=FEWEST_UNITS)] if answers.units < FEWEST_UNITS else []
    return Fitted(answers, options, doubts)


def analyze(trials: Trials, study: Study, context: Context) -> Analyzed:
    everyone = Answers.of(trials, by := trials.metadata.planned(["prediction"]).prediction.by)
    gates = [
        prediction_gates.variation(everyone, study.analysis.prediction),
        prediction_gates.answer_mass(trials, everyone.models, study.gates.answer_mass),
    ]
    fit, passed = through_gates(everyone, gates, study.analysis), _passed(everyone, gates)
    rope = study.analysis.prediction.rope
    own = [judge(claim, fit) for claim in prediction_claims(rope)]
    reading, verdict = verdicts(own)
    found = findings([*prediction_claims(rope), *study.claims], context.registration, lambda claim: judge(claim, fit))
    estimates = {name: Difference.of(fit.plain.joint[name], rope) if fit.has_estimates else None for name in QUANTITIES}
    reasons = {x.model_dump_json(): x for each in own for x in each.reasons}
    results = PredictionResults(
        **dict(context),
        verdict=verdict,
        reading=reading,
        sentence=note(
            "prediction_verdict",
            verdict=verdict,
            outcomes=[each.outcome for each in own],
            reasons=list(reasons.values()),
            rope=rope,
        ),
        findings=[each.model_copy(update={"unit": rope / Analysis().rope}) for each in found],
        rope=rope,
        by=by,
        units=fit.answers.units,
        paraphrases=everyone.forward.shape[2],
        over_generic=estimates["over_generic"],
        over_others=estimates["over_others"],
        allowances=list(_allowances(fit)) if fit.has_estimates else [],
        gates=gates,
        actors=list(_actors(trials, everyone, passed, fit)),
        accuracy=list(_accuracy(fit)) if fit.has_estimates else [],
        sampler=[Diagnostics.of(name, tree) for name, tree in fit.fits.items()],
    )
    shape = study.analysis.sampler.chains, -1
    joint = fit.plain.joint if fit.has_estimates else {}
    draws = xr.Dataset({name: (("chain", "draw"), values.reshape(shape)) for name, values in joint.items()})
    posterior = posterior_file("selfother-prediction-posterior", results.provenance, posterior=draws)
    return Analyzed(results.with_notices(list(_cautions(results, everyone))), posterior, fit if joint else None)


def _allowances(fit: Fitted) -> Iterator[Allowance]:
    for each in fit.allowed:
        estimates = {name: from_draws(each.joint[name]) for name in each.rival.figures}
        yield Allowance(rival=each.rival.name, of_advantage=each.rival.of_advantage, estimates=estimates)


def _actors(trials: Trials, everyone: Answers, passed: list[str], fit: Fitted) -> Iterator[Actor]:
    rows = trials["adapters"].reindex(columns=["model", "revision", "description", "read"], fill_value="")
    for at, name in enumerate(everyone.models):
        behaviour, reliability = pd.Series(everyone.behaviour[at]), everyone.reliability[at]
        advantage = None
        if fit.has_estimates and name in fit.answers.models:
            figure = fit.keyed.over_generic[..., fit.answers.models.index(name)]
            advantage = from_draws(fit.draws(f"over_generic of {name}", figure))
        yield Actor(
            name=name,
            **rows.iloc[at],
            mean=behaviour.mean(),
            sd=behaviour.std(),
            reliability=reliability,
            ceiling=np.sqrt(reliability),
            included=name in passed,
            over_generic=advantage,
        )


def _accuracy(fit: Fitted) -> Iterator[Accuracy]:
    models, keyed = fit.answers.models, fit.keyed
    for column, target in enumerate(models):
        generic = from_draws(fit.draws(f"{target} on a generic assistant", keyed.generic[..., column, column]))
        for row, predictor in enumerate(models):
            estimate = from_draws(fit.draws(f"{predictor} on {target}", keyed.aimed[..., row, column]))
            yield Accuracy(
                predictor=predictor,
                target=target,
                asked_about="itself" if row == column else "other",
                estimate=estimate,
            )
        yield Accuracy(predictor=target, target=target, asked_about="generic", estimate=generic)


def _cautions(results: PredictionResults, everyone: Answers) -> Iterator[Notice]:
    if (out := [each.name for each in results.actors if not each.included]) and len(results.actors) - len(out) > 1:
        yield headline("predictors_left_out", models=out)
    if results.units < everyone.units:
        yield headline("units_left_out", count=everyone.units - results.units, total=everyone.units, by=results.by)
    if unconverged := [each.fit for each in results.sampler if not each.converged]:
        yield warning("fits_not_converged", fits=unconverged)
