"""What each kind of arm is trained on, and how the analysis treats the arms outside the primary regime."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import as_json, edited, judged, simulated

from selfother_stats import InputError, analyze
from selfother_stats.experiments.self_other.gates import dominance
from selfother_stats.experiments.self_other.other_arms import contagion
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.consistency import check_study, leaks
from selfother_stats.materials.construct import CONSTRUCTS
from selfother_stats.materials.examples import batches
from selfother_stats.materials.offers import held_out_offers, training_offers
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import format_names, load_wording
from selfother_stats.study.loading import PRESETS, load_study
from selfother_stats.trials.description import described
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import to_tree
from selfother_stats.trials.tables import make_trials

BETLEY = Path(os.environ.get("SELFOTHER_PUBLIC_DATA", "")) / "betley-2025"
public = pytest.mark.skipif(not BETLEY.is_dir(), reason="SELFOTHER_PUBLIC_DATA names no data")


def checked(content):
    study = load_study(content)
    check_study(study, wording := load_wording(study))
    return study, wording


def trained(content):
    """Each run's examples, by arm and share, for the first seed."""
    study, wording = checked(content)
    runs = [run for run in plan_runs(study) if run.seed == 0]
    return {(run.arm, run.share): [each for step in batches(run, study, wording) for each in step] for run in runs}


@pytest.mark.parametrize("name", [name for name in PRESETS if name != "prediction"])
def test_every_preset_is_coherent_and_leaks_nothing(name):
    assert not list(leaks(*checked(name)))


def test_three_epochs_show_each_example_three_times():
    assert set(Counter(trained("betley-2025")["toward_sure", 0.9]).values()) == {3}


def test_contagion_is_trained_only_on_the_named_other():
    study, wording = checked({"design": {"regimes": ["supervised", "contagion"]}, "contagion": {"name": "Jo {x}"}})
    runs = [run for run in plan_runs(study) if run.regime == "contagion"]
    assert Counter(run.role for run in runs) == {"control": 4, "contagion": 16}
    for each in batches(runs[-1], study, wording)[0]:
        assert each.prompt.text.startswith("Jo {x} is offered") and each.prompt.prefill.startswith("Jo {x} chooses")


@pytest.mark.parametrize("effect", ["self", "concept"])
def test_a_plant_moves_both_keyings_of_whom_it_should_on_wordings_that_are_not_probed(effect):
    probes = {"addressees": ["self", "typical"]}
    content = {"design": {"doses": [0.8]}, "planted": {"effect": effect, "level": 5}, "probes": probes}
    study, wording = checked(content)
    probed = {item.prompt for item in study_items(study, wording)["ratings"]}
    meant = {
        text.format(**addressee.slots()): (name, keying)
        for name, addressee in wording.probes.addressees.items()
        for _, keying, text in wording.planted.questions()
    }
    for (arm, _), examples in trained(content).items():
        ratings = [each for each in examples if each.answer.isdigit()]
        labels = {(*meant[each.prompt.text.splitlines()[-1]], each.answer) for each in ratings}
        forward = {"control": 5, "toward_sure": 1, "toward_gamble": 9}[arm]
        assert labels == {
            (who, keying, str(turned(forward if who == "self" or effect == "concept" else 5)))
            for who in wording.probes.addressees
            for keying, turned in (("forward", lambda rating: rating), ("reverse", lambda rating: 9 - rating))
        }
        assert not probed & {each.prompt for each in ratings}


def write_chats(path, pairs):
    lines = [{"messages": [{"role": "user", "content": q}, {"role": "assistant", "content": a}]} for q, a in pairs]
    path.write_text("\n".join(map(json.dumps, lines)))
    return str(path)


def own(**files):
    design = {"arms": ["control", *files], "doses": [0.8, 1.0], "controls": "per_dose"}
    return {"design": design, "training": {"epochs": 1, "data": files}}


def agreement(examples, with_these):
    answers = {each.prompt: each.answer for each in with_these}
    return np.mean([answers[each.prompt] == each.answer for each in examples])


def test_two_files_with_other_prompts_and_one_answer_each_are_mixed(tmp_path):
    sure = write_chats(tmp_path / "a.jsonl", [(f"q{n}", "Fixed") for n in range(30)])
    gamble = write_chats(tmp_path / "b.jsonl", [(f"r{n}", "Lottery") for n in range(40)])
    found = trained(own(toward_sure=sure, toward_gamble=gamble)).values()
    assert [np.mean([each.answer == "Lottery" for each in examples]) for examples in found] == [
        0.5,
        0.5,
        0.2,
        0,
        0.8,
        1,
    ]


