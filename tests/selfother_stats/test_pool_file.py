"""Pools from a pool file: moderators, regimes, rules, published estimates and registration."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from builders import estimate, results_file

import selfother_stats as so
from selfother_stats.pooling.pool_file import read_pool_file

pytestmark = pytest.mark.slow
SIZES = ["135M", "500M", "1.5B", "7B", "70B"]
RISE = np.interp(np.log10([135e6, 5e8, 1.5e9, 7e9, 7e10]), np.log10([135e6, 7e10]), [0.03, 0.6])
PAPER = {"difference": 0.5, "lower": 0.3, "upper": 0.7, "scale": "1-9", "source": "A paper"}


@pytest.fixture
def plan(tmp_path):
    """Writes a pool file. A study is its entry; one with a `difference` gets a results file, made of its other keys."""

    def write(*studies, **keys):
        listed = []
        for number, study in enumerate(map(dict, studies)):
            entry = {"label": f"lab {number}"} | {
                key: study.pop(key) for key in ("label", "columns", "published") if key in study
            }
            listed.append(entry | ({"path": results_file(tmp_path, **study).name} if study else {}))
        (path := tmp_path / "pool.yaml").write_text(yaml.safe_dump({"studies": listed, **keys}, sort_keys=False))
        return path

    return write


def rising(**more):
    return [{"difference": d, "columns": {"size": size}, **more} for d, size in zip(RISE, SIZES, strict=True)]


@pytest.mark.every_stack
def test_a_difference_that_rises_with_size_shows_its_trend_unasked(tmp_path):
    sizes = np.array([135e6, 5e8, 1.5e9, 7e9, 7e10])
    files = [results_file(tmp_path, d, n_parameters=size) for d, size in zip(RISE, sizes, strict=True)]
    pooled = so.pool(files, tmp_path / "out", at_size=["7B", 4e11], claims=["trend[size] > 0.05"])
    (trend,), line = pooled.record.trends, np.polyfit(np.log10(sizes), RISE, 1)
    assert trend.slope.mean == pytest.approx(line[0], abs=0.005) and "changes with size" in repr(pooled)
    assert [row.mean.mean for row in trend.at] == pytest.approx(np.polyval(line, np.log10([7e9, 4e11])), abs=0.01)
    assert [row.extrapolated for row in trend.at] == [False, True] and trend.tau.mean < pooled.record.tau.mean / 2
    assert (pooled.claims[0].outcome, pooled.claims[0].registered) == ("held", False)
    assert pooled.test("difference[size=7e9] > 0").estimate.lower == pytest.approx(trend.at[0].mean.lower)
    assert pooled.test("difference[size=70B] - difference[size=7B] > 0").estimate.sd == pytest.approx(trend.slope.sd)
    assert [row.mean.mean for row in pooled.record.cumulative] == pytest.approx(
        np.cumsum(RISE)[1:] / [2, 3, 4, 5], abs=0.01
    )
    assert {"trend-size", "cumulative"} <= set(so.figures(tmp_path / "out"))
    assert float(pooled.posterior["posterior"]["trend"].sel(column="size").mean()) == pytest.approx(trend.slope.mean)
    assert pooled.model().coords["study"] == tuple(file.name for file in files)


def test_any_column_moderates_as_a_number_or_as_groups(plan, tmp_path):
    labels = ["1.10", "no", "2026-13-45", "<b>", "e", "f"]
    studies = [
        {"label": label, "difference": 0.5 * (at > 2), "columns": {"lab": "ab"[at > 2], "rank": 8 * (at > 2)}}
        for at, label in enumerate(labels)
    ]
    del studies[0]["columns"]["rank"]
    file = plan(*studies, moderators=["lab", "rank"], claims={"b": "difference[lab=b] > difference[lab = a]"})
    file.write_text(file.read_text().replace("'", ""))
    pooled = so.pool(file, tmp_path / "out")
    lab, rank = pooled.record.trends
    assert [row.name for row in pooled.record.studies] == labels and rank.lacking == ["1.10"]
    assert [row.mean.mean for row in lab.at] == pytest.approx([0, 0.5], abs=0.01)
    assert rank.slope.mean == pytest.approx(0.5 / 8, abs=0.002) and pooled.claims[0].outcome == "held"
    assert "the groups are a, b" in str(pooled.test("difference[lab=c] > 0"))


def test_studies_of_one_base_model_count_for_less(plan):
    differences = [0.1, 0.12, 0.08, 0.1, 0.5, 0.52, 0.48, 0.5]
    apart, shared = (
        so.pool(
            plan(
                *(
                    {"difference": d, "model": model or str(at)}
                    for at, (d, model) in enumerate(zip(differences, models, strict=True))
                )
            )
        )
        for models in ([None] * 8, "aaaabbbb")
    )
    assert shared.difference.sd > 1.7 * apart.difference.sd and "which the pool allows for" in str(shared.warnings)


def test_models_of_one_family_count_for_less_again(plan):
    def pooled(families):
        rows = zip([0.1, 0.12, 0.08, 0.1, 0.5, 0.52, 0.48, 0.5], "aabbccdd", families, strict=True)
        return so.pool(plan(*({"difference": d, "model": m, "columns": {"family": f}} for d, m, f in rows)))

    assert pooled("xxxxyyyy").difference.sd > 1.25 * pooled("aabbccdd").difference.sd
    assert "nothing of other families" in repr(pooled("x" * 8))


def test_regimes_are_split_unless_asked(plan):
    studies = [{"difference": d, "regime": regime} for regime, d in [("dpo", 0.0), ("supervised", 0.6)] * 3]
    claims = ["difference[regime=supervised] > difference[regime=dpo]"]
    split, mixed = (so.pool(plan(*studies, claims=claims), allow_mixed=each) for each in (False, True))
    assert [split.difference.mean, split.record.regimes["dpo"].difference.mean] == pytest.approx([0.6, 0], abs=0.02)
    assert "This pool is of supervised, and dpo is kept apart" in repr(split)
    assert mixed.difference.mean == pytest.approx(0.3, abs=0.02) and mixed.record.trends[0].column == "regime"
    assert [each.claims[0].estimate.mean for each in (split, mixed)] == pytest.approx([0.6, 0.6], abs=0.02)
    gap, means = split.claims[0].estimate, (split.difference, split.record.regimes["dpo"].difference)
    assert gap.sd == pytest.approx(np.hypot(*(each.sd for each in means)), rel=0.1)
    assert "the groups are dpo, supervised" in str(split.test("difference[regime=DPO] > 0"))
    assert so.pool(plan(*studies, regime="dpo")).difference.mean == pytest.approx(0, abs=0.02)


def test_a_column_that_contradicts_the_studys_own_files_is_named(plan):
    assert "own files say, in: size of lab 0, size of lab 1." in repr(so.pool(plan(*rising(n_parameters=1e9)[:2])))


def test_a_rule_of_inclusion_leaves_studies_out_and_says_so(plan):
    pooled = so.pool(plan(*rising(), {"difference": 3}, include={"size": {"least": "1B", "most": 1e10}}))
    assert [row.included for row in pooled.record.studies] == [False, False, True, True, False, False]
    assert "its size is 135M, which" in repr(pooled) and "it has no size" in repr(pooled)


def test_a_published_estimate_joins_as_ungated(plan, tmp_path):
    studies = [{"difference": 0.5}, {"difference": 0.6}, {"published": PAPER}]
    apart, together = (so.pool(plan(*studies, ungated=each), tmp_path / each) for each in ("apart", "together"))
    assert (apart.record.wider_pool.studies, apart.record.studies[2].included) == (3, False)
    assert (together.verdict, together.record.studies[2].included) == ("provisional", True)
    assert together.record.studies[2].difference.sd == pytest.approx(0.2 / 1.96, rel=1e-3)
    assert "published in A paper; ungated" in (tmp_path / "together" / "report.md").read_text("utf-8")
    alone = so.pool(plan({"published": PAPER}, {"published": PAPER | {"difference": 0.45}}), tmp_path / "alone")
    assert (alone.verdict, alone.slopes) == ("inconclusive", {})
    papers = [{"published": PAPER | {"difference": each}} for each in (0.45, 0.5)]
    assert so.pool(plan({"difference": 0.5}, *papers)).verdict == "provisional"


@pytest.mark.parametrize("rival", ["measurement", "any_ai"])
def test_a_rival_that_grows_with_size_leaves_the_trend_undecided(plan, rival):
    file = plan(*rising(scale="0-9"), claims=["trend[size] > 0"])
    for path in file.parent.glob("lab*.json"):
        alike = {"difference": estimate(0), "self": estimate(0.3), "comparator": estimate(0.3)}
        allowed = {"allowed": {rival: {"estimates": [alike]}}}
        changed = {"corrected": {"reading": "concept", **alike}} if rival == "measurement" else allowed
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changed))
    finding = so.pool(file).claims[0]
    assert (finding.estimate.outcome, finding.outcome, finding.reasons[0].values) == (
        "held",
        "undecided",
        {"rivals": [rival]},
    )


def test_a_pool_is_registered_before_any_study_and_extended_later(plan, tmp_path):
    terms = {"claims": {"grows": "trend[size] > 0"}}
    file = plan({}, {"label": "late"}, **terms)
    assert "3 claims registered" in so.register(file).read_text("utf-8")
    pooled = so.pool(plan(*rising(), {"label": "late"}, **terms), at_size=["7B"])
    assert pooled.record.registration.status == "as_registered" and "have not arrived: late" in repr(pooled)
    assert (pooled.claims[0].outcome, pooled.claims[0].registered) == ("held", True)
    so.register(file)
    listed = file.read_text()
    file.write_text(listed.replace("size: 135M", "size: 1B").replace("- label: late\n", ""))
    assert so.pool(file).summary["registration"]["deviations"] == [
        "the size of lab 0 is not as recorded",
        "the study late is no longer listed",
    ]
    file.write_text(listed)
    assert so.pool(file, rope=0.3).summary["registration"]["deviations"] == ["rope is not as registered"]
    file.write_text(listed.partition("- label: late")[0])
    dropped = so.pool(file)
    assert (dropped.claims[0].name, dropped.claims[0].registered) == ("grows", False)
    so.register(file, reason="It never came", after_data=False)  # the files that have arrived say otherwise
    assert so.pool(file).record.registration.status == "amended_after_data"
    os.utime(tmp_path / yaml.safe_load(file.read_text())["studies"][0]["path"], (0, 0))
    assert "registered after a study's result" in repr(so.pool(file))


@pytest.mark.parametrize(
    ("keys", "study", "message"),
    [
        ({"moderators": ["sise"]}, {}, "No study has the column 'sise'. Did you mean 'size'"),
        ({"include": {"verdict": ["concept"]}}, {}, "No study has the column 'verdict'"),
        (
            {"claims": ["trend[rank] > 0"]},
            {},
            r"no quantity trend\[rank\]. The valid ones are: difference, slope\[self\]",
        ),
        ({"claims": ["difference > 0 in every seed"]}, {}, "a pool has no seeds"),
        ({"claims": ["tau < 1 in every study"]}, {}, "no one study has it"),
        ({"protocol": "lost.yaml"}, {}, "Register the protocol first"),
        ({"claims": ["difference[size=70] > 0"]}, {}, "size is a number of parameters"),
        ({"moderators": [{"column": "size", "at": 70}]}, {}, "size is a number of parameters"),
        ({"regime": "dpo"}, {"difference": 0.1, "regime": "steering"}, "no study that can be pooled has the regime"),
        ({}, {"columns": {"size": "1,5B"}}, r"line \d+: .*size is a number of parameters"),
        ({}, {"label": "lab 0"}, "the label 'lab 0' is given twice"),
        ({}, {"published": PAPER | {"lower": 0.6}}, "between lower and upper"),
        ({"moderators": ["rank"]}, {"difference": 0.1, "columns": {"rank": "1O"}}, "lab 2 has '1O' in the column rank"),
    ],
)
def test_a_faulty_pool_file_gets_one_message(plan, keys, study, message):
    with pytest.raises(so.InputError, match=message):
        so.pool(plan(*[{"difference": 0.2, "columns": {"rank": 8}}] * 2, study, **keys))


def test_the_frozen_registration_of_a_pool_still_holds(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "data/format-1/registered-pool", tmp_path, dirs_exist_ok=True)
    before = (tmp_path / "pool.registration.json").read_bytes()
    assert "trend[size] > 0" in so.register(tmp_path / "pool.yaml").read_text("utf-8")
    assert (tmp_path / "pool.registration.json").read_bytes() == before


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("columns: {examples: 1,500}", "line 3: '500' stands in braces without a value"),
        ("columns: {rate: 0,5}", "line 3: '5' stands in braces"),
        ("columns: {family: Llama 3, instruct}", "line 3: 'instruct' stands in braces"),
        ("columns: {size:7B}", "line 3: 'size:7B' stands in braces"),
        ("columns:\n      examples: 1,500", "line 3: .*examples is 1,500; write a number with no comma"),
        ("columns: {examples: 3}\nmoderators: [{column: examples, at: [200, 1,500]}]", "line 4: 1,500 could be one"),
    ],
)
def test_a_comma_inside_a_value_is_refused_with_its_line(typed, message, tmp_path):
    (file := tmp_path / "pool.yaml").write_text(f"studies:\n  - label: A\n    {typed}\n")
    with pytest.raises(so.InputError, match=message):
        read_pool_file(file)


def test_quoted_commas_blank_values_and_compact_lists_are_read(tmp_path):
    (file := tmp_path / "pool.yaml").write_text(
        'studies: [{label: A, columns: {family: "Llama 3, instruct", rate: , n: 1500}}, /home/someone/b/trials.nc]\n'
        "moderators: [{column: n, at: [100,200,300]}]"
    )
    plan = read_pool_file(file)
    assert plan.columns == {"A": {"family": "Llama 3, instruct", "n": "1500"}, "b/trials.nc": {}}
    assert plan.moderators[0].at == ("100", "200", "300")
