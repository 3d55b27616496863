"""What a fine-tuning study will take on this machine, as far as that can be known."""

from selfother_stats.api.extras import required_backend
from selfother_stats.core.errors import InputError, NotInstalled, Unloadable
from selfother_stats.core.progress import log
from selfother_stats.data_collection.backends.backend import READING_TIME, TRAINING_TIME, Cost
from selfother_stats.data_collection.workload import costs_without_model
from selfother_stats.study.schema import Study


def forecast(study: Study) -> list[Cost]:
    try:
        return required_backend(study).costs(study)
    except (Unloadable, NotInstalled) as error:
        if study.served.kind:
            raise
        log.warning(f"{error}\nWithout the model, its tokens are guessed, and its time and memory are not known.")
        return costs_without_model(study)


def hours_of(study: Study) -> tuple[float, float] | None:
    """Of training and of reading. None where the study's model cannot be looked at here."""
    if study.model.id is None:
        return None
    try:
        amounts = {cost.need: cost.amount for cost in required_backend(study).costs(study)}
    except InputError as error:
        log.debug(str(error))
        return None
    return (amounts[TRAINING_TIME], amounts[READING_TIME]) if TRAINING_TIME in amounts else None
