"""What the slope model takes.

For adapter a and pair p:

    y[a,p] = alpha[block(a),p] + (beta[seed(a)] + q[p]) x[a] + u[a] + e[a,p]
    alpha flat                      beta[s] ~ N(delta, tau_seed)
    q[p] ~ N(0, tau_pair)           u[a] ~ N(0, sigma_adapter)          e ~ N(0, sigma)

The u of adapters that come from one training run are correlated.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

SDS = ("tau_seed", "tau_pair", "sigma_adapter", "sigma")


@dataclass(frozen=True)
class SlopeData:
    y: np.ndarray
    """Adapters by pairs. NaN is a missing cell."""
    x: np.ndarray
    block: np.ndarray
    seed: np.ndarray
    """Each adapter's block and seed, numbered from 0. A block lies within one seed."""
    correlation: np.ndarray | None = None
    """The covariance of u, over sigma_adapter². It is 0 between seeds. None makes the adapters independent."""

    @cached_property
    def loadings(self) -> np.ndarray:
        """u is this matrix times independent effects."""
        if self.correlation is None:
            return np.eye(len(self.x))
        values, vectors = np.linalg.eigh(self.correlation)
        return vectors * np.sqrt(values.clip(0))

    @cached_property
    def observed(self) -> np.ndarray:
        return ~np.isnan(self.y)

    @property
    def n_seeds(self) -> int:
        return int(self.seed.max()) + 1

    @property
    def n_pairs(self) -> int:
        """Of those with any data."""
        return int(self.observed.any(axis=0).sum())

    @property
    def is_complete(self) -> bool:
        """Whether every adapter with any data has every pair with any data."""
        return bool(self.observed.sum() == self.observed.any(axis=1).sum() * self.n_pairs)

    @property
    def n_free_cells(self) -> int:
        """Observed cells, less one for each alpha."""
        adapters, pairs = np.nonzero(self.observed)
        return len(adapters) - len(set(zip(self.block[adapters], pairs, strict=True)))

    def without(self, cells: tuple[int | slice, int | slice | list[int]]) -> "SlopeData":
        y = self.y.copy()
        y[cells] = np.nan
        return replace(self, y=y)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Subtract the mean of each block and pair over its observed cells, which removes alpha. Missing cells are 0.

        `values` broadcasts against `y`, and may have leading dimensions.
        """
        members = np.equal.outer(np.arange(self.block.max() + 1), self.block).astype(float)
        values = np.where(self.observed, values, 0.0)
        means = members @ values / np.maximum(members @ self.observed, 1)
        return np.where(self.observed, values - means[..., self.block, :], 0.0)

    @property
    def least_squares_slope(self) -> float:
        x, y = self.centred(self.x[:, None]), self.centred(self.y)
        return float((x * y).sum() / (x**2).sum()) if x.any() else np.nan

    def slope_columns(self) -> np.ndarray:
        """What multiplies each beta and then each q, as a stack of centred tables."""
        x = self.centred(self.x[:, None])
        by_seed = np.equal.outer(np.arange(self.n_seeds), self.seed)[:, :, None] * x
        return np.concatenate([by_seed, np.eye(self.y.shape[1])[:, None, :] * x])

    def adapter_columns(self) -> np.ndarray:
        """What multiplies each of the independent effects behind u, likewise."""
        return self.centred(self.loadings.T[:, :, None])


@dataclass(frozen=True)
class SlopePriors:
    slope: float
    """SD of the normal prior on delta. The other four are half-normal scales."""
    tau_seed: float
    tau_pair: float
    sigma_adapter: float
    sigma: float
    sigma_floor: float
    independent_seeds: bool = False
    """Give each beta the prior of delta, with no shrinkage between seeds."""

    def arrays(self, data: SlopeData) -> dict[str, np.ndarray]:
        """The SDs are `offset + scale * HalfNormal(1)`, so one compiled model serves every variant.

        A scale of 0 turns a term off: q and u with a single pair, and tau_seed with independent seeds.
        """
        several, pooled = data.n_pairs > 1, not self.independent_seeds
        scale = np.array([self.tau_seed * pooled, self.tau_pair * several, self.sigma_adapter * several, self.sigma])
        offset = np.array([0.0 if pooled else self.slope, 0.0, 0.0, self.sigma_floor])
        delta_sd = np.array(self.slope if pooled else 0.0)
        return {"offset": offset, "scale": scale, "delta_sd": delta_sd, "prior": np.hstack([offset, scale, delta_sd])}
