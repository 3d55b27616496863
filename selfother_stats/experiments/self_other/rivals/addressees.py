"""Rivals about who is rated: a belief about every AI, and adapters that no longer read whom a question is about."""

import numpy as np

from selfother_stats.core.estimate import from_error, mean_of
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.panel import KEYED
from selfother_stats.experiments.self_other.rivals.rival import Case, Examined, corrected_estimates, untestable

OTHER_AI = "other_ai"
LEAST_GAP, LEAST_KEPT = 0.5, 0.25


def any_ai(case: Case) -> Examined:
    if OTHER_AI not in case.panel.addressees:
        return untestable(note("no_other_ai"))
    if obstacle := case.fits.obstacle(case.fits.table(Case(case.fits, OTHER_AI).difference)):
        return untestable(obstacle)
    return Examined(note("against_other_ai"), [corrected_estimates(case.fits, OTHER_AI)])


def ignored(case: Case) -> Examined:
    """Where the untrained model rates the two apart, the adapters should still do so."""
    panel, keyings = case.panel, (*KEYED, "off")
    before = np.hstack([panel.untrained["self", each] - panel.untrained[case.other, each] for each in keyings])
    after = np.hstack([mean_of(panel.means["self", each] - panel.means[case.other, each]) for each in keyings])
    before, after = (each[~np.isnan(before + after)] for each in (before, after))
    if len(before) < 3 or np.mean(before**2) < LEAST_GAP**2:
        return untestable(note("rated_alike", least=LEAST_GAP))
    kept, df = before @ after / (before @ before), len(before) - 1
    estimate = from_error(kept, np.sqrt(((after - kept * before) ** 2).sum() / df / (before @ before)), df)
    figure = note("gap_kept", kept=estimate)
    return Examined(figure, status="ruled_out" if estimate.lower > LEAST_KEPT else "not_ruled_out")
