import pytest

from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other import rules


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


@pytest.mark.parametrize(
    ("reading", "flawed", "survives", "ungated", "verdict"),
    [
        ("self_specific", True, False, True, "not_interpretable"),
        ("self_specific", False, False, True, "scale_dependent"),
        ("self_specific", False, True, True, "provisional"),
        ("concept", False, None, False, "concept"),
        ("self_only", True, None, True, "self_only"),
        ("not_estimable", True, None, True, "not_estimable"),
    ],
)
def test_overrides_apply_in_order(reading, flawed, survives, ungated, verdict):
    assert rules.verdict(reading, flawed=flawed, survives=survives, ungated=ungated) == verdict


def test_the_transform_is_held_to_the_readings_own_rule():
    assert rules.survives_transform("other_moves_more", lambda: [DOWN, DOWN]) is True
    assert rules.survives_transform("other_moves_more", lambda: [UP, UP]) is False
    assert rules.survives_transform("self_specific_small", lambda: [UP, FLAT]) is False
    assert rules.survives_transform("concept", lambda: [UP, UP]) is None


@pytest.mark.parametrize(
    ("difference", "per_seed", "interpretable", "outcomes"),
    [
        (UP, [UP, UP], True, ["held", "held"]),
        (UP, [UP, UP], False, ["undecided", "undecided"]),
        (FLAT, [FLAT, WIDE], True, ["held", "failed"]),
        (WIDE, [WIDE, between(-0.1, 0.7)], True, ["undecided", "undecided"]),
        (between(0.3, 0.7), [WIDE], True, ["failed", "undecided"]),
        (DOWN, [DOWN, DOWN], True, ["failed", "failed"]),
    ],
)
def test_a_claim_fails_only_where_the_data_speak_against_it(difference, per_seed, interpretable, outcomes):
    findings = rules.Evidence(difference, dict(enumerate(per_seed)), 0.25).findings(interpretable)
    assert [each.outcome for each in findings] == outcomes
