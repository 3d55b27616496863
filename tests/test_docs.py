"""The manual's commands and snippets really run, and its links lead somewhere.

Each named model is a folder with a tiny random one, and studies are shrunk. `make` and the installation are what runs
these tests, and the benchmarks take an hour, so those commands are only checked to name what exists.
"""

import doctest
import json
import re
import shlex
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
import yaml
from builders import answers_to, simulated
from markdown_it import MarkdownIt
from tiny_models import tiny_model, tiny_study

import selfother_stats as so
from selfother_stats.api import run as running
from selfother_stats.api.studies import open_study
from selfother_stats.cli import app
from selfother_stats.exchange.map_file import load_map
from selfother_stats.study.host import HOSTS
from selfother_stats.study.loading import load_study, with_changes
from selfother_stats.trials.storage import to_tree, write_tree

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    ROOT / "reports" / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
]
MODEL_NAME = r"[\w-]+/[\w.-]+-([Ii]nstruct|3B)"
SMALLER = {
    "power": ["--replications=1", "--jobs=1", "--seeds=2", "--doses=3", "--pairs=4"],
    "tutor": ["--steps=1"],
    "pilot": ["--minutes=1e-9"],
    "screen": ["--offers=6", "--format=lettered"],
    "analyze": ["--set=analysis.sampler.draws=500"],
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def blocks(page):
    return [
        (token.info, token.content) for token in MarkdownIt().parse(page.read_text("utf-8")) if token.type == "fence"
    ]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the pages suppose that their reader has."""
    folder, trials = tmp_path_factory.mktemp("docs"), simulated()
    tiny_model(folder / "tiny")
    write_tree(to_tree(trials), folder / "runs/mine/trials.nc")
    shutil.copy(ROOT / "tests/data/format-1/results.json", folder / "runs/mine")
    trials["choices"].merge(trials["adapters"]).to_csv(folder / "choices.csv")
    ratings = trials["ratings"][["adapter", "addressee", "pair", "keying"]].assign(
        rating=10 * trials["ratings"]["rating"]
    )
    kit = so.export(tiny_study("tiny"), folder / "sent")
    for name, rows in {"ratings": ratings, "answers": answers_to(kit)}.items():
        (folder / name).mkdir()
        pd.DataFrame(rows).to_json(folder / name / "1.jsonl", orient="records", lines=True)
    return folder


def stand_in(model):
    Path(model).parent.mkdir(exist_ok=True)
    Path(model).symlink_to(Path("tiny").absolute())


def run_command(words, page):
    study = Path("study.yaml")
    if "study.yaml" in words and words[0] != "init" and not study.exists():
        study.write_text(yaml.safe_dump(tiny_study("tiny")))
    if words[0] == "register" and "--reason" in words:
        changed = yaml.safe_load(study.read_text())
        study.write_text(yaml.safe_dump(changed | {"gates": {"keying_gap": 2}}))
    for model in (word for word in words if re.fullmatch(MODEL_NAME, word) and not Path(word).exists()):
        stand_in(model)
    words = [word for word in words if word != "--slurm"]  # the cluster's own tests have a scheduler
    try:
        as_written = page.name == "tutorial.md"
        app([*words, *([] if as_written else SMALLER.get(words[0], []))], standalone_mode=False)
    except so.StoppedAtGate:
        assert page.name in ("running.md", "README.md")  # they pilot or run the protocol, which a random model fails


@pytest.fixture
def reader(files, tmp_path, monkeypatch):
    """In the reader's folder, where every study that is run is shrunk."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    for source in [ROOT / "docs", ROOT / "reports"]:
        Path(source.name).symlink_to(source)

    def shrunk(given, _experiment):
        study, small = open_study(given), load_study(tiny_study(str(files / "tiny")))
        if study.predicts:
            models = [
                each.model_copy(update={"id": small.model.id, "system_prompt": each.name})
                for each in study.prediction.models
            ]
            prediction = study.prediction.model_copy(update={"models": tuple(models), "paraphrases": 2})
            return study.model_copy(
                update={
                    "prediction": prediction,
                    "offers": small.offers,
                    "materials": "risk",
                    "training": small.training,
                }
            )
        if study.injection.experiments:
            asked = {"concepts": 4, "paraphrases": 2, "layers": [0], "strengths": [1], "experiments": ["text"]}
            return with_changes(study, {"model": {"id": small.model.id}, "injection": asked})
        design = study.design.model_copy(
            update={"regimes": ("supervised",), "seeds": (0,), "doses": (1.0,), "arms": ("toward_sure",)}
        )
        own = study.materials == "hedging"
        training = study.training.model_copy(update={"steps": 1, "layers": ()})
        return study.model_copy(
            update={
                "model": small.model,
                # A tutored host passes the gates, and its stand-in does not. The page on own items says to go on.
                "on_gate_failure": "exploratory" if study.model.id in HOSTS or own else study.on_gate_failure,
                "offers": small.offers,
                "probes": small.probes,
                "design": design,
                "training": training,
            }
        )

    monkeypatch.setattr(running, "open_study", shrunk)
    monkeypatch.setattr("selfother_stats.experiments.self_other.multiverse.MOST_SPECIFICATIONS", 1)


def test_the_docstrings_examples_run(reader):
    stand_in("HuggingFaceTB/SmolLM2-135M-Instruct")
    runner = doctest.DebugRunner()
    for name in so.__all__:
        for example in doctest.DocTestFinder(recurse=False).find(getattr(so, name), globs={"so": so}):
            runner.run(example)
    assert runner.tries >= 18


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page) and page.name != "pooling.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_commands_and_snippets_run(page, reader):
    """test_many_labs.py runs the page on pools, which must not need torch."""
    names = {}
    for language, content in blocks(page):
        if language == "python":
            exec(content, names)
        elif language == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", content)):
            Path(name[1]).write_text(content)
        elif language == "yaml":
            (load_map if "ratings:\n" in content else load_study)(yaml.safe_load(content))
        else:
            assert language == "sh"
            for line in content.replace("\\\n", "").splitlines():
                program, *words = shlex.split(re.sub(r"^CUDA_VISIBLE_DEVICES=\d | &$", "", line), comments=True)
                if program == "selfother":
                    run_command(words, page)
                elif program == "echo":
                    subprocess.run(line, shell=True, check=True)
                elif program == "make":
                    assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
                else:
                    assert program in ("python3", "pip", "ruff", "wait")
    if page.name == "own-behaviour.md":
        report = Path("runs/hedging/report.md").read_text("utf-8")
        assert "P(hedging)" in report and "toward direct" in report and not re.search("(?i)gamble|risk", report)
        assert len(pd.read_csv("replies/replies.csv")) == 2 * 6 * 5
    if page.name == "tutorial.md":
        verdicts = [results(name)["verdict"] for name in ("results", "shared", "agreeable")]
        assert verdicts == ["self_specific", "concept", "not_interpretable"]
        assert [(x["outcome"], x["registered"]) for x in results("tried")["claims"]][-1] == ("held", False)
    if page.name == "paper.md":
        assert "Its training diverged" in Path("for-the-referee/report.html").read_text("utf-8")


def results(folder):
    return json.loads(Path(folder, "results.json").read_bytes())


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    """`make docs` checks those to the reference, which it writes."""
    for target, anchor in re.findall(r"\]\((?!https?:|reference/)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_citation_has_the_packages_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == version("selfother-stats")
