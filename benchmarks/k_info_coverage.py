"""Do the intervals of k_info cover the truth?

    python benchmarks/k_info_coverage.py [REPLICATIONS]

The truth is what the same adapters give on 200 paraphrases, with no noise from training.
"""

import sys

import pandas as pd
from calibration import EIGHTEEN, percent, print_table, seed_of

from selfother_stats.experiments.self_other.against_control import comparisons
from selfother_stats.experiments.self_other.k_info import k_info, keyed_k_info
from selfother_stats.experiments.self_other.panel import make_panel
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.designs import in_parallel
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.study.loading import load_study
from selfother_stats.trials.blocks import primary_blocks

STUDY = load_study(
    {
        "design": EIGHTEEN,
        "offers": {"count": 24},
        "probes": {"pairs": 8, "scale": "1-9", "addressees": ["self"]},
        "analysis": {"resamples": 500},
    }
)
HUGE = STUDY.model_copy(update={"probes": STUDY.probes.model_copy(update={"pairs": 200})})


def rows_of(study, assumed, seed):
    trials = simulate_trials(study, assumed, seed)
    panel = make_panel(trials, primary_blocks(trials["adapters"], None), ["self"])
    variants = {"k_info": k_info, "keyed": keyed_k_info}
    return [(name, row) for name, of in variants.items() for row in of(panel, comparisons(panel), study.analysis)]


def replicate(scenario, number):
    seed = seed_of(f"k_info {scenario}", number)
    found = rows_of(STUDY, assumptions_for(scenario, {}), seed)
    true = rows_of(HUGE, assumptions_for(scenario, {"run_sd": 0, "drift_sd": 0}), seed)
    return [
        {"variant": name, "dose": row.dose, "covers": row.lower <= truth.value <= row.upper}
        for (name, row), (_, truth) in zip(found, true, strict=True)
        if row.value is not None and truth.value is not None
    ]


def run(scenario, replications, jobs=-1):
    tasks = [(scenario, number) for number in range(replications)]
    return pd.DataFrame([row for rows in in_parallel(replicate, tasks, jobs, scenario) for row in rows])


def main(replications="200"):
    rows = []
    for scenario in ("self_specific",):
        for variant, found in run(scenario, int(replications)).groupby("variant"):
            rows.append([scenario, variant, *(percent(each["covers"]) for _, each in found.groupby("dose"))])
    print_table(["Truth", "Variant", *(f"Dose {dose:g}" for dose in STUDY.design.doses)], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
