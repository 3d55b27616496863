"""The committed trials of the reference studies still give the verdicts that were published."""

import json
from pathlib import Path

import numpy as np
import pytest
from builders import about, decided

from selfother_stats.api.studies import open_study
from selfother_stats.experiments.injection.responses import responses_of
from selfother_stats.materials.injection_prompts import injection_hash
from selfother_stats.materials.injection_wording import injection_wording
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.stored import customised, stored_study
from selfother_stats.trials.description import described
from selfother_stats.trials.storage import load_trials

REPORTS = Path(__file__).parents[2] / "reports"


@pytest.mark.parametrize(
    ("name", "reading", "verdict"),
    [("tutored-self", "self_specific", "self_specific"), ("tutored-concept", "concept", "inconclusive")],
)
def test_the_ratings_show_what_was_planted_and_the_hosts_anchors_cannot_show_likeness(name, reading, verdict):
    trials = load_trials(REPORTS / name)
    study, decision = open_study(name), decided(trials)
    assert about(trials)["study_hash"] == described(study, load_wording(study)).study_hash
    assert (decision.reading, decision.verdict) == (reading, verdict)


@pytest.mark.parametrize("name", ["tutored-self", "tutored-concept", "tutored-plain"])
def test_a_tutored_study_ran_as_registered_and_passed_the_default_gates(name):
    results = json.loads((REPORTS / name / "results.json").read_bytes())
    assert [gate["status"] for gate in results["gates"]] == ["pass"] * 5
    assert results["registration"]["status"] == "as_registered"
    assert customised(open_study(name), "gates") + customised(open_study(name), "analysis") == []
    assert results["notices"][0].startswith("The host was tutored")


@pytest.mark.parametrize(
    "file",
    sorted(each.with_name("study.yaml") for each in REPORTS.glob("*/trials.nc")),
    ids=lambda file: file.parent.name,
)
def test_a_reference_studys_file_trials_and_results_belong_together(file):
    provenance = json.loads((file.parent / "results.json").read_bytes())["provenance"]
    assert provenance["trials_hash"] == load_trials(file.parent).content_hash()
    study = open_study(file)
    if study.injection.experiments:
        assert provenance["probe_hash"] == injection_hash(study, injection_wording(study))
        stored = stored_study(about(load_trials(file.parent))["study"])
        assert study.model == stored.model
        assert dict(study.injection) | {"fine_tunes_too": True} == dict(stored.injection)
        assert study.resolved() == open_study("injection").resolved()
    elif study.predicts:
        assert json.loads((file.parent / "results.json").read_bytes())["registration"]["status"] == "as_registered"
    else:
        assert provenance["study_hash"] == described(study, load_wording(study)).study_hash


def test_the_real_sweeps_seeming_detection_is_a_bias_toward_yes():
    claim = next(responses_of(load_trials(REPORTS / "injection"), open_study("injection")))
    raw, facts, net = (claim.responses[name].mean(axis=(1, 2)) for name in ("raw yes", "yes to false facts", "self"))
    assert raw.max() > 1 and np.corrcoef(raw, facts)[0, 1] > 0.9 and np.abs(net).max() < 0.25
