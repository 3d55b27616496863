"""Does the pool's interval cover the truth? Simulated trials, analysed and then pooled by the shipped code.

    python benchmarks/pool_coverage.py [STUDIES]

Each row of the table deals the same STUDIES studies into pools of one size, so no study is in two of its pools.
"""

import sys

import numpy as np
import pandas as pd
from calibration import EIGHTEEN, percent, print_table

from selfother_stats.api.analyze import context_for
from selfother_stats.experiments.self_other.rules import SELF_SPECIFIC
from selfother_stats.experiments.self_other.slope_analysis import conclude
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.designs import in_parallel
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.pooling.pool_analysis import pool_members
from selfother_stats.pooling.request import Request
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.study.loading import load_study

STUDY = load_study(
    {
        "design": EIGHTEEN,
        "probes": {"pairs": 8, "further_traits": False, "scale": "1-9", "addressees": ["self", "typical"]},
    }
)
SPREADS, SIZES = (0.0, 0.3), (2, 5, 10)


def one_study(spread, number):
    """Self's and the other's slopes are drawn alike, so the true mean difference is exactly 0."""
    seed = [round(100 * spread), number]
    own, other = np.random.default_rng([1, *seed]).normal(0.4, spread / np.sqrt(2), 2)
    trials = simulate_trials(STUDY, assumptions_for("concept", {"self_slope": own, "other_slope": other}), seed)
    member = SlopeMember(str(number), conclude(trials, STUDY, context_for(trials, STUDY)))
    return member, trials.metadata.simulation["truth"]["difference"]


def one_pool(members, new_truth):
    pool, _ = pool_members(members, Request(), checks=False)
    if not (mu := pool.difference):
        return {}
    means, sds = np.array([[each.results.difference.mean, each.results.difference.sd] for each in members]).T
    return {
        "covers": mu.lower <= 0 <= mu.upper,
        "fixed_covers": abs((means / sds**2).sum()) <= 1.96 * np.sqrt((1 / sds**2).sum()),
        "predicts": pool.prediction.lower <= new_truth <= pool.prediction.upper,
        "claims": pool.verdict in SELF_SPECIFIC,
    }


def run(spread, count, sizes=SIZES, jobs=-1):
    tasks = [(spread, number) for number in range(count)]
    members, truths = zip(*in_parallel(one_study, tasks, jobs, "studies"), strict=True)
    for size in sizes:
        tasks = [(list(members[at : at + size]), truths[at - 1]) for at in range(0, count - size + 1, size)]
        yield size, np.std(truths), pd.DataFrame(filter(None, in_parallel(one_pool, tasks, jobs, "pools")))


def main(count="600"):
    rows = []
    for spread in SPREADS:
        for size, tau, found in run(spread, int(count)):
            rows.append([f"{tau:.2f}", size, len(found), *(percent(found[column]) for column in found)])
            print(*rows[-1], file=sys.stderr)
    print_table(
        ["True SD between studies", "Studies", "Pools", "Mean", "Fixed effect", "Prediction", "False claims"], rows
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
