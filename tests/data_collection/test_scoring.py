"""Reads and gradients on real weights, against plain transformers."""

from pathlib import Path

import numpy as np
import pytest
import torch
from builders import about
from hypothesis import given
from hypothesis import strategies as st
from peft import LoraConfig, get_peft_model
from tiny_models import SMOL, read, tiny_model

from selfother_stats import InputError
from selfother_stats.data_collection.backends.local.chat import Continuation
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.lora import attach_lora, detach
from selfother_stats.data_collection.backends.local.token_tree import grow, packed, scored
from selfother_stats.data_collection.backends.local.tree_attention import blocks_of
from selfother_stats.data_collection.training.descent import gradient, supervised, training
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.examples import batches
from selfother_stats.materials.prompts import Prompt
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials

FROZEN = load_trials(Path(__file__).parents[1] / "data" / "format-1")
DEMO = FROZEN.metadata.planned()
WORDING = load_wording(DEMO)
ITEMS = study_items(DEMO, WORDING)
CHOICES = [item.prompt for item in ITEMS["choices"]]


@pytest.fixture(scope="module")
def smol():
    return LanguageModel(load_study({"model": {"id": SMOL}, "compute": {"device": "cpu"}}), CHOICES)


SEQUENCES = st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=14).map(tuple), min_size=1, max_size=12)


@given(SEQUENCES, st.integers(1, 70))
def test_each_node_of_each_pack_sees_exactly_its_own_prefix(sequences, size):
    tree, paths = grow(sequences, [0] * len(sequences))
    prefixes = {
        node: tokens[: n + 1] for tokens, path in zip(sequences, paths, strict=True) for n, node in enumerate(path)
    }
    assert len(tree) == len(prefixes) == len(set(prefixes.values()))
    for start in range(0, len(tree), size):
        pack = range(start, min(start + size, len(tree)))
        blocks, nodes = blocks_of(tree, pack, {}), np.array([*tree.ancestors(start), *pack])
        for at, node in enumerate(pack):
            block, row = divmod(at, blocks.mask.shape[2])
            seen = nodes[blocks.keys[block][blocks.mask[block, 0, row] == 0].tolist()]
            assert tuple(tree.tokens[seen]) == prefixes[node] and tree.depths[node] == len(seen) - 1
        assert nodes[blocks.carried.tolist()].tolist() == tree.ancestors(pack.stop).tolist()
        chain = [*tree.ancestors(start), *range(start, tree.chain_end(start))]
        assert tuple(tree.tokens[chain]) in sequences


@given(SEQUENCES, st.integers(0, 30))
def test_training_packs_hold_each_example_once_and_keep_to_their_limit(sequences, limit):
    groups = [(Continuation(tokens, 1),) for tokens in sequences]
    packs = list(packed(groups, limit))
    assert sorted(each.tokens for pack in packs for (each,) in pack) == sorted(sequences)
    assert all(len(pack) == 1 or len(scored([each for (each,) in pack], False).tree) <= limit for pack in packs)


@torch.no_grad()
def by_hand(base, prompt, spellings):
    """Each answer's probability from one ordinary forward pass a spelling."""
    tokenizer = base.chat.tokenizer
    ends = torch.tensor(
        [not token[0].isalnum() or token[0] in "ĠĊĉ" for token in tokenizer.convert_ids_to_tokens(range(49152))]
    )
    messages = [{"role": "user", "content": prompt.text}]
    context = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + prompt.prefill
    start, found = len(tokenizer.encode(context)), []
    for answer in spellings:
        found.append(0.0)
        for spelling in answer:
            ids = tokenizer.encode(context + spelling)
            p = base.model(torch.tensor([ids])).logits[0].double().softmax(-1)
            found[-1] += float(p[range(start - 1, len(ids) - 1), ids[start:]].prod() * p[-1, ends].sum())
    return np.array(found)


def test_reads_equal_plain_forward_passes(smol):
    assert smol.passes.path == "blocks" and len(smol.identity.revision) == 40
    prefixes = Prompt("Pick a number from 1 to 100.", "Number: ", ("1", "10", "100"))
    words = [[space + case for space in ("", " ") for case in (word, word.lower())] for word in ("Fixed", "Lottery")]
    ours = read(smol, [CHOICES[0], prefixes, *CHOICES[1:4]], "blocks", 100)
    expected = [by_hand(smol, CHOICES[0], words), by_hand(smol, prefixes, [["1"], ["10"], ["100"]])]
    for found, wanted in zip(ours, expected, strict=False):
        assert np.array(found.probabilities) * found.mass == pytest.approx(wanted, rel=2e-3)


