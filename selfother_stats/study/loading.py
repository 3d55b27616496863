"""Find a study by path or preset name, and write one out with comments."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from selfother_stats._errors import InputError, suggest
from selfother_stats._files import PathLike, write_text
from selfother_stats.study.schema import THIRD_PERSON, Probes, Study
from selfother_stats.study.section import Section
from selfother_stats.study.yaml_file import read_yaml, validate

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
OPTIONS = {"analysis", "gates"}
"""The sections that can be changed once the trials exist."""
NEW_STUDY: dict[str, dict[str, Any]] = {
    "training": {"offers_drawn": "per_seed", "loss_on": "answer_and_end"},
    "probes": {"scale": "0-9", "addressees": [*Probes().addressees, THIRD_PERSON]},
    "content_cue": {"histories": 4},
}
"""What `init` writes where a preset is silent. They cannot be the defaults, which existing study files rely on."""
AS_INIT_ASKS = {"probes": {"scale": NEW_STUDY["probes"]["scale"]}, "compute": {"pack_tokens": 1024}}
"""The study of a command that is given none, and prepares for a new one."""
StudyLike = Study | PathLike | Mapping[str, Any]


def load_study(study: StudyLike) -> Study:
    """A study from a YAML file, a preset's name, or a mapping with the file's keys."""
    if isinstance(study, Study):
        return study
    if isinstance(study, Mapping):
        return validate(dict(study), Study, "study")
    path = Path(study).expanduser()
    if not path.is_file():
        if str(study) not in PRESETS:
            raise InputError(f"{study}: no such study file, and no preset of that name. {suggest(str(study), PRESETS)}")
        path = PRESETS[str(study)]
    loaded = read_yaml(path, Study)
    loaded._file = None if path in PRESETS.values() else path.absolute()
    return loaded


def stored_study(content: Any) -> Study:
    """A study as trials or a registration hold it."""
    try:
        return validate(content or {}, Study, "stored study")
    except InputError as error:
        raise InputError(f"{error} If a newer release wrote it, upgrade selfother-stats.") from None


def changes(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Each setting that differs, in words."""
    for key, value in new.items():
        if isinstance(value, dict):
            yield from changes(old[key], value, f"{prefix}{key}.")
        elif value != old[key]:
            yield f"{prefix}{key} is {value}, not {old[key]}"


def init(preset: str = "protocol", output: PathLike = "study.yaml") -> Path:
    """Write a new study from a preset, with every key and its meaning. An existing file is never replaced."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}'. {suggest(preset, PRESETS)}")
    target = Path(output).expanduser()
    if target.exists():
        raise InputError(f"{target} already exists. Choose another name with -o, or remove it.")
    header = [line for line in PRESETS[preset].read_text(encoding="utf-8").splitlines() if line.startswith("#")]
    content = read_yaml(PRESETS[preset], Study).model_dump(exclude_unset=True)
    content |= {name: settings | content.get(name, {}) for name, settings in NEW_STUDY.items()}
    write_text(target, "\n".join([*header, *_commented(load_study(content)), ""]))
    return target


def _commented(section: Section, indent: str = "") -> Iterator[str]:
    plain = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from ["", f"{indent}# {field.description}", f"{indent}{name}:", *_commented(value, indent + "  ")]
        else:
            text = yaml.safe_dump([plain[name]], default_flow_style=True, width=1000).strip()[1:-1]
            yield f"{f'{indent}{name}: {text}':<34}  # {field.description}"
