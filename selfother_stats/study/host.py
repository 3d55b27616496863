"""A tutored host: a LoRA that `tutor` made, and the record of how. A study may name one as its model."""

import json
from dataclasses import dataclass
from pathlib import Path

from selfother_stats.core.caches import remembered_digest
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest, file_digest, read_versioned
from selfother_stats.study.schema import Study
from selfother_stats.study.section import Count, Positive, Section, Seed, doc
from selfother_stats.study.yaml_file import validate

FORMAT, FORMAT_VERSION = "selfother-host", 1
RECORD = "host.json"
ADAPTER_FILES = ("adapter_model.safetensors", "adapter_config.json")
MODEL_FILES = {".safetensors", ".bin", ".json", ".model", ".txt", ".jinja"}
HOSTS = {path.parent.name: path.parent for path in sorted(Path(__file__).parent.glob(f"hosts/*/{RECORD}"))}
"""Those that ship with the package, by the name that a study gives them."""


class Tutoring(Section):
    steps: Count = doc(400, "Of each of the two rounds.", le=2_000)
    learning_rate: Positive = doc(0.0015, "At its peak.")
    rank: Count = doc(8, "Of the LoRA, which adapts every linear map but the head.")
    seed: Seed = doc(0, "Fixes the lessons and the initial weights.")


class HostRecord(Section):
    """The content of `host.json`."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    model: str
    """A Hugging Face id, or a folder as a path from the host's."""
    revision: str
    """A commit, or for a folder `sha256:` and a hash of its files."""
    tutoring: Tutoring
    materials: str
    scale: str
    lessons_hash: str
    weights_hash: str
    offers: tuple[str, ...]
    """The name of each offer that it was shown."""
    questions: tuple[str, ...]
    """Each question that it was shown, with its slots unfilled."""


@dataclass(frozen=True)
class Host:
    folder: Path
    record: HostRecord

    @property
    def model(self) -> str:
        """Where the untutored model is."""
        return str((self.folder / self.record.model).resolve()) if self.commit is None else self.record.model

    @property
    def commit(self) -> str | None:
        return None if self.record.revision.startswith("sha256:") else self.record.revision

    @property
    def revision(self) -> str:
        """Of the tutored model as a whole."""
        return "sha256:" + digest([self.record.revision, self.record.weights_hash])


def weights_hash(folder: Path) -> str:
    """The settings count by their content, since a checkout may change their line ends."""
    weights, settings = (folder / name for name in ADAPTER_FILES)
    return digest([file_digest(weights), json.loads(settings.read_bytes())])


def folder_revision(folder: Path) -> str:
    """A local model has no commit, so its files' contents stand in for one."""
    files = [path for path in folder.iterdir() if path.suffix in MODEL_FILES and path.is_file()]
    return "sha256:" + digest({path.name: remembered_digest(path) for path in files})


def open_host(folder: Path) -> Host:
    path = folder / RECORD
    record = validate(read_versioned(path, {FORMAT: FORMAT_VERSION}), HostRecord, str(path))
    try:
        whole = weights_hash(folder) == record.weights_hash
    except (OSError, ValueError):
        whole = False
    if not whole:
        raise InputError(f"{folder}: the host's weights are missing, damaged or altered. Get a whole copy.")
    return Host(folder, record)


def find_host(study: Study) -> Host | None:
    """None where the study's model is no tutored host. A folder of the user's comes before a shipped host's name."""
    spec = study.model
    if spec.id is None:
        return None
    folder = study.locate(spec.id)
    if not folder.is_dir():
        folder = HOSTS.get(spec.id, folder)
    if not (folder / RECORD).is_file():
        return None
    if spec.revision:
        raise InputError(f"model.revision: the host {spec.id} fixes its own model's revision. Set it to null.")
    if spec.quantisation:
        raise InputError("model.quantisation: a host's lessons would be lost in 4-bit weights. Set it to null.")
    return open_host(folder)
