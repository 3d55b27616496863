"""Studies as files hold them, and as hashes see them. Neither depends on today's defaults, so those may change."""

from functools import cache
from pathlib import Path

import yaml

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name
from selfother_stats.core.record import Json
from selfother_stats.study.loading import changes, merged, nested
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import validate

HASH_VERSION = 2
"""Version 1 hashed the user's files byte for byte, and did not hash a model's folder. It is not named in its files."""
FINE_TUNING = ("design", "training", "adapters", "planted", "claims")


@cache
def assumed() -> Json:
    """The one migration of studies: what earlier releases assumed for each key."""
    return dict(yaml.safe_load((Path(__file__).parent / "assumed.yaml").read_bytes()))


def stored_study(content: Json | None) -> Study:
    """A study as trials, results or a registration hold it."""
    try:
        return validate(merged(assumed(), content or {}), Study, "stored study")
    except InputError as error:
        raise InputError(f"{error} If a newer release wrote it, upgrade selfother-stats.") from None


def hashed_settings(study: Study) -> Json:
    """The resolved settings, less those that `stored_study` would fill in. So a key added later changes no hash."""
    return nested({change.key: change.new for change in changes(assumed(), study.resolved())})


def piloted_hash(study: Study) -> str:
    """Of all that a pilot's findings rest on. It shows whether any of that was changed afterwards."""
    settings, design = hashed_settings(study), study.design
    arms = [sorted(design.arms), design.dose_kind, sorted(design.doses), study.model.system_prompt]
    model = short_name(str(study.model.id))
    return "h" + digest([model, *arms, *(settings.get(key) for key in ("materials", "training", "dpo"))])[:12]


def customised(study: Study, section: str) -> list[str]:
    """The section's keys that the user chose. A file from `init` spells out its day's defaults, which are no choice."""
    settings = {section: study.resolved()[section]}
    today, earlier = (
        [each.key for each in changes(defaults, settings)] for defaults in (Study().resolved(), assumed())
    )
    return [key for key in today if key in earlier]


def fine_tunes(study: Study) -> bool:
    """A study that lists injection experiments does so only if it says so, or says something about fine-tuning."""
    if study.predicts:
        return False
    if not study.injection.experiments:
        return True
    if study.injection.fine_tunes_too is not None:
        return study.injection.fine_tunes_too
    return any(customised(study, section) for section in FINE_TUNING)
