"""Every experiment, by name."""

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.experiments.experiment import Experiment
from selfother_stats.experiments.injection.sweep import INJECTION
from selfother_stats.experiments.prediction.predictors import PREDICTION
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import fine_tunes
from selfother_stats.trials.tables import Trials

EXPERIMENTS = [
    SELF_OTHER,
    INJECTION,
    PREDICTION,
]


def experiment_named(name: str) -> Experiment:
    known = {each.name: each for each in EXPERIMENTS}
    if name not in known:
        raise InputError(f"There is no experiment '{name}'. {suggest(name, known)}")
    return known[name]


def experiment_for(study: Study, name: str | None = None) -> Experiment:
    """By default, the one that the study file describes."""
    if name:
        return experiment_named(name)
    if study.predicts:
        return PREDICTION
    return SELF_OTHER if fine_tunes(study) else INJECTION


def experiment_of(trials: Trials) -> Experiment:
    """Imported, simulated and older trials do not name theirs."""
    if trials.metadata.experiment:
        return experiment_named(trials.metadata.experiment)
    return INJECTION if trials.of_injection else SELF_OTHER
