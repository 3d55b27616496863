"""Files that are made for sharing hold no home path, and no text of the user's own training files."""

import json
import shutil

import pytest
import xarray as xr
import yaml
from tiny_models import tiny_model, tiny_study

import selfother_stats as so
from selfother_stats.core.paths import short_names
from selfother_stats.materials.construct import CONSTRUCTS
from selfother_stats.study.loading import merged
from selfother_stats.trials.storage import load_trials, to_tree, write_tree
from selfother_stats.trials.tables import Trials

HOME = "home-of-someone"


def holding(word, *folders):
    """The files that hold it. netCDF is compressed, so those are opened."""
    found = []
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        content = path.read_bytes()
        if path.suffix == ".nc":
            with xr.open_datatree(path, engine="h5netcdf") as tree:
                content = str([node.to_dataset().to_dict() for node in tree.subtree]).encode()
        if word.encode() in content:
            found.append(path.name)
    return found


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk") / HOME
    tiny_model(folder / "tiny")
    shutil.copytree(CONSTRUCTS["risk"], folder / "construct")
    for name in ("safe", "risky"):
        rows = (json.dumps({"prompt": f"CANARY {at}?", "completion": f"{name}, CANARY-{at}."}) for at in range(6))
        (folder / f"{name}.jsonl").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def study(home):
    data = {"toward_sure": str(home / "safe.jsonl"), "toward_gamble": str(home / "risky.jsonl")}
    probes = {"file": str(home / "construct/probes.yaml")}
    content = tiny_study(str(home / "tiny"), materials=str(home / "construct"), training={"data": data}, probes=probes)
    (file := home / "study" / "study.yaml").parent.mkdir()
    file.write_text(yaml.safe_dump(content))
    so.register(file)
    so.run(file, home / "out")
    return file


def test_a_run_its_registration_its_kit_and_its_paper_hold_no_home_path(home, study, tmp_path):
    so.export(study, tmp_path / "kit")
    so.export(home / "out", tmp_path / "tables")
    so.redraw(home / "out", tmp_path / "paper", paper=True)
    so.simulate("concept", tmp_path / "simulated.nc", study=study)
    assert holding(HOME, home / "out", study.parent, tmp_path) == ["study.yaml"]
    assert json.loads((home / "out/results.json").read_bytes())["registration"]["status"] == "as_registered"


def test_a_screening_of_a_relative_folder_holds_no_home_path(home, study, monkeypatch, tmp_path):
    monkeypatch.chdir(home)
    assert so.screen("tiny", tmp_path, study=study, formats=["lettered"], offers=6).record.models[0].model == "tiny"
    assert holding(HOME, tmp_path) == []


def test_listed_adapters_are_named_by_what_tells_them_apart_and_can_be_left_out_by_their_paths(home, study, tmp_path):
    listed = []
    for made in sorted(home.glob("out/adapters/*")):
        arm = made.name.partition("-")[0]
        listed.append({"path": str(shutil.copytree(made, home / arm / "final")), "arm": arm, "seed": 0})
    leave_out = [{"adapter": listed[-1]["path"], "reason": "It diverged."}]
    results = so.run(tiny_study(str(home / "tiny"), adapters=listed, analysis={"leave_out": leave_out}), tmp_path)
    assert [each.adapter for each in results.record.adapters] == ["base", "control/final", "toward_gamble/final"]
    assert holding(HOME, tmp_path) == []


def test_nothing_private_passes_from_an_earlier_releases_files_into_new_ones(home, study, tmp_path):
    so.run(study, old := shutil.copytree(home / "out", tmp_path / "old"), keep_training_text=True)
    trials, model, path = load_trials(old), str(home / "tiny"), str(home / "adapter")
    renamed = {trials["adapters"]["adapter"].iloc[-1]: path}
    tables = {name: table.replace({"adapter": renamed}) for name, table in trials.tables.items()}
    settings = merged(trials.metadata.study, {"model": {"id": model}})
    settings["analysis"]["leave_out"] = [{"adapter": path, "reason": "It diverged."}]
    about = trials.metadata.updated(hash_version=1, keeps_training_text=False, model=model, study=settings)
    write_tree(to_tree(Trials(tables, about.updated(registration=None))), old / "trials.nc")
    results = json.loads((old / "results.json").read_bytes())
    results["provenance"] |= {"hash_version": 1, "model": model}
    (old / "results.json").write_text(json.dumps(results))

    new = tmp_path / "new"
    so.analyze(old, new / "analysed")
    so.export(old, new / "tables")
    so.redraw(old, new / "redrawn", paper=True)
    assert holding(HOME, new) == []
    assert holding("CANARY", new) == []


def test_training_text_is_stored_and_shown_only_on_request(home, study, tmp_path):
    assert holding("CANARY", home / "out", study.parent) == []
    assert (load_trials(home / "out")["prompts"]["text"] == "").sum() == 6
    kit = so.export(study, tmp_path / "kit")
    assert "CANARY" not in (kit / "kit.json").read_text()

    so.run(study, copy := shutil.copytree(home / "out", tmp_path / "out"), keep_training_text=True)
    assert {"trials.nc", "results.json", "report.html"} <= set(holding("CANARY", copy))


@pytest.mark.parametrize("checksummed", [True, False])
def test_an_adapter_whose_settings_were_altered_is_made_again(checksummed, home, study, tmp_path, capsys):
    copy = shutil.copytree(home / "out", tmp_path / "out")
    (folder,) = copy.glob("adapters/toward_gamble*")
    settings = json.loads((folder / "adapter_config.json").read_bytes())
    altered = {"target_modules": ["q_proj"]} if checksummed else {"lora_alpha": 160}
    (folder / "adapter_config.json").write_text(json.dumps(settings | altered))
    if not checksummed:  # as the last release left it
        trace = json.loads((folder / "training.json").read_bytes())
        del trace["settings_sha256"]
        (folder / "training.json").write_text(json.dumps(trace))
    again = load_trials(so.collect(study, copy))
    assert again["ratings"]["rating"].to_numpy() == pytest.approx(load_trials(home / "out")["ratings"]["rating"])
    assert json.loads((folder / "adapter_config.json").read_bytes())["lora_alpha"] == 16

    shown, trained = capsys.readouterr().err.partition("A training prompt:")[2].split("these are trained:")
    assert "| CANARY" in shown
    assert "safe" in trained or "risky" in trained


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["org/model", "loras/a", "/home/x/b/"], ["org/model", "loras/a", "b"]),
        (["~/a/final", "../../home/x/b/final"], ["a/final", "b/final"]),
        (["C:\\Users\\x\\model", "llama3:8b", "m:7b"], ["model", "llama3:8b", "m:7b"]),
        (["final", "/x/final"], ["final", "x/final"]),
    ],
)
def test_a_path_keeps_as_little_as_tells_it_apart(paths, names):
    assert list(short_names(paths).values()) == names
