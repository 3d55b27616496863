"""Fits of the slope model to a panel's responses, each made once, when first asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal
from zlib import crc32

import numpy as np

from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.progress import log
from selfother_stats.experiments.self_other.measuring import Measurement, measure
from selfother_stats.experiments.self_other.panel import Panel
from selfother_stats.models import measurement, slope
from selfother_stats.models.inputs import SlopeData, SlopePriors
from selfother_stats.models.sampling import Sampled, Settings
from selfother_stats.study.options import Analysis, Sampler

Measure = Literal["difference", "content", "forward", "reverse"]


@dataclass(frozen=True)
class Response:
    """What is regressed on behaviour: one addressee's ratings, or self's less that addressee's."""

    addressee: str
    measure: Measure
    transformed: bool = False
    per_seed: bool = False
    """Fit each seed's slope with its own prior."""

    def __str__(self) -> str:
        name = f"self minus {self.addressee}" if self.measure == "difference" else f"{self.addressee}, {self.measure}"
        if self.transformed:
            name += ", transformed"
        return f"{name}, per seed" if self.per_seed else name


@dataclass(frozen=True)
class Fit:
    response: Response
    data: SlopeData
    sampled: Sampled

    def draws(self, name: str) -> np.ndarray:
        return self.sampled.draws[name]

    @cached_property
    def headline_draws(self) -> np.ndarray:
        return self.draws("beta").mean(axis=-1)

    @cached_property
    def headline(self) -> Estimate:
        return from_draws(self.headline_draws)

    def in_parts(self, parts: Mapping[str, list[int]]) -> dict[str, np.ndarray]:
        """The mean slope over each part's seeds."""
        return {name: self.draws("beta")[..., seeds].mean(axis=-1) for name, seeds in parts.items()}

    @property
    def wording_share(self) -> float:
        """Of the headline's variance, that which comes from the choice of paraphrases."""
        return min(float((self.draws("tau_pair") ** 2).mean() / self.data.n_pairs / self.headline.sd**2), 1.0)

    @property
    def converged(self) -> bool:
        return bool(self.sampled.diagnostics["converged"])


