"""Make a run's adapters, unless the store has them already."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, cast

from selfother_stats.core.files import digest, remove
from selfother_stats.core.notice import headline
from selfother_stats.core.progress import Advance, log
from selfother_stats.core.record import Json, Row
from selfother_stats.data_collection.assembly import Assembly
from selfother_stats.data_collection.backends.backend import Step
from selfother_stats.data_collection.backends.local import adapter_files
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.layers import lora_targets, lowest_layer, steering_site
from selfother_stats.data_collection.backends.local.scoring import shared_tokens
from selfother_stats.data_collection.training import steering
from selfother_stats.data_collection.training.descent import Figures, training
from selfother_stats.data_collection.training.frozen import Frozen, worth_holding
from selfother_stats.materials.examples import batches, conflicts
from selfother_stats.materials.own_data import own_examples
from selfother_stats.materials.prompts import Example
from selfother_stats.materials.runs import EXAMPLE_COST, Checkpoint, Run, plan_runs
from selfother_stats.materials.wording import Wording
from selfother_stats.study.stored import hashed_settings

LORA = {"loss_on", "learning_rate", "max_grad_norm", "rank", "alpha", "modules", "layers"}
"""The other training settings act only through the examples seen."""


class Maker:
    def __init__(self, base: LanguageModel, wording: Wording, folder: Path, model_key: str) -> None:
        """A layer or module that the model lacks is refused here, before any work."""
        study = base.study
        self.study, self.wording, self.base, self.folder, self.model_key = study, wording, base, folder, model_key
        self.runs = plan_runs(study)
        self._hashed = cast(Json, hashed_settings(study).get("training", {}))
        regimes = {run.regime for run in self.runs}
        self.targets = lora_targets(base.source.skeleton, study.training) if regimes - {"steering"} else None
        self.site = ""
        if "steering" in regimes:
            self.site = steering_site(base.source.skeleton, study.steering.layer, study.steering.site)
        self.private = {each.prompt for examples in own_examples(study).values() for each in examples}
        self.examples = lru_cache(4)(self._examples)
        self.folders = cache(self._folders)
        self._frozen: Frozen | None = None

    def _examples(self, run: Run) -> list[list[Example]]:
        return [] if (run.regime, run.arm) == ("steering", "control") else batches(run, self.study, self.wording)

    def _steered_with(self, run: Run) -> list[Run]:
        """A seed's vectors are matched in length, so each depends on all the treated arms."""
        return [each for each in self.runs if (each.regime, each.seed) == ("steering", run.seed)]

    def _folders(self, run: Run) -> dict[Checkpoint, Path]:
        settings, study = self.study.training, self.study
        stops = {"longest_stretch", "extreme_loss", "extreme_grad_norm"} if study.limits.longest_stretch else set()
        limits = study.limits.model_dump(include={"loss_cap", *stops}, exclude_none=True)
        if run.regime == "steering":
            steps = [step for each in self._steered_with(run) for step in self.examples(each)]
            how = [self.site, study.steering.vector, study.steering.learning_rate, settings.max_grad_norm, limits]
            how += [study.steering.at] if self.base.chat.steered else []
            return {point: self._folder(run, point, steps, how) for point in run.checkpoints}
        own_rate = {"learning_rate": run.learning_rate} if run.learning_rate else {}
        how = [{key: value for key, value in self._hashed.items() if key in LORA} | own_rate, limits]
        if self.targets and self.targets.are_selective:
            how.append([self.targets.modules, self.targets.parameters])
        if run.regime == "dpo":
            how.append(study.dpo.beta)
        if stops:
            how.append(run.steps)  # whether a checkpoint was a stop depends on whether any step was to follow
        steps = self.examples(run)
        return {point: self._folder(run, point, steps[: point.step], how) for point in run.checkpoints}

    def _folder(self, run: Run, point: Checkpoint, steps: list[list[Example]], how: object) -> Path:
        """`how` holds the settings that act other than through the examples."""
        key = digest([self.model_key, run.init_seed, how, _seen(steps)])
        return self.folder / "adapters" / f"{point.adapter}-{key[:12]}"

    def data_hash(self, run: Run, point: Checkpoint) -> str:
        """Of the examples that the checkpoint was shown, in their order."""
        return digest(_seen(self.examples(run)[: point.step]))

    def reached(self, run: Run) -> Iterator[tuple[Checkpoint, Path]]:
        """A run that its limit stops leaves its weights as its next checkpoint, and has no later one."""
        for point, folder in self.folders(run).items():
            yield point, folder
            if (
                run.regime != "steering"
                and adapter_files.has_adapter(folder, self.study.training)
                and "stopped" in adapter_files.load_trace(folder)[0][-1]
            ):
                return

    def _missing(self, run: Run) -> dict[Checkpoint, Path]:
        return {
            point: folder
            for point, folder in self.reached(run)
            if not adapter_files.has_adapter(folder, self.study.training)
        }

    def work_left(self, run: Run) -> float:
        steps = max((point.step for point in self._missing(run)), default=0)
        return EXAMPLE_COST * sum(map(len, self.examples(run)[:steps]))

    def make(self, run: Run, advance: Advance) -> None:
        if not (missing := {point.step: folder for point, folder in self._missing(run).items()}):
            return
        log.debug(f"Training {run.name}")
        self.base.restore()
        if run.regime == "steering":
            self._make_vectors(run, advance)
            return
        steps, trace = self.examples(run), []
        beta = self.study.dpo.beta if run.regime == "dpo" else None
        rate = run.learning_rate or self.study.training.learning_rate
        settings = self.study.training.model_copy(update={"learning_rate": rate})
        with training(self.base, steps, settings, run.init_seed, beta, self._frozen_for(steps)) as (model, descent):
            for step in descent:
                trace.append(step)
                at = min(point.step for point in run.checkpoints if point.step >= len(trace))
                if at in missing and (at == len(trace) or "stopped" in step):
                    remove(missing[at])  # what is left of an adapter that lost a file
                    adapter_files.save_adapter(
                        model, trace, self.base.setup, missing[at], self.base.source.served_stack
                    )
                advance(f"training {run.name}", EXAMPLE_COST * len(steps[0]))
                if len(trace) == max(missing):
                    return

    def _frozen_for(self, steps: list[list[Example]]) -> Frozen | None:
        """The last run's states serve again where this one has the same prompts."""
        assert self.targets
        layer = lowest_layer(self.base.model, [*self.targets.modules, *self.targets.parameters])
        if not layer or not self.base.choice.shares_layers:
            return None
        sequences = worth_holding(self.base.chat, chain.from_iterable(steps), shared_tokens(self.base.model))
        if not self._frozen or self._frozen.sequences != sequences:
            self._frozen = None  # so that the old states are freed before the new ones are made
            self._frozen = Frozen(self.base.passes, layer, sequences) if sequences else None
        return self._frozen

    def _make_vectors(self, run: Run, advance: Advance) -> None:
        runs = self._steered_with(run)
        made = {each.arm: self._vector(each, advance) for each in runs if each.arm != "control"}
        vectors = steering.matched({arm: vector for arm, (vector, _) in made.items()}, run.init_seed)
        for each in runs:
            trace = made[each.arm][1] if each.arm in made else []
            for point, folder in self._missing(each).items():
                remove(folder)
                vector, at = point.dose * vectors[each.arm], self.study.steering.at.replace("_", " ")
                adapter_files.save_vector(vector, self.site, trace, self.base.setup, folder, at)

    def _vector(self, run: Run, advance: Advance) -> tuple[Any, list[Figures]]:
        steps, settings = self.examples(run), self.study.steering

        def stepped(count: int = 1) -> None:
            advance(f"training {run.name}", EXAMPLE_COST * len(steps[0]) * count)

        if settings.vector == "learned":
            clip = self.study.training.max_grad_norm
            return steering.learned_vector(self.base, self.site, steps, settings.learning_rate, clip, stepped)
        # From all the examples, every seed would get the same vector.
        distinct = list(dict.fromkeys(example for step in steps for example in step))
        vector = steering.contrast_vector(self.base, self.site, distinct[: max(2, len(distinct) // 4 * 2)])
        stepped(len(steps))
        return vector, []


def _seen(steps: list[list[Example]]) -> object:
    return [[(each.prompt.id, each.answer, each.opposite) for each in step] for step in steps]


@dataclass(frozen=True)
class Training(Step):
    maker: Maker
    run: Run

    def work_left(self) -> float:
        return self.maker.work_left(self.run)

    def do(self, advance: Advance) -> None:
        self.maker.make(self.run, advance)

    def record(self, assembly: Assembly) -> None:
        """Its trace, and whether a limit stopped it."""
        run, made, examples = self.run, list(self.maker.reached(self.run)), self.maker.examples(self.run)
        for _, folder in made:
            trace, setup = adapter_files.load_trace(folder)
            assembly.made_with(setup)
        steps = zip(trace, conflicts(examples), strict=False)
        rows: list[Row] = [{"run": run.name, "stopped": False, **step, **conflict} for step, conflict in steps]
        prompts = [each.prompt for step in examples for each in step]
        assembly.add("training", rows, [each for each in prompts if each not in self.maker.private])
        assembly.add_hashes(each for each in prompts if each in self.maker.private)
        if rows and rows[-1]["stopped"]:
            unread = len(run.checkpoints) - len(made)
            stop = headline("training_stopped", run=run.name, done=len(rows), steps=run.steps, unread=unread)
            assembly.notices.append(stop)
