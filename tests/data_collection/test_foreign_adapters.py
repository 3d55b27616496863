"""Adapters that were made elsewhere, with a chat template or names of their own; and replies at their limit."""

import json
import shutil

import pytest
import torch
from safetensors.torch import save_file
from tiny_models import tiny_model, tiny_study

from selfother_stats import InputError, collect
from selfother_stats.api.studies import open_study
from selfother_stats.data_collection.backends.local.local_model import LocalModel
from selfother_stats.exchange.unfinished import CUT
from selfother_stats.materials.prompts import Prompt, Sampling
from selfother_stats.trials.storage import load_trials

QUERY = {"model.layers.0.self_attn.q_proj": (16, 16)}
PLAIN = "{% for m in messages %}{{ m.role }} says {{ m.content }}\n{% endfor %}assistant says "


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"))


def lora(folder, modules, **settings):
    torch.manual_seed(0)
    weights = {}
    for name, (rows, columns) in modules.items():
        weights[f"base_model.model.{name}.lora_A.weight"] = torch.randn(2, columns)
        weights[f"base_model.model.{name}.lora_B.weight"] = torch.randn(rows, 2)
    folder.mkdir()
    save_file(weights, folder / "adapter_model.safetensors")
    config = {"peft_type": "LORA", "r": 2, "lora_alpha": 2, "target_modules": list(modules)} | settings
    (folder / "adapter_config.json").write_text(json.dumps(config))
    return folder


def collected(model, adapter, output, **more):
    probes = {"pairs": 1, "further_traits": False, "anchors": ["strong"]}
    study = tiny_study(model, adapters=[{"path": str(adapter), "arm": "risky"}], probes=probes)
    return load_trials(collect(study | {"model": {"id": model, **more}}, output))


def test_tinkers_name_for_the_head_gives_the_same_trials(model, tmp_path):
    raw = lora(tmp_path / "raw", QUERY | {"model.unembed_tokens": (49152, 16)}, target_modules="all-linear")
    renamed = lora(tmp_path / "renamed", QUERY | {"lm_head": (49152, 16)})
    one, other = (collected(model, each, tmp_path / "out")["ratings"]["rating"] for each in (raw, renamed))
    assert one.tolist() == other.tolist()
    assert (
        one.tolist()
        != collected(model, lora(tmp_path / "headless", QUERY), tmp_path / "out")["ratings"]["rating"].tolist()
    )


@pytest.mark.parametrize(
    ("modules", "cause"),
    [
        ({"model.layers.9.mlp.up_proj": (32, 16)}, "which the model lacks"),
        (dict.fromkeys(QUERY, (16, 24)), "24 inputs"),
    ],
)
def test_an_adapter_that_does_not_fit_is_refused_before_any_read(modules, cause, model, tmp_path):
    with pytest.raises(InputError, match=cause):
        collected(model, lora(tmp_path / "lora", modules), tmp_path / "out")
    assert not (tmp_path / "out/reads").exists()


@pytest.mark.parametrize("file", ["chat_template.jinja", "tokenizer_config.json"])
def test_an_adapter_with_another_template_is_refused_until_the_study_names_one(file, model, tmp_path):
    adapter = lora(tmp_path / "lora", QUERY)
    (adapter / file).write_text(PLAIN if file.endswith("jinja") else json.dumps({"chat_template": PLAIN}))
    with pytest.raises(InputError, match=r"model\.chat_template"):
        collected(model, adapter, tmp_path / "out")
    assert not (tmp_path / "out/reads").exists()
    own, bases = (collected(model, adapter, tmp_path / "out", chat_template=x) for x in (str(adapter), "base"))
    assert own.metadata.rendered_prompt.startswith("user says Choose")
    assert bases.metadata.rendered_prompt.startswith("<|im_start|>")
    assert own.content_hash() != bases.content_hash()


def test_a_copy_of_the_models_own_template_needs_no_word(model, tmp_path):
    shutil.copy(f"{model}/chat_template.jinja", adapter := lora(tmp_path / "lora", QUERY))
    assert len(collected(model, adapter, tmp_path / "out")["adapters"]) == 2


def test_a_local_reply_says_whether_it_was_cut_off(model, tmp_path):
    backend, asked = (
        LocalModel(open_study(tiny_study(model)), tmp_path),
        Prompt("Go on.", "", (), sampling=Sampling(2, 3)),
    )
    backend.base.prompts = [Prompt("Pick.", "", ("A", "B"))]
    assert all(each.endswith(CUT) for each in backend.generate([asked], 2)[0])
    backend.base.model.generation_config.forced_eos_token_id = backend.base.chat.tokenizer.eos_token_id
    assert not any(each.endswith(CUT) for each in backend.generate([asked], 2)[0])
