"""The finished work in a run's folder, kept under hashes of everything that went into it.

Nothing here is ever overwritten: a changed study has other hashes, so it cannot meet stale work.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from selfother_stats._files import atomic, digest, file_digest, remove, write_json
from selfother_stats.data_collection.tables import Read
from selfother_stats.materials.prompts import Example, Prompt
from selfother_stats.materials.runs import Checkpoint, Run
from selfother_stats.study.host import ADAPTER_FILES

METHOD_VERSION = 2
"""Raise this when a change to the code would alter a trained adapter or a read."""
VECTOR, SITE, TRACE = "vector.safetensors", "steering.json", "training.json"
INJECTED = "injected tokens"
Setup = dict[str, str]


class Store:
    def __init__(
        self, folder: Path, identity: dict[str, Any], device_type: str, pack_tokens: int, pacing: Any = None
    ) -> None:
        """`pacing` holds the limits on perturbed passes: reads made without them must not pass for ones made with."""
        self.folder, self.pacing = folder, pacing
        self.model_key = digest([METHOD_VERSION, identity])
        self.is_exact = identity["dtype"] == "float32" and not identity["quantisation"]
        self.device_type, self.pack_tokens = device_type, pack_tokens

    @property
    def rounding(self) -> list[Any] | None:
        """Below float32 the device and the packing move a rating noticeably, so one study's reads must share them."""
        return None if self.is_exact else [self.device_type, self.pack_tokens]

    def adapter_folder(self, run: Run, point: Checkpoint, batches: Sequence[Sequence[Example]], how: Any) -> Path:
        """`how` holds the settings that act other than through the examples."""
        seen = [[(each.prompt.id, each.answer, each.opposite) for each in batch] for batch in batches]
        key = digest([self.model_key, run.init_seed, how, seen])
        return self.folder / "adapters" / f"{point.adapter}-{key[:12]}"

    def injection(self, vector: Any, site: str) -> Path:
        """The folder of a vector that is added at a prompt's injected tokens alone."""
        folder = self.folder / "injections" / digest([site, tensor_digest(vector)])[:16]
        if not has_weights(folder):
            remove(folder)
            save_vector(vector, site, [], {}, folder, INJECTED)
        return folder

    def reasons_file(self, how: Any) -> Path:
        """Of the untrained model's sampled reasons. Unlike reads they serve on any device, since they are only text."""
        return self.folder / "reads" / f"reasons-{digest([self.model_key, how])[:24]}.json"

    def reads_file(self, adapter: Path | None, prompts: Sequence[Prompt]) -> Path:
        weights = [file_digest(path) for path in _files(adapter)] if adapter else None
        paced = [self.pacing] if self.pacing and adapter and is_vector(adapter) else []
        key = digest([self.model_key, self.rounding, weights, [prompt.id for prompt in prompts], *paced])
        return self.folder / "reads" / f"{key[:32]}.json"


def tensor_digest(values: Any) -> str:
    return hashlib.sha256(values.numpy().tobytes()).hexdigest()


def is_injection(folder: Path) -> bool:
    return is_vector(folder) and json.loads((folder / SITE).read_bytes()).get("at") == INJECTED


def is_vector(folder: Path) -> bool:
    return (folder / VECTOR).exists()


def _files(folder: Path) -> list[Path]:
    """The weights, and the settings that say where they go."""
    return [folder / name for name in ((VECTOR, SITE) if is_vector(folder) else ADAPTER_FILES)]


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


def save_reads(reads: list[Read], setup: Setup, path: Path) -> None:
    write_json(path, {"setup": setup, "reads": [asdict(read) for read in reads]})


def load_reads(path: Path) -> tuple[list[Read], Setup] | None:
    """None where the reads are still to do, or a power cut left their file unreadable."""
    try:
        stored = json.loads(path.read_bytes())
        return [Read(**read) for read in stored["reads"]], stored["setup"]
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None
