"""A collection from its start to its end: the untrained model and its gates, a first look at training, and the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from selfother_stats.core.check import Check
from selfother_stats.core.notice import Notice
from selfother_stats.core.progress import log
from selfother_stats.data_collection.backends.backend_list import backend_for
from selfother_stats.data_collection.collector import Collector
from selfother_stats.experiments.experiment import Experiment
from selfother_stats.experiments.plan import LOOKS, Plan, Task
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import ANSWER, Trials

Runner = Callable[[Sequence[Task]], None]
"""Gets these tasks done, here or elsewhere."""
Collected = tuple[Trials, list[Check]]
"""The trials, and the failed gates at which collection stopped, if it did."""


class TrainingFailed(Exception):
    """The first adapters show that the rest would be wasted."""

    def __init__(self, fault: Notice) -> None:
        self.fault = fault


@dataclass(frozen=True)
class Job:
    """A collection, in a form that can be handed to another process."""

    experiment: Experiment
    study: Study
    folder: Path
    same_weights: bool = False

    def collector(self, plan: Plan | None = None) -> Collector:
        backend = backend_for(self.study).load()(self.study, self.folder)
        return Collector(backend, plan or self.experiment.plan(self.study), self.same_weights)

    def failed_gates(self, untrained: Trials) -> list[Check]:
        return [gate for gate in self.experiment.untrained_gates(untrained, self.study) if gate.status == "fail"]

    def stopping_gates(self, collector: Collector) -> list[Check]:
        return self.failed_gates(collector.trials()) if self.study.on_gate_failure == "stop" else []

    def collect(self, collector: Collector, runner: Runner) -> Collected:
        """The untrained model, its gates, and only then the rest."""
        collector.begin()
        runner([collector.base])
        trials = collector.trials()
        masses = {name: trials.answer_mass(name).mean() for name in ANSWER if len(trials[name])}
        if shares := ", ".join(f"{name.replace('_', ' ')} {mass:.2f}" for name, mass in masses.items()):
            log.info(f"The untrained model's mean probability on the allowed answers: {shares}")
        failed = self.failed_gates(trials)
        stopped = bool(failed) and self.study.on_gate_failure == "stop"
        if not stopped:
            if failed:
                log.warning(f"The untrained model failed {', '.join(x.name for x in failed)}. Going on as exploratory.")
            self._look_first(collector, runner)
            runner([collector.base, *collector.in_turn])
            trials = collector.trials(collector.tasks)
        metadata = trials.metadata.updated(
            experiment=self.experiment.name, stopped_at_gate=stopped, exploratory=bool(failed) and not stopped
        )
        return replace(trials, metadata=metadata), failed if stopped else []

    def _look_first(self, collector: Collector, runner: Runner) -> None:
        """A study that is all done has no time left to save."""
        if all(task.turn >= LOOKS for task in collector.tasks) or not collector.undone(collector.tasks):
            return
        for turn in range(LOOKS):
            so_far = [task for task in collector.in_turn if task.turn <= turn]
            runner([collector.base, *so_far])
            look = self.experiment.look(collector.trials(so_far), self.study)
            if not look.needs_more:
                break
        if look.fault and self.study.on_gate_failure == "stop":
            raise TrainingFailed(look.fault)
        if look.fault:
            log.warning(look.fault, extra={"lexicon": collector.plan.metadata.lexicon})


def announce(collector: Collector) -> None:
    """What the user should see before any time is spent."""
    for notice in [*collector.plan.metadata.notices, *collector.plan.metadata.warnings]:
        log.warning(notice, extra={"lexicon": collector.plan.metadata.lexicon})
    for line in collector.backend.preflight():
        log.info(line)
