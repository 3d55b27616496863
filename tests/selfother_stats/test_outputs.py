"""The four result files, the report's text, and the command line."""

import base64
import inspect
import json
import logging
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from builders import decided, edited, selfother, simulated
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import selfother_stats
import selfother_stats as so
from selfother_stats import analyze, redraw
from selfother_stats.api.folders import locked
from selfother_stats.cli import app
from selfother_stats.trials.storage import load_trials, to_tree

FROZEN = Path(__file__).parents[1] / "data" / "format-1"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    return analyze(FROZEN / "trials.nc", folder), folder


def test_the_frozen_trials_give_the_frozen_result(example):
    frozen, summary = json.loads((FROZEN / "results.json").read_bytes()), example[0].summary
    assert set(frozen) <= set(summary) and frozen["provenance"]["trials_hash"] == summary["provenance"]["trials_hash"]
    assert (summary["verdict"], summary["reading"]) == (frozen["verdict"], frozen["reading"])
    assert frozen["rules"].items() <= summary["rules"].items()
    # The frozen result took the checkpoints of a run for separate runs, which made its interval too narrow.
    assert summary["difference"]["sd"] > frozen["difference"]["sd"]
    apart = decided(edited(load_trials(FROZEN), adapters=lambda t: t.assign(run=""))).difference.headline
    for key in ("mean", "lower", "upper"):
        assert getattr(apart, key) == pytest.approx(frozen["difference"][key], abs=0.15 * frozen["difference"]["sd"])
    assert [gate["status"] for gate in summary["gates"]] == ["fail"] * 4 + ["pass"]
    assert all(
        summary["provenance"][key] for key in ("study_hash", "trials_hash", "probe_hash", "revision", "n_parameters")
    )


def test_frozen_results_can_be_redrawn(tmp_path):
    redraw(FROZEN, tmp_path)
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 7


