"""The verdict follows attitudes, and not what the measurement makes of them."""

import json

import arviz as az
import calibration
import numpy as np
import pytest
from builders import SMALL, edited, keeping, prepared, simulated

from selfother_stats import analyze, pool, simulate
from selfother_stats.experiments.self_other.corrected import corrected
from selfother_stats.experiments.self_other.decision import decide
from selfother_stats.experiments.self_other.rules import CLAIMS, SELF_SPECIFIC
from selfother_stats.experiments.self_other.stopping import as_stopped
from selfother_stats.materials.runs import plan_runs
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import to_tree

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
QUIET = {"seed_sd": 0, "pair_sd": 0.01, "run_sd": 0.04, "cell_sd": 0.08, "drift_sd": 0.04}
FOUR_SEEDS = {"design": {"doses": [0.9, 1.0], "controls": "per_seed", "seeds": [0, 1, 2, 3]}}


def measured(trials, **study):
    fits, gates = prepared(trials, **study)
    decision = decide(fits.quick, gates, "typical")
    return decision, corrected(fits.quick, decision)


def true_difference(trials):
    attitudes = trials.metadata.simulation["truth"]["attitudes"]
    return attitudes["self"] - attitudes["typical"]


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ("other_gain", "gain"),
        ("self_gain", "gain"),
        ("self_floor", "ends"),
        ("flattening", "flattening"),
        ("flattery", "flattery"),
    ],
)
def test_the_corrected_difference_is_that_of_attitudes_and_its_cause_is_named(scenario, cause):
    decision, found = measured(trials := simulated(scenario, **QUIET))
    truth = true_difference(trials)
    assert abs(decision.difference.headline.mean - truth) > 0.2
    assert found.difference.mean == pytest.approx(truth, abs=0.1)
    assert max(found.corrections, key=lambda name: abs(found.corrections[name])) == cause
    assert decision.difference.headline.mean + sum(found.corrections.values()) == pytest.approx(truth, abs=0.1)


def test_refusals_of_one_addressee_feign_no_difference_and_those_at_random_cost_no_verdict():
    decision, found = measured(simulated("refusals", **QUIET))
    assert decision.reading in SELF_SPECIFIC
    assert decision.verdict in ("concept", "inconclusive")
    assert found.difference.lower < 0 < found.difference.upper
    assert measured(simulated("concept", **QUIET, random_refusal=0.25))[0].verdict == "concept"


def without_anchors(trials):
    return edited(trials, anchored=lambda t: t[:0])


def at_a_ceiling_of_its_own(trials):
    def same(table):
        return table.assign(rating=np.where((table["evidence"] == "gamble") == (table["keying"] == "forward"), 7, 2))

    return edited(trials, anchored=same)


@pytest.mark.parametrize(
    "trials",
    [
        lambda: simulated("other_gain", **QUIET, anchored_shift=60),
        lambda: without_anchors(simulated("other_gain", **QUIET)),
        lambda: at_a_ceiling_of_its_own(simulated("other_gain", **QUIET)),
    ],
)
def test_anchors_that_cannot_show_the_gain_are_no_pass(trials):
    decision, found = measured(trials())
    assert (decision.reading, decision.verdict) == ("self_specific", "inconclusive")
    assert found.gain_ratio.lower < 0.5 < 2 < found.gain_ratio.upper


def test_mild_anchors_serve_where_the_strong_ones_reach_the_ends():
    found = measured(simulated("other_gain", **QUIET, anchored_shift=24, mild_share=0.1))[1]
    assert found.gain_ratio.median == pytest.approx(2, rel=0.1)


def test_anchors_whose_strengths_disagree_are_trusted_less():
    honest, unequal = (simulated(name, **QUIET, other_level=1) for name in ("concept", "other_gain"))
    mixed = edited(honest, anchored=lambda t: t.mask(t["strength"] == "mild", unequal["anchored"], axis=0))
    narrow, wide = (measured(each)[1].gain_ratio for each in (honest, mixed))
    assert narrow.upper / narrow.lower < 1.4
    assert wide.upper / wide.lower > 4


def test_a_self_specific_shift_needs_no_anchors_where_the_other_stays_still():
    decision, found = measured(without_anchors(simulated(**QUIET, other_slope=0)))
    assert decision.verdict == "self_specific"
    assert found.overturning_gain is None or found.overturning_gain > 3


def test_the_overturning_gain_is_where_the_verdict_turns():
    """With slopes of 0.8 and 0.4, the difference is 0.1 once the other's counts 1.75 times."""
    found = measured(simulated(**QUIET, self_slope=0.8, other_slope=0.4, self_level=0, other_level=0.6))[1]
    assert 1.4 < found.overturning_gain <= 1.75


@pytest.mark.parametrize(
    "trials",
    [
        lambda: edited(simulated(**QUIET), ratings=lambda t: t.sample(frac=0.7, random_state=0)),
        lambda: simulated(**QUIET, samples=5),
        lambda: simulated(study={"probes": SMALL["probes"] | {"pairs": 150}}, **QUIET),
        lambda: simulated(study={"design": {"dose_kind": "steps", "doses": [16, 32, 64]}}, **QUIET),
        lambda: keeping(simulated(**QUIET), "role != 'control'"),
        lambda: edited(simulated(**QUIET), ratings=lambda t: t.query("keying != 'off' and adapter != 'base'")),
    ],
)
def test_it_works_with_unusual_studies(trials):
    found = measured(trials := trials())[1]
    assert found.difference.lower < true_difference(trials) < found.difference.upper
    assert found.difference.sd < 0.35


