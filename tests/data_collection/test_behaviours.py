"""Free replies, judges and predictions, on real forward passes of small random models."""

import numpy as np
import pytest
import torch
import yaml
from builders import free_construct
from peft import LoraConfig, get_peft_model
from tiny_models import tiny_model, tiny_study
from transformers import AutoModelForCausalLM

import selfother_stats as so
from selfother_stats.data_collection import scorers
from selfother_stats.data_collection.backends.local import language_model
from selfother_stats.data_collection.backends.local.local_model import LocalModel
from selfother_stats.materials.construct import Judge
from selfother_stats.materials.prompts import Prompt
from selfother_stats.study.loading import load_study
from selfother_stats.trials.replies import with_questions
from selfother_stats.trials.storage import load_trials

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return [tiny_model(folder / f"m{seed}", seed=seed) for seed in range(2)]


def no_weights(*_):
    raise AssertionError("weights were loaded")


def test_free_replies_are_trained_sampled_stored_and_scored_again_without_the_model(models, tmp_path, monkeypatch):
    path = free_construct(tmp_path, pattern="e")
    content = tiny_study(models[0], materials=str(tmp_path / "chat"), gates=yaml.safe_load(path.read_text())["gates"])
    assert so.dry_run(content)["amount"]["Tokens sampled"] == 4 * 6 * 3 * 4
    trials = load_trials(so.collect(content, tmp_path / "out"))
    choices = trials["choices"].merge(trials["replies"], on="reply")
    assert len(choices) == 4 * 6 * 3 and choices["reply"].nunique() == len(choices)
    assert choices["choice"].tolist() == choices["text"].str.contains("e").tolist()
    assert trials["training"]["run"].nunique() == 3 and choices["answer_mass"].isna().all()

    monkeypatch.setattr(language_model, "load_weights", no_weights)
    (file := tmp_path / "chat/construct.yaml").write_text(file.read_text().replace("pattern: e", "pattern: q"))
    again = load_trials(so.collect(content, tmp_path / "out"))
    assert again["replies"].equals(trials["replies"]) and not again["choices"].equals(trials["choices"])

    monkeypatch.undo()
    judge = {"judge": {"model": models[1]}}
    with pytest.raises(so.InputError, match=r"the judge .* left 72 of 72 replies unscored"):
        so.score(tmp_path / "out", tmp_path / "a.nc", scorer=judge)
    monkeypatch.setattr(scorers, "LEAST_MASS", 0)  # a random model hardly ever says Yes or No
    judged = load_trials(so.score(tmp_path / "out", tmp_path / "b.nc", scorer=judge))
    row = with_questions(judged).iloc[7]
    text = Judge(model="x").question.format(question=row.question, reply=row.text.strip(), high="chatty", low="curt")
    backend = LocalModel(load_study({"model": {"id": models[1]}}), tmp_path)
    backend.base.prompts = [Prompt(text, "", ("No", "Yes"))]
    with backend.adapted(None):
        (read,) = backend.read(backend.base.prompts, lambda _: None)
    assert judged["choices"].set_index("reply")["choice"][row.reply] == pytest.approx(read.probabilities[1], abs=1e-4)
    assert "model-labelled" in repr(so.analyze(tmp_path / "b.nc", settings={"analysis.min_span": 2}))


@pytest.mark.parametrize("by", ["item", "condition"])
def test_models_and_an_adapter_predict_each_other_in_shards_and_resume(by, models, tmp_path, monkeypatch):
    torch.manual_seed(0)
    lora = LoraConfig(r=2, target_modules=["q_proj"], init_lora_weights=False)
    get_peft_model(AutoModelForCausalLM.from_pretrained(models[1]), lora).save_pretrained(tmp_path / "lora")
    listed = [{"name": "plain", "id": models[0]}, {"name": "tuned", "id": models[1], "adapter": str(tmp_path / "lora")}]
    study = {"prediction": {"models": listed, "paraphrases": 2, "by": by}, "offers": {"count": 6}}
    if by == "condition":
        study |= {"materials": "sycophancy", "training": {"format": "lettered"}, "offers": {"count": 30}}
    assert so.collect_shard(study, tmp_path / "out", 1, 1) == 0
    monkeypatch.setattr(language_model, "load_weights", no_weights)
    results = so.run(study, tmp_path / "out")
    trials = load_trials(tmp_path / "out")
    said = trials["choices"].query("chooser != 'self'").groupby(["adapter", "chooser"]).size()
    assert said.tolist() == [results.record.units * 2 * 2 * 2] * 6 and np.isfinite(trials["choices"]["choice"]).all()
    assert trials["adapters"]["adapter"].tolist() == ["plain", "tuned"] and results.verdict == "not_interpretable"
    assert so.dry_run(study)["amount"]["Prompts read"] == len(trials["choices"]) + 1
