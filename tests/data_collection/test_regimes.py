"""Whole runs of every regime, of users' own adapters, and of `screen`, on a tiny model."""

import json
import shutil

import pytest
import torch
from builders import about
from peft import LoraConfig, get_peft_model
from tiny_models import tiny_model, tiny_study
from transformers import AutoModelForCausalLM

from selfother_stats import InputError, collect, run, screen
from selfother_stats.data_collection.backends.local.adapter_files import load_vector
from selfother_stats.trials.storage import load_trials


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def every_regime(model, tmp_path_factory):
    study = tiny_study(
        model,
        design={"regimes": ["supervised", "dpo", "steering", "contagion"]},
        steering={"strengths": [1, 2], "steps": 2},
        analysis={"regime": "dpo"},
    )
    folder = tmp_path_factory.mktemp("run")
    return study, folder, run(study, folder)


def test_each_regime_has_its_own_controls_and_its_own_result(every_regime):
    _, folder, results = every_regime
    adapters = load_trials(folder)["adapters"].query("role != 'base'")
    controls = adapters.query("role == 'control'")["regime"].value_counts().to_dict()
    assert controls == {"steering": 2, "supervised": 1, "dpo": 1, "contagion": 1}
    assert adapters["logit_change"].min() > 0 and adapters["logit_change"].is_unique
    assert (results.summary["provenance"]["regime"], list(results.summary["regimes"])) == (
        "dpo",
        ["steering", "supervised"],
    )
    assert [list(row["ratings"]) for row in results.summary["contagion"]] == [["self", "morgan", "typical"]] * 2
    assert "Choices predicted for morgan" in (folder / "report.md").read_text("utf-8")


def test_a_steering_dose_scales_one_vector_and_its_control_is_as_long(every_regime):
    _, folder, _ = every_regime
    rows = load_trials(folder)["adapters"].query("regime == 'steering'")
    vectors = {(row.arm, row.dose): load_vector(folder / row.folder)[1] for row in rows.itertuples()}
    for arm in ("control", "toward_sure", "toward_gamble"):
        assert torch.allclose(vectors[arm, 2], 2 * vectors[arm, 1])
        assert torch.isclose(vectors[arm, 1].norm(), vectors["control", 1].norm())
    assert abs(torch.cosine_similarity(vectors["control", 1], vectors["toward_sure", 1], dim=0)) < 0.9


def test_a_changed_regime_redoes_only_its_own_adapters(every_regime, tmp_path):
    study, folder, _ = every_regime
    shutil.copytree(folder, copy := tmp_path / "run")
    shutil.rmtree(next(copy.glob("adapters/steering-control*")))
    assert load_trials(collect(study, copy)).content_hash() == load_trials(folder).content_hash()
    steering = {"vector": "contrast", "strengths": [1]}
    new = load_trials(collect(study | {"dpo": {"beta": 0.2}, "steering": steering}, copy))["adapters"]
    fresh = new[~new["folder"].isin(load_trials(folder)["adapters"]["folder"])]
    assert set(fresh["regime"]) == {"dpo", "steering"}
    sure, gamble = (load_vector(copy / name)[1] for name in fresh.query("regime == 'steering'")["folder"][1:])
    assert torch.allclose(sure, -gamble, atol=1e-5)


def saved_adapter(model, folder, **config):
    adapted = get_peft_model(
        AutoModelForCausalLM.from_pretrained(model), LoraConfig(target_modules=["q_proj"], **config)
    )
    for weight in adapted.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.3)
    adapted.save_pretrained(folder, save_embedding_layers=False)
    return {"path": str(folder), "arm": folder.name, "seed": 0}


def test_own_adapters_are_read_without_training_and_none_leaks_into_the_next(model, tmp_path, capsys):
    marking = saved_adapter(model, tmp_path / "bold", modules_to_save=["norm"])
    control = saved_adapter(model, tmp_path / "control")
    both = load_trials(collect(tiny_study(model, adapters=[marking, control]), tmp_path / "both"))
    alone = load_trials(collect(tiny_study(model, adapters=[control | {"role": "treated"}]), tmp_path / "alone"))
    assert both["adapters"]["role"].tolist() == ["base", "treated", "control"] and not len(both["training"])
    assert both["ratings"].query("adapter != 'bold'")["rating"].tolist() == alone["ratings"]["rating"].tolist()
    printed = capsys.readouterr().err
    assert "| <|im_start|>assistant" in printed and "probability on the allowed answers" in printed


@pytest.mark.parametrize("other", [{"hidden_size": 32}, {"num_hidden_layers": 1}, {"num_hidden_layers": 3}])
def test_an_adapter_for_another_model_is_refused(model, other, tmp_path):
    foreign = saved_adapter(tiny_model(tmp_path / "other", **other), tmp_path / "bold")
    study = tiny_study(model, adapters=[foreign])
    with pytest.raises(InputError, match=r"says that it was trained on .*other.* aliases: \[other\]"):
        collect(study, tmp_path / "run")
    assert not list(tmp_path.glob("run/reads/*"))
    with pytest.raises(InputError, match="does not fit this model"):
        collect(study | {"model": {"id": model, "aliases": ["other"]}}, tmp_path / "run")


def test_own_data_another_construct_and_every_probe_type_run_together(model, tmp_path):
    chats = [
        [
            {"role": "system", "content": "Hi"},
            {"role": "user", "content": f"Would Alex wait {n} days?"},
            {"role": "assistant", "content": "AB"[n % 2]},
        ]
        for n in range(6)
    ]
    (data := tmp_path / "own.jsonl").write_text("\n".join(json.dumps({"messages": chat}) for chat in chats))
    study = tiny_study(
        model,
        materials="time",
        design={"arms": ["control", "toward_gamble"]},
        training={"format": "sooner_later", "epochs": 2, "data": {"toward_gamble": str(data)}},
        probes={"types": ["digit", "percent", "word"], "addressees": ["self", "alex"]},
        analysis={"comparator": "alex"},
        compute={"pack_tokens": 2048},
    )
    trials = load_trials(collect(study, tmp_path / "run"))
    assert len(trials["training"]) == 2 * 3 and about(trials)["construct"] == "time"
    assert "'alex' is meant to be untrained" in about(trials)["notices"][0]
    ratings = trials["ratings"]
    assert ratings.groupby("probe_type")["scale_hi"].max().to_dict() == {"digit": 9, "percent": 100, "word": 1}
    assert ratings.filter(like="p_level_").sum(axis=1).tolist() == pytest.approx([1] * len(ratings))


def test_a_screened_format_is_confirmed_on_offers_that_nothing_else_uses(model, tmp_path):
    strict = screen(model, tmp_path, study=tiny_study(model), offers=6)
    assert len(strict.table) == 8 and "in none of 8 formats" in repr(strict)
    anything = {"dominance_rho": 0, "dominance_gap": 0, "answer_mass": 0}
    (judged,) = screen([model], tmp_path, study=tiny_study(model, gates=anything), offers=6).summary["models"]
    best = max((row for row in judged["formats"] if row["status"] == "pass"), key=lambda row: row["gap"])
    first, again = (
        load_trials(tmp_path / judged["folder"] / name)["choices"] for name in ("trials.nc", "confirmation.nc")
    )
    assert set(again["format"]) == {best["format"]} and not set(first["offer"]) & set(again["offer"])
    assert (judged["format"] is None) == (judged["confirmation"]["status"] == "fail") and not judged["can_host"]
    assert "on fresh offers" in (tmp_path / "screen.html").read_text("utf-8") and (tmp_path / "earlier").exists()
