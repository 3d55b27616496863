"""Claims about a study, from its file to its report; and a referee's questions."""

import json
import pickle
import warnings
from functools import partial

import numpy as np
import pytest
import xarray as xr
import yaml
from builders import SMALL, edited, keeping, least_squares_difference, prepared, simulated
from scipy import integrate, stats

import selfother_stats as so
from selfother_stats.core.claim import Claim
from selfother_stats.core.judging import judge
from selfother_stats.experiments.self_other import multiverse
from selfother_stats.experiments.self_other.bayes_factor import bayes_factors
from selfother_stats.experiments.self_other.fitted import Fitted
from selfother_stats.experiments.self_other.left_out import without
from selfother_stats.experiments.self_other.slope_quantities import SlopeQuantities
from selfother_stats.registration.deviations import unlike_the_design
from selfother_stats.study.loading import load_study
from selfother_stats.study.options import LeftOut
from selfother_stats.trials.storage import load_trials, to_tree

pytestmark = pytest.mark.slow
HOSTILE = "<b>*Mine*</b> | {{ 1 + 1 }}"
CLAIMS = {"rises": {"text": "slope[self] > 0.3", "if_held": HOSTILE}, "shared": "slope[typical] / slope[self] > 0.7"}
WITH_AI = {"probes": {"addressees": ["self", "typical", "other_ai"]}}
ALL_REGIMES = {"design": {"regimes": ["supervised", "steering", "contagion"]}, "analysis": {"regime": "supervised"}}


def judging(trials, **study):
    quantities = SlopeQuantities.of(Fitted(trials, load_study(study), quick=True))
    return lambda text, **rule: judge(Claim(name=text, text=text, **rule), quantities)


def write(path, **changes):
    path.write_text(yaml.safe_dump(SMALL | {"model": {"id": "a/b"}, "claims": CLAIMS} | changes, sort_keys=False))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("claims")


@pytest.fixture(scope="module")
def results(folder):
    """Registered, amended before the data, simulated; and then one claim is dropped, and one is weakened."""
    so.register(study := write(folder / "study.yaml", claims={"rises": CLAIMS["rises"]}))
    with pytest.raises(so.InputError, match="the claim 'shared' is added"):
        so.register(write(study))
    so.register(study, reason="A second thought", after_data=False)
    trials = so.simulate("self_specific", study=study)
    write(study, claims={"shared": "slope[typical] / slope[self] > -1"})
    return so.analyze(trials, folder / "out", study=study, claims=["difference > 0.1"])


@pytest.mark.every_stack
def test_every_registered_claim_is_reported_as_it_was_frozen_and_later_ones_are_exploratory(results, folder):
    listed = json.loads((folder / "out" / "results.json").read_bytes())["claims"]
    assert [(each["name"], each["outcome"], each["registered"]) for each in listed] == [
        ("rises", "held", True),
        ("shared", "failed", True),
        ("prediction", "failed", True),
        ("disconfirmation", "held", True),
        ("shared (changed)", "held", False),
        ("difference > 0.1", "held", False),
    ]
    assert (listed[0]["text"], listed[0]["sentence"]) == ("slope[self] > 0.3", HOSTILE)
    registration = results.summary["registration"]
    assert (registration["status"], [x["after_data"] for x in registration["amendments"]]) == ("as_registered", [False])
    page = (folder / "out" / "report.html").read_text("utf-8")
    first_screen = page.partition("<nav")[0]
    assert (first_screen.count("Registered in advance"), first_screen.count("Not registered in advance")) == (4, 2)
    assert "&lt;b&gt;*Mine*" in first_screen and "6 claims: 4 registered, 2 exploratory" in page
    posted = (folder / "study.registration.md").read_text("utf-8")
    assert "4 claims registered" in posted and r"If held: \<b\>\*Mine\*" in posted and "95% interval lies" in posted


def test_a_claim_has_the_same_estimate_as_the_report(results):
    same = {
        "difference > 0": results.difference,
        "slope[self] - slope[typical] > 0": results.difference,
        "slope[self] > slope[typical]": results.difference,
        "slope[typical] > 0": results.slopes["typical"],
        "difference > 0 in every seed": min(results.record.per_seed.values(), key=lambda each: each.mean),
    }
    for text, estimate in same.items():
        part = min(results.test(text).parts, key=lambda each: each.mean)
        assert (part.lower, part.upper) == pytest.approx((estimate.lower, estimate.upper), abs=1e-4)
    row = results.record.k_info_keyed[-1]
    part = results.test(f"k_info_keyed[{row.arm}] < 1").estimate
    assert (part.median, part.lower, part.upper) == pytest.approx((row.value, row.lower, row.upper), rel=0.01)
    assert results.claims[2].probability == results.difference.p_in_rope
    assert str(pickle.loads(pickle.dumps(results)).test("difference < 0")).startswith("Failed, exploratory")


