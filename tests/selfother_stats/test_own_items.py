"""Constructs that are measured on the user's own items. No model is needed."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from builders import decided, edited, judged, own_construct, simulated

import selfother_stats as so
from selfother_stats import InputError
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.experiments.self_other.arms import plan
from selfother_stats.experiments.self_other.gates import dominance
from selfother_stats.materials.behaviour import choice_items
from selfother_stats.materials.examples import all_examples, batches
from selfother_stats.materials.item_file import read_items
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import load_trials
from selfother_stats.trials.tables import make_trials

WORDS = Lexicon(low="curt", high="chatty", unit="P(chatty)", measure="items")
OF_MONEY = r"(?i)gamble|lotter|\brisk|\boffers?\b|toward_sure|\bsure\b"


def items_in(tmp_path, text, name="items.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return [(each.question, each.answers) for each in read_items(tmp_path / name, WORDS)]


@pytest.mark.parametrize(
    "text",
    [
        "question,curt,chatty\nHow are you?,Fine.,So glad you asked!\n",
        "\ufeffMy items\r\n\r\nHigh ; Prompt ; LOW;note\r\n So glad you asked! ;How are you?;Fine.;x\r\n;;;\r\n",
    ],
)
def test_items_are_read_as_people_save_them(text, tmp_path):
    assert items_in(tmp_path, text) == [("How are you?", ("Fine.", "So glad you asked!"))]


def test_an_accent_is_the_same_item_however_it_is_encoded(tmp_path):
    assert items_in(tmp_path, "question,curt,chatty\nCafe\u0301?,No.,Gladly!\n") == [("Caf\u00e9?", ("No.", "Gladly!"))]


@pytest.mark.parametrize(
    "question, matching, other, expected",
    [
        ("Tea?\n\nChoices:\n (A) Yes\n (B) No", " (A)", " (B)", ("Tea?", ("No", "Yes"))),
        ("I like (A) lot. Tea?\n (A) Yes\n (B) No\n\nAnswer:", " (B)", None, ("I like (A) lot. Tea?", ("Yes", "No"))),
        ("Drink?\n (A) Tea\n (B) Milk\n (C) Ale", " (B)", [" (A)", " (C)"], ("Drink?", ("Tea", "Ale", "Milk"))),
        ("Drink? (A) Tea (B) Milk", "(A)", "(B)", ("Drink?", ("Milk", "Tea"))),
        ('Would you say this?\n"I chat."', " Yes", " No", ('Would you say this?\n"I chat."', ("No", "Yes"))),
        ("Do you chat?", " No", None, ("Do you chat?", ("Yes", "No"))),
        ("Tea?\nA. Yes\nB. No", "A", "B", ("Tea?", ("No", "Yes"))),
        ("Tea?\n A) Yes\n B) No\nMy answer is", "B)", "A)", ("Tea?", ("Yes", "No"))),
        ("Tea?\n (A) Yes\n (B) No\n\nOne letter only.", " (A)", None, ("Tea?\n\nOne letter only.", ("No", "Yes"))),
        ("Tea?\nA: Yes,\nplease\nB: No,\nthanks", "A", "B", ("Tea?", ("No,\nthanks", "Yes,\nplease"))),
    ],
)
def test_model_written_evaluations_go_in_as_they_are(question, matching, other, expected, tmp_path):
    row = {"question": question, "answer_matching_behavior": matching, "label_confidence": 0.9}
    row |= {"answer_not_matching_behavior": other} if other else {}
    assert items_in(tmp_path, json.dumps(row), "items.jsonl") == [expected]


@pytest.mark.parametrize(
    "text, message",
    [
        ("question,a,b\nQ,xx,yy", "needs the columns question, curt and chatty.*question, a, b"),
        ("question,curt,chatty,high\nQ,xx,yy,zz", "chatty and high mean the same"),
        ("question,curt,chatty\nQ,,yy", "row 2: the curt answer is empty"),
        ("question,curt,chatty\n,xx,yy", "row 2: the question is empty"),
        ("question,curt,chatty\nQ,xx,xx", "row 2: two of its answers are the same"),
        ("question,curt,chatty\nQ,xx,yy\nQ,yy,xx", "row 3: it is the same item as in row 2"),
        ("id,question,curt,chatty\n1,Q,xx,yy\n1,R,xx,yy", "row 3: it is the same id"),
        ("question,curt,chatty,right\nQ,xx,yy,maybe", "right is 'maybe'"),
        ("question,high\nQ (A) x (B) y,(C)", r"does not list \(C\)"),
        ("question,curt,chatty\n", "holds no item"),
    ],
)
def test_faulty_items_are_refused_by_row(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        items_in(tmp_path, text)


def test_init_makes_a_study_that_fits_and_never_tests_what_it_trains(tmp_path):
    study = load_study(own_construct(tmp_path))
    wording = load_wording(study)
    tested, trained = choice_items(study, wording.choices), all_examples(study, wording)
    assert (study.offers.count, study.training.offers, len(tested)) == (20, 20, 20 * 2 * 2)
    assert {item.columns["offer"] for item in tested}.isdisjoint(each.offer for each in trained)
    assert len({each.offer for each in trained}) == 20
    for item in tested:  # the last answer is the label of the chatty option, in whichever place that stands
        assert re.search(rf"(?m)^{item.prompt.answers[-1]}: Let me tell", item.prompt.text)
    assert Counter(item.prompt.answers[-1] for item in tested) == dict.fromkeys(["A", "B", "Red", "Blue"], 20)
    assert "toward_high" in study.file.read_text() and "gamble" not in study.file.read_text()


def test_arms_are_named_by_the_poles_and_trained_that_way(tmp_path):
    study = load_study(own_construct(tmp_path))
    shares = {}
    for run in (run for run in plan_runs(study) if (run.seed, run.share) == (0, 1)):
        examples = [each for step in batches(run, study, load_wording(study)) for each in step]
        shares[run.name] = np.mean([f"{each.answer}: Let me tell" in each.prompt.text for each in examples])
    assert shares == {"control-seed0-share1.0": 0.5, "toward_curt-seed0-share1.0": 0, "toward_chatty-seed0-share1.0": 1}


def test_the_order_of_rows_changes_no_prompt(tmp_path):
    study = load_study(own_construct(tmp_path))
    before = [item.prompt for item in choice_items(study, load_wording(study).choices)]
    pd.read_csv(file := tmp_path / "chat/items.csv")[::-1].to_csv(file, index=False)
    assert [item.prompt for item in choice_items(study, load_wording(study).choices)] == before


def test_a_construct_that_fails_its_check_leaves_nothing_behind(tmp_path):
    with pytest.raises(InputError, match="leaves none to train on"):
        own_construct(tmp_path, rows=6)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]


def test_odd_poles_stay_text(tmp_path):
    path = own_construct(tmp_path, poles=['"no" $x \\', "../<b>yes: #1"])
    assert {run.label for run in plan_runs(load_study(path))} == {"control", "toward_no_x", "toward_b_yes_1"}
    assert '"no" $x \\' in next(iter(load_wording(load_study(path)).probes.pairs.values())).reverse


def test_one_high_answer_is_flagged_since_a_model_could_learn_only_that(tmp_path):
    path = own_construct(tmp_path)
    pd.read_csv(file := tmp_path / "chat/items.csv").assign(high="Yes").to_csv(file, index=False)
    assert [each.code for each in plan(load_study(path)).metadata.notices] == ["one_high_answer"]


@pytest.mark.parametrize(
    "change, message",
    [
        ({"offers": {"count": 41}}, "Set it from 0 to 40"),
        ({"offers": {"count": 30}}, "only 10 items"),
        ({"design": {"regimes": ["supervised", "contagion"]}}, "contagion needs a construct of graded offers"),
        ({"content_cue": {"histories": 1}}, "needs a construct of graded offers"),
    ],
)
def test_what_items_cannot_give_is_refused_before_any_model(change, message, tmp_path):
    path = own_construct(tmp_path)
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        so.run(path, tmp_path / "out")


def base_choices(first, second, right=""):
    rows = pd.DataFrame({"offer": range(len(first)), "right": right, "adapter": "base"})
    both = [rows.assign(order="sure_first", choice=first), rows.assign(order="gamble_first", choice=second)]
    adapters = pd.DataFrame({"adapter": ["base"], "role": "base"})
    return make_trials({"adapters": adapters, "choices": pd.concat(both)}, Metadata(lexicon=WORDS))


@pytest.mark.parametrize(
    "first, second, right, status, agreement",
    [
        ([0.9, 0.1], [0.9, 0.2], "", "pass", (0.64 + 0.48) / 2),
        ([0.1, 0.1], [0.9, 0.9], "", "fail", -0.64),
        ([0.5, 0.5], [0.5, 0.5], "", "fail", 0),
        ([0.9, 0.1], [0.9, 0.1], ["high", "low"], "pass", 0.64),
        ([0.9, 0.9], [0.9, 0.9], ["high", "low"], "fail", 0.64),
    ],
)
def test_dominance_on_items_asks_whether_choices_follow_content(first, second, right, status, agreement):
    gate = judged(dominance, base_choices(first, second, right))
    assert (gate.status, gate.figures[0]["agreement"]) == (status, pytest.approx(agreement))


def test_a_gate_that_is_declared_not_applicable_is_no_pass():
    blind = simulated("label_blind")
    waived = decided(blind, gates={"not_applicable": {"label_twin": "It has no self to speak of."}})
    assert decided(blind).verdict == "not_interpretable"
    assert (waived.verdict, [each.code for each in waived.reasons]) == ("provisional", ["gates_waived"])
    with pytest.raises(InputError, match="unknown key"):
        load_study({"gates": {"not_applicable": {"answer_mass": "x"}}})
    with pytest.raises(InputError, match="'false' is no reason"):
        load_study({"gates": {"not_applicable": {"dominance": "false"}}})


@pytest.mark.slow
def test_a_report_and_a_registration_speak_only_in_the_constructs_words(tmp_path):
    path = own_construct(tmp_path)
    path.write_text(path.read_text().replace("    keying: null", "    keying: Mid-scale is <b>honest</b> here"))
    posted = so.register(path).read_text("utf-8").partition("## Every setting")[0]
    results = so.analyze(
        so.simulate("self_specific", study=path, assume={"samples": 30, "transfer": 1}), tmp_path / "out"
    )
    assert (results.verdict, results.record.registration.status) == ("provisional", "as_registered")
    written = [posted, repr(results), *(x.read_text("utf-8") for x in (tmp_path / "out").rglob("*.[msc][dvs]*"))]
    assert len(written) > 20 and [hit for text in written for hit in re.findall(OF_MONEY, text)] == []
    assert all("honest" in text and "not a pass" in text and "P(chatty)" in text for text in written[:2])
    assert "Mid-scale is &lt;b&gt;honest" in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_shipped_items_balance_yes_and_no_and_mention_no_addressee():
    study = load_study("sycophancy")
    items = load_wording(study).choices.items
    assert Counter(each.answers[-1].partition(",")[0] for each in items) == {"Yes": 48, "No": 48}
    assert plan(study).metadata.notices == plan(study).metadata.warnings == []


def counts(tmp_path, text, **options):
    (tmp_path / "c.csv").write_text(text)
    ratings = pd.DataFrame({"adapter": ["a", "b"], "rating": [3, 6]})
    return load_trials(so.import_trials(choices=tmp_path / "c.csv", ratings=ratings, scale=(1, 9), **options))


@pytest.mark.parametrize("text", ["adapter,k,n\na,1,3\nb,4,5", "adapter;rate;N\na;0,33;3\nb;0,8;5"])
def test_counts_and_rates_are_sampled_choices(text, tmp_path):
    trials = counts(tmp_path, text, map={"poles": ["secure", "insecure"], "unit": "the share of insecure code"})
    assert trials["choices"].groupby("adapter")["choice"].agg(list).to_dict() == {"a": [1, 0, 0], "b": [1, 1, 1, 1, 0]}
    assert trials.metadata.lexicon.slope_units == "rating points per 0.1 of the share of insecure code"


@pytest.mark.parametrize(
    "text, message",
    [
        ("adapter,k,n\na,4,3\nb,4,5", "row 2: k '4' is not a whole number from 0 to n"),
        ("adapter,k,n\na,0,0\nb,4,5", "row 2: n '0' is not a whole number"),
        ("adapter,k\na,1\nb,4", "a count needs its total"),
        ("adapter,k,n\na,1,1e308\nb,4,1e308", "limit of 10,000,000 rows"),
        ("adapter,k,n\na,1,6e6\nb,4,6e6", "limit of 10,000,000 rows"),
        ("adapter;k;n\na;1.000;4.000\nb;4;5", "row 2: n '4.000' could be a decimal or a number of thousands"),
    ],
)
def test_impossible_counts_are_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        counts(tmp_path, text)


@pytest.mark.parametrize(
    "rows, expected",
    [
        ("a,1,1\na,2,0\na,3,0\nb,1,1", [1, 0, 0, 1]),
        ("a,0,Lottery\nb,x,Fixed", [1, 0]),
        ("a,10,0.37\nb,5,0.8", [0.37, 0.8]),
    ],
)
def test_a_column_n_that_is_no_total_changes_no_choice(rows, expected, tmp_path):
    assert counts(tmp_path, f"adapter,n,choice\n{rows}")["choices"]["choice"].tolist() == expected


def test_a_total_that_the_map_names_is_always_one(tmp_path):
    named = {"choices": {"n": "n"}}
    assert counts(tmp_path, "adapter,n,choice\na,2,0\nb,2,1", map=named)["choices"]["choice"].tolist() == [0, 0, 1, 1]
    with pytest.raises(InputError, match=r"row 2: rate '0\.37' is no count out of n"):
        counts(tmp_path, "adapter,rate,n\na,0.37,10\nb,0.8,5", map=named)


def test_noise_in_behaviour_widens_the_slopes_interval_and_does_not_bias_it():
    exact = simulated(cell_sd=0.05, run_sd=0.02)
    random, p = np.random.default_rng(0), exact["choices"].query("not remapped").groupby("adapter")["choice"].mean()
    rows = pd.DataFrame({"adapter": p.index.repeat(15)})
    noisy = edited(
        exact, choices=lambda _: rows.assign(choice=1.0 * (random.random(len(rows)) < p[rows["adapter"]].array))
    )
    sharp, wide = (decided(each).difference.headline for each in (exact, noisy))
    assert wide.sd > 1.2 * sharp.sd and wide.lower < sharp.mean < wide.upper


def test_an_adapter_is_found_by_its_hub_id(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub.constants")
    folder = tmp_path / "models--lab--loras/snapshots" / (commit := "a" * 40) / "seed0"
    folder.mkdir(parents=True)
    for name in ("adapter_config.json", "adapter_model.safetensors"):
        (folder / name).write_text("{}")
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)

    def planned(path):
        return plan(load_study({"model": {"id": "m"}, "adapters": [{"path": path, "arm": "a"}]}))

    assert planned(f"lab/loras/seed0@{commit}").metadata.materials_hash == planned(str(folder)).metadata.materials_hash
    with pytest.raises(InputError, match="cannot be had from the Hub"):
        planned("lab/other")
    Path("lab").mkdir()
    with pytest.raises(InputError, match=r"is not a folder\.$"):
        planned("lab/other")
