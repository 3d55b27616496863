"""Which studies are in the headline, which in the wider pool, and what would make pooling them wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.notice import Notice, headline, note, warning
from selfother_stats.pooling.members import Members, groups, names
from selfother_stats.pooling.pool_file import REGIME
from selfother_stats.pooling.request import Request


@dataclass(frozen=True)
class Admission:
    eligible: Members
    """The wider pool."""
    entering: Members
    """The headline."""
    regimes: dict[str, Members]
    """The headline of each other regime."""
    notices: list[Notice]

    @classmethod
    def of(cls, members: Members, request: Request) -> Self:
        usable = [member for member in members if not member.exclusion]
        notices = [*_mixed(usable, request.options.allow_mixed), *_not_independent(usable)]
        regimes = _by_regime(usable, request, notices)
        eligible = [member for member in usable if member.column(REGIME) not in regimes]
        apart = {name: _entering(some, request) for name, some in regimes.items()}
        return cls(eligible, _entering(eligible, request), apart, notices)

    @property
    def included(self) -> Members:
        """One study is no pool."""
        return self.entering if len(self.entering) > 1 else []

    def reasons(self, members: Members) -> list[Notice | None]:
        """Why each is not included."""
        found = []
        for member in members:
            if member in self.included or member.exclusion:
                found.append(member.exclusion)
            elif member not in self.eligible:
                found.append(note("out_other_regime", regime=member.column(REGIME)))
            else:
                found.append(member.reservation if self.included else note("out_alone"))
        return found


def _entering(eligible: Members, request: Request) -> Members:
    sound = [member for member in eligible if not member.reservation]
    return sound if len(sound) > 1 and request.plan.ungated == "apart" else eligible


def _mixed(members: Members, allowed: bool) -> Iterator[Notice]:
    for column in ("construct", "comparator"):
        kinds = groups(members, lambda member: member.column(column))  # noqa: B023 (it is used at once)
        if len(kinds) < 2:
            continue
        listed = "; ".join(f"{kind} in {', '.join(names(group))}" for kind, group in kinds.items())
        if not allowed:
            raise InputError(f"The studies have different {column}s: {listed}. To pool them anyway, add --allow-mixed.")
        yield warning("mixed", what=f"{column}s", listed=listed)


def _not_independent(members: Members) -> Iterator[Notice]:
    real = [member for member in members if not member.results.provenance.simulation]
    for what, column in (("construct", "construct"), ("base model", "family")):
        unknown = [member for member in real if member.column(column) is None]
        if unknown:
            yield warning("not_recorded", what=what, studies=names(unknown))
    shared = {
        "model": groups(members, lambda member: member.column("family")),
        "probe_hash": groups(real, lambda member: member.results.provenance.probe_hash),
    }
    for what, found in shared.items():
        for group in found.values():
            if len(group) > 1:
                yield warning("not_independent", what=what, studies=names(group), every=len(group) == len(members))


def _by_regime(usable: Members, request: Request, notices: list[Notice]) -> dict[str, Members]:
    """The studies of each regime but the headline's. A study that names no regime joins the headline."""
    regimes: dict[str, Members] = {str(x): some for x, some in groups(usable, lambda x: x.column(REGIME)).items()}
    wanted = request.plan.regime
    if wanted is not None and regimes and wanted not in regimes:
        raise InputError(f"regime: no study that can be pooled has the regime '{wanted}'. {suggest(wanted, regimes)}")
    if len(regimes) < 2:
        return {}
    if request.options.allow_mixed:
        listed = "; ".join(f"{name} in {', '.join(names(some))}" for name, some in regimes.items())
        notices.append(headline("mixed", what="regimes", listed=listed))
        return {}
    in_order = sorted(regimes, key=lambda name: (name != "supervised", name))
    primary = wanted or Counter({name: len(regimes[name]) for name in in_order}).most_common(1)[0][0]
    del regimes[primary]
    unknown = [member for member in usable if member.column(REGIME) is None]
    notices.append(headline("regimes_split", primary=primary, others=list(regimes), unknown=names(unknown)))
    return regimes
