"""Every rival explanation, and how each fares against one contrast."""

from functools import cache

import numpy as np

from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other.fits import Fits
from selfother_stats.experiments.self_other.rivals import (
    addressees,
    cancelling,
    gain,
    keyings,
    labels,
    off_construct,
    one_adapter,
    refusals,
)
from selfother_stats.experiments.self_other.rivals.rival import Allowance, Case, Examined, Explanation, untestable
from selfother_stats.experiments.self_other.rules import ALIKE, SELF_SPECIFIC, SHIFTS, Verdict
from selfother_stats.experiments.self_other.slope_results import Allowed, Rival, RivalStatus
from selfother_stats.experiments.self_other.support import QUANTITIES, Estimates, Quantity

RIVALS = {
    "drift": Explanation(keyings.drift, SHIFTS, signs_only=True),
    "gain": Explanation(gain.unequal),
    "floor": Explanation(keyings.floor),
    "flattening": Explanation(off_construct.flattening),
    "refusals": Explanation(refusals.examine),
    "one_adapter": Explanation(one_adapter.examine),
    "label_following": Explanation(labels.examine, SHIFTS),
    "flattery": Explanation(off_construct.flattery, SHIFTS, signs_only=True),
    "any_ai": Explanation(addressees.any_ai, SELF_SPECIFIC, of_contrast=True),
    "addressee_ignored": Explanation(addressees.ignored, ("concept",), of_contrast=True),
    "cancelling": Explanation(cancelling.examine, ALIKE, of_contrast=True),
    "unresponsive": Explanation(gain.unresponsive, ("no_report_shift",)),
}


def rivals_of(fits: Fits, other: str, reading: Verdict) -> list[Rival]:
    """Those that could produce this reading."""
    case, found = Case(fits.quick, other), []
    for name, explanation in RIVALS.items():
        if reading not in explanation.explains:
            continue
        examined = _examined(explanation, case)
        if examined.status:
            found.append(Rival(name=name, status=examined.status, figure=examined.figure))
        else:
            allowed = [estimates(case.fits, each) for each in examined.allowances]
            found.append(explanation.judge(name, examined.figure, allowed, reading, fits.options.rope))
    return found


def examined_for(fits: Fits, other: str) -> dict[str, tuple[RivalStatus | None, list[Estimates]]]:
    """Every rival, whatever the reading: its status where no refit is needed, and each way of allowing for it."""
    case, found = Case(fits.quick, other), {}
    for name, explanation in RIVALS.items():
        examined = _examined(explanation, case)
        found[name] = examined.status, [estimates(case.fits, each) for each in examined.allowances]
    return found


def allowed_for(fits: Fits, other: str) -> dict[str, Allowed]:
    """What a pool needs of every rival, since its reading need not be this study's."""
    return {
        name: Allowed(status=status, estimates=[{x: each.of(x) for x in QUANTITIES} for each in ways])
        for name, (status, ways) in examined_for(fits, other).items()
    }


def _examined(explanation: Explanation, case: Case) -> Examined:
    examined = explanation.examine(case)
    for each in examined.allowances:
        if obstacle := case.fits.obstacle(case.fits.table(each.own - each.other)):
            return untestable(obstacle)
    return examined


def estimates(fits: Fits, allowance: Allowance) -> Estimates:
    tables = {"difference": allowance.own - allowance.other, "self": allowance.own, "comparator": allowance.other}

    def with_error(difference: Estimate) -> Estimate:
        if not allowance.error:
            return difference
        # Were the slopes equal, a wrong factor would part them by this much.
        error = allowance.error * min(abs(of("self").mean), abs(of("comparator").mean))
        return difference.widened(float(np.hypot(difference.sd, error) / difference.sd))

    @cache
    def of(quantity: Quantity) -> Estimate:
        found = fits.of_table(tables[quantity]).headline
        return with_error(found) if quantity == "difference" else found

    def per_seed(quantity: Quantity) -> list[Estimate]:
        found = fits.of_table(tables[quantity], per_seed=True).seeds
        return list(map(with_error, found)) if quantity == "difference" else found

    return Estimates(of, per_seed)
