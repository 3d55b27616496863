"""An adapter's folder holds a peft LoRA or a vector, with the trace of its training."""

import hashlib
import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from selfother_stats.core.files import atomic, file_digest, write_json
from selfother_stats.study.host import ADAPTER_FILES
from selfother_stats.trials.metadata import Setup

VECTOR, SITE, TRACE = "vector.safetensors", "steering.json", "training.json"
INJECTED = "injected tokens"


def tensor_digest(values: Any) -> str:
    return hashlib.sha256(values.numpy().tobytes()).hexdigest()


def is_injection(folder: Path) -> bool:
    return is_vector(folder) and json.loads((folder / SITE).read_bytes()).get("at") == INJECTED


def is_vector(folder: Path) -> bool:
    return (folder / VECTOR).exists()


def _files(folder: Path) -> list[Path]:
    """The weights, and the settings that say where they go."""
    return [folder / name for name in ((VECTOR, SITE) if is_vector(folder) else ADAPTER_FILES)]


def digests(folder: Path) -> list[str]:
    return [file_digest(path) for path in _files(folder)]


def has_weights(folder: Path) -> bool:
    """Whether they are there and whole. A copy between machines can leave them cut short."""
    weights, settings = _files(folder)
    try:
        json.loads(settings.read_bytes())
        with safe_open(weights, framework="pt"):
            return True
    except (OSError, ValueError, SafetensorError):
        return False


def has_adapter(folder: Path) -> bool:
    try:
        load_trace(folder)
    except (OSError, ValueError, KeyError):
        return False
    return has_weights(folder)


def save_vector(
    vector: Any, site: str, trace: list[dict[str, float]], setup: Setup, folder: Path, at: str = "every token"
) -> None:
    with atomic(folder) as temporary:
        write_json(temporary / SITE, {"added_to_output_of": site, "at": at, "length": float(vector.norm())})
        write_json(temporary / TRACE, {"setup": setup, "steps": trace})
        save_file({"vector": vector}, temporary / VECTOR)


def load_vector(folder: Path) -> tuple[str, Any]:
    return json.loads((folder / SITE).read_bytes())["added_to_output_of"], load_file(folder / VECTOR)["vector"]


def save_adapter(model: Any, trace: list[dict[str, float]], setup: Setup, folder: Path) -> None:
    with atomic(folder) as temporary:
        model.save_pretrained(str(temporary), save_embedding_layers=False)
        write_json(temporary / TRACE, {"setup": setup, "steps": trace})


def load_trace(folder: Path) -> tuple[list[dict[str, float]], Setup]:
    stored = json.loads((folder / TRACE).read_bytes())
    return stored["steps"], stored["setup"]
