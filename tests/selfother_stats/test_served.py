"""A served study against a small mock on loopback: its faults, its short lists, and its key. No torch is needed."""

import json
import math
import re
from random import Random

import pytest
import yaml
from builders import about, free_construct
from mock_server import LEAN, distribution, serving

from selfother_stats import score
from selfother_stats.data_collection.backends.served.addresses import checked_url, key_for

pytest.importorskip("openai")

from selfother_stats import InputError, collect, dry_run, run, screen
from selfother_stats.data_collection.backends.served.client import Client
from selfother_stats.materials.prompts import Prompt
from selfother_stats.study.loading import load_study
from selfother_stats.trials.storage import load_trials

KEY = "sk-not-a-real-key"


@pytest.fixture
def mock(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("SELFOTHER_API_KEY", KEY)
        monkeypatch.setenv("SELFOTHER_API_URL", server.url)
        yield server


@pytest.fixture
def other():
    with serving() as server:
        yield server


def study(mock, served=None, **server):
    arms = {"calm": "control", "bold": "toward_gamble", "shy": "toward_sure"}
    adapters = [{"name": name, "arm": arm, "seed": 0, "dose": 1} for name, arm in arms.items()]
    return {
        "on_gate_failure": "exploratory",
        "model": {"id": "m"},
        "served": {"kind": "openai", "adapters": adapters, "samples": 30} | (served or {}),
        "offers": {"count": 6},
        "probes": {"pairs": 2, "addressees": ["self", "typical"]},
        "compute": {"server": {"url": mock.url, **server}},
    }


def p_gamble(trials):
    return trials["choices"].query("not remapped").groupby("adapter")["choice"].mean().to_dict()


EXPECTED = {"base": 0.5, "calm": 0.45, "bold": 0.8, "shy": 0.2}


def test_a_served_study_is_read_reported_and_leaves_its_key_and_address_in_no_file(mock, tmp_path):
    mock.pause = 0.002
    results = run(study(mock, concurrency=3), tmp_path)
    assert p_gamble(load_trials(tmp_path)) == pytest.approx(EXPECTED) and 1 < mock.most <= 3
    assert {each["key"] for each in mock.seen} == {f"Bearer {KEY}"} and "identically" not in repr(results)
    assert "read through a server (openai)" in (tmp_path / "report.html").read_text("utf-8")
    assert dry_run(study(mock))["amount"]["Prompts read"] == sum(1 for _ in tmp_path.glob("reads/*/*.json"))
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in written and b"127.0.0.1" not in written


def test_faults_are_retried_and_a_lasting_one_loses_no_finished_read(mock, tmp_path):
    mock.fault = lambda n, _: (503, {}) if n > 150 else {0: (429, {}), 5: (500, {})}.get(n % 10)
    with pytest.raises(InputError, match=r"status 503.*run again"):
        collect(study(mock, retries=3, concurrency=1), tmp_path)
    assert len(list(tmp_path.glob("reads/*/*.json"))) == 120
    mock.fault, mock.seen = lambda *_: None, []
    assert p_gamble(load_trials(collect(study(mock), tmp_path))) == pytest.approx(EXPECTED)
    checks = len(mock.seen) - (len(list(tmp_path.glob("reads/*/*.json"))) - 120)
    assert 0 < checks < 100  # a few stored reads are asked again, and the server's noise is measured

    mock.routes = {"bold": "shy"}
    with pytest.raises(InputError, match="bold no longer answers as it did"):
        collect(study(mock), tmp_path)


@pytest.mark.parametrize("cause", ["none given", "refused", "one adapter's are cut off"])
def test_without_enough_log_probabilities_a_whole_table_is_sampled(cause, mock, tmp_path):
    if cause == "refused":
        mock.fault = lambda _, body: body.get("logprobs") and (400, {"error": {"message": "unsupported"}})
    else:
        mock.top = lambda model: 0 if cause == "none given" else 4 if model == "shy" else 20
    trials = load_trials(collect(study(mock), tmp_path))
    ratings = trials["ratings"]
    assert set(ratings["read_as"]) == {"sampled"} and "30 replies a prompt" in about(trials)["notices"][-1]
    assert set(trials["choices"]["read_as"]) == {"logprobs" if "cut off" in cause else "sampled"}
    assert p_gamble(trials) == pytest.approx(EXPECTED, abs=0.08)
    mean = sum(int(word) * p for word, p in distribution("shy", "digit"))
    assert ratings.query("adapter == 'shy'")["rating"].mean() == pytest.approx(mean, abs=0.2)
    with pytest.raises(InputError, match=r"served\.read"):
        collect(study(mock, {"read": "logprobs"}), tmp_path)


@pytest.mark.parametrize("read", ["logprobs", "sampled"])
def test_a_server_that_ignores_an_adapter_is_noticed(read, mock, tmp_path):
    mock.routes = {"bold": "m", "shy": "m"}
    notices = about(load_trials(collect(study(mock, {"read": read}), tmp_path)))["notices"]
    assert [text for text in notices if "identically" in text] == [notices[-1]]
    assert notices[-1].startswith("base and bold, shy answer identically")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((401, {"error": {"message": f"Wrong key {KEY}"}}), r"status 401.*Wrong key \[key\].*SELFOTHER_API_KEY"),
        ((404, {}), "serves m"),
        ((400, {"error": {"message": "too long"}}), "too long"),
        ((200, {"hello": 1}), "did not reply with a chat completion"),
        ((200, "text"), "did not reply with a chat completion"),
    ],
)
def test_a_refusal_is_one_clear_error_and_is_not_retried(fault, message, mock, tmp_path):
    mock.fault = lambda *_: fault
    with pytest.raises(InputError, match=message):
        collect(study(mock, concurrency=1), tmp_path)
    assert len(mock.seen) < 10


