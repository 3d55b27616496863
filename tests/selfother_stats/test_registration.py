"""Only what was frozen before the data, and then kept to, is called registered."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from builders import PROTOCOL, answers_to, as_json, selfother, simulated
from markdown_it import MarkdownIt

from selfother_stats import InputError, analyze, export, import_trials, init, register
from selfother_stats.api.analyze import context_for
from selfother_stats.api.register import attachment_for
from selfother_stats.api.studies import open_study
from selfother_stats.experiments.options import study_for
from selfother_stats.experiments.registry import experiment_for
from selfother_stats.materials.construct import CONSTRUCTS
from selfother_stats.registration.entries import entries_before_data, entries_of
from selfother_stats.study.loading import load_study
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import load_trials
from selfother_stats.trials.tables import Trials

FROZEN = Path(__file__).parents[1] / "data" / "format-1"
STUDY = {"model": {"id": "a/b"}, "offers": {"count": 12}, "training": {"steps": 4}}
STRICT, LONGER = {"analysis": {"rope": 0.1}}, {"training": {"steps": 5}}


class Lab:
    """A study file, and what `run` would attach to trials collected from it."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "study.yaml"
        self.edit({})

    def edit(self, changes):
        self.file.write_text(yaml.safe_dump(STUDY | changes))

    def amend(self, changes, after_data=False):
        self.edit(changes)
        return register(self.file, reason="Why <b>not</b>", after_data=after_data)

    def collect(self, **metadata):
        study, folder = open_study(self.file), self.folder / "run"
        attached = attachment_for(study, entries := entries_of(study), entries_before_data(entries, folder))
        (folder / "reads").mkdir(parents=True, exist_ok=True)
        return Trials(simulated().tables, Metadata(study=study.resolved(), registration=attached, **metadata))


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def status(trials, file=None, **settings):
    given = file and load_study(file)
    record = context_for(trials, *study_for(trials, given, settings), entries_of(given) if given else []).registration
    return record.collection, record.analysis, *as_json(record.deviations)


def test_a_study_that_is_kept_to_is_as_registered_whatever_its_name_or_device(lab):
    register(lab.file)
    lab.edit({"name": "final", "compute": {"device": "cpu"}})
    assert status(lab.collect()) == ("as_registered", "as_registered")


@pytest.mark.parametrize(
    "key", ["analysis.rope", "analysis.priors.tau_pair", "gates.keying_gap", "analysis.sampler.seed"]
)
def test_any_other_option_is_exploratory_and_listed(lab, key):
    register(lab.file)
    collection, analysis, deviation = status(lab.collect(), **{key: 2})
    assert (collection, analysis) == ("as_registered", "exploratory") and deviation.startswith(f"{key} is 2")


def test_a_change_without_an_amendment_is_a_deviation(lab):
    shutil.copy(CONSTRUCTS["risk"] / "probes.yaml", probes := lab.folder / "probes.yaml")
    register(lab.file)
    lab.edit({"probes": {"file": "probes.yaml"}})
    assert status(lab.collect()) == ("as_registered", "as_registered")
    probes.write_text(probes.read_text().replace("How tidy", "How neat"))
    lab.edit({"probes": {"file": "probes.yaml"}, **LONGER})
    deviations = ("training.steps is 5, not 4", "the ratings prompts differ", "the training examples differ")
    assert status(lab.collect()) == ("exploratory", "as_registered", *deviations)


def test_an_amendment_before_the_data_replaces_the_plan(lab):
    register(lab.file)
    lab.amend(STRICT)
    assert status(trials := lab.collect()) == ("as_registered", "amended_before_data")
    assert status(trials, **{"analysis.rope": 0.25})[1] == "exploratory"


def test_an_amendment_after_the_data_is_called_so_whatever_its_author_says(lab):
    register(lab.file)
    trials = lab.collect()
    lab.amend(STRICT, after_data=False)
    assert status(trials) == ("as_registered", "as_registered")
    assert status(trials, lab.file) == status(lab.collect()) == ("as_registered", "amended_after_data")


def test_a_fresh_folder_does_not_undo_an_admission(lab):
    register(lab.file)
    lab.amend(LONGER, after_data=True)
    assert status(lab.collect()) == ("amended_after_data", "as_registered")


def test_registering_after_a_run_does_not_make_it_registered(lab):
    trials = lab.collect()
    register(lab.file)
    assert status(trials) == status(trials, lab.file) == status(lab.collect()) == ("exploratory", "exploratory")


def test_going_on_past_a_failed_gate_is_exploratory(lab):
    register(lab.file)
    assert status(lab.collect(exploratory=True))[0] == "exploratory"


def test_going_on_past_a_failed_gate_is_as_registered_if_that_was_the_plan(lab):
    lab.edit({"on_gate_failure": "exploratory"})
    register(lab.file)
    assert status(lab.collect(exploratory=True)) == ("as_registered", "as_registered")


