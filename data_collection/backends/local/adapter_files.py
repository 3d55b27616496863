"""An adapter's folder holds a peft LoRA or a vector, with the trace of its training."""

import hashlib
import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from selfother_stats.core.errors import WriteError
from selfother_stats.core.files import atomic, file_digest, text_digest, write_json
from selfother_stats.data_collection.backends.local.adapter_names import renaming, write_renamed
from selfother_stats.study.host import ADAPTER_FILES
from selfother_stats.study.schema import Training
from selfother_stats.trials.metadata import Setup

VECTOR, SITE, TRACE = "vector.safetensors", "steering.json", "training.json"
INJECTED, LAST = "injected tokens", "last token"
FOR_VLLM = "vllm"
SETTINGS_SUM = "settings_sha256"


def tensor_digest(values: Any) -> str:
    return hashlib.sha256(values.numpy().tobytes()).hexdigest()


def added_at(folder: Path) -> str | None:
    """At which tokens, if it is a vector."""
    return json.loads((folder / SITE).read_bytes()).get("at") if is_vector(folder) else None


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


def has_adapter(folder: Path, settings: Training | None = None) -> bool:
    """Whether one that was made here is whole, and as it was made.

    One from before its settings had a checksum is held to the study's `settings`, where they would scale its weights.
    """
    try:
        load_trace(folder)
        stored = json.loads((folder / TRACE).read_bytes())
    except (OSError, ValueError, KeyError):
        return False
    if not has_weights(folder) or any(stored.get(name, value) != value for name, value in _checksums(folder).items()):
        return False
    if SETTINGS_SUM in stored or settings is None or is_vector(folder):
        return True
    config = json.loads(_files(folder)[1].read_bytes())
    is_plain = not any(config.get(name) for name in ("use_rslora", "use_dora", "rank_pattern", "alpha_pattern"))
    return is_plain and (config.get("r"), config.get("lora_alpha")) == (settings.rank, settings.alpha)


def _checksums(folder: Path) -> dict[str, str]:
    weights, settings = _files(folder)
    return {"sha256": file_digest(weights), SETTINGS_SUM: text_digest(settings)}


def fault_in(folder: Path) -> str | None:
    """What is wrong with an adapter's files, whatever the model."""
    if not has_weights(folder):
        return "is damaged or incomplete. Get a whole copy."
    if not isinstance(json.loads(_files(folder)[1].read_bytes()), dict):
        return f"has a {_files(folder)[1].name} that holds no settings. Get a whole copy."
    if not (weights := load_file(_files(folder)[0])):
        return "holds no weights in its file. With DeepSpeed or FSDP, gather them before saving."
    for name, values in weights.items():
        if not values.numel():
            return f"holds no weights for {name}. With DeepSpeed or FSDP, gather them before saving."
        if not values.float().isfinite().all():
            return f"holds NaN or infinity in its weights ({name}). Its training diverged."
        if ".lora_A." in name and not values.any():
            return f"has only zeros in {name}, which training never leaves. Get a whole copy."
    return None


def _write_trace(folder: Path, trace: list[dict[str, float]], setup: Setup) -> None:
    write_json(folder / TRACE, {"setup": setup, **_checksums(folder), "steps": trace})


def save_vector(
    vector: Any, site: str, trace: list[dict[str, float]], setup: Setup, folder: Path, at: str = "every token"
) -> None:
    with atomic(folder) as temporary:
        write_json(temporary / SITE, {"added_to_output_of": site, "at": at, "length": float(vector.norm())})
        (temporary / VECTOR).write_bytes(save({"vector": vector}))
        _write_trace(temporary, trace, setup)


def load_vector(folder: Path) -> tuple[str, Any]:
    return json.loads((folder / SITE).read_bytes())["added_to_output_of"], load_file(folder / VECTOR)["vector"]


def save_adapter(
    model: Any, trace: list[dict[str, float]], setup: Setup, folder: Path, served_stack: str | None = None
) -> None:
    """vLLM silently ignores weights that are not named for its own class, so it gets a copy where the names differ."""
    with atomic(folder) as temporary:
        try:
            model.save_pretrained(str(temporary), save_embedding_layers=False)
        except SafetensorError as error:
            raise WriteError(folder, str(error)) from None
        (temporary / "README.md").unlink(missing_ok=True)  # peft's empty model card, which names the model's folder
        if served_stack:
            write_renamed(temporary, temporary / FOR_VLLM, renaming(served_stack))
        _write_trace(temporary, trace, setup)


def load_trace(folder: Path) -> tuple[list[dict[str, float]], Setup]:
    stored = json.loads((folder / TRACE).read_bytes())
    return stored["steps"], stored["setup"]