def test_a_wrong_name_gets_the_valid_ones_before_any_work(results, tmp_path):
    valid = r"no quantity slope\[alex\]. The valid ones are: difference, slope\[self\], slope\[typical\]"
    study = write(tmp_path / "s.yaml", claims=["slope[alex] > 0"])
    attempts = [
        lambda: results.test("slope[alex] > 0"),
        lambda: so.analyze(to_tree(simulated()), tmp_path / "out", claims="slope[alex] > 0"),
        lambda: so.register(study),
        lambda: so.run(study, tmp_path / "out"),
        lambda: so.power(SMALL, claim="slope[alex] > 0"),
    ]
    for attempt in attempts:
        with pytest.raises(so.InputError, match=valid):
            attempt()
    assert [path.name for path in tmp_path.iterdir()] == ["s.yaml"]


@pytest.mark.parametrize(
    ("scenario", "text", "reason"),
    [
        ("label_blind", "slope[self] > 0", "gates_failed"),
        ("other_gain", "difference > 0", "rivals_open"),
        ("self_gain", "difference within 0.25", "rivals_open"),
        ("flattery", "difference > 0", "rivals_open"),
    ],
)
def test_a_failed_gate_or_an_open_rival_leaves_a_claim_undecided(scenario, text, reason):
    finding = judging(simulated(scenario, run_sd=0.1))(text)
    assert (finding.estimate.outcome, finding.outcome, finding.reasons[-1].code) == ("held", "undecided", reason)


@pytest.mark.parametrize(
    ("scenario", "rival"), [("other_gain", "measurement"), ("flattery", "measurement"), ("any_ai", "any_ai")]
)
def test_a_claim_is_weighed_against_the_rivals_even_where_the_verdict_asserts_nothing(scenario, rival):
    one_seed = keeping(simulated(scenario, WITH_AI, run_sd=0.1), "role == 'base' or seed == '0'")
    assert Fitted(one_seed, load_study({}), quick=True).primary.decision().verdict == "inconclusive"
    test = judging(one_seed)
    assert (
        test("difference > 0").estimate.outcome == "held"
        and rival in test("difference > 0").reasons[0].values["rivals"]
    )
    assert test("slope[self] > 0").outcome == "held" or scenario == "flattery"
    assert test("slope[self] > 0 in every seed").reasons[0].code == "needs_two_seeds"


def test_one_claim_written_in_two_ways_has_one_outcome():
    test = judging(simulated(self_drift=0.3))
    for one, other in [
        ("slope[self] > 0.3", "slope[self] - 0.3 > 0"),
        ("k_info[toward_sure, 1] < 9", "9 > k_info[1.0, toward_sure]"),
    ]:
        assert (test(one).outcome, test(one).probability) == (test(other).outcome, test(other).probability)


def test_every_regime_is_simulated_and_one_is_compared_with_another():
    trials = load_trials(so.simulate("self_specific", study=SMALL | ALL_REGIMES, assume={"other_regimes": 0.15}))
    assert trials["adapters"].groupby(["regime", "role"]).size()["contagion"].to_dict() == {
        "contagion": 16,
        "control": 4,
    }
    assert list(unlike_the_design(trials, load_study(SMALL | ALL_REGIMES))) == []
    fewer = keeping(trials, "regime != 'contagion' and dose != 0.25")
    assert len(list(unlike_the_design(fewer, load_study(SMALL | ALL_REGIMES)))) == 5
    test = judging(trials, **ALL_REGIMES)
    gap, one, other = (
        test(f"{text} > 0").estimate
        for text in ("difference[supervised] - difference[steering]", "difference", "difference[steering, typical]")
    )
    assert test("slope[morgan] > 0").reasons[0].code == "not_in_the_data"
    assert gap.lower > 0 and gap.mean == pytest.approx(one.mean - other.mean)
    assert gap.sd == pytest.approx(np.hypot(one.sd, other.sd), rel=0.05)


def test_power_plans_for_a_claim():
    size = {"seeds": [2], "doses": [3], "pairs": [8], "replications": 2, "jobs": 1}
    plan = so.power(SMALL | {"claims": CLAIMS}, claim="shared", **size)
    assert (
        plan.table[["power", "held", "failed"]].to_numpy().tolist() == [[0, 0, 1]] and "> 0.7' holding" in plan.sentence
    )


