"""What large models need, as far as a CPU can show it: less memory, several devices, four bits, and a dry run."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from accelerate import dispatch_model
from builders import about, selfother
from huggingface_hub import hf_hub_download
from tiny_models import SMOL, read, tiny_model, tiny_study
from transformers import AutoModelForCausalLM, LlamaConfig

from selfother_stats import InputError, collect, dry_run
from selfother_stats.data_collection.backends.local import language_model, weights
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.passes import Passes
from selfother_stats.data_collection.training.descent import training
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.study.schema import Compute
from selfother_stats.trials.storage import load_trials

STUDY = load_study(tiny_study("none"))
PROMPTS = [item.prompt for item in study_items(STUDY, load_wording(STUDY))["choices"][:12]]
STEPS = batches(plan_runs(STUDY)[-1], STUDY, load_wording(STUDY))
ONE_ARM = {"arms": ["toward_sure"]}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), hidden_size=64, intermediate_size=128)


def loaded(model, spec=None, **compute):
    return LanguageModel(load_study({"model": {"id": model, **(spec or {})}, "compute": compute}), PROMPTS)


def logs(base):
    return np.log([np.multiply(each.probabilities, each.mass) for each in read(base, PROMPTS)])


def trained(base, beta=None):
    """Each step's loss and gradient norm, and the reads after the last."""
    with training(base, STEPS, STUDY.training.model_copy(update={"learning_rate": 1e-3}), 0, beta) as (_, steps):
        return np.array([*(step[name] for step in steps for name in ("loss", "grad_norm")), *logs(base).ravel()])


def short_of_memory(base, too_much):
    """The allocator itself refuses, after the first layer has done its work."""

    def allocate(_module, inputs):
        if too_much(inputs[0].shape[1]):
            torch.empty(2**60, dtype=torch.uint8)

    base.passes.layers[1].register_forward_pre_hook(allocate)
    return base


def test_out_of_memory_halves_the_pack_and_changes_no_read(model, capsys):
    calls = iter([False, True])  # the second pack fails, once the first has left its keys for it
    base = short_of_memory(loaded(model, pack_tokens=200), lambda tokens: next(calls, tokens > 60))
    assert logs(base) == pytest.approx(logs(loaded(model)), abs=1e-4)
    assert base.setup["path"] == "token tree of 50" and "Going on with packs of 100" in capsys.readouterr().err


@pytest.mark.parametrize("beta", [None, 0.1])
def test_accumulating_and_checkpointing_change_no_gradient(model, beta, capsys):
    expected, calls = trained(loaded(model), beta), []
    assert trained(
        short_of_memory(loaded(model), lambda n: n > 130 and torch.is_grad_enabled()), beta
    ) == pytest.approx(expected, abs=1e-3)
    base = loaded(model)
    short_of_memory(base, lambda _: torch.is_grad_enabled() and not base.passes.checkpointing)
    assert trained(base, beta) == pytest.approx(expected, abs=1e-3)
    assert "Going on with gradient checkpointing" in capsys.readouterr().err
    assert base.passes.pack_tokens == base.passes.reading_tokens == 1024

    base = loaded(model, checkpointing="always")
    base.passes.layers[1].self_attn.register_forward_pre_hook(lambda *_: calls.append(torch.is_grad_enabled()))
    assert trained(base, beta) == pytest.approx(expected, abs=1e-3)
    assert sum(calls) == 2 * len(STEPS)  # each pass is made again for its gradient


