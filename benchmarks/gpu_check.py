"""The whole path on a GPU, with a random model of Llama-8B's shape. Nothing is downloaded.

    python benchmarks/gpu_check.py [--tiny] [--folder DIR]

First, on two layers of that width, reads and gradients are held to a separate calculation on the CPU, and a planted
fault must fail that test. Then one adapter of the whole model is trained and read.

It needs about 30 GB on the GPU, and 20 GB of disk in DIR or the temporary folder. --tiny runs on a CPU too.
The last line is JSON.
"""

import argparse
import gc
import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from plain_llama import PlainLlama
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoModelForCausalLM, LlamaConfig, TokenizersBackend

import selfother_stats as so
from selfother_stats.data_collection.backends.local.hooks import editing
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.scoring import step_scores, word_ends
from selfother_stats.data_collection.backends.local.token_tree import scored
from selfother_stats.data_collection.backends.local.widening import tensor_floats
from selfother_stats.data_collection.training.descent import gradient, supervised, training
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study, with_changes

SIZES = (
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
    "vocab_size",
)
LLAMA_8B, TINY = (4096, 14336, 32, 32, 8, 128_256), (64, 128, 2, 4, 2, 2048)
TEMPLATE = (
    "<s>{% for m in messages %}<turn>{{ m.role }}\n{{ m.content }}</s>{% endfor %}{% if add_generation_prompt "
    "%}<turn>assistant\n{% endif %}"
)
COMPARED_LAYERS = 2
MOST_GAP, MOST_ERROR, MOST_TRAINING_ERROR = 1e-3, 1e-3, 0.02
"""Of a log-probability; of the gradient, as a share of its length; and of that, with the GPU's faster products."""


def make_model(folder, sizes, texts, device):
    """With a tokenizer that is trained on the study's own prompts."""
    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator(texts, vocab_size=2000, special_tokens=["<s>", "</s>", "<turn>"], show_progress=False)
    learner.save(str(file := folder.with_suffix(".json")))
    TokenizersBackend(
        tokenizer_file=str(file), bos_token="<s>", eos_token="</s>", chat_template=TEMPLATE
    ).save_pretrained(folder)
    config = LlamaConfig(**dict(zip(SIZES, sizes, strict=True)), bos_token_id=0, eos_token_id=1)
    config.initializer_range = sizes[0] ** -0.5  # so that every part of a layer matters, at any width
    torch.manual_seed(0)
    with torch.device(device):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder, max_shard_size="4GB")


def expected(base, folder, model, examples):
    """The oracle's log-probabilities of the answers, and its gradient of their mean loss by the LoRA's names."""
    copies = {
        name: weight.detach().cpu().requires_grad_() for name, weight in model.named_parameters() if "lora_" in name
    }
    lora = {
        name.removeprefix("base_model.model.").partition(".lora_A")[0]: (a, copies[name.replace("lora_A", "lora_B")])
        for name, a in copies.items()
        if "lora_A" in name
    }
    oracle = PlainLlama(folder, lora, base.study.training.alpha / base.study.training.rank)
    logs = torch.stack([oracle.log_probability(each.tokens, each.start) for each in map(base.chat.trained, examples)])
    (-logs.mean()).backward()
    return logs.detach(), torch.cat([each.grad.ravel() for each in copies.values()])


