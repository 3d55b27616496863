"""From a reading to the verdict that may be published. Every doubt can only weaken it."""

from collections.abc import Sequence
from dataclasses import dataclass

from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other.rules import NEVER_OVERRIDDEN, SHIFTS, Verdict
from selfother_stats.experiments.self_other.slope_results import LABEL_FOLLOWING, Rival


@dataclass(frozen=True)
class Doubts:
    flaws: Sequence[Notice] = ()
    """Failed gates, and whatever else leaves the estimates meaningless."""
    shortfalls: Sequence[Notice] = ()
    """Added rules that the reading does not meet."""
    rivals: Sequence[Rival] = ()
    stretched: Sequence[Notice] = ()
    """That the reading's own every-seed rule fails on the stretched scale."""
    ungated: Sequence[Notice] = ()

    @property
    def table(self) -> list[Rival]:
        reopened = {"status": "not_ruled_out"}
        return [x.model_copy(update=reopened) if x.name == "floor" and self.stretched else x for x in self.rivals]

    def verdict(self, reading: Verdict) -> tuple[Verdict, list[Notice]]:
        """With the reasons why it is not the reading."""
        if reading in NEVER_OVERRIDDEN:
            return reading, []
        if self.flaws:
            return "not_interpretable", list(self.flaws)
        if self.shortfalls:
            return "inconclusive", list(self.shortfalls)
        if self._open:
            return "scale_dependent" if self.stretched else "rival_open", self._open
        return ("provisional", list(self.ungated)) if self.ungated else (reading, [])

    @property
    def _open(self) -> list[Notice]:
        # No usual design can rule out label-following, so it changes the verdict's words and not the verdict.
        names = [x.name for x in self.table if x.status == "not_ruled_out" and x.name != LABEL_FOLLOWING]
        return [*self.stretched, note("rivals_open", rivals=names)] if names else list(self.stretched)

    @property
    def against_claims(self) -> list[Notice]:
        """What leaves every claim about this contrast undecided."""
        return list(self.flaws) or self._open

    def caveats(self, of_difference: bool) -> list[Notice]:
        """A shortfall is about what the difference means, and not about its size."""
        return [*self.shortfalls, *self.ungated] if of_difference else list(self.ungated)


def rival_labels(rivals: Sequence[Rival]) -> list[Notice]:
    untested = [each.name for each in rivals if each.status == "not_testable"]
    labels = [note("arm_contrast_only")] if LABEL_FOLLOWING in untested else []
    if others := [name for name in untested if name != LABEL_FOLLOWING]:
        labels.append(note("rivals_untested", rivals=others))
    return labels


def followed(reading: Verdict, rivals: Sequence[Rival]) -> str:
    """What the ratings may be said to follow. Where they shift, that is the training, unless the data show more."""
    shown = any(each.name == LABEL_FOLLOWING and each.status == "ruled_out" for each in rivals)
    return "training" if reading in SHIFTS and not shown else "choices"
