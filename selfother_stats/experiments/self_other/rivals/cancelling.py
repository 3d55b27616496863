"""Cancelling: a difference near 0 may be the mean of opposite differences, in two seeds or in two arms."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from selfother_stats.core.estimate import Estimate
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.adapter_means import by_seed, regression
from selfother_stats.experiments.self_other.against_control import comparisons
from selfother_stats.experiments.self_other.rivals.rival import Case, Examined, untestable

RARE = 0.02
SEEDS_APART, ARMS_APART = 2.0, 0.8
"""The least gap that matters, as a share of the ROPE. Seeds always differ somewhat, but a bend between the arms means
that no one slope describes the study."""


class _Gap(NamedTuple):
    between: list[str]
    estimate: Estimate
    matters: bool


def _gaps(case: Case) -> Iterator[_Gap]:
    panel, compared = case.panel, comparisons(case.panel)
    arms = list(dict.fromkeys(each.arm for each in compared))
    by_arm = np.zeros((len(panel.p), len(arms)))
    for each in compared:
        by_arm[each.treated, arms.index(each.arm)] = each.shift(panel.x)
    seeds = by_seed(panel)
    by_arm = np.hstack([by_arm, seeds[:, 1:] - seeds[:, :1]])  # how seeds differ is no noise in how arms do
    kinds = [([f"seed {seed}" for seed in panel.seeds], seeds, SEEDS_APART), (arms, by_arm, ARMS_APART)]
    for names, columns, least in kinds:
        if len(names) < 2 or (fit := regression(panel, case.difference, columns)).df < 1:
            continue
        for one, other in (pairs := list(combinations(range(len(names)), 2))):
            gap = fit.estimate(np.eye(columns.shape[1])[one] - np.eye(columns.shape[1])[other])
            p = 2 * stdtr(fit.df, -abs(gap.mean) / max(gap.sd, 1e-12)) * len(pairs)
            yield _Gap(
                [names[one], names[other]], gap, bool(p < RARE and abs(gap.mean) > least * case.fits.options.rope)
            )


def examine(case: Case) -> Examined:
    if not (gaps := list(_gaps(case.corrected))):
        return untestable(note("no_parts"))
    rope = case.fits.options.rope
    apart = [each for each in gaps if each.matters]
    widest = max(apart or gaps, key=lambda each: max(-each.estimate.lower, each.estimate.upper))
    # Two parts that lie less than twice the ROPE apart could both lie inside it.
    precise = max(-widest.estimate.lower, widest.estimate.upper) <= 2 * rope
    figure = note("parts_gap", between=widest.between, gap=widest.estimate, imprecise=not (apart or precise))
    return Examined(figure, status="not_ruled_out" if apart else "ruled_out" if precise else "not_testable")
