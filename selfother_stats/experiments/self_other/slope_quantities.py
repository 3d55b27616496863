"""The draws that a claim about a fine-tuning study is judged on, with what the gates and rivals say of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.special import ndtri

from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import TAILS
from selfother_stats.core.grammar import Name
from selfother_stats.core.joint_draws import normal_scores
from selfother_stats.core.notice import note
from selfother_stats.core.quantities import WHOLE, Alternative, Quantities, Quantity
from selfother_stats.experiments.self_other import support
from selfother_stats.experiments.self_other.fits import Response
from selfother_stats.experiments.self_other.fitted import Fitted, FittedRegime
from selfother_stats.experiments.self_other.rivals.rival import Asked
from selfother_stats.experiments.self_other.rivals.rival_list import RIVALS, examined_for
from selfother_stats.experiments.self_other.slope_results import KInfo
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
    allowed: _Allowed | None = None

    @classmethod
    def of(cls, fitted: Fitted) -> "SlopeQuantities":
        return cls(fitted, Vocabulary.of_trials(fitted.trials, fitted.study.analysis))

    def get(self, name: Name, every_seed: bool) -> Quantity:
        if (meaning := self.vocabulary.meaning(name)) is None:
            return Quantity(doubts=[note("not_in_the_data", quantity=str(name))])
        try:
            regime = self.fitted.regime(meaning.regime)
        except InputError as error:
            return Quantity(doubts=[note("error", message=str(error))])
        if meaning.addressee not in regime.fits.panel.addressees:
            return Quantity(doubts=[note("not_in_the_data", quantity=str(name))])
        found = _k_info(regime, meaning) if meaning.word in K_INFO else _slope(regime, meaning, every_seed)
        if self.allowed and (place := self.allowed.place_of(meaning)):
            estimates = self.allowed.estimates
            moved = estimates.per_seed(place) if every_seed else [estimates.of(place)]
            cases = zip(found.draws.items(), moved, strict=True)
            return Quantity({case: to.mean + to.sd * normal_scores(draws) for (case, draws), to in cases})
        decision = regime.decision(_other(regime, meaning))
        doubts = [*decision.doubts.against_claims, *found.doubts]
        return replace(found, doubts=doubts, caveats=decision.doubts.caveats(meaning.word == "difference"))

    def difference(self, one: Name, other: Name) -> Name | None:
        own, theirs = self.vocabulary.meaning(one), self.vocabulary.meaning(other)
        if not (own and theirs and theirs.word == "slope" and own == Meaning("slope", theirs.regime)):
            return None
        wanted = theirs._replace(word="difference")
        return next((name for name, meaning in self.vocabulary.meanings.items() if meaning == wanted), None)

    def alternatives(self, names: Sequence[Name]) -> Iterator[Alternative]:
        """One contrast at a time."""
        meanings = [each for name in names if (each := self.vocabulary.meaning(name)) and each.word not in K_INFO]
        for name in dict.fromkeys(each.regime for each in meanings):
            fits = self.fitted.regime(name).fits
            others = dict.fromkeys(x.addressee for x in meanings if x.regime == name and x.addressee != "self")
            compares = len({"self" if x.word == "difference" else x.addressee for x in meanings} | set(others)) > 1
            for other in others or fits.panel.addressees[1:2]:
                slopes = [fit.headline for who in ("self", other) if (fit := fits.best(Response(who, "content")))]
                asked = Asked.of(slopes[0].mean >= slopes[-1].mean, slopes, compares)
                for rival, (status, ways) in examined_for(fits, other).items():
                    allowed = [replace(self, allowed=_Allowed(name, other, each)) for each in ways]
                    yield from RIVALS[rival].alternatives(rival, status, allowed, asked)


def _other(regime: FittedRegime, meaning: Meaning) -> str:
    """The contrast whose gates and rivals bear on it."""
    return regime.fits.options.comparator if meaning.addressee == "self" else meaning.addressee


def _slope(regime: FittedRegime, meaning: Meaning, every_seed: bool) -> Quantity:
    fits, who = regime.fits, meaning.addressee
    response = Response(who, "content" if meaning.word == "slope" else "difference", per_seed=every_seed)
    if obstacle := fits.obstacle(fits.data(response)):
        return Quantity(doubts=[obstacle])
    joints = regime.joint(every_seed)
    doubts = [note("needs_two_seeds")] if every_seed and len(joints) < 2 else []
    if (fit := fits.best(response)) and not fit.converged:
        doubts.append(note("not_converged"))
    draws = {case: (each.slopes if meaning.word == "slope" else each.differences)[who] for case, each in joints.items()}
    return Quantity(draws, doubts)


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
