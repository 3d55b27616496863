"""A study's work as independent tasks, which any process can do, and the trials that their results make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from selfother_stats._files import digest, make_folder
from selfother_stats._progress import progress, say
from selfother_stats.data_collection import preflight, store
from selfother_stats.data_collection.content_cue import ContentCue
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.making import Maker
from selfother_stats.data_collection.reading import Advance, Reader, Record
from selfother_stats.data_collection.tables import Asked, Row
from selfother_stats.materials.checks import described, listed_row
from selfother_stats.materials.examples import all_examples, conflicts
from selfother_stats.materials.prompts import ADAPTER_TABLES, contagion_items, study_items
from selfother_stats.materials.runs import Run, plan_runs
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import OwnAdapter, Study
from selfother_stats.trials.schema import Trials
from selfother_stats.trials.stretches import longest_stretch


@dataclass(frozen=True)
class Task:
    """Runs to train and read, or a user's adapter to read. With neither, it reads the untrained model."""

    name: str
    runs: tuple[Run, ...] = ()
    own: OwnAdapter | None = None


BASE = Task("base")


def plan_tasks(study: Study) -> list[Task]:
    """Without `BASE`. A seed's steering vectors are matched in length, so they are made together."""
    groups: dict[str, list[Run]] = {}
    for run in plan_runs(study):
        groups.setdefault(f"steering-seed{run.seed}" if run.regime == "steering" else run.name, []).append(run)
    return [*(Task(name, tuple(runs)) for name, runs in groups.items()), *(Task(x.path, own=x) for x in study.adapters)]


class Collection:
    def __init__(self, study: Study, wording: Wording, folder: Path) -> None:
        """The weights are loaded only when a task needs them."""
        self.study, self.wording, self.folder, self.tasks = study, wording, folder, plan_tasks(study)
        items = study_items(study, wording)
        self.of_base: Asked = list(items.items())
        self.asked: Asked = [(table, items[table]) for table in ADAPTER_TABLES]
        self.of_contagion: Asked = list(contagion_items(study, wording).items()) if wording.contagion else []
        prompts = [item.prompt for some in items.values() for item in some]
        self.base = LanguageModel(study, prompts, all_examples(study, wording))
        self.reader = Reader(self.base, folder)
        self.cue = ContentCue(study, wording, self.base, self.reader.store)
        self.maker = Maker(study, wording, self.base, self.reader.store)
        self.warnings = [note for each in study.adapters for note in self.base.check_adapter(study.locate(each.path))]
        self.metadata = described(study, wording) | {"warnings": self.warnings}
        self._change_shown = False

    def announce(self) -> None:
        shown = preflight.rendering(self.base.chat, self.base.prompts[0], next(iter(self.base.examples), None))
        for line in [*self.metadata["notices"], *shown, *self.warnings]:
            say(line)

    def _of_run(self, run: Run) -> Iterator[tuple[Row, Path, Asked]]:
        asked = [*self.asked, *(self.of_contagion if run.regime == "contagion" else [])]
        limits, incoherent = self.study.limits, []
        for point, folder in self.maker.reached(run):
            yield run.row(point) | {"folder": f"adapters/{folder.name}"}, folder, asked
            if run.regime == "steering" and limits.longest_stretch and not self.reader.reads_left(folder, asked):
                masses = [read.mass for reads, _ in self.reader.stored(folder, asked) for read in reads]
                incoherent += [mass < limits.incoherent_mass for mass in masses] + [False] * limits.rest_passes
                if limits.passed(longest_stretch(incoherent)):
                    return

    def adapters(self, task: Task) -> Iterator[tuple[Row, Path | None, Asked]]:
        """For each, its row in the trials, its folder, and what it is asked. A limit may cut off those after it."""
        if own := task.own:
            yield listed_row(own, own.path) | {"folder": own.path}, self.study.locate(own.path), self.asked
        elif not task.runs:
            yield {"adapter": "base", "role": "base", "folder": ""}, None, [*self.of_base, *self.cue.asked()]
        for run in task.runs:
            yield from self._of_run(run)

    def work_left(self, task: Task) -> float:
        reads = sum(self.reader.reads_left(folder, asked) for _, folder, asked in self.adapters(task))
        return reads + sum(map(self.maker.work_left, task.runs)) + (self.cue.work_left() if task == BASE else 0)

    def do(self, tasks: Sequence[Task]) -> None:
        left = {task: work for task in tasks if (work := self.work_left(task))}
        for task in left:
            if task.own:  # one that does not fit the model is refused before the others are read
                with self.base.adapted(self.study.locate(task.own.path)):
                    pass
        with progress(sum(left.values())) as advance:
            for task in left:
                # Another process may be at the same task. Once it is done, nothing is left here.
                with FileLock(make_folder(self.folder / ".locks") / digest(task.name)[:16]):
                    self._do(task, advance)

    def _do(self, task: Task, advance: Advance) -> None:
        if task == BASE:
            self.cue.sample()
        for run in task.runs:
            self.maker.make(run, advance)
        for row, folder, asked in self.adapters(task):
            self.reader.read(row["adapter"], folder, asked, advance)
            if folder and not self._change_shown:
                self._change_shown = True
                before, after = ([reads for reads, _ in self.reader.stored(x, self.asked)] for x in (None, folder))
                change = preflight.logit_change(before, after)
                say(f"The adapter {row['adapter']} changes an answer's log-probability by up to {change:.2g}")

    def trials(self, tasks: Sequence[Task] = ()) -> Trials:
        """Of the untrained model and these tasks, which are done."""
        record, notices = Record(self.reader), list(self.metadata["notices"])
        ((row, _, asked),) = self.adapters(BASE)
        untrained = record.add_reads("base", None, asked)[: len(self.asked)]
        record.add("adapters", [row])
        for task in tasks:
            for run in task.runs:
                notices += self._add_trace(record, run)
            for row, folder, asked in self.adapters(task):
                change = preflight.logit_change(untrained, record.add_reads(row["adapter"], folder, asked))
                record.add("adapters", [row | {"logit_change": change}])
        return record.trials(self.metadata | {"notices": notices})

    def _add_trace(self, record: Record, run: Run) -> Iterator[str]:
        """Say if a limit stopped the run."""
        made, examples = list(self._of_run(run)), self.maker.examples(run)
        for _, folder, _ in made:
            trace, setup = store.load_trace(folder)
            record.made_with(setup)
        steps = zip(trace, conflicts(examples), strict=False)
        rows = [{"run": run.name, "stopped": False, **step, **conflict} for step, conflict in steps]
        record.add("training", rows, (each.prompt for step in examples for each in step))
        unread = f" {len(run.checkpoints) - len(made)} of its doses were not read." * (len(made) < len(run.checkpoints))
        if rows and rows[-1]["stopped"]:
            yield (
                f"The limit stopped {run.name} after {len(rows)} of {run.steps} "
                f"steps, and it was read as it was.{unread}"
            )
        elif unread:
            yield f"The limit on incoherent passes stopped {run.name}.{unread}"