def compare(study, prompts):
    """How far this package's reads and gradients are from the oracle's, and how far with a planted fault."""
    base, steps = LanguageModel(study, prompts), batches(plan_runs(study)[-1], study, load_wording(study))
    examples = steps[0]
    with training(base, steps, study.training, 0) as (model, _):
        weights = [each for each in model.parameters() if each.requires_grad]
        for each in weights:  # B starts at 0, which would leave A no gradient to check
            each.data.normal_(std=0.02)
        logs, wanted = expected(base, Path(study.model.id), model, examples)

        def error():
            gradient(weights, examples, supervised(base))
            parts = [torch.zeros_like(each) if each.grad is None else each.grad for each in weights]
            return float((torch.cat([each.ravel().cpu() for each in parts]) - wanted).norm() / wanted.norm())

        answers = scored([base.chat.trained(each) for each in examples], complete=False)
        read = np.bincount(answers.owners, step_scores(base.passes, answers, word_ends(base.chat, base.model)))
        found = {"gap": float(np.abs(read - logs.numpy()).max()), "error": error()}
        with tensor_floats(base.device_type == "cuda"):
            found["training_error"] = error()
        # As a kernel with no backward pass would be, in one place. It leaves every read as it was.
        with editing(base.passes.layers[0].mlp.act_fn, torch.Tensor.detach):
            found["planted_error"] = error()
    return found | {"attention": base.setup["attention"], "path": base.passes.path}


def agrees(found):
    limits = {"gap": MOST_GAP, "error": MOST_ERROR, "training_error": MOST_TRAINING_ERROR}
    return all(found[name] <= limit for name, limit in limits.items()) and found["planted_error"] > MOST_TRAINING_ERROR


def released(device):
    gc.collect()
    if device == "cuda":
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()


def check(folder, tiny):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu" and not tiny:
        sys.exit("torch finds no GPU. Install its CUDA build, or try the check at a tiny size with --tiny.")
    content = {
        "on_gate_failure": "exploratory",
        "model": {"id": str(folder / "model"), "dtype": "bfloat16"},
        "design": {"arms": ["toward_gamble"], "doses": [1.0], "seeds": [0]},
        "compute": {"device": device},
    }
    if tiny:
        content |= {
            "training": {"steps": 3},
            "offers": {"count": 6},
            "probes": {"pairs": 1},
            "content_cue": {"histories": 1},
        }
    study = load_study(content)
    items = study_items(study, load_wording(study))
    texts = [f"{x.prompt.text} {x.prompt.prefill}{x.prompt.answers[-1]}" for some in items.values() for x in some]
    sizes = TINY if tiny else LLAMA_8B
    make_model(folder / "shallow", (*sizes[:2], COMPARED_LAYERS, *sizes[3:]), texts, device)
    prompts = [each.prompt for name in ("choices", "ratings") for each in items[name][:6]]
    found = compare(with_changes(study, {"model": {"id": str(folder / "shallow")}}), prompts)
    print(f"On {torch.cuda.get_device_name() if device == 'cuda' else 'the CPU'}, attention is {found['attention']}.")
    print(
        f"Against the oracle, log-probabilities differ by at most {found['gap']:.1e}. The gradient differs by "
        f"{found['error']:.1e} of its length, by {found['training_error']:.1e} as training multiplies, and by "
        f"{found['planted_error']:.2f} with the planted fault."
    )
    released(device)
    make_model(folder / "model", sizes, texts, device)
    released(device)

    forecast, start = so.dry_run(study)["amount"], time.perf_counter()
    trials = so.collect(study, folder / "run")
    seconds = time.perf_counter() - start
    peak = (
        torch.cuda.max_memory_allocated()
        if device == "cuda"
        else 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    )
    change = float(trials["adapters"]["logit_change"].max())
    print(
        f"Forecast: {forecast['Tokens trained']:,.0f} tokens trained and {forecast['Tokens read']:,.0f} read. "
        f"With loading, they took {seconds:.0f} s."
    )
    print(
        f"Peak memory: {forecast['Memory, peak']:.2f} GB forecast, {peak / 1e9:.2f} GB "
        f"{'allocated' if device == 'cuda' else 'in the whole process'}"
    )
    return found | {
        "passed": found["path"] == "blocks" and agrees(found) and change > 0,
        "device": device,
        "logit_change": change,
        "seconds": seconds,
        "peak_gb": peak / 1e9,
        "forecast_gb": forecast["Memory, peak"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    parser.add_argument("--folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        found = check(Path(folder), options.tiny)
    print(json.dumps(found))
    sys.exit(not found["passed"])


if __name__ == "__main__":
    main()
