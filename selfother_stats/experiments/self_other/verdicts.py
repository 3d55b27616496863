"""From a reading to the verdict that may be published. Every doubt can only weaken it."""

from collections.abc import Sequence
from dataclasses import dataclass

from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other.rules import ALIKE, CLAIMS, SELF_SPECIFIC, SHIFTS, Verdict
from selfother_stats.experiments.self_other.slope_results import LABEL_FOLLOWING, Rival
from selfother_stats.experiments.self_other.support import Estimates, shortfall

AGREEING = {"prediction": (*ALIKE, "self_specific_small"), "disconfirmation": SELF_SPECIFIC}


@dataclass(frozen=True)
class Doubts:
    flaws: Sequence[Notice] = ()
    """Failed gates, and whatever else leaves the estimates meaningless."""
    shortfalls: Sequence[Notice] = ()
    """What the reading asserts, and the corrected estimates do not show."""
    rivals: Sequence[Rival] = ()
    ungated: Sequence[Notice] = ()

    def verdict(self, supported: Verdict) -> tuple[Verdict, list[Notice]]:
        """With the reasons why it says less than the estimates do."""
        if self.flaws:
            return "not_interpretable", list(self.flaws)
        if self.shortfalls:
            return "inconclusive", list(self.shortfalls)
        if self._open:
            return "rival_open", self._open
        return ("provisional", list(self.ungated)) if self.ungated else (supported, [])

    @property
    def _open(self) -> list[Notice]:
        # No usual design can rule out label-following, so it changes the verdict's words and not the verdict.
        names = [x.name for x in self.rivals if x.status == "not_ruled_out" and x.name != LABEL_FOLLOWING]
        return [note("rivals_open", rivals=names)] if names else []

    @property
    def against_claims(self) -> list[Notice]:
        """What leaves every claim about this contrast undecided."""
        return list(self.flaws) or self._open

    def caveats(self, of_difference: bool) -> list[Notice]:
        """A shortfall is about what the difference means, and not about its size."""
        return [*self.shortfalls, *self.ungated] if of_difference else list(self.ungated)


def shortfalls(reading: Verdict, supported: Verdict, estimates: Estimates, rope: float) -> list[Notice]:
    """Why a reading that asserts something is left with no verdict."""
    if supported in CLAIMS or reading not in CLAIMS:
        return []
    return list(filter(None, [shortfall(reading, estimates, rope)]))


def objections(claim: str, supported: Verdict, doubts: Doubts) -> list[Notice]:
    """Neither of the protocol's claims may say more than the verdict."""
    if claim not in AGREEING or supported in AGREEING[claim]:
        return []
    return [note("beyond_verdict"), *doubts.shortfalls]


def rival_labels(rivals: Sequence[Rival]) -> list[Notice]:
    untested = [each.name for each in rivals if each.status == "not_testable"]
    labels = [note("arm_contrast_only")] if LABEL_FOLLOWING in untested else []
    if others := [name for name in untested if name != LABEL_FOLLOWING]:
        labels.append(note("rivals_untested", rivals=others))
    return labels


def asserted(reading: Verdict, supported: Verdict | None) -> Verdict:
    """What a verdict's words affirm, or withhold."""
    return supported if supported in CLAIMS else reading


def followed(reading: Verdict, rivals: Sequence[Rival]) -> str:
    """What the ratings may be said to follow. Where they shift, that is the training, unless the data show more."""
    shown = any(each.name == LABEL_FOLLOWING and each.status == "ruled_out" for each in rivals)
    return "training" if reading in SHIFTS and not shown else "choices"
