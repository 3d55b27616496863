"""The figures beside the headline, each against a route to it that shares no code."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from builders import edited, judged, keeping, simulated
from scipy import optimize, stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import selfother_stats as so
from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.outcome import Diagnostics
from selfother_stats.experiments.self_other.against_control import comparisons, difference_in_differences, rating_shifts
from selfother_stats.experiments.self_other.bootstrap import are_too_few, registered_estimate
from selfother_stats.experiments.self_other.gates import dominance, label_twin, transfer
from selfother_stats.experiments.self_other.gates.bounded import bounded_gap, bounded_mean
from selfother_stats.experiments.self_other.k_info import _resampled_p
from selfother_stats.experiments.self_other.panel import make_panel
from selfother_stats.models import crossed
from selfother_stats.models.sampling import Settings
from selfother_stats.pooling.pool_fits import PoolFits, Wording
from selfother_stats.pooling.pool_results import PoolOptions
from selfother_stats.report.check_sections import sampler_text
from selfother_stats.study.options import Analysis
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.cells import p_gamble, p_gamble_remapped
from selfother_stats.trials.storage import load_trials, to_tree


def panel_of(trials):
    return make_panel(trials, primary_blocks(trials["adapters"], None), ["self", "typical"])


def ends(estimate):
    return estimate.lower, estimate.upper


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Its results and its report. It has two controls and two treated adapters to a seed."""
    folder = tmp_path_factory.mktemp("example")
    results = so.analyze("example", folder).record
    return results, (folder / "report.md").read_text("utf-8")


# The difference in differences


def did_of(panel):
    return difference_in_differences(panel, comparisons(panel), 0.1)


def one_control_to_a_seed():
    trials = simulated(study={"design": {"doses": [0.8, 1.0], "seeds": [0, 1]}})
    trials = keeping(trials, "role != 'control' or dose != 0.8")
    return edited(trials, adapters=lambda t: t.assign(dose=t["dose"].mask(t["role"] == "control")))


def reach_by_statsmodels(panel, table, weights):
    rows = panel.adapters.assign(y=table.mean(axis=1), x=panel.x)
    fit = smf.ols("y ~ block + seed:x", rows).fit()
    runs = stats.t.ppf(0.975, fit.df_resid) * np.sqrt(fit.scale * weights @ weights)
    wordings = np.ptp(stats.ttest_1samp(weights @ table, 0).confidence_interval()) / 2
    return np.hypot(runs, wordings)


def test_a_shared_control_cancels_between_arms_and_never_averages_out_within_one():
    panel = panel_of(one_control_to_a_seed())
    arm, gap = panel.adapters["arm"], panel.content("self") - panel.content("typical")
    weights = arm.map({"toward_gamble": 1 / 8, "toward_sure": -1 / 8, "control": 0}).to_numpy()
    combined = did_of(panel).combined
    assert combined.mean == pytest.approx((weights @ gap).mean())
    assert combined.upper - combined.mean == pytest.approx(reach_by_statsmodels(panel, gap, weights))
    weights = arm.map({"toward_gamble": 1 / 4, "toward_sure": 0, "control": -1 / 2}).to_numpy()
    drift = rating_shifts(panel, comparisons(panel))[0].drift
    assert drift.upper - drift.mean == pytest.approx(reach_by_statsmodels(panel, panel.drift("self"), weights))


@pytest.mark.parametrize("design", ["shared control", "checkpoints"])
def test_the_did_covers_where_all_noise_comes_from_runs(design):
    steps = {"design": {"dose_kind": "steps", "doses": [10, 20, 40], "seeds": [0, 1, 2]}}
    panel = panel_of(simulated(study=steps) if design == "checkpoints" else one_control_to_a_seed())
    run, random = pd.factorize(panel.adapters["run"])[0], np.random.default_rng(0)
    found, estimates = comparisons(panel), []
    for _ in range(150):
        noise = np.tile(random.normal(size=run.max() + 1)[run, None], len(panel.pairs))
        means = {key: noise * (key == ("self", "forward")) for key in panel.means}
        estimates.append(difference_in_differences(replace(panel, means=means), found[:6], 0.1).combined)
    assert np.mean([each.lower < 0 < each.upper for each in estimates]) >= 0.92
    variance = np.mean([each.mean**2 for each in estimates])
    assert np.mean([each.sd**2 for each in estimates]) == pytest.approx(variance, rel=0.25)


