"""Rival explanations of a pool's reading. What each study allowed for is pooled, and judged as in one study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from selfother_stats.core.claim import inside_rope
from selfother_stats.core.grammar import Name
from selfother_stats.core.notice import note
from selfother_stats.core.quantities import Alternative
from selfother_stats.experiments.self_other.rivals.rival import Asked, Explanation
from selfother_stats.experiments.self_other.rivals.rival_list import RIVALS
from selfother_stats.experiments.self_other.rules import ALIKE, Verdict
from selfother_stats.experiments.self_other.slope_results import LABEL_FOLLOWING, MEASUREMENT, Rival, RivalStatus
from selfother_stats.experiments.self_other.support import Estimates
from selfother_stats.pooling.pool_fits import PoolFits
from selfother_stats.pooling.pool_quantities import PoolQuantities
from selfother_stats.pooling.slope_members import SlopeMember

OPEN_SHARE = 0.25
"""A rival that each study settles for itself is open in the pool if it is open in this share of them."""


def pooled(fits: PoolFits) -> Estimates:
    """The pooled mean stands in for every replication."""
    return Estimates(fits.estimate, lambda quantity, _: [fits.estimate(quantity)], {}, least_parts=1)


def corrected_fits(members: Sequence[SlopeMember], fits: PoolFits) -> PoolFits:
    return replace(fits, studies=[member.corrected for member in members], done={})


def pool_rivals(members: Sequence[SlopeMember], fits: PoolFits, reading: Verdict) -> Iterator[Rival]:
    for name, explanation in RIVALS.items():
        if reading in explanation.explains:
            yield _rival(name, explanation, members, fits, reading)
    if older := [member.results for member in members if not member.results.corrected]:
        unsettled = sum(each.verdict in ("rival_open", "scale_dependent") for each in older)
        figure = note("in_studies", total=len(members), untested=len(older), unsettled=unsettled)
        is_open = unsettled >= OPEN_SHARE * len(members)
        yield Rival(name=MEASUREMENT, status="not_ruled_out" if is_open else "not_testable", figure=figure)
    if reading in ALIKE:
        new = fits.estimate("difference", "prediction")
        status: RivalStatus = "ruled_out" if inside_rope([new], fits.options.rope) else "not_ruled_out"
        yield Rival(name="unlike_studies", status=status, figure=note("new_study"), difference=new)


def _allowed(name: str, members: Sequence[SlopeMember], fits: PoolFits) -> list[PoolFits]:
    """A study that could not allow for the rival enters as it stands."""
    ways = [member.allowed(name) for member in members]
    allowed = []
    for at in range(max(map(len, ways))):
        studies = [own[at] if at < len(own) else member.corrected for own, member in zip(ways, members, strict=True)]
        allowed.append(replace(fits, studies=studies, done={}))
    return allowed


def _statuses(name: str, members: Sequence[SlopeMember]) -> list[RivalStatus | None]:
    return [found.status if (found := member.results.allowed.get(name)) else "not_testable" for member in members]


def alternatives(
    members: Sequence[SlopeMember], fits: PoolFits, quantities: PoolQuantities, subjects: set[Name]
) -> Iterator[Alternative]:
    """The pool's quantities, with the measurement allowed for in every study as in `fits`, and then each rival."""

    def under(others: PoolFits) -> PoolQuantities:
        return replace(quantities, subjects={key: replace(x, fits=others) for key, x in quantities.subjects.items()})

    yield Alternative(MEASUREMENT, under(fits))
    # A trend or a subgroup can rest on the studies in which self is ahead, however few they are.
    ahead = any(each["difference"].mean > 0 for each in fits.studies)
    compares = len(subjects) > 1 or any(each.word == "difference" for each in subjects)
    asked = Asked.of(ahead, [fits.estimate("self"), fits.estimate("comparator")], compares)
    for name, explanation in RIVALS.items():
        is_open = _statuses(name, members).count("not_ruled_out") >= OPEN_SHARE * len(members)
        allowed = list(map(under, _allowed(name, members, fits)))
        yield from explanation.alternatives(name, "not_ruled_out" if is_open else None, allowed, asked)


def _rival(
    name: str, explanation: Explanation, members: Sequence[SlopeMember], fits: PoolFits, reading: Verdict
) -> Rival:
    """A rival that some study could not allow for is never ruled out."""
    statuses, allowed = _statuses(name, members), list(map(pooled, _allowed(name, members, fits)))
    untested, unsettled = statuses.count("not_testable"), statuses.count("not_ruled_out")
    figure = note("in_studies", total=len(members), untested=untested, unsettled=unsettled)
    rival = explanation.judge(name, figure, allowed, reading, fits.options.rope)
    if unsettled >= OPEN_SHARE * len(members) or (unsettled and name == LABEL_FOLLOWING):
        return rival.model_copy(update={"status": "not_ruled_out"})
    return rival.model_copy(update={"status": "not_testable"}) if untested and rival.status == "ruled_out" else rival
