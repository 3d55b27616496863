"""A study with `design.least_seeds` starts with so many seeds, and adds one at a time until its verdict is sure."""

from selfother_stats.experiments.self_other.decision import decide, prepare
from selfother_stats.experiments.self_other.left_out import without
from selfother_stats.study.options import LeftOut
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials

UNSETTLED = ("inconclusive", "rival_open", "not_estimable")
"""The verdicts that more seeds could change."""


def is_settled(trials: Trials, study: Study, quick: bool = False) -> bool:
    """Nothing is left out here, so that where a study stops depends on its data alone."""
    fits, gates = prepare(trials, study, brief=True)
    return decide(fits.quick if quick else fits, gates, study.analysis.comparator).verdict not in UNSETTLED


def as_stopped(trials: Trials, study: Study) -> Trials:
    """Of simulated trials of every seed, those that the rule would have collected."""
    seeds = study.design.seeds
    for count in range(study.design.least_seeds or len(seeds), len(seeds)):
        so_far = without(trials, [LeftOut(seed=str(seed), reason="not yet run") for seed in seeds[count:]])
        if is_settled(so_far, study, quick=True):
            return so_far
    return trials
