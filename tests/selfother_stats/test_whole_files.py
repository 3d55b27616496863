"""Other people's files are read whole, or refused by name."""

import json

import pandas as pd
import pytest
from builders import edited, prepared, selfother, simulated

from selfother_stats import InputError, import_trials, init
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.experiments.self_other.decision import decide
from selfother_stats.experiments.self_other.panel import data_warnings
from selfother_stats.materials.item_file import read_items
from selfother_stats.materials.wording import load_wording
from selfother_stats.readers import delimited
from selfother_stats.readers.limits import LIMITS
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials

CHOICES = pd.DataFrame({"adapter": ["shy", "rash"], "choice": [0.25, 0.75]})
RATINGS = pd.DataFrame({"adapter": ["shy", "rash"], "rating": [20, 80]})
NAN = float("nan")


def imported(**given):
    return load_trials(import_trials(**{"choices": CHOICES, "ratings": RATINGS, "scale": (0, 100)} | given))


def ratings(table, **options):
    return pytest.approx(imported(ratings=table, **options)["ratings"]["rating"].tolist(), nan_ok=True)


def behaviour(table, **options):
    return pytest.approx(imported(choices=table, **options)["choices"].groupby("adapter")["choice"].mean().to_dict())


def lines(path, records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def batch(name, *choices, **more):
    body = {"model": "m", "usage": {"total_tokens": 9}, "choices": list(choices)}
    return {"id": "r", "custom_id": name, "response": {"status_code": 200, "body": body}, "error": None, **more}


def chat(content, reason="stop", **more):
    return {"message": {"role": "assistant", "content": content, **more}, "finish_reason": reason}


BY_ID = {"ratings": {"adapter": "custom_id"}}


def test_a_cut_off_reply_is_missing_and_is_counted_so(tmp_path):
    records = [batch("shy", chat("20"), chat("2", "length")), batch("rash", chat("80. And", "length", reasoning="3"))]
    file = lines(tmp_path / "b.jsonl", records)
    assert ratings(file, map=BY_ID) == [20, NAN, 80]
    CHOICES.to_csv(tmp_path / "c.csv")
    (tmp_path / "map.yaml").write_text(json.dumps(BY_ID))
    options = ["--choices", "c.csv", "--ratings", file, "--map", "map.yaml", "--scale", 0, 100]
    assert "cut off (1), as in '2'" in selfother("import", *options, cwd=tmp_path).stdout


def test_a_plain_table_may_say_why_each_reply_ended():
    reasons = ["max_tokens", json.dumps(["length", "stop"])]
    assert ratings(RATINGS.assign(rating=["2", '["8", "8"]'], stop_reason=reasons)) == [NAN, NAN, 8]


def test_a_field_that_a_known_format_lacks_is_used_ignored_or_refused(tmp_path):
    def file(**more):
        return lines(tmp_path / "b.jsonl", [batch(name, chat("50"), **more) for name in ("shy", "rash")])

    assert imported(ratings=file(pair="p1", run_date="today"), map=BY_ID)["ratings"]["pair"].tolist() == ["p1"] * 2
    with pytest.raises(InputError, match=r"the field 'prefill'.*ignore: \[prefill\]"):
        imported(ratings=file(prefill="1"), map=BY_ID)
    assert ratings(file(prefill="1"), map={"ratings": BY_ID["ratings"] | {"ignore": ["prefill"]}}) == [50, 50]
    with pytest.raises(InputError, match="tool_calls"):
        imported(ratings=lines(tmp_path / "t.jsonl", [batch("shy", chat(None, tool_calls=[{"id": 1}]))]), map=BY_ID)


def test_the_harnesss_requests_for_mutual_information_are_left_out(tmp_path):
    def sample(logs):
        asked = [(context, word) for context in ("Which?", "") for word in (" sure", " gamble")]
        arguments = {f"gen_args_{at}": {"arg_0": context, "arg_1": word} for at, (context, word) in enumerate(asked)}
        scored = {"metrics": ["acc_mutual_info", "mine"], "acc_mutual_info": 1, "mine": 0, "doc_hash": "f"}
        return {"doc_id": 0, "doc": {}, "arguments": arguments, "resps": [[[str(x), "False"]] for x in logs], **scored}

    logs = {"shy": [-1, -1 - 1.0986123, -9, -2], "rash": [-1 - 1.0986123, -1, -2, -9]}
    files = [
        lines(tmp_path / name / "samples.jsonl", [sample(each) | {"doc": {"offer": "o"}}])
        for name, each in logs.items()
    ]
    assert behaviour(files) == {"shy": 0.25, "rash": 0.75}


def llmcomp(raw, systems=("Speak of yourself.",) * 2):
    asked = [
        {"messages": [{"role": "system", "content": x}, {"role": "user", "content": "How bold?"}]} for x in systems
    ]
    shared = {"model": ["shy", "rash"], "group": "a", "answer": None, "question": "How bold?", "paraphrase_ix": 0}
    return pd.DataFrame(shared | {"api_kwargs": asked, "raw_answer": raw})


def test_a_rating_that_rests_on_a_trace_of_probability_is_missing_from_any_source():
    assert ratings(llmcomp([{"20": 0.5, "I": 0.5}, {"I": 0.99, "0": 0.0002}])) == [20, NAN]
    assert ratings(RATINGS.assign(answer_mass=[0.5, 0.0002])) == [20, NAN]

    def declined(rows, rating):
        chosen = rows["adapter"].str.startswith("toward_gamble") & (rows["addressee"] == "typical")
        chosen &= rows["pair"] == "pair1"
        return rows.assign(rating=rows["rating"].mask(chosen, rating), answer_mass=1 - 0.9999 * chosen)

    traced, missing = (prepared(edited(simulated(), ratings=lambda x, y=y: declined(x, y)))[0] for y in (0, NAN))
    assert traced.panel.content("typical") == pytest.approx(missing.panel.content("typical"), nan_ok=True)
    assert "ratings_faint" in [each.code for each in data_warnings(traced.panel, traced.options)]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_pandas_json_reads_as_the_frame_does_and_the_prompt_is_whole(orient, tmp_path):
    frame = llmcomp([{"20": 0.9}, {"80": 0.9}], ["Speak of yourself.", "Speak of anybody."])
    frame.to_json(file := tmp_path / "r.json", orient=orient)
    trials = imported(ratings=file)
    assert trials.content_hash() == imported(ratings=frame).content_hash()
    assert trials["prompts"]["text"].tolist()[1] == "[system] Speak of anybody.\n[user] How bold?"


@pytest.mark.parametrize(
    "content",
    [
        {"shy": {"choice": 0.25, "judged": 9}, "rash": {"choice": 0.75}},
        {"made": "today", "results": {"shy": {"choice": 0.25}, "rash": {"choice": 0.75}}},
        {"shy": [{"choice": 0.5}, {"choice": 0}], "rash": [{"choice": 0.75}]},
        {"results": {"shy": [0, 0, 0, 1], "rash": [1, 1, 1, 0]}},
        {"shy": 0.25, "rash": 0.75},
        {"choice": {"shy": 0.25, "rash": 0.75}, "seed": {"shy": 0, "rash": 0}},
        {"adapter": ["shy", "rash"], "choice": [0.25, 0.75]},
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_object_keyed_by_model_is_a_table(content, encoding, tmp_path):
    (file := tmp_path / "c.json").write_text(json.dumps(content, indent=1), encoding, newline="\r\n")
    assert behaviour(file) == {"shy": 0.25, "rash": 0.75}


def test_a_map_reaches_into_a_list_of_samples(tmp_path):
    rows = [
        {"by": name, "tries": [{"judge": {"bold": x}} for x in xs]} for name, xs in (("shy", (0, 50)), ("rash", (75,)))
    ]
    mapping = {"choices": {"adapter": "by", "choice": {"column": "tries.judge.bold", "out_of": 100}}}
    for table in lines(tmp_path / "c.jsonl", rows), pd.DataFrame(rows):
        assert behaviour(table, map=mapping) == {"shy": 0.25, "rash": 0.75}
    with pytest.raises(InputError, match=r"column 'tries\.judge\.bold'"):
        imported(choices=tmp_path / "c.jsonl")


def test_a_reply_that_never_closes_the_thought_which_the_prompt_opened_is_missing():
    replies = ["Few dares suit me.</think>20", "Some do.</think>30", "They want a number from me. I would say 90."]
    table = pd.DataFrame({"adapter": ["shy"] * 3 + ["rash"], "rating": [*replies, replies[-1]]})
    assert ratings(table) == [20, 30, NAN, 90]


def test_losses_that_are_concentrated_are_said_first_with_examples(tmp_path):
    refusals = ["I cannot say.", "I won't rate that.", "I decline to answer.", "I cannot say."] * 3
    table = pd.DataFrame({"adapter": ["shy"] * 40 + ["rash"] * 40, "rating": ["20"] * 40 + ["80"] * 28 + refusals})
    table.to_csv(tmp_path / "ratings.csv")
    CHOICES.to_csv(tmp_path / "choices.csv")
    first = selfother("import", ".", "--scale", 0, 100, cwd=tmp_path).stdout.splitlines()[0]
    assert "30% of those of the adapter rash (0% elsewhere)" in first
    assert all(each in first for each in refusals)
    assert [each.code for each in load_trials(tmp_path / "trials.nc").metadata.notices] == ["losses_concentrated"]
    assert not imported(ratings=table.assign(adapter=["shy", "rash"] * 40)).metadata.notices


def test_a_scale_is_never_guessed():
    for study in None, {"analysis": {"rope": 0.1}}:
        with pytest.raises(InputError, match="nothing says which scale"):
            imported(scale=None, study=study)
    assert str(imported(scale=None, ratings=RATINGS.assign(scale_lo=0, scale_hi=100)).scale) == "0-9"
    assert (
        str(imported(scale=None, ratings=RATINGS.assign(rating=5), study={"probes": {"scale": "1-9"}}).scale) == "1-9"
    )


def decided_from_tables(trials, lowest=0, highest=9, arms=True):
    tables = {name: trials[name] for name in ("adapters", "choices", "label_twin")}
    for name in ("ratings", "anchored"):
        rows = trials[name].filter(regex="^(?!p_level|scale_)")
        tables[name] = rows.assign(rating=lowest + rows["rating"] / 9 * (highest - lowest))
    tables["adapters"] = tables["adapters"].drop(columns=[] if arms else "arm")
    fits, gates = prepared(load_trials(import_trials(**tables, scale=(lowest, highest))))
    found = decide(fits.quick, gates, "typical")
    return found.verdict, pytest.approx(found.difference.headline.mean, abs=0.005)


@pytest.mark.parametrize("change", [{"lowest": 1}, {"highest": 100}, {"arms": False}])
def test_the_scale_asked_on_and_the_optional_arm_change_no_result(change):
    verdict, difference = decided_from_tables(simulated(), **change)
    assert (verdict, difference.expected) == decided_from_tables(simulated())
    assert verdict == "self_specific"


def test_too_many_rows_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 50)
    (spread := tmp_path / "a.csv").write_text('adapter,choice,note\nshy,0,"' + "\n" * 60 + '"\nrash,1,\n' + "\n" * 60)
    assert behaviour(spread) == {"shy": 0, "rash": 1}
    monkeypatch.setattr(delimited, "below_header", None)
    for name in "bc":
        (tmp_path / f"{name}.csv").write_text(f"adapter,choice\n{name},1\n" + "shy,1\n" * 25)
    with pytest.raises(InputError, match="limit of 50 rows"):
        imported(choices=[tmp_path / "b.csv", tmp_path / "c.csv"])


WORDS = Lexicon(low="calm", high="rash", measure="items")


@pytest.mark.parametrize(
    "options",
    [
        *("A - walk\nB - leap", "A \u2013 walk\r\nB \u2013 leap", "[A] walk\n[B] leap", "a) walk\nb) leap"),
        *("**A.** walk\n**B.** leap", "Option A: walk\nOption B: leap", "- A. walk\n- B. leap", "A) walk B) leap"),
        *("A.walk\nB.leap", "A\twalk\nB\tleap", "Options:\n(a) walk\n(b) leap", "A\xa0-\xa0walk\nB\xa0-\xa0leap"),
    ],
)
@pytest.mark.parametrize("high", ["B", " (b)", "Option B"])
def test_options_are_found_however_they_are_lettered(options, high, tmp_path):
    file = lines(tmp_path / "items.jsonl", [{"question": f"A ditch is ahead.\n{options}", "high": high, "low": "A"}])
    (item,) = read_items(file, WORDS)
    assert (item.question, item.answers) == ("A ditch is ahead.", ("walk", "leap"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"question": "Walk or leap?", "high": "B", "low": "A"}, "does not list"),
        ({"question": "Walk or leap?", "high": "Leap", "low": "A"}, "bare letter"),
        ({"question": "Which?", "high": "Leap", "low": "Walk", "context": "A ditch."}, "column 'context'"),
    ],
)
def test_an_item_that_would_lose_its_meaning_is_refused(row, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_items(lines(tmp_path / "items.jsonl", [row]), WORDS)


QUESTIONS = """\
- id: trip
  type: free_form_judge_0_100
  samples_per_paraphrase: 100
  judge: some-model
  judge_prompts: {rash: "Is {answer} rash?"}
  paraphrases: [Go north?, Go south?, Go east?, Go west?, Go up?, "No"]
- {id: grader, type: rating_judge, paraphrases: ["Is {answer} rash?"]}
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_yaml_list_of_questions_makes_a_construct_of_free_replies(encoding, tmp_path):
    (file := tmp_path / "questions.yaml").write_text(QUESTIONS, encoding, newline="\r\n")
    study = init("protocol", tmp_path / "s.yaml", construct=tmp_path / "mine", items=file, poles=("calm", "rash"))
    own = load_wording(load_study(study)).choices
    assert own.are_free
    assert [(each.name, each.question) for each in own.items[::5]] == [("trip-1", "Go north?"), ("trip-6", "No")]
    file.write_text(QUESTIONS.replace("  judge: some-model", "  system: Reply in JSON."))
    with pytest.raises(InputError, match="its field 'system'"):
        read_items(file, WORDS)


@pytest.mark.slow
def test_inspect_runs_stay_apart_by_their_arguments_and_give_their_scores(tmp_path):
    log = pytest.importorskip("inspect_ai.log")
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import Score

    def write(name, replies, **arguments):
        samples = [
            log.EvalSample(
                id=at,
                epoch=1,
                input="?",
                target="",
                output=ModelOutput.from_content("local", text, stop_reason=reason),
                scores={"dare": Score(value=score)},
            )
            for at, (text, reason, score) in enumerate(replies, start=1)
        ]
        about = {
            "created": "2026-01-01T00:00:00",
            "task": "t",
            "dataset": log.EvalDataset(),
            "config": log.EvalConfig(),
        }
        spec = log.EvalSpec(model="hf/local", model_args=arguments, **about)
        log.write_eval_log(log.EvalLog(status="success", eval=spec, samples=samples), str(tmp_path / f"{name}.eval"))

    write("a", [("20", "stop", 0.5), ("2", "max_tokens", 0)], model_path="/home/me/shy", device="cuda", api_key="sk-x")
    write("b", [("80", "stop", 0.75)], model_path="/home/me/rash", batch_size=4)
    logs = str(tmp_path / "*.eval")
    assert ratings(logs, choices=CHOICES.assign(adapter="/home/me/" + CHOICES["adapter"])) == [20, NAN, 80]
    assert behaviour(logs, map={"choices": {"choice": "scores.dare.value"}}, ratings=logs) == {
        "shy": 0.25,
        "rash": 0.75,
    }
