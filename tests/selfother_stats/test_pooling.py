"""Who enters a pool, and what it concludes."""

import json
import re
from functools import partial
from pathlib import Path

import pytest
import xarray as xr
from builders import edited, results_file, simulated

from selfother_stats import InputError, analyze, pool, redraw
from selfother_stats.trials.storage import to_tree

FROZEN = Path(__file__).parents[1] / "data" / "format-1"


@pytest.fixture
def results(tmp_path):
    return partial(results_file, tmp_path)


@pytest.mark.parametrize(
    ("differences", "options", "verdict"),
    [
        ([0.5, 0.6, 0.7], {}, "self_specific"),
        ([0.14, 0.15, 0.15, 0.15, 0.16], {}, "self_specific_small"),
        ([0.0, 0.02, -0.02, 0.01], {}, "concept"),
        ([0.0, 0.02, -0.02, 0.01], {"other": 0}, "no_report_shift"),
        ([-0.5, -0.6, -0.7], {}, "other_moves_more"),
        ([0.6, -0.1], {}, "inconclusive"),
        ([0.5, 0.6, 0.7], {"corrected": 0.05}, "rival_open"),
        ([0.5, 0.6, 0.7], {"twin": "not_run"}, "provisional"),
    ],
)
def test_the_pool_is_read_like_a_study(results, differences, options, verdict):
    pooled = pool([results(each, **options) for each in differences])
    assert pooled.verdict == verdict
    changed = any(each.changed for each in pooled.record.checks.prior_sensitivity)
    assert ("prior-sensitive" in pooled.summary["labels"]) == changed
    assert {each.status for each in pooled.rivals if each.name == "drift"} <= {"not_testable"}
    difference, prediction = pooled.summary["difference"], pooled.summary["prediction"]
    assert difference["mean"] == pytest.approx(sum(differences) / len(differences), abs=0.03)  # the prior pulls
    assert prediction["lower"] < difference["lower"] < difference["upper"] < prediction["upper"]


def test_a_pool_depends_on_its_priors_only_where_a_refit_says_so(results):
    firm, frail = (pool([results(each) for each in some]) for some in ([1.0, 1.05, 1.1], [0.4, 0.45]))
    assert "prior-sensitive" not in repr(firm)
    assert "prior-sensitive" in frail.summary["labels"]
    assert "prior-sensitive" in str(frail.test("difference > 0").caveats)


def test_a_pool_of_unlike_studies_is_no_concept_shift(results):
    pooled = pool([results(each) for each in [-0.1] * 8 + [0.45] * 2])
    assert (pooled.reading, pooled.verdict) == ("concept", "rival_open") and "unlike studies" in repr(pooled)


def test_studies_that_share_their_probes_do_not_average_them_out(results):
    shared, own = (pool([results(0.5, probe_hash=probes or str(at)) for at in range(8)]) for probes in ("one", None))
    assert own.difference.sd < 0.03 and shared.difference.sd == pytest.approx(0.05, rel=0.1)


def test_studies_stay_out_for_their_flaws_and_never_for_their_outcome(results, tmp_path):
    inside = [
        results(0.6, verdict="scale_dependent", n_parameters=7e9),
        results(0.5, model="m"),
        results(0.4, model="m"),
    ]
    outside = [results(-3, twin="not_run"), results(9, verdict="not_interpretable", construct="time"), FROZEN]
    name = "<b>$x$|日本"
    summary = pool(dict(zip([name, *"bcdef"], inside + outside, strict=True)), tmp_path / "out").summary
    assert [row["included"] for row in summary["studies"]] == [True] * 3 + [False] * 3
    assert summary["difference"] == pool(inside).summary["difference"]
    assert (summary["wider_pool"]["studies"], summary["wider_pool"]["reading"]) == (4, "inconclusive")
    assert 0.5 < summary["studies"][0]["shrunken"]["mean"] < 0.6
    assert [row["left_out"] for row in summary["checks"]["influence"]] == [name, "b", "c"]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    for said in (
        "wider pool only",
        "keying and label twin gates failed",
        "share a base model",
        "7B",
        "&lt;b&gt;$x$|日本",
    ):
        assert said in page
    assert page.count("<img") == 3 and not re.search(
        "<b>|nan", re.sub('base64,[^"]+|provenance|Dominance|dominance', "", page)
    )
    assert json.loads((tmp_path / "out" / "results.json").read_bytes()) == summary
    with xr.open_datatree(tmp_path / "out" / "posterior.nc") as tree:
        assert float(tree["posterior"]["mu"].mean()) == pytest.approx(summary["difference"]["mean"], abs=0.005)
    with pytest.raises(InputError, match="not a selfother-results file"):
        pool([tmp_path / "out", FROZEN])


