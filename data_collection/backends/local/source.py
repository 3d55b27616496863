"""What is known of a model without its weights: which one it is exactly, its tokenizer, and its shape."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
    TokenizersBackend,
)
from transformers.utils import cached_file, logging

from selfother_stats.core.errors import InputError, Unloadable
from selfother_stats.core.files import digest
from selfother_stats.data_collection.backends.local.adapter_names import WRAPPED_STACK
from selfother_stats.data_collection.backends.local.chat import Chat
from selfother_stats.data_collection.backends.local.layers import stack_name
from selfother_stats.materials.chat_templates import named_template
from selfother_stats.study.host import Host, find_host, folder_revision
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import Metadata

KERNELS = "USE_HUB_KERNELS"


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
    served_stack: str | None = None
    """Where the checkpoint's own class keeps the layers, if only its text part is loaded here."""


@contextmanager
def loading(study: Study) -> Iterator[None]:
    """Meanwhile, no layer or quantiser fetches a kernel from the Hub."""
    before, os.environ[KERNELS] = os.environ.get(KERNELS, "1"), "0"
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        host = find_host(study)
        raise Unloadable(
            f"model.id: cannot load '{host.model if host else study.model.id}' as a causal language model ({cause}). "
            "Check its name and revision, your connection, and whether it needs a login."
        ) from None
    finally:
        os.environ[KERNELS] = before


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
        tokenizer = _tokenizer(location, revision)
        tokenizer.chat_template = named_template(study) or tokenizer.chat_template
        stored_dtype = config.dtype or torch.float32
        with torch.device("meta"):
            skeleton = auto_class(config).from_config(config)
        skeleton.tie_weights()  # transformers 5.0 does not, and would count a tied head twice
    if spec.quantisation and getattr(config, "quantization_config", None):
        raise InputError(f"model.quantisation: {spec.id} is quantised already. Set it to null.")
    if host and host.record.revision != (commit or folder_revision(local)):
        raise InputError(f"model.id: {name} has changed since the host {spec.id} was tutored on it. Run tutor again.")
    steered = "steering" in study.design.regimes and study.steering.at == "last_token"
    is_unwrapped = hasattr(config, "vision_config") and stack_name(skeleton) == "model.layers"
    chat = Chat(tokenizer, spec.system_prompt, steered)
    return Source(location, commit, chat, skeleton, stored_dtype, host, WRAPPED_STACK if is_unwrapped else None)


def auto_class(config: Any) -> Any:
    """Some language models, such as Mistral 3, are listed only among those that also see images."""
    only_with_images = type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING and hasattr(config, "vision_config")
    return AutoModelForImageTextToText if only_with_images else AutoModelForCausalLM


def _tokenizer(location: str, revision: str | None) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(location, revision=revision, trust_remote_code=False)
    if type(tokenizer).__name__ == "MistralCommonBackend":  # it has no template, and reads no control token in text
        tokenizer = TokenizersBackend.from_pretrained(location, revision=revision)
    if not tokenizer.chat_template:  # a model that sees images may keep it with its processor
        file = cached_file(
            location, "chat_template.json", revision=revision, _raise_exceptions_for_missing_entries=False
        )
        tokenizer.chat_template = file and json.loads(Path(file).read_bytes())["chat_template"]
    return tokenizer


def identify(study: Study, source: Source) -> Metadata:
    """All that decides the model's answers to a prompt. It is part of every cache key."""
    spec, stored = study.model, getattr(source.skeleton.config, "quantization_config", None)
    chat, revision = source.chat, source.commit or folder_revision(Path(source.location))
    return Metadata(
        model=spec.id,
        revision=source.host.revision if source.host else revision,
        dtype=spec.dtype,
        quantisation=dict(stored).get("quant_method", "as stored") if stored else spec.quantisation,
        chat_template_hash=digest([chat.template, *chat.reopening] if chat.reopening else chat.template),
        system_prompt=spec.system_prompt,
        n_parameters=source.skeleton.num_parameters(),
    )
