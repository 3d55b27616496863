"""The draws that a claim about a fine-tuning study is judged on, with what the gates and rivals say of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.special import ndtri

from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import TAILS
from selfother_stats.core.grammar import Name, Parts
from selfother_stats.core.joint_draws import normal_scores
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.quantities import WHOLE, Alternative, Quantities, Quantity
from selfother_stats.experiments.self_other import support, verdicts
from selfother_stats.experiments.self_other.fits import Response
from selfother_stats.experiments.self_other.fitted import Fitted, FittedRegime
from selfother_stats.experiments.self_other.rivals.rival import Asked, corrected_estimates
from selfother_stats.experiments.self_other.rivals.rival_list import RIVALS
from selfother_stats.experiments.self_other.slope_results import MEASUREMENT, KInfo
from selfother_stats.experiments.self_other.vocabulary import K_INFO, Meaning, Vocabulary


class _Allowed(NamedTuple):
    """One contrast's estimates, with a rival allowed for."""

    regime: str
    other: str
    estimates: support.Estimates

    def place_of(self, meaning: Meaning) -> support.Quantity | None:
        places: dict[tuple[str, str], support.Quantity] = {
            ("difference", self.other): "difference",
            ("slope", "self"): "self",
            ("slope", self.other): "comparator",
        }
        return places.get((meaning.word, meaning.addressee)) if meaning.regime == self.regime else None


@dataclass(frozen=True)
class SlopeQuantities(Quantities):
    fitted: Fitted
    vocabulary: Vocabulary
    named: tuple[Meaning, ...] = ()
    """The slopes and differences in the claim. Several of one regime are drawn from one measurement model."""
    of_attitudes: bool = False
    allowed: _Allowed | None = None

    @classmethod
    def of(cls, fitted: Fitted) -> "SlopeQuantities":
        return cls(fitted, Vocabulary.of_trials(fitted.trials, fitted.study.analysis))

    def together(self, names: Sequence[Name]) -> "SlopeQuantities":
        known = filter(None, map(self.vocabulary.meaning, names))
        meanings = [each for each in known if each.word not in K_INFO]
        return replace(self, named=tuple(dict.fromkeys(meanings)))

    def get(self, name: Name, parts: Parts) -> Quantity:
        if (meaning := self.vocabulary.meaning(name)) is None:
            return Quantity(doubts=[note("not_in_the_data", quantity=str(name))])
        try:
            regime = self.fitted.regime(meaning.regime)
        except InputError as error:
            return Quantity(doubts=[note("error", message=str(error))])
        if meaning.addressee not in regime.fits.panel.addressees:
            return Quantity(doubts=[note("not_in_the_data", quantity=str(name))])
        decision = regime.decision(_other(regime, meaning))
        found = _k_info(regime, meaning) if meaning.word in K_INFO else self._slope(regime, meaning, parts)
        if self.allowed and (place := self.allowed.place_of(meaning)):
            estimates = self.allowed.estimates
            moved = estimates.in_parts(place, regime.fits.panel.parts(parts)) if parts else [estimates.of(place)]
            cases = zip(found.draws.items(), moved, strict=True)
            return Quantity({case: to.mean + to.sd * normal_scores(draws) for (case, draws), to in cases})
        doubts = [*decision.doubts.against_claims, *found.doubts]
        return replace(found, doubts=doubts, caveats=decision.doubts.caveats(meaning.word == "difference"))

    def _slope(self, regime: FittedRegime, meaning: Meaning, kind: Parts) -> Quantity:
        fits, who, parts = regime.fits, meaning.addressee, regime.fits.panel.parts(kind)
        response = Response(who, "content" if meaning.word == "slope" else "difference", per_seed=bool(kind))
        if obstacle := fits.obstacle(fits.data(response)):
            return Quantity(doubts=[obstacle])
        doubts = [note("needs_two_seeds")] if kind and len(parts) < 2 else []
        beside = [each for each in self.named if each.regime == meaning.regime]
        if self.of_attitudes or len(beside) > 1:
            others = [each.addressee for each in beside if each.addressee != "self"] or [fits.options.comparator]
            joint = regime.joint(others)
            slopes = joint.deciding_slopes() if self.of_attitudes else np.concatenate(joint.model.rated_slopes)
            own = slopes[:, joint.addressees.index(who)]
            by_seed = own if meaning.word == "slope" else slopes[:, 0] - own
            draws, converged = {name: by_seed[:, each].mean(axis=-1) for name, each in parts.items()}, joint.converged
        else:
            fit = fits.best(response)
            assert fit
            draws, converged = fit.in_parts(parts), fit.converged
        draws = {name: _resized(each, regime) for name, each in draws.items()}
        return Quantity(draws, doubts if converged else [*doubts, note("not_converged")])

    def difference(self, one: Name, other: Name) -> Name | None:
        own, theirs = self.vocabulary.meaning(one), self.vocabulary.meaning(other)
        if not (own and theirs and theirs.word == "slope" and own == Meaning("slope", theirs.regime)):
            return None
        wanted = theirs._replace(word="difference")
        return next((name for name, meaning in self.vocabulary.meanings.items() if meaning == wanted), None)

    def objections(self, claim: str) -> list[Notice]:
        decision = self.fitted.primary.decision()
        return verdicts.objections(claim, decision.supported, decision.doubts)

    def alternatives(self, names: Sequence[Name]) -> Iterator[Alternative]:
        """The measurement, and then the checks of structure, one contrast at a time."""
        meanings = self.named
        if meanings:
            yield Alternative(MEASUREMENT, replace(self, of_attitudes=True))
        for name in dict.fromkeys(each.regime for each in meanings):
            regime = self.fitted.regime(name)
            others = dict.fromkeys(x.addressee for x in meanings if x.regime == name and x.addressee != "self")
            compares = len({"self" if x.word == "difference" else x.addressee for x in meanings} | set(others)) > 1
            for other in others or regime.fits.panel.addressees[1:2]:
                if not (examiner := regime.decision(other).examiner):
                    continue
                found = corrected_estimates(regime.fits, other)
                asked = Asked.of(found.of("difference").mean >= 0, [found.of("self"), found.of("comparator")], compares)
                for rival, explanation in RIVALS.items():
                    examined = examiner.examined(rival)
                    allowed = [replace(self, allowed=_Allowed(name, other, each)) for each in examined.allowances]
                    yield from explanation.alternatives(rival, examined.status, allowed, asked)


