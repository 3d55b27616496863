"""A chat template that is not the model's own: one that an adapter was saved with, or one that the study names."""

import json
from pathlib import Path

from selfother_stats.core.errors import InputError
from selfother_stats.materials.hub_adapters import TEMPLATE_FILES, adapter_folder
from selfother_stats.study.schema import Study

MODELS_OWN = "base"
"""As `model.chat_template`, this keeps the model's own, whatever the adapters hold."""


def template_in(path: Path) -> str | None:
    """That of a folder, as transformers saves it; or the text of a file."""
    files = [path / name for name in TEMPLATE_FILES] if path.is_dir() else [path]
    for file in filter(Path.is_file, files):
        try:
            text = file.read_text("utf-8-sig")
            template = json.loads(text).get("chat_template") if file.suffix == ".json" else text
            if isinstance(template, list):  # one for each use
                template = {each["name"]: each["template"] for each in template}.get("default")
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{file}: no chat template can be read from it. Get a whole copy, in UTF-8.") from None
        if template:
            return str(template)
    return None


def named_template(study: Study) -> str | None:
    """None where the model's own is used."""
    name = study.model.chat_template
    if name is None or name == MODELS_OWN:
        return None
    listed = next((each for each in study.adapters if each.path == name), None)
    if template := template_in(adapter_folder(study, listed) if listed else study.locate(name)):
        return template
    raise InputError(f"model.chat_template: {name} holds no chat template. Name a .jinja file or an adapter's folder.")
