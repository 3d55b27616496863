"""A fine-tuning study's fits in every regime, each made once, for the report and for any claim that comes later."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from selfother_stats.core.check import Check
from selfother_stats.experiments.self_other.against_control import Comparison, comparisons
from selfother_stats.experiments.self_other.decision import Decision, decide, prepare
from selfother_stats.experiments.self_other.fits import Fits, Response
from selfother_stats.experiments.self_other.k_info import k_info, keyed_k_info
from selfother_stats.experiments.self_other.measuring import Measurement
from selfother_stats.experiments.self_other.slope_results import KInfo
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials


@dataclass(frozen=True)
class FittedRegime:
    fits: Fits
    gates: list[Check]
    is_primary: bool = True
    _decisions: dict[str, Decision] = field(default_factory=dict)

    def decision(self, other: str | None = None) -> Decision:
        """By default, against the comparator."""
        other = other or self.fits.options.comparator
        if other not in self._decisions:
            self._decisions[other] = decide(self.fits, self.gates, other)
        return self._decisions[other]

    @property
    def size(self) -> int:
        """Of a quantity's draws."""
        return self.fits.options.sampler.chains * self.fits.options.sampler.draws

    def joint(self, others: Sequence[str]) -> Measurement:
        """Of self and those of the others who have a slope, in the panel's order."""
        fits = self.fits
        wanted = [who for who in fits.panel.addressees[1:] if who in others]
        return fits.measurement(*(who for who in wanted if not fits.obstacle(fits.data(Response(who, "content")))))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return comparisons(self.fits.panel)

    @cached_property
    def k_info(self) -> dict[str, list[KInfo]]:
        """By variant."""
        arguments = self.fits.panel, self.comparisons, self.fits.options
        return {"k_info": k_info(*arguments), "k_info_keyed": keyed_k_info(*arguments)}


@dataclass(frozen=True)
class Fitted:
    trials: Trials
    """Without whatever the analysis leaves out."""
    study: Study
    quick: bool = False
    """Use importance sampling throughout."""
    _others: dict[str, FittedRegime] = field(default_factory=dict)

    @cached_property
    def primary(self) -> FittedRegime:
        return self._fitted(self.study, is_primary=True)

    def regime(self, name: str) -> FittedRegime:
        if name == self.primary.fits.panel.blocks.regime:
            return self.primary
        if name not in self._others:
            options = self.study.analysis.model_copy(update={"regime": name})
            self._others[name] = self._fitted(self.study.model_copy(update={"analysis": options}), is_primary=False)
        return self._others[name]

    def _fitted(self, study: Study, is_primary: bool) -> FittedRegime:
        fits, gates = prepare(self.trials, study, brief=self.quick)
        return FittedRegime(fits.quick if self.quick else fits, gates, is_primary)
