"""An estimate is a mean, an SD and a 95% equal-tailed interval."""

from typing import Self

import numpy as np
from scipy.special import stdtrit

from selfother_stats.core.record import Real, Record

TAILS = (0.025, 0.975)


class Estimate(Record):
    mean: Real
    sd: Real
    lower: Real
    """The 2.5% point."""
    upper: Real
    """The 97.5% point."""

    def times(self, factor: float) -> Self:
        """In other units."""
        return self.model_copy(update={name: factor * getattr(self, name) for name in Estimate.model_fields})

    def widened(self, factor: float) -> Self:
        ends = {name: self.mean + factor * (getattr(self, name) - self.mean) for name in ("lower", "upper")}
        return self.model_copy(update={"sd": factor * self.sd, **ends})


class Difference(Estimate):
    p_in_rope: float | None = None
    """The share of the posterior inside the region of practical equivalence."""

    @classmethod
    def of(cls, draws: np.ndarray, rope: float) -> Self:
        return cls(**dict(from_draws(draws)), p_in_rope=float(np.mean(np.abs(draws) <= rope)))


def from_draws(draws: np.ndarray, level: float = 0.95) -> Estimate:
    lower, upper = np.quantile(draws, np.round([(1 - level) / 2, (1 + level) / 2], 12))
    return Estimate(mean=draws.mean(), sd=draws.std(), lower=lower, upper=upper)


def from_error(mean: float, error: float, df: float) -> Estimate:
    """A t interval. Without a degree of freedom its ends are NaN."""
    half = stdtrit(df, TAILS[1]) * error if df >= 1 else np.nan
    return Estimate(mean=mean, sd=error, lower=mean - half, upper=mean + half)


def over_pairs(values: np.ndarray) -> Estimate | None:
    """The mean of one value a pair. The interval covers other wordings, not other training runs."""
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return from_error(values.mean(), error, len(values) - 1)


def mean_of(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of the values that are not NaN; NaN, with no warning, where there are none."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.where(count > 0, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan)
