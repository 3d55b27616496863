"""Atomic writes and content hashes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from selfother_stats.core.errors import InputError
from selfother_stats.core.record import Json

PathLike = str | os.PathLike[str]
MAX_JSON_BYTES = 200_000_000


def make_folder(path: PathLike) -> Path:
    """Create a folder for output, or say why it cannot be one."""
    folder = Path(path).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be used as a folder ({error.strerror}). Choose another path.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: no permission to write there. Choose another path.")
    return folder


def remove(path: Path) -> None:
    """Delete a file or folder if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, which takes the name `path` only once it is complete."""
    make_folder(path.parent)
    temporary = path.with_name(f".{path.name}.{uuid4().hex[:12]}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        remove(temporary)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, whose entries move into `folder` once all are complete."""
    with TemporaryDirectory(dir=make_folder(folder), prefix=".", suffix=".tmp") as temporary:
        yield Path(temporary)
        for path in list(Path(temporary).iterdir()):
            path.replace(folder / path.name)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    """Strict JSON: a NaN or an infinity is an error."""
    write_text(path, json.dumps(value, indent=1, allow_nan=False, ensure_ascii=False) + "\n")


def read_versioned(path: Path, newest: Mapping[str, int]) -> Json:
    """One of our JSON files, once its format is among these and its version is no newer. The first is the default."""
    kind = next(iter(newest))
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"{path}: over {MAX_JSON_BYTES:,} bytes, too large to be a {kind} file.")
        content = json.loads(path.read_bytes(), parse_constant=lambda _: None)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        raise InputError(f"{path}: not JSON, or damaged or incomplete. Get a whole copy.") from None
    if not isinstance(content, dict) or not isinstance(version := content.get("format_version"), int):
        raise InputError(f"{path}: not a {kind} file.")
    if (found := str(content.setdefault("format", kind))) not in newest:
        raise InputError(f"{path}: not a {kind} file, but a {found[:40]} one.")
    if version > newest[found]:
        raise InputError(
            f"{path}: format {version} is newer than this release reads ({newest[found]}). Upgrade selfother-stats."
        )
    return content


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
