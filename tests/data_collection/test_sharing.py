"""Models that take no plain token tree still compute each token once, and read the same."""

import shutil

import numpy as np
import pytest
import torch
from tiny_models import HYBRID, read, tiny_model, tiny_study

from selfother_stats.core import caches
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.scoring import Questionnaire
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study

STUDY = load_study(tiny_study("none"))
ITEMS = study_items(STUDY, load_wording(STUDY))
PROMPTS = [item.prompt for table in ("choices", "ratings") for item in ITEMS[table][:3]]
KINDS = {
    "qwen3_next": (HYBRID, "plain"),
    "mistral": ({"sliding_window": 8}, "plain"),
    "gpt_oss": ({"sliding_window": 8, "num_local_experts": 2, "num_experts_per_tok": 1, "head_dim": 8}, "mask"),
    "gemma3_text": (
        {"sliding_window": 8, "head_dim": 8, "layer_types": ["sliding_attention", "full_attention"]},
        "mask",
    ),
}


def logs(reads):
    return np.log(np.concatenate([np.multiply(each.probabilities, each.mass) for each in reads]))


@pytest.mark.parametrize("kind", KINDS)
def test_prefixes_are_shared_and_the_reads_are_those_of_plain_passes(kind, tmp_path):
    changes, path = KINDS[kind]
    base, seen = LanguageModel(load_study(tiny_study(tiny_model(tmp_path, kind, **changes))), PROMPTS), []
    assert (base.passes.path, base.passes.caches) == (path, path == "plain")
    with base.model.get_input_embeddings().register_forward_hook(lambda _, given, __: seen.append(given[0].numel())):
        shared = logs(read(base, PROMPTS))
    assert 1 <= sum(seen) / Questionnaire(base.chat, PROMPTS).tokens < 1.15  # short leaves are filled up
    assert shared == pytest.approx(logs(read(base, PROMPTS, "plain")), abs=2e-4)


def test_a_batch_that_does_not_fit_is_halved(tmp_path):
    base = LanguageModel(load_study(tiny_study(tiny_model(tmp_path, "mistral", sliding_window=8))), PROMPTS)
    expected = logs(read(base, PROMPTS))

    def small_device(_, given):
        if len(given[0]) > 2:
            raise torch.OutOfMemoryError

    with base.model.get_input_embeddings().register_forward_pre_hook(small_device):
        assert logs(read(base, PROMPTS)) == pytest.approx(expected, abs=1e-4)


def test_a_large_file_is_hashed_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(caches, "LARGE_BYTES", 1)
    hashed, file_digest = [], caches.file_digest
    monkeypatch.setattr(caches, "file_digest", lambda path: hashed.append(path) or file_digest(path))
    (file := tmp_path / "weights").write_bytes(b"one")
    assert caches.remembered_digest(file) == caches.remembered_digest(file) == file_digest(file) and len(hashed) == 1
    (other := tmp_path / "other").write_bytes(b"two")
    shutil.copy2(other, file)
    assert caches.remembered_digest(file) == file_digest(other)
