"""Atomic writes and content hashes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from selfother_stats.core.errors import InputError, WriteError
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
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(path, os.strerror(error.errno) if error.errno else str(error)) from None
    except WriteError as error:  # its path is a temporary one
        raise WriteError(path, error.cause) from None


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, which takes the name `path` only once it is complete."""
    make_folder(path.parent)
    temporary = path.with_name(f".{path.name}.{uuid4().hex[:12]}.tmp")
    try:
        with _naming_failure(path):
            yield temporary
            temporary.replace(path)
    finally:
        remove(temporary)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into `folder` once all are complete."""
    temporary = make_folder(folder) / f".files.{uuid4().hex[:12]}.tmp"
    try:
        with _naming_failure(folder):
            temporary.mkdir()
            yield temporary
            for path in [each for each in temporary.rglob("*") if each.is_file()]:
                target = folder / path.relative_to(temporary)
                path.replace(make_folder(target.parent) / target.name)
    finally:
        remove(temporary)


def leftovers(folder: Path, name: str = "*") -> list[Path]:
    """The temporary files in a folder. Only a process that is killed outright leaves any."""
    return list(folder.glob(f".{name}.{'[0-9a-f]' * 12}.tmp"))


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
    except InputError:
        raise
    except (ValueError, RecursionError):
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


def text_digest(path: Path) -> str:
    """Of a small text file, whichever line ends a checkout or an editor gave it."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def file_digest(path: Path) -> str:
    """Kept for as long as the file is untouched."""
    about = path.stat()
    return _file_digest(path, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns)


@lru_cache(maxsize=4096)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
