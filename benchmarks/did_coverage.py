"""Do the intervals of the difference in differences, and of the shifts in ratings, cover the truth?

    python benchmarks/did_coverage.py [REPLICATIONS]

The truth is what the same adapters give on 400 paraphrases, with no noise from training.
"""

import math
import sys

import pandas as pd
from calibration import percent, print_table, seed_of

from selfother_stats.experiments.self_other.against_control import comparisons, difference_in_differences, rating_shifts
from selfother_stats.experiments.self_other.panel import make_panel
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.designs import in_parallel
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.study.loading import load_study
from selfother_stats.trials.blocks import primary_blocks

STUDY = load_study({"probes": {"addressees": ["self", "typical"]}})
NOISES = {"Assumed": {}, "Mostly from runs": {"pair_sd": 0.02, "cell_sd": 0.05, "run_sd": 0.4, "drift_sd": 0.4}}
FIGURES = ("Row", "Combined", "Row in z", "Combined in z", "Content", "Drift")
MANY_PAIRS = 400


def figures_of(study, changes, seed):
    trials = simulate_trials(study, assumptions_for("self_specific", changes), seed, with_truth=False)
    panel = make_panel(trials, primary_blocks(trials["adapters"], None), list(study.probes.addressees))
    found = comparisons(panel)
    did = difference_in_differences(panel, found, study.analysis.min_shift)
    shifts = rating_shifts(panel, found)
    return {
        "Row": [row.did for row in did.rows],
        "Combined": [did.combined],
        "Row in z": [row.z for row in did.rows],
        "Combined in z": [did.combined_z],
        "Content": [row.content for row in shifts],
        "Drift": [row.drift for row in shifts],
    }


def replicate(study, noise, number):
    seed = seed_of(f"did {noise}", number)
    huge = study.model_copy(update={"probes": study.probes.model_copy(update={"pairs": MANY_PAIRS})})
    found = figures_of(study, NOISES[noise], seed)
    true = figures_of(huge, NOISES[noise] | {"run_sd": 0, "drift_sd": 0}, seed)
    return [
        {"figure": name, "covers": estimate.lower <= truth.mean <= estimate.upper}
        for name in FIGURES
        for estimate, truth in zip(found[name], true[name], strict=True)
        if not math.isnan(estimate.lower)
    ]


def run(noise, replications, study=STUDY, jobs=-1):
    tasks = [(study, noise, number) for number in range(replications)]
    found = [row for rows in in_parallel(replicate, tasks, jobs, noise) for row in rows]
    return pd.DataFrame(found, columns=["figure", "covers"])


def main(replications="200"):
    rows = []
    for noise in NOISES:
        found = run(noise, int(replications))
        rows.append([noise, *(percent(found["covers"][found["figure"] == name]) for name in FIGURES)])
    print_table(["Noise", *FIGURES], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
