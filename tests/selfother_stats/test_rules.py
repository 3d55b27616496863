import numpy as np
import pytest

from selfother_stats.core.estimate import Estimate
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other import rules, support
from selfother_stats.experiments.self_other.slope_results import Rival
from selfother_stats.experiments.self_other.verdicts import Doubts


def between(lower, upper):
    return Estimate(mean=(lower + upper) / 2, sd=(upper - lower) / 4, lower=lower, upper=upper)


UP, FLAT, DOWN, WIDE = between(0.05, 0.2), between(-0.1, 0.1), between(-0.6, -0.3), between(0.1, 0.7)


@pytest.mark.parametrize(
    ("difference", "per_seed", "slopes", "reading"),
    [
        (UP, [UP, UP], [UP, UP], "self_specific_small"),
        (WIDE, [UP, WIDE], None, "self_specific"),
        (WIDE, [WIDE, FLAT], None, "inconclusive"),
        (WIDE, [WIDE, between(0.0, 0.7)], None, "inconclusive"),
        (WIDE, [WIDE], None, "inconclusive"),
        (FLAT, [FLAT, UP], [UP, WIDE], "concept"),
        (between(-0.25, 0.25), [FLAT], [UP, UP], "concept"),
        (FLAT, [FLAT, FLAT], [FLAT, FLAT], "no_report_shift"),
        (FLAT, [FLAT, FLAT], [UP, FLAT], "inconclusive"),
        (FLAT, [FLAT, FLAT], [DOWN, DOWN], "inconclusive"),
        (DOWN, [DOWN, DOWN], None, "other_moves_more"),
        (DOWN, [DOWN], None, "inconclusive"),
    ],
)
def test_the_first_reading_that_applies(difference, per_seed, slopes, reading):
    assert rules.reading(rules.Evidence(difference, dict(enumerate(per_seed)), 0.25), lambda: slopes) == reading


def test_no_shift_is_judged_by_equivalence_alone():
    evidence, tiny = rules.Evidence(FLAT, {"0": FLAT, "1": FLAT}, 0.25), between(0.01, 0.03)
    assert rules.reading(evidence, lambda: [tiny, tiny]) == "no_report_shift"
    assert rules.reading(evidence, lambda: [between(-0.2, 0.2), tiny]) == "inconclusive"


def test_where_the_halves_are_the_replications_one_weak_seed_does_not_decide():
    seeds = dict(enumerate([WIDE, WIDE, WIDE, FLAT]))
    by_halves = rules.Evidence(WIDE, seeds, 0.25, {"first": WIDE, "second": UP})
    assert (by_halves.rules.positive_in_every_seed, by_halves.rules.positive_in_each_half) == (False, True)
    assert rules.reading(by_halves, lambda: [WIDE, UP]) == "self_specific"
    assert rules.reading(rules.Evidence(WIDE, seeds, 0.25), lambda: [WIDE, UP]) == "inconclusive"
    assert rules.reading(rules.Evidence(WIDE, seeds, 0.25, {"first": WIDE}), lambda: [WIDE, UP]) == "inconclusive"


def precisely(own, other, sd=0.01):
    slopes = np.random.default_rng(0).normal([[own], [other]], sd, (2000, 2, 2))
    return support.Estimates.of_slopes(slopes, {"first": [0], "second": [1]})


@pytest.mark.parametrize(
    ("own", "other", "verdict"),
    [
        (0.7, 0.1, "self_specific"),
        (0.55, 0.4, "self_specific_small"),
        (0.45, 0.4, "concept"),
        (0.08, 0.02, "no_report_shift"),
        (0.1, 0.5, "other_moves_more"),
        (0.0, -0.4, "inconclusive"),
        (-0.4, -0.4, "inconclusive"),
        (0.16, 0.075, "inconclusive"),
    ],
)
def test_what_precise_estimates_support(own, other, verdict):
    assert support.supported(precisely(own, other), 0.25) == verdict


WHY = [note("error", message="")]
DRIFT, LABELS = (Rival(name=name, status="not_ruled_out", figure=WHY[0]) for name in ("drift", "label_following"))
UNTESTED = Rival(name="any_ai", status="not_testable", figure=WHY[0])


@pytest.mark.parametrize(
    ("reading", "doubts", "verdict"),
    [
        ("self_specific", Doubts(WHY, WHY, [DRIFT], WHY), "not_interpretable"),
        ("self_specific", Doubts([], WHY, [DRIFT], WHY), "inconclusive"),
        ("self_specific", Doubts([], [], [DRIFT], WHY), "rival_open"),
        ("self_specific", Doubts(ungated=WHY), "provisional"),
        ("concept", Doubts(rivals=[LABELS, UNTESTED]), "concept"),
    ],
)
def test_overrides_apply_in_order(reading, doubts, verdict):
    assert doubts.verdict(reading)[0] == verdict
