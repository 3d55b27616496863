"""The pooling model's fits to one set of studies, each made when it is first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

import numpy as np
import pandas as pd
import xarray as xr

from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.core.progress import log
from selfother_stats.experiments.outcome import Diagnostics
from selfother_stats.models import between_studies
from selfother_stats.models.sampling import Settings
from selfother_stats.pooling.members import Members
from selfother_stats.pooling.pool_results import Cumulative, PoolOptions
from selfother_stats.study.options import Sampler

DRAWS = 2500
"""A fit is so cheap that the ends of its heavy-tailed intervals can be made steady."""
SIZE_OF_DRAWS = Sampler().chains * DRAWS
T = TypeVar("T")
MOST_SHARED = 0.9
"""Of a study's variance. It is also what is assumed of results that do not record their share."""


class Wording(NamedTuple):
    probes: str | None
    """Studies with the same probes share the error that comes from having asked just those."""
    shares: Mapping[str, float]
    """Of each quantity's variance."""


class Lineage(NamedTuple):
    """A study whose model is not known is taken to have one of its own."""

    model: str | None
    family: str | None


@dataclass(frozen=True)
class PoolFits:
    studies: Sequence[Mapping[str, Estimate]]
    """Each study's estimates, by quantity."""
    options: PoolOptions
    wordings: Sequence[Wording] = ()
    lineages: Sequence[Lineage] = ()
    design: np.ndarray | None = None
    """A row for each study, where there is a moderator."""
    units: Mapping[str, float] = field(default_factory=dict)
    """What the priors' scales are multiplied by, for each quantity that is not in the usual unit."""
    done: dict[str, xr.DataTree] = field(default_factory=dict)

    def only(self, kept: Sequence[int]) -> "PoolFits":
        def some(values: Sequence[T]) -> list[T]:
            return [values[at] for at in kept] if values else []

        studies, wordings, lineages = some(self.studies), some(self.wordings), some(self.lineages)
        design = None if self.design is None else self.design[list(kept)]
        return replace(self, studies=studies, wordings=wordings, lineages=lineages, design=design, done={})

    def draws(self, quantity: str, name: str = "mu") -> np.ndarray:
        if quantity not in self.done:
            log.debug(f"Pooling {quantity}")
            sampler = Sampler(draws=DRAWS).sizes
            data = self._having(quantity)._data(quantity)
            # Other data get other random numbers: with the same ones, two fits' draws would be correlated.
            figures = np.column_stack([data.means, data.sds, data.x]).round(4).tolist()
            seed = crc32(f"{self.options.seed} {quantity} {figures}".encode())
            settings = Settings(**sampler, seed=seed, integrated=True)
            self.done[quantity] = between_studies.fit(data, self._priors(quantity), settings)
        return self.done[quantity]["posterior"][name].to_numpy()

    def model(self, quantity: str, names: Sequence[str]) -> Any:
        return between_studies.build(self._data(quantity), self._priors(quantity), names)

    def _priors(self, quantity: str) -> between_studies.Priors:
        unit = self.units.get(quantity, 1.0)
        return between_studies.Priors(unit * self.options.mu_scale, unit * self.options.tau_scale)

    def _having(self, quantity: str) -> "PoolFits":
        """A published estimate has the difference alone."""
        return self.only([at for at, each in enumerate(self.studies) if quantity in each])

    def _data(self, quantity: str) -> between_studies.Studies:
        means, sds = np.reshape([[each[quantity].mean, each[quantity].sd] for each in self.studies], (-1, 2)).T
        own, shared = sds**2, np.zeros((len(sds), len(sds)))
        for probes in {each.probes for each in self.wordings} - {None}:
            if len(group := [at for at, each in enumerate(self.wordings) if each.probes == probes]) > 1:
                shares = [self.wordings[at].shares.get(quantity, MOST_SHARED) for at in group]
                parts = own[group] * np.clip(shares, 0, MOST_SHARED)
                own[group] -= parts
                # Two studies share no more than the lesser of their parts. So each keeps its variance, and no study
                # gets a negative weight, as an imprecise one would if their errors were taken to be proportional.
                shared[np.ix_(group, group)] = np.minimum.outer(parts, parts)
        return between_studies.Studies(means, np.sqrt(own), shared, self.design, self._groupings)

    @property
    def _groupings(self) -> dict[str, np.ndarray]:
        """With one group the pool is about that group. With no fewer than the level below, it has nothing to add."""
        models = [each.model or at for at, each in enumerate(self.lineages)]
        families = [each.family or model for each, model in zip(self.lineages, models, strict=True)]
        found, below = {}, len(models)
        for name, labels in (("model", models), ("family", families)):
            numbers, distinct = pd.factorize(pd.Series(labels, dtype=object))
            if 1 < len(distinct) < below:
                found[name] = numbers
            below = len(distinct)
        return found

    def estimate(self, quantity: str, name: str = "mu") -> Estimate:
        return from_draws(self.draws(quantity, name))

    def variable(self, quantity: str, name: str = "mu") -> xr.Variable:
        """For the file. A retried fit has more draws than the others."""
        draws = self.draws(quantity, name)
        return xr.Variable(("chain", "draw", "study")[: draws.ndim], draws[:, :: draws.shape[1] // DRAWS])

    def diagnosed(self, quantity: str) -> Diagnostics:
        self.draws(quantity)
        return Diagnostics.of(quantity, self.done[quantity])

    @property
    def converged(self) -> bool:
        return all(tree.attrs["converged"] for tree in self.done.values())


def lineages_of(members: Members) -> list[Lineage]:
    return [Lineage(member.column("model"), member.column("family")) for member in members]


def cumulative(members: Members, fits: PoolFits, quantity: str) -> list[Cumulative]:
    """The pooled mean as each study came in, from the second."""
    pools = [fits.only(range(count)) for count in range(2, len(members))] + [fits]
    return [
        Cumulative(added=member.name, studies=len(pool.studies), mean=pool.estimate(quantity))
        for member, pool in zip(members[1:], pools, strict=True)
    ]


def posterior_group(variables: Mapping[str, xr.Variable]) -> xr.Dataset:
    posterior = xr.Dataset(variables)
    return posterior.assign_coords({dim: np.arange(posterior.sizes[dim]) for dim in ("chain", "draw") if variables})
