"""The one loop: plan tasks, skip what the store has, do the rest, and put the trials together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from time import monotonic

import pandas as pd

from selfother_stats.core.locks import lock
from selfother_stats.core.notice import Notice
from selfother_stats.core.paths import short_name
from selfother_stats.core.progress import Advance, log, progress
from selfother_stats.core.record import Row
from selfother_stats.data_collection.assembly import Assembly, answer_rows, logit_change
from selfother_stats.data_collection.backends.backend import Backend
from selfother_stats.data_collection.journal import Journal, task_lock
from selfother_stats.data_collection.reader import Reader
from selfother_stats.data_collection.recheck import Recheck
from selfother_stats.experiments.plan import Plan, Questions, Reading, Task
from selfother_stats.experiments.run_status import Finished, TaskStatus
from selfother_stats.trials.behaviour import Behaviour
from selfother_stats.trials.stretches import longest_stretch
from selfother_stats.trials.tables import ANSWER, Trials


class Collector:
    def __init__(self, backend: Backend, plan: Plan, same_weights: bool = False) -> None:
        """No weights are loaded until a task needs them."""
        self.backend, self.plan, self.reader = backend, plan, Reader(backend)
        self.recheck = Recheck(self.reader, same_weights)
        self.journal = Journal(backend.folder, plan.metadata.lexicon.unit)
        self.base, self.tasks = plan.base, list(plan.tasks(backend.depth))
        backend.prepare(plan, self.tasks)
        self._as_asked, self._change_shown = cache(self._reworded), False

    def _reworded(self, questions: Questions) -> Questions:
        items = [replace(item, prompt=self.backend.as_asked(item.prompt)) for item in questions.items]
        return replace(questions, items=items)

    def readings(self, task: Task, stops: list[Notice] | None = None) -> Iterator[Reading]:
        """Each is offered only once those before it have been dealt with, as a limit may then end their series."""
        limits = self.backend.study.limits
        for series in task.series:
            incoherent: list[bool] = []
            for planned in series:
                if not self.backend.is_reached(planned.adapter):
                    break
                yield (reading := replace(planned, asked=list(map(self._as_asked, planned.asked))))
                if limits.longest_stretch and reading.adapter and not self.reader.reads_left(reading):
                    reads = [read for each in reading.asked for read in self.reader.stored(reading.adapter, each).reads]
                    incoherent += [read.mass < limits.incoherent_mass for read in reads if read.replies is None]
                    incoherent += [False] * limits.rest_passes
                    if reading.if_last and planned is not series[-1] and limits.passed(longest_stretch(incoherent)):
                        if stops is not None:
                            stops.append(reading.if_last)
                        break
        for step in self.backend.steps(task):
            yield from step.readings()

    def work_left(self, task: Task) -> float:
        reads = sum(map(self.reader.reads_left, self.readings(task)))
        return reads + sum(step.work_left() for step in self.backend.steps(task))

    def undone(self, tasks: Sequence[Task]) -> dict[Task, float]:
        """With the work that each still takes. A fallback that one task's reads reveal bears on the others."""
        fallen_back = set(self.reader.fallen_back)
        left = {task: work for task in tasks if (work := self.work_left(task))}
        return left if fallen_back == self.reader.fallen_back else self.undone(tasks)

    def do(self, tasks: Sequence[Task]) -> None:
        """In this process."""
        with self.backend.running():
            while left := self._checked_undone(tasks):
                log.debug(f"{len(tasks) - len(left)} of {len(tasks)} tasks are in the store already")
                self.backend.try_on([reading.adapter for task in left for reading in task.readings()])
                with progress(sum(left.values())) as advance:
                    for task, work in left.items():
                        # Another process may be at the same task. Once it is done, nothing is left here.
                        with lock(task_lock(self.backend.folder, task.name)):
                            self._do_and_tell(task, work, advance)

    def _do_and_tell(self, task: Task, work: float, advance: Advance) -> None:
        start = monotonic()
        self._do(task, advance)
        if not self.work_left(task):  # after a fallback, some of it is to do again
            self.journal.finish(self._done(task).model_copy(update={"work": work, "seconds": monotonic() - start}))

    @property
    def in_turn(self) -> list[Task]:
        return sorted(self.tasks, key=lambda task: task.turn)

    def begin(self) -> None:
        """Set out in the folder's status what is done and what is left."""

        def statuses() -> list[TaskStatus]:
            tasks = [self.base, *self.in_turn]
            left = self.undone(tasks)
            return [TaskStatus(name=task.name, work=left[task]) if task in left else self._done(task) for task in tasks]

        self.journal.begin(statuses)

    def _done(self, task: Task) -> TaskStatus:
        """Each adapter's behaviour also goes on its card."""
        adapters = []
        for reading in self.readings(task):
            if behaviour := self.behaviour(reading):
                self.backend.write_card(reading.adapter, behaviour)
                adapters.append(Finished(adapter=reading.name, aim=reading.aim, behaviour=behaviour))
        return TaskStatus(name=task.name, is_done=True, adapters=adapters)

    def behaviour(self, reading: Reading) -> Behaviour | None:
        """Of a reading that is done. Free replies show none until they are scored."""
        asked = next((each for each in reading.asked if each.table == "choices"), None)
        if not reading.shows_behaviour or not asked or asked.sampling:
            return None
        reads = self.reader.stored(reading.adapter, asked).reads
        return Behaviour.of(pd.DataFrame(answer_rows(asked, reads, {"adapter": reading.name, "chooser": "self"})))

    def _checked_undone(self, tasks: Sequence[Task]) -> dict[Task, float]:
        """Finding what is undone settles which stored reads would be used, and so which must be checked."""
        left = self.undone(tasks)
        for task in () if self.backend.knows_weights else tasks:
            for reading in self.readings(task):
                self.recheck.check(reading)
        return left

    def _do(self, task: Task, advance: Advance) -> None:
        for step in self.backend.steps(task):
            step.do(advance)
        for reading in self.readings(task):
            self.reader.read(reading, advance)
            if reading.adapter and reading.row and not self._change_shown and not self.reader.fallen_back:
                self._change_shown = True
                if pd.notna(change := self._change(reading)):
                    log.info(f"The adapter {reading.name} changes an answer's log-probability by up to {change:.2g}")

    def _change(self, reading: Reading) -> float:
        """Over the questions that the untrained model was asked too."""
        of_base = {self._as_asked(each) for untrained in self.base.readings() for each in untrained.asked}
        pairs = [
            [self.reader.stored(who, x).reads for who in (None, reading.adapter)] for x in reading.asked if x in of_base
        ]
        return float(pd.Series([logit_change(*pair) for pair in pairs], dtype=float).max())

    def trials(self, tasks: Sequence[Task] = ()) -> Trials:
        """Of the untrained model and these tasks, which are done. That needs no weights."""
        assembly = Assembly()
        for task in (self.base, *tasks):
            for step in self.backend.steps(task):
                step.record(assembly)
            for reading in self.readings(task, assembly.notices):
                self._record(reading, assembly)
        asked = [each for reading in self.base.readings() for each in reading.asked if not each.sampling]
        methods = {each.table: self.reader.method(each) for each in asked if each.table in ANSWER}
        identity = self.backend.identity
        shared = identity.updated(model=identity.model and short_name(identity.model))
        trials = assembly.trials(self.plan.metadata | shared)
        return replace(trials, metadata=self.backend.described(trials, methods))

    def _record(self, reading: Reading, assembly: Assembly) -> None:
        """What the back end knows of an adapter goes to its row, or else to each of its answers."""
        shared, facts = reading.columns, self.backend.facts(reading.adapter)
        if reading.row:
            change: Row = {"logit_change": self._change(reading)} if reading.adapter else {}
            assembly.add("adapters", [reading.row | facts | change])
        elif reading.adapter:
            shared = shared | facts
        for questions in reading.asked:
            stored = self.reader.stored(reading.adapter, questions)
            assembly.add(questions.table, list(answer_rows(questions, stored.reads, shared)), questions.prompts)
            assembly.add_replies(questions, stored.reads)
            assembly.made_with(stored.setup)
