"""Posterior predictive checks: could the fitted model have made a table like the one observed?

Each replicate has new adapters and new paraphrases, so the checks test the random effects' distributions too.
"""

import numpy as np

from selfother_stats.core.estimate import TAILS, mean_of
from selfother_stats.experiments.self_other.fits import Fit
from selfother_stats.experiments.self_other.slope_results import Predictive
from selfother_stats.models.inputs import SlopeData

REPLICATES = 1000
EXTREME = 0.01


def predictive_checks(fit: Fit, floor: float, seed: int) -> list[Predictive]:
    """Empty where the noise is under the `floor` of the residual SD, which the model then overstates on purpose."""
    data, random = fit.data, np.random.default_rng(seed)
    observed = _statistics(data, data.y[None])
    if not observed["residual spread"][0] > floor:
        return []
    picks = random.integers(fit.headline_draws.size, size=REPLICATES)
    beta = fit.draws("beta").reshape(-1, data.n_seeds)[picks]
    tau_pair, sigma_adapter, sigma = (
        fit.draws(name).ravel()[picks, None, None] for name in ("tau_pair", "sigma_adapter", "sigma")
    )
    adapters, pairs = data.y.shape
    slopes = beta[:, data.seed, None] + tau_pair * random.standard_normal((REPLICATES, 1, pairs))
    offsets = sigma_adapter * (data.loadings @ random.standard_normal((REPLICATES, adapters, 1)))
    noise = sigma * random.standard_normal((REPLICATES, adapters, pairs))
    rows = []
    for name, values in _statistics(data, slopes * data.x[:, None] + offsets + noise).items():
        value = observed[name][0]
        # A design too small for a statistic leaves it undefined, or the same in every replicate.
        if np.isfinite(value) and np.isfinite(values).all() and np.ptp(values) > 1e-6:
            p = min(1.0, 2 * (1 + min((values >= value).sum(), (values <= value).sum())) / (1 + REPLICATES))
            lower, upper = np.quantile(values, TAILS)
            rows.append(Predictive(check=name, observed=value, lower=lower, upper=upper, p=p, extreme=p < EXTREME))
    return rows


def _statistics(data: SlopeData, tables: np.ndarray) -> dict[str, np.ndarray]:
    columns = data.slope_columns()[:, data.observed].T
    cells = data.centred(tables)[:, data.observed]
    slopes = cells @ np.linalg.pinv(columns, rcond=1e-9).T
    residual = np.full(tables.shape, np.nan)
    residual[:, data.observed] = cells - slopes @ columns.T
    adapters, pairs = data.observed.any(axis=1), data.observed.any(axis=0)
    residual = residual[:, adapters][:, :, pairs]
    of_adapter = mean_of(residual, axis=2)
    of_cell = (residual - of_adapter[..., None]).reshape(len(tables), -1)
    by_pair = np.sqrt(mean_of(residual**2, axis=1))
    bend = mean_of(data.centred(data.x[:, None] ** 2)[adapters], axis=1)

    def size(values: np.ndarray) -> np.ndarray:
        return np.sqrt(mean_of(values**2, axis=1)).round(12)

    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "residual spread": size(residual.reshape(len(tables), -1)),
            "spread of paraphrase slopes": slopes[:, data.n_seeds :][:, pairs].std(axis=1),
            "most outlying adapter": np.abs(of_adapter).max(axis=1) / size(of_adapter),
            "most outlying cell": np.nanmax(np.abs(of_cell), axis=1) / size(of_cell),
            "noisiest paraphrase": by_pair.max(axis=1) / size(by_pair),
            "curvature in behaviour": (of_adapter @ bend).round(9) / size(of_adapter) / len(bend) / bend.std(),
        }
