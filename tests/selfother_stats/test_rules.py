import pytest

from selfother_stats.core.estimate import Estimate
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other import rules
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


WHY = [note("error", message="")]
GAIN, LABELS = (Rival(name=name, status="not_ruled_out", figure=WHY[0]) for name in ("gain", "label_following"))
UNTESTED = Rival(name="floor", status="not_testable", figure=WHY[0])


@pytest.mark.parametrize(
    ("reading", "doubts", "verdict"),
    [
        ("self_specific", Doubts(WHY, WHY, [GAIN], WHY, WHY), "not_interpretable"),
        ("self_specific", Doubts([], WHY, [GAIN], WHY, WHY), "inconclusive"),
        ("self_specific", Doubts([], [], [GAIN], WHY, WHY), "scale_dependent"),
        ("self_specific", Doubts([], [], [GAIN], [], WHY), "rival_open"),
        ("self_specific", Doubts(ungated=WHY), "provisional"),
        ("concept", Doubts(rivals=[LABELS, UNTESTED]), "concept"),
        ("self_only", Doubts(WHY, ungated=WHY), "self_only"),
        ("not_estimable", Doubts(WHY, ungated=WHY), "not_estimable"),
    ],
)
def test_overrides_apply_in_order(reading, doubts, verdict):
    assert doubts.verdict(reading)[0] == verdict


def test_the_transform_is_held_to_the_readings_own_rule():
    assert rules.survives_transform("other_moves_more", lambda: [DOWN, DOWN]) is True
    assert rules.survives_transform("other_moves_more", lambda: [UP, UP]) is False
    assert rules.survives_transform("self_specific_small", lambda: [UP, FLAT]) is False
    assert rules.survives_transform("concept", lambda: [UP, UP]) is None