@pytest.mark.every_stack
def test_arviz_works_on_the_posterior_and_on_its_file(results, folder):
    import arviz as az

    tree = results.posterior
    assert (
        isinstance(tree, xr.DataTree)
        and "/prior" in tree.groups
        and tree["posterior"].to_dataset().sizes["draw"] == 1000
    )
    assert list(tree["log_likelihood"]["adapter"]) == [each.adapter for each in results.record.adapters[1:]]
    assert tree.sel(chain=1, draw=5)["posterior"]["difference"].size == 1
    slopes = tree["posterior"]["slope"]
    gap = slopes.sel(addressee="self") - slopes.sel(addressee="typical")
    assert float(xr.corr(gap, tree["posterior"]["difference"])) > 0.97
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of Pareto k, which is high with 18 adapters
        for each in (tree, az.from_netcdf(folder / "out" / "posterior.nc")):
            assert float(az.summary(each).loc["difference", "mean"]) == pytest.approx(results.difference.mean, abs=0.01)
            assert az.loo(each, pointwise=True).pareto_k.size == 18
            plot = partial(az.plot_ppc, num_pp_samples=5) if hasattr(az, "plot_ppc") else az.plot_ppc_dist
            assert plot(each) is not None


def test_the_model_is_the_headlines_own_with_its_names(results):
    model = results.model()
    assert model.coords["pair"] == tuple(results.posterior["posterior"]["pair"].values)
    observed = results.posterior["observed_data"]["D"].to_numpy()
    assert model.rvs_to_values[model["D"]].data.tolist() == observed.ravel().tolist()


@pytest.mark.parametrize("rule", [{"seed": 1}, {"arm": "toward_sure"}, {"adapter": "control-seed0-share0.8"}])
def test_leaving_out_is_having_never_collected(rule):
    ((kind, name),) = rule.items()
    left = without(simulated(), [LeftOut(**rule, reason="x")])
    assert left.content_hash() == keeping(simulated(), f"{kind} != '{name}'").content_hash()


def test_what_is_left_out_is_printed_with_its_reason_and_the_whole_result(results):
    trials = simulated()
    found = so.analyze(to_tree(trials), leave_out=[{"pair": "pair1", "reason": "It has a typo"}])
    fewer = edited(trials, ratings=lambda table: table[table["pair"] != "pair1"])
    assert found.difference.mean == pytest.approx(least_squares_difference(fewer), abs=0.01)
    assert found.record.left_out.difference.mean == pytest.approx(results.difference.mean)
    assert "pair pair1 (It has a typo). With nothing left out, the verdict is self-specific" in repr(found)
    assert found.summary["provenance"]["trials_hash"] == trials.content_hash() and found.record.counts.pairs == 7
    refusals = {
        "no seed '7' to leave out. The valid ones are: 0, 1": [{"seed": 7, "reason": "x"}],
        "no adapter 'base'": [{"adapter": "base", "reason": "x"}],
        "reason": [{"seed": 0, "reason": " "}],
        "every treated adapter": [{"seed": seed, "reason": "x"} for seed in (0, 1)],
    }
    for message, rules in refusals.items():
        with pytest.raises(so.InputError, match=message):
            so.analyze(to_tree(trials), leave_out=rules)


def test_the_multiverse_names_the_choice_that_moves_the_reading(monkeypatch):
    monkeypatch.setattr(multiverse, "MOST_SPECIFICATIONS", 10)
    trials = simulated("any_ai", WITH_AI, run_sd=0.1)
    found = multiverse.multiverse(trials, load_study({}), prepared(trials)[0])
    assert (found.possible, len(found.specifications)) == (2 * 3 * 2 * 3 * 4, 10)
    assert found.specifications[0].difference.mean == pytest.approx(least_squares_difference(trials), abs=0.01)
    moved = [(row.choice, row.option, row.alone) for row in found.influence if row.alone != "self_specific"]
    assert moved == [("comparator", "other_ai", "concept")] and found.influence[0].shift < -0.4


def test_the_bayes_factor_is_the_ratio_of_the_two_marginal_likelihoods():
    fits = prepared(simulated("concept", self_slope=0.6))[0]
    rows = bayes_factors(fits)
    assert [row.prior_sd for row in rows] == [0.25, 0.5, 1, 2, 4] and all(np.diff([row.value for row in rows]) > 0)
    # Under the widest prior, the posterior is all but the likelihood.
    wide = load_study({"analysis": {"priors": {"slope": 100}}}).analysis
    likelihood = type(fits)(fits.panel, wide, integrated=True, quick_draws=20_000)
    draws = likelihood.of_table(fits.panel.content("self") - fits.panel.content("typical")).headline_draws.ravel()
    inside, weights = np.abs(draws) <= 0.25, stats.norm.pdf(draws)

    def given(tau):
        return stats.halfnorm.pdf(tau, scale=0.25) * (2 * stats.norm.cdf(0.25, scale=np.sqrt(1 + tau**2 / 2)) - 1)

    before = integrate.quad(given, 0, 3)[0]
    assert rows[2].prior_probability == pytest.approx(before, rel=1e-3)
    assert rows[2].value == pytest.approx(
        weights[inside].sum() / before / (weights[~inside].sum() / (1 - before)), rel=0.1
    )
