"""Where a listed adapter's files are: in a folder, or on the Hugging Face Hub."""

import re
from functools import cache
from pathlib import Path

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import file_digest, text_digest
from selfother_stats.study.host import ADAPTER_FILES
from selfother_stats.study.schema import OwnAdapter, Study
from selfother_stats.study.stored import HASH_VERSION

TEMPLATE_FILES = ("chat_template.jinja", "chat_template.json", "tokenizer_config.json")
HUB_ID = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?P<inside>(?:/\w[\w.-]*)*)(?:@(?P<revision>[\w./-]+))?")


def adapter_folder(study: Study, adapter: OwnAdapter) -> Path:
    folder = _found(study, adapter)
    if missing := [name for name in ADAPTER_FILES if not (folder / name).is_file()]:
        raise InputError(f"adapters: {adapter.path} has no {missing[0]}. Save it with peft, as safetensors.")
    return folder


def adapter_digests(folder: Path, version: int = HASH_VERSION) -> list[str]:
    weights, settings = (folder / name for name in ADAPTER_FILES)
    return [file_digest(weights), file_digest(settings) if version == 1 else text_digest(settings)]


def _found(study: Study, adapter: OwnAdapter) -> Path:
    """A path whose first part is a folder here is never looked for on the Hub."""
    if (folder := study.locate(adapter.path)).is_dir():
        return folder
    if (named := HUB_ID.fullmatch(adapter.path)) and not study.locate(adapter.path.partition("/")[0]).exists():
        return _downloaded(adapter.path, named["repository"], named["inside"].lstrip("/"), named["revision"])
    near = [path.name for path in folder.parent.glob("*") if path.is_dir()]
    raise InputError(f"adapters: {adapter.path} is not a folder.{f' {suggest(folder.name, near)}' if near else ''}")


@cache
def _downloaded(path: str, repository: str, inside: str, revision: str | None) -> Path:
    try:
        from huggingface_hub import snapshot_download
    except ModuleNotFoundError:
        raise InputError(f"adapters: {path} is not a folder, and a Hub id needs the collect extra.") from None
    files = [f"{inside}/{name}".lstrip("/") for name in (*ADAPTER_FILES, *TEMPLATE_FILES)]
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=files)) / inside
    except (OSError, ValueError) as error:
        raise InputError(
            f"adapters: {path} is not a folder, and cannot be had from the Hub ({type(error).__name__}). "
            "Check its name and revision, your connection, and whether it needs a login."
        ) from None
