"""Unusual families and adapters, as tiny random configurations, against the libraries' own results."""

import json

import numpy as np
import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from tiny_models import HYBRID, SIZE, SMOL, read, tiny_model, tiny_study
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, AutoTokenizer

from selfother_stats import InputError, collect, dry_run
from selfother_stats.data_collection.backends.local import adapter_files
from selfother_stats.data_collection.backends.local.hooks import editing
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.training.descent import training
from selfother_stats.data_collection.training.steering import learned_vector
from selfother_stats.materials.prompts import Example, Prompt
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials

PROMPTS = [Prompt(f"How {word} are you?", "Rating: ", ("1", "2", "3")) for word in ("bold", "calm")]
STEPS = [[Example(each, "2") for each in PROMPTS]]
TEXT = SIZE | {"vocab_size": 49152, "num_key_value_heads": 2, "head_dim": 8, "initializer_range": 0.2}
TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SEEING = {
    "mistral3": {"text_config": TEXT | {"model_type": "mistral"}, "vision_config": TOWER | {"head_dim": 8}},
    "gemma3": {"text_config": TEXT, "vision_config": TOWER},
    "qwen3_5": {
        "text_config": TEXT | {key: value for key, value in HYBRID.items() if key != "mlp_only_layers"},
        "vision_config": {
            "hidden_size": 16,
            "intermediate_size": 16,
            "depth": 1,
            "num_heads": 2,
            "out_hidden_size": 16,
        },
    },
}


def loaded(path, **study):
    return LanguageModel(load_study(tiny_study(str(path), **study)), PROMPTS)


def ours(base):
    return np.array([each.probabilities for each in read(base, PROMPTS)])


@torch.no_grad()
def theirs(model, base):
    """One whole forward pass for each answer."""
    ends = torch.ones(49152, dtype=torch.bool)
    ends[base.chat.word_continuers] = False

    def score(answer):
        logs = model(input_ids=torch.tensor([answer.tokens])).logits[0].double().log_softmax(-1)
        return logs[-2, answer.tokens[-1]] + logs[-1, ends].logsumexp(0)

    scores = [[score(answer) for (answer,) in base.chat.spellings(prompt)] for prompt in PROMPTS]
    return pytest.approx(torch.tensor(scores).softmax(-1).numpy(), abs=1e-4)


def trained(base, folder):
    """The reads while the adapter is on, and the names and sizes of its weights."""
    with training(base, STEPS, base.study.training, 0) as (model, steps):
        adapter_files.save_adapter(model, list(steps), {}, folder, base.source.served_stack)
        return ours(base), {name: x.numel() for name, x in load_file(folder / "adapter_model.safetensors").items()}


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("llama"))


@pytest.mark.parametrize("kind", SEEING)
def test_a_model_that_sees_images_is_adapted_in_its_text_alone_and_shares_adapters_with_its_own_class(kind, tmp_path):
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(AutoConfig.for_model(kind, **SEEING[kind])).save_pretrained(tmp_path)
    (tokenizer := AutoTokenizer.from_pretrained(SMOL)).save_pretrained(tmp_path)
    (tmp_path / "chat_template.jinja").unlink()
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": tokenizer.chat_template}))
    base = loaded(tmp_path)
    assert base.chat.template == tokenizer.chat_template
    expected, sizes = trained(base, tmp_path / "ours")
    assert all(".layers." in name and "vis" not in name for name in sizes)

    def whole():
        return AutoModelForImageTextToText.from_pretrained(tmp_path)

    served = tmp_path / "ours" / ("vllm" if kind == "qwen3_5" else "")
    assert all(".model.language_model.layers." in name for name in load_file(served / "adapter_model.safetensors"))
    assert expected == theirs(PeftModel.from_pretrained(whole(), served), base)

    other = get_peft_model(whole(), LoraConfig(r=2, target_modules="all-linear", init_lora_weights=False))
    other.save_pretrained(tmp_path / "theirs")
    with base.adapted(tmp_path / "theirs"):
        assert ours(base) == theirs(other, base)


@pytest.mark.parametrize("modules", ["all-linear", "mlp"])
@pytest.mark.parametrize("kind", ["qwen2_moe", "gpt_oss"])
def test_routers_are_left_alone_experts_belong_to_mlp_and_the_dry_run_counts_what_is_trained(kind, modules, tmp_path):
    sizes = {"num_experts": 4, "moe_intermediate_size": 8, "shared_expert_intermediate_size": 8}
    sizes = {"num_local_experts": 4, "head_dim": 8} if kind == "gpt_oss" else sizes
    model = tiny_model(tmp_path / "model", kind, num_hidden_layers=4, num_experts_per_tok=2, **sizes)
    base = loaded(model, training={"modules": modules})
    before, (expected, sizes) = ours(base), trained(base, tmp_path / "adapter")
    assert not any(part in name for name in sizes for part in (".gate.", "router", "expert_gate"))
    assert any(".experts." in name for name in sizes) == (modules == "mlp")
    assert dry_run(base.study)["amount"]["Parameters trained"] == sum(sizes.values())
    with base.adapted(tmp_path / "adapter"):
        assert ours(base) == pytest.approx(expected, abs=1e-5) and np.abs(expected - before).max() > 1e-3
    assert (ours(base) == before).all()


