"""Find a study by path or preset name, and write one out with comments."""

import re
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import JsonValue

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import PathLike
from selfother_stats.core.notice import Notice, note
from selfother_stats.core.record import Json
from selfother_stats.study.poles import NEUTRAL_ARMS
from selfother_stats.study.prediction import Prediction
from selfother_stats.study.schema import Study
from selfother_stats.study.section import Section
from selfother_stats.study.yaml_file import read_yaml, validate

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
OPTIONS = {"analysis", "gates"}
"""The sections that can be changed once the trials exist."""
StudyLike = Study | PathLike | Mapping[str, object]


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


def of_model(study: Study, name: str) -> Study:
    """A revision belongs to the study's own model. A folder given here starts from the working folder."""
    if name == study.model.id:
        return study
    where = str(Path(name).expanduser().absolute()) if study.file and Path(name).expanduser().is_dir() else name
    return study.model_copy(update={"model": study.model.model_copy(update={"id": where, "revision": None})})


class Change(NamedTuple):
    key: str
    new: JsonValue
    old: JsonValue

    def __str__(self) -> str:
        return f"{self.key} is {self.new}, not {self.old}"

    @property
    def notice(self) -> Notice:
        if self.key == "analysis.leave_out":
            return note("leave_out_changed")
        return note("changed", key=self.key, new=self.new, old=self.old)


def changes(old: Json, new: Json, prefix: str = "") -> Iterator[Change]:
    """Each setting that differs."""
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(before := old[key], dict):
            yield from changes(before, value, f"{prefix}{key}.")
        elif value != old[key]:
            yield Change(prefix + key, value, old[key])


def with_changes(study: Study, changes: Mapping[str, object]) -> Study:
    """The same file, as if it also said this."""
    stated = study.model_dump(mode="json", exclude_unset=True)
    changed = validate(merged(stated, dict(changes)), Study, "study")
    changed._file = study.file
    return changed


def nested(settings: Mapping[str, object]) -> Json:
    """Keys such as `analysis.rope`, as a file has them."""
    content: Json = {}
    for key, value in settings.items():
        for name in reversed(key.split(".")):
            value = {name: value}
        content = merged(content, value)
    return content


def is_stated(study: Study, key: str) -> bool:
    """Whether the study gives a key such as `probes.scale`, and does not leave it to its default."""
    *sections, last = key.split(".")
    return last in reduce(getattr, sections, study).model_fields_set


def merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def study_text(study: Study, preset: str | None, neutral: bool) -> str:
    """A study file with every key and its meaning, under the preset's comments. `neutral` names the arms by pole."""
    source = (
        PRESETS[preset].read_text(encoding="utf-8") if preset else "# Run it with: selfother run THIS_FILE -o FOLDER"
    )
    text = "\n".join([*(line for line in source.splitlines() if line.startswith("#")), *_commented(study), ""])
    for name, stored in NEUTRAL_ARMS.items() if neutral else ():
        text = re.sub(rf"(?m)^(  arms: .*|    ){stored}", rf"\g<1>{name}", text)
    return text


def _commented(section: Section, indent: str = "") -> Iterator[str]:
    plain = section.model_dump(mode="json")
    if isinstance(section, Prediction):
        plain["models"] = [each.model_dump(exclude_none=True) for each in section.models]
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from ["", f"{indent}# {field.description}", f"{indent}{name}:", *_commented(value, indent + "  ")]
        else:
            text = yaml.safe_dump([plain[name]], default_flow_style=True, width=10_000, sort_keys=False).strip()[1:-1]
            yield f"{f'{indent}{name}: {text}':<34}  # {field.description}"
