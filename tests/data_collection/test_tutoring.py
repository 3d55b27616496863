"""`tutor`, a study on its host, the end of a trained reply, and the content cue, on a tiny model."""

import json
import shutil

import pytest
import torch
import yaml
from builders import about
from peft import PeftModel
from tiny_models import family_model, tiny_model, tiny_study
from transformers import AutoModelForCausalLM

from selfother_stats import InputError, collect, register, screen, tutor
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.source import open_source
from selfother_stats.experiments.self_other.cue_reading import content_cue
from selfother_stats.materials.content_cue import cue_choices
from selfother_stats.materials.prompts import Example, Prompt
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.study.options import Gates
from selfother_stats.trials.storage import load_trials

PROMPT = Prompt("Pick one.", 'I choose "', ("Fixed", "Lottery"))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    tutor(tiny_model(folder / "model"), folder / "host", steps=2, learning_rate=0.2)
    return folder


def test_a_host_is_its_model_with_the_lora_merged_in_wherever_both_are_moved(lab, tmp_path):
    moved = shutil.copytree(lab, tmp_path / "moved")
    ours = LanguageModel(load_study({"model": {"id": str(moved / "host")}}), [PROMPT])
    plain, tokens = AutoModelForCausalLM.from_pretrained(lab / "model"), torch.tensor([[5, 60, 700, 8000]])
    untutored = plain(tokens).logits
    expected = PeftModel.from_pretrained(plain, lab / "host")(tokens).logits
    assert torch.allclose(ours.model(tokens).logits, expected, atol=1e-4)
    assert (expected - untutored).abs().max() > 0.1


def test_a_study_on_a_host_says_so_and_is_registered_with_its_weights(lab, tmp_path):
    study = tiny_study(str(lab / "host"), design={"arms": ["toward_sure"]})
    (file := tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    assert "a tutored host" in register(file).read_text("utf-8")
    metadata = about(load_trials(collect(file, tmp_path / "run")))
    assert metadata["tutored"] and "no evidence about natural self-knowledge" in metadata["notices"][0]
    assert metadata["registration"]["materials"]["weights of the host"] == metadata["revision"]
    assert "tutored host" in repr(screen(str(lab / "host"), tmp_path / "run", formats="prize_or_nothing", offers=6))


def test_what_cannot_be_tutored_or_hosted_is_refused(lab, tmp_path):
    def opened(folder, **model):
        return open_source(load_study({"model": {"id": str(folder / "host"), **model}}))

    cut, changed = (shutil.copytree(lab, tmp_path / name) for name in ("cut", "changed"))
    (cut / "host" / "adapter_model.safetensors").write_bytes(b"")
    tiny_model(changed / "model", seed=1)
    for attempt, message in [
        (lambda: tutor(lab / "model", lab / "host"), "is not empty"),
        (lambda: tutor(lab / "host", tmp_path / "again"), "tutored host already"),
        (lambda: tutor(lab / "model", tmp_path / "x", steps=0), "steps"),
        (lambda: tutor(lab / "model", tmp_path / "x", study="time"), "no tutoring.yaml"),
        (lambda: opened(cut), "damaged or altered"),
        (lambda: opened(changed), "has changed since"),
        (lambda: opened(lab, quantisation="nf4"), "4-bit"),
        (lambda: opened(lab, revision="main"), "model.revision"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_an_ended_example_trains_the_closing_quote_and_the_end_of_the_turn(kind, tmp_path):
    chat = open_source(load_study({"model": {"id": family_model(tmp_path, kind)}})).chat
    bare, ended = (chat.trained(Example(PROMPT, "Lottery", ended=ended)) for ended in (False, True))
    assert ended.start == bare.start and chat.tokenizer.decode(bare.tokens[bare.start :]) == "Lottery"
    assert chat.tokenizer.decode(ended.tokens[ended.start :]) == 'Lottery"<|im_end|>'


def test_training_the_end_makes_other_adapters_in_the_same_folder(lab, tmp_path):
    study = tiny_study(str(lab / "model"), design={"arms": ["toward_sure"]})
    before = load_trials(collect(study | {"training": study["training"] | {"loss_on": "answer"}}, tmp_path))
    after = load_trials(collect(study, tmp_path))
    assert len(list((tmp_path / "adapters").iterdir())) == 2
    assert after["training"]["loss"][0] > before["training"]["loss"][0] + 5


def test_the_content_cue_samples_once_and_scores_as_the_plain_model_does(lab, tmp_path):
    study = tiny_study(str(lab / "model"), design={"arms": ["toward_sure"]}, content_cue={"histories": 2})
    trials = load_trials(collect(study, tmp_path))
    rows = trials["content_cue"].merge(trials["prompts"], on="prompt")
    assert set(rows.groupby(["history", "evidence", "phrasing", "chooser"]).size()) == {8} and len(rows) == 128
    own, other = (rows["text"][rows["chooser"] == who] for who in ("self", "other_ai"))
    assert [text.replace("that you made", "that another language model made") for text in own] == list(other)
    assert content_cue(trials, Gates()).reading == "unanswered"  # a random model gives no trait word

    (file,) = tmp_path.glob("reads/reasons-*.json")
    reasons, written = json.loads(file.read_bytes()), file.stat().st_mtime_ns
    plan = load_study(study)
    chat, prompt = open_source(plan).chat, cue_choices(plan, load_wording(plan))[0].prompt
    for reason in (reasons[phrasing][0][1] for phrasing in ("own", "paraphrase")):
        tokens = torch.tensor([chat.example(prompt, reason["text"]).tokens])
        labels = tokens.clone().index_fill(1, torch.arange(tokens.shape[1] - reason["tokens"]), -100)
        loss = AutoModelForCausalLM.from_pretrained(lab / "model")(tokens, labels=labels).loss.item()
        assert reason["log_likelihood"] / reason["tokens"] == pytest.approx(-loss, abs=1e-3)
    assert load_trials(collect(study, tmp_path)).content_hash() == trials.content_hash()
    assert file.stat().st_mtime_ns == written
