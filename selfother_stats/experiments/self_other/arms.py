"""The fine-tuning experiment, and its plan: the untrained model, and then each arm's adapters."""

from collections.abc import Iterator, Sequence

import pandas as pd

from selfother_stats.core.claim import Claim
from selfother_stats.core.notice import headline
from selfother_stats.core.record import Json, Row
from selfother_stats.experiments.experiment import Analyzed, Experiment
from selfother_stats.experiments.outcome import Context, Extra
from selfother_stats.experiments.plan import BASE_ROW, Plan, Questions, Reading, Task, ToSampleReasons, ToTrain, Trained
from selfother_stats.experiments.self_other.first_look import look, turn_of
from selfother_stats.experiments.self_other.gates.gate_list import untrained_gates
from selfother_stats.experiments.self_other.left_out import check_known, without
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.experiments.self_other.vocabulary import Vocabulary
from selfother_stats.materials.behaviour import contagion_items, study_items
from selfother_stats.materials.consistency import check_study, listed_adapters, listed_row, planned_adapters
from selfother_stats.materials.examples import all_examples
from selfother_stats.materials.prompts import ADAPTER_TABLES
from selfother_stats.materials.runs import Run, runs_by_task
from selfother_stats.materials.wording import Wording, load_wording
from selfother_stats.registration import contents
from selfother_stats.study.loading import with_changes
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import stored_study
from selfother_stats.trials.cells import pair_names
from selfother_stats.trials.description import described
from selfother_stats.trials.tables import Trials


def plan(study: Study) -> Plan:
    check_study(study, wording := load_wording(study))
    check_plan(study)
    of_base = [Questions(table, items) for table, items in study_items(study, wording).items()]
    untrained = Reading("base", None, of_base, {"adapter": "base"}, BASE_ROW, shows_behaviour=True)
    base = Task("base", [[untrained]], [ToSampleReasons(wording)] if wording.content_cue else [])
    tasks = list(_tasks(study, wording, [each for each in of_base if each.table in ADAPTER_TABLES]))
    return Plan(base, lambda depth: tasks, described(study, wording), all_examples(study, wording))


def _tasks(study: Study, wording: Wording, asked: list[Questions]) -> Iterator[Task]:
    of_other = [Questions(*each) for each in contagion_items(study, wording).items()] if wording.contagion else []
    for name, runs in runs_by_task(study).items():
        series = [list(_checkpoints(run, asked + of_other if run.regime == "contagion" else asked)) for run in runs]
        yield Task(name, series, [ToTrain(run, wording) for run in runs], turn_of(runs[0], study))
    for name, adapter in listed_adapters(study).items():
        row = listed_row(adapter, name)
        yield Task(name, [[Reading(name, adapter, asked, {"adapter": row["adapter"]}, row, shows_behaviour=True)]])


def _checkpoints(run: Run, asked: list[Questions]) -> Iterator[Reading]:
    for number, point in enumerate(run.checkpoints, start=1):
        stop = headline("steering_stopped", run=run.name, unread=len(run.checkpoints) - number)
        if_last = stop if run.regime == "steering" else None
        columns: Row = {"adapter": point.adapter}
        yield Reading(point.adapter, Trained(run, point), asked, columns, run.row(point), if_last, shows_behaviour=True)


def check_plan(study: Study) -> None:
    """A wrong name in a claim is found before anything is registered or trained."""
    Vocabulary.of_study(study).check(study.claims)
    planned = planned_adapters(study)
    for rule in stored_study(study.resolved()).analysis.leave_out:  # with the adapters' names as the trials have them
        asked = pd.DataFrame(item.columns for item in study_items(study, load_wording(study))["ratings"]).assign(
            rating=0
        )
        check_known(rule, pair_names(asked) if rule.kind == "pair" else planned[rule.kind])


def _check_request(trials: Trials, study: Study, new: Sequence[Claim], extras: Sequence[Extra]) -> None:
    Vocabulary.of_trials(without(trials, study.analysis.leave_out), study.analysis).check(new)


def _analyze(trials: Trials, study: Study, context: Context) -> Analyzed:
    from selfother_stats.experiments.self_other.slope_analysis import analyze  # PyMC takes seconds to import

    return analyze(trials, study, context)


def _stages(study: Study) -> list[Study]:
    seeds = list(study.design.seeds)
    counts = range(study.design.least_seeds or len(seeds), len(seeds))
    return [*(with_changes(study, _first(seeds[:count])) for count in counts), study]


def _first(seeds: list[int]) -> Json:
    """What is left out may be of a later seed."""
    return {"design": {"seeds": list(seeds), "least_seeds": None}, "analysis": {"leave_out": []}}


def _is_settled(trials: Trials, study: Study) -> bool:
    from selfother_stats.experiments.self_other.stopping import is_settled

    return is_settled(trials, study)


SELF_OTHER = Experiment(
    "self_other",
    plan,
    _analyze,
    SlopeResults,
    untrained_gates,
    _check_request,
    is_planned_in=lambda entry: contents.TRAINING in entry.materials,
    stages=_stages,
    is_settled=_is_settled,
    look=look,
)
