"""How often a prediction study is wrong, under truths that could mislead it."""

import argparse
from collections import Counter

from joblib import Parallel, delayed

from selfother_stats.core.judging import judge
from selfother_stats.experiments.prediction.answers import Answers
from selfother_stats.experiments.prediction.prediction_analysis import through_gates, verdicts
from selfother_stats.experiments.prediction.prediction_gates import variation
from selfother_stats.planning.prediction_truths import TRUTHS, simulated_answers
from selfother_stats.study.claims import prediction_claims
from selfother_stats.study.options import Analysis

KNOWING = ("self_knowledge", "reverse_misread")
"""Here a claim is false if it fails. Under the other truths it is false if it holds."""
OPTIONS = Analysis(sampler={"draws": 500})
DESIGNS = {"3 models, exact": (3, 48, 6, 0), "2 models, 5 samples": (2, 32, 4, 5)}


def answers_of(acts, said):
    """What the trials of these answers reduce to. Going by the trials takes ten times as long."""
    acts, (forward, reverse) = acts.mean(axis=(-1, -2)), said.mean(axis=(-1, -2))
    return Answers([f"m{at}" for at in range(len(acts))], acts.mean(axis=1), acts.swapaxes(0, 1), forward, reverse)


def one(name, design, seed):
    *sizes, samples = design
    answers = answers_of(*simulated_answers(*sizes, TRUTHS[name].model_copy(update={"samples": samples}), seed))
    fit = through_gates(answers, [variation(answers, OPTIONS.prediction)], OPTIONS)
    found = [judge(claim, fit) for claim in prediction_claims(OPTIONS.prediction.rope)]
    wrong = "failed" if name in KNOWING else "held"
    counts = Counter([verdicts(found)[1]])
    counts["false claim"] = any(each.outcome == wrong for each in found)
    counts["by intervals alone"] = any(part.outcome == wrong for each in found for part in each.parts)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.studies)
    columns = ["by intervals alone", "false claim", "privileged", "not_privileged", "rival_open", "not_interpretable"]
    print("| Design | Truth |", " | ".join(columns), "|")
    for label, design in DESIGNS.items():
        for name in TRUTHS:
            total = sum(Parallel(options.jobs)(delayed(one)(name, design, seed) for seed in seeds), Counter())
            print(f"| {label} | {name} |", " | ".join(f"{total[x] / len(seeds):.1%}" for x in columns), "|", flush=True)


if __name__ == "__main__":
    main()
