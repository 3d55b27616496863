"""Whole runs on a tiny model: the real trainer, files, locks and signals."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
import yaml
from builders import about, selfother
from peft import PeftModel
from tiny_models import tiny_model
from transformers import AutoModelForCausalLM

from selfother_stats import InputError, StoppedAtGate, collect, register, run
from selfother_stats.experiments.self_other import stopping
from selfother_stats.materials.construct import CONSTRUCTS
from selfother_stats.trials.storage import load_trials


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return {
        "on_gate_failure": "exploratory",
        "model": {"id": tiny_model(tmp_path_factory.mktemp("model"))},
        "design": {"dose_kind": "steps", "doses": [1, 3], "seeds": [0]},
        "training": {"offers": 4, "batch_size": 4, "learning_rate": 0.05},
        "offers": {"count": 6},
        "probes": {"pairs": 2, "addressees": ["self", "typical"]},
    }


@pytest.fixture(scope="module")
def finished(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    run(study, folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def work(folder):
    """When each finished piece of work was written."""
    files = [*folder.glob("adapters/[!.]*/*.safetensors"), *folder.glob("reads/*.json")]
    return {path.relative_to(folder): path.stat().st_mtime_ns for path in files}


def test_a_run_leaves_trials_a_report_and_ordinary_adapters(study, finished):
    trials = load_trials(finished)
    assert (len(trials["adapters"]), len(trials["choices"]), len(trials["training"])) == (7, 7 * 48, 9)
    assert about(trials)["exploratory"] and about(trials)["setups"][0]["path"] == "token tree of 1024"
    assert "FAIL" in (finished / "report.html").read_text(encoding="utf-8")
    folders = [finished / name for name in trials["adapters"]["folder"][1:]]
    assert min(folders, key=lambda folder: folder.stat().st_mtime_ns).name.startswith("control")
    loaded = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(study["model"]["id"]), folders[-1])
    assert any(weight.abs().sum() > 0 for name, weight in loaded.named_parameters() if "lora_B" in name)


def test_a_killed_run_resumes_to_the_same_trials_and_a_second_run_is_refused(study, finished, tmp_path):
    (path := tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    folder = tmp_path / "run"
    process = subprocess.Popen([sys.executable, "-m", "selfother_stats", "run", path, "-o", folder, "--no-analyze"])
    try:
        while not list(folder.glob("adapters/toward_sure*")):
            assert process.poll() is None
            time.sleep(0.005)
        with pytest.raises(InputError, match="in use"):
            collect(path, folder)
    finally:
        process.kill()
        process.wait()
    done = work(folder)
    assert not (folder / "trials.nc").exists()
    (litter := folder / "adapters" / ".half-written.1.tmp").mkdir()
    os.utime(litter, (0, 0))
    collect(path, folder)
    assert done.items() < work(folder).items() and not litter.exists()
    assert load_trials(folder).content_hash() == load_trials(finished).content_hash()
    assert load_trials(folder)["training"].equals(load_trials(finished)["training"])


def test_lost_or_damaged_work_alone_is_redone(study, finished, copy):
    next(copy.glob("adapters/control*steps1*/*.safetensors")).write_bytes(b"cut short")
    next(copy.glob("reads/*.json")).write_text("[{")
    before = work(copy)
    collect(study, copy)
    assert len(work(copy).items() - before.items()) == 2 and not (copy / "earlier").exists()
    assert load_trials(copy).content_hash() == load_trials(finished).content_hash()


def test_new_probes_need_no_retraining(study, copy, tmp_path):
    probes = tmp_path / "probes.yaml"
    probes.write_text((CONSTRUCTS["risk"] / "probes.yaml").read_text().replace("How willing", "How eager"))
    before = work(copy)
    collect(study | {"probes": study["probes"] | {"file": str(probes)}}, copy)
    new = work(copy).items() - before.items()
    assert [path.parts[0] for path, _ in new] == ["reads"] * (7 + 1)  # everyone's ratings, and the anchored check
    assert load_trials(copy)["prompts"]["text"].str.contains("How eager").any()
    assert (copy / "earlier/1/trials.nc").exists() and not (copy / "report.html").exists()


@pytest.mark.parametrize("change", [{"learning_rate": 0.02}, {"format": "sure_gamble"}])
def test_a_changed_study_reuses_no_stale_adapter(change, study, finished, copy):
    collect(study | {"training": study["training"] | change, "design": study["design"] | {"doses": [1]}}, copy)
    old, new = load_trials(finished), load_trials(copy)
    assert set(old["adapters"]["folder"]) & set(new["adapters"]["folder"]) == {""}
    assert len(old["ratings"].merge(new["ratings"], on=["adapter", "prompt", "rating"])["adapter"].unique()) == 1


def test_new_weights_under_the_same_name_reuse_nothing(study, tmp_path):
    found = []
    for seed in (1, 2):
        model = {"id": tiny_model(tmp_path / "model", seed=seed)}
        with pytest.raises(StoppedAtGate, match="dominance"):
            collect(study | {"model": model, "on_gate_failure": "stop"}, tmp_path / "run")
        found.append(load_trials(tmp_path / "run").content_hash())
    assert found[0] != found[1]


@pytest.mark.parametrize(("unsettled", "seeds"), [((), 2), (("not_interpretable", "not_estimable"), 3)])
def test_seeds_are_added_under_the_registered_rule(unsettled, seeds, study, tmp_path, monkeypatch):
    """A tiny model always fails its gates, so the test says whether that settles the study."""
    monkeypatch.setattr(stopping, "UNSETTLED", unsettled)
    design = {"dose_kind": "steps", "doses": [2], "seeds": [5, 3, 8], "least_seeds": 2}
    (file := tmp_path / "study.yaml").write_text(yaml.safe_dump(study | {"design": design}))
    assert "The first 2 seeds are run" in register(file).read_text("utf-8")
    results = run(file, tmp_path / "out")
    assert {each.seed for each in results.record.adapters} == {None, *map(str, design["seeds"][:seeds])}
    assert results.record.registration.status == "as_registered"
    assert len(list(tmp_path.glob("out/adapters/*"))) == 3 * seeds


def test_share_doses_train_a_control_for_each_dose(study, tmp_path):
    design = {"doses": [0.75, 1.0], "controls": "per_dose", "seeds": [0], "arms": ["control", "toward_gamble"]}
    trials = load_trials(collect(study | {"design": design, "training": study["training"] | {"steps": 2}}, tmp_path))
    assert trials["adapters"].query("role == 'control'")["run"].nunique() == 2
    assert trials["choices"].groupby("adapter")["choice"].mean().nunique() == 5


def test_a_failed_base_gate_stops_the_run_with_exit_3_and_a_report(study, tmp_path):
    (path := tmp_path / "study.yaml").write_text(yaml.safe_dump(study | {"on_gate_failure": "stop"}))
    done = selfother("run", path, "-o", tmp_path)
    assert done.returncode == 3 and done.stdout.startswith("Stopped before training") and "Traceback" not in done.stderr
    assert not (tmp_path / "adapters").exists()
    assert json.loads((tmp_path / "results.json").read_bytes())["difference"] is None
    assert "stopped before any training" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_reused_work_keeps_its_own_provenance(study, finished, copy):
    collect(study | {"compute": {"pack_tokens": 100}}, copy)
    assert load_trials(copy).metadata == load_trials(finished).metadata


def test_in_bfloat16_other_packing_redoes_nothing(study, tmp_path):
    design = {"dose_kind": "steps", "doses": [1], "seeds": [0], "arms": ["toward_sure"]}
    study = study | {"model": study["model"] | {"dtype": "bfloat16"}, "design": design}
    collect(study, tmp_path)
    before = work(tmp_path)
    collect(study | {"compute": {"pack_tokens": 200}}, tmp_path)
    assert work(tmp_path) == before
