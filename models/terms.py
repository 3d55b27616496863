"""A model stated once, as a list of terms and one formula. Its PyMC model and its fast fit both follow from that.

Each term is a set of normal effects. In each row, the terms of one part are summed, and the formula turns those sums
into the mean of a Student-t observation. Nothing here knows what is observed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from selfother_stats.models.sampling import Sampled, Settings, compile_model, pm, sample

TAIL_DF = 7
NUDGE = 1e-6
NUMPY = SimpleNamespace(exp=np.exp, sqrt=np.sqrt, sigmoid=expit, log1pexp=lambda x: np.logaddexp(0, x))
"""The functions of `pymc.math` that a formula may use."""
Formula = Callable[[Mapping[str, Any], Any], tuple[Any, Any]]
"""From each part's sums, and those functions, to each row's mean and to its noise as a share of its group's."""


@dataclass(frozen=True)
class Term:
    """Adds `weight * effect[level]` to one part, in each row."""

    name: str
    part: str
    level: np.ndarray
    weight: np.ndarray
    size: int
    sd: float
    is_learnt: bool = False
    """If so, its SD is unknown, and `sd` is the scale of a half-normal prior on it."""
    mix: np.ndarray | None = None
    """Where the levels are correlated, a root of their correlation. The effects are then its independent parts."""

    @property
    def design(self) -> sparse.csr_array:
        rows = np.flatnonzero(self.weight)
        plain = sparse.csr_array((self.weight[rows], (rows, self.level[rows])), shape=(len(self.weight), self.size))
        return plain if self.mix is None else plain @ sparse.csr_array(self.mix)


@dataclass(frozen=True)
class Definition:
    terms: Sequence[Term]
    parts: Sequence[str]
    formula: Formula
    observed: np.ndarray
    group: np.ndarray
    """Of each row, counted from 0. Each group has a noise of its own."""
    noise_sd: float
    """The scale of the half-normal prior on that noise, above `least_noise`."""
    least_noise: float

    @cached_property
    def places(self) -> dict[str, slice]:
        """Of each term, in a vector of all effects."""
        ends = np.cumsum([term.size for term in self.terms]).tolist()
        return {term.name: slice(end - term.size, end) for term, end in zip(self.terms, ends, strict=True)}

    @cached_property
    def _design(self) -> sparse.csr_array:
        return sparse.hstack([term.design for term in self.terms], format="csr")

    @cached_property
    def _cells(self) -> np.ndarray:
        """For each entry of the design, its place in a flat table of parts by rows."""
        parts = np.repeat([self.parts.index(term.part) for term in self.terms], [term.size for term in self.terms])
        rows = np.repeat(np.arange(len(self.observed)), np.diff(self._design.indptr))
        return parts[self._design.indices] * len(self.observed) + rows

    def sums(self, effects: np.ndarray) -> dict[str, np.ndarray]:
        products = self._design.data * effects[self._design.indices]
        table = np.bincount(self._cells, products, len(self.parts) * len(self.observed)).reshape(len(self.parts), -1)
        return dict(zip(self.parts, table, strict=True))

    def expected(self, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.formula(self.sums(effects), NUMPY)

    def steepness(self, effects: np.ndarray) -> dict[str, np.ndarray]:
        """How each row's mean changes with each part's sum, by finite differences."""
        sums = self.sums(effects)
        mean = self.formula(sums, NUMPY)[0]
        return {part: (self.formula(sums | {part: x + NUDGE}, NUMPY)[0] - mean) / NUDGE for part, x in sums.items()}

    def jacobian(self, effects: np.ndarray) -> sparse.csr_array:
        design, slopes = self._design, np.concatenate(list(self.steepness(effects).values()))
        return sparse.csr_array((design.data * slopes[self._cells], design.indices, design.indptr), design.shape)

    def only(self, effects: np.ndarray, is_kept: Callable[[Term], bool]) -> np.ndarray:
        """With the other terms at 0."""
        return effects * np.repeat([is_kept(term) for term in self.terms], [term.size for term in self.terms])


def as_pymc(definition: Definition) -> Any:
    with pm.Model() as model:
        sums: dict[str, Any] = dict.fromkeys(definition.parts, 0.0)
        effects = []
        for term in definition.terms:
            sd = pm.HalfNormal(f"sd_{term.name}", term.sd) if term.is_learnt else term.sd
            effects.append(sd * pm.Normal(f"unit_{term.name}", shape=term.size))
            by_level = effects[-1] if term.mix is None else pm.math.dot(term.mix, effects[-1])
            sums[term.part] = sums[term.part] + term.weight * by_level[term.level]
        pm.Deterministic("effects", pm.math.concatenate(effects))
        above = pm.HalfNormal("above_least", definition.noise_sd, shape=int(definition.group.max()) + 1)
        noise = pm.Deterministic("noise", definition.least_noise + above)
        mean, spread = definition.formula(sums, pm.math)
        pm.StudentT("rating", TAIL_DF, mu=mean, sigma=noise[definition.group] * spread, observed=definition.observed)
    return model


def by_nuts(definition: Definition, settings: Settings, judged_on: Callable[[np.ndarray], np.ndarray]) -> Sampled:
    """Draws of `effects` and `noise`. Convergence is judged on what `judged_on` makes of the effects."""
    kept: dict[str, np.ndarray] = {}

    def derive(draws: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        kept.update(effects=draws["effects"], noise=draws["noise"])
        return {"judged": judged_on(draws["effects"])}

    found = sample(compile_model(as_pymc(definition))({}), derive, settings, target_accept=0.9)
    return Sampled(kept, found.diagnostics, found.diverging)