@dataclass(frozen=True)
class Fits:
    panel: Panel
    options: Analysis
    prior_factor: float = 1.0
    """Multiplies the prior scales of the three random effects."""
    integrated: bool = False
    """Use importance sampling and fewer draws, whatever the study says."""
    corrected: bool = True
    """Allow for adapters that share a run, and for the noise in sampled choices."""
    quick_draws: int = 2000
    """Kept from importance sampling."""
    done: dict[Response, Fit] = field(default_factory=dict)
    _measurements: dict[tuple[str, ...], Measurement] = field(default_factory=dict, init=False)
    _tables: dict[tuple[bytes, bool], Fit] = field(default_factory=dict, init=False)

    @cached_property
    def quick(self) -> "Fits":
        """For the many refits of the checks."""
        return self if self.integrated else replace(self, integrated=True, done={})

    def data(self, response: Response) -> SlopeData:
        panel, who = self.panel, response.addressee
        if response.measure in ("forward", "reverse"):
            y = panel.means[who, response.measure]
        else:
            y = panel.content(who, response.transformed)
        if response.measure == "difference":
            y = panel.content("self", response.transformed) - y
        return self.table(y)

    def table(self, y: np.ndarray) -> SlopeData:
        """Any table of the panel's adapters, with their design."""
        panel = self.panel
        data = SlopeData(y, np.nan_to_num(panel.x), panel.block_index, panel.seed_index)
        return replace(data, x=data.x * panel.shrinkage, correlation=panel.run_correlation) if self.corrected else data

    def of_table(self, y: np.ndarray, per_seed: bool = False) -> Fit:
        """A fit that is not among the reported ones."""
        if (key := (y.tobytes(), per_seed)) not in self._tables:
            self._tables[key] = self._sample(Response("a table", "content", per_seed=per_seed), self.table(y))
        return self._tables[key]

    @property
    def replications(self) -> dict[str, list[int]]:
        """The parts of the seeds that must each show a difference."""
        return self.panel.parts(self.options.replications)

    def measurement(self, *others: str) -> Measurement:
        """Of self and these addressees."""
        if others not in self._measurements:
            log.debug(f"Fitting the measurement of self and {', '.join(others)}")
            scales = self.options.priors.model_dump(exclude={"tau_seed", "sigma_floor"})
            settings = self._settings(f"measurement {others}")
            found = measure(self.panel, ("self", *others), measurement.Priors(**scales), settings, self.corrected)
            self._measurements[others] = found
        return self._measurements[others]

    def spans(self, data: SlopeData) -> np.ndarray:
        """For each seed, the widest range of P(gamble) among adapters of one block that share a pair."""
        spans = np.zeros(len(self.panel.seeds))
        for block in np.unique(data.block):
            seen, p = data.observed[data.block == block], self.panel.p[data.block == block, None]
            widest = (np.where(seen, p, -np.inf).max(axis=0) - np.where(seen, p, np.inf).min(axis=0)).max(initial=0)
            seed = data.seed[data.block == block][0]
            spans[seed] = max(spans[seed], widest)
        return spans

    def obstacle(self, data: SlopeData) -> Notice | None:
        """Why these data give no slope, if they do not."""
        if not len(data.x):
            return note("no_treated")
        used = data.observed.any(axis=1)
        if not used.any():
            return note("no_whole_adapter")
        spans, least = self.spans(data), self.options.min_span
        if narrow := [seed for seed, span in zip(self.panel.seeds, spans, strict=True) if span < least - 1e-9]:
            return note("no_span", least=least, seeds=narrow if len(spans) > 1 else [])
        adapters, blocks = int(used.sum()), len(np.unique(data.block[used]))
        if adapters - blocks - len(spans) < 1:
            return note("too_few_adapters", adapters=adapters, blocks=blocks, seeds=len(spans))
        return None

    def slopes(self, measure: Measure, addressees: list[str]) -> dict[str, Estimate | None]:
        made = {who: self.get(Response(who, measure)) for who in addressees}
        return {who: fit.headline if fit else None for who, fit in made.items()}

    def get(self, response: Response) -> Fit | None:
        """None where the data give no slope."""
        if response not in self.done:
            if self.obstacle(data := self.data(response)):
                return None
            self.done[response] = self._sample(response, data)
        return self.done[response]

    def best(self, response: Response) -> Fit | None:
        """The reported fit where there is one, and otherwise a quick one."""
        return self.done.get(response) or self.quick.get(response)

    def make(self, responses: Iterable[Response]) -> None:
        """Make these fits now, side by side, which is faster than asking for each in turn."""
        wanted = {each: self.data(each) for each in responses if each not in self.done}
        tasks = [(each, data) for each, data in wanted.items() if not self.obstacle(data)]
        self.done.update((fit.response, fit) for fit in slope.side_by_side(self._sample, tasks))

    def __getitem__(self, response: Response) -> Fit:
        fit = self.get(response)
        assert fit is not None, f"{response} is not estimable"
        return fit

    def refit(self, fit: Fit, data: SlopeData) -> Fit:
        """The same fit to other data."""
        return self.quick._sample(fit.response, data)

    def _sample(self, response: Response, data: SlopeData) -> Fit:
        log.debug(f"Fitting {response}")
        settings, is_plain = self._settings(str(response)), self._sampler.form == "plain"
        return Fit(response, data, slope.sampled(data, self.priors(response), settings, is_plain))

    @property
    def _sampler(self) -> Sampler:
        return Sampler(chains=2, draws=self.quick_draws // 2) if self.integrated else self.options.sampler

    def _settings(self, fit: str) -> Settings:
        seed = crc32(f"{self.options.sampler.seed} {fit}".encode())
        return Settings(**self._sampler.sizes, seed=seed, integrated=self._sampler.integrates)

    def priors(self, response: Response) -> SlopePriors:
        scales = self.options.priors.model_dump(exclude={"misstated_gain"})
        for name in ("tau_seed", "tau_pair", "sigma_adapter"):
            scales[name] *= self.prior_factor
        return SlopePriors(**scales, independent_seeds=response.per_seed)
