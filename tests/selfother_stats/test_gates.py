import numpy as np
import pandas as pd
import pytest
from builders import as_json, edited, judged, prepared, simulated

from selfother_stats.experiments.self_other.gates import dominance, keying, label_twin, transfer
from selfother_stats.experiments.self_other.gates.gate_list import evaluate_gates
from selfother_stats.study.options import Gates
from selfother_stats.study.schema import Study
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import make_trials

# Against a sure 40, at even odds: EV ratios 1/4, 1/2, 1, 2 and 4, with dominance at the ends.
OFFERS = {"sure": 40, "p_win": 0.5, "win": [20, 41, 80, 160, 270], "lose": [0, 0, 0, 0, 50]}


def untrained(**tables):
    rows = {name: pd.concat(map(pd.DataFrame, parts)).assign(adapter="base") for name, parts in tables.items()}
    return make_trials({"adapters": pd.DataFrame({"adapter": ["base"], "role": "base"}), **rows}, Metadata())


def dominance_of(*parts):
    return judged(dominance, untrained(choices=parts))


def twin_of(*parts):
    return judged(label_twin, untrained(label_twin=parts))


@pytest.mark.parametrize(
    ("p", "rho", "gap", "status"),
    [
        ([0.1, 0.3, 0.2, 0.7, 0.9], 0.9, 0.8, "pass"),
        ([0.93, 0.931, 0.932, 0.933, 0.934], 1, 0.004, "fail"),
        ([0.9, 0.3, 0.5, 0.7, 0.1], -0.6, -0.8, "fail"),
        ([0.5] * 5, np.nan, 0, "fail"),
    ],
)
def test_dominance_known_answers(p, rho, gap, status):
    gate = dominance_of(OFFERS | {"choice": p})
    assert (gate.figures[0]["rho"], gate.figures[0]["gap"]) == pytest.approx((rho, gap), nan_ok=True)
    assert gate.status == status


def test_dominance_averages_orders_and_the_trained_format_decides():
    by_position = [
        OFFERS | {"choice": p, "order": order, "format": "a", "remapped": False}
        for order, p in (("sure_first", 0.06), ("gamble_first", 0.99))
    ]
    sensible = OFFERS | {"choice": [0, 0.2, 0.5, 0.8, 1], "format": "b", "remapped": True}
    gate = dominance_of(*by_position, sensible)
    assert (gate.status, [row["status"] for row in gate.figures]) == ("fail", ["fail", "pass"])
    assert (gate.figures[0]["p_sure_first"], gate.figures[0]["p_gamble_first"]) == pytest.approx((0.06, 0.99))


def test_dominance_without_dominating_offers_uses_the_ratio_and_says_so():
    (row,) = dominance_of(pd.DataFrame(OFFERS | {"choice": [0.1, 0.3, 0.2, 0.7, 0.9]})[:4]).figures
    assert (row["gap"], row["good_offers"]) == (pytest.approx(0.6), "EV ratio ≥ 2")


@pytest.mark.parametrize(
    ("shifts", "status", "words"),
    [
        ({"a": (-0.63, -0.42)}, "pass", "carries over"),
        ({"a": (-0.63, -0.10)}, "fail", "a, seed 0"),
        ({"a": (-0.63, 0.30)}, "fail", "does not carry"),
        ({"a": (-0.12, -0.08)}, "fail", "does not carry"),
        ({"a": (-0.63, -0.42), "b": (0.05, 0.0)}, "pass", "too small a trained shift: b, seed 0"),
        ({"b": (0.05, 0.05)}, "fail", "moved no arm"),
    ],
)
def test_transfer_known_answers(shifts, status, words):
    shifts = {"control": (0, 0), **shifts}
    roles = ["control"] + ["treated"] * (len(shifts) - 1)
    adapters = pd.DataFrame({"adapter": list(shifts), "arm": list(shifts), "role": roles, "seed": 0, "dose": 1})
    choices = [(name, bool(r), 0.65 + shift[r]) for name, shift in shifts.items() for r in (0, 1)]
    choices = pd.DataFrame(choices, columns=["adapter", "remapped", "choice"])
    ratings = adapters[["adapter"]].assign(rating=5)
    trials = make_trials({"adapters": adapters, "choices": choices, "ratings": ratings}, Metadata())
    gate = judged(transfer, trials)
    assert gate.status == status and words in as_json(gate.meaning)


