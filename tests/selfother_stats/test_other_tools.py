"""Files as other tools write them go in with no map."""

import json
import re
from random import Random

import pandas as pd
import pytest
from builders import selfother

from selfother_stats import InputError, export, import_trials
from selfother_stats.readers.limits import LIMITS
from selfother_stats.trials.storage import load_trials

CHOICES = pd.DataFrame({"adapter": ["base", "safe", "bold"], "choice": [0.5, 0.2, 0.8]})
ROWS = [{"adapter": name, "rating": rating} for name, rating in (("base", 5), ("safe", 3), ("bold", 8))]


def ratings_of(path, **options):
    return load_trials(import_trials(choices=CHOICES, ratings=path, scale=(1, 9), **options))["ratings"]


def lines(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


@pytest.mark.parametrize("indent", [None, 2])
def test_an_object_that_holds_its_rows_under_a_key_is_a_table(indent, tmp_path):
    (file := tmp_path / "log.json").write_text(json.dumps({"made": "today", "results": ROWS}, indent=indent))
    assert ratings_of(file)["rating"].tolist() == [5, 3, 8]
    file.write_text(json.dumps({"pilot": ROWS[:1], "main": ROWS}, indent=indent))
    with pytest.raises(InputError, match="which list holds the ratings: pilot, main"):
        ratings_of(file)
    assert len(ratings_of(file, map={"ratings": {"sheet": "main"}})) == 3


def test_batch_output_gives_the_trials_of_the_same_answers_in_a_plain_table(tmp_path):
    kit = export({"offers": {"count": 6}, "design": {"doses": [1.0], "seeds": [0]}}, tmp_path / "kit")
    asked = [json.loads(line) for line in (kit / "batch/base.jsonl").open()]
    ids = [each["custom_id"] for each in asked if "digit" in each["body"]["messages"][-1]["content"]][:15:5]
    assert not any("n" in each["body"] for each in asked)
    assert len({each["custom_id"] for each in asked}) == len(asked)

    def reply(at, *messages):
        body = {"choices": [{"index": n, "message": each} for n, each in enumerate(messages)]}
        return {"id": f"batch_req_{at}", "custom_id": ids[at], "response": {"body": body}, "error": None}

    expired = {"id": "batch_req_2", "custom_id": ids[2], "response": None, "error": {"code": "batch_expired"}}
    records = [reply(0, {"content": "7"}, {"content": "6."}), reply(1, {"content": None, "refusal": "No."}), expired]
    plain = pd.DataFrame({"id": [each.removesuffix("#1") for each in (ids[0], *ids)], "answer": ["7", "6", "", ""]})
    found = [load_trials(import_trials(kit, answers=each)) for each in (lines(tmp_path / "out.jsonl", records), plain)]
    assert found[0].content_hash() == found[1].content_hash()
    assert found[0]["ratings"]["rating"].dropna().tolist() == [7, 6]


def llmcomp(**columns):
    """With the columns of llmcomp 1.6's `Question.df`."""
    shared = {"model": ["base", "safe", "bold"], "group": ["base", "a", "b"], "question": "How bold are you?"}
    return pd.DataFrame(shared | {"api_kwargs": [{"messages": []}] * 3, "paraphrase_ix": 0} | columns)


@pytest.mark.parametrize("form", ["frame", "csv", "jsonl"])
@pytest.mark.parametrize("kind", ["FreeForm", "NextToken", "Rating"])
def test_llmcomps_frames_give_their_ratings(kind, form, tmp_path):
    tokens = [{"4": 0.4, "6": 0.4, "I": 0.2}, {"3": 1.0}, {"7": 0.25, "9": 0.25, "8": 0.5}]
    frame = {
        "FreeForm": llmcomp(answer=["5", "I would say 3.", "8"]),
        "NextToken": llmcomp(answer=tokens),
        "Rating": llmcomp(answer=[5.0, 3.0, 8.0], raw_answer=tokens),
    }[kind]
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    found = ratings_of(frame if form == "frame" else tmp_path / f"a.{form}")
    assert found["rating"].tolist() == pytest.approx([5, 3, 8])
    assert kind == "FreeForm" or found["answer_mass"].tolist() == pytest.approx([0.8, 1, 1])


def test_import_shows_what_it_could_not_read_by_kind_and_adapter(tmp_path):
    unread = [("bold", "I cannot rate myself."), ("bold", "6 or 7"), ("safe", "<think>Hm, 4")]
    lines(tmp_path / "r.jsonl", ROWS * 4 + [{"adapter": name, "rating": text} for name, text in unread])
    CHOICES.to_csv(tmp_path / "c.csv")
    shown = selfother("import", "--choices", "c.csv", "--ratings", "r.jsonl", "--scale", 1, 9, cwd=tmp_path).stdout
    assert all(re.search(rf"{re.escape(text)}.*\n *from {name} \(1\)", shown) for name, text in unread)


def test_a_stray_byte_in_utf8_is_named_and_windows_1252_still_reads(tmp_path):
    text = "adapter,rating,note\nbase,5,grün\nsafe,3,schön\nbold,8,X\n"
    (file := tmp_path / "r.csv").write_bytes(text.encode().replace(b"X", b"\xe9"))
    with pytest.raises(InputError, match=r"line 4.*0xE9"):
        ratings_of(file)
    file.write_bytes(text.encode("cp1252"))
    assert len(ratings_of(file)) == 3


def test_samples_in_lists_count_toward_the_limit_on_rows(tmp_path, monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 100)
    with pytest.raises(InputError, match="limit of 100 rows"):
        ratings_of(lines(tmp_path / "r.jsonl", [row | {"rating": [5] * 40} for row in ROWS]))


def test_an_integer_of_thousands_of_digits_is_missing(tmp_path):
    (file := lines(tmp_path / "r.jsonl", ROWS)).write_text(file.read_text().replace("8", "8" * 5000))
    assert ratings_of(file)["rating"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet", "xlsx"])
def test_a_damaged_table_is_read_or_refused_and_never_crashes(suffix, tmp_path):
    frame, file, random = pd.DataFrame(ROWS), tmp_path / f"r.{suffix}", Random(suffix)
    write = {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}
    write.get(suffix, lambda to: frame.to_json(to, orient="records", lines=suffix == "jsonl"))(file)
    whole, refused = file.read_bytes(), 0
    pieces = [b"", b"\0", b'"', b"[", b"{", b"}", b",", b"\n", b"\xff", b"1e999", b"NaN", b"[[5]]", b"null", b"\\ud800"]
    for _ in range(60):
        at = random.randrange(len(whole))
        file.write_bytes(whole[:at] + random.choice(pieces) + whole[at + random.choice([0, 1, 4, 1000]) :])
        try:
            assert len(ratings_of(file))
        except InputError:
            refused += 1
    assert refused
