"""Small random models with SmolLM2's real tokenizer."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from selfother_stats.data_collection.backends.local.passes import Passes
from selfother_stats.data_collection.backends.local.scoring import Questionnaire

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZE = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def tiny_model(folder, kind="llama", seed=0, **changes):
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    sizes = SIZE | {"num_key_value_heads": 2, "initializer_range": 0.2, "bos_token_id": 1, "eos_token_id": 2}
    torch.manual_seed(seed)
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes | changes)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


TURNS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
HYBRID = {
    "layer_types": ["linear_attention", "full_attention"],
    **dict.fromkeys(["head_dim", "linear_key_head_dim", "linear_value_head_dim"], 8),
    **dict.fromkeys(["linear_num_key_heads", "linear_num_value_heads"], 2),
    "mlp_only_layers": [0, 1],
}
# Each family's configuration, and a template of our own that has that family's quirk.
FAMILIES = {
    "llama": ({}, "{{ bos_token }}Today is {{ strftime_now('%d %b %Y') }}.\n" + TURNS),
    "qwen3": ({"head_dim": 8}, TURNS + "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}"),
    "gemma3_text": (
        {"head_dim": 8, "final_logit_softcapping": 30.0},
        "{{ bos_token }}{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
        + TURNS,
    ),
    "gpt2": ({}, None),
    "qwen3_next": (HYBRID, TURNS),
}


def family_model(folder, kind):
    """With a tokenizer that adds a BOS of its own, and pads on the left."""
    changes, template = FAMILIES[kind]
    tiny_model(folder, kind, **changes)
    tokenizer = AutoTokenizer.from_pretrained(SMOL, add_bos_token=True, padding_side="left", bos_token="<repo_name>")
    tokenizer.chat_template = template
    (folder / "chat_template.jinja").unlink(missing_ok=True)
    tokenizer.save_pretrained(folder)
    return str(folder)


def tiny_study(model, **changes):
    study = {
        "on_gate_failure": "exploratory",
        "model": {"id": model},
        "design": {"doses": [1.0], "controls": "per_dose", "seeds": [0]},
        "training": {"offers": 4, "steps": 2, "batch_size": 4, "learning_rate": 0.05},
        "offers": {"count": 6},
        "probes": {"pairs": 2, "addressees": ["self", "typical"]},
        "content_cue": {"histories": 0},
    }
    return study | {
        key: study.get(key, {}) | value if isinstance(value, dict) else value for key, value in changes.items()
    }


def read(base, prompts, path=None, pack_tokens=384):
    return Questionnaire(base.chat, prompts).read(Passes(base.model, path, pack_tokens) if path else base.passes)
