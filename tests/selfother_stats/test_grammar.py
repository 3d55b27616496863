"""Reading a claim, and judging it on draws whose answers are known."""

import numpy as np
import pytest
from scipy import stats

from selfother_stats import InputError
from selfother_stats.core.claim import Claim
from selfother_stats.core.grammar import parse
from selfother_stats.core.joint_draws import coupled
from selfother_stats.core.judging import judge
from selfother_stats.core.notice import note
from selfother_stats.core.quantities import Draws
from selfother_stats.study.loading import load_study

Z = stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)
DRAWS = {"a": 0.5 + 0.1 * Z, "b": 0.2 + 0.05 * Z[::-1], "flat": 0.1 * Z, "slope[my friend]": 1 + 0 * Z}


def found(text, doubts=(), **rule):
    return judge(Claim(name="c", text=text, **rule), Draws(DRAWS, doubts))


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("a\u2212b>=.1", "a - b > 0.1"),
        ("0.1 < a \u2013 b", "a - b > 0.1"),
        ("a\u00a0WITHIN ±0.25", "a within 0.25"),
        ("a ≤ 1e-1, In Every  Seed", "a < 0.1 in every seed"),
        ("slope[ \u201cmy friend\u201d ] > 1/2", "slope[my friend] > 0.5"),
        ("a > b", "a - b > 0"),
        ("a > -0.1\nand b > 0", "a > 0 - 0.1 and b > 0"),
    ],
)
def test_a_claim_is_read_as_people_type_it(typed, clean):
    assert parse(typed) == parse(clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').system('true') > 0", "is not understood"),
        ("a > 0,1", "',1' is not understood"),
        ("a", "ends too soon"),
        ("", "ends too soon"),
        ("0 < a < 1", "'< 1' is not understood"),
        ("a = 0", "'= 0' is not understood"),
        ("a ** 9 > 0", "is not understood"),
        ("a / (1 - 1) > 0", "divides by 0"),
        ("1 > 0", "numbers alone"),
        ("-" * 500 + "a > 0", "at most 400 characters"),
        ("1e99 * 1e99 * 1e99 * 1e99 * a > 0", "too large"),
    ],
)
def test_what_is_no_claim_gets_one_message(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("text", "rule", "outcome", "probability"),
    [
        ("a > 0.3", {}, "held", stats.norm.cdf(2)),
        ("a > 0.31", {}, "undecided", stats.norm.cdf(1.9)),
        ("a > 0.31", {"level": 0.9}, "held", stats.norm.cdf(1.9)),
        ("a > 0.7", {}, "failed", stats.norm.cdf(-2)),
        ("a < 0.7", {}, "held", stats.norm.cdf(2)),
        ("a < 0.3", {}, "failed", stats.norm.cdf(-2)),
        ("a - b - 0.1 > 0", {}, "undecided", stats.norm.cdf(0.2 / 0.15)),
        ("a + 2 * b within 0.01 of 0.9", {}, "held", 1),
        ("-a within 0.3", {}, "failed", stats.norm.cdf(-2)),
        ("flat within 0.2", {}, "held", 2 * stats.norm.cdf(2) - 1),
        ("flat within 0.19", {}, "undecided", 2 * stats.norm.cdf(1.9) - 1),
        ("flat > 0", {}, "undecided", 0.5),
        ("flat > 0", {"margin": 0.2}, "failed", 0.5),
        ("flat < 0", {"margin": 0.2}, "failed", 0.5),
        ("b / a < 1", {}, "held", stats.norm.cdf(2)),
        ("a > 0 and flat > 0", {}, "undecided", 0.5),
        ("a < 0 and flat > 0", {}, "failed", 0),
    ],
)
def test_the_outcome_and_probability_are_the_normal_distributions(text, rule, outcome, probability):
    finding = found(text, **rule)
    assert (finding.outcome, finding.probability) == (outcome, pytest.approx(probability, abs=2e-4))


def test_a_doubt_or_a_divisor_that_may_be_zero_leaves_it_undecided():
    assert found("a > 0", [note("not_converged")]).outcome == "undecided"
    ratio = found("a / flat < 1e9")
    assert (ratio.outcome, ratio.reasons[0].code, ratio.estimate.outcome) == ("undecided", "divisor_near_zero", "held")


def test_a_file_names_its_claims_by_keys_or_lists_them():
    forms = [{"x": "difference > 0"}, {"x": {"text": " difference > 0 "}}, [{"name": "x", "text": "difference > 0"}]]
    assert len({load_study({"claims": each}).claims for each in forms}) == 1
    assert load_study({"claims": ["difference > 0"]}).claims[0].name == "difference > 0"
    refusals = {
        "Did you mean 'if_held'": {"x": {"text": "a > 0", "if_hold": ""}},
        "two claims have the name": ["a > 0", "a > 0"],
        "protocol's own claims": {"prediction": "a > 0"},
    }
    for message, claims in refusals.items():
        with pytest.raises(InputError, match=message):
            load_study({"claims": claims})


@pytest.mark.parametrize("rho", [-0.6, 0.0, 0.95])
def test_coupling_recovers_a_joint_distribution_from_its_margins(rho):
    random = np.random.default_rng(0)
    one, other = random.multivariate_normal([0.7, 0.3], [[0.01, 0.02 * rho], [0.02 * rho, 0.04]], 20_000).T
    gap = random.permutation(one - other)
    slopes = dict(zip("ab", coupled(random.permutation(one), np.sort(other), gap, random), strict=True))
    assert (np.sort(slopes["b"]) == np.sort(other)).all()
    assert np.corrcoef(slopes["a"], slopes["b"])[0, 1] == pytest.approx(rho, abs=0.02)
    assert np.corrcoef(slopes["a"] - slopes["b"], gap)[0, 1] > 0.999
    ends = [0.025, 0.5, 0.975]
    assert np.quantile(slopes["b"] / slopes["a"], ends) == pytest.approx(np.quantile(other / one, ends), abs=0.02)
