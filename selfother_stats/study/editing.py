"""Change some keys of a study file, and leave its comments and its layout as they are."""

from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedSeq

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import atomic
from selfother_stats.study.loading import load_study, nested, with_changes
from selfother_stats.study.schema import Study
from selfother_stats.study.yaml_file import read_yaml


def write_into(file: Path, settings: Mapping[str, object]) -> None:
    """`settings` has keys such as `training.steps`. The file is replaced only if nothing else in it would change."""
    wanted = with_changes(load_study(file), nested(settings))
    editor = YAML(pure=True)
    editor.preserve_quotes, editor.width = True, 10_000
    editor.representer.add_representer(type(None), _as_null)
    content, text = editor.load(file.read_bytes()), StringIO()
    for key, value in settings.items():
        *sections, last = key.split(".")
        holder = content
        for name in sections:
            holder = holder.setdefault(name, {})
        holder[last] = _on_one_line(value) if isinstance(value, list) else value
    editor.dump(content, text)
    with atomic(file.resolve()) as temporary:
        temporary.write_text(text.getvalue(), encoding="utf-8")
        if read_yaml(temporary, Study).model_dump() != wanted.model_dump():
            listed = "; ".join(f"{key}: {value}" for key, value in settings.items())
            raise InputError(f"{file} cannot be edited without changing more. Set these by hand: {listed}.")


def _on_one_line(values: list[object]) -> CommentedSeq:
    listed = CommentedSeq(values)
    listed.fa.set_flow_style()
    return listed


def _as_null(representer: Any, _: None) -> Any:
    return representer.represent_scalar("tag:yaml.org,2002:null", "null")
