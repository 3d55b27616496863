"""What the results say of a contrast once the measurement is allowed for."""

import numpy as np

from selfother_stats.core.estimate import TAILS, Difference
from selfother_stats.experiments.self_other.decision import Decision
from selfother_stats.experiments.self_other.fits import Fits
from selfother_stats.experiments.self_other.measuring import Measurement
from selfother_stats.experiments.self_other.rules import CLAIMS, SELF_SPECIFIC, Verdict
from selfother_stats.experiments.self_other.slope_results import Corrected, Ratio
from selfother_stats.experiments.self_other.support import Estimates, supported

FACTORS = np.round([*np.arange(1.05, 2, 0.05), *np.arange(2, 4, 0.25), *np.arange(4, 11)], 2)


def ratio_of(draws: np.ndarray) -> Ratio:
    lower, median, upper = np.quantile(draws, [TAILS[0], 0.5, TAILS[1]])
    return Ratio(median=median, lower=lower, upper=upper)


def corrected(fits: Fits, decision: Decision) -> Corrected | None:
    if not (found := decision.measurement):
        return None
    slopes, log_gain = np.concatenate(found.model.slopes()), found.model.effect("log_gain")
    estimates = Estimates.of_slopes(slopes, fits.replications)
    return Corrected(
        reading=decision.supported,
        difference=Difference.of((slopes[:, 0] - slopes[:, 1]).mean(axis=-1), fits.options.rope),
        self=estimates.of("self"),
        comparator=estimates.of("comparator"),
        replications=dict(zip(fits.replications, estimates.replicated, strict=True)),
        gain_ratio=ratio_of(np.exp(log_gain[..., 0] - log_gain[..., 1])),
        corrections={name: own - other for name, (own, other) in found.model.corrections.items()},
        overturning_gain=_overturning_gain(fits, found, decision.supported) if decision.supported in CLAIMS else None,
    )


def _overturning_gain(fits: Fits, found: Measurement, verdict: Verdict) -> float | None:
    same = SELF_SPECIFIC if verdict in SELF_SPECIFIC else (verdict,)
    for factor in FACTORS:
        for log_ratio in (np.log(factor), -np.log(factor)):
            estimates = Estimates.of_slopes(found.deciding_slopes(log_ratio), fits.replications)
            if supported(estimates, fits.options.rope) not in same:
                return float(factor)
    return None
