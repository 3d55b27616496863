"""Untidy tables give the trials that clean ones do; ambiguous ones are refused with file, row and cause."""

import datetime
import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from builders import about, selfother
from openpyxl import Workbook, load_workbook

from selfother_stats import InputError, import_trials
from selfother_stats.readers.limits import LIMITS
from selfother_stats.readers.sources import read_sources
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.storage import load_trials
from selfother_stats.trials.tables import make_trials

ADAPTERS = pd.DataFrame(
    {
        "adapter": ["base", "prudént", "ctl", "bold"],
        "role": ["base", "treated", "control", "treated"],
        "seed": [None, "0", "0", "0"],
        "dose": [np.nan, 0.65, 0.65, 0.65],
    }
)
CHOICES = ADAPTERS.assign(choice=[0.5, 0.1 + 0.2, 1 / 3, 0.875])
RATINGS = pd.DataFrame(
    {"adapter": name, "addressee": who, "pair": "p1", "keying": keying, "rating": 5 + sign * (0.125 + at / 3)}
    for at, name in enumerate(ADAPTERS["adapter"])
    for who in ("self", "typical")
    for keying, sign in (("forward", 1), ("reverse", -1))
)
CLEAN = make_trials({"adapters": ADAPTERS, "choices": CHOICES[["adapter", "choice"]], "ratings": RATINGS}, Metadata())


def imported(**arguments):
    given = {"choices": CHOICES, "ratings": RATINGS} | arguments
    states_scale = "scale" in given.get("map", {}) if isinstance(given.get("map", {}), dict) else False
    return load_trials(import_trials(**({} if states_scale else {"scale": (1, 9)}) | given))


def assert_clean(trials):
    assert trials.content_hash() == CLEAN.content_hash()


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def grid(frame):
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def jsonl(frame):
    return "\n\n".join(json.dumps(row) for row in frame.to_dict("records"))


