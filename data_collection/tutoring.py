"""Train a host's LoRA on the lessons."""

import os
from pathlib import Path

from selfother_stats._files import filling, write_json
from selfother_stats._progress import progress
from selfother_stats.data_collection import store
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.runner import naming_memory
from selfother_stats.data_collection.training import training
from selfother_stats.materials.lessons import Lessons
from selfother_stats.materials.wording import construct_folder
from selfother_stats.study.host import RECORD, HostRecord, Tutoring, weights_hash
from selfother_stats.study.schema import Study, Training

WARM_UP_STEPS = 10
COOLING_SHARE = 0.4
"""Over this last share of the steps, the learning rate falls to nothing."""


def train_host(study: Study, lessons: Lessons, settings: Tutoring, folder: Path) -> None:
    base = LanguageModel(study, [each.prompt for each in lessons.steps[0]], lessons.steps[0])
    lora = Training(rank=settings.rank, alpha=2 * settings.rank, learning_rate=settings.learning_rate)

    def schedule(step: int) -> float:
        return min(1, step / WARM_UP_STEPS, (settings.steps + 1 - step) / (COOLING_SHARE * settings.steps))

    with (
        naming_memory(),
        training(base, lessons.steps, lora, settings.seed, schedule=schedule) as (model, descent),
        progress(settings.steps) as advance,
    ):
        trace = []
        for step in descent:
            trace.append(step)
            advance(f"tutoring, at a loss of {step['loss']:.2f}", 1)
        with filling(folder) as temporary:
            model.save_pretrained(str(temporary), save_embedding_layers=False)
            (temporary / "README.md").unlink(missing_ok=True)  # peft's empty model card
            write_json(temporary / store.TRACE, {"setup": base.setup, "steps": trace})
    source = base.source
    record = HostRecord(
        model=source.location if source.commit else Path(os.path.relpath(source.location, folder)).as_posix(),
        revision=base.identity["revision"],
        tutoring=settings,
        materials=construct_folder(study).resolve().name,
        scale=study.probes.scale,
        lessons_hash=lessons.hash,
        weights_hash=weights_hash(folder),
        offers=lessons.offers,
        questions=lessons.questions,
    )
    write_json(folder / RECORD, record.model_dump(mode="json"))