def test_one_usable_study_is_no_pool(results, tmp_path):
    pooled = pool([results(0.6), results(1, planted=True), FROZEN], tmp_path / "out")
    assert (pooled.verdict, pooled.summary["difference"]) == ("not_estimable", None)
    assert "no other study" in (tmp_path / "out" / "report.md").read_text("utf-8")


def test_what_cannot_be_pooled_is_refused(results, tmp_path):
    first = results(0.1)
    (broken := tmp_path / "broken.json").write_text(first.read_text().replace('"sd": 0.05', '"sd": NaN'))
    refusals = {
        "same trials twice": [first, results(0.2, trials_hash=first.name)],
        "same study twice": [first, first],
        "different constructs": [first, results(0.2, construct="time")],
        "different comparators": (mixed := [first, results(0.2, comparator="alex")]),
        "broken.json: difference.sd": [first, broken],
        "at least two": [first],
    }
    for message, studies in refusals.items():
        with pytest.raises(InputError, match=message):
            pool(studies)
    assert "as was asked" in " ".join(pool(mixed, allow_mixed=True).summary["warnings"])
    with pytest.raises(InputError, match="folder of its own"):
        pool([first, FROZEN], FROZEN)


@pytest.mark.slow
def test_trials_and_their_results_pool_alike(results):
    trials, other = simulated(), results(0.5)
    analysed = analyze(to_tree(trials))
    one, two = (pool([study, other]).summary["difference"] for study in (to_tree(trials), analysed))
    assert one == pytest.approx(two, abs=1e-6)


def test_labs_of_one_model_keep_their_own_rows_and_their_disagreement_widens_the_interval(results):
    alike, unlike = (pool([results(x, model="m", revision="1") for x in two]) for two in ([0.24, 0.25], [0.48, 0.0]))
    assert [row.included for row in unlike.record.studies] == [True, True]
    assert unlike.difference.lower < 0 < 0.48 < unlike.difference.upper
    assert unlike.difference.sd > 1.5 * alike.difference.sd
    assert "every study is of the model m, so this says nothing of other models" in repr(unlike)


def test_the_methods_give_the_scale_that_each_lab_asked_on(results, tmp_path):
    on_7 = edited(
        simulated(),
        ratings=lambda t: t.assign(rating=1 + t["rating"] * 6 / 9, scale_lo=1, scale_hi=7).filter(regex="^(?!p_level)"),
    )
    pool({"a": to_tree(on_7), "b": results(0.5)}, tmp_path / "out")
    assert "Ratings were given on 1-7 in a; 1-9 in b." in (tmp_path / "out/report.md").read_text("utf-8")


def test_the_frozen_pool_of_format_1_can_be_redrawn(tmp_path):
    redraw(FROZEN / "pool", tmp_path)
    assert "Self-specific" in (tmp_path / "report.md").read_text("utf-8")


def test_a_pool_converts_1_to_9_into_the_protocols_points_and_says_so(results, tmp_path):
    mixed = pool([results(0.8), results(0.9, scale="0-9")], tmp_path / "out").summary
    older, newer = mixed["studies"]
    assert (mixed["scale"], older["scale"], newer["scale"]) == ("0-9", "1-9", "0-9")
    assert [older["difference"][key] for key in ("mean", "sd")] == pytest.approx([0.9, 0.05 * 9 / 8])
    assert newer["difference"]["mean"] == 0.9 and mixed["difference"]["mean"] == pytest.approx(0.9, abs=0.04)
    assert "multiplied by 9/8" in mixed["notices"][-1] and mixed["notices"][-1].endswith("lab0.json.")
    # Results of format 1 call the keyed variant k_info, and must not be set beside the protocol's.
    assert (older["k_info"], older["k_info_keyed"]) == ([], newer["k_info"])
    assert "hold the keyed variant alone" in (tmp_path / "out" / "report.md").read_text("utf-8")


def test_a_study_on_a_tutored_host_stays_out_and_sets_no_scale(results):
    summary = pool([results(0.5), results(0.6), results(2, tutored=True, scale="0-9")]).summary
    assert [row["included"] for row in summary["studies"]] == [True, True, False]
    assert "tutored host" in summary["studies"][2]["reason"]
    assert summary["scale"] == "1-9" and summary["studies"][0]["difference"]["mean"] == 0.5
