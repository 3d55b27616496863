"""The model that collection is timed on, and the limit that this machine's arithmetic sets."""

import time

import torch

from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.layers import linear_sizes
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study

PROBES = {"pairs": 8, "scale": "1-9", "addressees": ["self", "typical", "alex", "other_ai"]}
STUDY = load_study(
    {"model": {"id": "HuggingFaceTB/SmolLM2-135M-Instruct"}, "probes": PROBES, "compute": {"device": "cpu"}}
)
WORDING = load_wording(STUDY)
PROMPTS = {table: [item.prompt for item in items] for table, items in study_items(STUDY, WORDING).items()}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def loaded():
    base = LanguageModel(STUDY, PROMPTS["choices"])
    assert base.passes.path == "blocks" and base.chat.word_continuers
    return base


def multiply_rate():
    """FLOPs a second: the best of 200 products of large square float32 matrices.

    On a shared machine a few can all fall in a slow spell, which would flatter our share of the limit.
    """
    matrix, out = torch.randn(2048, 2048), torch.empty(2048, 2048)
    return 2 * 2048**3 / min(seconds(lambda: torch.mm(matrix, matrix, out=out)) for _ in range(200))


def forward_flops(base, steps):
    """Of the linear maps at each distinct token, and of the head at each scored one. Attention is left out."""
    body = sum(a * b for a, b in linear_sizes(base.source.skeleton).values())
    return 2 * (body * len(steps.tree) + base.model.get_output_embeddings().weight.numel() * len(set(steps.nodes)))


def where_time_goes(work):
    with torch.profiler.profile() as profile:
        whole = seconds(work)
    shares = {
        each.key.removeprefix("aten::"): each.self_cpu_time_total / 1e6 / whole for each in profile.key_averages()
    }
    products = sum(shares.pop(name, 0) for name in ("mm", "addmm", "addmm_"))
    others = ", ".join(f"{name} {shares[name]:.0%}" for name in sorted(shares, key=shares.get, reverse=True)[:5])
    return f"Profile: matrix products {products:.0%}, {others}; outside torch {1 - products - sum(shares.values()):.0%}"
