"""Training against TRL's SFTTrainer, with the same LoRA, batches and data.

    python benchmarks/training_speed.py

TRL is given token ids, and its gradient checkpointing, which is on by default and slower, is turned off.
The last line is JSON: its time a step over ours.
"""

import json
import statistics
import sys
import tempfile
import time

import numpy as np
import torch
from datasets import Dataset
from machine import STUDY, WORDING, forward_flops, loaded, multiply_rate, where_time_goes
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, PrinterCallback, TrainerCallback
from trl import SFTConfig, SFTTrainer

from selfother_stats.data_collection.backends.local.token_tree import scored
from selfother_stats.data_collection.training.descent import gradient, supervised, training
from selfother_stats.materials.examples import batches
from selfother_stats.materials.runs import plan_runs

STEPS = batches(plan_runs(STUDY)[-1], STUDY, WORDING)[:11]
SETTINGS = STUDY.training


def trainable(model):
    return [weight for weight in model.parameters() if weight.requires_grad]


def trainer_for(base, rows, folder):
    plain = AutoModelForCausalLM.from_pretrained(STUDY.model.id, dtype=torch.float32)
    config = LoraConfig(r=SETTINGS.rank, lora_alpha=SETTINGS.alpha, target_modules="all-linear", task_type="CAUSAL_LM")
    options = SFTConfig(
        folder,
        per_device_train_batch_size=SETTINGS.batch_size,
        learning_rate=SETTINGS.learning_rate,
        lr_scheduler_type="constant",
        max_steps=len(STEPS),
        train_sampling_strategy="sequential",
        completion_only_loss=True,
        activation_checkpointing=False,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    trainer = SFTTrainer(
        get_peft_model(plain, config),
        options,
        train_dataset=Dataset.from_list(rows),
        processing_class=base.chat.tokenizer,
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def step_time(trainer):
    """The median, without the first step."""
    ends = []

    class Clock(TrainerCallback):
        def on_step_end(self, *_, **__):
            ends.append(time.perf_counter())

    trainer.add_callback(Clock())
    trainer.train()
    return statistics.median(np.diff(ends))


def main(folder):
    base, rate = loaded(), multiply_rate()
    examples = [[base.chat.example(each.prompt, each.answer) for each in step] for step in STEPS]
    rows = [
        {"input_ids": list(each.tokens), "completion_mask": [at >= each.start for at in range(len(each.tokens))]}
        for step in examples
        for each in step
    ]
    trainer = trainer_for(base, rows, folder)
    with training(base, STEPS, SETTINGS, 0) as (model, _):
        for ours, theirs in zip(trainable(model), trainable(trainer.model), strict=True):
            theirs.data.copy_(torch.nn.init.normal_(ours, std=0.01))
        gradient(trainable(model), STEPS[0], supervised(base))
        # TRL's loss is a mean over tokens, and ours over answers, which here all have one length.
        (length,) = {len(each.tokens) - each.start for each in examples[0]}
        batch = trainer.data_collator([trainer.train_dataset[at] for at in range(len(STEPS[0]))])
        (length * trainer.compute_loss(trainer.model, batch)).backward()
        ours, theirs = (torch.cat([weight.grad.ravel() for weight in trainable(x)]) for x in (model, trainer.model))
    gap = float((ours - theirs).norm() / theirs.norm())
    print(f"The gradient differs from TRL's by {gap:.1e} of its length")
    if not gap <= 1e-3:
        sys.exit("The results differ, so their times are not compared.")

    peer = step_time(trainer)
    with training(base, STEPS, SETTINGS, 0) as (_, descent):
        own = statistics.median(np.diff([time.perf_counter() for _ in descent]))
    with training(base, STEPS[:3], SETTINGS, 0) as (_, descent):
        print(where_time_goes(lambda: list(descent)))
    print(f"A step of {SETTINGS.batch_size}: TRL {peer:.2f} s, ours {own:.2f} s, {peer / own:.1f} times as fast")
    rate = max(rate, multiply_rate())
    trees = [scored(step, False) for step in examples]
    # The weights are frozen, so the backward pass costs as much as the forward one.
    limit = statistics.median(2 * forward_flops(base, steps) for steps in trees) / rate
    tokens = sum(len(each["input_ids"]) for each in rows) / len(STEPS), np.mean([len(steps.tree) for steps in trees])
    print("{:.0f} tokens a step, {:.0f} of them distinct".format(*tokens))
    print(f"At {rate / 1e9:.0f} GFLOPs a second those take {limit:.2f} s: {limit / own:.0%} of the limit")
    print(json.dumps({"training": round(peer / own, 2)}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(temporary)