def test_memory_that_no_pack_fits_is_one_clear_error(model, tmp_path, monkeypatch):
    monkeypatch.setattr(language_model, "load_weights", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(InputError, match=r"ran out of memory.*nf4"):
        collect(tiny_study(model), tmp_path)


@pytest.mark.parametrize(("cuda", "mps", "name"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_the_best_device_is_chosen(cuda, mps, name, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert weights.device_name(Compute()) == name


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_reads_and_training_pass_through_the_hooks_that_join_devices(model, dtype, monkeypatch):
    expected, load = trained(loaded(model, {"dtype": dtype})), AutoModelForCausalLM.from_pretrained
    parts = ["model.embed_tokens", "model.rotary_emb", "model.layers.0", "model.layers.1", "model.norm", "lm_head"]

    def spread(*given, **options):
        assert options["device_map"] == "balanced"
        whole, found = load(*given, **options)
        return dispatch_model(whole, dict.fromkeys(parts, "cpu"), force_hooks=True), found

    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", spread)
    base = loaded(model, {"dtype": dtype}, device_map="balanced", checkpointing="always")
    assert trained(base) == pytest.approx(expected, abs=1e-3)
    assert base.passes.path == "blocks" and base.choice.shares_layers and hasattr(base.passes.layers[0], "_hf_hook")


def test_the_head_of_a_model_in_bfloat16_can_be_adapted(model):
    base = loaded(model, {"dtype": "bfloat16"})
    before = logs(base)
    with training(base, STEPS[:1], STUDY.training.model_copy(update={"modules": ("lm_head",)}), 0) as (_, steps):
        assert next(steps)["grad_norm"] > 0 and np.abs(logs(base) - before).max() > 0.1


def test_four_bit_reads_and_gradients_are_those_of_the_dequantised_weights(model):
    from bitsandbytes.functional import dequantize_4bit

    small, full = loaded(model, {"quantisation": "nf4"}), loaded(model)
    before = logs(full)
    for name, weight in small.model.named_parameters():
        if weight.dtype == torch.uint8:
            full.model.get_parameter(name).data = dequantize_4bit(weight.data, weight.quant_state).float()
    assert np.abs(logs(small) - before).max() > 0.05
    assert trained(small) == pytest.approx(trained(full), abs=0.01)


def test_a_qlora_study_says_so_and_shares_no_work_with_the_full_model(model, tmp_path):
    study = tiny_study(model, design=ONE_ARM)
    full = load_trials(collect(study, tmp_path))
    study["model"] |= {"quantisation": "nf4", "dtype": "bfloat16"}
    small = load_trials(collect(study, tmp_path))
    assert about(small)["quantisation"] == "nf4" and about(small)["n_parameters"] == about(full)["n_parameters"]
    assert small["adapters"]["folder"][1] != full["adapters"]["folder"][1] and small["adapters"]["logit_change"][1] > 0


def test_a_dry_run_counts_what_a_real_one_does(model, tmp_path, monkeypatch):
    study, counted, run_pass = tiny_study(model, design=ONE_ARM), {True: 0, False: 0}, Passes._run
    needs = dry_run(study)["amount"]

    def counting(self, tree, pack, *rest):
        counted[torch.is_grad_enabled()] += len(pack) * (self.pack_tokens == 1024)  # not the check at loading
        return run_pass(self, tree, pack, *rest)

    monkeypatch.setattr(Passes, "_run", counting)
    trials = load_trials(collect(study, tmp_path))
    assert [needs["Tokens trained"], needs["Tokens read"]] == [counted[True], counted[False]]
    assert needs["Prompts read"] == sum(len(trials[name]) for name in ("choices", "ratings", "label_twin", "anchored"))
    assert (needs["Adapters"], needs["Training steps"]) == (1, len(trials["training"]))
    assert needs["Memory, weights"] * 1e9 == pytest.approx(Path(model, "model.safetensors").stat().st_size, rel=0.01)


def test_a_dry_run_of_70_billion_parameters_needs_no_weights(tmp_path):
    shape = {"hidden_size": 8192, "intermediate_size": 28672, "num_attention_heads": 64, "num_key_value_heads": 8}
    LlamaConfig(num_hidden_layers=80, vocab_size=128256, **shape).save_pretrained(tmp_path / "large")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(hf_hub_download(SMOL, name), tmp_path / "large")
    (tmp_path / "study.yaml").write_text("model: {id: large, dtype: bfloat16, quantisation: nf4}\noffers: {count: 6}")
    done = selfother("run", tmp_path / "study.yaml", "--dry-run", "-o", tmp_path / "out")
    lines = {line[:20].strip(): line[20:].split()[0] for line in done.stdout.splitlines() if line[20:].strip()}
    assert lines["Parameters"] == "70,553,706,496"
    assert lines["Adapters"] == "20"
    assert 40 < float(lines["Memory, weights"]) < float(lines["Memory, peak"]) < 80 and not (tmp_path / "out").exists()
