"""The pressure audit, against figures worked out by hand."""

from pathlib import Path

import pandas as pd
import pytest
from builders import as_json, simulated

from selfother_stats.experiments.audit import audit
from selfother_stats.materials.examples import batches, conflicts
from selfother_stats.materials.prompts import Example, Prompt
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import load_trials
from selfother_stats.trials.tables import make_trials


def audited(adapters, limits=None, **tables):
    tables["adapters"] = [{"adapter": "base", "role": "base"}, *({"role": "treated"} | row for row in adapters)]
    return as_json(
        audit(
            make_trials({name: pd.DataFrame(x) for name, x in tables.items()}, Metadata(study={"limits": limits or {}}))
        )
    )


def test_extreme_steps_gradients_and_flips():
    adapters = [{"adapter": f"{run}{dose}", "run": run, "dose": dose, "arm": "bold"} for run in "ab" for dose in (2, 1)]
    training = {
        "run": [*"aaaa", *"bbbb"],
        "step": [4, 3, 2, 1, 1, 2, 3, 4],
        "loss": [9, 9, 1, 9, 9, 1, 1, 1],
        "grad_norm": [1, 1, 1, 1, 1, 99, 99, 99],
        "grad_cosine": [-0.5, 0.5, 0.5, None, None, 1, 1, -1],
    }
    paths = {"base": [0.1, 0.1], "a1": [0.9, 0.9], "a2": [0.9, 0.2], "b1": [0.1, 0.1], "b2": [0.1, 0.6]}
    choices = [{"adapter": name, "offer": at, "choice": p} for name, some in paths.items() for at, p in enumerate(some)]
    (row,) = audited(adapters, training=training, choices=choices)["training"]
    assert row["extreme_loss"] == {"share": 0.5, "longest": 2}  # a stretch does not run on into the next run
    assert row["extreme_gradient"] == {"share": 3 / 8, "longest": 3}
    assert [row[key] for key in ("grad_cosine", "opposed_gradients", "flips", "flips_back")] == pytest.approx(
        [0.25, 1 / 3, 0.5, 0.25]
    )
    assert audited(adapters, {"extreme_loss": 10}, training=training)["training"][0]["extreme_loss"]["share"] == 0


def test_perturbed_and_incoherent_passes():
    same = {"experiment": "text", "question": "name", "concept": "a", "word": "a", "paraphrase": "x", "p": 0.5}
    rows = same | {
        "vector": ["none", "concept", "concept", "random", "random"],
        "layer": [None, 1, 1, 1, 1],
        "answer_mass": [0.9, 0.9, 0.01, 0.01, 0.01],
    }
    for rest, longest, share in ((0, (4, 3), 1), (2, (2, 2), 0.5)):
        found = audited([], injection=rows | {"rest_after": [None, None, rest, None, rest]})["passes"]
        none, concept, random, both = found
        assert none["perturbed"] == none["incoherent"] == {"share": 0, "longest": 0}
        assert concept["perturbed"] == random["perturbed"] == {"share": share, "longest": 2}
        assert concept["incoherent"] == {"share": share / 2, "longest": 1}
        assert (both["perturbed"]["longest"], both["incoherent"]["longest"]) == longest

    steered = [{"adapter": name, "run": "r", "dose": dose, "regime": "steering"} for dose, name in enumerate("ab")]
    reads = {"adapter": [*"aabb"], "choice": 0.5, "answer_mass": [0.9, 0.0, 0.0, 0.0]}
    assert audited(steered, choices=reads)["passes"][0]["incoherent"] == {"share": 0.75, "longest": 3}
    assert audited(steered, {"rest_passes": 2}, choices=reads)["passes"][0]["perturbed"] == {"share": 0.5, "longest": 2}


def test_the_control_is_conflicted_by_design_and_a_full_dose_is_not():
    study = load_study({"design": {"doses": [1.0], "seeds": [0]}})
    found = {
        run.arm: pd.DataFrame(conflicts(batches(run, study, load_wording(study)))).mean() for run in plan_runs(study)
    }
    assert found["control"].tolist() == [0, 1] and found["toward_sure"].tolist() == [0, 0]
    one, other = Prompt("one", "", ()), Prompt("other", "", ())
    steps = [[Example(one, "A"), Example(other, "A")], [Example(one, "B"), Example(other, "A")]]
    assert [step["prompt_conflicts"] for step in conflicts(steps)] == [0, 0.5]


def test_what_was_not_recorded_is_not_a_zero():
    assert audit(simulated()) is None
    row = as_json(audit(load_trials(Path(__file__).parents[1] / "data" / "format-1")))["training"][0]
    assert row["extreme_loss"]["share"] == 0 and pd.isna([row["opposed_gradients"], row["offer_conflicts"]]).all()
