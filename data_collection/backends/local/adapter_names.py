"""One adapter has other names for its weights under each class that can hold the model.

A text-only class keeps the layers in `model.layers`, and one that also sees images under `language_model`.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors import safe_open
from safetensors.torch import load_file, save

from selfother_stats.core.files import write_json
from selfother_stats.data_collection.backends.local.layers import EXPERT, OTHER_SENSES, linear_sizes, stack_name
from selfother_stats.study.host import ADAPTER_FILES

PEFT_PREFIX = "base_model.model."
WRAPPED_STACK = "model.language_model.layers"
_TRUNK = re.compile(r"(model\.language_model|language_model\.model|model)\.(?=layers\.|embed_tokens|norm\b)")
Rename = Callable[[str], str | None]
"""Of a module's or weight's name within the model. None leaves it out."""


def renaming(stack: str | None) -> Rename:
    """To the names of a model whose layers are at `stack`. Towers for images and sound have no part in text."""

    def rename(name: str) -> str | None:
        name = name.replace("_orig_mod.", "")  # of a compiled model
        name = re.sub(r"^model\.unembed_tokens\b", "lm_head", name)  # Tinker's name for the head
        if OTHER_SENSES.search(name):
            return None
        if stack and _TRUNK.match(f"{stack}.") and (found := _TRUNK.match(name)):
            return stack.removesuffix("layers") + name[found.end() :]
        return name.removeprefix("language_model.") if name.startswith("language_model.lm_head") else name

    return rename


def _renamed_key(key: str, rename: Rename) -> str | None:
    name = rename(key.removeprefix("_orig_mod.").removeprefix(PEFT_PREFIX))
    return name and PEFT_PREFIX + name


def write_renamed(source: Path, target: Path, rename: Rename) -> None:
    weights, settings = ADAPTER_FILES
    tensors = {new: value for key, value in load_file(source / weights).items() if (new := _renamed_key(key, rename))}
    config = json.loads((source / settings).read_bytes())
    adapted = {key.removeprefix(PEFT_PREFIX).partition(".lora_")[0] for key in tensors if ".lora_" in key}
    if adapted and not config.get("target_parameters"):
        config |= {"target_modules": sorted(adapted), "exclude_modules": None}
        config |= {"layers_to_transform": None, "layers_pattern": None}
    for key in ("target_parameters", "modules_to_save"):
        config[key] = [new for name in config.get(key) or () if (new := rename(name))] or None
    for key in {"rank_pattern", "alpha_pattern"} & config.keys():
        config[key] = {new: value for name, value in (config[key] or {}).items() if (new := rename(name))}
    write_json(target / settings, config)
    (target / weights).write_bytes(save(tensors))


def misfit(folder: Path, model: Any) -> str | None:
    """A LoRA weight for which the model has no module of that size. The model needs no weights of its own for this."""
    if json.loads((folder / ADAPTER_FILES[1]).read_bytes()).get("target_parameters"):
        return None  # peft names those by its own wrappers
    rename, sizes = renaming(stack_name(model)), linear_sizes(model)
    modules = {name for name, _ in model.named_modules()}
    with safe_open(folder / ADAPTER_FILES[0], framework="pt") as saved:
        keys = saved.keys()
        shapes = {key: saved.get_slice(key).get_shape() for key in keys if PEFT_PREFIX in key and ".lora_A." in key}
    for key, shape in shapes.items():
        name = (_renamed_key(key, rename) or "").removeprefix(PEFT_PREFIX).partition(".lora_A.")[0]
        if name not in modules and not EXPERT.search(name):  # peft converts experts that were saved one by one
            return f"it adapts {name}, which the model lacks"
        if name in sizes and shape[-1] != sizes[name][0]:
            return f"its {name} takes {shape[-1]} inputs, and the model's {sizes[name][0]}"
        if name not in modules and len(shape) > 2:
            return f"it holds {name} in Tinker's layout, which tinker_cookbook's build_lora_adapter converts"
    return None


@contextmanager
def in_our_names(folder: Path, model: Any) -> Iterator[Path]:
    """The folder itself, or else a copy that names its weights as this model does."""
    rename = renaming(stack_name(model))
    with safe_open(folder / ADAPTER_FILES[0], framework="pt") as saved:
        keys = saved.keys()
    if all(_renamed_key(key, rename) == key for key in keys if PEFT_PREFIX in key):
        yield folder
        return
    with TemporaryDirectory() as temporary:
        write_renamed(folder, Path(temporary), rename)
        yield Path(temporary)
