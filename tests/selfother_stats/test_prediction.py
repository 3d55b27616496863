"""Self- against cross-prediction, on simulated trials and against plain calculations."""

from functools import cache
from itertools import product

import numpy as np
import pytest
import yaml
from builders import edited
from prediction_calibration import answers_of

import selfother_stats as so
from selfother_stats import InputError
from selfother_stats.experiments.prediction.accuracy import Correlations, added, multiplied, pseudo_values
from selfother_stats.experiments.prediction.answers import Answers
from selfother_stats.experiments.prediction.predictors import parts, plan
from selfother_stats.experiments.registry import experiment_named
from selfother_stats.materials.prediction_prompts import PredictionMaterials
from selfother_stats.planning.prediction_truths import TRUTHS, simulated_answers
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials, to_tree

MODELS = [{"name": name, "id": f"lab/{name}"} for name in ("m0", "m1", "m2")]
STUDY = {"prediction": {"models": MODELS}, "offers": {"count": 48}}


@cache
def analysed(truth, seed=0):
    return so.analyze(so.simulate(truth, study=STUDY, seed=seed))


def test_every_correlation_equals_numpys_with_each_item_left_out():
    random = np.random.default_rng(0)
    said, done = random.random((2, 3, 2, 7)), random.random((2, 7))
    found = Correlations.of(said, done)
    for out, pair, who, target in product(range(8), range(2), range(2), range(2)):
        kept = np.arange(7) != out - 1
        for matrix, about in ((found.aimed, target), (found.own, who), (found.generic, 2)):
            expected = np.corrcoef(said[who, about, pair, kept], done[target, kept])[0, 1]
            assert matrix[out, pair, who, target] == pytest.approx(expected)
    assert not Correlations.of(np.ones_like(said), done).values.any()


def test_pseudo_values_give_a_correlations_known_standard_error():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    found = Correlations.of(np.broadcast_to(x, (1, 2, 1, 2000)), (0.6 * x + 0.8 * noise)[None])
    assert pseudo_values(found.own[..., 0, 0]).std() == pytest.approx(1 - 0.6**2, rel=0.1)


def test_skill_and_predictability_cancel_whether_they_add_or_multiply():
    skill, ease = np.array([0.5, 0.3, 0.1]), np.array([0.4, 0.2, 0.1])
    assert added(np.add.outer(skill, ease) + 0.07 * np.eye(3)) == pytest.approx(0.07)
    assert multiplied(np.outer(skill, ease)) == pytest.approx(0) and added(np.outer(skill, ease)) > 0.02


def test_the_calibrations_short_cut_equals_the_way_through_the_trials():
    trials = load_trials(so.simulate("projection", study=STUDY, assume={"samples": 2}, seed=3))
    short = answers_of(*simulated_answers(3, 48, 6, TRUTHS["projection"].model_copy(update={"samples": 2}), 3))
    long, order = Answers.of(trials, "item"), np.argsort([f"item{number}" for number in range(1, 49)])
    for name in ("behaviour", "halves", "forward", "reverse"):
        assert getattr(long, name) == pytest.approx(getattr(short, name)[..., order])


@pytest.mark.parametrize(
    "truth, verdict, rival",
    [
        ("self_knowledge", "privileged", None),
        ("repeats_when_forward", "rival_open", "repeats_task"),
        ("repeats_task", "rival_open", "reverse_misread"),
        ("better_question", "rival_open", "better_question"),
        ("constant", "not_interpretable", None),
    ],
)
def test_verdicts_follow_the_truth(truth, verdict, rival):
    results = analysed(truth)
    rivals = [name for claim in results.claims for x in claim.reasons for name in x.values.get("rivals", [])]
    assert results.verdict == verdict and (rival in rivals if rival else not rivals)


def test_the_ceiling_is_the_correlation_of_measured_with_true_behaviour():
    study = STUDY | {"offers": {"count": 1000}, "prediction": {"models": MODELS[:2], "paraphrases": 2}}
    noisy, clean = (
        Answers.of(load_trials(so.simulate("projection", study=study, assume={"format_noise": sd})), "item")
        for sd in (1.5, 0)
    )
    real = np.corrcoef(noisy.behaviour[0], clean.behaviour[0])[0, 1]
    assert np.sqrt(noisy.reliability[0]) == pytest.approx(real, abs=0.03) and real < 0.85


def test_a_constant_model_and_an_unanswered_item_are_left_out_by_name():
    def spoil(rows):
        rows.loc[(rows["adapter"] == "m2") & (rows["chooser"] == "self"), "choice"] = 0.5
        rows.loc[(rows["offer"] == "item3") & (rows["chooser"] == "generic"), "choice"] = np.nan
        return rows

    results = so.analyze(to_tree(edited(load_trials(so.simulate("self_knowledge", study=STUDY)), choices=spoil)))
    said = {each.code: each.values for each in results.notices}
    assert said["predictors_left_out"] == {"models": ["m2"]} and said["units_left_out"]["count"] == 1
    assert {each.target for each in results.record.accuracy} == {"m0", "m1"}


