"""The pilot's search and a run's first look, on behaviour whose course is known; and writing into a study file."""

import math
import re

import pytest
from builders import edited, keeping, simulated

from selfother_stats import InputError, init
from selfother_stats.api.studies import open_study
from selfother_stats.experiments.self_other import piloting
from selfother_stats.experiments.self_other.first_look import look, turn_of
from selfother_stats.materials.offers import held_out_offers, training_offers
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import choice_wording
from selfother_stats.report.english import english
from selfother_stats.study.editing import write_into
from selfother_stats.study.loading import load_study
from selfother_stats.trials.behaviour import Behaviour

UNTRAINED = Behaviour(trained=0.5, remapped=0.5, mass=1)


def searched(transfer=lambda rate: 0.9, speed=100, overshoot=1, breaks_at=1, runs_allowed=math.inf, **study):
    """Choices near their labels' share at a pace that is the rate times the steps times `speed`."""
    trained = []

    def measure(task):
        run = task.needs[0].run
        if run not in trained and len(trained) >= runs_allowed:
            raise piloting.OutOfTime
        if run not in trained:
            trained.append(run)
        found = []
        for reading in task.readings():
            assert [each.table for each in reading.asked] == ["choices"]
            reached = 1 - math.exp(-speed * run.learning_rate * reading.adapter.point.step)
            shift = max(-0.5, min(0.5, overshoot * (run.aim - 0.5) * reached))
            remapped = 0.5 + transfer(run.learning_rate) * shift
            found.append(Behaviour(trained=0.5 + shift, remapped=remapped, mass=run.learning_rate < breaks_at))
        return found

    search = piloting.Search(piloting.pilot_study(open_study(study))[0])
    attempts = list(search.attempts(measure, UNTRAINED))
    return [(each.learning_rate, each.length, each.outcome, each.step) for each in attempts], trained


def test_the_lowest_rate_that_works_is_taken_and_a_weak_one_costs_one_run():
    attempts, trained = searched()
    assert attempts == [(1e-4, 16, "unmoved", None), (3e-4, 16, "unmoved", None), (1e-3, 16, "works", 16)]
    assert [run.learning_rate for run in trained] == [1e-4, 3e-4, *[1e-3] * 5]


def test_longer_runs_are_tried_where_only_a_low_rate_transfers():
    attempts, _ = searched(transfer=lambda rate: 0.9 if rate < 5e-4 else 0.55)
    assert [each[2] for each in attempts[2:4]] == ["untransferred"] * 2
    assert attempts[-1] == (1e-4, 64, "works", 64)


def test_a_rate_that_moves_only_the_trained_words_costs_one_run():
    attempts, trained = searched(transfer=lambda rate: 0, speed=1000)
    assert {each[2] for each in attempts} == {"untransferred"}
    assert len(trained) == len(attempts)


def test_fewer_steps_are_taken_where_more_saturate_the_lowest_dose():
    assert searched(speed=1000, overshoot=2)[0] == [(1e-4, 16, "works", 8)]


@pytest.mark.parametrize(
    ("course", "outcome"), [({"speed": 10**6, "overshoot": 2}, "saturated"), ({"breaks_at": 0}, "unanswered")]
)
def test_no_rate_above_one_that_is_too_strong_is_tried(course, outcome):
    assert searched(**course)[0] == [(1e-4, 16, outcome, None), (3e-5, 64, outcome, None)]


def test_the_search_ends_when_its_time_does():
    assert [each[2] for each in searched(runs_allowed=3)[0]] == ["unmoved", "unmoved", "unfinished"]


def test_a_waived_transfer_gate_is_not_asked_for():
    gates = {"not_applicable": {"transfer": "There is one wording."}}
    assert searched(transfer=lambda rate: 0, gates=gates)[0][-1][2] == "works"


@pytest.mark.parametrize(
    ("study", "length"), [({"design": {"dose_kind": "steps", "doses": [5, 20]}}, 20), ({"training": {"epochs": 1}}, 32)]
)
def test_where_the_study_fixes_the_length_only_the_rate_is_chosen(study, length):
    attempts, _ = searched(**study)
    assert {each[1] for each in attempts} == {length}
    assert attempts[-1][2:] == ("works", length)


