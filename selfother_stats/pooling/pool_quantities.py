"""The draws that a claim about a pool is judged on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from selfother_stats.core.errors import InputError
from selfother_stats.core.grammar import Name, Parts
from selfother_stats.core.joint_draws import coupled, in_order_of, ranks
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.quantities import WHOLE, Alternative, Quantities, Quantity
from selfother_stats.pooling.members import Members, names
from selfother_stats.pooling.moderation import Moderation
from selfother_stats.pooling.pool_file import REGIME, Moderator, PoolFile
from selfother_stats.pooling.pool_fits import SIZE_OF_DRAWS, PoolFits
from selfother_stats.pooling.pool_names import Asked, columns_of, meaning

VARIABLES = {"mean": "mu", "tau": "tau", "new_study": "prediction"}


@dataclass(frozen=True)
class Subject:
    """One thing that is pooled."""

    members: Members
    fits: PoolFits
    quantity: str
    doubts: Sequence[Notice] = ()
    """About anything that is said of it."""
    doubts_of_mean: Sequence[Notice] = ()
    """About its mean over all studies, and not about how it varies."""
    caveats: Sequence[Notice] = ()
    is_root: bool = False
    """Whether claims are about its square."""
    _moderations: dict[str, Moderation] = field(default_factory=dict, init=False)

    def moderated(self, moderator: Moderator) -> Moderation:
        having = self.having
        found = Moderation(moderator, [self.members[at] for at in having], self.fits.only(having), self.quantity)
        return self._moderations.setdefault(moderator.column, found)

    @property
    def having(self) -> list[int]:
        """The positions of the studies that estimate it."""
        return [at for at, each in enumerate(self.fits.studies) if self.quantity in each]

    @property
    def count(self) -> int:
        return len(self.having)


class Contrast(NamedTuple):
    """Self against one other addressee."""

    difference: Name
    own: Name
    other: Name


def _none(quantities: "PoolQuantities", subjects: set[Name]) -> Iterable[Alternative]:
    return ()


@dataclass(frozen=True)
class PoolQuantities(Quantities):
    subjects: Mapping[Name, Subject]
    plan: PoolFile
    regimes: Mapping[str, "PoolQuantities"] = field(default_factory=dict)
    """The pools of the regimes that are kept apart."""
    rivals: Callable[["PoolQuantities", set[Name]], Iterable[Alternative]] = _none
    against: Callable[[str], list[Notice]] | None = None
    contrasts: Sequence[Contrast] = ()
    by_case: Mapping[Name, Mapping[str, Name]] = field(default_factory=dict)
    """Names that stand for several subjects, in each of which a claim must hold."""

    def objections(self, claim: str) -> list[Notice]:
        return self.against(claim) if self.against else []

    def model(self) -> Any:
        subject = next(iter(self.subjects.values()), None)
        if subject is None or len(subject.members) < 2:
            raise InputError("Fewer than two studies were pooled, so there is no pooling model.")
        return subject.fits.model(subject.quantity, names(subject.members))

    def _asked(self, name: Name) -> Asked | None:
        return meaning(name, list(self.subjects), columns_of(self.plan))

    def get(self, name: Name, parts: Parts) -> Quantity:
        if name in self.by_case:
            cases = {case: self.get(each, parts) for case, each in self.by_case[name].items()}
            if lacking := [each for each in cases.values() if not each.draws]:
                return lacking[0]
            return replace(next(iter(cases.values())), draws={case: x.draws[WHOLE] for case, x in cases.items()})
        asked = self._asked(name)
        if asked is None or parts:
            return Quantity(doubts=[note("not_in_the_data", quantity=str(name))])
        if asked.column == REGIME and asked.value and asked.value in self.regimes:
            found = self.regimes[asked.value]._get(asked._replace(column=None, value=None), name)
            order = np.random.default_rng(crc32(asked.value.encode())).permutation(SIZE_OF_DRAWS)  # even on equal data
            return replace(found, draws={case: draws[order] for case, draws in found.draws.items()})
        known = sorted({*self.regimes, *filter(None, self._regimes_within)})
        if asked.column == REGIME and asked.value not in known:
            return Quantity(doubts=[note("no_such_group", quantity=str(name), groups=known)])
        if asked.column == REGIME and self._regimes_within - {None} == {asked.value}:
            asked = asked._replace(column=None, value=None)
        return self._get(asked, name)

    @property
    def _regimes_within(self) -> set[str | None]:
        return {member.column(REGIME) for subject in self.subjects.values() for member in subject.members}

    def _get(self, asked: Asked, name: Name) -> Quantity:
        subject = self.subjects[asked.subject]
        if subject.count < 2:
            return Quantity(doubts=subject.doubts or [note("too_few_for_claim", count=subject.count)])
        caveats, fits = list(subject.caveats), subject.fits
        if asked.column is None:
            draws = self._joint(asked.subject) if asked.what == "mean" else None
            draws = fits.draws(subject.quantity, VARIABLES[asked.what]) if draws is None else draws
        else:
            stated = {each.column: each for each in self.plan.moderators}
            moderation = subject.moderated(stated.get(asked.column) or Moderator(column=asked.column))
            if moderation.obstacle:
                return Quantity(doubts=[moderation.obstacle])
            if moderation.scale == "groups" and asked.value not in moderation.groups:
                return Quantity(doubts=[note("no_such_group", quantity=str(name), groups=moderation.groups)])
            draws, fits = _moderated(moderation, asked), moderation.fits
            if asked.value is not None and moderation.is_outside(asked.value):
                caveats.append(note("extrapolated", value=asked.value))
        doubts = [*subject.doubts, *(subject.doubts_of_mean if asked.what == "mean" and not asked.column else ())]
        doubts += [] if fits.converged else [note("not_converged")]
        if subject.count < len(subject.members):
            caveats.append(note("in_some_studies", count=subject.count, total=len(subject.members)))
        if subject.is_root and asked.what in ("tau", "trend"):
            return Quantity(doubts=[note("not_in_the_data", quantity=str(name))])
        draws = draws.clip(min=0) ** 2 if subject.is_root else draws
        return Quantity({WHOLE: in_order_of(draws, _thinned(draws))}, doubts, caveats, skewed=subject.is_root)

    def _joint(self, name: Name) -> np.ndarray | None:
        """A pooled slope or difference, in step with the others. Two contrasts are in step through self's slope."""
        usable = [each for each in self.contrasts if all(self.subjects[x].count > 1 for x in each)]
        contrast = next((each for each in usable if name in each), None)
        if contrast is None:
            return None
        draws, guide = self._coupled(contrast), self._coupled(usable[0])[contrast.own]
        return draws[name][np.argsort(draws[contrast.own], kind="stable")[ranks(guide)]]

    def _coupled(self, contrast: Contrast) -> dict[Name, np.ndarray]:
        gap, own, other = (self.subjects[x].fits.draws(self.subjects[x].quantity) for x in contrast)
        random = np.random.default_rng([self.plan.seed, crc32(self.subjects[contrast.other].quantity.encode())])
        return dict(zip(contrast, [_thinned(gap), *coupled(own, other, _thinned(gap), random)], strict=True))

    def difference(self, one: Name, other: Name) -> Name | None:
        return next((each.difference for each in self.contrasts if (each.own, each.other) == (one, other)), None)

    def alternatives(self, names: Sequence[Name]) -> Iterable[Alternative]:
        """In one regime's pool at a time."""
        asked = [each for name in names if (each := self._asked(name))]
        asked = [each for each in asked if not self.subjects[each.subject].is_root]
        subjects = {each.subject for each in asked}
        apart = {each.value for each in asked if each.column == REGIME} & set(self.regimes)
        for regime in sorted(map(str, apart)):
            for way in self.regimes[regime].rivals(self.regimes[regime], subjects):
                regimes: Any = {**self.regimes, regime: way.quantities}
                yield replace(way, quantities=way.quantities and replace(self, regimes=regimes))
        if any(each.column != REGIME or each.value not in apart for each in asked):
            yield from self.rivals(self, subjects)


def _thinned(draws: np.ndarray) -> np.ndarray:
    """A retried fit has more draws than the others."""
    return draws.ravel()[:: draws.size // SIZE_OF_DRAWS]


def _moderated(moderation: Moderation, asked: Asked) -> np.ndarray:
    if asked.value is None:
        return moderation.slope()
    row = moderation.row(asked.value)
    return moderation.mean_at(row) if asked.what == "mean" else moderation.new_study_at(row)