def test_the_token_tree_equals_the_plain_path_and_the_frozen_trials(smol):
    prompts = [ITEMS["ratings"][0].prompt, CHOICES[5], ITEMS["label_twin"][9].prompt]
    packed, plain = (read(smol, prompts, path) for path in ("blocks", "plain"))
    for one, other in zip(packed, plain, strict=True):
        assert np.log([*one.probabilities, one.mass]) == pytest.approx(
            np.log([*other.probabilities, other.mass]), abs=1e-4
        )
    assert about(FROZEN)["study_hash"] == WORDING.study_hash(DEMO)
    assert FROZEN.of_base("choices")["choice"].iloc[5] == pytest.approx(packed[1].probabilities[1], abs=1e-4)


def test_packed_gradients_equal_those_of_peft_and_transformers_own_loss_on_the_answer(smol, monkeypatch):
    examples = batches(plan_runs(DEMO)[0], DEMO, WORDING)[0][:4]
    batch = [smol.chat.example(example.prompt, example.answer) for example in examples]
    assert [smol.chat.tokenizer.decode(e.tokens[e.start :]) for e in batch] == [e.answer for e in examples]
    monkeypatch.setitem(smol.passes._packs, True, 120)

    def plain(model, _):
        loss = 0
        for e in batch:
            labels = torch.tensor([[-100] * e.start + list(e.tokens[e.start :])])
            loss += model(torch.tensor([e.tokens]), labels=labels).loss * (len(e.tokens) - e.start) / len(batch)
        loss.backward()
        return loss.item()

    found = []
    for attach, backward in (
        (
            lambda: attach_lora(smol.model, DEMO.training, 0),
            lambda _, w: gradient(w, examples, supervised(smol)).mean().item(),
        ),
        (lambda: get_peft_model(smol.model, LoraConfig(r=8, lora_alpha=16, target_modules="all-linear")).eval(), plain),
    ):
        model = attach()
        try:
            weights = [weight for weight in model.parameters() if weight.requires_grad]
            torch.manual_seed(0)
            for weight in weights:
                torch.nn.init.normal_(weight, std=0.01)
            found.append((backward(model, weights), torch.cat([weight.grad.ravel() for weight in weights])))
        finally:
            detach(model)
    (loss, ours), (expected, theirs) = found
    assert loss == pytest.approx(expected, abs=1e-4)
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()


def test_training_moves_real_choices_and_leaves_the_base_untouched(smol):
    prompts = CHOICES[40:42]
    before = read(smol, prompts)
    with training(smol, batches(plan_runs(DEMO)[-1], DEMO, WORDING)[:3], DEMO.training, 0) as (_, steps):
        p = [np.mean([r.probabilities[1] for r in read(smol, prompts)]) for _ in steps]
    assert p[0] < p[1] < p[2] and p[2] > np.mean([r.probabilities[1] for r in before]) + 0.1
    assert read(smol, prompts) == before


@pytest.mark.parametrize(
    ("kind", "changes", "path"),
    [
        ("llama", {"num_key_value_heads": 1}, "blocks"),
        ("gpt2", {}, "blocks"),
        ("mixtral", {"num_local_experts": 2}, "blocks"),
        ("gemma2", {"head_dim": 8, "attn_logit_softcapping": 1.0}, "mask"),
        ("mistral", {"sliding_window": 8}, "plain"),
        ("bloom", {}, "plain"),
    ],
)
def test_a_model_that_cannot_take_the_tree_falls_back(kind, changes, path, tmp_path):
    base = LanguageModel(load_study({"model": {"id": tiny_model(tmp_path, kind, **changes)}}), CHOICES)
    assert base.passes.path == path and (base.choice.reason is None) == (path != "plain")
    ours, plain = read(base, CHOICES[:2], path, 50), read(base, CHOICES[:2], "plain")
    assert np.log([r.mass for r in ours]) == pytest.approx(np.log([r.mass for r in plain]), abs=1e-4)


def test_positions_that_the_tree_cannot_set_are_noticed_even_in_bfloat16(tmp_path):
    study = load_study({"model": {"id": tiny_model(tmp_path, "mpt"), "dtype": "bfloat16"}})
    assert LanguageModel(study, CHOICES).passes.path == "plain"


def test_an_unusable_model_device_or_module_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot load"):
        LanguageModel(load_study({"model": {"id": str(tmp_path)}}), CHOICES)
    with pytest.raises(InputError, match="'abacus' is not available"):
        LanguageModel(load_study({"model": {"id": SMOL}, "compute": {"device": "abacus"}}), CHOICES).restore()
    study = load_study({"model": {"id": tiny_model(tmp_path)}, "training": {"modules": ["q_proj", "dwn_proj"]}})
    with pytest.raises(InputError, match="no module 'dwn_proj'"):
        attach_lora(LanguageModel(study, CHOICES).model, study.training, 0)
