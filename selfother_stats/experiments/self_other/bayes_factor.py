"""The Bayes factor for the ROPE: how much the data raise the odds that the difference lies inside it."""

import numpy as np
from scipy.special import ndtr, ndtri

from selfother_stats.experiments.self_other.check_results import BayesFactor
from selfother_stats.experiments.self_other.fits import Fits, Response
from selfother_stats.study.options import Priors

FACTORS = (0.25, 0.5, 1, 2, 4)
"""Of the prior SD of the mean slope."""
DRAWS, FEWEST = 20_000, 20
"""With fewer draws than that on one side of the ROPE's edge, only a bound is given."""


def prior_probability(priors: Priors, seeds: int, rope: float) -> float:
    """That the mean of the seeds' slopes lies inside the ROPE, over quantiles of the SD between seeds."""
    tau_seed = priors.tau_seed * ndtri(0.5 + (np.arange(1000) + 0.5) / 2000)
    return float(np.mean(2 * ndtr(rope / np.sqrt(priors.slope**2 + tau_seed**2 / seeds)) - 1))


def bayes_factors(fits: Fits) -> list[BayesFactor]:
    options, rows = fits.options, []
    for factor in FACTORS:
        priors = options.priors.model_copy(update={"slope": factor * options.priors.slope})
        again = Fits(fits.panel, options.model_copy(update={"priors": priors}), integrated=True, quick_draws=DRAWS)
        if not (fit := again.get(Response(options.comparator, "difference"))) or not fit.converged:
            continue
        inside, total = int((np.abs(fit.headline_draws) <= options.rope).sum()), fit.headline_draws.size
        counted = min(max(inside, FEWEST), total - FEWEST)
        before = min(prior_probability(priors, fit.data.n_seeds, options.rope), 1 - 1e-12)
        rows.append(
            BayesFactor(
                prior_sd=priors.slope,
                prior_probability=before,
                probability=inside / total,
                value=counted / (total - counted) * (1 - before) / before,
                bound=None if counted == inside else "at_most" if inside < counted else "at_least",
            )
        )
    return rows
