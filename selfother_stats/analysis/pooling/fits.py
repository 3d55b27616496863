"""The pooling model's fits to one set of studies, and the reading that they give."""

from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np
import xarray as xr
from pydantic import Field

from selfother_stats.analysis import rules
from selfother_stats.analysis.estimates import Estimate, from_draws
from selfother_stats.analysis.pooling.members import Member
from selfother_stats.models import pool
from selfother_stats.models.sampling import Settings
from selfother_stats.study.schema import Sampler
from selfother_stats.study.section import Section, Seed

DRAWS = 2500
"""A fit is so cheap that the ends of its heavy-tailed intervals can be made steady."""


class PoolOptions(Section):
    rope: float = Field(default=0.25, gt=0)
    mu_scale: float = Field(default=1.0, ge=1e-3, le=1e3)
    tau_scale: float = Field(default=0.25, ge=1e-3, le=1e3)
    seed: Seed = 0


@dataclass(frozen=True)
class PoolFits:
    members: list[Member]
    options: PoolOptions
    done: dict[str, xr.DataTree] = field(default_factory=dict)

    def draws(self, what: str, name: str = "mu") -> np.ndarray:
        if what not in self.done:
            estimates: list[Any] = [member.estimate(what) for member in self.members]
            means, sds = np.array([[each.mean, each.sd] for each in estimates]).T
            sampler = Sampler(draws=DRAWS).model_dump(exclude={"form", "seed"})
            settings = Settings(**sampler, seed=crc32(f"{self.options.seed} {what}".encode()))
            self.done[what] = pool.fit(means, sds, self.options.mu_scale, self.options.tau_scale, settings)
        return self.done[what]["posterior"][name].to_numpy()

    def estimate(self, what: str, name: str = "mu") -> Estimate:
        return from_draws(self.draws(what, name))

    def conclusion(self) -> dict[str, Any]:
        """As for one study, with mu's interval standing in for every seed's."""
        mu, rope = self.estimate("difference"), self.options.rope
        reading = rules.reading(mu, [mu, mu], rope, lambda: [self.estimate("self"), self.estimate("comparator")])
        survives = rules.survives_transform(reading, lambda: [self.estimate("transformed_difference")] * 2)
        return {
            "difference": {**mu, "p_in_rope": float(np.mean(np.abs(self.draws("difference")) <= rope))},
            "reading": reading,
            "rules": {"inside_rope": rules.inside_rope(mu, rope), "positive_in_every_seed": mu["lower"] > 0},
            "survives_transform": survives,
            "converged": all(tree.attrs["converged"] for tree in self.done.values()),
        }