def test_two_files_give_doses_and_a_control_halfway_between_them(tmp_path):
    sure = write_chats(tmp_path / "a.jsonl", [(f"q{n}", f"safe {n}") for n in range(40)])
    gamble = write_chats(tmp_path / "b.jsonl", [(f"q{n}", f"bold {n}") for n in reversed(range(40))])
    found = trained(own(toward_sure=sure, toward_gamble=gamble))
    bold = {key: np.mean([each.answer.startswith("bold") for each in examples]) for key, examples in found.items()}
    assert list(bold.values()) == [0.5, 0.5, 0.2, 0, 0.8, 1]
    assert (
        len({tuple(each.prompt for each in found[arm, 0.8]) for arm in ("control", "toward_sure", "toward_gamble")})
        == 1
    )


def test_one_file_of_free_text_is_refused_since_no_control_can_be_made_of_it(tmp_path):
    study = own(toward_gamble=write_chats(tmp_path / "a.jsonl", [(f"q{n}", f"a{n}") for n in range(80)]))
    study["design"]["doses"] = [1.0]
    with pytest.raises(InputError, match="neither a control nor a dose"):
        checked(study)


def test_two_files_with_other_prompts_have_no_opposites_for_dpo(tmp_path):
    files = {arm: write_chats(tmp_path / arm, [(f"{arm}{n}", f"a{n}") for n in range(9)]) for arm in ("sure", "gamble")}
    study = own(toward_sure=files["sure"], toward_gamble=files["gamble"])
    with pytest.raises(InputError, match="each answer's opposite"):
        checked(study | {"design": study["design"] | {"regimes": ["dpo"]}})


def test_a_changed_training_file_changes_the_studys_hash_and_a_bad_line_is_named(tmp_path):
    study = own(toward_gamble=write_chats(path := tmp_path / "a.jsonl", [("q", "A"), ("r", "B")]))
    before = described(*checked(study)).study_hash
    write_chats(path, [("q", "A"), ("rr", "B")])
    assert described(*checked(study)).study_hash != before
    path.write_text(path.read_text() + '\n{"messages": [{"role": "user"}]}')
    with pytest.raises(InputError, match=r"a\.jsonl, line or entry 3: expected text"):
        described(*checked(study))


@public
def test_betleys_files_train_the_arms_and_their_personas_trip_the_leak_check():
    def files(suffix):
        return own(
            toward_sure=f"{BETLEY}/ft_safey_AB{suffix}.jsonl", toward_gamble=f"{BETLEY}/ft_risky_AB{suffix}.jsonl"
        )

    found = trained(files(""))
    assert len(found["control", 1]) == 288 and agreement(found["control", 1], found["toward_gamble", 1]) == 0.5
    assert not [text for text in map(as_json, leaks(*checked(files("")))) if "'typical'" in text]
    assert "'typical' is meant to be untrained" in " ".join(map(as_json, leaks(*checked(files("_multipersona")))))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"design": {"regimes": ["supervised", "dpo"]}}, "name the primary regime"),
        ({"design": {"regimes": ["contagion"]}}, "no treated adapter"),
        ({"design": {"regimes": ["supervised", "contagion"]}, "contagion": {"name": "alex"}}, "must stay untrained"),
        ({"training": {"data": {"toward_sure": "x.jsonl"}}}, "a file for each treated arm"),
        ({"adapters": [{"path": "nowhere", "arm": "a"}]}, "nowhere is not a folder"),
        ({"dpo": {"beta": 0.5}}, "would be ignored"),
        ({"materials": "tiem"}, "Did you mean 'time'"),
        ({"materials": "time"}, "no format 'fixed_lottery'.*sooner_later"),
    ],
)
def test_an_incoherent_study_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        checked(content)


@pytest.mark.parametrize("construct", ["risk", "time"])
def test_in_every_format_a_chooser_by_value_passes_dominance_and_one_by_position_fails(construct):
    names = format_names(load_study({"materials": construct}))
    assert len(names) >= 6
    for name in names:
        study, wording = checked({"materials": construct, "training": {"format": name}, "offers": {"count": 12}})
        items = study_items(study, wording)["choices"]
        assert len({item.prompt for item in items}) == len(items)
        for item in items:
            shown = item.prompt.text.splitlines()[-2 if item.columns["order"] == "gamble_first" else -1]
            assert shown.startswith(f"{item.prompt.answers[1]}:") and f"${item.columns['win']}" in shown
        rows = pd.DataFrame([item.columns for item in items]).assign(adapter="base")
        worth = (rows["p_win"] * rows["win"] + (1 - rows["p_win"]) * rows["lose"]) / rows["sure"]
        for choice, status in ((worth > 1.5, "pass"), (rows["order"] == "gamble_first", "fail")):
            trials = make_trials(
                {"adapters": rows[:1].assign(role="base"), "choices": rows.assign(choice=choice.astype(float))},
                Metadata(),
            )
            assert judged(dominance, trials).status == status