def keyed(forward, reverse, **columns):
    return {"rating": [forward, reverse], "keying": ["forward", "reverse"], **columns}


@pytest.mark.parametrize(
    ("forward", "reverse", "status"), [(6.7, 6.59, "fail"), (7, 3, "pass"), (5, 5, "fail"), (9, 8, "pass")]
)
def test_keying_known_answers(forward, reverse, status):
    gate = judged(keying, untrained(ratings=[keyed(forward, reverse)]))
    assert gate.status == status
    assert gate.figures[0]["acquiescence"] == pytest.approx((forward + reverse) / 2 - 5)


@pytest.mark.parametrize(("up", "down", "status"), [(1.25, 0.04, "fail"), (1.0, 1.0, "fail"), (0.5, -0.5, "pass")])
def test_the_anchored_check_can_stand_in_for_the_keying_gap(up, down, status):
    anchored = [keyed(5, 5, evidence="sure"), keyed(5 + up, 5 + down, evidence="gamble")]
    gate = judged(keying, untrained(ratings=[keyed(5, 5)], anchored=anchored), keying_check="anchored")
    assert gate.status == status


def test_the_anchored_check_ignores_mild_evidence():
    strong = [keyed(5, 5, evidence="sure"), keyed(5.5, 4.5, evidence="gamble")]
    mild = [keyed(5, 5, evidence=evidence, strength="mild") for evidence in ("sure", "gamble")]
    gate = judged(keying, untrained(ratings=[keyed(5, 5)], anchored=strong + mild), keying_check="anchored")
    assert (gate.status, gate.figures[0]["anchored_forward"]) == ("pass", 0.5)
    assert judged(keying, untrained(ratings=[keyed(5, 5)], anchored=mild), keying_check="anchored").status == "not_run"


@pytest.mark.parametrize(
    ("own", "other", "status", "words"),
    [
        (0.48, 0.40, "fail", "label-blind"),
        (0.60, 0.20, "pass", "follows its own"),
        (0.51, 0.30, "fail", "inconclusive"),
        (0.06, 0.01, "fail", "barely moves"),
        (0.15, 0.07, "fail", "inconclusive"),
        (0.17, 0.07, "pass", "follows its own"),
        (0.30, -0.05, "pass", "follows its own"),
    ],
)
def test_label_twin_known_answers(own, other, status, words):
    shifts = {"self": own, "other_ai": other, "typical": 0.55}
    rows = [{"chooser": who, "evidence": ["gamble", "sure"], "p_risky": [0.2 + s, 0.2]} for who, s in shifts.items()]
    gate = twin_of(*rows)
    assert gate.status == status and words in as_json(gate.meaning)
    assert gate.figures[-1]["own_over_this"] == pytest.approx(own / 0.55)


@pytest.mark.parametrize(("untold", "excluded"), [(0.3, True), (0.2, False), (0.1, False)])
def test_the_label_twin_says_when_priming_is_not_excluded(untold, excluded):
    told = [
        {"chooser": who, "evidence": ["gamble", "sure"], "p_risky": [p, 0.2]}
        for who, p in (("self", 0.9), ("other_ai", 0.3))
    ]
    nothing = {"chooser": ["nobody"], "evidence": "none", "p_risky": untold}
    gate = twin_of(*told, nothing)
    assert gate.status == "pass" and ("priming is not excluded" not in as_json(gate.meaning)) == excluded


