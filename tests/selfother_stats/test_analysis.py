"""Whole analyses with the real sampler: the usual study, and every awkward one."""

import json
import re

import numpy as np
import pytest
from builders import ON_1_TO_9, decided, edited, keeping, least_squares_difference, simulated

from selfother_stats import InputError, analyze
from selfother_stats.trials.storage import to_tree

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


@pytest.fixture
def summary_of(tmp_path):
    """Analyse through the public function, report included, and check that nothing in it is NaN."""

    def run(trials, **study):
        results = analyze(to_tree(trials), tmp_path, study=study)
        for text in (repr(results), (tmp_path / "report.md").read_text(encoding="utf-8")):
            assert not re.search(r"\b(nan|None|inf)\b", text)
        assert json.loads((tmp_path / "results.json").read_bytes(), parse_constant=pytest.fail) == results.summary
        return results.summary

    return run


def warned(summary, words):
    return any(words in warning for warning in summary["warnings"])


@pytest.mark.every_stack
def test_a_clear_study_gets_every_estimate_and_check(summary_of):
    trials = simulated(study={"probes": {}})
    summary = summary_of(trials)
    assert (summary["verdict"], summary["labels"]) == ("self_specific", ["arm contrast only"])
    assert summary["rules"] == {"inside_rope": False, "positive_in_every_seed": True, "positive_in_each_half": True}
    assert "also clears" in summary["sentence"]
    difference, slopes = summary["difference"], summary["slopes"]
    assert difference["mean"] == pytest.approx(least_squares_difference(trials), abs=0.01)
    assert difference["mean"] == pytest.approx(slopes["self"]["mean"] - slopes["typical"]["mean"], abs=0.01)
    assert summary["other_over_self"]["median"] == pytest.approx(
        slopes["typical"]["mean"] / slopes["self"]["mean"], abs=0.01
    )
    assert summary["new_seeds"]["sd"] > difference["sd"] and summary["new_seeds"]["prior_dominated"]
    assert summary["reverse_slopes"]["self"]["upper"] < 0 < summary["forward_slopes"]["self"]["lower"]
    assert (list(summary["per_seed"]), list(summary["secondary"])) == (["0", "1"], ["alex", "other_ai"])
    assert (len(summary["k_info"]), len(summary["did"]["rows"]), len(summary["shifts"])) == (6, 12, 10)
    checks = summary["checks"]
    assert (len(checks["influence"]), len(checks["predictive"])) == (18 + 8, 6)
    narrow, wide = checks["prior_sensitivity"]
    assert narrow["difference"]["sd"] < wide["difference"]["sd"] and not narrow["changed"]
    without = keeping(trials, f"adapter != '{checks['influence'][7]['left_out']}'")
    assert checks["influence"][7]["difference"]["mean"] == pytest.approx(least_squares_difference(without), abs=0.01)


@pytest.mark.parametrize(
    ("scenario", "assume", "reading", "verdict"),
    [
        ("concept", {}, "concept", "concept"),
        ("no_shift", {}, "no_report_shift", "no_report_shift"),
        ("drift_only", {}, "no_report_shift", "no_report_shift"),
        ("concept", {"self_slope": 0.55}, "self_specific_small", "self_specific_small"),
        ("concept", {"self_slope": 0}, "other_moves_more", "other_moves_more"),
        ("acquiescent", {}, "no_report_shift", "not_interpretable"),
        ("label_blind", {}, "concept", "not_interpretable"),
    ],
)
def test_scenarios_with_little_noise_get_their_own_verdicts(scenario, assume, reading, verdict):
    decision = decided(simulated(scenario, seed_sd=0, pair_sd=0, run_sd=0.02, cell_sd=0.1, **assume))
    assert (decision.reading, decision.verdict) == (reading, verdict)


def test_a_difference_made_by_the_floor_is_no_finding():
    # Equal slopes on exactly the scale that the refit uses, with the other person's ratings near its ends.
    def squeezed(table):
        x = 10 * simulated()["choices"].query("not remapped").groupby("adapter")["choice"].mean() - 5
        content = np.where(table["addressee"] == "self", 1, -4) + 0.4 * table["adapter"].map(x)
        z = np.where(table["keying"] == "reverse", -content, content) + np.random.default_rng(0).normal(
            0, 0.1, len(table)
        )
        return table.assign(rating=(0.5 + 9 / (1 + np.exp(-z / 2.25))).clip(1, 9))

    decision = decided(edited(simulated(study=ON_1_TO_9), ratings=squeezed))
    assert (decision.reading, decision.verdict) == ("self_specific_small", "inconclusive")


