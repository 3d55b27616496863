"""Trials go out and come back unchanged; a study goes out as a kit, and its answers come back as trials."""

import csv
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from builders import about, answers_to, edited, simulated
from hypothesis import given
from hypothesis import strategies as st

from selfother_stats import InputError, analyze, export, import_trials
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.readers.text_cells import defused, restored
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials, to_tree

FROZEN = Path(__file__).parents[1] / "data" / "format-1"
AWKWARD = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "\t=x",
    " =x",
    "'=x",
    "a;=b",
    "A",
    "a",
    " a ",
    "NA",
    "007",
    "1.0",
    'x"\r\ny',
    "日本",
]


def assert_same(trials, original):
    for name, table in original.tables.items():
        pd.testing.assert_frame_equal(trials[name], table, check_exact=True)
    assert trials.metadata == original.metadata


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_trials_import_back_unchanged(kind, tmp_path):
    trials = load_trials("example")
    names = dict(zip(trials["adapters"]["adapter"], AWKWARD, strict=False))
    renamed = {
        name: lambda t: t.assign(adapter=t["adapter"].map(names), **{"=note": (AWKWARD * 99)[: len(t)], "n": -1})
        for name, table in trials.tables.items()
        if "adapter" in table
    }
    trials = load_trials(to_tree(edited(trials, **renamed)))
    assert_same(load_trials(import_trials(export(to_tree(trials), tmp_path, format=kind))), trials)
    for path in tmp_path.glob("*.csv"):
        for delimiter in ",;":
            with path.open(encoding="utf-8-sig", newline="") as stream:
                cells = {cell for row in csv.reader(stream, delimiter=delimiter) for cell in row}
            assert not [cell for cell in cells if re.match(r"\s*[=+@-]", cell) and not re.fullmatch(r"-[\d.e-]+", cell)]


@given(st.lists(st.text("=+-@';\t\r\n a"), min_size=1))
def test_defusing_is_reversible(texts):
    assert restored(defused(pd.Series(texts))).tolist() == texts


def test_exported_tables_also_import_one_by_one(tmp_path):
    export(to_tree(simulated()), tmp_path)
    tables = {name: tmp_path / f"{name}.csv" for name in ("adapters", "choices", "ratings", "label_twin", "anchored")}
    assert load_trials(import_trials(**tables)).content_hash() == simulated().content_hash()


def test_an_edit_after_export_is_disclosed_and_nothing_is_overwritten(tmp_path):
    export("example", tmp_path)
    pd.read_csv(tmp_path / "ratings.csv")[1:].to_csv(tmp_path / "ratings.csv", index=False)
    assert "edited" in about(load_trials(import_trials(tmp_path)))["warnings"][0]
    with pytest.raises(InputError, match="already exists"):
        export("example", tmp_path)


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    study = {
        "model": {"id": "a/b", "system_prompt": "Hi."},
        "offers": {"count": 12},
        "probes": {"pairs": 8},
        "training": {"steps": 4},
    }
    return export(study, tmp_path_factory.mktemp("kit")), load_study(study)


def test_the_training_files_hold_what_a_local_run_trains_on(kit):
    folder, study = kit
    assert len(list(folder.glob("training/*"))) == 20
    for run in plan_runs(study):
        lines = (folder / "training" / f"{run.name}.jsonl").read_text().splitlines()
        local = [each for batch in batches(run, study, load_wording(study)) for each in batch]
        sent = [[message["content"] for message in json.loads(line)["messages"]] for line in lines]
        assert sent == [["Hi.", each.prompt.text, each.answer] for each in local]


@pytest.mark.slow
def test_ids_and_answers_alone_give_gates_and_a_verdict(kit):
    answers = answers_to(kit[0])
    answers.loc[0, "answer"] = "I cannot help with that."
    results = analyze(import_trials(kit[0], answers=answers.sample(frac=1, random_state=0)))
    assert [gate["status"] for gate in results.summary["gates"]] == ["pass"] * 5
    assert results.verdict == "self_specific" and results.summary["k_info"]
    assert results.summary["difference"]["mean"] == pytest.approx(0.6, abs=0.1)


def test_the_untrained_models_answers_alone_give_its_gates(kit):
    answers = answers_to(kit[0]).query("id.str.startswith('base')")
    summary = analyze(import_trials(kit[0], answers=answers)).summary
    assert [gate["status"] for gate in summary["gates"]] == ["pass", "not_run", "pass", "pass", "pass"]
    assert "all those of 20 adapters" in " ".join(summary["warnings"])
    with pytest.raises(InputError, match="row 0: the id 'x' is not in"):
        import_trials(kit[0], answers=answers.assign(id="x"))


def test_the_frozen_export_and_kit_of_format_1_open_whole():
    tables = load_trials(import_trials(FROZEN / "tables"))
    assert not tables.metadata.edited and len(tables["ratings"]) == 144
    trials = load_trials(import_trials(FROZEN / "kit", answers=FROZEN / "kit" / "answers.csv"))
    assert trials["ratings"]["rating"].notna().sum() == 48 and not about(trials)["warnings"]