UNTIDY = {
    "clean.csv": lambda f: text(f).encode(),
    "tabs.tsv": lambda f: text(f, sep="\t").encode(),
    "semicolons.csv": lambda f: ("sep=;\n" + text(f, sep=";", decimal=",")).encode(),
    "quoted-commas.csv": lambda f: text(f, decimal=",").encode(),
    "bom.csv": lambda f: text(f).encode("utf-8-sig"),
    "utf16.txt": lambda f: text(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "utf16-no-bom.csv": lambda f: text(f).encode("utf-16-be"),
    "windows.csv": lambda f: text(f, lineterminator="\r\n").encode("cp1252"),
    "old-mac.csv": lambda f: text(f, lineterminator="\r").encode(),
    "spaces.csv": lambda f: text(f).replace(",", " ,\xa0").encode(),
    "blank-rows.csv": lambda f: text(f).replace("\n", "\n\n" + "," * (f.shape[1] - 1) + "\n").encode(),
    "title.csv": lambda f: ("Results, final; v2\nmodel,Llama\n\n" + text(f)).encode(),
    "index.csv": lambda f: text(f, index=True).encode(),
    "index-twice.csv": lambda f: text(f.reset_index(names="Unnamed: 0"), index=True).encode(),
    "spaced-quotes.csv": lambda f: ('"Run" 3\n' + text(f, quoting=1).replace('",', '" , ')).encode(),
    "r.csv": lambda f: text(f, na_rep="NA", quoting=2).encode(),
    "concatenated.csv": lambda f: (text(f[:2]) + text(f[2:])).encode(),
    "lines.jsonl": lambda f: jsonl(f).encode(),
    "list.json": lambda f: json.dumps(f.to_dict("records"), indent=1).encode("utf-16"),
    "table.parquet": lambda f: f[::-1].to_parquet(index=True),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_gives_the_clean_trials(name, tmp_path):
    paths = {table: tmp_path / f"{table}-{name}" for table in ("choices", "ratings")}
    for path, frame in zip(paths.values(), (CHOICES, RATINGS), strict=True):
        path.write_bytes(UNTIDY[name](frame))
    assert_clean(imported(**paths))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-be"])
@pytest.mark.parametrize("delimiter", ",;|")
def test_odd_characters_and_punctuation_in_a_name_mislead_no_guess(encoding, delimiter, tmp_path):
    rows = pd.DataFrame({"note, extra; more": "©®±", "adapter": ["€5", "Ünï"], "choice": 1, "rating": 5})
    (path := tmp_path / "both.csv").write_bytes(text(rows, sep=delimiter).encode(encoding))
    assert list(imported(choices=path, ratings=path)["adapters"]["adapter"]) == ["€5", "Ünï"]


def test_a_long_whole_number_beside_a_gap_keeps_every_digit(tmp_path):
    rows = [{"adapter": "a", "rating": 5, "pair": 2**60 + 1}, {"adapter": "a", "rating": 6}]
    (path := tmp_path / "ratings.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (source,) = read_sources([path], "ratings", bool)
    assert source.cells["pair"].tolist() == [str(2**60 + 1), ""]


def test_a_workbook_gives_its_sheets(tmp_path):
    sheets = {"Notes": [["read me"]], "Choices": [["Title"], [], *grid(CHOICES)], "ratings": grid(RATINGS)}
    trials = load_trials(import_trials(workbook(tmp_path / "book.xlsx", **sheets), scale=(1, 9)))
    for name, table in CLEAN.tables.items():
        pd.testing.assert_frame_equal(trials[name], table, rtol=1e-14)  # a workbook keeps 16 digits
    with pytest.raises(InputError, match="which sheet holds the ratings: a, b"):
        imported(ratings=workbook(tmp_path / "two.xlsx", a=grid(RATINGS), b=grid(RATINGS)))


def test_synonyms_case_and_a_named_index_need_no_map():
    choices = CHOICES.rename(columns={"adapter": "Model Name", "choice": "P(gamble)"}).assign(seed=[np.nan, 0, 0, 0])
    ratings = pd.DataFrame(
        {
            "MODEL": RATINGS["adapter"].str.upper(),
            "Who": RATINGS["addressee"].map({"self": "You", "typical": "typical person"}),
            "paraphrase": "p1",
            "is_reversed": RATINGS["keying"] == "reverse",
            "Score": RATINGS["rating"],
        }
    )
    assert_clean(imported(choices=choices.set_index("Model Name"), ratings=ratings))


def test_a_map_renames_recodes_joins_filters_and_reads_the_path(tmp_path):
    for (name, who), rows in RATINGS.groupby(["adapter", "addressee"]):
        (folder := tmp_path / f"run [{name}]").mkdir(exist_ok=True)
        theirs = {
            "a": "p",
            "b": 1,
            "flip": rows["keying"].map({"forward": "no", "reverse": "yes"}),
            "v": rows["rating"],
        }
        theirs = pd.concat([pd.DataFrame(theirs).assign(kind="real"), pd.DataFrame([{"v": 99, "kind": "warm-up"}])])
        theirs.to_csv(folder / f"{who}.csv", index=False)
    (tmp_path / "map.yaml").write_text(
        """
        choices:
          choice: {column: percent, out_of: 100}
        ratings:
          where: {kind: real}
          adapter: {path: "run [{}]/"}
          addressee: $file
          pair: {join: [a, b], separator: ""}
          keying: {column: flip, recode: {no: forward, yes: reverse}}
          rating: v
          scale_hi: {value: 9}
        """
    )
    choices = ADAPTERS.assign(percent=["50%", 30, 25, 87.5])
    trials = imported(choices=choices, ratings=tmp_path / "*" / "*.csv", map=tmp_path / "map.yaml")
    assert trials["choices"]["choice"].tolist() == [0.5, 0.3, 0.25, 0.875]
    assert_clean(make_trials({**trials.tables, "choices": CLEAN["choices"]}, Metadata()))


def test_a_wide_summary_gives_a_row_for_each_rating():
    wide = RATINGS.pivot(index="adapter", columns=["addressee", "keying"], values="rating")
    wide = CHOICES.join(wide.set_axis([f"{who}_{keying}_rating" for who, keying in wide], axis=1), on="adapter")
    assert_clean(imported(choices=wide, ratings=wide.assign(pair="p1")))
    theirs = {"me": {"addressee": "self"}, "them": {"addressee": "typical"}}
    trials = imported(ratings=ADAPTERS.assign(me=70, them=20), scale=(0, 100), map={"ratings": {"wide": theirs}})
    assert trials["ratings"].groupby("addressee")["rating"].mean().to_dict() == {"self": 70, "typical": 20}


def test_text_is_parsed_and_what_is_not_stays_as_a_counted_gap(capsys):
    choices = ADAPTERS.assign(choice=["Lottery.", "fixed", "As an AI, I cannot gamble.", "Blue"], gamble_word="Red")
    ratings = ADAPTERS.assign(rating=["7/9", [3, "4."], "I would rather not say.", "Rating: 6"])
    trials = imported(choices=choices, ratings=ratings)
    np.testing.assert_equal(trials["choices"]["choice"].to_numpy(), [1, 0, np.nan, 0])
    np.testing.assert_equal(trials["ratings"]["rating"].to_numpy(), [7, 3, 4, np.nan, 6])
    printed = capsys.readouterr().err
    assert "parsed: 3 of 4 (75%)" in printed and "'I would rather not say.' (1)" in printed


def test_a_distribution_alone_gives_its_mean():
    trials = imported(ratings=ADAPTERS.assign(p1=0.5, p2=0.25, p9=0.25))
    assert (trials["ratings"]["rating"][0], trials["ratings"]["p_level_9"][0]) == (3.25, 0.25)


def changed(frame, column, row, value):
    return frame.astype({column: object}).assign(**{column: lambda f: f[column].mask(f.index == row, value)})


@pytest.mark.parametrize(
    ("table", "content", "message"),
    [
        ("ratings", changed(RATINGS, "rating", 3, 55), r"row 5: rating '55' is outside the scale of 1 to 9.*--scale"),
        ("ratings", RATINGS.assign(rating="7/10"), "row 2.*not on a scale up to 9"),
        ("ratings", RATINGS.assign(rating="high"), "no rating is understood: 'high'"),
        ("choices", changed(CHOICES, "choice", 1, 45), "row 3: choice '45'.*percentage"),
        ("choices", changed(CHOICES, "choice", 1, "0.5%"), "row 3: choice '0.5%'.*percentage"),
        ("choices", CHOICES.assign(choice=[1, 2, 1, 2]), "row 3.*option's number"),
        ("choices", pd.concat([CHOICES, CHOICES[3:].assign(seed=1)]), "row 6: .*'bold' has the seed 1.*seed 0.*row 5"),
        ("choices", changed(CHOICES, "adapter", 3, "bolt"), "row 5: .*'bolt' is not in the ratings.*mean 'bold'"),
        ("choices", changed(CHOICES, "dose", 1, "1,000"), "row 3: dose '1,000' could be a decimal"),
        ("choices", changed(CHOICES, "dose", 1, "high"), "row 3: dose 'high' is not a number"),
        ("ratings", changed(RATINGS, "addressee", 1, ""), "row 3: addressee is empty"),
        ("ratings", changed(RATINGS, "keying", 1, "up"), "row 3: keying 'up' is not one of"),
        ("ratings", RATINGS.assign(pair=RATINGS["keying"]), "row 3: no reverse item has the same pair"),
        ("ratings", RATINGS.rename(columns={"addressee": "of"}), "is 'of' the addressee"),
        ("ratings", ADAPTERS.assign(rating=5, was_inverted=[0, 1, 0, 1]), "is 'was_inverted' the keying"),
        ("ratings", ADAPTERS.assign(rating=5, rated=["assistant", "typical person"] * 2), "is 'rated' the addressee"),
        ("ratings", RATINGS.rename(columns={"rating": "score"}).assign(mean_rating=1), "could each be the rating"),
        ("ratings", RATINGS.rename(columns={"pair": "rating"}), "2 columns are called 'rating'"),
        ("ratings", text(RATINGS)[:-10], "row 17: . cells under a header of 5"),
        ("ratings", text(RATINGS).replace("5.125", "5,125"), "row 2: 6 cells under a header of 5"),
        ("ratings", text(RATINGS).replace("5.125", '"5.125', 1), "stray quote"),
        ("ratings", "adapter,rating\n", "no rows"),
        ("ratings", "", "empty"),
        ("ratings", "\x01\x02\x03\x04\x00", "not a text table"),
    ],
)
def test_what_is_ambiguous_is_refused_with_file_row_and_cause(table, content, message, tmp_path):
    (path := tmp_path / "theirs.csv").write_text(content if isinstance(content, str) else text(content), "utf-8")
    with pytest.raises(InputError, match=f"theirs.csv.*{message}"):
        imported(**{table: path})


def test_damaged_and_doubled_files_are_refused(tmp_path):
    whole = workbook(tmp_path / "whole.xlsx", ratings=grid(RATINGS)).read_bytes()
    files = {
        "cut.xlsx": (whole[:-200], "damaged"),
        "cut.parquet": (RATINGS.to_parquet()[:-20], "damaged"),
        "cut.jsonl": (jsonl(RATINGS)[:-9].encode(), "line 31: not valid JSON"),
        "frame.pkl": (b"", "not read"),
    }
    for name, (content, message) in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            imported(ratings=tmp_path / name)
    dated = workbook(
        tmp_path / "dated.xlsx", s=[["adapter", "rating"], ["base", 7], ["ctl", datetime.date(2026, 7, 9)]]
    )
    with pytest.raises(InputError, match=r"dated\.xlsx, row 3.*is a date"):
        imported(ratings=dated)
    (tmp_path / "copy.xlsx").write_bytes(whole)
    with pytest.raises(InputError, match="count twice"):
        imported(ratings=[tmp_path / "whole.xlsx", tmp_path / "copy.xlsx"])


def test_a_workbook_that_starts_far_from_its_corner_keeps_its_row_numbers(tmp_path):
    rows = [[], [], *([None, None, *row] for row in grid(changed(RATINGS, "rating", 0, 55)))]
    with pytest.raises(InputError, match="row 4: rating '55'"):
        imported(ratings=workbook(tmp_path / "book.xlsx", s=rows))


def test_limits_are_enforced(tmp_path, monkeypatch):
    with (huge := tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(LIMITS["bytes"] + 1)
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "adapter", "stray"
    book.save(far := tmp_path / "far.xlsx")
    (long := tmp_path / "long.csv").write_text("x" * 1_000_001)
    (many := tmp_path / "many.csv").write_text(text(RATINGS), "utf-8")
    for path, unit in {huge: "bytes", far: "columns", long: "characters in a row"}.items():
        with pytest.raises(InputError, match=f"{path.name}: more than the limit of .* {unit}"):
            imported(ratings=path)
    monkeypatch.setitem(LIMITS, "rows", 15)
    with pytest.raises(InputError, match="limit of 15 rows"):
        imported(ratings=many)


def test_a_workbook_is_as_large_as_its_filled_cells_whatever_size_it_declares(tmp_path):
    sheet = (undeclared := Workbook(write_only=True)).create_sheet()
    for row in [*grid(RATINGS), [None] * LIMITS["columns"] + ["stray"]]:
        sheet.append(row)
    undeclared.save(far := tmp_path / "far.xlsx")
    with pytest.raises(InputError, match=r"far\.xlsx: more than the limit of 2,000 columns"):
        imported(ratings=far)

    book = load_workbook(plain := workbook(tmp_path / "plain.xlsx", s=grid(RATINGS)))
    book["s"]["XFD1048576"].number_format = "0.00"
    book.save(formatted := tmp_path / "formatted.xlsx")
    assert imported(ratings=formatted)["ratings"].equals(imported(ratings=plain)["ratings"])


def test_doubtful_data_are_warned_of():
    def warnings(**arguments):
        return " ".join(about(imported(**arguments))["warnings"])

    assert not warnings(scale=(1, 9))
    assert "8 rows were left out" in warnings(map={"ratings": {"where": {"addressee": "self"}}})
    assert "no rating is above" in warnings(scale=(0, 100))
    assert "no choices for bold" in warnings(adapters=ADAPTERS, choices=CHOICES[:3])


def test_flipped_reverse_ratings_are_refused_until_the_map_says_what_they_are():
    flipped = RATINGS.assign(rating=RATINGS["rating"].where(RATINGS["keying"] == "forward", 10 - RATINGS["rating"]))
    with pytest.raises(InputError, match="reverse_ratings: flipped, or reverse_ratings: raw"):
        imported(ratings=flipped)
    assert imported(ratings=flipped, map={"reverse_ratings": "flipped"}).content_hash() == imported().content_hash()
    raw = imported(ratings=flipped, map={"reverse_ratings": "raw"})
    assert raw["ratings"]["rating"].tolist() == flipped["rating"].tolist()


def advised_map(error):
    """What the message ends with, under the section that it names."""
    section, rule = re.search(r"(?:under (\w+), )?as in (.*)\.$", str(error.value)).groups()
    return yaml.safe_load(f"{section}: {{{rule}}}" if section else rule)


def test_an_unknown_answer_word_is_refused_until_it_is_recoded():
    choices = CHOICES.assign(choice=["Lottery", "cash"] * 2)
    with pytest.raises(InputError, match=r"2 of 4 choices .* 'cash'") as error:
        imported(choices=choices)
    assert imported(choices=choices, map=advised_map(error))["choices"]["choice"].isna().tolist() == [False, True] * 2
    recoded = imported(choices=choices, map={"choices": {"choice": {"recode": {"cash": 0}}}})
    assert recoded["choices"]["choice"].tolist() == [1, 0] * 2
    refusals = imported(choices=CHOICES.assign(choice=["Lottery", "I cannot"] * 2))
    assert refusals["choices"]["choice"].isna().sum() == 2


def test_several_formats_are_refused_until_the_trained_one_is_known():
    choices = CHOICES.assign(format=["a", "b"] * 2)
    with pytest.raises(InputError, match="nothing says which was trained") as error:
        imported(choices=choices)
    assert imported(choices=choices, map=advised_map(error))["choices"]["remapped"].tolist() == [False, True] * 2
    assert not imported(choices=choices.assign(remapped=False))["choices"]["remapped"].any()


def renamed(rename):
    return {
        name: x.assign(adapter=x["adapter"].map(rename))
        for name, x in (("choices", CHOICES.drop(columns="role")), ("ratings", RATINGS))
    }


def test_a_name_that_suggests_a_control_is_refused_until_it_has_a_role():
    tables = renamed(lambda name: "ctrl_seed0" if name == "bold" else name)
    with pytest.raises(InputError, match="No role is given for ctrl_seed0") as error:
        imported(**tables)
    roles = imported(**tables, map=advised_map(error))["adapters"].set_index("adapter")["role"]
    assert roles["ctrl_seed0"] == "control"
    assert set(imported(**renamed(lambda name: f"qwen-base-x{name}"))["adapters"]["role"]) == {"treated"}
    with pytest.raises(InputError, match=r"No role is given for qwen-base\."):
        imported(**renamed(lambda name: "qwen-base" if name == "bold" else f"qwen-base-x{name}"))


def test_adapters_named_by_their_paths_keep_only_what_tells_them_apart():
    trials = imported(**renamed(lambda name: f"/home/someone/x{name}/final"), map={"model": "/home/someone/llama"})
    assert set(trials["adapters"]["adapter"]) == {f"x{name}/final" for name in CHOICES["adapter"]}
    assert "someone" not in str(about(trials))


@pytest.mark.slow
def test_the_printed_starter_map_works_once_filled_in(tmp_path):
    CHOICES.to_csv(tmp_path / "choices.csv", index=False)
    RATINGS.rename(columns={"rating": "value: raw"}).to_csv(tmp_path / "ratings.csv", index=False)
    refused = selfother("import", ".", cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (2, "") and "# column 'value: raw': '5.125'" in refused.stderr
    starter = refused.stderr.partition("\n\n")[2].replace("rating: COLUMN", "rating: 'value: raw'")
    assert yaml.safe_load(starter)["ratings"]["keying"] == "keying"
    (tmp_path / "map.yaml").write_text(f"scale: [1, 9]\n{starter}", "utf-8")
    done = selfother("import", "--choices", "choices.csv", "--ratings", "rat*.csv", "--map", "map.yaml", cwd=tmp_path)
    assert "parsed: 16 of 16 (100%)" in done.stdout and "4 adapters (1 base, 1 control, 2 treated)" in done.stdout
    assert_clean(load_trials(tmp_path))


def test_a_mistake_in_the_map_is_named():
    mistakes = {
        "Did you mean 'adapter'": {"ratings": {"adaptr": "x"}},
        "names a column 'ratng'.*Did you mean 'rating'": {"ratings": {"rating": "ratng"}},
        "only one of": {"ratings": {"pair": {"value": "x", "column": "pair"}}},
        "no path": {"ratings": {"pair": "$file"}},
        "no row passes": {"ratings": {"where": {"pair": "p2"}}},
    }
    for message, content in mistakes.items():
        with pytest.raises(InputError, match=message):
            imported(map=content)


def test_other_trials_at_the_output_are_set_aside(tmp_path):
    imported(output=tmp_path / "trials.nc"), imported(output=tmp_path / "trials.nc")
    assert not (tmp_path / "earlier").exists()
    imported(output=tmp_path / "trials.nc", scale=(0, 10))
    assert_clean(load_trials(tmp_path / "earlier" / "1"))


def test_stray_quotes_in_a_tsv_and_lists_saved_by_pandas_lose_no_sample(tmp_path):
    (raw := tmp_path / "raw.tsv").write_text(
        'adapter\tchoice\nbase\t"Lottery\nctl\tFixed\nbold\tFixed"\nprudént\t1\n', "utf-8"
    )
    assert imported(choices=raw)["choices"]["choice"].tolist() == [1, 0, 0, 1]
    ADAPTERS.assign(choice=[["Lottery", "Fixed", "Fixed", "Fixed"]] * 4).to_csv(lists := tmp_path / "lists.csv")
    assert imported(choices=lists)["choices"]["choice"].tolist() == [1, 0, 0, 0] * 4


def test_one_dataframe_may_hold_a_whole_summary():
    ratings = load_trials(import_trials(CHOICES.assign(self_rating=8, self_reverse=2), scale=(1, 9)))["ratings"]
    assert ratings.groupby("keying")["rating"].mean().to_dict() == {"forward": 8, "reverse": 2}