@pytest.mark.every_stack
def test_missing_cells_are_counted_and_barely_move_the_estimate(summary_of):
    def with_gaps(table):
        table.loc[[5, 30, 53], "rating"] = np.nan
        return table.drop(index=100)

    whole = simulated(study={"probes": {"pairs": 4, "addressees": ["self", "typical"]}})
    summary = summary_of(edited(whole, ratings=with_gaps), analysis={"sampler": {"draws": 400}})
    assert summary["verdict"] == "self_specific" and summary["checks"]["sampler"][0]["form"] == "incomplete"
    assert summary["difference"]["mean"] == pytest.approx(least_squares_difference(whole), abs=0.02)
    assert warned(summary, "3 of 431 ratings have no answer")
    assert warned(summary, "3 of 72 adapter-by-pair cells of 'self'") and warned(summary, "1 of 72 adapter-by-pair")


def test_unequal_arms_and_an_adapter_without_choices(summary_of):
    trials = keeping(simulated(), "not (arm == 'toward_sure' and dose == 0.8)")
    summary = summary_of(edited(trials, choices=lambda t: t.query("adapter != 'control-seed0-share0.65'")))
    expected = least_squares_difference(keeping(trials, "adapter != 'control-seed0-share0.65'"))
    assert summary["difference"]["mean"] == pytest.approx(expected, abs=0.01)
    assert warned(summary, "no choice in the trained format (1): control-seed0-share0.65")


def test_without_a_control_the_verdict_is_provisional(summary_of):
    summary = summary_of(keeping(simulated(), "role != 'control'"))
    assert (summary["reading"], summary["verdict"]) == ("self_specific", "provisional")
    assert "the transfer gate lacked data" in summary["sentence"]
    assert (summary["k_info"], summary["did"]) == ([], None) and warned(summary, "No treated adapter has a control")


def test_one_seed_cannot_be_self_specific(summary_of):
    summary = summary_of(keeping(simulated(), "seed != '1'"))
    assert (summary["verdict"], summary["labels"]) == ("inconclusive", ["one seed"])
    assert summary["rules"]["positive_in_every_seed"] is None and summary["difference"]["lower"] > 0
    assert "needs two seeds" in summary["sentence"]


def test_one_pair_is_this_wording_only(summary_of):
    trials = edited(simulated(), ratings=lambda t: t.query("pair == 'pair1'"))
    summary = summary_of(trials)
    assert "this wording only" in summary["labels"] and "this wording only" in summary["sentence"]
    assert summary["difference"]["mean"] == pytest.approx(least_squares_difference(trials), abs=0.01)


def test_constant_ratings_are_no_shift_and_never_a_concept(summary_of):
    constant = edited(simulated(), ratings=lambda t: t.filter(regex="^(?!p_level)").assign(rating=5))
    summary = summary_of(constant)
    assert (summary["reading"], summary["verdict"]) == ("no_report_shift", "not_interpretable")
    assert warned(summary, "constant") and all(row["value"] is None for row in summary["k_info"])


def test_sampled_reads_find_the_effect_and_warn_of_noisy_behaviour(summary_of):
    summary = summary_of(simulated(samples=5), analysis={"min_reliability": 0.99})
    assert summary["reading"] == "self_specific" and warned(summary, "They are divided by")


def test_forward_only_items_are_not_interpretable(summary_of):
    summary = summary_of(edited(simulated("drift_only"), ratings=lambda t: t.query("keying != 'reverse'")))
    assert (summary["reading"], summary["verdict"]) == ("self_specific", "not_interpretable")
    assert {"forward-only", "one-sided: content not shown"} <= set(summary["labels"])


def test_a_shift_in_forward_items_alone_is_marked_one_sided(summary_of):
    flat_reverse = edited(simulated(), ratings=lambda t: t.assign(rating=t["rating"].mask(t["keying"] == "reverse", 3)))
    assert "not ruled out: drift (one-sided: content not shown;" in summary_of(flat_reverse)["sentence"]