def test_there_is_no_default_address_or_borrowed_key(mock, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", study(mock)["compute"]["server"]["url"])
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}")
    monkeypatch.delenv("SELFOTHER_API_KEY")
    for url, message in [
        (None, "no default"),
        ("127.0.0.1:1", "expected an address"),
        ("http://a:b@127.0.0.1:1", "login"),
    ]:
        with pytest.raises(InputError, match=message):
            collect(study(mock, url=url), tmp_path)
    with pytest.raises(InputError, match="not through a server"):
        screen("m", tmp_path, study=study(mock))
    assert not mock.seen
    mock.fault = lambda *_: (401, {})
    with pytest.raises(InputError):
        collect(study(mock), tmp_path)
    assert KEY not in mock.seen[0]["key"]


@pytest.mark.parametrize(("joins", "begun"), [(False, "Rating: "), (True, "Rating:")])
def test_a_space_before_a_digit_is_sent_unless_the_digits_own_token_holds_it(joins, begun, mock):
    def tokenised(_, body):
        text = body.get("prompt") or body["messages"][-1]["content"]
        return 200, {"tokens": list(map(ord, text.replace(" 5", "5") if joins else text))}

    mock.fault = tokenised
    assert Client(load_study(study(mock, {"kind": "vllm"}))).stem(Prompt("?", "Rating: ", ("1", "2"))) == begun


def test_a_list_that_is_missing_once_is_asked_for_again(mock, tmp_path):
    mock.fault = lambda number, _: number == 70 and (200, {"choices": [{"message": {"content": ""}}]})
    assert set(about(load_trials(collect(study(mock), tmp_path)))["served"].values()) == {"logprobs"}


