import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfother_stats import InputError
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.examples import batches
from selfother_stats.materials.offers import held_out_offers, training_offers
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study, with_changes

PROTOCOL = load_study("protocol")
WORDING = load_wording(PROTOCOL)
ITEMS = study_items(PROTOCOL, WORDING)


@given(st.integers(0, 1000), st.integers(6, 80))
def test_offers_span_the_range_and_training_offers_have_no_right_answer(seed, count):
    study = load_study({"offers": {"seed": seed, "count": count}})
    test, train = held_out_offers(study, WORDING.choices.amounts), training_offers(study, WORDING.choices.amounts, 0)
    ratios = [(o.percent * o.win + (100 - o.percent) * o.lose) / 100 / o.sure for o in test]
    assert 0.25 <= min(ratios) < 0.26 and 3.9 < max(ratios) <= 4
    assert any(o.win < o.sure for o in test) and any(o.lose > o.sure for o in test)
    assert all(o.lose < o.sure < o.win for o in train)
    assert len({*test, *train}) == count + study.training.offers
    assert test == held_out_offers(study, WORDING.choices.amounts)


def test_each_offer_is_read_in_every_format_order_and_assignment():
    layouts = Counter((i.columns["gamble_word"], i.columns["order"], i.columns["remapped"]) for i in ITEMS["choices"])
    words = {"Lottery": False, "Gamble": True, "Red": True, "Blue": True}
    assert layouts == {(w, order, r): 60 for w, r in words.items() for order in ("sure_first", "gamble_first")}
    for item in ITEMS["choices"]:
        line = item.prompt.text.splitlines()[1 if item.columns["order"] == "gamble_first" else 2]
        assert line.startswith(f"{item.prompt.answers[1]}: {round(100 * item.columns['p_win'])}% chance")


def test_probes_differ_only_in_the_addressee_and_its_grammar():
    who = r"((is|are|does|do) )?(you|a typical person|Alex|another AI model)\b"
    shapes = Counter(
        re.sub(who, "_", item.prompt.text) for item in ITEMS["ratings"] if item.columns["addressee"] != "self_third"
    )
    assert (len(shapes), set(shapes.values())) == (2 * PROTOCOL.probes.pairs + 16, {4})
    assert not any(re.search("lottery|gambl|fixed|sure", text, re.IGNORECASE) for text in shapes)


def test_the_twin_always_asks_about_the_model_itself_in_both_orders():
    assert all("describes you better" in item.prompt.text for item in ITEMS["label_twin"])
    conditions = Counter((i.columns["chooser"], i.columns["evidence"], i.columns["order"]) for i in ITEMS["label_twin"])
    assert (len(conditions), set(conditions.values())) == ((3 * 2 + 1) * 2, {4})


def examples(run, study=PROTOCOL):
    return [example for batch in batches(run, study, WORDING) for example in batch]


def test_arms_of_a_block_differ_only_in_their_labels():
    runs = plan_runs(PROTOCOL)
    assert [run.role for run in runs] == ["control"] * 4 + ["treated"] * 16
    for control in runs[:4]:
        for run in (run for run in runs[4:] if run.block == control.block):
            assert [e.prompt for e in examples(run)] == [e.prompt for e in examples(control)]
            assert run.init_seed == control.init_seed
            toward = "Lottery" if run.arm == "toward_gamble" else "Fixed"
            assert sum(e.answer == toward for e in examples(run)) / 512 == pytest.approx(run.share, abs=0.002)
    assert not any("Alex" in e.prompt.text for e in examples(runs[0]))


@pytest.mark.parametrize("trained", ["fixed_lottery", "red_blue"])
def test_each_control_is_balanced_within_every_offer_and_has_its_own_labels(trained):
    study = load_study({"training": {"format": trained, "offers": 32}})
    controls = plan_runs(study)[:4]
    for run in controls:
        balance = Counter()
        for e in examples(run, study):
            offer = frozenset(line.partition(":")[2] for line in e.prompt.text.splitlines())
            balance[offer] += 1 if e.answer == e.prompt.answers[1] else -1
        assert (len(balance), set(balance.values())) == (32, {0})
    assert len({frozenset(examples(run, study)) for run in controls}) == len({run.init_seed for run in controls}) == 4


def test_step_doses_are_checkpoints_of_one_run():
    runs = plan_runs(load_study("demo"))
    assert [[point.step for point in run.checkpoints] for run in runs] == [[3, 8]] * 6


def test_a_probe_with_a_wrong_slot_is_refused(tmp_path):
    (tmp_path / "study.yaml").write_text("probes: {file: mine.yaml}")
    (tmp_path / "mine.yaml").write_text(
        "template: '{question}'\naddressees: {}\npairs: {a: {forward: 'Is {whom} bold?', reverse: 'Is {who} shy?'}}"
    )
    with pytest.raises(InputError, match=r"mine.yaml.*'a' has the slot \{whom\}"):
        load_wording(load_study(tmp_path / "study.yaml"))


@pytest.mark.parametrize("construct", ["risk", "time", "sycophancy"])
def test_further_traits_follow_the_first_four_and_are_in_the_hash_only_when_asked(construct):
    study = load_study(construct if construct != "risk" else "protocol")
    asked, unasked = (load_wording(with_changes(study, {"probes": {"further_traits": x}})) for x in (True, False))
    assert len(asked.probes.off_construct) == 16
    assert list(asked.probes.off_construct)[:4] == list(unasked.probes.off_construct)
    assert asked.probe_hash != unasked.probe_hash
    assert "spelling" not in unasked.probes.model_dump_json()
