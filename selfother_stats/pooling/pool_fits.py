"""The pooling model's fits to one set of studies, each made when it is first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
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
MOST_SHARED = 0.9
"""Of a study's variance. It is also what is assumed of results that do not record their share."""


class Wording(NamedTuple):
    probes: str | None
    """Studies with the same probes share the error that comes from having asked just those."""
    shares: Mapping[str, float]
    """Of each quantity's variance."""


@dataclass(frozen=True)
class PoolFits:
    studies: Sequence[Mapping[str, Estimate]]
    """Each study's estimates, by quantity."""
    options: PoolOptions
    wordings: Sequence[Wording] = ()
    integrated: bool = False
    done: dict[str, xr.DataTree] = field(default_factory=dict)

    def draws(self, quantity: str, name: str = "mu") -> np.ndarray:
        if quantity not in self.done:
            log.debug(f"Pooling {quantity}")
            priors = between_studies.Priors(self.options.mu_scale, self.options.tau_scale)
            sampler = Sampler(draws=DRAWS).model_dump(exclude={"form", "seed"})
            seed = crc32(f"{self.options.seed} {quantity}".encode())
            settings = Settings(**sampler, seed=seed, integrated=self.integrated)
            self.done[quantity] = between_studies.fit(self._data(quantity), priors, settings)
        return self.done[quantity]["posterior"][name].to_numpy()

    def _data(self, quantity: str) -> between_studies.Studies:
        means, sds = np.array([[each[quantity].mean, each[quantity].sd] for each in self.studies]).T
        own, shared = sds**2, np.zeros((len(sds), len(sds)))
        for probes in {each.probes for each in self.wordings} - {None}:
            if len(group := [at for at, each in enumerate(self.wordings) if each.probes == probes]) > 1:
                shares = [self.wordings[at].shares.get(quantity, MOST_SHARED) for at in group]
                parts = own[group] * np.clip(shares, 0, MOST_SHARED)
                own[group] -= parts
                shared[np.ix_(group, group)] = parts.mean()
        return between_studies.Studies(means, np.sqrt(own), shared)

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
