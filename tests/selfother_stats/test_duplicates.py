"""The same trials twice are refused, and honest replications are not."""

from itertools import combinations
from pathlib import Path

import pytest
from builders import FEW_QUESTIONS, edited, keeping, simulated

from selfother_stats import InputError, analyze, pool, simulate
from selfother_stats.experiments.outcome import Provenance
from selfother_stats.experiments.self_other.slope_results import Conclusion
from selfother_stats.pooling.duplicates import check_distinct
from selfother_stats.pooling.members import Member
from selfother_stats.trials.storage import load_trials, to_tree

REPORTS = Path(__file__).parents[2] / "reports"
STUDY = {"offers": {"count": 12}, "probes": FEW_QUESTIONS | {"pairs": 24, "addressees": ["self", "typical"]}}


def check(*studies):
    """By their answers to each question."""
    given = {str(at): each for at, each in enumerate(studies)}
    blank = {"verdict": "concept", "reading": "concept", "scale": "0-9"}
    members = [Member(name, Conclusion(**blank, provenance=Provenance(trials_hash=name))) for name in given]
    check_distinct(members, given)


def study(seed=0, **assume):
    return load_trials(simulate("self_specific", study=STUDY, seed=seed, assume=assume))


def rounded(places):
    return lambda trials: edited(trials, ratings=lambda t: t.assign(rating=t["rating"].round(places)))


def renamed(trials):
    edits = {x: lambda t: t.assign(adapter="m-" + t["adapter"]) for x, t in trials.tables.items() if "adapter" in t}
    return edited(trials, **edits)


COPIES = {
    "to two places": rounded(2),
    "to one place": rounded(1),
    "to whole points": rounded(0),
    "one seed": lambda trials: keeping(trials, "role == 'base' or seed == '2'"),
    "half the rows": lambda trials: edited(trials, ratings=lambda t: t.sample(frac=0.5, random_state=0)),
    "renamed": renamed,
    "rounded, with other names for its questions": lambda x: edited(
        rounded(0)(x), ratings=lambda t: t.assign(pair="x" + t["pair"])
    ),
    "one question corrected": lambda x: edited(
        x, ratings=lambda t: t.assign(rating=t["rating"].mask(t["pair"] == t["pair"][0], 4))
    ),
}


@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_refused(kind, samples):
    whole = study(samples=samples)
    with pytest.raises(InputError, match="same trials twice"):
        check(whole, COPIES[kind](whole))


@pytest.mark.parametrize("samples", [0, 1, 5])
def test_simulated_replications_stay_apart(samples):
    check(*(study(seed, samples=samples) for seed in range(6)), rounded(0)(study(6)), study(7))


def test_labs_whose_controls_are_the_same_stay_apart():
    one, other = study(0), study(1)
    treated = set(one["adapters"].query("role == 'treated'")["adapter"])
    check(one, edited(one, ratings=lambda t: t.mask(t["adapter"].isin(treated), other["ratings"], axis=0)))


@pytest.mark.parametrize("name", ["tutored-self", "tutored-concept", "tutored-plain"])
def test_real_seeds_of_one_model_stay_apart_with_their_saturated_adapters(name):
    whole = load_trials(REPORTS / name)
    seeds = [keeping(whole, f"role == 'base' or seed == '{x}'") for x in set(whole["adapters"]["seed"]) - {""}]
    for one, other in combinations(seeds, 2):
        check(one, other)
        check(one, rounded(0)(other))
    with pytest.raises(InputError, match="same trials twice"):
        check(whole, rounded(2)(seeds[0]))


@pytest.mark.slow
def test_a_rounded_part_is_found_in_results_alone_whatever_its_questions_are_called():
    trials = simulated()
    copy = edited(keeping(trials, "seed != '1'"), ratings=lambda t: t.assign(pair="x" + t["pair"]).round(2))
    with pytest.raises(InputError, match="same trials twice"):
        pool([analyze(to_tree(trials)), to_tree(copy)])
