"""Items of one keying, adapters that gave no answers, and a slope that one adapter carries."""

import numpy as np
import pandas as pd
import pytest
from builders import edited, prepared, simulated

from selfother_stats import analyze, import_trials
from selfother_stats.experiments.self_other.decision import decide
from selfother_stats.experiments.self_other.fits import Response
from selfother_stats.experiments.self_other.panel import data_warnings


def keyed(self, typical):
    """The forward items alone, given as forward ones or as their mirror images."""

    def edit(ratings):
        rows = ratings.query("keying == 'forward'").filter(regex="^(?!p_level)")
        turn = rows["addressee"].map({"self": self, "typical": typical}) == "reverse"
        return rows.assign(
            keying=np.where(turn, "reverse", "forward"), rating=rows["rating"].mask(turn, 9 - rows["rating"])
        )

    return prepared(edited(simulated(), ratings=edit))[0]


@pytest.mark.parametrize("keyings", [("reverse", "reverse"), ("reverse", "forward"), ("forward", "reverse")])
def test_items_of_one_keying_are_treated_alike_whichever_it_is(keyings):
    ours, plain = keyed(*keyings), keyed("forward", "forward")
    for response in Response("typical", "difference"), Response("self", "content", transformed=True):
        assert ours.data(response).y == pytest.approx(plain.data(response).y)
    assert ours.panel.untrained["self", "forward"] == pytest.approx(plain.panel.untrained["self", "forward"])
    assert ours.panel.forward_only and ours.panel.spread == pytest.approx(plain.panel.spread)
    assert "turned" in [each.code for each in data_warnings(ours.panel, ours.options)]


@pytest.mark.parametrize(
    ("table", "column", "code"), [("choices", "choice", "no_choices"), ("ratings", "rating", "no_ratings")]
)
def test_an_adapter_that_is_in_no_slope_fails_no_gate_and_is_named(table, column, code):
    name = simulated()["adapters"]["adapter"].iloc[-1]

    def silenced(share):
        def edit(rows):
            lost = (rows["adapter"] == name) & (np.arange(len(rows)) % 10 < share)
            return rows.assign(**{each: rows[each].mask(lost) for each in (column, "answer_mass")})

        return prepared(edited(simulated(), **{table: edit}))

    fits, gates = silenced(10)
    assert decide(fits.quick, gates, "typical").verdict == "self_specific"
    (notice,) = [each for each in data_warnings(fits.panel, fits.options) if each.code == code]
    assert (notice.severity, notice.values["adapters"]) == ("headline", [name])
    assert silenced(8)[1][-1].status == "fail"


def test_a_self_slope_that_one_adapter_carries_says_so():
    p = [0.2, 0.21, 0.23, 0.24, 0.26, 0.27, 0.85]
    choices = pd.DataFrame({"adapter": [f"m{at}" for at in range(len(p))], "choice": p})
    noise = np.random.default_rng(0).normal(0, 0.1, len(p))
    results = analyze(
        import_trials(
            choices=choices, ratings=choices[["adapter"]].assign(rating=2 + 6 * np.array(p) + noise), scale=(0, 9)
        )
    )
    (notice,) = [each for each in results.warnings if each.code == "rests_on_one"]
    assert notice.values["adapters"] == ["m6"]
    others = [row.self_slope.mean for row in results.record.checks.influence if row.left_out != "m6"]
    assert others == pytest.approx([0.6] * 6, abs=0.08)
