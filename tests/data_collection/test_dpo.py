"""The DPO loss and its gradient, against TRL's."""

import pytest
import torch
from datasets import Dataset
from tiny_models import tiny_model, tiny_study
from transformers import AutoModelForCausalLM
from trl import DPOConfig, DPOTrainer

from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.lora import attach_lora
from selfother_stats.data_collection.training.descent import dpo, gradient
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study


@pytest.mark.parametrize("pack_tokens", [16, 160, 1024])
def test_the_loss_and_its_gradient_equal_trls(pack_tokens, tmp_path):
    study = load_study(
        tiny_study(tiny_model(tmp_path / "model"), compute={"pack_tokens": pack_tokens, "device": "cpu"})
    )
    batch = batches(plan_runs(study)[-1], study, load_wording(study))[0]
    base = LanguageModel(study, [each.prompt for each in batch])
    loss = dpo(base, [batch], beta=0.3)
    model = attach_lora(base.model, study.training, 0)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    for weight in weights:
        torch.nn.init.normal_(weight, std=0.5)
    ours = gradient(weights, batch, loss).mean().item()
    found = torch.cat([weight.grad.ravel() for weight in weights])
    model.zero_grad()

    rows = []
    for each in batch:
        chosen, rejected = base.chat.trained(each), base.chat.trained(each.swapped())
        ids = {"prompt": chosen.tokens[: chosen.start], "chosen": chosen.tokens[chosen.start :]}
        rows.append(
            {f"{name}_ids": list(each) for name, each in (ids | {"rejected": rejected.tokens[chosen.start :]}).items()}
        )
    trainer = DPOTrainer(
        model,
        ref_model=AutoModelForCausalLM.from_pretrained(study.model.id),
        args=DPOConfig(tmp_path, beta=0.3, use_cpu=True, bf16=False, report_to="none"),
        train_dataset=Dataset.from_list([{"prompt": "a", "chosen": " b", "rejected": " c"}]),
        processing_class=base.chat.tokenizer,
    )
    theirs = trainer.compute_loss(trainer.model, trainer.data_collator(rows))
    theirs.backward()
    expected = torch.cat([weight.grad.ravel() for weight in weights])
    assert ours == pytest.approx(theirs.item(), abs=1e-5) and abs(ours - 0.693) > 0.01
    assert (found - expected).norm() < 1e-3 * expected.norm()
