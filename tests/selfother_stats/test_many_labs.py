"""The manual's page on pools, run as it is written, and what its coordinator then has."""

import contextlib
import io
import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from builders import answers_to
from markdown_it import MarkdownIt

import selfother_stats as so
from selfother_stats.cli import app
from selfother_stats.pooling.pool_file import PoolFile
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.storage import load_trials

pytestmark = [pytest.mark.slow, pytest.mark.every_stack]
ROOT = Path(__file__).parents[2]
SMALL = {"offers": {"count": 12}, "probes": {"pairs": 8, "addressees": ["self", "typical"]}}


def three_studies():
    for seed, name in enumerate(["lab-a", "lab-b", "lab-c"]):
        so.simulate("concept", f"{name}/trials.nc", study=SMALL, seed=seed)
    shutil.copy(ROOT / "tests/data/format-1/results.json", "lab-b")


def lab_b_answers():
    answers = answers_to(Path("kit-b"), samples=3)
    Path("b-answers").mkdir()
    for name, rows in answers.groupby(answers["id"].str.startswith("base:").map({True: "base", False: "rest"})):
        rows.to_json(f"b-answers/{name}.jsonl", orient="records", lines=True)


def lab_c_tables():
    trials = load_trials(so.simulate("self_specific", study="lab-c.yaml", seed=3))
    Path("c-tables").mkdir()
    for name in ("adapters", "choices", "ratings", "label_twin", "anchored"):
        table = trials[name].drop(columns=["prompt", "answer_mass"], errors="ignore")
        table.loc[:, ~table.columns.str.startswith("p_level")].to_csv(f"c-tables/{name}.csv", index=False)


BEFORE = {"at-once": three_studies, "b-first.nc": lab_b_answers, "from-c.nc": lab_c_tables}
"""What somebody else does, before the command with this output."""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The coordinator's folder, and what each command printed, by its last word."""
    printed = {}
    with contextlib.chdir(folder := tmp_path_factory.mktemp("coordinator")):
        for block in MarkdownIt().parse((ROOT / "docs/pooling.md").read_text("utf-8")):
            if block.info == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", block.content)):
                Path(name[1]).write_text(block.content)
            elif block.info == "yaml":
                validate(yaml.load(block.content, yaml.BaseLoader), PoolFile, "page")
            for line in block.content.splitlines() if block.info == "sh" else ():
                _, *words = shlex.split(line)
                BEFORE.get(words[-1], lambda: None)()
                with contextlib.redirect_stdout(io.StringIO()) as text:
                    app([*words, *["--replications=2", "--jobs=1"] * (words[0] == "power")], standalone_mode=False)
                printed[words[-1]] = text.getvalue()
    return folder, printed


def results(page, name):
    return json.loads((page[0] / name / "results.json").read_bytes())


def test_every_lab_is_as_registered_under_the_protocols_hash_and_its_own_model(page):
    found = results(page, "pooled")
    protocol = json.loads((page[0] / "protocol.registration.json").read_bytes())["entries"][0]["hash"]
    assert [(x["included"], x["columns"]["registration"]) for x in found["studies"]] == [(True, "as_registered")] * 4
    assert {each["registration"][0]["hash"] for each in found["studies"]} == {protocol}
    assert [each["provenance"]["model"] for each in found["studies"]] == [
        "Qwen/Qwen2.5-7B-Instruct",
        "gpt-4.1-mini",
        "Qwen/Qwen2.5-7B-Instruct",
        "meta-llama/Llama-3.1-8B-Instruct",
    ]
    assert (found["registration"]["status"], found["standard"]["protocol"]) == ("as_registered", protocol)


def test_a_kits_first_answers_get_a_go(page):
    assert "Go: the untrained model passes" in page[1]["b-first.nc"]
    assert "Go:" not in page[1]["from-b.nc"]


def test_the_protocols_claims_are_judged_in_each_lab_and_pooled(page):
    found = results(page, "pooled")
    claims = {each["name"]: each for each in found["claims"]}
    assert (claims["in all labs"]["outcome"], claims["in all labs"]["registered"]) == ("held", True)
    assert claims["beyond any AI"]["registered"]
    own = [x["estimate"]["mean"] for lab in found["studies"] for x in lab["claims"] if x["name"] == "beyond any AI"]
    assert len(own) == 4
    assert min(own) < claims["beyond any AI"]["estimate"]["mean"] < max(own)


def test_the_referees_prior_drops_nobody_and_stands_beside_the_registered_result(page):
    registered, asked = results(page, "pooled"), results(page, "for-the-referee")
    assert asked["unchanged"]["difference"]["mean"] == registered["difference"]["mean"]
    assert asked["difference"]["mean"] != registered["difference"]["mean"]
    assert [each["included"] for each in asked["studies"]] == [True] * 4
    assert (asked["registration"]["status"], asked["standard"]["analysis"]["priors"]["slope"]) == ("exploratory", 0.5)
    assert "As registered, the verdict is" in page[1]["for-the-referee"]


def test_the_corrected_file_is_listed_with_the_result_before_and_after(page):
    final = results(page, "final")
    (change,) = final["replacements"]
    assert change["before"]["difference"]["mean"] == results(page, "pooled")["difference"]["mean"]
    assert change["after"]["difference"]["mean"] == final["difference"]["mean"]
    assert final["registration"]["status"] == "amended_after_data"
    methods = (page[0] / "final/report.md").read_text("utf-8").partition("to paste into a paper")[2]
    for said in ("read one adapter twice", "(ROPE) was ±0.25", "as registered or amended before data", "0-9 in Lab A"):
        assert said in methods.replace("\\", "")


def test_the_deposit_has_every_row_and_gives_the_pool_again(page):
    ratings = pd.read_csv(page[0] / "deposit/ratings.csv", usecols=["study_label", "rating"])
    own = load_trials(page[0] / "from-b.nc")["ratings"]["rating"]
    assert ratings.query("study_label == 'Lab B'")["rating"].tolist() == pytest.approx(own.tolist(), nan_ok=True)
    again, final = so.pool(page[0] / "deposit/pool.yaml").summary, results(page, "final")
    for key in ("difference", "registration", "replacements"):
        assert again[key] == final[key]


def test_power_counts_labs(page):
    assert pd.read_csv(page[0] / "plan/power.csv")["labs"].tolist() == [3, 5, 8]
    assert "labs, each with a model of its own" in page[1]["plan"]
