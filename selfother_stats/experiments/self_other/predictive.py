"""Posterior predictive checks: could the fitted model have made a table like the one observed?

Each replicate has new adapters and new paraphrases, so the checks test the random effects' distributions too.
"""

from collections.abc import Mapping

import numpy as np

from selfother_stats.core.estimate import TAILS, mean_of
from selfother_stats.experiments.self_other.check_results import Predictive
from selfother_stats.experiments.self_other.fits import Fit
from selfother_stats.models.inputs import SlopeData
from selfother_stats.models.measurement import Measured
from selfother_stats.models.terms import TAIL_DF

REPLICATES, MEASURED_REPLICATES = 1000, 400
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
    simulated = _statistics(data, slopes * data.x[:, None] + offsets + noise)
    return _compared({name: values[0] for name, values in observed.items()}, simulated)


def measurement_checks(model: Measured, seed: int) -> list[Predictive]:
    """For the same adapters and wordings: does it reproduce what the corrections rest on?"""
    rows, random = model.ratings, np.random.default_rng(seed)
    effects, noise = (np.concatenate(model.sampled.draws[name]) for name in ("effects", "noise"))
    simulated = np.empty((len(rows.y), MEASURED_REPLICATES))
    for at, pick in enumerate(random.integers(len(effects), size=MEASURED_REPLICATES)):
        mean, spread = model.definition.expected(effects[pick])
        simulated[:, at] = mean + noise[pick][model.definition.group] * spread * random.standard_t(TAIL_DF, len(mean))
    typical = simulated.mean(axis=1)
    slopes = model.least_squares(np.column_stack([rows.y, simulated])).mean(axis=1)
    found = {"self slope": slopes[0], "difference of slopes": slopes[0] - slopes[1]}
    weights = {
        "anchored response of self": rows.told * rows.key * (rows.addressee == 0),
        "anchored response of the other": rows.told * rows.key * (rows.addressee == 1),
        "distance from mid-scale of the outer ratings": np.sign(typical) * (np.abs(typical) > rows.half / 2),
    }
    for name, weight in weights.items():
        if weight.any():
            found[name] = np.append(weight @ rows.y, weight @ simulated) / np.abs(weight).sum()
    found = {f"measurement: {name}": each for name, each in found.items()}
    return _compared({name: each[0] for name, each in found.items()}, {name: each[1:] for name, each in found.items()})


def _compared(observed: Mapping[str, float], simulated: Mapping[str, np.ndarray]) -> list[Predictive]:
    rows = []
    for name, values in simulated.items():
        value = observed[name]
        # A design too small for a statistic leaves it undefined, or the same in every replicate.
        if np.isfinite(value) and np.isfinite(values).all() and np.ptp(values) > 1e-6:
            p = min(1.0, 2 * (1 + min((values >= value).sum(), (values <= value).sum())) / (1 + len(values)))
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
