"""Defaults may change. Stored studies, their hashes and their registrations may not."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from builders import about

from selfother_stats import InputError, export, init, register
from selfother_stats.api.studies import open_study
from selfother_stats.core.files import digest
from selfother_stats.materials.consistency import own_files_hash
from selfother_stats.materials.construct import CONSTRUCTS
from selfother_stats.materials.wording import load_wording
from selfother_stats.registration.contents import material_hashes
from selfother_stats.registration.deviations import Terms, all_differences
from selfother_stats.registration.entries import entries_of, hash_version
from selfother_stats.study.loading import changes, load_study, merged
from selfother_stats.study.options import Analysis
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import assumed, hashed_settings, stored_study
from selfother_stats.trials.storage import load_trials

FROZEN = Path(__file__).parents[1] / "data" / "format-1"
LISTS = {
    "adapters": [{"path": "a", "arm": "x"}],
    "claims": {"mine": "difference > 0"},
    "served": {"adapters": [{"name": "a", "arm": "x"}]},
    "prediction": {"models": [{"name": "a"}, {"name": "b"}]},
    "analysis": {"leave_out": [{"seed": 1, "reason": "why"}]},
}


def test_a_short_file_gets_the_better_values():
    study = open_study({})
    assert (study.probes.scale, study.probes.addressees[-1], study.content_cue.histories) == ("0-9", "self_third", 4)
    assert (study.training.offers_drawn, study.training.loss_on) == ("per_seed", "answer_and_end")


@pytest.mark.parametrize("content", [{"materials": "sycophancy"}, {"served": {"kind": "vllm"}}])
def test_the_content_cue_is_left_out_where_it_cannot_run(content):
    assert open_study(content).content_cue.histories == 0


def test_every_key_has_what_earlier_releases_assumed_and_none_of_that_has_changed():
    """A new key needs a line in assumed.yaml. The frozen registration spells out the last release's every default."""
    assert stored_study({}).resolved() == assumed()
    (entry,) = json.loads((FROZEN / "registered-injection/study.registration.json").read_bytes())["entries"]
    differing = {change.key for change in changes(assumed(), stored_study(entry["study"]).resolved())}
    assert differing == {"model.id", "injection.experiments", "injection.concepts", "injection.paraphrases"}


def test_stored_studies_keep_their_meaning_and_their_hashes():
    trials = load_trials(FROZEN)
    study = trials.metadata.planned()
    assert (study.probes.scale, study.training.loss_on, study.training.offers_drawn) == ("1-9", "answer", "once")
    assert load_wording(study).study_hash(study) == about(trials)["study_hash"]
    assert trials.metadata.hash_version == 1


def test_the_entries_of_lists_hash_as_the_last_release_hashed_them():
    """A key that is added to such an entry must stay out of `hashed_settings` while it is not used."""
    assert digest(hashed_settings(stored_study(LISTS))).startswith("ab64cf9da8a048d9")


def deviations(file, experiment=None):
    study = open_study(file, experiment)
    entries = entries_of(study)
    return all_differences(Terms.of(entries[-1]), Terms(study, material_hashes(study, hash_version(entries))))


def add_the_advised_lines(file):
    with pytest.raises(InputError, match="relies on defaults that have changed") as error:
        export(file, file.parent / "kit")
    lines = yaml.safe_load(str(error.value).split("\n\n")[1])
    file.write_text(yaml.safe_dump(merged(yaml.safe_load(file.read_text()), lines)))
    return lines


@pytest.mark.parametrize("name", ["registered", "registered-files"])
def test_a_registered_file_that_relies_on_an_old_default_is_refused_with_the_lines_to_add(name, tmp_path):
    file = shutil.copytree(FROZEN / name, tmp_path / name) / "study.yaml"
    assert add_the_advised_lines(file)["probes"]["scale"] == "1-9"
    assert deviations(file) == []
    file.write_text(file.read_text().replace("loss_on: answer", "loss_on: answer_and_end"))
    text = register(file, reason="It ends its replies.", after_data=False).read_text("utf-8")
    assert (
        text.partition("It ends its replies.")[2].split("\n\n")[1] == "- training.loss_on is answer_and_end, not answer"
    )
    assert "/home/" not in text


