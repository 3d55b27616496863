"""The pooling model against metafor 4.8.0, on its own example: 13 trials of the BCG vaccine (Colditz et al. 1994).

With a flat prior on the coefficients, our likelihood of the SDs is metafor's restricted likelihood. So its peak must be
metafor's estimate, and given that, the coefficients must have metafor's means and standard errors.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from selfother_stats.models import between_studies as pool

ILL = np.array(
    [[4, 6, 3, 62, 33, 180, 8, 505, 29, 17, 186, 5, 27], [11, 29, 11, 248, 47, 372, 10, 499, 45, 65, 141, 3, 29]]
)
WELL = np.array(
    [
        [119, 300, 228, 13536, 5036, 1361, 2537, 87886, 7470, 1699, 50448, 2493, 16886],
        [128, 274, 209, 12619, 5761, 1079, 619, 87892, 7232, 1600, 27197, 2338, 17825],
    ]
)
LATITUDE = np.array([44, 55, 42, 52, 13, 44, 19, 13, 27, 42, 18, 33, 33])
ALLOCATION = np.eye(3)[[1, 1, 1, 1, 0, 0, 1, 1, 1, 2, 2, 2, 2]]
RISKS = ILL / (ILL + WELL)
STUDIES = pool.Studies(np.log(RISKS[0] / RISKS[1]), np.sqrt((1 / ILL - 1 / (ILL + WELL)).sum(axis=0)))
CASES = {
    "rma(yi, vi)": ({}, [0.313243], [-0.714532], [0.179782]),
    "rma(yi, vi, mods = ~ ablat)": (
        {"design": np.column_stack([np.ones(13), LATITUDE])},
        [0.076355],
        [0.251464, -0.0291017],
        [0.249104, 0.00719555],
    ),
    "rma(yi, vi, mods = ~ 0 + alloc)": (
        {"design": ALLOCATION},
        [0.361503],
        [-0.517956, -0.965774, -0.428918],
        [0.441194, 0.267244, 0.344945],
    ),
    "rma.mv(yi, vi, random = ~ 1 | band / trial), with ablat cut at 25 and 43": (
        {"groupings": {"family": pd.cut(LATITUDE, [0, 25, 43, 60]).codes}},
        [0.247898, 0.072286],
        [-0.714823],
        [0.225761],
    ),
}


@pytest.mark.parametrize("call", CASES)
def test_the_pooling_model_gives_metafors_figures(call):
    changes, variances, means, errors = CASES[call]
    inputs = pool.summarise(STUDIES._replace(**changes), pool.Priors(1e3, 1.0))[1]

    def misfit(logs):
        return -pool._log_likelihood(*pool._factors(np.exp(logs)[None], inputs)[:2], inputs, np.log)[0]

    unit = np.exp(optimize.minimize(misfit, [-1, -1], method="Nelder-Mead", options={"xatol": 1e-6}).x)
    assert unit[: len(variances)] ** 2 == pytest.approx(variances, abs=1e-4)
    b = pool.given(np.tile(unit, (100_000, 1)), inputs, np.random.default_rng(0))[0][:, : len(means)]
    assert (np.abs(b.mean(axis=0) - means) < 0.01 * np.array(errors)).all()
    assert b.std(axis=0) == pytest.approx(errors, rel=0.01)
