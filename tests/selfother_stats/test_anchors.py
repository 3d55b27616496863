"""Anchored ratings on evidence of two strengths."""

from collections import Counter

import pandas as pd
import pytest
import yaml
from builders import answers_to, own_construct

from selfother_stats import InputError, export, import_trials, init
from selfother_stats.api.screen import _for_screening
from selfother_stats.api.studies import open_study
from selfother_stats.experiments.self_other.arms import plan
from selfother_stats.experiments.self_other.hosting import screening_plan
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study, with_changes
from selfother_stats.trials.storage import load_trials, to_tree

STRONG = {"probes": {"anchors": ["strong"]}}


def items_of(study):
    return study_items(study, load_wording(study))


def rewrite(file, change):
    content = yaml.safe_load(file.read_text("utf-8"))
    change(content)
    file.write_text(yaml.safe_dump(content), "utf-8")


@pytest.mark.parametrize("name", ["protocol", "time", "sycophancy", "scaffold"])
def test_mild_anchors_are_asked_by_default_and_change_no_other_prompt(name, tmp_path):
    study = open_study(own_construct(tmp_path) if name == "scaffold" else name)
    both, strong = items_of(study), items_of(with_changes(study, STRONG))
    mild = items_of(with_changes(study, {"probes": {"anchors": ["mild"]}}))["anchored"]
    assert both == strong | {"anchored": strong["anchored"] + mild}
    assert [item.columns for item in mild] == [item.columns | {"strength": "mild"} for item in strong["anchored"]]
    assert len({item.prompt.id for item in both["anchored"]}) == 2 * len(mild)
    assert "mild" in load_wording(study).parts()["evidence"]
    assert "mild" not in load_wording(with_changes(study, STRONG)).parts()["evidence"]


@pytest.mark.parametrize("anchors", [[], ["mild", "mild"], ["weak"]])
def test_anchors_are_a_distinct_list_of_known_strengths(anchors):
    with pytest.raises(InputError, match="anchors"):
        load_study({"probes": {"anchors": anchors}})


def test_the_anchored_keying_check_needs_the_strong_anchors():
    with pytest.raises(InputError, match="Add strong to"):
        plan(open_study({"probes": {"anchors": ["mild"]}, "gates": {"keying_check": "anchored"}}))


def test_a_construct_without_mild_wording_gets_strong_anchors_unless_the_study_asks_for_more(tmp_path):
    stated = own_construct(tmp_path)
    rewrite(tmp_path / "chat/evidence.yaml", lambda content: content.pop("mild"))
    with pytest.raises(InputError, match=r"no 'mild' section.*anchors: \[strong\]"):
        plan(open_study(stated))
    rewrite(stated, lambda content: content["probes"].pop("anchors"))
    for file in (stated, init("protocol", tmp_path / "new.yaml", construct=tmp_path / "chat")):
        assert plan(open_study(file)).metadata.planned().probes.anchors == ("strong",)


@pytest.mark.parametrize(
    ("mild", "message"),
    [({"high": "{who} chatted."}, "mild"), ({"high": "{who} chatted.", "low": "Curt."}, r"must contain \{who\}")],
)
def test_mild_wording_needs_both_poles_and_their_slot(mild, message, tmp_path):
    file = own_construct(tmp_path)
    rewrite(tmp_path / "chat/evidence.yaml", lambda content: content.update(mild=mild))
    with pytest.raises(InputError, match=message):
        load_wording(open_study(file))


@pytest.mark.parametrize("anchors", [["strong", "mild"], ["mild"]])
def test_a_screening_asks_only_the_strong_anchors(anchors):
    study = _for_screening(open_study({"probes": {"anchors": anchors}}), "fixed_lottery")
    (reading,) = screening_plan(study, ["fixed_lottery"], 6).base.readings()
    (anchored,) = [each.items for each in reading.asked if each.table == "anchored"]
    assert anchored
    assert not any("strength" in item.columns for item in anchored)


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    study = {
        "design": {"seeds": [0], "doses": [1.0]},
        "training": {"steps": 2},
        "offers": {"count": 6},
        "probes": {"pairs": 2, "addressees": ["self", "typical"]},
    }
    kit = export(study, tmp_path_factory.mktemp("kit"))
    return load_trials(import_trials(kit, answers=answers_to(kit, samples=1)))


def test_a_kits_answers_keep_their_strength(answered):
    assert Counter(answered["anchored"]["strength"]) == {"": 16, "mild": 16}
    told = answered["anchored"].merge(answered["prompts"], on="prompt")
    assert (told["text"].str.contains("always") == (told["strength"] == "")).all()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_strength_survives_export_and_import(kind, answered, tmp_path):
    folder = export(to_tree(answered), tmp_path, format=kind)
    assert load_trials(import_trials(folder)).content_hash() == answered.content_hash()
    tables = {name: folder / f"{name}.{kind}" for name in ("adapters", "choices", "ratings", "anchored")}
    expected = answered["anchored"]["strength"].tolist()
    assert load_trials(import_trials(**tables))["anchored"]["strength"].tolist() == expected


def test_an_imported_table_may_spell_out_strong(answered):
    tables = {name: answered[name] for name in ("adapters", "choices", "ratings")}
    spelt = answered["anchored"].replace({"strength": {"": "Strong"}})
    found = load_trials(import_trials(**tables, anchored=spelt))["anchored"]
    pd.testing.assert_series_equal(found["strength"], answered["anchored"]["strength"])
    with pytest.raises(InputError, match="faint"):
        import_trials(**tables, anchored=spelt.assign(strength="faint"))