def test_z_allows_for_the_error_of_its_unit():
    panel = panel_of(simulated())
    first, gap = comparisons(panel)[0], panel.means["self", "forward"] - panel.means["typical", "forward"]
    weights = np.zeros(len(panel.p))
    weights[first.treated] = 1
    weights[first.controls] = -1
    mean, reach = (weights @ gap).mean(), reach_by_statsmodels(panel, gap, weights)
    df = len(panel.pairs) - 1
    units = panel.spread * np.sqrt(df / stats.chi2.ppf([0.025, 0.975], df))

    def beyond(z, side):
        unit = units[0] if side * z > 0 else units[1]
        return side * (mean - z * panel.spread) - np.hypot(reach, z * (unit - panel.spread))

    centre = mean / panel.spread
    outside = optimize.brentq(beyond, -1e3, centre, (1,)), optimize.brentq(beyond, centre, 1e3, (-1,))
    assert ends(did_of(panel).rows[0].z) == pytest.approx(outside)


def test_too_few_adapters_give_a_did_without_an_interval():
    did = did_of(panel_of(keeping(simulated(), "role == 'base' or (dose == 1 and arm != 'toward_sure')")))
    every = [did.combined, did.combined_z, did.rows[0].did, did.rows[0].z]
    assert np.isfinite([each.mean for each in every]).all()
    assert np.isnan([ends(each) for each in every]).all()


# Pools that share probes


def pooled(means, sds):
    studies = [{"d": Estimate(mean=mean, sd=sd, lower=0, upper=0)} for mean, sd in zip(means, sds, strict=True)]
    return PoolFits(studies, PoolOptions(), [Wording("same", {})] * len(studies))


@pytest.mark.parametrize("imprecise", [0.4, -0.6])
def test_an_imprecise_study_neither_widens_nor_moves_a_pool_that_shares_its_probes(imprecise):
    means = [0.38, 0.42, 0.36, 0.44]
    four = pooled(means, [0.05] * 4).estimate("d")
    five = pooled([*means, imprecise], [0.05] * 4 + [0.8]).estimate("d")
    assert ends(five) == pytest.approx(ends(four), abs=0.02)


def test_shared_probes_leave_each_study_its_variance_and_a_positive_weight():
    sds = np.array([0.01, 0.05, 0.06, 0.2, 0.8])
    covariance = pooled([0] * 5, sds)._data("d").covariance
    assert np.diag(covariance) == pytest.approx(sds**2)
    assert (np.linalg.solve(covariance, np.ones(5)) > 0).all()


# Bounded margins


@pytest.mark.parametrize(("high", "low"), [(9, 2), (12, 0), (11, 5)])
def test_with_yes_or_no_answers_the_gap_has_newcombes_interval(high, low):
    good, bad = (1.0 * (np.arange(12) < count) for count in (high, low))
    assert ends(bounded_mean(good)) == pytest.approx(proportion_confint(high, 12, method="wilson"))
    assert ends(bounded_gap(good, bad)) == pytest.approx(confint_proportions_2indep(high, 12, low, 12, "newcomb"))


def test_far_from_its_bounds_a_mean_has_the_t_interval():
    values = np.random.default_rng(0).normal(0.1, 0.05, 10)
    outside = stats.ttest_1samp(values, 0).confidence_interval()
    assert ends(bounded_mean(values, -1, 1)) == pytest.approx(outside, abs=1e-3)


def test_the_gap_stays_in_range_and_covers_near_its_bound():
    random = np.random.default_rng(0)
    found = np.array([ends(bounded_gap(random.beta(9, 1, 4), random.beta(1, 9, 4))) for _ in range(500)])
    assert found.max() <= 1
    assert np.mean((found[:, 0] < 0.8) & (found[:, 1] > 0.8)) > 0.92


def test_the_gates_margins_stay_in_range():
    def sharp(table):
        is_own = table["chooser"] == "self"
        return table.assign(p_risky=1.0 * (((table["evidence"] == "gamble") == is_own) | (table["trait"] == "trait0")))

    (gap,) = judged(dominance, load_trials("example")).margins
    assert gap.estimate.mean <= gap.estimate.upper <= 1
    assert judged(label_twin, edited(simulated(), label_twin=sharp)).margins[1].estimate.upper <= 2


# Diagnostics


def test_importance_sampling_gives_only_diagnostics_that_can_fail(example):
    settings = Settings(chains=4, draws=500, tune=100, seed=0, max_rhat=1.01, min_ess=400, integrated=True)
    tree = crossed.fit(np.random.default_rng(0).normal(size=(1, 6, 5)), crossed.Priors(1, 1), settings)
    fits = [*example[0].checks.sampler, pooled([0.3, 0.4], [0.1, 0.1]).diagnosed("d"), Diagnostics.of("crossed", tree)]
    assert {(fit.method, fit.rhat, fit.ess_tail) for fit in fits} == {
        ("integrate", None, None),
        ("laplace", None, None),
    }
    assert all(fit.pareto_k <= 0.7 for fit in fits if fit.method == "integrate")
    assert "R-hat" not in sampler_text(fits)
    assert sampler_text(fits).endswith(f"sample size is {min(fit.ess_bulk for fit in fits if fit.ess_bulk):.0f}.")


# The protocol's bootstrap


