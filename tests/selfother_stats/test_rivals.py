"""Each misleading truth is met by its own check, and honest ones are left alone."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from builders import SMALL, edited, keeping, least_squares_difference, prepared, simulated

from selfother_stats import analyze, pool, redraw, simulate
from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other import support
from selfother_stats.experiments.self_other.adapter_means import by_seed, regression
from selfother_stats.experiments.self_other.cautions import outlying_adapter
from selfother_stats.experiments.self_other.decision import decide
from selfother_stats.experiments.self_other.fits import Response
from selfother_stats.experiments.self_other.rules import CLAIMS, SELF_SPECIFIC
from selfother_stats.experiments.self_other.verdicts import followed
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.designs import target_verdicts
from selfother_stats.trials.storage import to_tree

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
QUIET = {"seed_sd": 0, "pair_sd": 0.01, "run_sd": 0.04, "cell_sd": 0.08, "drift_sd": 0.04}
EVERYONE = {"probes": {}}


def quickly(trials):
    fits, gates = prepared(trials)
    return decide(fits.quick, gates, "typical")


def statuses(decision, status):
    return {each.name for each in decision.rivals if each.status == status}


@pytest.mark.parametrize(
    ("scenario", "readings", "rival"),
    [
        ("any_ai", SELF_SPECIFIC, "any_ai"),
        ("addressee_ignored", ["concept"], "addressee_ignored"),
        ("seeds_cancel", ["concept"], "cancelling"),
        ("arms_cancel", ["concept"], "cancelling"),
    ],
)
def test_a_rival_that_is_at_work_is_named_and_the_verdict_withheld(scenario, readings, rival):
    decision = quickly(simulated(scenario, study=EVERYONE, **QUIET))
    assert decision.reading in readings and decision.reading not in target_verdicts(assumptions_for(scenario, {}))
    assert rival in statuses(decision, "not_ruled_out")
    assert decision.verdict == "rival_open"


@pytest.mark.parametrize(
    ("scenario", "verdict"), [("self_specific",) * 2, ("concept",) * 2, ("no_shift", "no_report_shift")]
)
def test_an_honest_truth_keeps_its_verdict(scenario, verdict):
    decision = quickly(simulated(scenario, study=EVERYONE, **QUIET))
    assert decision.verdict == verdict
    assert "one_adapter" in statuses(decision, "ruled_out")


@pytest.mark.parametrize(
    ("scenario", "assume", "reading", "reason"),
    [
        ("other_falls", QUIET, "self_specific", "no_own_rise"),
        ("no_shift", QUIET | {"self_slope": -0.5}, "other_moves_more", "no_own_rise"),
        ("small_slopes", QUIET | {"other_slope": 0.09, "seed_split": 0.06}, "concept", "not_mostly_shared"),
    ],
)
def test_a_reading_that_says_more_than_the_slopes_show_is_inconclusive(scenario, assume, reading, reason):
    decision = quickly(simulated(scenario, **assume))
    assert (decision.reading, decision.verdict, decision.reasons[0].code) == (reading, "inconclusive", reason)


def test_drift_in_forward_items_alone_is_no_self_knowledge():
    drifting, still = simulated("concept", **QUIET, self_drift=0.8), simulated("concept", **QUIET)
    forward = still["ratings"]["keying"] == "forward"
    decision = quickly(edited(still, ratings=lambda t: t.mask(forward, drifting["ratings"], axis=0)))
    assert decision.reading in SELF_SPECIFIC and "drift" in statuses(decision, "not_ruled_out")


def test_drift_that_other_traits_do_not_share_is_no_self_knowledge():
    drifting, still = simulated("drift_only", **QUIET), simulated("no_shift", **QUIET)
    off = still["ratings"]["keying"] == "off"
    assert (
        quickly(edited(drifting, ratings=lambda t: t.mask(off, still["ratings"], axis=0))).verdict not in SELF_SPECIFIC
    )


def test_ratings_that_nothing_moves_cannot_show_that_training_does_not():
    decision = quickly(simulated("no_shift", **QUIET, anchored_shift=0))
    assert (decision.verdict, statuses(decision, "not_ruled_out")) == ("rival_open", {"unresponsive"})


@pytest.mark.parametrize(("share", "word"), [(0, "choices"), (1, "training")])
def test_only_ratings_that_follow_behaviour_within_an_arm_and_dose_are_said_to(share, word):
    decision = quickly(simulated("label_following", **QUIET, label_following=share, behaviour_sd=0.7))
    assert (decision.verdict, followed(decision.supported, decision.rivals)) == ("self_specific", word)


def test_an_outlier_is_named_with_the_fit_without_it_whatever_the_reading():
    trials = simulated("outlier")
    (notice,) = outlying_adapter(prepared(trials)[0])
    assert quickly(trials).verdict not in CLAIMS and notice.values["adapter"] == "toward_sure-seed0-share1.0"
    without = least_squares_difference(keeping(trials, "adapter != 'toward_sure-seed0-share1.0'"))
    assert notice.values["difference"]["mean"] == pytest.approx(without, abs=0.02)
    assert not outlying_adapter(prepared(simulated("concept", run_sd=0))[0])


def test_least_squares_on_adapter_means_agrees_with_statsmodels():
    panel = prepared(simulated("outlier"))[0].panel
    ours = regression(panel, panel.content("self"), by_seed(panel))
    rows = panel.adapters.assign(x=panel.x, y=panel.content("self").mean(axis=1))
    outside = smf.ols("y ~ 0 + block + seed:x", rows).fit()
    assert ours.studentised(0.01) == pytest.approx(outside.get_influence().resid_studentized_external)
    gap = ours.estimate(np.array([1, -1]))
    assert [gap.lower, gap.upper] == pytest.approx(outside.t_test([0] * 6 + [1, -1]).conf_int()[0])


def test_the_probability_of_a_reading_is_that_of_its_weakest_part():
    def known(difference, own, other):
        made = {
            name: Estimate(mean=mean, sd=0.1, lower=mean - 0.196, upper=mean + 0.196)
            for name, mean in zip(support.QUANTITIES, (difference, own, other), strict=True)
        }
        return support.Estimates(made.get, lambda *_: [made["difference"], made["self"]], {})

    assert support.probability("self_specific", known(0.3, 0.1, 0), 0.25) == pytest.approx(0.8413, abs=1e-4)
    assert support.probability("other_moves_more", known(-0.2, -0.3, 0), 0.25) == pytest.approx(0.8413, abs=1e-4)
    assert support.probability("concept", known(0.15, 0.5, 0.4), 0.25) == pytest.approx(0.8413, abs=1e-4)
    assert support.probability("concept", known(0.15, 0.5, 0.2), 0.25, True) == pytest.approx(0.9772, abs=1e-4)
    assert support.probability("no_report_shift", known(0, 0, -0.25), 0.25) == pytest.approx(0.5, abs=1e-4)


def test_checkpoints_of_one_run_count_for_less_than_separate_runs():
    trials = simulated(study={"design": {"dose_kind": "steps", "doses": [16, 32, 64]}}, run_sd=0.5)
    fits, apart = prepared(trials)[0], prepared(edited(trials, adapters=lambda t: t.assign(run="")))[0]
    assert fits.panel.run_correlation[0, :4].tolist() == [0.25, 0.25, 0.25, 0] and apart.panel.run_correlation is None
    together, alone = (each.quick[Response("typical", "difference")].headline.sd for each in (fits, apart))
    assert together > 1.1 * alone


def test_noise_in_sampled_choices_no_longer_shrinks_the_slope():
    study = {"offers": {"count": 6}, "design": {"seeds": list(range(25))}}
    trials = simulated(study=study, samples=2)
    truth, fits = trials.metadata.simulation["truth"]["difference"], prepared(trials)[0]
    assert least_squares_difference(trials) < 0.9 * truth
    assert fits.data(Response("typical", "difference")).least_squares_slope == pytest.approx(truth, rel=0.08)


@pytest.mark.slow
def test_the_report_has_the_table(tmp_path):
    results = analyze(to_tree(simulated("any_ai", study=EVERYONE, **QUIET)), tmp_path)
    assert results.verdict == "rival_open"
    assert "not ruled out: a belief about every AI" in results.summary["sentence"]
    table = pd.read_csv(tmp_path / "report-tables/rivals.csv", encoding="utf-8-sig")
    rows = table.set_index(table["Rival explanation"].str.partition(":")[0])
    assert rows["Status"][["A belief about every AI", "Drift"]].tolist() == ["NOT RULED OUT", "ruled out"]
    assert "What else could explain this?" in (tmp_path / "report.html").read_text("utf-8")


def test_old_results_keep_their_verdict_and_say_what_they_lack(tmp_path):
    old = Path(__file__).parents[1] / "data/format-1/pool"
    redraw(old, tmp_path)
    page = (tmp_path / "report.md").read_text("utf-8")
    assert (
        "made without the checks" in page and json.loads((old / "results.json").read_bytes())["sentence"][:40] in page
    )


def pooled(*scenarios, **assume):
    return pool([simulate(name, study=SMALL, seed=at, assume=QUIET | assume) for at, name in enumerate(scenarios)])


@pytest.mark.slow
def test_an_artefact_that_every_study_has_is_not_pooled_into_a_finding():
    found = pooled(*["other_gain"] * 4)
    assert found.reading == "self_specific"
    assert found.verdict in ("concept", "inconclusive")
    assert found.record.corrected.difference.mean == pytest.approx(0, abs=0.08)
    assert {each.outcome for each in found.record.findings} == {"undecided"}


def test_the_share_of_the_variance_that_is_due_to_the_wording():
    fits = [prepared(simulated(**QUIET | noise))[0].quick for noise in ({"pair_sd": 0.3}, {"run_sd": 0.6})]
    much, little = (each[Response("typical", "difference")].wording_share for each in fits)
    assert much > 0.9 and little < 0.1