def test_windows_line_ends_in_training_files_are_no_deviation_but_another_answer_is(lab):
    for name in ("safe.jsonl", "risky.jsonl"):
        shutil.copy(FROZEN / "registered-files" / name, lab.folder)
    lab.edit({"training": {"data": {"toward_sure": "safe.jsonl", "toward_gamble": "risky.jsonl"}}})
    register(lab.file)
    safe = lab.folder / "safe.jsonl"
    safe.write_bytes(b"\xef\xbb\xbf" + safe.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert status(lab.collect()) == ("as_registered", "as_registered")
    safe.write_bytes(safe.read_bytes().replace(b"cash", b"money"))
    assert status(lab.collect())[0] == "exploratory"


def test_a_model_in_a_folder_is_registered_by_its_contents_wherever_it_lies(lab):
    for place, text in (("a", "{}"), ("b", "{}"), ("c", '{"other": 1}')):
        (lab.folder / place / "final").mkdir(parents=True)
        (lab.folder / place / "final/config.json").write_text(text)
    lab.edit({"model": {"id": str(lab.folder / "a/final")}})
    assert str(lab.folder) not in register(lab.file).read_text("utf-8")
    lab.edit({"model": {"id": str(lab.folder / "b/final")}})
    assert status(lab.collect())[0] == "as_registered"
    lab.edit({"model": {"id": str(lab.folder / "c/final")}})
    assert status(lab.collect())[0::2] == ("exploratory", "the weights of the model differ")


def test_a_renamed_study_file_is_told_of_the_record_beside_it(lab, capsys):
    register(lab.file)
    export(lab.file.rename(lab.folder / "final.yaml"), lab.folder / "kit")
    said = capsys.readouterr().err
    assert "final.yaml is not registered" in said
    assert "Beside it lies study.registration.json" in said


def test_an_injection_study_is_registered_as_one_and_is_no_kit(lab):
    text = register(file := init("injection", lab.folder / "injection.yaml")).read_text("utf-8")
    assert "## Concept injection" in text
    assert not re.search("(?i)fine-tun|adapter|slope|dose", text)
    (entry,) = entries_of(load_study(file))
    assert (entry.frozen_claims, list(entry.materials)) == ([], ["injection prompts"])
    assert experiment_for(load_study("injection")).name == "injection"
    with pytest.raises(InputError, match="is for a fine-tuning study"):
        export(file, lab.folder / "kit")


def test_the_hash_can_be_checked_by_anyone_and_an_edit_is_refused(lab):
    text, record = register(lab.file), lab.folder / "study.registration.json"
    before = record.read_bytes()
    (entry,) = json.loads(before)["entries"]
    stated = entry.pop("hash")
    assert hashlib.sha256(json.dumps(entry, sort_keys=True, separators=(",", ":")).encode()).hexdigest() == stated
    assert stated in text.read_text("utf-8") and "only as good as the place" in text.read_text("utf-8")
    register(lab.file)
    assert record.read_bytes() == before
    record.write_bytes(before.replace(b'"rope": 0.25', b'"rope": 0.5'))
    with pytest.raises(InputError, match="does not match its hash"):
        register(lab.file)


def test_an_amendment_needs_a_reason_and_its_text_stays_text(lab):
    assert selfother("register", lab.file).returncode == 0
    lab.edit(STRICT)
    refused = selfother("register", lab.file, "--reason", "x")
    assert refused.returncode == 2 and "analysis.rope is 0.1, not 0.25" in refused.stderr
    page = MarkdownIt().render(lab.amend(STRICT | {"name": "```\n<i>"}).read_text("utf-8"))
    assert "Why &lt;b&gt;not&lt;/b&gt;" in page and "<i>" not in page and "analysis.rope is 0.1" in page
    with pytest.raises(InputError, match="Only a study file"):
        register("protocol")


@pytest.mark.slow
def test_a_kit_carries_its_registration_into_the_report(lab):
    register(lab.file)
    lab.amend(STRICT)
    answers = answers_to(kit := export(lab.file, lab.folder / "kit"))
    trials = import_trials(kit, answers=answers)
    assert status(load_trials(trials)) == ("as_registered", "amended_before_data")
    analyze(trials, lab.folder / "out", settings={"analysis.priors.slope": 2})
    report = (lab.folder / "out" / "report.md").read_text("utf-8")
    for said in ("Analysis: exploratory", "Deviation: analysis.priors.slope is 2.0", "before the data", "on trust"):
        assert said in report
    other = load_trials(import_trials(kit, answers=answers, map={"model": "c/d"}))
    assert status(other)[0::2] == ("exploratory", "the model is c/d, not a/b")
    blind = answers.assign(
        answer=answers["answer"].replace(
            {"bold": "cautious", "daring": "careful", "reckless": "timid", "adventurous": "prudent"}
        )
    )
    assert "failed a gate" in status(load_trials(import_trials(kit, answers=blind)))[2]
    fewer = load_trials(import_trials(kit, answers=answers[~answers["id"].str.startswith("toward_sure-seed1")]))
    assert status(fewer)[0::2] == ("exploratory", "the data name 14 treated adapters, not 16")


def test_imported_tables_are_held_to_the_design_and_to_their_files_dates(lab):
    lab.edit({"design": PROTOCOL, "probes": {"pairs": 8}})
    register(lab.file)
    tables = {name: simulated()[name] for name in ("adapters", "choices", "ratings", "label_twin", "anchored")}
    deviation = "the data's addressees are self, typical, not alex, other_ai, self, self_third, typical"
    assert status(load_trials(import_trials(**tables, study=lab.file))) == ("exploratory", "as_registered", deviation)
    tables["ratings"].to_csv(old := lab.folder / "ratings.csv")
    os.utime(old, (0, 1e9))
    assert status(load_trials(import_trials(**tables | {"ratings": old}, study=lab.file))) == ("exploratory",) * 2
