"""Drift: ratings that move whatever the question asks, in one keying more than in the other."""

from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.panel import KEYED
from selfother_stats.experiments.self_other.rivals.rival import Case, Examined, table_estimates, untestable


def drift(case: Case) -> Examined:
    """Content cancels drift only where drift moves both keyings alike. So each keying must show the shift alone."""
    fits, allowed = case.corrected.fits, []
    for keying, sign in zip(KEYED, (1, -1), strict=True):
        own, other = (sign * fits.panel.means[who, keying] for who in case.addressees)
        if obstacle := fits.obstacle(fits.table(own - other)):
            return untestable(obstacle)
        allowed.append(table_estimates(fits, own, other))
    return Examined(note("keyings_apart"), allowed)
