"""Fits of the slope model to a panel's responses, each made once, when first asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from zlib import crc32

import numpy as np
import xarray as xr

from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.progress import log
from selfother_stats.experiments.self_other.panel import Panel
from selfother_stats.models import slope
from selfother_stats.models.inputs import SlopeData, SlopePriors
from selfother_stats.models.sampling import Settings
from selfother_stats.study.schema import Analysis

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
    tree: xr.DataTree

    def draws(self, name: str) -> np.ndarray:
        return self.tree["posterior"][name].to_numpy()

    @cached_property
    def headline_draws(self) -> np.ndarray:
        return self.draws("beta").mean(axis=-1)

    @cached_property
    def headline(self) -> Estimate:
        return from_draws(self.headline_draws)

    @cached_property
    def seeds(self) -> list[Estimate]:
        return [from_draws(draws) for draws in np.moveaxis(self.draws("beta"), -1, 0)]

    @property
    def converged(self) -> bool:
        return bool(self.tree.attrs["converged"])


@dataclass(frozen=True)
class Fits:
    panel: Panel
    options: Analysis
    prior_factor: float = 1.0
    """Multiplies the prior scales of the three random effects."""
    done: dict[Response, Fit] = field(default_factory=dict)

    def data(self, response: Response) -> SlopeData:
        panel, who = self.panel, response.addressee
        if response.measure in ("forward", "reverse"):
            y = panel.means[who, response.measure]
        else:
            y = panel.content(who, response.transformed)
        if response.measure == "difference":
            y = panel.content("self", response.transformed) - y
        return SlopeData(y, np.nan_to_num(panel.x), panel.block_index, panel.seed_index)

    def spans(self, data: SlopeData) -> np.ndarray:
        """For each seed, the widest range of P(gamble) among adapters of one block that share a pair."""
        spans = np.zeros(len(self.panel.seeds))
        for block in np.unique(data.block):
            seen, p = data.observed[data.block == block], data.x[data.block == block, None] / 10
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
        """The same fit to nearly the same data: reweighted where that is reliable, else sampled anew."""
        tree = slope.reweight(fit.tree, fit.data, data, self._priors(fit.response), self._seed(fit.response))
        return self._sample(fit.response, data) if tree is None else Fit(fit.response, data, tree)

    def _sample(self, response: Response, data: SlopeData) -> Fit:
        log.debug(f"Fitting {response}")
        sampler = self.options.sampler
        settings = Settings(**sampler.model_dump(exclude={"form", "seed"}), seed=self._seed(response))
        return Fit(response, data, slope.fit(data, self._priors(response), settings, sampler.form == "plain"))

    def _seed(self, response: Response) -> int:
        return crc32(f"{self.options.sampler.seed} {response}".encode())

    def _priors(self, response: Response) -> SlopePriors:
        scales = self.options.priors.model_dump()
        for name in ("tau_seed", "tau_pair", "sigma_adapter"):
            scales[name] *= self.prior_factor
        return SlopePriors(**scales, independent_seeds=response.per_seed)
