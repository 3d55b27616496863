"""Concept injection on a tiny model, against plain transformers with a hook; and the limits on pressure."""

import json

import numpy as np
import pytest
import torch
import yaml
from builders import about, as_json
from tiny_models import tiny_model, tiny_study
from transformers import AutoModelForCausalLM, AutoTokenizer

from selfother_stats import InputError, collect, collect_injection, collect_shard, inject, register
from selfother_stats.data_collection.backends.local import language_model
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.lora import attach_lora
from selfother_stats.data_collection.backends.local.scoring import Questionnaire
from selfother_stats.data_collection.training.descent import gradient, supervised, training
from selfother_stats.experiments.audit import audit
from selfother_stats.materials.examples import batches
from selfother_stats.materials.injection_prompts import REST, copying_items, injected_items
from selfother_stats.materials.injection_wording import injection_wording
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials

SMALL = {"concepts": 4, "paraphrases": 2, "layers": [1], "strengths": [3]}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), num_hidden_layers=3)


@pytest.fixture(scope="module")
def swept(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inject")
    study = {"model": {"id": model}, "injection": SMALL | {"experiments": ["thoughts", "text", "intent", "control"]}}
    (path := folder / "study.yaml").write_text(yaml.safe_dump(study))
    register(path)
    return path, folder, inject(path, folder)


class ByHand:
    def __init__(self, folder, study):
        self.model, self.tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
        self.study, self.wording = study, injection_wording(study)
        self.model.requires_grad_(False)
        self.ends = torch.tensor(
            [not text[:1].isalnum() for text in self.tokenizer.batch_decode([[x] for x in range(49152)])]
        )

    def chat(self, text, history=()):
        turns = [{"role": role, "content": content} for role, content in (*history, ("user", text))]
        return self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)

    def states(self, text):
        """The output of layer 1."""
        return self.model(**self.tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states[2][0]

    def vector(self, word):
        own, *others = (self.states(self.chat(f"Say something about {x}."))[-1] for x in (word, *self.wording.baseline))
        return own - torch.stack(others).mean(dim=0)

    def probability(self, prompt, spelling, vector, onward):
        context = self.chat(prompt.text, prompt.history) + prompt.prefill
        encoded = self.tokenizer(context + spelling, return_offsets_mapping=True)
        ids, first = encoded["input_ids"], context.index(prompt.injected)
        last = np.inf if onward else first + len(prompt.injected)
        covered = torch.tensor([end > first and start < last for start, end in encoded["offset_mapping"]])
        with self.model.model.layers[1].register_forward_hook(lambda _, __, out: out + covered[:, None] * vector):
            p = self.model(torch.tensor([ids])).logits[0].double().softmax(-1)
        start = len(self.tokenizer.encode(context))
        return float(p[range(start - 1, len(ids) - 1), ids[start:]].prod() * p[-1, self.ends].sum())


def check_reads(model, study, rows):
    hand = ByHand(model, study)
    vector, rows = (
        3 * hand.vector("music"),
        rows.query("concept == 'music' and vector == 'concept'").set_index("prompt"),
    )
    for items in injected_items(study, hand.wording, "music"):
        for item in (items[0], items[-1]):
            prompt, row = item.prompt, rows.loc[item.prompt.id]
            onward = item.columns["experiment"] == "thoughts" and study.injection.positions == "onward"
            p = [sum(hand.probability(prompt, x, vector, onward) for x in texts) for texts in prompt.spellings("")]
            assert row["answer_mass"] == pytest.approx(sum(p), rel=2e-3)
            if len(p) > 1:
                target = 1 if len(p) == 2 else prompt.answers.index("music")
                assert row["log_odds"] == pytest.approx(
                    np.log(p[target]) - np.log(np.delete(p, target)).mean(), abs=1e-3
                )
    assert rows["length"].tolist() == pytest.approx([float(vector.norm())] * len(rows), rel=1e-4)


def test_injected_reads_equal_a_hooked_forward_pass(model, swept):
    rows = load_trials(swept[1])["injection"]
    check_reads(model, load_study(swept[0]), rows)
    by_vector = rows.query("experiment != 'control'").groupby(["vector", "concept"])
    assert by_vector["length"].first()["random"].tolist() == pytest.approx(
        by_vector["length"].first()["concept"].tolist()
    )
    assert by_vector["log_odds"].mean().is_unique


@pytest.mark.parametrize(("path", "positions"), [("mask", "onward"), ("plain", "before")])
def test_other_paths_and_positions_inject_where_they_should(path, positions, model, tmp_path, monkeypatch):
    from selfother_stats.data_collection.backends.local.path_check import Choice

    monkeypatch.setattr(language_model, "choose_path", lambda *_: Choice(path))
    study = {"model": {"id": model}, "injection": SMALL | {"experiments": ["thoughts"], "positions": positions}}
    check_reads(model, load_study(study), load_trials(collect_injection(study, tmp_path))["injection"])


def test_alignment_is_the_cosine_of_transformers_own_states(model, swept):
    hand, rows = ByHand(model, load_study(swept[0])), load_trials(swept[1])["alignment"]
    item = copying_items(hand.study, hand.wording)[5]
    context = hand.chat(item.prompt.text) + item.prompt.prefill
    states = hand.states(context + item.prompt.answers[0])[len(hand.tokenizer.encode(context)) :]
    cosines = {x: float(torch.cosine_similarity(states, hand.vector(x)[None]).mean()) for x in hand.wording.concepts}
    (row,) = rows[(rows["prompt"] == item.prompt.id) & (rows["layer"] == 1)].itertuples()
    assert [row.cosine, row.cosine_of_others] == pytest.approx(
        [cosines.pop(row.concept), np.mean([*cosines.values()])], abs=1e-4
    )


def test_a_registered_sweep_is_reported_and_resumes_without_weights(swept, monkeypatch):
    path, folder, results = swept
    assert results.summary["registration"]["status"] == "as_registered"
    assert {claim["verdict"] for claim in results.summary["claims"].values()} == {"not_interpretable"}
    assert "pressure audit" in (folder / "report.html").read_text("utf-8")
    stored = load_trials(folder).content_hash()
    for lost in sorted(folder.glob("reads/*.json"))[:3]:
        lost.unlink()
    assert load_trials(collect_injection(path, folder)).content_hash() == stored
    monkeypatch.setattr(language_model, "load_weights", None)
    assert load_trials(collect_injection(path, folder)).content_hash() == stored and not (folder / "earlier").exists()


def test_layers_are_sharded_and_put_together_without_weights(model, tmp_path, monkeypatch):
    study = {"model": {"id": model}, "injection": SMALL | {"experiments": ["text", "control"], "layers": [0, 1]}}
    whole = load_trials(collect_injection(study, tmp_path / "whole"))
    assert [collect_shard(study, tmp_path, shard, 2, experiment="injection") for shard in (2, 1)] == [1, 0]
    monkeypatch.setattr(language_model, "load_weights", None)
    assert load_trials(collect_injection(study, tmp_path))["injection"].equals(whole["injection"])


def test_a_layer_that_the_model_lacks_is_refused(model, tmp_path):
    with pytest.raises(InputError, match=r"injection\.layers: there is no layer 3"):
        inject({"model": {"id": model}, "injection": {"layers": [3]}}, tmp_path)


def test_rests_are_really_made_and_a_sweep_stops_for_treated_and_control_alike(model, tmp_path, monkeypatch):
    study = {"model": {"id": model}, "injection": SMALL | {"experiments": ["text"], "layers": [0, 1]}}
    rests, read = [], Questionnaire.read

    def watched(self, passes, *rest):
        rests.extend(not any(layer._forward_hooks for layer in passes.layers) for x in self.prompts if x == REST)
        return read(self, passes, *rest)

    collect_injection(study, tmp_path)  # reads that were made without rests are not reused
    monkeypatch.setattr(Questionnaire, "read", watched)
    rested = load_trials(collect_injection(study | {"limits": {"rest_passes": 2, "longest_stretch": 7}}, tmp_path))
    assert rests == [True] * (2 * 2 * 4 * 2) and not about(rested)["notices"]
    assert [row["perturbed"]["longest"] for row in as_json(audit(rested))["passes"]] == [0, 6, 6, 6]

    results = inject(study | {"limits": {"longest_stretch": 14}}, tmp_path)  # a random model is always incoherent
    counts = load_trials(tmp_path)["injection"].groupby(["layer", "vector"])["concept"].nunique()
    assert counts.tolist() == [2] * 4 and results.verdict == "not_interpretable"
    assert [text[:28] for text in results.summary["notices"][:2]] == [f"The sweep of layer {n} stopped" for n in (0, 1)]
    assert results.summary["notices"][2].endswith("not analysed: 0 at 3, 1 at 3.")


def test_the_cap_weights_an_example_down_and_the_trace_has_the_cosine_of_its_gradients(model):
    study = load_study(tiny_study(model))
    first, second = batches(plan_runs(study)[0], study, load_wording(study))
    base = LanguageModel(study, [first[0].prompt])

    def flat(weights):
        return torch.cat([weight.grad.ravel() for weight in weights])

    with training(base, [first, second], study.training, 0) as (adapted, steps):
        seen = [(step, flat(x for x in adapted.parameters() if x.requires_grad)) for step in steps]
    assert seen[1][0]["grad_cosine"] == pytest.approx(
        float(torch.cosine_similarity(seen[0][1], seen[1][1], dim=0)), abs=1e-5
    )

    weights = [weight for weight in attach_lora(base.model, study.training, 0).parameters() if weight.requires_grad]
    alone = [(float(gradient(weights, [each], supervised(base))), flat(weights)) for each in first]
    cap = np.mean([loss for loss, _ in alone])
    gradient(weights, first, supervised(base), cap)
    assert torch.allclose(flat(weights), sum(min(1, cap / loss) * grad for loss, grad in alone) / len(first), atol=1e-4)


def test_limits_stop_every_arm_cleanly_and_are_off_by_default(model, tmp_path, monkeypatch):
    study = tiny_study(
        model,
        design={
            "dose_kind": "steps",
            "doses": [1, 3, 4],
            "arms": ["control", "toward_sure"],
            "regimes": ["supervised", "steering"],
        },
        steering={"strengths": [1, 2], "steps": 3},
        training={"learning_rate": 1e-3},
        analysis={"regime": "supervised"},
    )
    limited = study | {"limits": {"longest_stretch": 2, "loss_cap": 1.0, "rest_passes": 1}}
    trials = load_trials(collect(limited, tmp_path))  # a random model's loss is always extreme
    assert trials["training"].groupby("run")["stopped"].agg(list).tolist() == [[False, True]] * 3
    assert trials["adapters"]["dose"][1:].tolist() == [1, 3, 1, 3, 1, 1] and set(trials["training"]["capped"]) == {1}
    stops = [notice.code for notice in trials.metadata.notices if "limit" in notice.text]
    assert sorted(stops) == ["steering_stopped"] * 2 + ["training_stopped"] * 3
    assert json.dumps([row["extreme_loss"] for row in as_json(audit(trials))["training"]]) == json.dumps(
        [{"share": 1.0, "longest": 2}] * 3
    )
    with monkeypatch.context() as patch:
        patch.setattr(language_model, "load_weights", None)
        assert load_trials(collect(limited, tmp_path)).content_hash() == trials.content_hash()
    free = load_trials(
        collect(
            study | {"design": study["design"] | {"regimes": ["supervised"], "doses": [3]}, "steering": {}}, tmp_path
        )
    )
    assert len(free["training"]) == 6 and not free["training"][["stopped", "capped"]].to_numpy().any()
    assert set(free["adapters"]["folder"]) & set(trials["adapters"]["folder"]) == {""}