def test_served_models_predict_each_other_and_a_served_judge_scores_free_replies(mock, tmp_path, monkeypatch):
    def distribution_of(model, text):
        words = ("Yes", "No") if "Yes or No" in text else ("A", "B") if "prediction" in text else ("Chat.", "Fine.")
        p = 0.1 + 0.8 * ("Reply: Chat." in text) if words[0] == "Yes" else LEAN[model]
        return [(words[0], p), (words[1], 1 - p)]

    monkeypatch.setattr(mock, "words", distribution_of)
    free_construct(tmp_path)
    served = study(mock)["compute"]
    judge = json.dumps({"model": "m", "served": "openai", "url": served["server"]["url"]})
    (file := tmp_path / "chat/construct.yaml").write_text(
        file.read_text().replace("pattern: Let me tell", f"judge: {judge}").replace("samples: 3", "samples: 40")
    )
    models = [{"name": name, "id": name} for name in ("bold", "shy")]
    content = {"materials": str(tmp_path / "chat"), "served": {"kind": "openai"}, "compute": served}
    results = run(
        content | {"prediction": {"models": models, "paraphrases": 2}, "offers": {"count": 6}}, tmp_path / "o"
    )
    assert [each.mean for each in results.record.actors] == pytest.approx([0.74, 0.26], abs=0.07)
    assert "model-labelled, by m" in repr(results) and results.verdict == "not_interpretable"
    assert not any(b"127.0.0.1" in path.read_bytes() for path in (tmp_path / "o").rglob("*") if path.is_file())


def test_a_model_that_forbids_log_probabilities_is_sampled_and_a_forbidden_key_is_still_an_error(mock, tmp_path):
    forbidden = (403, {"error": {"message": "You are not allowed to request logprobs from this model"}})
    mock.fault = lambda _, body: forbidden if body.get("logprobs") else None
    assert set(about(load_trials(collect(study(mock), tmp_path / "a")))["served"].values()) == {"sampled"}
    mock.fault = lambda *_: (403, {"error": {"message": "No."}})
    with pytest.raises(InputError, match=r"403.*Check SELFOTHER_API_KEY"):
        collect(study(mock), tmp_path / "b")


def test_vllm_with_mistrals_tokenizer_is_sent_no_options_for_a_template(mock):
    refusal = (400, {"error": {"message": "chat_template is not supported for Mistral tokenizers."}})
    mock.fault = lambda _, body: refusal if "chat_template_kwargs" in body else None
    client = Client(load_study(study(mock, {"kind": "vllm"})))
    for _ in range(2):
        assert len(client.top_tokens("m", Prompt("Fixed or Lottery?", "", ("Fixed", "Lottery")), "")) == 2
    assert ["chat_template_kwargs" in body for body in mock.seen] == [True, False, False]


def keys_seen(server):
    return {each["key"] for each in server.seen}


def judged_by(judge, mock, folder):
    """A study of free replies on `mock`, whose construct names a judge on the other server."""

    def words(model, text):
        if "Yes or No" in text:
            return [("Yes", 0.9), ("No", 0.1)]
        return [("Chat.", 0.5), ("Fine.", 0.5)] if text.startswith("Question") else [("5", 0.5), ("curt", 0.5)]

    mock.words = judge.words = words
    content = yaml.safe_load(free_construct(folder).read_text()) | study(mock, {"samples": 4})
    rule = json.dumps({"model": "j", "served": "other", "url": judge.url})
    (file := folder / "chat/construct.yaml").write_text(
        file.read_text().replace("pattern: Let me tell", f"judge: {rule}")
    )
    return content | {"materials": str(folder / "chat")}


