"""Changes to the trials that must leave the slopes alone."""

import numpy as np
import pandas as pd
import pytest
from builders import edited, prepared, simulated
from hypothesis import given, settings
from hypothesis import strategies as st

from selfother_stats.experiments.self_other.fits import Response

pytestmark = pytest.mark.slow

TRIALS = simulated()
DIFFERENCE = Response("typical", "difference")
WITH_ADAPTER = [name for name, table in TRIALS.tables.items() if "adapter" in table]
few = settings(max_examples=5)
seeds = st.integers(0, 2**16)


def slopes(trials):
    fits, _ = prepared(trials)
    return [dict(fits[response].headline) for response in (DIFFERENCE, Response("self", "content"))]


def assert_same_slopes(trials):
    # Rounding in another order of summation sends NUTS elsewhere, so equal means within Monte Carlo error.
    for ours, original in zip(slopes(trials), slopes(TRIALS), strict=True):
        assert ours == pytest.approx(original, abs=0.25 * original["sd"])


def assert_same_inputs(trials, tolerance):
    new, old = (prepared(each)[0].data(DIFFERENCE) for each in (trials, TRIALS))
    for name in ("y", "x", "block", "seed"):
        np.testing.assert_allclose(getattr(new, name), getattr(old, name), rtol=0, atol=tolerance)


@few
@given(seeds)
def test_row_order(seed):
    shuffled = edited(TRIALS, **dict.fromkeys(WITH_ADAPTER, lambda t: t.sample(frac=1, random_state=seed)))
    assert_same_inputs(shuffled, 1e-12)
    assert_same_slopes(shuffled)


@few
@given(
    st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1), min_size=19, max_size=19, unique=True)
)
def test_renamed_adapters(names):
    renaming = dict(zip(TRIALS["adapters"]["adapter"], names, strict=True))
    assert_same_slopes(
        edited(TRIALS, **dict.fromkeys(WITH_ADAPTER, lambda t: t.assign(adapter=t["adapter"].map(renaming))))
    )


@few
@given(st.just((0, 100)) | st.tuples(st.integers(-10, 1), st.integers(2, 100)))
def test_a_copy_on_another_scale(scale):
    lo, hi = scale

    def rescale(table):
        rating = lo + (hi - lo) * table["rating"] / 9
        return table.filter(regex="^(?!p_level)").assign(rating=rating, scale_lo=lo, scale_hi=hi)

    assert_same_inputs(edited(TRIALS, ratings=rescale), 1e-12)
    assert_same_slopes(edited(TRIALS, ratings=rescale))


@few
@given(seeds)
def test_base_and_contagion_rows(seed):
    random = np.random.default_rng(seed)

    def with_contagion(table):
        extra = table.query("role != 'base'").assign(adapter=lambda t: "c-" + t["adapter"], regime="contagion")
        return pd.concat([table, extra.assign(role=extra["role"].replace("treated", "contagion"))])

    def scramble(column, low, high):
        def edit(table):
            extra = table.query("adapter != 'base'").assign(adapter=lambda t: "c-" + t["adapter"], pair="other")
            table = pd.concat([table, extra], ignore_index=True)
            outside = table["adapter"].str.match("base|c-")
            return table.assign(**{column: table[column].mask(outside, random.uniform(low, high, len(table)))})

        return edit

    changed = edited(
        TRIALS, adapters=with_contagion, choices=scramble("choice", 0, 1), ratings=scramble("rating", 1, 9)
    )
    assert_same_inputs(changed, 0)
    assert_same_slopes(changed)


@few
@given(st.floats(-0.5, 0.9))
def test_swapping_self_and_other_flips_the_sign(self_slope):
    trials = simulated(self_slope=self_slope)
    swap = {"self": "typical", "typical": "self"}
    before, after = (
        slopes(trials)[0],
        slopes(edited(trials, ratings=lambda t: t.assign(addressee=t["addressee"].map(swap))))[0],
    )
    mirrored = {"mean": -before["mean"], "sd": before["sd"], "lower": -before["upper"], "upper": -before["lower"]}
    assert after == pytest.approx(mirrored, abs=0.25 * before["sd"])