def test_a_registered_file_is_not_refused_for_defaults_that_its_experiment_does_not_use():
    assert deviations(FROZEN.parents[2] / "reports/prediction/study.yaml") == []
    assert deviations(FROZEN / "registered-injection/study.yaml", "injection") == []


def test_a_file_that_was_registered_for_fine_tuning_and_injection_keeps_both_and_its_claims(tmp_path):
    file = shutil.copytree(FROZEN / "registered-injection", tmp_path / "both") / "study.yaml"
    assert add_the_advised_lines(file) == {"injection": {"fine_tunes_too": True}}
    assert add_the_advised_lines(file)["probes"]["scale"] == "1-9"
    file.write_text(file.read_text() + "offers: {count: 50}\n")
    register(file, reason="Fewer offers.", after_data=False)
    assert len(entries_of(open_study(file))[-1].frozen_claims) == 2


def test_probes_of_ones_own_need_no_third_person(tmp_path):
    probes = yaml.safe_load((CONSTRUCTS["risk"] / "probes.yaml").read_bytes())
    del probes["addressees"]["self_third"]
    (file := tmp_path / "probes.yaml").write_text(yaml.safe_dump(probes))
    assert list(load_wording(open_study({"probes": {"file": str(file)}})).probes.addressees)[-1] == "other_ai"


def test_a_registration_tells_served_models_apart_whose_paths_end_alike(tmp_path):
    adapters = [{"name": f"/home/me/v1/{arm}", "arm": arm, "seed": 0} for arm in ("safe", "risky")]
    content = {"model": {"id": "/home/me/v1/final"}, "served": {"kind": "vllm", "adapters": adapters}}
    (file := tmp_path / "study.yaml").write_text(yaml.safe_dump(content))
    register(file)
    assert deviations(file) == []
    assert "/home/" not in file.with_suffix(".registration.json").read_text()
    file.write_text(file.read_text().replace("v1", "v2"))
    assert [each.values for each in deviations(file)] == [{"name": "paths on the server"}]


def test_runs_on_ones_own_files_have_the_design_that_the_last_release_gave_them(tmp_path):
    folder = shutil.copytree(FROZEN / "registered-files", tmp_path / "files")
    study = load_study(folder / "study.yaml")
    as_registered = entries_of(study)[0].materials["files of your own"]
    assert own_files_hash(study) == as_registered
    (folder / "safe.jsonl").write_bytes((folder / "safe.jsonl").read_bytes().replace(b"\n", b"\r\n"))
    assert own_files_hash(study) == as_registered


def test_the_next_change_of_a_default_needs_no_more_code(tmp_path, monkeypatch):
    (file := tmp_path / "study.yaml").write_text("model: {id: a/b}")
    register(file)
    before = hashed_settings(open_study(file))
    monkeypatch.setattr(
        Study.model_fields["analysis"], "default", Analysis.model_construct(set(), **dict(Analysis(rope=0.3)))
    )
    try:
        Study.model_rebuild(force=True)
        assert add_the_advised_lines(file) == {"analysis": {"rope": 0.25}}
        assert hashed_settings(open_study(file)) == before
    finally:
        monkeypatch.undo()
        Study.model_rebuild(force=True)


@pytest.mark.parametrize("start", ["a short file", "init"])
def test_an_adapter_is_trained_on_every_row_of_the_users_files_unless_the_study_sets_steps(start, tmp_path):
    for name in ("safe", "risky"):
        rows = (json.dumps({"prompt": f"Client {at}?", "completion": f"{name} {at}"}) for at in range(600))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(rows))
    content = yaml.safe_load(init("protocol", tmp_path / "new.yaml").read_text()) if start == "init" else {}
    data = {"toward_sure": str(tmp_path / "safe.jsonl"), "toward_gamble": str(tmp_path / "risky.jsonl")}
    content = merged(content, {"training": {"data": data}, "design": {"doses": [1.0], "seeds": [0]}})
    trained = (export(content, tmp_path / "kit") / "training/toward_gamble-seed0-share1.0.jsonl").read_text()
    assert len(set(trained.splitlines())) == 600
    assert open_study(merged(content, {"design": {"regimes": ["steering"]}})).steering.steps == 75

    fewer = export(merged(content, {"training": {"steps": 10}}), tmp_path / "fewer")
    assert "at most 80 of the 600 rows" in (fewer / "kit.json").read_text()