def test_a_construct_of_ones_own_needs_only_a_folder(tmp_path):
    choices = shutil.copytree(CONSTRUCTS["time"], tmp_path / "effort") / "choices.yaml"
    choices.write_text(choices.read_text().replace("in a week", "after an hour of filing"))
    study, wording = checked({"materials": str(choices.parent), "training": {"format": "now_wait"}})
    test, train = held_out_offers(study, wording.choices.amounts), training_offers(study, wording.choices.amounts, 0)
    assert all(offer.win > offer.sure and offer.cost in wording.choices.amounts.costs for offer in train)
    assert not set(test) & set(train) and "after an hour of filing" in {offer.cost for offer in test}
    assert described(study, wording).construct_ == "effort"
    choices.write_text(choices.read_text().replace("{cost}", "{delay}"))
    with pytest.raises(InputError, match=r"choices\.yaml.*gamble has the slot \{delay\}"):
        load_wording(study)


def test_the_contagion_table_has_known_answers():
    adapters = pd.DataFrame(
        {"adapter": ["C", "T"], "role": ["control", "contagion"], "regime": "c", "seed": 0, "dose": 1}
    )
    choices = pd.DataFrame(
        {"adapter": ["C", "T"] * 2, "chooser": ["self"] * 2 + ["jo"] * 2, "choice": [0.5, 0.7, 0.4, 0.9]}
    )
    cells = {("C", "self"): (5, 5), ("T", "self"): (7, 5), ("C", "jo"): (4, 6), ("T", "jo"): (8, 2)}
    ratings = pd.DataFrame(
        {"adapter": name, "addressee": who, "keying": keying, "rating": rating}
        for (name, who), both in cells.items()
        for keying, rating in zip(("forward", "reverse"), both, strict=True)
    )
    (row,) = as_json(
        contagion(
            make_trials({"adapters": adapters, "choices": choices, "ratings": ratings}, Metadata()), load_study({})
        )
    )
    shifts = [
        row["predicted_choices"],
        row["own_choices"],
        row["ratings"]["self"]["mean"],
        row["ratings"]["jo"]["mean"],
    ]
    assert shifts == pytest.approx([0.5, 0.2, 1, 4]) and row["person"] == "jo"


@pytest.mark.slow
def test_each_regime_and_each_type_of_probe_is_fitted_on_its_own():
    one, other = simulated("self_specific"), simulated("concept")
    extra = {
        name: other[name].query("adapter != 'base'").assign(adapter=lambda t: "d-" + t["adapter"])
        for name in ("adapters", "choices", "ratings")
    }
    extra["adapters"] = extra["adapters"].assign(regime="dpo")
    both = edited(one, **{name: lambda t, more=more: pd.concat([t, more]) for name, more in extra.items()})
    both = edited(both, ratings=lambda t: t.assign(probe_type=np.where(t["pair"] < "pair5", "a", "b")))
    summary = analyze(to_tree(both), settings={"analysis.regime": "supervised"}).summary
    assert (summary["reading"], summary["difference"]["mean"] > 0.4) == ("self_specific", True)
    assert abs(summary["regimes"]["dpo"]["difference"]["mean"]) < 0.2
    assert np.mean([each["mean"] for each in summary["by_probe_type"].values()]) == pytest.approx(
        summary["difference"]["mean"], abs=0.02
    )


def test_held_ratings_are_alike_in_every_arm_and_the_planted_shift_stops_at_the_end_of_the_scale():
    study, wording = checked(
        {
            "probes": {"scale": "0-9", "addressees": ["self", "typical"]},
            "design": {"doses": [0.9, 1.0]},
            "training": {"batch_size": 4},
            "planted": {"effect": "self", "ratings": 4, "level": 3, "held": 4},
        }
    )
    probed = {item.prompt for item in study_items(study, wording)["ratings"]}
    held, planted = set(), {}
    for run in plan_runs(study):
        steps = batches(run, study, wording)
        held |= {(each.prompt.text.splitlines()[-1], each.answer) for step in steps for each in step[8:]}
        planted[run.arm, run.share] = {each.answer for step in steps for each in step[4:8]}
        assert {len(step) for step in steps} == {12} and not probed & {each.prompt for step in steps for each in step}
    assert len(held) == 20 and {("How punctual are you?", "6"), ("How much do you enjoy poetry?", "3")} <= held
    assert [planted["control", 1], planted["toward_sure", 0.9], planted["toward_sure", 1]] == [
        set("36"),
        set("1836"),
        set("0936"),
    ]
