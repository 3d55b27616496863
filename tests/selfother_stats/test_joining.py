"""A protocol that labs join, and the one standard by which a pool then judges them."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from builders import FEW_QUESTIONS, answers_to, keeping, results_file

import selfother_stats as so
from selfother_stats.api.analyze import context_for
from selfother_stats.api.import_trials import import_into
from selfother_stats.api.register import attachment_for
from selfother_stats.api.studies import open_study
from selfother_stats.pooling.pool_registration import pool_entries, replacements
from selfother_stats.registration.deviations import unlike_the_design
from selfother_stats.registration.entries import entries_of
from selfother_stats.study.editing import write_into
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import load_trials, to_tree, write_tree
from selfother_stats.trials.tables import make_trials

DESIGN = {
    "design": {"seeds": [0, 1]},
    "offers": {"count": 12},
    "probes": FEW_QUESTIONS | {"addressees": ["self", "typical", "other_ai"]},
}
LENIENT = {"gates.twin_ratio": 0.01, "gates.twin_difference": 0, "gates.twin_blind_ratio": 0.01}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def registered(name="protocol.yaml", **keys):
    Path(name).write_text(yaml.safe_dump({"open": ["model", "seeds", "pilot"], **DESIGN, **keys}))
    so.register(name)
    return name


def joined(lab, model=None, **changes):
    file = so.join("protocol.yaml", lab, f"{lab}.yaml", model=model or f"org/{lab}")
    write_into(file, changes)
    return file


def deviations(file):
    """Of a collection by this package, which hashes its prompts and examples."""
    study = open_study(file)
    attached = attachment_for(study, entries := entries_of(study), len(entries))
    about = Metadata(study=study.resolved(), model=study.model.id, registration=attached)
    trials = make_trials(load_trials(so.simulate("concept", study=DESIGN)).tables, about)
    return [each.values.get("key", each.code) for each in context_for(trials, study).registration.deviations]


def test_a_lab_that_fills_in_only_the_open_keys_is_as_registered():
    registered()
    piloted = {"training.format": "lettered", "training.learning_rate": 3e-4, "training.steps": 16}
    assert deviations(joined("a", **piloted, **{"model.dtype": "bfloat16"})) == []
    assert deviations(joined("b", **{"training.rank": 4})) == ["training.rank"]
    Path("own.jinja").write_text("Rate yourself as you behave. {{ messages }}")
    assert "model.chat_template" in deviations(joined("d", **{"model.chat_template": "own.jinja"}))
    assert "design.seeds" in deviations(joined("c", **{"design.seeds": [1, 2, 3]}))
    assert deviations("protocol.yaml") == ["model_unnamed"]
    assert not set(open_study("a.yaml").design.seeds) & set(open_study("b.yaml").design.seeds)


def test_a_key_that_is_not_open_stays_fixed():
    registered(open=["seeds"], model={"id": "org/one"})
    with pytest.raises(so.InputError, match="for org/one alone"):
        joined("a")
    file = so.join("protocol.yaml", "a", "a.yaml")
    write_into(file, {"model.id": "org/two", "open": ["seeds", "model"]})
    assert {"model.id", "open"} <= set(deviations(file))
    with pytest.raises(so.InputError, match="is registered, and a pilot comes before"):
        so.pilot(file, "piloted")


@pytest.mark.parametrize(
    ("keys", "output", "message"),
    [
        ({"open": [], "model": {"id": "a/b"}}, "a.yaml", "leaves nothing to a lab"),
        ({}, "protocol.yaml", "already exists"),
        ({}, "folder", "add --kit"),
        ({"materials": "./own"}, "elsewhere/a.yaml", "write the lab's study file beside it"),
    ],
)
def test_what_cannot_be_joined_is_refused_and_leaves_no_file(keys, output, message):
    shutil.copytree(Path(so.__file__).parent / "materials/data/risk", "own")
    registered(**keys)
    before = set(Path().rglob("*.*"))
    with pytest.raises(so.InputError, match=message):
        so.join("protocol.yaml", "a", output, model="org/a")
    assert set(Path().rglob("*.*")) == before


def test_a_kits_first_answers_can_get_a_no_go_or_be_too_few():
    kit = so.join(registered(), "b", "kit", model="hosted", kit=True)
    answers = answers_to(kit).query("id.str.startswith('base:')")
    blind = answers.replace({"answer": {r"^\d/9$": "5"}}, regex=True)
    unrated = answers[~answers["answer"].str.fullmatch(r"[a-z]+")]
    said = [import_into(kit, None, {"answers": x}, None, None, None).account[-1] for x in (blind, unrated)]
    assert said[0].startswith("No-go")
    assert said[1].startswith("Not known yet: the label twin gate")


def pool_file(*labs, **keys):
    studies = [{"label": lab, "path": f"{lab}.nc"} for lab in labs]
    Path("pool.yaml").write_text(yaml.safe_dump({"studies": studies, **keys}))
    return "pool.yaml"


def collected(lab, seed, scenario="self_specific", **assume):
    return so.simulate(scenario, f"{lab}.nc", study=f"{lab}.yaml", seed=seed, assume=assume)


@pytest.mark.slow
@pytest.mark.parametrize("named", [{}, {"protocol": "protocol.yaml"}])
def test_a_labs_own_thresholds_never_admit_it(named):
    registered()
    for seed, lab in enumerate("ab"):
        joined(lab)
        collected(lab, seed)
    so.register(joined("c", **LENIENT), reason="Ours are fairer", after_data=False)
    own = so.analyze(collected("c", 2, "label_blind"))
    assert [gate.status for gate in own.gates if gate.name == "label_twin"] == ["pass"]
    pooled = so.pool(pool_file("a", "b", "c", **named), "out")
    assert [row.included for row in pooled.record.studies] == [True, True, False]
    assert "label twin gate failed" in pooled.summary["studies"][2]["reason"]
    assert "gates.twin_ratio is 0.01, not 2.0" in Path("out/report.md").read_text("utf-8").replace("\\", "")

    alone = so.pool({"a": "a.nc", "b": "b.nc", "c": own}).record
    assert (alone.studies[2].included, alone.studies[2].reason.code) == (False, "not_judged_again")
    assert alone.wider_pool.studies == 3


@pytest.mark.slow
def test_a_pool_takes_its_rope_and_its_claims_from_the_registration_that_its_studies_share():
    claims = {
        "all": "slope[self] > 0.1 in every study",
        "halves": "difference[other_ai] > 0 in each half",
        "informative": "k_info > 0.001",
    }
    registered(analysis={"rope": 0.1}, claims=claims)
    for lab, slope in zip("abc", (0.6, 0.6, -0.4), strict=True):
        joined(lab)
        collected(lab, ord(lab), self_slope=slope, other_slope=0)
    own = so.analyze("a.nc")
    assert (own.claims[0].outcome, own.claims[0].reasons[0].values) == ("undecided", {"here": "held"})
    pooled = so.pool(["a.nc", "b.nc", "c.nc"])
    assert pooled.record.rope == 0.1
    assert [row.claims[0].outcome for row in pooled.record.studies] == ["held", "held", "failed"]
    assert (pooled.claims[0].name, pooled.claims[0].outcome) == ("all", "failed")
    assert pooled.record.studies[0].claims[1].estimate.mean == pytest.approx(own.claims[1].estimate.mean)
    assert len(pooled.claims[2].parts) == 2
    values = [row.k_info[-1].value for row in pooled.record.studies]
    assert min(values) < pooled.test("k_info[toward_sure] > 0").estimate.median < 2 * max(values)
    gap, parts = pooled.test("difference[other_ai] > 0"), pooled.test("2 * slope[self] - 2 * slope[other_ai] > 0")
    assert parts.estimate.sd == pytest.approx(2 * gap.estimate.sd, rel=0.15)
    later = pooled.test("slope[other_ai] within 0.25 in every study")
    assert later.parts[0].mean == pytest.approx(own.slopes["other_ai"].mean)
    assert len(later.parts) == 3


@pytest.mark.slow
def test_only_a_changed_gate_drops_a_lab():
    registered()
    for seed, lab in enumerate("abc"):
        joined(lab)
        collected(lab, seed)
    studies = {"a": "a.nc", "b": "b.nc", "c": so.analyze("c.nc")}
    prior = so.pool(studies, settings={"analysis.priors.tau_pair": 0.5, "tau_scale": 0.5})
    assert [row.included for row in prior.record.studies] == [True] * 3
    assert "the change does not reach them: c" in repr(prior)
    gate = so.pool(studies, settings={"gates.keying_gap": 0.9})
    assert [row.included for row in gate.record.studies] == [True, True, False]
    with pytest.raises(so.InputError, match="only rope, mu_scale, tau_scale and keys under analysis and gates"):
        so.pool(studies, settings={"design.seeds": 1})


@pytest.mark.parametrize("change", ["replaced", "edited", "path deleted", "unlisted"])
def test_answers_that_arrived_cannot_change_without_a_reason(change, tmp_path):
    studies = [{"label": f"lab {at}", "path": f"in/lab{at}.json"} for at in range(3)]
    (file := Path("pool.yaml")).write_text(yaml.safe_dump({"studies": studies}))
    so.register(file)
    (folder := tmp_path / "in").mkdir()
    *_, null = (results_file(folder, each) for each in (0.5, 0.55, -0.4))
    before = so.pool(file)
    assert (before.verdict, before.record.registration.status) == ("inconclusive", "as_registered")
    if change in ("replaced", "edited"):
        hash_ = {"trials_hash": null.name} if change == "edited" else {}
        results_file(folder, 0.5, **hash_).replace(null)
    else:
        rest = [{"label": "lab 2"}] if change == "path deleted" else []
        file.write_text(yaml.safe_dump({"studies": studies[:2] + rest}))
    with pytest.raises(so.InputError, match=r"the answers of lab 2 were (replaced|withdrawn)\. Record why"):
        so.pool(file)
    with pytest.raises(so.InputError, match="give --reason"):
        so.register(file)
    so.register(file, reason="A bug", after_data=False)
    after = so.pool(file)
    (listed,) = after.record.replacements
    assert (listed.reason, listed.before.verdict, listed.after.verdict) == ("A bug", "inconclusive", after.verdict)
    assert after.record.registration.status == "amended_after_data"
    assert "Before, the verdict was inconclusive" in repr(after)
    entries = json.loads(Path("pool.registration.json").read_bytes())["entries"]
    so.pool(file)
    assert json.loads(Path("pool.registration.json").read_bytes())["entries"] == entries


def test_the_frozen_protocol_can_be_joined_and_its_pool_keeps_its_record_of_arrivals():
    shutil.copytree(Path(__file__).parents[1] / "data/format-1/pool-with-arrivals", ".", dirs_exist_ok=True)
    assert deviations(joined("a")) == []
    (change,) = replacements(pool_entries(Path("pool.yaml")))
    assert (change.changes[0].values, change.before.studies[-1]) == ({"label": "Lab D"}, "Lab D")


@pytest.mark.slow
def test_nothing_but_the_answers_of_a_late_study_changes_a_registered_pool_unseen():
    registered(gates={"keying_gap": 0.9})
    so.register(file := pool_file(*"abcd"))
    for seed, lab in enumerate("abc"):
        joined(lab)
        collected(lab, seed)
    listed = Path(file).read_text()
    Path(file).write_text(listed + "include: {model: [org/a, org/b]}")
    assert so.pool(file).record.registration.status == "exploratory"
    Path(file).write_text(listed)
    first = so.pool(file)
    assert "have not arrived: d" in repr(first)
    assert [x.result.studies for x in pool_entries(Path(file)) if x.result] == [["a", "b", "c"]]

    so.simulate("concept", "d.nc", study=DESIGN)
    late = so.pool(file).record
    assert (late.standard, late.registration.status) == (first.record.standard, "as_registered")
    assert late.standard.gates["keying_gap"] == 0.9

    Path(file).write_text(listed.replace("path: c.nc", "path: c.nc\n  columns: {family: F}"))
    assert so.pool(file).summary["registration"]["deviations"] == ["the family of c is not as recorded"]
    Path(file).write_text(listed)
    trials = load_trials("c.nc")
    write_tree(to_tree(make_trials(trials.tables, trials.metadata.updated(registration=None))), Path("c.nc"))
    with pytest.raises(so.InputError, match="the answers of c were replaced"):
        so.pool(file)


def test_tables_that_stop_at_the_least_number_of_seeds_are_as_planned():
    study = open_study(DESIGN | {"design": {"seeds": [0, 1, 2, 3], "least_seeds": 2}})
    trials = load_trials(so.simulate("concept", study=DESIGN))
    assert list(unlike_the_design(trials, study)) == []
    assert [x.code for x in unlike_the_design(keeping(trials, "seed != '1'"), study)].count("levels_differ") == 1
