"""Rival explanations of a pool's reading. What each study allowed for is pooled, and judged as in one study."""

from collections.abc import Iterator
from dataclasses import replace

from selfother_stats.core.claim import inside_rope
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.rivals.rival import Explanation
from selfother_stats.experiments.self_other.rivals.rival_list import RIVALS
from selfother_stats.experiments.self_other.rules import ALIKE, Verdict
from selfother_stats.experiments.self_other.slope_results import LABEL_FOLLOWING, Rival, RivalStatus
from selfother_stats.experiments.self_other.support import Estimates
from selfother_stats.pooling.pool_fits import PoolFits
from selfother_stats.pooling.slope_members import SlopeMember

OPEN_SHARE = 0.25
"""A rival that each study settles for itself is open in the pool if it is open in this share of them."""


def pooled(fits: PoolFits) -> Estimates:
    """The pooled mean stands in for every seed."""
    return Estimates(fits.estimate, lambda: [fits.estimate("difference")])


def pool_rivals(members: list[SlopeMember], fits: PoolFits, reading: Verdict) -> Iterator[Rival]:
    for name, explanation in RIVALS.items():
        if reading in explanation.explains:
            yield _rival(name, explanation, members, fits, reading)
    if reading in ALIKE:
        new = fits.estimate("difference", "prediction")
        status: RivalStatus = "ruled_out" if inside_rope([new], fits.options.rope) else "not_ruled_out"
        yield Rival(name="unlike_studies", status=status, figure=note("new_study"), difference=new)


def _rival(name: str, explanation: Explanation, members: list[SlopeMember], fits: PoolFits, reading: Verdict) -> Rival:
    """A study that could not allow for the rival enters as it stands, and the rival is then never ruled out."""
    found = [member.results.allowed.get(name) for member in members]
    statuses = [each.status if each else "not_testable" for each in found]
    untested, unsettled = statuses.count("not_testable"), statuses.count("not_ruled_out")
    ways = [each.estimates if each else [] for each in found]
    allowed = []
    for at in range(max(map(len, ways))):
        studies = [own[at] if at < len(own) else member.estimates for own, member in zip(ways, members, strict=True)]
        allowed.append(pooled(replace(fits, studies=studies, integrated=True, done={})))
    figure = note("in_studies", total=len(members), untested=untested, unsettled=unsettled)
    rival = explanation.judge(name, figure, allowed, reading, fits.options.rope)
    if unsettled >= OPEN_SHARE * len(members) or (unsettled and name == LABEL_FOLLOWING):
        return rival.model_copy(update={"status": "not_ruled_out"})
    return rival.model_copy(update={"status": "not_testable"}) if untested and rival.status == "ruled_out" else rival