def test_gemma_2_keeps_its_soft_capping(tmp_path):
    model = tiny_model(tmp_path, "gemma2", head_dim=8, query_pre_attn_scalar=1, attn_logit_softcapping=0.5)
    base = loaded(model)
    assert ours(base) == theirs(AutoModelForCausalLM.from_pretrained(model, attn_implementation="eager"), base)


@pytest.mark.parametrize("kind", ["tokens", "alora", "compiled"])
def test_an_unusual_adapter_is_read_as_peft_applies_it(kind, llama, tmp_path):
    base = loaded(llama)
    before, tokens = ours(base), base.chat.tokenizer("<|im_start|>assistant")["input_ids"]
    options = {"tokens": {"trainable_token_indices": tokens}, "alora": {"alora_invocation_tokens": tokens}}.get(
        kind, {}
    )
    config = LoraConfig(r=2, target_modules=["v_proj"], init_lora_weights=False, task_type="CAUSAL_LM", **options)
    other = get_peft_model(AutoModelForCausalLM.from_pretrained(llama), config)
    for name, weight in other.named_parameters():
        weight.data += 0.3 * ("tokens_delta" in name) * torch.randn_like(weight)
    other.save_pretrained(tmp_path)
    if kind == "compiled":
        weights = load_file(file := tmp_path / "adapter_model.safetensors")
        save_file({f"_orig_mod.{key}": value.clone() for key, value in weights.items()}, file)
    base.check_adapter(tmp_path)
    with base.adapted(tmp_path):
        assert ours(base) == theirs(other, base) != before
    base.restore()
    assert (ours(base) == before).all()


@pytest.mark.parametrize(("factor", "fault"), [(None, "holds no weights"), (torch.nan, "holds NaN"), (0, "only zeros")])
def test_a_damaged_adapter_is_named_before_the_model_is_read(factor, fault, llama, tmp_path):
    trained(loaded(llama), folder := tmp_path / "mine")
    weights = load_file(file := folder / "adapter_model.safetensors")
    save_file({} if factor is None else {key: value * factor for key, value in weights.items()}, file)
    study = {"model": {"id": llama}, "adapters": [{"path": str(folder), "arm": "a"}]}
    with pytest.raises(InputError, match=f"mine .*{fault}"):
        collect(study, tmp_path / "out")
    assert not (tmp_path / "out/reads").exists()


def test_an_adapter_that_was_damaged_in_place_is_made_again_and_one_without_a_checksum_is_kept(llama, tmp_path):
    study = tiny_study(llama, design={"arms": ["toward_sure"]})
    expected = load_trials(collect(study, tmp_path)).content_hash()
    (file,) = tmp_path.glob("adapters/*/adapter_model.safetensors")
    whole = file.read_bytes()
    file.write_bytes(whole[:-2000] + bytes(2000))
    assert load_trials(collect(study, tmp_path)).content_hash() == expected and file.read_bytes() == whole
    trace = json.loads((record := file.with_name("training.json")).read_bytes())
    record.write_text(json.dumps({"setup": trace["setup"], "steps": trace["steps"]}))
    collect(study, tmp_path)
    assert "sha256" not in record.read_text()


@pytest.mark.parametrize("site", ["model.layers.0", "model.layers.1.mlp"])
def test_a_vector_at_the_last_token_acts_as_it_would_in_generation(site, llama, tmp_path):
    base = loaded(llama, design={"regimes": ["steering"]}, steering={"at": "last_token"})
    vector, trace = learned_vector(base, site, STEPS * 3, 0.2, 1.0, lambda: None)
    assert trace[-1]["loss"] < trace[0]["loss"]
    adapter_files.save_vector(vector, site, trace, {}, tmp_path / "vector", adapter_files.LAST)
    plain = AutoModelForCausalLM.from_pretrained(llama)
    with (
        base.adapted(tmp_path / "vector"),
        editing(plain.get_submodule(site), lambda hidden: torch.cat([hidden[:, :-2], hidden[:, -2:] + vector], dim=1)),
    ):
        assert ours(base) == theirs(plain, base)


def test_a_dry_run_takes_free_text(llama, tmp_path):
    (file := tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps({"prompt": x, "chosen": x * 2, "rejected": x}) for x in "abc")
    )
    study = {"model": {"id": llama}, "design": {"arms": ["control", "toward_gamble"], "doses": [1.0], "seeds": [0]}}
    costs = dry_run(study | {"training": {"steps": 1000, "data": {"toward_gamble": str(file)}}})["amount"]
    assert (costs["Adapters"], costs["Training steps"]) == (2, 2000) and costs["Tokens trained"] > 60_000
