"""The checks of structure: every rival explanation that the measurement model does not carry."""

from dataclasses import dataclass, field

from selfother_stats.experiments.self_other.rivals import (
    addressees,
    cancelling,
    keyings,
    labels,
    one_adapter,
    unresponsive,
)
from selfother_stats.experiments.self_other.rivals.rival import Case, Examined, Explanation
from selfother_stats.experiments.self_other.rules import ALIKE, SELF_SPECIFIC, SHIFTS, Verdict
from selfother_stats.experiments.self_other.slope_results import Allowed, Rival
from selfother_stats.experiments.self_other.support import QUANTITIES

RIVALS = {
    "drift": Explanation(keyings.drift, SHIFTS, signs_only=True),
    "one_adapter": Explanation(one_adapter.examine),
    "label_following": Explanation(labels.examine, SHIFTS),
    "any_ai": Explanation(addressees.any_ai, SELF_SPECIFIC, of_contrast=True),
    "addressee_ignored": Explanation(addressees.ignored, ("concept",), of_contrast=True),
    "cancelling": Explanation(cancelling.examine, ALIKE, of_contrast=True),
    "unresponsive": Explanation(unresponsive.examine, ("no_report_shift",)),
}


@dataclass(frozen=True)
class Rivals:
    """Those of one contrast, each examined once."""

    case: Case
    _examined: dict[str, Examined] = field(default_factory=dict)

    def examined(self, name: str) -> Examined:
        if name not in self._examined:
            self._examined[name] = RIVALS[name].examine(self.case)
        return self._examined[name]

    def of(self, verdict: Verdict) -> list[Rival]:
        """Those that could produce it."""
        found, rope = [], self.case.fits.options.rope
        for name, explanation in RIVALS.items():
            if verdict not in explanation.explains:
                continue
            examined = self.examined(name)
            if examined.status:
                found.append(Rival(name=name, status=examined.status, figure=examined.figure))
            else:
                found.append(explanation.judge(name, examined.figure, examined.allowances, verdict, rope))
        return found

    def allowed(self) -> dict[str, Allowed]:
        """What a pool needs of every rival, since its verdict need not be this study's."""
        found = {}
        for name in RIVALS:
            examined = self.examined(name)
            estimates = [{str(quantity): each.of(quantity) for quantity in QUANTITIES} for each in examined.allowances]
            found[name] = Allowed(status=examined.status, estimates=estimates)
        return found
