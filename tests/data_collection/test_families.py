"""Five families of model, as tiny random configurations, against the faults that have spoilt other people's reads."""

import shutil

import numpy as np
import pytest
import torch
from tiny_models import FAMILIES, family_model, read, tiny_study
from transformers import AutoModelForCausalLM

from selfother_stats import InputError
from selfother_stats.data_collection.backends.local import adapter_files, local_model
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.layers import lora_targets, steering_site
from selfother_stats.data_collection.backends.local.local_model import LocalModel
from selfother_stats.data_collection.backends.local.lora import attach_lora, detach
from selfother_stats.data_collection.reader import Reader
from selfother_stats.data_collection.training.descent import training
from selfother_stats.data_collection.training.steering import contrast_vector, learned_vector
from selfother_stats.experiments.plan import Questions, Reading
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.study.schema import OwnAdapter

STUDY = load_study(tiny_study("none"))
ITEMS = study_items(STUDY, load_wording(STUDY))
PROMPTS = [ITEMS[table][0].prompt for table in ("choices", "ratings", "label_twin")]
STEPS = batches(plan_runs(STUDY)[-1], STUDY, load_wording(STUDY))


def loaded(path, **model):
    return LanguageModel(load_study({"model": {"id": path, "system_prompt": "Be brief.", **model}}), PROMPTS)


@pytest.fixture(scope="module", params=FAMILIES)
def base(request, tmp_path_factory):
    return loaded(family_model(tmp_path_factory.mktemp(request.param), request.param))


def logs(base, prompts=PROMPTS):
    reads = read(base, prompts)
    return np.log(np.concatenate([np.multiply(each.probabilities, each.mass) for each in reads]))


def test_the_prompt_has_one_bos_its_system_text_a_fixed_date_and_no_open_thought(base):
    text, tokenizer = base.chat.render(PROMPTS[0]), base.chat.tokenizer
    tokens = base.chat.spellings(PROMPTS[0])[0][0].tokens
    kind = base.model.config.model_type
    assert tokens.count(tokenizer.bos_token_id) == (kind in ("llama", "gemma3_text", "gpt2"))
    assert text.count("Be brief.") == 1 and text.endswith(PROMPTS[0].prefill)
    assert ("01 Jan 2025" in text, "</think>" in text) == (kind == "llama", kind == "qwen3")


def test_exactly_the_answer_is_trained_in_the_context_in_which_it_is_read(base):
    example = base.chat.example(PROMPTS[0], "Lottery")
    assert base.chat.tokenizer.decode(example.tokens[example.start :]) == "Lottery"
    assert example.tokens == base.chat.spellings(PROMPTS[0])[1][0].tokens
    with pytest.raises(InputError, match="nothing would be trained"):
        base.chat.example(PROMPTS[0], "")


@torch.no_grad()
def test_reads_equal_unpadded_forward_passes_whatever_else_is_read(base):
    assert base.passes.path == ("plain" if base.model.config.model_type == "qwen3_next" else "blocks")
    ends = torch.ones(base.model.config.vocab_size, dtype=torch.bool)
    ends[base.chat.word_continuers] = False
    expected = []
    for (spelling,) in base.chat.spellings(PROMPTS[1]):
        found = base.model(torch.tensor([spelling.tokens])).logits[0].double().log_softmax(-1)
        expected.append(float(found[-2, spelling.tokens[-1]] + found[-1, ends].logsumexp(0)))
    assert logs(base)[2:12] == pytest.approx(expected, abs=1e-4)
    assert logs(base, prompts=PROMPTS[1:2]) == pytest.approx(expected, abs=1e-4)


def test_in_bfloat16_the_logits_and_their_softmax_are_float32(base):
    half = loaded(base.identity.model, dtype="bfloat16")
    assert half.model(torch.tensor([[5, 6]])).logits.dtype == torch.float32
    assert logs(half, prompts=PROMPTS[:1]) == pytest.approx(logs(base, prompts=PROMPTS[:1]), abs=0.3)


@pytest.mark.parametrize("beta", [None, 0.1])
def test_an_adapter_changes_the_reads_and_leaves_no_trace_on_the_base(base, beta, tmp_path):
    before = logs(base)
    with training(base, STEPS[:1], STUDY.training, 0, beta) as (model, steps):
        (step,) = steps
        trained = logs(base)
        adapter_files.save_adapter(model, [step], {}, tmp_path / "adapter")
    assert beta is None or step["loss"] == pytest.approx(np.log(2), abs=1e-5)  # so the reference is the base
    with base.adapted(tmp_path / "adapter"):
        assert logs(base) == pytest.approx(trained, abs=1e-5)
    assert np.abs(trained - before).max() > 0.01 and (logs(base) == before).all()


