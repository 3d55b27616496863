"""The pooling model's fits to one set of studies, each made when it is first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np
import xarray as xr

from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.core.progress import log
from selfother_stats.experiments.outcome import Diagnostics
from selfother_stats.models import between_studies
from selfother_stats.models.sampling import Settings
from selfother_stats.pooling.pool_results import PoolOptions
from selfother_stats.study.schema import Sampler

DRAWS = 2500
"""A fit is so cheap that the ends of its heavy-tailed intervals can be made steady."""
FEW_STUDIES = 5
"""With fewer, the prior on the SD between studies matters."""


@dataclass(frozen=True)
class PoolFits:
    studies: Sequence[Mapping[str, Estimate]]
    """Each study's estimates, by quantity."""
    options: PoolOptions
    done: dict[str, xr.DataTree] = field(default_factory=dict)

    def draws(self, quantity: str, name: str = "mu") -> np.ndarray:
        if quantity not in self.done:
            log.debug(f"Pooling {quantity}")
            data = between_studies.Studies(*np.array([[x[quantity].mean, x[quantity].sd] for x in self.studies]).T)
            priors = between_studies.Priors(self.options.mu_scale, self.options.tau_scale)
            sampler = Sampler(draws=DRAWS).model_dump(exclude={"form", "seed"})
            settings = Settings(**sampler, seed=crc32(f"{self.options.seed} {quantity}".encode()))
            self.done[quantity] = between_studies.fit(data, priors, settings)
        return self.done[quantity]["posterior"][name].to_numpy()

    def estimate(self, quantity: str, name: str = "mu") -> Estimate:
        return from_draws(self.draws(quantity, name))

    def variable(self, quantity: str, name: str = "mu") -> xr.Variable:
        """For the file. A retried fit has more draws than the others."""
        draws = self.draws(quantity, name)
        return xr.Variable(("chain", "draw", "study")[: draws.ndim], draws[:, :: draws.shape[1] // DRAWS])

    def diagnostics(self, prefix: str = "") -> list[Diagnostics]:
        return [Diagnostics.of(prefix + quantity, tree) for quantity, tree in self.done.items()]

    @property
    def converged(self) -> bool:
        return all(tree.attrs["converged"] for tree in self.done.values())


def posterior_group(variables: Mapping[str, xr.Variable]) -> xr.Dataset:
    posterior = xr.Dataset(variables)
    return posterior.assign_coords({dim: np.arange(posterior.sizes[dim]) for dim in ("chain", "draw") if variables})
