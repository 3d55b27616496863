"""Do the intervals behind claims cover the truth? Joint draws of several slopes, and the trend of a pool.

    python benchmarks/claim_coverage.py [STUDIES] [POOLS]

The studies are simulated trials. The pools are of simulated estimates, with normal errors of known size.
"""

import sys

import numpy as np
import pandas as pd
from calibration import percent, print_table, seed_of

from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.experiments.self_other.decision import prepare
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.designs import in_parallel
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.pooling.pool_fits import Lineage, PoolFits
from selfother_stats.pooling.pool_results import PoolOptions
from selfother_stats.study.loading import load_study

STUDY = load_study({"offers": {"count": 24}, "probes": {"addressees": ["self", "typical", "alex"]}})
CASES = {
    "concept": ("concept", {}),
    "self_specific": ("self_specific", {}),
    "concept, with much noise that the addressees share": ("concept", {"shared_sd": 0.75}),
}
POOLS = {
    "3 studies": (3, 3, 0.1, 0.0, 0.3),
    "10 studies": (10, 10, 0.1, 0.0, 0.3),
    "10 studies, SD 0.3 between them": (10, 10, 0.3, 0.0, 0.3),
    "10 studies, no trend": (10, 10, 0.1, 0.0, 0.0),
    "12 studies of 4 base models, with an SD of 0.2 between those": (12, 4, 0.05, 0.2, 0.3),
}
"""The numbers of studies and of base models, the SDs between them, and the trend for a tenfold size."""


def covers(draws, truth):
    estimate = from_draws(draws)
    return estimate.lower <= truth <= estimate.upper


def one_study(name, number):
    trials = simulate_trials(STUDY, assumptions_for(*CASES[name]), seed_of(f"joint {name}", number))
    truth = trials.metadata.simulation["truth"]["slopes"]
    joint = prepare(trials, STUDY, brief=True)[0].quick.measurement("typical", "alex")
    slopes = dict(zip(joint.addressees, np.concatenate(joint.model.rated_slopes).mean(axis=-1).T, strict=True))
    own, other = slopes["self"], slopes["typical"]
    shuffled = np.random.default_rng(0).permutation(other)
    return {
        "ratio": covers(other / own, truth["typical"] / truth["self"]),
        "sum": covers(own + other, truth["self"] + truth["typical"]),
        "others": covers(slopes["alex"] - other, truth["alex"] - truth["typical"]),
        "width": np.ptp(np.quantile(other / own, [0.025, 0.975])) / np.ptp(np.quantile(shuffled / own, [0.025, 0.975])),
        "independent_sum": covers(own + shuffled, truth["self"] + truth["typical"]),
    }


def one_pool(name, number):
    """Sizes run from 300M to 30B, and the prediction is for 70B."""
    count, models, tau, between_models, trend = POOLS[name]
    random = np.random.default_rng(seed_of(f"trend {name}", number))
    family = np.arange(count) % models
    x, sds = np.linspace(-1, 1, models)[family], random.uniform(0.06, 0.14, count)
    true = 0.3 + trend * x + random.normal(0, between_models, models)[family] + random.normal(0, tau, count)
    means, far = random.normal(true, sds), np.log10(70 / 3)
    studies = [{"d": Estimate(mean=m, sd=s, lower=m - 2 * s, upper=m + 2 * s)} for m, s in zip(means, sds, strict=True)]
    design = np.column_stack([np.ones(count), x])
    lineages = [Lineage(str(each), None) for each in family]
    fits, blind = (PoolFits(studies, PoolOptions(), lineages=each, design=design) for each in (lineages, ()))
    b = fits.draws("d", "b")
    new = b @ [1, far] + fits.draws("d", "prediction") - fits.draws("d")
    return {
        "trend": covers(b[..., 1], trend),
        "mean": covers(b @ [1, far], 0.3 + trend * far),
        "new": covers(new, 0.3 + trend * far + random.normal(0, np.hypot(tau, between_models))),
        "rises": from_draws(b[..., 1]).lower > 0,
        "blind": covers(blind.draws("d", "b")[..., 1], trend) if models < count else np.nan,
    }


def main(studies="200", pools="400"):
    rows = []
    for name in CASES:
        found = pd.DataFrame(in_parallel(one_study, [(name, at) for at in range(int(studies))], -1, name))
        shares = [percent(found[column]) for column in ("ratio", "sum", "others", "independent_sum")]
        rows.append([name, *shares, f"{found['width'].median():.2f}"])
    print_table(["Truth", "Ratio", "Sum", "Two others", "Sum, as if independent", "Ratio's width"], rows)
    rows = []
    for name in POOLS:
        found = pd.DataFrame(in_parallel(one_pool, [(name, at) for at in range(int(pools))], -1, name)).dropna(axis=1)
        rows.append([name, *(percent(found[column]) for column in found), ""][:6])
    print_table(["Pool", "Trend", "Mean at 70B", "New study at 70B", "Rise found", "Trend, blind to base models"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