def _other(regime: FittedRegime, meaning: Meaning) -> str:
    """The contrast whose gates and rivals bear on it."""
    return regime.fits.options.comparator if meaning.addressee == "self" else meaning.addressee


def _resized(draws: np.ndarray, regime: FittedRegime) -> np.ndarray:
    """Fits differ in their number of draws. Another regime's had the same random numbers, so its draws are shuffled."""
    kept = np.linspace(0, draws.size, regime.size, endpoint=False).astype(int)
    if not regime.is_primary:
        kept = np.random.default_rng(crc32(regime.fits.panel.blocks.regime.encode())).permutation(kept)
    return draws.ravel()[kept]


def _k_info(regime: FittedRegime, meaning: Meaning) -> Quantity:
    rows = [row for row in regime.k_info[meaning.word] if meaning.arm in (None, row.arm)]
    by_arm = {row.arm: row for row in rows if meaning.dose in (None, row.dose)}
    if not by_arm:
        return Quantity(doubts=[note("k_info_unknown", why=None)])
    if flawed := [row for row in by_arm.values() if row.value is None]:
        return Quantity(doubts=[note("k_info_unknown", why=flawed[0].note)])
    draws = {WHOLE if meaning.arm else arm: _k_draws(row, regime.size, meaning) for arm, row in by_arm.items()}
    return Quantity(draws, skewed=True)


def _k_draws(row: KInfo, size: int, meaning: Meaning) -> np.ndarray:
    """k_info has an interval, and no posterior. Its root is taken as normal, which gives just that interval."""
    root = np.sqrt(row.value or 0)
    random = np.random.default_rng(crc32(f"{meaning.word} {meaning.regime} {row.arm} {row.dose}".encode()))
    error = (np.sqrt(row.upper) - root) / ndtri(TAILS[1])
    return (root + error * normal_scores(random.random(size))).clip(min=0) ** 2