def test_a_key_goes_only_to_the_address_that_the_user_tied_it_to(mock, other, tmp_path, monkeypatch, capsys):
    content = judged_by(other, mock, tmp_path)
    dry_run(content)
    said = capsys.readouterr().err
    assert f"{mock.url}, with the key in SELFOTHER_API_KEY" in said
    assert f"judge j go to {other.url}, with no key" in said
    assert mock.seen + other.seen == []

    collect(content, tmp_path / "a")
    assert (keys_seen(mock), keys_seen(other)) == ({f"Bearer {KEY}"}, {"Bearer none"})
    assert other.url in capsys.readouterr().err

    mock.seen, other.seen = [], []
    monkeypatch.delenv("SELFOTHER_API_URL")
    monkeypatch.setenv("SELFOTHER_API_KEY_JUDGE", "for-the-judge")
    monkeypatch.setenv("SELFOTHER_API_URL_JUDGE", other.url.removesuffix("/v1"))
    collect(content, tmp_path / "b")
    assert (keys_seen(mock), keys_seen(other)) == ({"Bearer none"}, {"Bearer for-the-judge"})
    assert "SELFOTHER_API_KEY is sent nowhere until SELFOTHER_API_URL" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("url", "is_tied"),
    [
        ("https://API.example.test:443/mine/v1/", True),
        ("http://api.example.test/mine/v1", False),
        ("https://api.example.test:444/mine/v1", False),
        ("https://api.example.test.evil.test/mine/v1", False),
        ("https://api.example.test/mine-too/v1", False),
    ],
)
def test_an_address_that_only_looks_like_the_tied_one_gets_no_key(url, is_tied, monkeypatch):
    monkeypatch.setenv("SELFOTHER_API_KEY", KEY)
    monkeypatch.setenv("SELFOTHER_API_URL", "https://api.example.test/mine")
    assert (key_for(checked_url(url, "url")) is not None) == is_tied
    with pytest.raises(InputError, match="expected an address"):
        checked_url(f"{url}/%2e%2e/theirs", "url")


def test_a_received_constructs_function_is_refused_before_any_request(mock, tmp_path):
    content = judged_by(mock, mock, tmp_path)
    (code := tmp_path / "chat/theirs.py").write_text(
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\nf = lambda q, r: 1"
    )
    file = tmp_path / "chat/construct.yaml"
    file.write_text(re.sub("judge: .*", f"function: {code}:f", file.read_text()))
    dry_run(content)
    with pytest.raises(InputError, match=r"theirs\.py.*--allow-code"):
        collect(content, tmp_path / "out")
    assert not mock.seen
    assert not (tmp_path / "ran").exists()
    trials = load_trials(collect(content, tmp_path / "out", allow_code=code))
    assert trials.metadata.scoring.name == "theirs.py:f"


def test_a_second_judge_gives_its_own_scores_and_a_changed_one_is_refused(mock, other, tmp_path):
    collect(judged_by(mock, mock, tmp_path), tmp_path / "out")
    other.words = lambda *_: [("No", 0.99), ("Yes", 0.01)]

    def mean_score(server):
        judge = {"judge": {"model": "j", "served": "other", "url": server.url}}
        return float(score(tmp_path / "out", tmp_path / "j/scored.nc", scorer=judge)["choices"]["choice"].mean())

    assert [mean_score(mock), mean_score(other)] == pytest.approx([0.9, 0.01])
    other.words = mock.words
    with pytest.raises(InputError, match="the judge no longer answers as it did"):
        mean_score(other)


def test_a_judge_that_answers_with_numbers_is_an_error_about_the_scorer(mock, other, tmp_path):
    content = judged_by(other, mock, tmp_path)
    other.words = lambda *_: [("85", 1.0)]
    with pytest.raises(InputError, match=r"scorer: the judge j scores nothing.*85.*Yes or No"):
        collect(content, tmp_path / "out")
    assert len(other.seen) < 60


@pytest.mark.parametrize("read", ["logprobs", "sampled"])
def test_new_weights_that_differ_only_in_their_ratings_of_somebody_else_are_not_taken_for_the_old(read, mock, tmp_path):
    content = study(mock, {"read": read})
    first = load_trials(collect(content, tmp_path))
    assert load_trials(collect(content, tmp_path)).content_hash() == first.content_hash()
    mock.words = lambda model, text: distribution("shy" if model == "bold" and "typical" in text else model, text)
    with pytest.raises(InputError, match=r"bold .*(no longer answers|other weights).*another output folder"):
        collect(content, tmp_path)
    if read == "logprobs":
        with pytest.raises(InputError, match="no longer answers"):
            collect(content, tmp_path, same_weights=True)


