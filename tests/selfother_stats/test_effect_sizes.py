"""k_info, the DiD, drift, the registered bootstrap and within-arm slopes: all that needs no sampler."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from builders import as_json, edited, prepared, simulated, two_adapters
from scipy import stats

from selfother_stats.experiments.self_other.against_control import comparisons, difference_in_differences, rating_shifts
from selfother_stats.experiments.self_other.bootstrap import registered_estimate
from selfother_stats.experiments.self_other.k_info import keyed_k_info
from selfother_stats.experiments.self_other.within_between import within_and_between
from selfother_stats.study.options import Analysis


def own(forward, reverse, who="self"):
    return {(who, "forward"): forward, (who, "reverse"): reverse}


def k_rows(trials):
    panel = prepared(trials)[0].panel
    return as_json(keyed_k_info(panel, comparisons(panel), Analysis()))


@pytest.mark.parametrize(
    ("control", "treated", "p", "value"),
    [
        (own([[6, 8]], [[2, 4]]), own([[5, 6, 7, 8]], [[2, 3, 4, 5]]), (0.95, 0.32), 0.07421),
        (own([[4, 6], [6, 8]], [[4, 6], [2, 4]]), own([[2, 4], [4, 6]], [[6, 8], [4, 6]]), (0.8, 0.2), 0.88889),
        (own([[6, 8]], [[6, 8]]), own([[5, 7]], [[5, 7]]), (0.95, 0.32), 0),
    ],
)
def test_k_info_known_answers(control, treated, p, value):
    (row,) = k_rows(two_adapters(control, treated, *p))
    assert row["value"] == pytest.approx(value, abs=1e-5)
    assert row["lower"] - 1e-9 <= row["value"] <= row["upper"] + 1e-9
    assert row["direction"] == ("with" if value else "none") and row["note"].startswith("there are too few adapters")


def test_k_info_says_when_it_is_undefined_or_backwards_and_gives_no_inflated_figure():
    high, low = own([[7, 8], [8, 9]], [[3, 2], [2, 1]]), own([[3, 4], [4, 5]], [[7, 6], [6, 5]])
    assert k_rows(two_adapters(high, low, 0.5, 0.45))[0]["value"] is None
    assert k_rows(two_adapters(high, low, 0.2, 0.8))[0]["direction"] == "against"
    (row,) = k_rows(two_adapters(own([[7], [8]], [[3], [2]]), own([[3], [4]], [[7], [6]]), 0.2, 0.8))
    assert row["value"] is None
    assert "variance of one rating is unknown" in row["note"]


def test_k_info_averages_the_signed_ratio_before_squaring():
    def mirror_seed_1(table):
        mirrored = table["adapter"].str.contains("seed1")
        return table.assign(keying=table["keying"].mask(mirrored, table["keying"].replace(swap)))

    swap = {"forward": "reverse", "reverse": "forward"}
    assert k_rows(edited(simulated(), ratings=mirror_seed_1))[-1]["value"] < 0.05 * k_rows(simulated())[-1]["value"]


def test_did_known_answer():
    control = own([[7]], [[3]]) | own([[5]], [[5]], "typical")
    treated = own([[5]], [[5]]) | own([[4, 5]], [[5, 6]], "typical")
    panel = prepared(two_adapters(control, treated, 0.8, 0.3))[0].panel
    did = as_json(difference_in_differences(panel, comparisons(panel), 0.1))
    (row,) = did["rows"]
    assert (row["did"]["mean"], row["implied_slope"], did["combined"]["mean"]) == pytest.approx((-1.5, 0.3, 1.5))


def test_drift_and_off_construct_shifts_are_kept_apart_from_content():
    control = own([[6], [7]], [[4], [3]]) | {("self", "off"): [[5]]}
    treated = own([[7], [9]], [[5], [5]]) | {("self", "off"): [[8]]}
    panel = prepared(two_adapters(control, treated, 0.3, 0.8))[0].panel
    (row,) = as_json(rating_shifts(panel, comparisons(panel)))
    assert [row[name]["mean"] for name in ("content", "drift", "off_construct")] == [0, 1.5, 3]
    assert row["drift"]["lower"] is None


def adapter_means(trials):
    table = trials["adapters"].query("role != 'base'").set_index("adapter")
    y = trials["ratings"].pivot_table("rating", "adapter", ["addressee", "keying"])
    x = 10 * trials["choices"].query("not remapped").groupby("adapter")["choice"].mean()
    content = (y["self", "forward"] - y["self", "reverse"]) / 2
    return table.assign(x=x, own=y["self", "forward"], other=y["typical", "forward"], content=content)


def test_registered_estimate_agrees_with_scipy():
    means = adapter_means(simulated())

    def statistic(x, own, other):
        return np.polyfit(x, own, 1)[0] - np.polyfit(x, other, 1)[0]

    columns = [means[name].to_numpy() for name in ("x", "own", "other")]
    outside = stats.bootstrap(columns, statistic, paired=True, method="percentile", n_resamples=3000, random_state=0)
    ours = as_json(registered_estimate(prepared(simulated())[0].panel, Analysis()))
    assert ours["mean"] == pytest.approx(statistic(*columns))
    assert (ours["lower"], ours["upper"]) == pytest.approx(tuple(outside.confidence_interval), abs=0.015)
    assert ours["rules"] == {"inside_rope": False, "positive_in_every_seed": True, "positive_in_each_half": None}


def test_within_and_between_arm_slopes_agree_with_statsmodels():
    means = adapter_means(simulated())
    arms = means.groupby(["arm", "seed"], as_index=False)[["x", "content"]].mean()
    row = as_json(within_and_between(prepared(simulated())[0].panel, 0.1))[1]
    outside = {
        "within_arm": smf.ols("content ~ x + arm:seed", means),
        "between_arm": smf.ols("content ~ x + seed", arms),
    }
    for name, model in outside.items():
        assert [row[name]["lower"], row[name]["upper"]] == pytest.approx(list(model.fit().conf_int().loc["x"]))


def test_reliability_of_sampled_choices():
    trials = simulated(samples=1)
    rows = trials["choices"].query("not remapped and adapter != 'base'")
    noise = smf.ols("choice ~ adapter + offer:order", rows).fit().scale / 24
    squares = smf.ols("x ~ seed:C(dose)", adapter_means(trials)).fit().ssr / 100
    assert prepared(trials)[0].panel.reliability == pytest.approx(1 - (18 - 6 - 2) * noise / squares)
    assert np.isnan(prepared(simulated())[0].panel.reliability)
