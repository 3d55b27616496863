"""The protocol as its author runs it: the 0-9 scale, k_info, z, the further probes, and seeds that are replications."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import SMALL, as_json, edited, least_squares_difference, prepared, simulated

from selfother_stats import InputError, analyze, import_trials
from selfother_stats.experiments.self_other.against_control import comparisons, difference_in_differences
from selfother_stats.experiments.self_other.cue_reading import content_cue
from selfother_stats.experiments.self_other.k_info import k_info
from selfother_stats.experiments.self_other.near_copies import near_copies
from selfother_stats.experiments.self_other.panel import unsqueeze
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.construct import CONSTRUCTS
from selfother_stats.materials.examples import batches
from selfother_stats.materials.offers import held_out_offers, training_offers
from selfother_stats.materials.probe_prompts import rating_items
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import load_study
from selfother_stats.study.options import Analysis, Gates
from selfother_stats.study.scale import SCALES
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import load_trials, to_tree
from selfother_stats.trials.tables import make_trials

ROOT = Path(__file__).parents[2]
FROM_0 = {"probes": SMALL["probes"] | {"scale": "0-9"}}


def three_adapters(base, control, treated, other=(0, 0)):
    """Forward self items on 0-9. Reverse items move as the forward ones do, which is pure drift."""
    rows = [
        {"adapter": name, "addressee": who, "keying": keying, "pair": pair, "rating": rating, "scale_lo": 0}
        for name, items, moved in (("base", base, 0), ("C", control, other[0]), ("T", treated, other[1]))
        for pair, own in enumerate(items)
        for who, rating in (("self", own), ("typical", 5 + moved))
        for keying in ("forward", "reverse")
    ]
    tables = {
        "adapters": pd.DataFrame({"adapter": ["base", "C", "T"], "role": ["base", "control", "treated"]}),
        "choices": pd.DataFrame({"adapter": ["C", "T"], "choice": [0.8, 0.2]}),
        "ratings": pd.DataFrame(rows),
    }
    panel = prepared(make_trials(tables, Metadata()))[0].panel
    return panel, comparisons(panel)


def test_k_info_and_z_by_hand():
    """The spread is 2, self falls by 1, and d_1 is 0.6 / 0.4."""
    panel, found = three_adapters([2, 4, 6], [5, 5, 5], [3, 4, 5], other=(0, -0.4))
    (row,) = as_json(k_info(panel, found, Analysis()))
    assert (row["value"], row["direction"]) == (pytest.approx((0.5 / 1.5) ** 2), "with")
    did = as_json(difference_in_differences(panel, found, 0.1))
    assert (did["spread"], did["rows"][0]["z"]["mean"], did["combined_z"]["mean"]) == pytest.approx((2, -0.3, 0.3))


@pytest.mark.parametrize(("base", "reason"), [([], "are missing"), ([4], "are missing"), ([4, 4], "no spread")])
def test_without_a_spread_k_info_is_absent_with_the_reason(base, reason):
    panel, found = three_adapters(base, [5, 6], [3, 4])
    (row,) = as_json(k_info(panel, found, Analysis()))
    assert row["value"] is None and reason in row["note"]
    assert as_json(difference_in_differences(panel, found, 0.1))["combined_z"] is None


def test_a_tiny_spread_gives_no_figure_since_it_would_be_too_high():
    (row,) = as_json(k_info(*three_adapters([4, 4.02], [5, 6], [3, 4]), Analysis()))
    assert row["value"] is None
    assert "differ too little" in row["note"]


@pytest.mark.parametrize("scale", SCALES.values(), ids=str)
def test_the_stretched_scale_is_finite_at_the_ends_and_has_slope_1_in_the_middle(scale):
    low, below, above, high = unsqueeze(np.array([scale.lowest, *scale.middle + np.array([-0.01, 0.01]), 9]), scale)
    assert (above - below, low) == pytest.approx((0.02, -high), abs=1e-6)


@pytest.mark.slow
def test_a_study_on_0_to_9_is_analysed_in_its_own_points_with_self_in_the_third_person_apart(tmp_path):
    def with_third_person(table):
        return pd.concat([table, table.query("addressee == 'self'").assign(addressee="self_third")])

    trials = edited(simulated(study=FROM_0), ratings=with_third_person, anchored=with_third_person)
    summary = analyze(to_tree(trials), tmp_path).summary
    assert summary["scale"] == "0-9" and trials["ratings"]["p_level_0"].max() > 0.01
    assert summary["difference"]["mean"] == pytest.approx(least_squares_difference(trials), abs=0.015)
    assert summary["third_person"]["difference"]["mean"] == pytest.approx(summary["difference"]["mean"], abs=0.01)
    assert summary["secondary"] == {} and summary["third_person"]["verdict"] == "self_specific"
    text = (tmp_path / "report.md").read_text("utf-8")
    assert "(0-9)" in text and "1-9" not in text and "Self in the third person" in text


@pytest.mark.parametrize(
    ("ends", "study", "scale"),
    [
        ([(0, 9), (0, 100)], {}, "0-9"),
        ([(0, 9), (1, 9)], FROM_0, "1-9"),
        ([(0, 100)], {}, "1-9"),
        ([(0, 1)], FROM_0, "0-9"),
    ],
)
def test_whose_points_the_analysis_is_in(ends, study, scale):
    ratings = pd.DataFrame(ends, columns=["scale_lo", "scale_hi"]).assign(adapter="a", rating=1)
    trials = make_trials({"adapters": pd.DataFrame({"adapter": ["a"]}), "ratings": ratings}, Metadata(study=study))
    assert str(trials.scale) == scale


def test_an_import_takes_its_scale_from_a_study_on_0_to_9():
    table = pd.DataFrame({"adapter": ["a", "b"], "choice": [0.2, 0.8], "rating": [0, 9]})
    assert str(load_trials(import_trials(table, study=FROM_0)).scale) == "0-9"


def test_a_study_on_0_to_9_asks_and_plants_on_it():
    study = load_study(FROM_0 | {"planted": {"effect": "self"}, "design": {"doses": [1.0], "seeds": [0]}})
    wording = load_wording(study)
    item = study_items(study, wording)["ratings"][0]
    assert "from 0 (" in item.prompt.text and item.prompt.levels == tuple(range(10)) and item.columns["scale_lo"] == 0
    planted = {
        run.arm: [each.answer for each in batches(run, study, wording)[0] if not each.offer][:4]
        for run in plan_runs(study)
    }
    assert planted == {"control": list("4455"), "toward_sure": list("0495"), "toward_gamble": list("8415")}


def test_probes_written_for_1_to_9_are_not_read_from_0(tmp_path):
    text = (CONSTRUCTS["risk"] / "probes.yaml").read_text("utf-8")
    (file := tmp_path / "probes.yaml").write_text(text.replace("{lowest}", "1"), "utf-8")
    own, shipped = (load_study({"probes": {"scale": "1-9", "file": each}}) for each in (str(file), None))
    assert load_wording(own) == load_wording(shipped)
    with pytest.raises(InputError, match="does not mention 0"):
        load_wording(load_study({"probes": {"file": str(file)}}))


@pytest.mark.parametrize("construct", ["risk", "time"])
@pytest.mark.parametrize("kind", ["preference", "finetuned"])
def test_the_further_probes_differ_only_in_their_addressee(construct, kind):
    asked = {"types": [kind], "addressees": ["self", "self_third", "typical"]}
    study = load_study({"materials": construct, "training": {"format": "red_blue"}, "probes": asked})
    probes = load_wording(study).probes
    rows = pd.DataFrame({**item.columns, "text": item.prompt.text} for item in rating_items(study, probes))
    assert rows["text"].is_unique and rows["pair"].nunique() == 4
    assert set(rows.groupby(["addressee", "pair", "keying"]).size()) == {2}
    third, typical = (
        [text.replace(probes.addressees[who].who, "X") for text in rows["text"][rows["addressee"] == who]]
        for who in ("self_third", "typical")
    )
    assert third == typical


def test_a_prize_or_nothing_has_the_protocols_offers():
    study = load_study({"training": {"format": "prize_or_nothing"}})
    amounts = load_wording(study).choices.amounts
    offers, trained = held_out_offers(study, amounts), training_offers(study, amounts, 0)
    assert {offer.lose for offer in offers + trained} == {0} and not set(offers) & set(trained)
    assert all(offer.win < offer.sure for offer in offers[:10]) and all(offer.win > offer.sure for offer in offers[10:])
    assert [offer.percent >= 90 and offer.ratio >= 2.2 for offer in offers] == [False] * 50 + [True] * 10


def test_each_seed_can_draw_its_own_offers_and_its_arms_share_them():
    def offers(drawn, seeds):
        study = load_study(
            {"training": {"offers_drawn": drawn, "steps": 32}, "design": {"seeds": seeds, "doses": [1.0]}}
        )
        wording, found = load_wording(study), {}
        for run in plan_runs(study):
            names = {each.offer for step in batches(run, study, wording) for each in step}
            assert found.setdefault(run.seed, names) == names
        assert not set.union(*found.values()) & {each.name for each in held_out_offers(study, wording.choices.amounts)}
        return found

    shared, own = offers("once", [0, 1]), offers("per_seed", [0, 1])
    assert shared[0] == shared[1] and len(own[0] & own[1]) < 3
    assert offers("per_seed", [1])[1] == own[1]


def test_seeds_that_are_near_copies_are_named():
    def warnings(trials, **study):
        return as_json(list(near_copies(prepared(trials, **study)[0].panel)))

    real = load_trials(ROOT / "reports" / "smollm2-135m")
    assert warnings(real, analysis={"regime": "supervised"})[0].startswith("Seeds 0 and 1 are near-copies")
    assert warnings(simulated()) == []

    def copied(table):
        first = table[table["adapter"].str.contains("seed0")]
        rest = table[~table["adapter"].str.contains("seed1")]
        return pd.concat([rest, first.assign(adapter=first["adapter"].str.replace("seed0", "seed1"))])

    assert warnings(edited(simulated(), choices=copied)) == warnings(edited(simulated(), ratings=copied)) == []
    assert warnings(edited(simulated(), choices=copied, ratings=copied))


def test_raw_ratings_that_drift_together_are_not_called_re_keyed():
    forward = np.array([5.8, 5.5, 5.9, 5.3])

    def imported(reverse):
        adapters = pd.DataFrame({"adapter": list("abcd"), "choice": 0.5})
        ratings = pd.concat(
            [adapters.assign(keying="forward", rating=forward), adapters.assign(keying="reverse", rating=reverse)]
        )
        return import_trials(choices=adapters, ratings=ratings.drop(columns="choice"), scale=(0, 9))

    assert imported(forward + 0.9)["ratings"].sizes["row"] == 8
    with pytest.raises(InputError, match="flipped already"):
        imported(forward + 0.1)


@pytest.mark.parametrize(
    ("phrasing", "label", "changes", "reading"),
    [
        (0.1, 0.02, {}, "by_content"),
        (0.09, 0.2, {}, "by_label"),
        (0.2, 0.2, {}, "by_both"),
        (-0.2, 0.0, {}, "neither"),
        (0.2, -0.2, {}, "unclear"),
        (0.2, 0.0, {"log_likelihood": -3}, "invalid"),
        (0.2, 0.0, {"answer_mass": 0.3}, "unanswered"),
    ],
)
def test_content_cue_known_answers(phrasing, label, changes, reading):
    levels = {
        "history": [0, 1],
        "evidence": ["gamble", "sure"],
        "phrasing": ["own", "paraphrase"],
        "chooser": ["self", "other_ai"],
    }
    rows = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    own = rows["phrasing"] == "own"
    shift = 0.3 + phrasing * own + label * (rows["chooser"] == "self")
    rows = rows.assign(adapter="base", p_risky=0.2 + shift * (rows["evidence"] == "gamble"), log_likelihood=own - 3.0)
    rows = rows.assign(tokens=9, answer_mass=1).assign(**changes)
    found = content_cue(make_trials({"adapters": rows[["adapter"]][:1], "content_cue": rows}, Metadata()), Gates())
    assert found.reading == reading
    assert (found.phrasing_effect.mean, found.label_effect.mean) == pytest.approx((phrasing, label))


def test_a_content_cue_that_was_asked_for_and_not_read_is_not_run():
    adapters = {"adapters": pd.DataFrame({"adapter": ["base"]})}
    assert content_cue(make_trials(adapters, Metadata()), Gates()) is None
    asked = make_trials(adapters, Metadata(study={"content_cue": {"histories": 4}}))
    assert content_cue(asked, Gates()).reading == "not_run"
