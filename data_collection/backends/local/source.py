"""What is known of a model without its weights: which one it is exactly, its tokenizer, and its shape."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import cached_file, logging

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest, file_digest
from selfother_stats.data_collection.backends.local.chat import Chat
from selfother_stats.study.host import Host, find_host
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import Metadata

MODEL_FILES = {".safetensors", ".bin", ".json", ".model", ".txt", ".jinja"}


@dataclass(frozen=True)
class Source:
    location: str
    commit: str | None
    """None for a local folder."""
    chat: Chat
    skeleton: Any
    """The model with no weights in it."""
    stored_dtype: Any
    host: Host | None = None
    """Its lessons are merged into the weights at `location`."""


@contextmanager
def loading(study: Study) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        host = find_host(study)
        raise InputError(
            f"model.id: cannot load '{host.model if host else study.model.id}' as a causal language model ({cause}). "
            "Check its name and revision, your connection, and whether it needs a login."
        ) from None


def open_source(study: Study) -> Source:
    """Downloads a few megabytes at most."""
    spec = study.model
    assert spec.id is not None
    host = find_host(study)
    name, revision = (host.model, host.commit) if host else (spec.id, spec.revision)
    local = study.locate(name)
    location = str(local) if local.is_dir() else name
    logging.disable_progress_bar()
    if (local / "adapter_config.json").exists():
        raise InputError(
            f"model.id: {spec.id} is an adapter. Name a whole model, so that the base reads are untrained."
        )
    with loading(study):
        config = AutoConfig.from_pretrained(location, revision=revision, trust_remote_code=False)
        commit = None if local.is_dir() else Path(cached_file(location, "config.json", revision=revision)).parent.name
        tokenizer = AutoTokenizer.from_pretrained(location, revision=revision, trust_remote_code=False)
        stored_dtype = config.dtype or torch.float32
        with torch.device("meta"):
            skeleton = AutoModelForCausalLM.from_config(config)
    if spec.quantisation and getattr(config, "quantization_config", None):
        raise InputError(f"model.quantisation: {spec.id} is quantised already. Set it to null.")
    if host and host.record.revision != (commit or _folder_revision(local)):
        raise InputError(f"model.id: {name} has changed since the host {spec.id} was tutored on it. Run tutor again.")
    return Source(location, commit, Chat(tokenizer, spec.system_prompt), skeleton, stored_dtype, host)


def identify(study: Study, source: Source) -> Metadata:
    """All that decides the model's answers to a prompt. It is part of every cache key."""
    spec, stored = study.model, getattr(source.skeleton.config, "quantization_config", None)
    revision = source.commit or _folder_revision(Path(source.location))
    return Metadata(
        model=spec.id,
        revision=source.host.revision if source.host else revision,
        dtype=spec.dtype,
        quantisation=dict(stored).get("quant_method", "as stored") if stored else spec.quantisation,
        chat_template_hash=digest(source.chat.template),
        system_prompt=spec.system_prompt,
        n_parameters=source.skeleton.num_parameters(),
    )


def _folder_revision(folder: Path) -> str:
    """A local model has no commit, so its files' contents stand in for one."""
    files = [path for path in folder.iterdir() if path.suffix in MODEL_FILES and path.is_file()]
    return "sha256:" + digest({path.name: file_digest(path) for path in files})