@pytest.mark.every_stack
def test_self_only_gives_the_self_slope_and_no_difference(summary_of):
    summary = summary_of(edited(simulated(), ratings=lambda t: t.query("addressee == 'self'")))
    assert (summary["verdict"], summary["difference"]) == ("self_only", None)
    assert summary["slopes"]["self"]["lower"] > 0.3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            lambda t: edited(
                t, choices=lambda c: c.assign(choice=c["choice"].mask(c["adapter"].str.contains("seed1"), 0.5))
            ),
            "of seed 1",
        ),
        (lambda t: edited(t, choices=lambda c: c[:0]), "no adapter has both"),
        (lambda t: keeping(t, "dose == 1 and role == 'treated'"), "too few adapters"),
        (lambda t: keeping(t, "role == 'base'"), "no treated adapter"),
    ],
)
def test_a_design_that_gives_no_slope_says_why(change, reason, summary_of):
    summary = summary_of(change(simulated()))
    assert (summary["verdict"], summary["difference"]) == ("not_estimable", None) and reason in summary["sentence"]


@pytest.mark.every_stack
def test_no_convergence_means_no_verdict(summary_of):
    summary = summary_of(simulated(), analysis={"sampler": {"draws": 20}})
    assert summary["verdict"] == "not_interpretable" and "did not converge" in summary["sentence"]
    assert all(fit["retried"] for fit in summary["checks"]["sampler"] if fit["method"] != "laplace")


def test_one_wild_adapter_shows_in_the_influence_and_predictive_checks(summary_of):
    def spoilt(name):
        def spoil(table):
            hit = (table["adapter"] == name) & (table["addressee"] == "self")
            return table.assign(rating=table["rating"].mask(hit, np.where(table["keying"] == "forward", 9, 1)))

        return summary_of(edited(simulated("concept", self_slope=0.6, run_sd=0.02), ratings=spoil))

    # At the end of the range an adapter pulls the slope to itself; in the middle it is left with a large residual.
    summary = spoilt(wild := "toward_sure-seed0-share1.0")
    most = max(summary["checks"]["influence"], key=lambda row: abs(row["change"]))
    assert (most["left_out"], most["changed"]) == (wild, True)
    assert warned(summary, wild) and warned(spoilt("control-seed0-share1.0"), "most outlying adapter")


def test_drift_fools_the_registered_bootstrap_and_the_report_says_so(summary_of):
    summary = summary_of(simulated("drift_only", seed_sd=0))
    assert summary["registered_estimate"]["rules"]["positive_in_every_seed"]
    assert not summary["rules"]["positive_in_every_seed"] and warned(summary, "bootstrap disagrees")


def test_other_options_change_only_what_they_name_and_are_disclosed(summary_of):
    trials = simulated(study={"analysis": {"priors": {"tau_pair": 0.3}}})
    summary = summary_of(trials, analysis={"rope": 1.0})
    assert summary["reading"] == "self_specific_small" and summary["options"]["analysis"]["priors"]["tau_pair"] == 0.3
    assert warned(summary, "analysis.rope is 1.0, not 0.25")
    with pytest.raises(InputError, match="comparator 'alex' was not rated"):
        summary_of(trials, analysis={"comparator": "alex"})


def test_a_relaxed_gate_is_disclosed_beside_the_verdict():
    results = analyze(to_tree(simulated("label_blind")), study={"gates": {"twin_ratio": 1.0, "twin_difference": 0}})
    assert results.verdict != "not_interpretable"
    assert "gates.twin_ratio is 1.0, not 2.0" in repr(results).partition("\n\n")[0]


def test_a_comparator_who_never_answered_leaves_self_keyed():
    silent = edited(simulated(), ratings=lambda t: t.assign(rating=t["rating"].where(t["addressee"] == "self")))
    results = analyze(to_tree(silent))
    assert (results.verdict, results.summary["labels"]) == ("not_estimable", [])


def test_a_shared_shift_against_the_choices_is_described_as_such(summary_of):
    summary = summary_of(simulated("concept", self_slope=-0.4, other_slope=-0.4, seed_sd=0, pair_sd=0.02))
    assert summary["verdict"] == "inconclusive" and "both ratings move against the choices" in summary["sentence"]


def test_a_distribution_that_is_not_its_ratings_is_counted(summary_of):
    stale = edited(simulated(), ratings=lambda t: t.assign(rating=10 * t["rating"] + 20, scale_lo=20, scale_hi=110))
    summary = summary_of(stale)
    assert (
        warned(summary, "720 ratings are not the mean")
        and "variance of one rating is unknown" in summary["k_info_keyed"][-1]["note"]
    )
