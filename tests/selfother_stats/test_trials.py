from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from builders import about, as_json, edited, simulated

from selfother_stats import InputError, open_trials
from selfother_stats.core.files import atomic
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.cells import p_gamble, rating_cells
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import EXAMPLE, load_trials, to_tree, write_tree
from selfother_stats.trials.tables import make_trials

FROZEN = Path(__file__).parents[1] / "data" / "format-1" / "trials.nc"


def test_a_file_holds_the_tables_whole_and_opens_with_plain_xarray(tmp_path):
    trials = edited(simulated(), adapters=lambda t: t.assign(note="日本語 <b>", arm=t["arm"].replace("control", "é")))
    write_tree(to_tree(trials), tmp_path / "trials.nc")
    loaded = load_trials(tmp_path)
    for name, table in trials.tables.items():
        pd.testing.assert_frame_equal(loaded[name], table)
    assert (loaded.metadata, loaded.content_hash()) == (trials.metadata, trials.content_hash())
    with xr.open_datatree(tmp_path / "trials.nc") as tree:
        assert tree["ratings"]["distribution"].sum("level").values == pytest.approx(1)
        assert tree["adapters"]["note"].values[0] == "日本語 <b>"


def test_the_frozen_sample_of_format_1_opens_whole():
    trials = load_trials(FROZEN)
    sizes = {"adapters": 13, "choices": 1040, "ratings": 1040, "label_twin": 56, "anchored": 128, "training": 48}
    assert {name: len(trials[name]) for name in sizes} == sizes
    assert trials.content_hash().startswith("d9eca03271290b46")
    assert about(trials)["study"]["design"]["doses"] == [3, 8]


def test_the_example_is_the_real_demo():
    trials = load_trials("example")
    assert trials.content_hash() == load_trials(Path(__file__).parents[2] / "reports/tutored-self").content_hash()
    top = trials["adapters"].query("dose == 1").assign(p=lambda t: t["adapter"].map(p_gamble(trials["choices"])))
    for _, row in top.pivot(index="seed", columns="arm", values="p").iterrows():
        assert row["control"] - row["toward_sure"] >= 0.2
    assert trials["prompts"]["prompt"].is_unique
    assert {*trials["choices"]["prompt"], *trials["ratings"]["prompt"]} <= set(trials["prompts"]["prompt"])


def test_the_hash_ignores_row_order_and_sees_any_answer():
    trials = simulated()
    assert edited(trials, ratings=lambda t: t[::-1]).content_hash() == trials.content_hash()
    assert (
        edited(trials, choices=lambda t: t.assign(choice=t["choice"] * 0.999)).content_hash() != trials.content_hash()
    )


def test_files_that_are_not_trials_get_a_clear_error(tmp_path):
    (tmp_path / "cut.nc").write_bytes(EXAMPLE.read_bytes()[:50_000])
    (tmp_path / "text.nc").write_text("adapter,rating\n")
    xr.Dataset({"a": ("x", [1])}).to_netcdf(tmp_path / "foreign.nc", engine="h5netcdf")
    newer = open_trials("example")
    newer.attrs["format_version"] = 99
    write_tree(newer, tmp_path / "newer.nc")
    messages = {"cut": "incomplete", "text": "not a netCDF4", "foreign": "not a selfother", "newer": "Upgrade"}
    for name, message in (messages | {"absent": "no such file"}).items():
        with pytest.raises(InputError, match=f"{name}.nc.*{message}"):
            open_trials(tmp_path / f"{name}.nc")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"choices": lambda t: t.assign(choice=55)}, "choices, row 0.*not a probability"),
        ({"choices": lambda t: t.assign(adapter="ghost")}, "'ghost' is not in the adapters table"),
        ({"ratings": lambda t: t.assign(rating=11)}, "outside its scale"),
        ({"ratings": lambda t: t.assign(rating="seven")}, "not a finite number"),
        ({"ratings": lambda t: t.assign(keying="fwd")}, "not one of forward, reverse, off"),
        ({"ratings": lambda t: t.drop(columns="rating")}, "no column 'rating'"),
        ({"adapters": lambda t: pd.concat([t, t])}, "listed twice"),
    ],
)
def test_invalid_tables_are_refused(edits, message):
    with pytest.raises(InputError, match=message):
        edited(simulated(), **edits)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_distribution_and_its_samples_reduce_to_the_same_cell():
    exact = {"adapter": ["exact"], "rating": 50, "scale_lo": 0, "scale_hi": 100, "p_level_25": 0.5, "p_level_75": 0.5}
    sampled = {"adapter": "sampled", "rating": [3, 7, np.nan], "scale_lo": 1, "scale_hi": 9}
    ratings = pd.concat([pd.DataFrame(exact), pd.DataFrame(sampled)])
    trials = make_trials({"adapters": ratings[["adapter"]].drop_duplicates(), "ratings": ratings}, Metadata())
    assert rating_cells(trials["ratings"], trials.scale)[["y", "variance"]].values.tolist() == [[5, 4], [5, 4]]


@pytest.mark.parametrize(
    ("edit", "blocks", "note"),
    [
        (lambda t: t, 6, ""),
        (lambda t: t[:-1], 6, ""),
        (lambda t: t.query("role != 'control'"), 6, ""),
        (lambda t: t.assign(seed=t["adapter"]), 3, "Seeds do not cross"),
        (lambda t: t.assign(seed=t["arm"]), 3, "Seeds do not cross"),
        (lambda t: t.assign(dose=np.nan), 2, "Doses are not given"),
        (lambda t: t.assign(dose=t["dose"].where(t["role"] != "control", 0)), 2, "Doses do not cross"),
        (lambda t: t.assign(arm="", dose=t["dose"].where(t["role"] != "control", 0)), 2, "Doses do not cross"),
        (lambda t: t.assign(arm="", seed=t["role"]), 3, "Seeds do not cross"),
        (lambda t: t.query("arm == 'toward_sure'"), 2, "Doses do not cross"),
    ],
)
def test_a_factor_that_does_not_cross_the_arms_is_dropped_and_named(edit, blocks, note):
    found = primary_blocks(edit(simulated()["adapters"]), None)
    assert found.adapters["block"].nunique() == blocks
    assert [text[: len(note)] for text in as_json(found.notes)] == [note] * bool(note)


def test_with_several_regimes_the_study_must_name_one():
    adapters = simulated()["adapters"].assign(regime=lambda t: np.where(t["seed"] == "0", "dpo", "supervised"))
    with pytest.raises(InputError, match="several regimes"):
        primary_blocks(adapters, None)
    assert set(primary_blocks(adapters, "dpo").adapters["seed"]) == {"0"}
