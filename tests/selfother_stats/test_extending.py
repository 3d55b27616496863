"""The four examples of docs/architecture.md, each registered by its one line, through the public functions."""

import sys
from pathlib import Path
from types import ModuleType

import pytest
import yaml
from builders import edited, simulated
from markdown_it import MarkdownIt

import selfother_stats as so
from selfother_stats.data_collection.backends import backend_list
from selfother_stats.experiments.plan import Read
from selfother_stats.experiments.registry import EXPERIMENTS
from selfother_stats.experiments.self_other.gates.gate import Gate
from selfother_stats.experiments.self_other.gates.gate_list import GATES
from selfother_stats.readers.reader_list import READERS
from selfother_stats.trials.storage import load_trials, to_tree

PAGE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
STUDY = {"model": {"id": "indifferent"}, "offers": {"count": 6}, "probes": {"pairs": 2}}


def example(defining):
    (code,) = [
        token.content for token in MarkdownIt().parse(PAGE) if token.type == "fence" and defining in token.content
    ]
    exec(code, vars(module := ModuleType("example")))
    return module


@pytest.fixture
def backend(monkeypatch):
    monkeypatch.setitem(sys.modules, f"{backend_list.__package__}.indifferent", module := example("class Indifferent"))
    monkeypatch.setattr(sys.modules[backend_list.__package__], "indifferent", module, raising=False)
    listing = backend_list.Listing("indifferent:Indifferent", "collect", lambda study: study.model.id == "indifferent")
    monkeypatch.setattr(backend_list, "BACKENDS", [listing, *backend_list.BACKENDS])
    return module.Indifferent


def test_a_back_end_gets_the_gates_and_the_store(backend, tmp_path, monkeypatch):
    with pytest.raises(so.InputError, match="only read existing adapters"):
        so.collect(STUDY, tmp_path)
    for name in ("adapter_model.safetensors", "adapter_config.json"):
        (tmp_path / name).touch()
    study = STUDY | {"adapters": [{"path": str(tmp_path), "arm": "bold"}]}
    with pytest.raises(so.StoppedAtGate, match="dominance"):
        so.collect(study, tmp_path)
    trials = load_trials(so.collect(study | {"on_gate_failure": "exploratory"}, tmp_path))
    assert len(trials["adapters"]) == 2 and trials["ratings"]["rating"].to_numpy() == pytest.approx(4.5)
    asked, read = [], backend.read
    monkeypatch.setattr(
        backend, "read", lambda self, prompts, advance: asked.extend(prompts) or read(self, prompts, advance)
    )
    again = so.collect(study | {"on_gate_failure": "exploratory"}, tmp_path)
    assert load_trials(again).content_hash() == trials.content_hash()
    assert 0 < len(asked) < len(trials["choices"])  # only a few, to check that each name still means the same weights


def test_a_gate_withholds_the_verdict_and_is_reported(tmp_path, monkeypatch):
    monkeypatch.setitem(GATES, "position", Gate(example("def judge").judge, of_untrained=True))
    by_position = edited(
        simulated(),
        choices=lambda t: t.assign(choice=t["choice"].mask(t["adapter"] == "base", t["order"] == "sure_first")),
    )
    results = so.analyze(to_tree(by_position), tmp_path)
    assert (results.gates[-1].status, results.gates[-1].meaning.values) == ("fail", {"gap": 1})
    assert "position gates failed" in results.summary["sentence"]
    assert "Position: position, gap 1" in (tmp_path / "report.md").read_text("utf-8")


def test_an_experiment_is_registered_sharded_reported_and_pooled(backend, tmp_path):
    def leaning(self, prompts, advance):
        gambles = [0.7 + int(each.id, 16) % 10 / 100 for each in prompts]
        return [Read(probabilities=[1 - p, p], mass=1) for p in gambles]

    backend.read = leaning
    EXPERIMENTS.append(example("LEANING =").LEANING)
    try:
        for seed in range(3):
            (file := tmp_path / f"{seed}.yaml").write_text(yaml.safe_dump(STUDY | {"offers": {"seed": seed}}))
            so.register(file)
            assert so.collect_shard(file, tmp_path / str(seed), 1, 2, experiment="leaning") == 0
            results = so.run(file, tmp_path / str(seed), experiment="leaning")
            assert (results.verdict, results.record.registration.status) == ("held", "as_registered")
        assert "The claim 'gambles' held" in (tmp_path / "2" / "report.md").read_text("utf-8")
        (finding,) = so.pool([tmp_path / "0", tmp_path / "1" / "trials.nc", results]).claims
    finally:
        EXPERIMENTS.pop()
    assert finding.outcome == "held" and finding.estimate.mean == pytest.approx(0.245, abs=0.01)


def test_an_input_format_gives_the_same_trials(tmp_path, monkeypatch):
    monkeypatch.setitem(READERS, ".feather", example("read_feather").read)
    for name in ("adapters", "choices", "ratings", "label_twin", "anchored"):
        simulated()[name].to_feather(tmp_path / f"{name}.feather")
    assert load_trials(so.import_trials(tmp_path)).content_hash() == simulated().content_hash()
