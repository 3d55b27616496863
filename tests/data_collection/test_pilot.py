"""A pilot, a run's first look, its status, its cards and its forecast, with the real trainer on a tiny model."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from builders import selfother
from huggingface_hub import ModelCard
from tiny_models import tiny_model, tiny_study

import selfother_stats as so
from selfother_stats.api.studies import open_study
from selfother_stats.data_collection.backends.local.local_model import LocalModel
from selfother_stats.data_collection.job import Job
from selfother_stats.experiments.self_other import piloting
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.editing import write_into
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials

WAIVED = dict.fromkeys(["dominance", "transfer"], "The model is random.")
FEW = {"pairs": 1, "further_traits": False, "anchors": ["strong"]}
RATES = {24: (1e-6, 0.01)}
"""A model this small needs a higher rate than any that is tried by default."""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), hidden_size=48)


def study_file(folder, model, **changes):
    content = tiny_study(model, training={"offers": 16, "loss_on": "answer"}, probes=FEW, **changes)
    (file := folder / "study.yaml").write_text(f"# Mine\n{yaml.safe_dump(content)}")
    return file


def work(folder):
    return {path: path.stat().st_mtime_ns for name in ("adapters", "reads") for path in folder.glob(f"{name}/**/*.*")}


@pytest.fixture(scope="module")
def piloted(model, tmp_path_factory):
    folder, asked = tmp_path_factory.mktemp("piloted"), []
    file = study_file(folder, model, design={"arms": ["control", "toward_gamble"]}, gates={"not_applicable": WAIVED})
    read = LocalModel.read
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(piloting, "ROUNDS", RATES)
        patch.setattr(LocalModel, "read", lambda *given: asked.extend(given[1]) or read(*given))
        with pytest.raises(so.StoppedAtGate, match="time was up"):
            so.pilot(file, folder / "pilot", minutes=1e-9)
        assert load_study(file).pilot is None
        found = so.pilot(file, folder / "pilot")
        done = work(folder / "pilot")
        assert so.pilot(file, folder / "pilot").summary == found.summary
        assert work(folder / "pilot") == done
    return file, found, asked


def test_a_pilot_asks_only_for_choices_and_writes_what_works_into_the_study(piloted):
    file, found, asked = piloted
    study = load_study(file)
    assert [each.outcome for each in found.record.attempts] == ["unmoved", "works"]
    assert (study.training.learning_rate, study.training.steps) == (0.01, found.record.chosen.step)
    assert file.read_text().startswith("# Mine")
    assert {len(prompt.answers) for prompt in asked} == {2}
    assert all("for certain" in prompt.text for prompt in asked)
    assert "A learning rate of 0.01" in (file.parent / "pilot/pilot.html").read_text("utf-8")
    assert list(so.figures(file.parent / "pilot")) == ["behaviour"]


def test_the_registration_and_the_report_record_the_pilot_and_any_later_change(piloted, tmp_path):
    file = Path(shutil.copy(piloted[0], tmp_path))
    write_into(file, {"remarks": "The gate was chosen *after* screening."})
    text = so.register(file).read_text("utf-8")
    assert "A pilot chose the training settings, after trying 2 settings" in text
    assert r"chosen \*after\* screening" in text
    assert "changed after that pilot" not in text
    with pytest.raises(so.InputError, match="is registered"):
        so.pilot(file, tmp_path / "pilot")
    write_into(file, {"training.steps": 1})
    so.run(file, tmp_path / "run")
    assert "changed after that pilot" in (tmp_path / "run/report.md").read_text("utf-8")
    write_into(file, {"design.seeds": [900]})
    with pytest.raises(so.InputError, match="The pilot used the seed 900"):
        so.dry_run(file)


def test_a_model_that_chooses_by_value_in_no_format_is_not_trained(model, tmp_path):
    file = study_file(tmp_path, model, on_gate_failure="stop")
    before = file.read_bytes()
    with pytest.raises(so.StoppedAtGate, match="no answer format of the 8 tried"):
        so.pilot(file, tmp_path / "pilot")
    assert file.read_bytes() == before
    assert not (tmp_path / "pilot/adapters").exists()


def test_a_screening_must_be_of_the_studys_model(model, tmp_path):
    file = study_file(tmp_path, model, on_gate_failure="stop")
    so.screen(model, tmp_path / "screened", study=file, formats=["lettered"], offers=6)
    with pytest.raises(so.StoppedAtGate, match="no answer format"):
        so.pilot(file, tmp_path / "pilot", screened=tmp_path / "screened")
    assert not (tmp_path / "pilot/reads").exists()
    write_into(file, {"model.id": tiny_model(tmp_path / "another", seed=1)})
    with pytest.raises(so.InputError, match="holds no screening of this study's model"):
        so.pilot(file, tmp_path / "pilot", screened=tmp_path / "screened")


def test_a_preset_cannot_be_piloted(tmp_path):
    with pytest.raises(so.InputError, match="init PRESET"):
        so.pilot("protocol", tmp_path / "pilot")
    assert not (tmp_path / "pilot").exists()


def test_a_rate_that_is_too_low_stops_the_run_after_three_adapters(model, tmp_path, monkeypatch):
    """A random model fails the gates of the untrained model, so the test sets those aside."""
    monkeypatch.setattr(Job, "failed_gates", lambda *_: [])
    design = {"doses": [0.75, 1.0], "controls": "per_seed", "seeds": [4, 5]}
    study = tiny_study(model, on_gate_failure="stop", design=design, training={"learning_rate": 1e-4}, probes=FEW)
    with pytest.raises(so.StoppedAtGate, match=r"too weak\. Raise training\.learning_rate"):
        so.run(study, tmp_path)
    status = so.status(tmp_path)
    assert list(status.table["aim"][1:]) == [0.5, 0, 1]
    assert (len(status.left), status.is_running) == (7, False)
    assert "too weak" in status.log[-1]
    assert not (tmp_path / "trials.nc").exists()
    so.collect(study | {"on_gate_failure": "exploratory"}, tmp_path)
    assert not so.status(tmp_path).left


@pytest.fixture(scope="module")
def watched(model, tmp_path_factory):
    """What `status` saw of a run that was killed, before and after; and that run's folder once it is finished."""
    folder = tmp_path_factory.mktemp("watched")
    file, run = study_file(folder, model, design={"seeds": [0, 1, 2]}), folder / "run"
    command = [sys.executable, "-m", "selfother_stats", "run", file, "-o", run, "--no-analyze"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not list(run.glob("adapters/toward_sure*")):
            assert process.poll() is None
            time.sleep(0.005)
        alive = so.status(run)
        process.kill()
    dead = so.status(run)
    so.collect(file, run)
    return alive, dead, file, run


def test_status_tells_a_live_run_from_a_killed_one(watched):
    alive, dead, _, run = watched
    assert (alive.is_running, dead.is_running) == (True, False)
    assert "Run the same command to go on" in str(dead)
    assert "At this pace" in str(dead)
    assert "10 of 10 tasks are done" in selfother("status", run).stdout
    with pytest.raises(so.InputError, match=r"no run\.log"):
        so.status(run.parent)


def test_the_status_and_the_log_show_the_trials_behaviour_and_no_rating_or_path(watched):
    *_, run = watched
    choices, shown = load_trials(run)["choices"], so.status(run).table.set_index("adapter")
    means = choices[~choices["remapped"]].groupby("adapter")["choice"].mean()
    assert shown["trained"].to_dict() == pytest.approx(means.to_dict())
    log, name = (run / "run.log").read_text(), "toward_gamble-seed2-share1.0"
    assert f"{name}: P(gamble) {means[name]:.2f}, for an aim of 1.00" in log
    for text in (log, (run / "status.json").read_text()):
        assert "rating" not in text
        assert str(run.parent.parent) not in text


def test_each_adapter_has_a_card_that_the_hub_can_read_and_an_edited_one_stays(watched):
    _, _, file, run = watched
    paths = sorted(run.glob("adapters/*/README.md"))
    card, behaviour = ModelCard.load(paths[-1]), so.status(run).table.set_index("adapter")["trained"]
    assert (len(paths), card.data.library_name, card.data.base_model) == (9, "peft", None)
    for fact in ("| Arm | toward_sure |", "| Seed | 2 |", f"| {behaviour['toward_sure-seed2-share1.0']:.2f} |"):
        assert fact in card.text
    assert len({line for path in paths for line in path.read_text().splitlines() if "Hash of" in line}) == 9
    whole = paths[1].read_text()
    paths[0].write_text("Mine")
    paths[1].write_text("- **Developed by:** [More Information Needed]")
    so.collect(file, run)
    assert [path.read_text() for path in paths[:2]] == ["Mine", whole]


def test_the_forecast_grows_with_the_work_and_falls_with_frozen_layers(model, monkeypatch):
    monkeypatch.setattr("selfother_stats.data_collection.backends.local.pace._seconds", lambda work: 1.0)

    def hours(**training):
        return so.dry_run(tiny_study(model, training=training))["amount"]

    usual, longer, upper = hours(), hours(steps=20), hours(layers=[1])
    assert longer["Time, training"] == pytest.approx(10 * usual["Time, training"], rel=0.05)
    assert longer["Time, reading"] == usual["Time, reading"]
    assert upper["Time, in all"] < usual["Time, in all"]
    study = tiny_study(model, design={"seeds": [0, 1]})
    table = so.power(study, seeds=[2, 4], doses=[1], pairs=[2], replications=1, jobs=1).table
    whole = so.dry_run(study)["amount"]["Time, in all"]
    assert list(table["hours"]) == pytest.approx([whole, 2 * whole])


def test_tokens_are_guessed_for_a_model_that_cannot_be_loaded(model, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "unheard_of"}))
    study = open_study(tiny_study(model))
    guessed = so.dry_run(tiny_study(str(tmp_path)))["amount"]
    backend = LocalModel(study, tmp_path)
    examples = [x for run in plan_runs(study) for step in batches(run, study, load_wording(study)) for x in step]
    texts = [f"{each.prompt.text} {each.prompt.prefill}{each.answer}" for each in examples]
    real = sum(len(backend.base.chat.tokenizer.encode(text)) for text in texts)
    assert guessed["Tokens trained"] == pytest.approx(real, rel=0.2)
    assert guessed["Prompts read"] == so.dry_run(study)["amount"]["Prompts read"]
    assert "Time, in all" not in guessed
