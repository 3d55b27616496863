"""Does the pool's interval cover the truth? Simulated trials, analysed and then pooled by the shipped code.

    python benchmarks/pool_coverage.py [STUDIES]

Each row of the first table deals the same STUDIES studies into pools of one size, so no study is in two of its pools.
The second nests labs in models. There each lab has the error and the SD of one of those studies, drawn at random.
"""

import sys
from itertools import product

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
from selfother_stats.pooling.pool_fits import Lineage, PoolFits
from selfother_stats.pooling.pool_results import PoolOptions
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
MODELS, LABS, BETWEEN_LABS, BETWEEN_MODELS, NESTED_POOLS = (1, 2, 3, 5), (2, 4), (0.0, 0.15, 0.3), 0.15, 1000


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


def nested_coverage(errors, models, labs, between_labs):
    """The mean is over models, or of the one model where there is only one."""
    random = np.random.default_rng([2, models, labs, round(100 * between_labs)])
    model = np.repeat(range(models), labs)
    lineages, covers = [Lineage(str(each), None) for each in model], []
    for _ in range(NESTED_POOLS):
        true = random.normal(0, BETWEEN_MODELS * (models > 1), models)[model] + random.normal(
            0, between_labs, model.size
        )
        drawn = [errors[at] for at in random.integers(len(errors), size=model.size)]
        studies = [{"d": x.model_copy(update={"mean": x.mean + y})} for x, y in zip(drawn, true, strict=True)]
        mean = PoolFits(studies, PoolOptions(), lineages=lineages).estimate("d")
        covers.append(mean.lower <= 0 <= mean.upper)
    return percent(np.array(covers))


def main(count="600"):
    rows, errors = [], []
    for spread in SPREADS:
        tasks = [(spread, number) for number in range(int(count))]
        members, truths = zip(*in_parallel(one_study, tasks, -1, "studies"), strict=True)
        for member, truth in zip(members, truths, strict=True):
            if found := member.results.difference:
                errors.append(found.model_copy(update={"mean": found.mean - truth}))
        for size in SIZES:
            tasks = [(list(members[at : at + size]), truths[at - 1]) for at in range(0, len(members) - size + 1, size)]
            found = pd.DataFrame(filter(None, in_parallel(one_pool, tasks, -1, "pools")))
            rows.append([f"{np.std(truths):.2f}", size, len(found), *(percent(found[column]) for column in found)])
            print(*rows[-1], file=sys.stderr)
    print_table(
        ["True SD between studies", "Studies", "Pools", "Mean", "Fixed effect", "Prediction", "False claims"], rows
    )
    sizes = list(product(MODELS, LABS))
    tasks = [(errors, *size, each) for size in sizes for each in BETWEEN_LABS]
    found = np.reshape(in_parallel(nested_coverage, tasks, -1, "nested pools"), (len(sizes), -1))
    header = ["Models", "Labs to a model", *(f"SD between labs {each:g}" for each in BETWEEN_LABS)]
    print_table(header, [[*size, *row] for size, row in zip(sizes, found, strict=True)])


if __name__ == "__main__":
    main(*sys.argv[1:])
