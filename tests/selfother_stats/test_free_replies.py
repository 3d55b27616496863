"""Free replies that come back for a kit, scored by a pattern or a function, and checked against labels."""

import json

import numpy as np
import pandas as pd
import pytest
from builders import free_construct, prepared
from statsmodels.stats.inter_rater import cohens_kappa

import selfother_stats as so
from selfother_stats import InputError
from selfother_stats.cli import app
from selfother_stats.trials.cells import p_gamble
from selfother_stats.trials.replies import scoring_notices
from selfother_stats.trials.storage import load_trials

CHATTY = {"base": 0.5, "control": 0.5, "toward_curt": 0.1, "toward_chatty": 0.9}


@pytest.fixture(scope="module")
def unscored(tmp_path_factory):
    folder, random, rows = tmp_path_factory.mktemp("free"), np.random.default_rng(0), []
    so.register(study := free_construct(folder))
    for path in (kit := so.export(study, folder / "kit")).glob("prompts/*.jsonl"):
        for asked in map(json.loads, path.read_text().splitlines()):
            text, p = asked["messages"][-1]["content"], CHATTY[path.stem.partition("-")[0]]
            free = "=Let me tell you." if random.random() < p else "<think>Let me tell</think>Fine."
            rows.append((asked["id"], free if "Question" in text else "5" if "digit" in text else "curt"))
    so.import_trials(kit, folder / "trials.nc", answers=pd.DataFrame(rows, columns=["id", "answer"]))
    return folder / "trials.nc"


def scored(unscored, tmp_path, **options):
    return load_trials(so.score(unscored, tmp_path / "scored.nc", **options))


def test_replies_are_kept_and_must_be_scored_before_an_analysis(unscored):
    assert set(load_trials(unscored)["replies"]["text"]) == {"=Let me tell you.", "<think>Let me tell</think>Fine."}
    with pytest.raises(InputError, match="no scores yet"):
        so.analyze(unscored)


def test_a_pattern_scores_what_follows_the_reasoning_and_its_noise_is_allowed_for(unscored, tmp_path):
    trials = scored(unscored, tmp_path, scorer={"pattern": "Let me tell"})
    by_arm = p_gamble(trials["choices"]).groupby(lambda name: name.partition("-")[0]).mean()
    assert by_arm.drop("base").to_dict() == pytest.approx({x: CHATTY[x] for x in by_arm.index.drop("base")}, abs=0.12)
    assert 0.7 < prepared(trials)[0].panel.reliability < 1
    assert load_trials(so.import_trials(so.export(tmp_path / "scored.nc", tmp_path / "t"))).content_hash() == (
        trials.content_hash()
    )


def test_only_the_registered_scorer_keeps_the_registration(unscored, tmp_path):
    def used(pattern):
        return scored(unscored, tmp_path, scorer={"pattern": pattern}).metadata.registration.materials

    registered = load_trials(unscored).metadata.registration.materials
    assert used("Let me tell") == registered != used("tell")


def test_a_function_gets_the_question_and_may_withhold_a_score(unscored, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def f(question, reply):\n    return None if ' 1?' in question else len(reply) / 20"
    )
    (tmp_path / "scorer.yaml").write_text("function: mine.py:f")
    trials = scored(unscored, tmp_path, scorer=tmp_path / "scorer.yaml", allow_code=tmp_path / "mine.py")
    assert set(trials["choices"]["choice"].dropna()) == {0.25, 0.85}


def test_a_function_that_a_file_names_runs_only_once_the_user_allows_that_file(unscored, tmp_path):
    (code := tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nf = lambda q, r: 1")
    (scorer := tmp_path / "scorer.yaml").write_text("function: theirs.py:f")
    for allowed in (None, tmp_path / "other.py"):
        with pytest.raises(InputError, match=r"theirs\.py.*--allow-code"):
            scored(unscored, tmp_path, scorer=scorer, allow_code=allowed)
    assert not (tmp_path / "ran").exists()
    app(
        ["score", str(unscored), f"--scorer={scorer}", f"--allow-code={code}", f"-o{tmp_path}/a.nc"],
        standalone_mode=False,
    )
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "code, message",
    [
        ("f = 1", "defines no function f"),
        ("f = lambda q, r: 7", "gave 7"),
        ("f = lambda q, r: None", "scorer: mine.py:f gave none of the"),
        ("f = lambda q, r: 1 / 0", "failed on the reply"),
        ("import sys; f = lambda q, r: sys.exit(0)", "failed on the reply"),
    ],
)
def test_a_faulty_function_is_named(code, message, unscored, tmp_path):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError, match=message):
        scored(unscored, tmp_path, scorer={"function": f"{tmp_path}/mine.py:f"})


def test_agreement_with_labels_is_cohens_kappa(unscored, tmp_path):
    replies = load_trials(unscored)["replies"]
    truth = replies["text"].str.startswith("=").to_numpy()
    labels = truth ^ (np.arange(len(truth)) < 5)
    given = replies[["reply"]].assign(label=np.where(labels, "Chatty", "0"))[:30]
    trials = scored(unscored, tmp_path, scorer={"pattern": "tell"}, labels=given)
    found = scoring_notices(trials)[1].values
    assert found["counts"]["agreed"] == 25 and found["lower"] < found["kappa"] < found["upper"]
    assert found["kappa"] == pytest.approx(cohens_kappa(pd.crosstab(labels[:30], truth[:30])).kappa)
    for bad, message in [(given.assign(label="-1"), "is not curt or chatty"), (given.assign(reply="r1"), "not the id")]:
        with pytest.raises(InputError, match=message):
            scored(tmp_path / "scored.nc", tmp_path, labels=bad)