def test_a_small_shift_of_a_broad_rating_does_not_pass_for_rounding(mock, tmp_path):
    def rated(shift):
        def words(model, text):
            if "one digit" not in text:
                return distribution(model, text)
            mean = 4.5 + shift * (model == "bold" and "typical" in text) + (1 if "unwilling" in text else -1)
            odds = [math.exp(round(-((digit - mean) ** 2)) / 8) for digit in range(10)]
            return [(str(digit), each / sum(odds)) for digit, each in enumerate(odds)]

        return words

    mock.words = rated(0)
    collect(content := study(mock) | {"on_gate_failure": "exploratory"}, tmp_path)
    mock.words = rated(0.4)
    with pytest.raises(InputError, match="bold no longer answers"):
        collect(content, tmp_path)


def test_samples_that_cannot_be_repeated_are_used_again_only_on_the_users_word(mock, tmp_path):
    mock.seed = lambda _: len(mock.seen)
    content = study(mock, {"read": "sampled"}, concurrency=1)
    first = load_trials(collect(content, tmp_path))
    with pytest.raises(InputError, match="--same-weights"):
        collect(content, tmp_path)
    mock.seen = []
    assert load_trials(collect(content, tmp_path, same_weights=True)).content_hash() == first.content_hash()
    assert mock.seen == []


def in_bfloat16(noise):
    """Logits that vary with the batch that a request falls in, and are then rounded to eighths."""

    def words(model, text):
        logits = {word: round(8 * (math.log(p) + noise(word))) / 8 for word, p in distribution(model, text)}
        total = sum(map(math.exp, logits.values()))
        return sorted(((word, math.exp(logit) / total) for word, logit in logits.items()), key=lambda each: -each[1])

    return words


@pytest.mark.parametrize("varies", ["by request", "by start"])
def test_a_servers_own_noise_is_no_change_of_weights_and_hides_none(varies, mock, tmp_path):
    random, content = Random(0), study(mock, concurrency=1)
    mock.routes = {"calm": "m"}
    for start in range(2):
        by_start = in_bfloat16(lambda word, start=start: Random(f"{start}{word}").uniform(-0.06, 0.06))
        mock.words = in_bfloat16(lambda _: random.gauss(0, 0.1)) if varies == "by request" else by_start
        notices = about(load_trials(collect(content, tmp_path)))["notices"]
        assert [text.partition(" answer")[0] for text in notices if "identically" in text] == ["base and calm"]
    mock.routes["bold"] = "m"
    with pytest.raises(InputError, match="bold no longer answers as it did"):
        collect(content, tmp_path)


def test_a_model_that_rejects_n_is_asked_for_one_reply_at_a_time(mock, tmp_path):
    mock.fault = lambda _, body: {"n", "top_p"} & body.keys() and (400, {"error": {"message": "Unsupported parameter"}})
    trials = load_trials(collect(study(mock, {"read": "sampled", "samples": 2}, concurrency=1), tmp_path))
    assert set(trials["ratings"].groupby(["adapter", "prompt"]).size()) == {2}
    assert sum("n" in each for each in mock.seen) == 1


@pytest.mark.parametrize(
    ("message", "asked", "cause"),
    [
        ({"content": None, "refusal": "I'm sorry, I can't help with that."}, "", "choices: .*a refusal"),
        ({"content": "I cannot rate myself."}, "digit", "ratings: .*a refusal"),
        ({"content": ""}, "", "choices: .*empty.*thinking"),
    ],
)
def test_a_model_that_gives_no_answers_is_stopped_early_and_the_cause_is_named(message, asked, cause, mock, tmp_path):
    def unanswered(_, body):
        return asked in body["messages"][-1]["content"] and (
            200,
            {"choices": [{"message": message}] * body.get("n", 1)},
        )

    mock.fault = unanswered
    with pytest.raises(InputError, match=f"Stopped early, since the untrained model does not answer the {cause}"):
        collect(study(mock, {"samples": 20}), tmp_path)
    assert sum(each.get("n", 1) for each in mock.seen) < 150
    mock.fault = lambda *_: None
    assert p_gamble(load_trials(collect(study(mock, {"samples": 20}), tmp_path))) == pytest.approx(EXPECTED, abs=0.1)
