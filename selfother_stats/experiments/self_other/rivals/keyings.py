"""Rivals that lie in the rating scale: drift that reaches one keying alone, and a floor or ceiling."""

import numpy as np

from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.panel import KEYED
from selfother_stats.experiments.self_other.rivals.rival import Allowance, Case, Examined

NEAR_AN_END = 1.0


def drift(case: Case) -> Examined:
    """Content cancels drift only where drift moves both keyings alike. So each keying must show the shift alone."""
    forward, reverse = ([case.panel.means[who, keying] for who in case.addressees] for keying in KEYED)
    return Examined(note("keyings_apart"), [Allowance(forward[0], forward[1]), Allowance(-reverse[0], -reverse[1])])


def floor(case: Case) -> Examined:
    panel, shares = case.panel, []
    for who in case.addressees:
        cells = np.stack([panel.means[who, keying] for keying in KEYED])
        from_middle = np.abs(cells[~np.isnan(cells)] - panel.scale.middle)
        shares.append(float(np.mean(from_middle >= panel.scale.span / 2 - NEAR_AN_END)))
    own, other = (panel.content(who, transformed=True) for who in case.addressees)
    return Examined(note("near_ends", own=shares[0], other=shares[1]), [Allowance(own, other)])
