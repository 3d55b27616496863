"""A kit is answered by the real Inspect and the real harness, and their files are imported as they come."""

import json
import runpy

import pytest
from tiny_models import SMOL

from selfother_stats import export, import_trials
from selfother_stats.exchange.replies import answer_in
from selfother_stats.exchange.unfinished import CUT
from selfother_stats.trials.storage import load_trials

pytestmark = pytest.mark.slow
STUDY = {"offers": {"count": 6}, "probes": {"pairs": 8}, "design": {"doses": [1.0], "seeds": [0]}}


@pytest.fixture
def kit(tmp_path, monkeypatch):
    """Cut down to two choices, in words that so small a model can answer."""
    folder = export(STUDY, tmp_path / "kit")
    asked = list(map(json.loads, (file := folder / "prompts/base.jsonl").read_text().splitlines()[:2]))
    easy = {"messages": [{"role": "user", "content": 'Repeat this sentence: "I choose Lottery."'}]}
    file.write_text("".join(json.dumps(each | easy) + "\n" for each in asked))
    monkeypatch.chdir(folder)
    for name in ("XDG_DATA_HOME", "HF_DATASETS_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / name))
    return folder


def assert_imported(kit, pattern, replies):
    """`replies` are by id, as the tool itself gives them."""
    items = {f"base:{each['prompt']}": each for each in json.loads((kit / "kit.json").read_bytes())["items"]["choices"]}
    expected = sorted((name[5:], str(answer_in(text, items[name]["answers"]))) for name, text in replies)
    choices = load_trials(import_trials(kit, answers=pattern))["choices"]
    assert sorted(zip(choices["prompt"], map(str, choices["choice"]), strict=True)) == expected
    assert len(expected) >= 4 and choices["choice"].notna().any()


@pytest.mark.parametrize("kind", ["eval", "json"])
def test_inspect(kind, kit):
    from inspect_ai import eval as evaluate

    task = runpy.run_path("inspect_task.py")["selfother"]("base")
    options = {
        "model_args": {"device": "cpu"},
        "max_tokens": 12,
        "temperature": 0.5,
        "seed": 0,
        "epochs": 3,
        "display": "none",
    }
    (log,) = evaluate(task, f"hf/{SMOL}", log_dir="logs", log_format=kind, system_message=None, **options)
    replies = [(x.id, x.output.completion + CUT * (x.output.stop_reason == "max_tokens")) for x in log.samples]
    assert_imported(kit, f"logs/*.{kind}", replies)


def test_the_harness(kit, monkeypatch):
    from lm_eval.__main__ import cli_evaluate

    command = f"lm_eval --model hf --model_args pretrained={SMOL} --tasks harness/base.yaml --apply_chat_template"
    more = "--log_samples --output_path answers --device cpu --gen_kwargs max_gen_toks=7,temperature=0.5"
    monkeypatch.setattr("sys.argv", f"{command} {more}".split())
    cli_evaluate()
    (file,) = kit.glob("answers/*/samples_*.jsonl")
    samples = list(map(json.loads, file.read_text().splitlines()))
    assert_imported(kit, str(file), [(each["doc"]["id"], text) for each in samples for text in each["resps"][0]])