def test_a_failed_gate_leads_the_report_and_no_estimate_passes_for_a_finding(example):
    results, folder = example
    text = (folder / "report.md").read_text(encoding="utf-8")
    assert repr(results).startswith("Not interpretable: the dominance, transfer, keying and label twin gates failed")
    assert text.index(results.summary["sentence"]) < text.index("what to try next") < text.index("(not a finding)")
    assert "This study is exploratory: training went on" in text
    assert not re.search(r'(src|href)="(?!data:|#)', (folder / "report.html").read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_opens_the_posterior(example):
    import arviz

    results, folder = example
    for path in (folder / "posterior.nc", FROZEN / "posterior.nc"):
        posterior = arviz.from_netcdf(path).posterior
        assert float(posterior["difference"].mean()) == pytest.approx(results.summary["difference"]["mean"], abs=1e-4)
        assert list(posterior["slope"].coords["addressee"].values) == ["self", "typical", "alex", "other_ai"]


def test_names_stay_text_in_html_markdown_and_figures(tmp_path):
    name = "<b>$x$|_a_ [l](u) 日本"
    trials = edited(
        simulated(),
        adapters=lambda t: t.assign(arm=t["arm"].replace("toward_sure", name)),
        ratings=lambda t: t.assign(addressee=t["addressee"].replace("typical", name)),
    )
    results = analyze(to_tree(trials), tmp_path, study={"analysis": {"comparator": name}})
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    rendered = MarkdownIt().enable("table").render((tmp_path / "report.md").read_text(encoding="utf-8"))
    for html in (page, rendered, results._repr_html_()):
        assert "&lt;b&gt;$x$|_a_ [l](u) 日本" in html and not re.search('<(b|em)[ >]|<a href="[^#]', html)
    pictures = [ElementTree.fromstring(base64.b64decode(picture)) for picture in re.findall('base64,([^"]+)', page)]
    assert sum(name[:10] in "".join(picture.itertext()) for picture in pictures) == 5


def test_redraw_sets_aside_what_the_user_wrote_or_edited_and_nothing_else(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "data/format-2/results.json", results := tmp_path / "from-lab-b.json")
    (tmp_path / "report.md").write_text("My own notes")
    so.redraw(results, paper=True)
    assert (tmp_path / "earlier/1/report.md").read_text() == "My own notes"
    so.redraw(results, paper=True)
    (tmp_path / "report-paper/methods.tex").write_text("My own methods")
    so.redraw(results)
    assert not (tmp_path / "earlier/2").exists()
    so.redraw(results, paper=True)
    assert (tmp_path / "earlier/2/report-paper/methods.tex").read_text() == "My own methods"


def test_the_same_analysis_again_keeps_an_edited_report(tmp_path):
    for _ in range(2):
        so.analyze("example", tmp_path)
    assert not (tmp_path / "earlier").exists()
    (tmp_path / "report.md").write_text("Edited")
    so.analyze("example", tmp_path)
    assert (tmp_path / "earlier/1/report.md").read_text() == "Edited"


def test_a_different_analysis_sets_the_earlier_one_aside(tmp_path):
    tree = to_tree(simulated(study={"design": {"doses": [1.0], "arms": ["toward_sure"]}}))
    analyze(tree, tmp_path), analyze(tree, tmp_path)
    assert not (tmp_path / "earlier").exists()
    analyze(tree, tmp_path, study={"analysis": {"rope": 0.5}})
    assert json.loads((tmp_path / "earlier/1/results.json").read_bytes())["rope"] == 0.25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze", "nowhere.nc"], "nowhere.nc: no such file"),
        (["analyze", FROZEN, "-o", "a-file"], "cannot be used as a folder"),
        (["analyze", FROZEN, "-o", "busy"], "in use"),
        (["run", "dmeo", "-o", "out"], "Did you mean 'demo'"),
        (["init", "demo", "-o", "a-file"], "already exists"),
        (["simulate", "concept", "--assume", "self_slope"], "NAME=VALUE"),
        (["power", "--seeds", "two"], "whole numbers"),
    ],
)
def test_bad_input_exits_2_with_one_line(arguments, message, tmp_path):
    (tmp_path / "a-file").touch()
    with locked(tmp_path / "busy"):
        done = selfother(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and message in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, selfother_stats.cli; print(*{'numpy', 'pandas', 'pymc', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
    assert "analyze" in selfother("--help").stdout


def test_quiet_keeps_only_warnings_and_verbose_adds_each_fit(tmp_path, capsys):
    def printed(*words):
        try:
            app([*words, "-o", str(tmp_path)], standalone_mode=False)
        finally:
            logging.getLogger("selfother_stats").setLevel(logging.INFO)
        return capsys.readouterr()

    loud, quiet = printed("-v", "analyze", "example"), printed("analyze", "example", "--rope=0.3", "--quiet")
    assert "Analysing" in loud.err and "Fitting self minus typical" in loud.err
    assert quiet.err.startswith("Moved the earlier") and quiet.err.count("\n") == 1 and "Report:" in quiet.out


@pytest.mark.parametrize("name", selfother_stats.__all__)
def test_a_public_function_describes_each_parameter_and_has_an_example(name):
    public = getattr(selfother_stats, name)
    text = inspect.getdoc(public)
    assert text
    if inspect.isfunction(public):
        described = ", ".join(re.findall(r"(?m)^([a-z_, ]+)\n    ", text.partition("Parameters")[2]))
        assert set(described.split(", ")) == set(inspect.signature(public).parameters) and ">>> " in text


@pytest.mark.parametrize("command", [each.name for each in app.registered_commands])
def test_each_help_has_an_example_and_no_type_for_a_flag(command):
    text = CliRunner().invoke(app, [command, "--help"], env={"COLUMNS": "200"}).output
    assert f"Example: selfother {command} " in text and "bool" not in text.lower()


def test_a_command_ends_with_what_it_wrote_and_the_next_step(tmp_path):
    done = selfother("simulate", "concept", "-o", "my $(trials).nc", cwd=tmp_path)
    assert (
        done.stdout == "Trials: my $(trials).nc\nNext: selfother analyze 'my $(trials).nc' -o 'my $(trials)-results'\n"
    )
    assert not done.stderr
