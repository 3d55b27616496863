"""Pools that could mislead: of unlike studies, and of studies that share their probes.

    python benchmarks/misleading_pools.py [POOLS]

The pools that share probes have studies of their own. The others draw theirs from a stock of 40 of each truth.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from calibration import percent, print_table, seed_of

from selfother_stats.api.analyze import context_for
from selfother_stats.experiments.self_other.decision import prepare
from selfother_stats.experiments.self_other.fits import Response
from selfother_stats.experiments.self_other.rules import CLAIMS
from selfother_stats.experiments.self_other.slope_analysis import conclude
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.designs import in_parallel
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.pooling.pool_analysis import pool_members
from selfother_stats.pooling.pool_fits import PoolFits, Wording
from selfother_stats.pooling.pool_results import PoolOptions
from selfother_stats.pooling.request import Request
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.study.loading import load_study

STUDY = load_study({"offers": {"count": 24}, "probes": {"addressees": ["self", "typical"]}})
SHARING, STOCK = 5, 40
MIXES = {
    "8 concept and 2 self_specific": ({"concept": 8, "self_specific": 2}, ("self_specific", "self_specific_small")),
    "10 concept": ({"concept": 10}, ("concept",)),
}
"""How many studies of each truth, and the verdicts that are right of their mean."""


def one_study(scenario, number):
    trials = simulate_trials(STUDY, assumptions_for(scenario, {}), seed_of(f"stock {scenario}", number))
    return SlopeMember(f"{scenario} {number}", conclude(trials, STUDY, context_for(trials, STUDY)))


def one_mix(members, right):
    pool, _ = pool_members(members, Request(), checks=False)
    wrong = [each in CLAIMS and each not in right for each in (pool.reading, pool.verdict)]
    return {"reading_wrong": wrong[0], "wrong": wrong[1], "right": pool.verdict in right}


def sharing_probes(number):
    """The true difference is 0, and the paraphrases' own slopes are the same in every study."""
    seed, estimates, wordings = seed_of("shared probes", number), [], []
    assumed = assumptions_for("concept", {"wording_seed": 1 + seed[1]})
    for study in range(SHARING):
        trials = simulate_trials(STUDY, assumed, [*seed, study])
        fit = prepare(trials, STUDY, brief=True)[0].quick[Response("typical", "difference")]
        estimates.append({"difference": fit.headline})
        wordings.append(Wording(trials.metadata.probe_hash, {"difference": fit.wording_share}))
    ours = PoolFits(estimates, PoolOptions(), wordings)
    means = [each.estimate("difference") for each in (ours, replace(ours, wordings=(), done={}))]
    return [mean.lower <= 0 <= mean.upper for mean in means]


def main(pools="200"):
    count, random, rows = int(pools), np.random.default_rng(0), []
    covers = np.array(in_parallel(sharing_probes, [(number,) for number in range(count)], -1, "shared probes"))
    print_table(["Studies that share probes", "Coverage", "As if independent"], [[SHARING, *map(percent, covers.T)]])
    truths = dict.fromkeys(name for mix, _ in MIXES.values() for name in mix)
    stock = {name: in_parallel(one_study, [(name, at) for at in range(STOCK)], -1, name) for name in truths}
    for name, (mix, right) in MIXES.items():
        dealt = [
            [stock[truth][at] for truth, size in mix.items() for at in random.choice(STOCK, size, replace=False)]
            for _ in range(count)
        ]
        found = pd.DataFrame(in_parallel(one_mix, [(members, right) for members in dealt], -1, name))
        rows.append([name, *(percent(found[column]) for column in found)])
    print_table(["Pool", "Wrong by the rules alone", "Wrong verdict", "Right verdict"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