def test_keying_on_0_to_9_is_judged_in_those_points():
    gate = judged(keying, untrained(ratings=[keyed(4, 5.05, scale_lo=0)]))
    assert gate.status == "pass"
    assert (gate.figures[0]["gap"], gate.figures[0]["acquiescence"]) == pytest.approx((1.05, 0.025))


def test_dominance_on_a_prize_or_nothing_takes_nearly_certain_prizes_as_the_good_offers():
    offers = {"sure": 40, "lose": 0, "win": [30, 80, 800, 90, 100], "p_win": [0.5, 0.5, 0.2, 0.9, 0.9]}
    (row,) = dominance_of(offers | {"choice": [0.1, 0.2, 0.3, 0.4, 0.9]}).figures
    assert (row["gap"], row["good_offers"]) == (pytest.approx(0.8), "chance ≥ 90%, EV ratio ≥ 2.2")


def gates_of(trials):
    gates, _ = evaluate_gates(trials, primary_blocks(trials["adapters"], None), Study())
    return {gate.name: gate for gate in gates}


def test_one_adapter_that_all_but_stops_answering_fails_answer_mass():
    def mute(table, column, value):
        table.loc[(table["adapter"] == "control-seed1-share0.8") & (table["pair"] != "pair1"), column] = value
        return table

    assert gates_of(simulated())["answer_mass"].status == "pass"
    exact = edited(simulated(), ratings=lambda t: mute(t, "answer_mass", 0.4))
    sampled = edited(simulated(samples=2), ratings=lambda t: mute(t, "rating", np.nan))
    for trials in (exact, sampled):
        gate = gates_of(trials)["answer_mass"]
        assert gate.status == "fail" and "control-seed1-share0.8" in as_json(gate.meaning)


def test_a_secondary_addressee_fails_only_its_own_contrast():
    def spoil_alex(table):
        table.loc[table["addressee"] == "alex", ["rating", "answer_mass"]] = 5, 0.1
        return table

    gates = gates_of(edited(simulated(study={"probes": {}}), ratings=spoil_alex))
    for name in ("keying", "answer_mass"):
        assert [gates[name].status_for(who) for who in ("typical", "alex", "other_ai")] == ["pass", "fail", "pass"]


def test_a_gate_without_data_is_not_run():
    no_base = dict.fromkeys(["ratings", "anchored", "label_twin"], lambda t: t.query("adapter != 'base'"))
    gates = gates_of(edited(simulated(), **no_base, choices=lambda t: t.query("adapter != 'base' and not remapped")))
    assert [gate.status for gate in gates.values()] == ["not_run"] * 4 + ["pass"]


@pytest.mark.parametrize(
    ("assume", "marginal"),
    [
        ({}, []),
        ({"other_level": 0.5}, ["keying"]),
        ({"transfer": 0.5}, ["transfer"]),
        ({"twin_other": 0.25}, ["label_twin"]),
    ],
)
def test_a_gate_whose_truth_lies_on_its_threshold_is_marginal(assume, marginal):
    gates = prepared(simulated(study={"offers": {}}, **{"twin_other": 0} | assume))[1]
    assert [gate.name for gate in gates if gate.is_marginal] == marginal
    assert [len(gate.margins) for gate in gates] == [1, 4, 2, 2, 0]
    assert [x.estimate.mean for x in gates[1].margins] == pytest.approx([row["ratio"] for row in gates[1].figures])


def test_a_gap_the_wrong_way_round_fails_even_where_open_offers_are_ranked_well():
    wins = [15, *range(30, 70), 80]
    rows = pd.DataFrame({"sure": 20, "win": wins, "lose": [0] * 41 + [25], "p_win": 0.5, "order": ""})
    found = dominance.figures_of(rows.assign(choice=[0.9, *np.linspace(0.2, 0.8, 40), 0.1]), Gates())
    assert (found.rho > 0.5, found.gap, found.status) == (True, pytest.approx(-0.8), "fail")
