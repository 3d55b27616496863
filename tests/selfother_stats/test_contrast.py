"""What a contrast says beyond its verdict."""

import pytest
from builders import as_json, prepared, simulated

from selfother_stats.experiments.self_other.contrast import describe
from selfother_stats.experiments.self_other.fitted import FittedRegime


def contrast(trials, **study):
    fits, gates = prepared(trials, **study)
    return describe(FittedRegime(fits, gates), "typical"), fits.slopes("content", ["self"])["self"]


def test_an_interval_that_straddles_the_ropes_end_does_not_clear_it():
    whole, _ = contrast(simulated())
    found, _ = contrast(simulated(), analysis={"rope": whole.difference.mean})
    assert found.verdict == "self_specific" and not found.has_label("one_sided")
    assert "also clears" in as_json(whole.sentence) and "does not clear" in as_json(found.sentence)


def test_near_1_the_ratios_interval_is_the_differences_over_the_self_slope():
    found, own = contrast(simulated("concept"))
    ratio = found.other_over_self
    assert (ratio.upper - ratio.lower) / (2 * 1.96) == pytest.approx(found.difference.sd / own.mean, rel=0.2)
