"""`tutor`: teach a model the skills that the gates ask for, and save it as a host."""

from pathlib import Path

from selfother_stats.api.arguments import public
from selfother_stats.api.extras import required_backend
from selfother_stats.api.folders import locked
from selfother_stats.api.studies import open_study
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.materials.lessons import plan_lessons
from selfother_stats.materials.wording import load_wording, require_offers
from selfother_stats.study.host import Tutoring, find_host
from selfother_stats.study.loading import StudyLike, of_model
from selfother_stats.study.schema import Limits
from selfother_stats.study.yaml_file import validate


@public
def tutor(
    model: PathLike,
    output: PathLike,
    *,
    study: StudyLike | None = None,
    steps: int = 400,
    learning_rate: float = 0.0015,
    rank: int = 8,
    seed: int = 0,
) -> Path:
    """Train a LoRA that teaches a model to pass the gates, and return its folder, which a study can name as its model.

    A study on such a host tests the instrument, and not self-knowledge.

    Parameters
    ----------
    model
        A Hugging Face id or a folder.
    output
        A new or empty folder.
    study
        Gives the construct, the rating scale, the precision and the device.
    steps
        Of each of the two rounds.
    learning_rate, rank
        Of the LoRA, at its peak.
    seed
        Fixes the lessons and the initial weights.

    Examples
    --------
    >>> so.tutor("HuggingFaceTB/SmolLM2-135M-Instruct", "barely-tutored", steps=1).name
    'barely-tutored'
    """
    settings = validate({"steps": steps, "learning_rate": learning_rate, "rank": rank, "seed": seed}, Tutoring, "tutor")
    if not str(model).strip():
        raise InputError("Name the model to tutor.")
    plan = of_model(open_study({} if study is None else study), str(model))
    plan = plan.model_copy(update={"limits": Limits()})  # those are for a study's arms, and could cut the lessons short
    if find_host(plan):
        raise InputError(f"{model} is a tutored host already. Name the model that it was made from.")
    if plan.model.quantisation:
        raise InputError("model.quantisation: a host's lessons would be lost in 4-bit weights. Set it to null.")
    required_backend(plan, "tutor")
    require_offers(plan, "tutor")
    lessons = plan_lessons(plan, load_wording(plan), settings)
    with locked(output) as folder:
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(f"{output} is not empty. Give a new or empty folder.")
        from selfother_stats.data_collection.training.tutoring import train_host

        train_host(plan, lessons, settings, folder)
    return folder
