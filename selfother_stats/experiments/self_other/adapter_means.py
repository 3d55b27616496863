"""Least squares on each adapter's mean over pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from selfother_stats.core.estimate import Estimate, from_error, mean_of
from selfother_stats.experiments.self_other.panel import Panel


@dataclass(frozen=True)
class Regression:
    coefficients: np.ndarray
    unscaled: np.ndarray
    """Their covariance, over the residual variance."""
    residuals: np.ndarray
    leverages: np.ndarray
    """Both are 0 for an adapter without ratings."""
    df: int

    @property
    def variance(self) -> float:
        return float(self.residuals @ self.residuals / self.df) if self.df > 0 else np.nan

    def estimate(self, weights: np.ndarray) -> Estimate:
        """Of a weighted sum of the coefficients, for these wordings only."""
        error = np.sqrt(self.variance * weights @ self.unscaled @ weights)
        return from_error(weights @ self.coefficients, error, self.df)

    def studentised(self, least_sd: float) -> np.ndarray:
        """Each residual, in standard errors of the fit without its adapter."""
        free = np.maximum(1 - self.leverages, 1e-9)
        others = (self.df * self.variance - self.residuals**2 / free) / (self.df - 1)
        return self.residuals / np.sqrt(np.maximum(others, least_sd**2) * free)


def indicators(labels: np.ndarray | pd.Series) -> np.ndarray:
    return pd.get_dummies(labels).to_numpy(float)


def by_seed(panel: Panel) -> np.ndarray:
    """Columns that give each seed its own slope on behaviour."""
    return indicators(panel.seed_index) * panel.x[:, None]


def regression(panel: Panel, table: np.ndarray, columns: np.ndarray, groups: np.ndarray | None = None) -> Regression:
    """On `columns`, with an intercept for each of the `groups`, which are by default the blocks."""
    # Each pair's own level is taken out first, so that a missing cell does not move an adapter's mean.
    y = mean_of(table - mean_of(table), axis=1)
    known, count = ~np.isnan(y), columns.shape[1]
    design = np.hstack([columns, indicators(panel.block_index) if groups is None else groups])
    design, y = np.where(known[:, None], design, 0), np.nan_to_num(y)
    inverse = np.linalg.pinv(design, rcond=1e-10)
    leverages = np.einsum("ij,ji->i", design, inverse)
    return Regression(
        coefficients=inverse[:count] @ y,
        unscaled=inverse[:count] @ inverse[:count].T,
        residuals=y - design @ (inverse @ y),
        leverages=leverages,
        df=int(known.sum() - round(leverages.sum())),
    )