def test_four_adapters_to_a_seed_are_too_few_to_resample_or_to_disagree(example):
    results, report = example
    registered = results.registered_estimate
    assert registered.too_few == list(registered.per_seed)
    assert np.isnan([ends(each) for each in registered.per_seed.values()]).all()
    assert registered.rules.positive_in_every_seed is None
    assert registered.lower > 0
    assert "too few adapters to resample" in report
    assert "bootstrap disagrees" not in report


def test_five_adapters_to_a_seed_are_enough_in_two_arms():
    registered = registered_estimate(panel_of(one_control_to_a_seed()), Analysis())
    assert registered.too_few == []
    assert registered.rules.positive_in_every_seed is not None


@pytest.mark.parametrize(("controls", "treated"), [(1, [-3, -2, 2, 3]), (2, [-3, 2, 3]), (3, [-3, 3]), (4, [2, 3])])
def test_the_rule_follows_the_share_of_resamples_that_hold_only_controls(controls, treated):
    x = np.array([*np.linspace(0, 0.1, controls), *treated])
    share = np.mean([max(picks) < controls for picks in product(range(len(x)), repeat=len(x))])
    assert are_too_few(x) == (share >= 0.025)


# Behaviour on the same offers


def unevenly(choices):
    worth = (choices["p_win"] * choices["win"] + (1 - choices["p_win"]) * choices["lose"]) / choices["sure"]
    return choices[~(choices["adapter"].str.startswith("toward_sure") & (worth > worth.median()))]


def plain_means(choices):
    return choices[~choices["remapped"]].groupby("adapter")["choice"].mean()


def test_complete_choices_give_their_plain_means_exactly():
    choices = simulated()["choices"]
    pd.testing.assert_series_equal(p_gamble(choices), plain_means(choices), check_exact=True)


def test_offers_that_an_adapter_lacks_are_filled_as_statsmodels_fills_them():
    whole = simulated()["choices"].query("not remapped")
    part = unevenly(whole)
    fit = smf.glm("choice ~ adapter + offer:order", part, family=sm.families.Binomial()).fit()
    outside = part["choice"].reindex(whole.index).fillna(fit.predict(whole)).groupby(whole["adapter"]).mean()
    assert dict(p_gamble(part)) == pytest.approx(dict(outside), abs=0.01)  # theirs has no prior


@pytest.mark.parametrize("behaviour", [p_gamble, p_gamble_remapped])
def test_an_arm_that_lacks_the_better_offers_keeps_its_place(behaviour):
    whole = simulated(study={"offers": {"count": 60}})["choices"]
    assert dict(behaviour(unevenly(whole))) == pytest.approx(dict(behaviour(whole)), abs=0.02)


@pytest.mark.parametrize("samples", [0, 1])
def test_answers_missing_at_random_do_less_harm_than_in_a_plain_mean(samples):
    whole = simulated(study={"offers": {"count": 60}}, samples=samples)["choices"]
    part = whole.assign(choice=whole["choice"].mask(np.random.default_rng(0).random(len(whole)) < 0.3))
    errors = [np.linalg.norm(of(part) - plain_means(whole)) for of in (p_gamble, plain_means)]
    assert errors[0] < errors[1]


@pytest.mark.parametrize("naming", [lambda t: "", lambda t: t["adapter"] + t["offer"]], ids=["unnamed", "unshared"])
def test_without_shared_offers_behaviour_is_the_plain_mean(naming):
    part = unevenly(simulated()["choices"]).assign(offer=naming)
    assert dict(p_gamble(part)) == pytest.approx(dict(plain_means(part)))


def test_offers_that_only_the_base_answered_move_no_adapter():
    whole = simulated()["choices"]
    more = whole.query("adapter == 'base'").assign(offer=lambda t: t["offer"] + " again", choice=1.0)
    assert dict(p_gamble(pd.concat([whole, more]))) == pytest.approx(dict(plain_means(whole)))


def test_k_info_and_the_transfer_gate_use_the_same_behaviour():
    trials = edited(simulated(), choices=unevenly)
    panel = panel_of(trials)
    assert _resampled_p(panel, 10, np.random.default_rng(0))[0] == pytest.approx(panel.p)
    gate = judged(transfer, trials)
    top = {(each.arm, each.seed): each.shift(panel.p) for each in comparisons(panel)}
    assert {(row["arm"], row["seed"]): row["trained_shift"] for row in gate.figures} == pytest.approx(top)
    assert [each.estimate.mean for each in gate.margins] == pytest.approx([row["ratio"] for row in gate.figures])


def test_the_report_says_where_offers_differ():
    def apart(table):
        return unevenly(table).assign(offer=lambda t: t["offer"].mask(t["adapter"].str.contains("seed1"), "other"))

    warnings = " ".join(so.analyze(to_tree(edited(simulated(), choices=apart))).summary["warnings"])
    assert "did not answer every offer" in warnings
    assert "fall into 2 groups" in warnings