def test_an_adapter_that_changes_nothing_is_refused(base, tmp_path):
    adapter_files.save_adapter(model := attach_lora(base.model, STUDY.training, 0), [], {}, tmp_path / "idle")
    detach(model)
    with pytest.raises(InputError, match="does not change the model's logits"), base.adapted(tmp_path / "idle"):
        pass


@pytest.fixture
def vectors_as_own(monkeypatch):
    """A study lists only peft's adapters, but a vector is the quickest kind to make."""
    monkeypatch.setattr(local_model, "adapter_folder", lambda study, adapter: study.locate(adapter.path))


def test_stored_reads_are_keyed_by_model_revision_precision_and_adapter(base, tmp_path, vectors_as_own):
    def key(adapter=None, **changed):
        study = base.study.model_copy(update={"model": base.study.model.model_copy(update=changed)})
        own = adapter and OwnAdapter(path=str(tmp_path / adapter), arm="a")
        return LocalModel(study, tmp_path).pieces(own, PROMPTS, "logprobs")[0].path

    for name in "ab":
        adapter_files.save_vector(torch.randn(16), "site", [], {}, tmp_path / name)
    copy = shutil.copytree(base.identity.model, tmp_path / "copy")
    keys = [key(), key(id=str(copy)), key(dtype="bfloat16"), key(system_prompt="x"), key("a"), key("b")]
    (copy / "notes.txt").touch()
    assert len({*keys, key(id=str(copy))}) == 7


def test_one_layers_mlp_can_be_adapted_or_steered(base, tmp_path):
    settings = STUDY.training.model_copy(update={"modules": "mlp", "layers": (1,)})
    site, before = steering_site(base.model, None, "mlp"), logs(base)
    assert site.endswith(".1.mlp") and all(name.startswith(site) for name in lora_targets(base.model, settings).modules)
    vector, trace = learned_vector(base, site, [STEPS[0]] * 3, 0.05, 1.0, lambda: None)
    assert trace[-1]["loss"] < trace[0]["loss"]
    adapter_files.save_vector(vector, site, trace, {}, tmp_path / "vector")
    with base.adapted(tmp_path / "vector"):
        assert np.abs(logs(base) - before).max() > 0.01
    assert (logs(base) == before).all()


@torch.no_grad()
def test_a_contrast_vector_is_the_difference_of_transformers_own_hidden_states(base):
    plain = AutoModelForCausalLM.from_pretrained(base.identity.model)

    def mean(example):
        each = base.chat.example(example.prompt, example.answer)
        return plain(torch.tensor([each.tokens]), output_hidden_states=True).hidden_states[1][0, each.start :].mean(0)

    expected = torch.stack([mean(each) - mean(each.swapped()) for each in STEPS[0]]).mean(0)
    assert torch.allclose(contrast_vector(base, steering_site(base.model, 0, "layer"), STEPS[0]), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["lora", "vector"])
def test_layers_below_the_adapters_run_once_and_change_no_read(base, kind, tmp_path, vectors_as_own):
    reader, asked, ran = Reader(LocalModel(base.study, tmp_path)), Questions("ratings", ITEMS["ratings"][:3]), []
    reader.backend.base = base
    settings = STUDY.training.model_copy(update={"layers": (1,)})
    for seed in (0, 1):
        folder = tmp_path / str(seed)
        if kind == "vector":
            vector = torch.randn(16, generator=torch.Generator().manual_seed(seed))
            adapter_files.save_vector(vector, steering_site(base.model, 1, "mlp"), [], {}, folder)
        else:
            with training(base, STEPS[:1], settings, seed) as (model, steps):
                adapter_files.save_adapter(model, list(steps), {}, folder)
        ran.clear()
        own = OwnAdapter(path=str(folder), arm="a")
        with base.passes.layers[0].mlp.register_forward_hook(lambda _, inputs, __: ran.append(inputs[0].shape[1])):
            reader.read(Reading("one", own, [asked]), lambda *_: None)
        assert (max(ran) > 8) == (seed == 0 or base.passes.path == "plain")  # the fingerprint has 8 tokens
        with base.adapted(folder):
            assert reader.stored(own, asked).reads == read(base, asked.prompts)