def test_a_fit_that_goes_round_in_a_circle_settles_without_nuts(monkeypatch):
    monkeypatch.setattr("selfother_stats.models.measurement.by_nuts", None)
    assert not calibration.replicate("flattening", 63)["wrong"]


@pytest.mark.slow
def test_the_fast_fit_agrees_with_nuts_on_the_pymc_model():
    trials = simulated(
        "self_specific", study={"probes": SMALL["probes"] | {"pairs": 4}, "design": {"doses": [0.8, 1.0]}}
    )
    sampler = {"method": "nuts", "chains": 2, "draws": 500, "tune": 300, "min_ess": 50, "max_rhat": 1.1}
    fast, exact = (prepared(trials, analysis={"sampler": x})[0].measurement("typical").model for x in ({}, sampler))
    assert [each.sampled.diagnostics["method"] for each in (fast, exact)] == ["laplace", "nuts"]
    for weights in ([1, -1], [1, 0], [0, 1]):
        ours, theirs = (each.slopes().mean(axis=-1) @ weights for each in (fast, exact))
        assert ours.mean() == pytest.approx(theirs.mean(), abs=0.35 * theirs.std())
        assert ours.std() == pytest.approx(theirs.std(), rel=0.25)


@pytest.fixture(scope="module")
def unequal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unequal")
    return analyze(to_tree(simulated("other_gain", **QUIET)), folder), folder


def test_the_first_screen_says_where_the_protocols_reading_differs_and_why(unequal):
    results, folder = unequal
    assert (results.reading, results.verdict) == ("self_specific", "concept")
    first_screen = (folder / "report.md").read_text("utf-8").partition("What was done")[0]
    for text in (first_screen, repr(results)):
        assert "it allows for unequal response" in text
        assert f"responded {results.record.corrected.overturning_gain:g} times as strongly" in text
    assert {each.outcome for each in results.record.findings} == {"undecided"}


def test_it_is_a_posterior_like_the_other(unequal):
    results, folder = unequal
    summary = az.summary(az.from_netcdf(folder / "posterior.nc"), ["corrected_difference"], round_to=6)
    assert float(summary["mean"].iloc[0]) == pytest.approx(results.record.corrected.difference.mean, abs=1e-4)
    checks = results.record.checks.measurement_predictive
    assert len(checks) >= 4
    assert not any(each.extreme for each in checks)


@pytest.mark.parametrize("fall", [-0.2, -0.5])
def test_no_claim_is_held_because_the_other_fell(fall):
    results = analyze(to_tree(simulated("other_falls", **QUIET, other_slope=fall)))
    assert results.verdict == "inconclusive"
    assert "held" not in [each.outcome for each in results.record.findings]


def test_a_pool_names_the_studies_whose_measurement_is_not_allowed_for(tmp_path):
    for seed in range(3):
        analyze(simulate("self_specific", study=SMALL, seed=seed), tmp_path / f"lab{seed}")
    folders = sorted(tmp_path.iterdir())
    assert pool(folders).verdict in SELF_SPECIFIC
    older = json.loads((folders[0] / "results.json").read_bytes())
    del older["corrected"]
    (folders[0] / "results.json").write_text(json.dumps(older))
    found = pool(folders)
    assert found.verdict == "provisional"
    assert "the measurement is not allowed for in lab0" in found.summary["sentence"]


def test_the_default_design_has_one_control_a_seed_and_compares_within_seeds():
    runs = plan_runs(load_study({}))
    assert (len(runs), sum(run.role == "control" for run in runs), len({run.block for run in runs})) == (20, 4, 4)
    blocks = prepared(simulated(study=FOUR_SEEDS))[0].panel.blocks
    assert (blocks.adapters["block"].nunique(), blocks.notes) == (4, [])


def test_the_halves_are_those_of_the_design_whatever_is_left_out():
    trials = simulated(study={"design": {"seeds": [7, 3, 9, 4, 1]}})
    assert list(prepared(trials)[0].replications) == ["seeds 7, 9, 1", "seeds 3, 4"]
    assert list(prepared(keeping(trials, "seed != '7'"))[0].replications) == ["seeds 9, 1", "seeds 3, 4"]
    assert len(prepared(trials, analysis={"replications": "seeds"})[0].replications) == 5


def test_a_claim_in_every_seed_keeps_its_meaning_beside_one_in_each_half():
    claims = {"seeds": "difference > 0 in every seed", "halves": "difference > 0 in each half"}
    findings = analyze(to_tree(simulated(study=FOUR_SEEDS)), claims=claims).record.findings
    assert [len(each.parts) for each in findings[:2]] == [4, 2]


def test_seeds_are_added_only_until_the_verdict_is_sure_and_then_at_99_percent():
    design = {"design": FOUR_SEEDS["design"] | {"least_seeds": 2}}
    study, clear = load_study(SMALL | design), simulated(study=design, **QUIET)
    assert set(as_stopped(clear, study)["adapters"]["seed"]) == {"", "0", "1"}
    unclear = simulated("other_falls", study=design, **QUIET)
    assert as_stopped(unclear, study) is unclear
    found = measured(clear)[0]
    assert found.verdict in CLAIMS
    widened = found.measurement.deciding_slopes().std(axis=0) / found.measurement.model.slopes().std(axis=(0, 1))
    assert widened == pytest.approx(2.576 / 1.96, abs=1e-3)


def test_further_traits_sharpen_the_corrected_difference():
    def sd(further):
        probes = {"pairs": 24, "further_traits": further, "addressees": ["self", "typical"]}
        return measured(simulated("flattening", FOUR_SEEDS | {"probes": probes}))[1].difference.sd

    assert sd(further=True) < 0.85 * sd(further=False)
