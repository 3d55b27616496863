"""What a GPU would find out: tensors left on the CPU, replaced modules, and rounding in bfloat16."""

import subprocess
import sys
from pathlib import Path

import gpu_check
import numpy as np
import pytest
import torch
import yaml
from builders import about
from tiny_models import HYBRID, SMOL, read, tiny_model, tiny_study
from torch.multiprocessing.reductions import StorageWeakRef
from transformers import AutoModelForCausalLM, PreTrainedModel

from selfother_stats import collect
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.layers import layers_of
from selfother_stats.data_collection.training.descent import gradient, supervised, training
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study, with_changes
from selfother_stats.trials.storage import load_trials

STUDY = load_study(tiny_study("none"))
ITEMS = study_items(STUDY, load_wording(STUDY))
PROMPTS = [item.prompt for table in ("choices", "ratings") for item in ITEMS[table][:4]]
STEPS = batches(plan_runs(STUDY)[-1], STUDY, load_wording(STUDY))
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8, "head_dim": 8}
EVERY_REGIME = {
    "design": {"regimes": ["supervised", "dpo", "steering"], "arms": ["toward_sure"]},
    "analysis": {"regime": "supervised"},
    "steering": {"steps": 2, "strengths": [1], "at": "last_token"},
    "probes": {"pairs": 1},
}
INJECTING = {"injection": {"experiments": ["text", "control"], "concepts": 4, "paraphrases": 2, "layers": [0]}}


def loaded(model, dtype, **compute):
    return LanguageModel(load_study({"model": {"id": model, "dtype": dtype}, "compute": compute}), PROMPTS)


def logs(base, **how):
    return np.concatenate([np.log(np.multiply(each.probabilities, each.mass)) for each in read(base, PROMPTS, **how)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "changes", "experiment"),
    [
        ("float32", EVERY_REGIME, "self_other"),
        ("bfloat16", EVERY_REGIME, "self_other"),
        ("bfloat16", INJECTING, "injection"),
    ],
)
def test_a_device_that_refuses_mixed_tensors_gives_the_cpus_trials(dtype, changes, experiment, tmp_path):
    study = tiny_study(tiny_model(tmp_path / "model"), training={"learning_rate": 1e-3}, **changes)
    study["model"]["dtype"] = dtype
    (file := tmp_path / "study.yaml").write_text(yaml.safe_dump(study | {"compute": {"device": "standin"}}))
    script = Path(__file__).parents[1] / "support" / "stand_in_device.py"
    done = subprocess.run(
        [sys.executable, script, file, tmp_path / "there", experiment], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert int(done.stdout.split()[-1]) > 1000

    there, here = load_trials(tmp_path / "there"), load_trials(collect(study, tmp_path / "here", experiment=experiment))
    assert {setup["device"] for setup in about(there)["setups"] if setup} == {"standin"}
    assert {setup["attention"] for setup in about(there)["setups"] if setup} == {"sdpa over the tree's blocks"}
    for table, column in (("choices", "choice"), ("ratings", "rating"), ("training", "loss"), ("injection", "p")):
        assert there[table][column].to_numpy() == pytest.approx(here[table][column].to_numpy(), abs=2e-3)


def test_no_module_is_replaced_by_a_kernel_from_the_hub(tmp_path, monkeypatch):
    """A CPU has no such kernels, so this watches the step that would fetch them."""
    folder, asked = tiny_model(tmp_path), []
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    monkeypatch.setattr(PreTrainedModel, "set_use_kernels", lambda _, wanted, *rest: asked.append(wanted))
    model = loaded(folder, "float32").model
    assert asked == [False]
    assert not [name for name, module in model.named_modules() if "forward" in vars(module)]


def test_the_gpu_check_passes_correct_code_and_fails_a_module_without_a_gradient(tmp_path, monkeypatch):
    found = gpu_check.check(tmp_path, tiny=True)
    assert found["passed"]
    assert found["planted_error"] > 100 * found["error"]

    study = with_changes(STUDY, {"model": {"id": str(tmp_path / "shallow"), "dtype": "bfloat16"}})
    silu = torch.nn.functional.silu
    monkeypatch.setattr(torch.nn.functional, "silu", lambda x, **_: silu(x).detach())
    faulty = gpu_check.compare(study, PROMPTS)
    assert faulty["gap"] <= gpu_check.MOST_GAP
    assert not gpu_check.agrees(faulty)


@pytest.mark.slow
def test_real_weights_in_bfloat16_read_as_in_float32_however_they_are_packed():
    """SmolLM2 is stored in bfloat16, so the two hold the same numbers."""
    expected, narrow = logs(loaded(SMOL, "float32")), loaded(SMOL, "bfloat16")
    assert narrow.passes.layers[0].mlp.up_proj.weight.dtype == torch.bfloat16
    assert logs(narrow) == pytest.approx(expected, abs=1e-4)
    assert logs(narrow, path="blocks", pack_tokens=50) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "shape", "modules"),
    [
        ("llama", {}, "all-linear"),
        ("gpt2", {}, "all-linear"),
        ("gemma3_text", {"head_dim": 8, "hidden_size": 24}, "all-linear"),
        ("qwen3_moe", EXPERTS, "mlp"),
        ("qwen3_next", HYBRID, "all-linear"),
    ],
)
@pytest.mark.parametrize("checkpointing", ["if_needed", "always"])
def test_every_family_reads_and_learns_in_bfloat16_as_in_float32(kind, shape, modules, checkpointing, tmp_path):
    folder = tiny_model(tmp_path, kind, **shape)
    AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16).save_pretrained(folder)
    found = []
    for dtype in ("float32", "bfloat16"):
        base = loaded(folder, dtype, checkpointing=checkpointing)
        with training(base, STEPS, STUDY.training.model_copy(update={"modules": modules}), 0) as (model, _):
            weights = [weight for weight in model.parameters() if weight.requires_grad]
            torch.manual_seed(0)
            for weight in weights:
                weight.data.normal_(std=0.05)
            gradient(weights, STEPS[0], supervised(base))
            found.append((logs(base), torch.cat([weight.grad.ravel() for weight in weights]).numpy()))
    assert any(weight.dtype == torch.bfloat16 for weight in base.model.parameters())
    assert found[1][0] == pytest.approx(found[0][0], abs=1e-4)
    assert found[1][1] == pytest.approx(found[0][1], abs=1e-4)


def test_training_keeps_no_widened_copy_of_a_weight(tmp_path):
    base, copies = loaded(tiny_model(tmp_path), "bfloat16"), []
    for layer in layers_of(base.model):
        layer.mlp.up_proj.register_forward_pre_hook(
            lambda module, _: copies.append(StorageWeakRef(module.weight.untyped_storage()))
        )
    with training(base, STEPS, STUDY.training.model_copy(update={"modules": ("q_proj",)}), 0):
        losses = next(supervised(base)(STEPS[0]))
        assert losses.requires_grad
        assert copies
        assert all(copy.expired() for copy in copies)
