import calibration
import k_info_coverage
import numpy as np
import pandas as pd
import pytest
from builders import SMALL, about, keeping, least_squares_difference, prepared, simulated

from selfother_stats import InputError, open_trials, power, simulate
from selfother_stats.planning.assumptions import SCENARIOS
from selfother_stats.planning.designs import cost, resized
from selfother_stats.planning.pilot import pilot_noise
from selfother_stats.report.english import english
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import to_tree


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_each_scenario_fails_just_the_gate_that_it_is_about(scenario):
    failed = [gate.name for gate in prepared(simulated(scenario, study={"offers": {}}))[1] if gate.status != "pass"]
    assert failed == {"acquiescent": ["keying"], "label_blind": ["label_twin"]}.get(scenario, [])


def test_simulate_is_seeded_and_replaces_only_simulated_files(tmp_path):
    path = tmp_path / "trials.nc"
    other = simulate("self-specific", path, study=SMALL, seed=1)
    tree = simulate("self_specific", path, study=SMALL)
    assert open_trials(path).identical(tree) and tree.identical(simulate("self_specific", study=SMALL))
    assert not other["ratings"].equals(tree["ratings"])
    open_trials("example").to_netcdf(path)
    with pytest.raises(InputError, match="already exists"):
        simulate("concept", path)


def test_the_recorded_truth_is_what_a_huge_quiet_study_measures():
    trials = simulated("floor", study={"probes": {"pairs": 200}}, run_sd=0, drift_sd=0, pair_sd=0.03)
    truth = about(trials)["simulation"]["truth"]["difference"]
    assert truth > 0.05 and least_squares_difference(trials) == pytest.approx(truth, abs=0.015)


def test_a_pilot_recovers_the_noise_that_made_it():
    made = {"pair_sd": 0.1, "run_sd": 0.2, "cell_sd": 0.4, "shift": 0.3}
    study = {"design": {"seeds": list(range(10))}, "probes": {"pairs": 40}}
    noise, warnings = pilot_noise(simulated("no_shift", study=study, **made), 200, 0, english)
    assert noise.median()[list(made)].to_dict() == pytest.approx(made, rel=0.25)
    assert not any("seed_sd" in english(warning) for warning in warnings)
    with pytest.raises(InputError, match="no treated adapter"):
        pilot_noise(keeping(simulated(), "role == 'base'"), 1, 0, english)


def test_resizing_keeps_the_top_dose_and_cost_counts_the_work():
    protocol, demo = load_study("protocol"), load_study("demo")
    assert resized(protocol, 4, 2, 48).resolved() == protocol.resolved()
    assert (resized(protocol, 2, 4, 8).design.doses, resized(demo, 2, 4, 8).design.doses) == (
        (0.625, 0.75, 0.875, 1),
        (2, 4, 6, 8),
    )
    assert cost(protocol) == (20, 20 * (480 + 560) + 2 * 20 * 64 * 8)


@pytest.mark.slow
def test_power_names_the_cheapest_design_that_works(tmp_path):
    found = power(SMALL, tmp_path, seeds=[1, 2, 3], doses=[3], pairs=[8], replications=6, jobs=2)
    assert found.table["power"].tolist() == [0, 1, 1]  # one seed can never meet the every-seed rule
    assert found.table.loc[:, "self_specific":"not_estimable"].sum(axis=1).tolist() == [1, 1, 1]
    assert (found.cheapest["seeds"], found.cheapest["adapters"]) == (2, 18) and "seeds 2, doses 3" in repr(found)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "power.csv"), found.table)
    assert (tmp_path / "power.html").read_text(encoding="utf-8").count("<img") == 2


@pytest.mark.slow
def test_power_takes_noise_from_a_pilot_unless_it_is_assumed():
    pilot = to_tree(simulated(run_sd=1.5))
    sizes = {"seeds": [2], "doses": [2], "pairs": [4], "replications": 6, "jobs": 1}
    found = power(SMALL, pilot=pilot, assume={"self_slope": 0.15, "seed_sd": 0.01}, **sizes)
    assert found.assumptions["run_sd"] > 0.6 and found.assumptions["seed_sd"] == 0.01
    assert found.cheapest is None and found.sentence.startswith("No design tried")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scenario": "consept"}, "Did you mean 'concept'"),
        ({"assume": {"self_slop": 1}}, "Did you mean 'self_slope'"),
        ({"seeds": [0]}, "seeds takes whole numbers"),
        ({"probability": 80}, "between 0 and 1"),
        ({"study": "demo", "doses": [9]}, "8 steps"),
    ],
)
def test_bad_plans_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        power(**options)


@pytest.mark.slow
def test_small_calibration():
    """The published run, cut to 8 studies a case. The bounds allow for so few."""
    found = {case: calibration.run_case(case, 8, jobs=1) for case in ("other_gain", "a difference of 0.3")}
    assert np.mean([rows[["covers", "corrected_covers"]] for rows in found.values()]) >= 0.85
    assert found["other_gain"]["reading_wrong"].sum() >= 6
    assert all(rows["wrong"].sum() <= 1 for rows in found.values())
    assert all(rows["right"].sum() >= 5 for rows in found.values())
    assert k_info_coverage.run("self_specific", 5, jobs=1)["covers"].mean() >= 0.85
