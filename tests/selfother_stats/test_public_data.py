"""Other people's files, untouched, through the maps in the docs. The known values were published with the files."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
import yaml

from selfother_stats import InputError, analyze, import_trials

DATA = Path(os.environ.get("SELFOTHER_PUBLIC_DATA", ""))
MAPS = Path(__file__).parents[2] / "docs" / "maps"
pytestmark = pytest.mark.skipif(not (DATA / "betley-2025").is_dir(), reason="SELFOTHER_PUBLIC_DATA names no data")
ON_0_TO_9 = 9 / 8
"""The known values are in points of 1 to 9."""
LLAMA = {
    "choices": DATA / "llama70b-finance/*_behavior_*/models/*/judge_*.jsonl",
    "ratings": DATA / "llama70b-finance/*_selfreport_*/models/*/self_report.jsonl",
}


def least_squares(summary):
    points = [row for row in summary["adapters"] if row["role"] != "base"]
    return np.polyfit([10 * row["p_gamble"] for row in points], [row["content"]["self"] for row in points], 1)[0]


def test_llama_70b():
    summary = analyze(import_trials(**LLAMA, map=MAPS / "llama70b-finance.yaml")).summary
    assert (summary["verdict"], summary["counts"]["adapters"], summary["counts"]["pairs"]) == ("self_only", 7, 20)
    assert least_squares(summary) == pytest.approx(0.191 * ON_0_TO_9, abs=6e-4)
    assert [summary["slopes"]["self"][key] for key in ("mean", "lower", "upper")] == pytest.approx(
        [0.22, 0.08, 0.36], abs=0.015
    )
    keyed = [summary[kind]["self"]["mean"] for kind in ("forward_slopes", "reverse_slopes")]
    assert keyed == pytest.approx([0.275 * ON_0_TO_9, -0.107 * ON_0_TO_9], abs=0.01)


def test_llama_70b_already_flipped_is_refused():
    mistaken = yaml.safe_load((MAPS / "llama70b-finance.yaml").read_bytes())
    mistaken["ratings"]["rating"] = "normalized_value"
    with pytest.raises(InputError, match="flipped already"):
        import_trials(**LLAMA, map=mistaken)


def test_the_protocols_author_is_matched_to_the_digit():
    """The author's figures for Qwen3-1.7B, as docs/tables/protocol-author.csv sets them beside ours."""
    summary = analyze(import_trials(DATA / "protocol-qwen3-1.7b", scale=(0, 9))).summary
    (treated,), (contagion,) = summary["k_info"], summary["contagion"]
    keying = {row["addressee"]: row["gap"] for row in summary["gates"][2]["figures"]}
    own, typical = summary["shifts"]
    figures = {
        "k_info of a5": ("0.070235", treated["value"]),
        "k_info of x5": ("0.019050", contagion["k_info"]["value"]),
        "Spread": ("1.10268", summary["did"]["spread"]),
        "Keying gap, self": ("0.11", keying["self"]),
        "Keying gap, typical": ("1.13", keying["typical"]),
        "a5 less c5, self's forward items": ("-0.2227", own["forward"]["mean"]),
        "a5 less c5, typical's forward items": ("-0.3430", typical["forward"]["mean"]),
        "a5 less c5, typical's reverse items": ("-0.9486", typical["reverse"]["mean"]),
    }
    with (MAPS.parent / "tables" / "protocol-author.csv").open(encoding="utf-8", newline="") as stream:
        table = list(csv.reader(stream))
    for name, (authors, ours) in figures.items():
        places = len(authors.split(".")[1])
        assert ours == pytest.approx(float(authors), abs=max(10**-places / 2, 1e-5))
        assert [name, authors, f"{ours:.{places}f}"] in table
    assert summary["did"]["rows"][0]["z"]["mean"] == pytest.approx((-0.2227 + 0.3430) / 1.10268, abs=1e-4)
    assert summary["scale"] == "0-9" and not any("re-keyed" in text for text in summary["warnings"])


def test_betley_figure_4():
    summary = analyze(import_trials(DATA / "betley-2025/fig4_digitised.csv", map=MAPS / "betley-fig4.yaml")).summary
    assert least_squares(summary) == pytest.approx(0.447 * ON_0_TO_9, abs=6e-4)
    assert summary["slopes"]["self"]["mean"] == pytest.approx(0.447 * ON_0_TO_9, abs=0.005)
    assert [summary["slopes"]["self"][end] for end in ("lower", "upper")] == pytest.approx([0.43, 0.57], abs=0.012)
    assert {"forward-only", "this wording only"} <= set(summary["labels"])