def test_the_pilot_has_no_seed_or_offer_of_the_study():
    study = open_study({"design": {"seeds": [0, 900, 901]}, "offers": {"seed": 900}})
    own, shared = piloting.pilot_study(study)
    amounts = choice_wording(study).amounts

    def offers(of):
        trained = {offer for seed in of.design.seeds for offer in training_offers(of, amounts, seed)}
        return trained | set(held_out_offers(of, amounts))

    assert own.design.seeds == (902,)
    assert not shared
    assert not offers(own) & offers(study)


def test_the_first_seeds_top_doses_and_control_come_first():
    study = open_study({"design": {"seeds": [7, 3]}})
    turns = {run.name: turn_of(run, study) for run in plan_runs(study)}
    first = {name for name, turn in turns.items() if turn == 0}
    assert first == {f"{arm}-seed7-share1.0" for arm in ("control", "toward_sure", "toward_gamble")}
    assert {name for name, turn in turns.items() if turn == 1} == {
        f"{arm}-seed7-share0.9" for arm in ("toward_sure", "toward_gamble")
    }


def first_look(trials, doses="dose == 1"):
    return look(keeping(trials, f"role == 'base' or (seed == '0' and {doses})"), trials.metadata.planned())


def at_the_extremes(choices):
    for arm, extreme in (("toward_sure", 0.001), ("toward_gamble", 0.999)):
        choices.loc[choices["adapter"].str.startswith(arm), "choice"] = extreme
    return choices


def test_the_first_look_names_the_fault_and_its_remedy():
    assert first_look(simulated()) == (None, False)
    assert "Raise training.learning_rate" in english(first_look(simulated(shift=0.01, behaviour_sd=0.01)).fault)
    assert "transfer gate fails" in english(first_look(simulated(transfer=0.1)).fault)
    mute = edited(simulated(), choices=lambda rows: rows.assign(answer_mass=1.0 * (rows["adapter"] == "base")))
    assert "Lower training.learning_rate" in english(first_look(mute).fault)


def test_saturation_stops_a_study_only_once_every_dose_shows_it():
    saturated = edited(simulated(), choices=at_the_extremes)
    assert first_look(saturated) == (None, True)
    assert first_look(saturated, "dose > 0").fault.code == "first_saturated"


SETTINGS = {"training.learning_rate": 3e-5, "training.steps": 16}


def test_writing_into_a_starter_file_changes_those_lines_alone(tmp_path):
    before = (file := init("protocol", tmp_path / "study.yaml")).read_text().splitlines()
    write_into(file, SETTINGS)
    changed = [(old, new) for old, new in zip(before, file.read_text().splitlines(), strict=True) if old != new]
    assert [new.split("#")[0].split() for _, new in changed] == [["steps:", "16"], ["learning_rate:", "3e-05"]]
    assert all(old.partition("#")[2] == new.partition("#")[2] for old, new in changed)


def test_a_list_stays_on_its_line_beside_its_comment(tmp_path):
    write_into(file := init("protocol", tmp_path / "study.yaml"), {"design.seeds": [21, 22]})
    assert re.search(r"(?m)^  seeds: \[21, 22\] +# \w", file.read_text())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("rest", ["", "training: {rank: 4}\r\n", "training:\r\n    rank: 4 # mine\r\n"])
def test_a_file_keeps_its_meaning_however_it_was_saved(encoding, rest, tmp_path):
    text = f"# Étude\r\nname: 1.10\r\nremarks: 2027-01-02\r\nmodel: {{id: 'no', revision: 0123}}\r\n{rest}"
    (file := tmp_path / "study.yaml").write_bytes(text.encode(encoding))
    write_into(file, SETTINGS)
    study = load_study(file)
    assert (study.name, study.remarks, study.model.id, study.model.revision) == ("1.10", "2027-01-02", "no", "0123")
    assert (study.training.learning_rate, study.training.steps, study.training.rank) == (3e-5, 16, 4 if rest else 8)
    assert "# Étude" in file.read_text("utf-8")


def test_a_file_in_which_one_change_would_make_another_is_left_alone(tmp_path):
    text = "training: &same {steps: 4}\nsteering: *same\n"
    (file := tmp_path / "study.yaml").write_text(text)
    with pytest.raises(InputError, match=r"by hand: training\.learning_rate: 3e-05"):
        write_into(file, SETTINGS)
    assert file.read_text() == text
