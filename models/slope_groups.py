"""What ArviZ needs beside the slope model's posterior: the prior, replicated tables, and each adapter's likelihood.

The intercepts alpha and the offsets u were integrated out. Their precision over the observed cells is
K = (C - U diag(w) U') / sigma², where C centres each block and pair, U spans the adapters' offsets, and w is the
share of each of those directions that u explains.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selfother_stats.models.inputs import SDS, SlopeData, SlopePriors
from selfother_stats.models.sampling import Draws


def prior_draws(data: SlopeData, priors: SlopePriors, count: int, random: np.random.Generator) -> Draws:
    """Here and below, the first dimension is the draw, and there is none for the chain."""
    scales = priors.arrays(data)
    sds = scales["offset"] + scales["scale"] * np.abs(random.standard_normal((count, len(SDS))))
    delta = scales["delta_sd"] * random.standard_normal(count)
    beta = delta[:, None] + sds[:, [0]] * random.standard_normal((count, data.n_seeds))
    q = sds[:, [1]] * random.standard_normal((count, data.y.shape[1]))
    return {"beta": beta, "delta": delta, "q": q, **dict(zip(SDS, sds.T, strict=True))}


@dataclass(frozen=True)
class Given:
    """The data, given draws of the slopes and the SDs."""

    data: SlopeData
    draws: Draws

    @cached_property
    def _trend(self) -> np.ndarray:
        return (self.draws["beta"][:, self.data.seed, None] + self.draws["q"][:, None, :]) * self.data.x[:, None]

    @cached_property
    def _offsets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """U, as a stack of tables; its singular values; and the independent effects that each direction stands for."""
        columns = self.data.adapter_columns()
        effects, lengths, basis = np.linalg.svd(columns.reshape(len(columns), -1), full_matrices=False)
        return basis.reshape(columns.shape), lengths, effects

    @cached_property
    def _explained(self) -> np.ndarray:
        spread = (self.draws["sigma_adapter"][:, None] * self._offsets[1]) ** 2
        return spread / (spread + self.draws["sigma"][:, None] ** 2)

    @cached_property
    def _block_sizes(self) -> np.ndarray:
        """For each cell, the observed cells of its block and pair."""
        return np.equal.outer(self.data.block, self.data.block).astype(float) @ self.data.observed

    def log_likelihoods(self) -> np.ndarray:
        """Of each adapter's row given all the others: the form that leave-one-out needs where rows are not independent
        (Bürkner, Gabry and Vehtari 2021). NaN for an adapter that has no cell which another could predict."""
        basis, explained, variance = self._offsets[0], self._explained, self.draws["sigma"] ** 2
        residuals = self.data.centred(self.data.y - self._trend)
        residuals -= np.tensordot(explained * np.tensordot(residuals, basis, ((1, 2), (1, 2))), basis, 1)
        found = np.full((len(variance), len(self.data.x)), np.nan)
        for row, cells in enumerate(self.data.observed & (self._block_sizes > 1)):
            if not cells.any():
                continue
            root = np.sqrt(1 - 1 / self._block_sizes[row, cells])
            left, lengths, right = np.linalg.svd((basis[:, row, cells] / root).T, full_matrices=False)
            left, right = left[:, lengths > 1e-9], (lengths[:, None] * right)[lengths > 1e-9]
            inner = np.eye(len(right)) - np.einsum("ik,dk,jk->dij", right, explained, right)
            scaled = residuals[:, row, cells] / root
            along = scaled @ left
            solved = np.linalg.solve(inner, along[..., None])[..., 0]
            square = (scaled**2).sum(axis=1) + (along * (solved - along)).sum(axis=1)
            log_determinant = np.linalg.slogdet(inner)[1] + 2 * np.log(root).sum()
            found[:, row] = (log_determinant - square / variance - cells.sum() * np.log(2 * np.pi * variance)) / 2
        return found

    def _noise(self, random: np.random.Generator) -> np.ndarray:
        offsets = random.standard_normal(self._trend.shape[:2]) @ self.data.loadings.T
        cells = self.draws["sigma"][:, None, None] * random.standard_normal(self._trend.shape)
        return (self.draws["sigma_adapter"][:, None] * offsets)[..., None] + cells

    def _levels(self, tables: np.ndarray) -> np.ndarray:
        """Each cell's mean over its block and pair. NaN where the cell is missing."""
        return np.where(self.data.observed, tables - self.data.centred(tables), np.nan)

    def prior_tables(self, random: np.random.Generator) -> np.ndarray:
        """A flat alpha predicts nothing, so each table is moved to the observed means of its blocks and pairs."""
        return self._levels(self.data.y) + self.data.centred(self._trend + self._noise(random))

    def posterior_tables(self, random: np.random.Generator) -> np.ndarray:
        """For newly trained adapters, with the same intercepts and paraphrases."""
        (basis, lengths, effects), explained, data = self._offsets, self._explained, self.data
        along = np.tensordot(data.centred(data.y - self._trend), basis, ((1, 2), (1, 2)))
        sigma_adapter, sigma = self.draws["sigma_adapter"][:, None], self.draws["sigma"][:, None]
        known = sigma_adapter * lengths * along / (sigma**2 + (sigma_adapter * lengths) ** 2)
        unit = known + np.sqrt(1 - explained) * random.standard_normal(along.shape)
        offsets = sigma_adapter * (unit @ effects.T @ data.loadings.T)
        error = random.standard_normal((len(along), data.block.max() + 1, data.y.shape[1]))[:, data.block]
        error *= sigma[..., None] / np.sqrt(self._block_sizes.clip(1))
        return self._levels(data.y - self._trend - offsets[..., None]) + error + self._trend + self._noise(random)
