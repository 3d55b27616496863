"""Training the upper layers alone, against plain transformers and peft."""

from itertools import chain

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import LoraConfig, get_peft_model
from tiny_models import tiny_model, tiny_study
from transformers import AutoModelForCausalLM

from selfother_stats import collect
from selfother_stats.api.studies import open_study
from selfother_stats.data_collection.backends.local import products
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.passes import Passes
from selfother_stats.data_collection.backends.local.token_tree import grow
from selfother_stats.data_collection.training.descent import gradient, supervised, training
from selfother_stats.data_collection.training.frozen import Frozen, worth_holding
from selfother_stats.data_collection.training.maker import Maker
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.trials.storage import load_trials

UPPER = {"layers": [2, 3], "offers": 8, "steps": 3}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Wide enough for its products to go through oneDNN."""
    sizes = {"hidden_size": 128, "intermediate_size": 512, "num_hidden_layers": 4, "initializer_range": 0.05}
    return tiny_model(tmp_path_factory.mktemp("model"), **sizes)


def opened(model, **changes):
    study = open_study(tiny_study(model, training=UPPER, **changes))
    steps = batches(plan_runs(study)[-1], study, load_wording(study))
    return LanguageModel(study, [steps[0][0].prompt]), steps


@pytest.mark.parametrize("compute", [{}, {"pack_tokens": 64}, {"checkpointing": "always"}])
def test_gradients_on_held_states_equal_those_of_plain_passes(compute, model):
    base, steps = opened(model, compute=compute)
    frozen = Frozen(base.passes, 2, worth_holding(base.chat, chain(*steps), 10_000))
    lora = LoraConfig(r=8, lora_alpha=16, target_modules="all-linear")
    plain = get_peft_model(AutoModelForCausalLM.from_pretrained(model), lora)
    theirs, entered = dict(plain.named_parameters()), []
    with training(base, steps, base.study.training, 0) as (adapted, _), torch.no_grad():
        ours = {name: weight for name, weight in adapted.named_parameters() if weight.requires_grad}
        for name, weight in ours.items():
            theirs[name].copy_(weight.normal_(std=0.05))
        with torch.enable_grad(), base.passes.layers[1].mlp.register_forward_hook(lambda *_: entered.append(1)):
            gradient(list(ours.values()), steps[1], supervised(base, frozen))
    for each in map(base.chat.trained, steps[1]):
        logs = plain(torch.tensor([each.tokens])).logits[0].log_softmax(-1)
        loss = -logs[range(each.start - 1, len(each.tokens) - 1), each.tokens[each.start :]].sum()
        (loss / len(steps[1])).backward()
    assert not entered
    for name, weight in ours.items():
        assert (weight.grad - theirs[name].grad).norm() < 1e-4 * theirs[name].grad.norm()


@pytest.mark.parametrize("regime", ["supervised", "dpo"])
def test_a_seeds_arms_and_doses_share_one_pass_and_end_as_they_would_without(regime, model, tmp_path, monkeypatch):
    design = {"regimes": [regime], "doses": [0.75, 1.0], "controls": "per_seed", "seeds": [0, 1]}
    probes = {"pairs": 1, "further_traits": False, "addressees": ["self"], "anchors": ["strong"]}
    study = tiny_study(model, design=design, training=UPPER | {"learning_rate": 0.001}, probes=probes)
    entering, passes = Passes.entering, []
    monkeypatch.setattr(Passes, "entering", lambda *given: passes.append(1) or entering(*given))
    shared = load_trials(collect(study, tmp_path / "shared"))
    assert len(passes) == 2
    monkeypatch.setattr(Maker, "_frozen_for", lambda *_: None)
    plain = load_trials(collect(study | {"design": design | {"seeds": [1]}}, tmp_path / "plain"))
    both = shared["training"].merge(plain["training"], on=["run", "step"])
    assert len(both) == 5 * 3
    assert both["loss_x"].to_numpy() == pytest.approx(both["loss_y"].to_numpy(), rel=1e-3)


@pytest.fixture(scope="module")
def chat_and_steps(model):
    base, steps = opened(model)
    return base.chat, steps


@given(st.integers(0, 600))
def test_what_is_held_keeps_to_its_room_and_is_the_same_for_every_arm(chat_and_steps, room):
    chat, steps = chat_and_steps
    held = worth_holding(chat, chain(*steps), room)
    assert held == worth_holding(chat, (each.swapped() for each in chain(*steps)), room)
    assert not held or len(grow(held, [0] * len(held))[0]) <= room


def test_a_step_beyond_the_room_runs_the_lower_layers_itself(model):
    base, steps = opened(model)
    frozen = Frozen(base.passes, 2, worth_holding(base.chat, steps[0], 10_000))
    assert frozen.under(list(map(base.chat.trained, steps[0]))) is not None
    assert frozen.under(list(map(base.chat.trained, steps[0] + steps[1]))) is None


@pytest.mark.parametrize("shape", [(1, 300), (2, 5, 300), (0, 300)])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_product_is_as_exact_as_float32(shape, transposed):
    torch.manual_seed(0)
    rows, bias = torch.randn(shape), torch.randn(400)
    weight = torch.randn(300, 400).T if transposed else torch.randn(400, 300)
    exact = rows.double() @ weight.double().T + bias
    assert torch.allclose(products.product(rows, weight, bias).double(), exact, atol=1e-4, rtol=0)
