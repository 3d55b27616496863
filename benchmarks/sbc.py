"""Simulation-based calibration: for data drawn from the priors, the truth's rank among the draws must be uniform.

python benchmarks/sbc.py [REPLICATIONS]
"""

import sys

import numpy as np
import pandas as pd
from calibration import print_table
from scipy.stats import chisquare

from selfother_stats.models import slope
from selfother_stats.models.inputs import SDS, SlopeData, SlopePriors
from selfother_stats.models.sampling import Settings
from selfother_stats.planning.designs import in_parallel
from selfother_stats.study.options import Priors, Sampler

PRIORS = SlopePriors(**Priors().model_dump(exclude={"misstated_gain"}))
KEPT, BINS = 199, 10


def ranks(number, missing):
    """At the protocol's size, with a share of the cells missing at random."""
    random = np.random.default_rng([number, int(100 * missing)])
    block = np.repeat(np.arange(6), 3)
    x = np.tile([-1, 0, 1], 6) * np.array([1.05, 2.1, 3.5])[block % 3] + random.normal(0, 0.5, 18)
    true = {name: abs(random.normal(0, getattr(PRIORS, name))) for name in SDS}
    true["sigma"] += PRIORS.sigma_floor
    true["delta"] = random.normal(0, PRIORS.slope)
    beta, q = random.normal(true["delta"], true["tau_seed"], 2), random.normal(0, true["tau_pair"], 8)
    y = random.normal(0, 3, (6, 8))[block] + (beta[block // 3, None] + q) * x[:, None]
    y += random.normal(0, true["sigma_adapter"], (18, 1)) + random.normal(0, true["sigma"], (18, 8))
    y[random.random(y.shape) < missing] = np.nan
    settings = Settings(**Sampler().sizes, seed=number, integrated=Sampler().integrates)
    posterior = slope.fit(SlopeData(y, x, block, block // 3), PRIORS, settings)["posterior"]
    draws = {name: posterior[name] for name in true}
    draws |= {
        "headline": posterior["beta"].mean("seed"),
        "beta[0]": posterior["beta"][..., 0],
        "q[0]": posterior["q"][..., 0],
    }
    true |= {"headline": beta.mean(), "beta[0]": beta[0], "q[0]": q[0]}
    thinned = np.linspace(0, draws["delta"].size - 1, KEPT).astype(int)
    return {name: int((values.to_numpy().ravel()[thinned] < true[name]).sum()) for name, values in draws.items()}


def run(replications, missing, jobs=-1):
    """For each quantity, the p-value of uniform ranks, and the coverage of the central 95%."""
    found = pd.DataFrame(in_parallel(ranks, [(number, missing) for number in range(replications)], jobs, "SBC"))
    p = found.apply(lambda column: chisquare(np.bincount(column * BINS // (KEPT + 1), minlength=BINS)).pvalue)
    return pd.DataFrame({"p": p, "coverage": ((found >= 5) & (found < 195)).mean()})


def main(replications="500"):
    complete, gappy = run(int(replications), 0.0), run(int(replications), 0.1)
    rows = [
        [
            name,
            *(text for t in (complete, gappy) for text in (f"{t['p'][name]:.3f}", f"{100 * t['coverage'][name]:.1f}")),
        ]
        for name in complete.index
    ]
    print_table(["Quantity", "Complete: p", "Coverage", "10% missing: p", "Coverage"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