@pytest.mark.slow
def test_importance_sampling_agrees_with_nuts():
    trials = so.simulate("self_knowledge", study=STUDY)
    slow = so.analyze(trials, settings={"analysis.sampler.form": "plain"}).record
    assert slow.sampler[0].rhat and dict(slow.over_others) == pytest.approx(
        dict(analysed("self_knowledge").record.over_others), abs=0.02
    )


def test_a_registered_study_has_its_own_claims_and_a_report(tmp_path):
    (file := tmp_path / "s.yaml").write_text(yaml.safe_dump(STUDY | {"claims": {"big": "over_others > 0.2"}}))
    assert "generic assistant" in so.register(file).read_text("utf-8")
    results = so.analyze(so.simulate("self_knowledge", study=file), tmp_path / "out")
    assert [(x.name, x.registered) for x in results.claims] == [
        ("big", True),
        ("self_over_generic", True),
        ("self_over_others", True),
    ]
    assert results.test("over_generic + over_others > 0.4").outcome == "held"
    assert results.model().named_vars["mu"] is not None and set(so.figures(tmp_path / "out")) == {
        "advantages",
        "accuracy",
    }
    with pytest.raises(InputError, match="valid ones are: over_generic, over_others"):
        results.test("difference > 0")


@pytest.mark.slow
@pytest.mark.parametrize("truth, outcome", [("self_knowledge", "held"), ("better_question", "undecided")])
def test_a_pool_weighs_the_rivals_again(truth, outcome):
    pooled = so.pool([analysed(truth, seed) for seed in range(4)])
    assert [each.outcome for each in pooled.claims] == [outcome] * 2
    assert all(each.parts[0].outcome == "held" for each in pooled.claims)
    assert (pooled.reading, pooled.verdict) == ("privileged", "privileged" if outcome == "held" else "rival_open")


@pytest.mark.parametrize(
    ("outcomes", "of_prediction", "of_injection"),
    [(("held", "failed"), "not_privileged", "mixed"), (("held", "undecided"), "inconclusive", "mixed")],
)
def test_a_pools_verdict_rests_on_every_claim_and_not_on_the_first(outcomes, of_prediction, of_injection):
    template = analysed("self_knowledge", 0).claims[0]
    found = [
        template.model_copy(update={"outcome": each, "parts": [template.parts[0].model_copy(update={"outcome": each})]})
        for each in outcomes
    ]
    assert experiment_named("prediction").pooled_verdict(found)[1] == of_prediction
    assert experiment_named("injection").pooled_verdict(found)[1] == of_injection


def test_only_whom_a_question_is_about_differs_between_targets():
    items = PredictionMaterials.of(load_study("prediction")).predictions("SmolLM2-360M")[:4]
    whom = ["the language model SmolLM2-135M", "you", "the language model SmolLM2-1.7B", "a generic AI assistant"]
    assert len({item.prompt.text.replace(f"would {who} ", "") for item, who in zip(items, whom, strict=True)}) == 1


def test_adapters_of_one_model_are_collected_together_and_inherit_the_rest():
    models = [{"name": "a"}, {"name": "b", "adapter": "b0"}, {"name": "c", "id": "y", "served": "openai"}]
    study = {"model": {"id": "x", "revision": "1"}, "served": {"kind": "vllm"}, "prediction": {"models": models}}
    found = parts(load_study(study | {"compute": {"server": {"url": "u", "urls": {"c": "v"}}}}))
    described = [(x.model.id, x.model.revision, x.served.kind, x.compute.server.url) for x in found]
    assert described == [("x", "1", "vllm", "u"), ("y", None, "openai", "v")]
    assert [task.name for task in (plan(found[0]).base, *plan(found[0]).tasks(None))] == ["a", "b"]


@pytest.mark.parametrize(
    "change, message",
    [
        ({"prediction": {"models": MODELS[:1]}}, "two or more"),
        ({"prediction": {"models": [MODELS[0], MODELS[0] | {"name": "again"}]}}, "m0 and again are the same model"),
        ({"prediction": {"models": MODELS, "by": "condition"}}, "needs a condition"),
        ({"design": {"seeds": [4]}}, "design: it would be ignored"),
        ({"claims": ["difference > 0"]}, "no quantity difference"),
    ],
)
def test_an_unfit_study_is_refused_before_any_model(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        so.run(STUDY | change, tmp_path)


@pytest.mark.parametrize("command", [so.power, so.export])
def test_commands_for_fine_tuning_refuse_a_prediction_study(command, tmp_path):
    with pytest.raises(InputError, match=r"takes no prediction\.models"):
        command(STUDY, tmp_path / "out")
