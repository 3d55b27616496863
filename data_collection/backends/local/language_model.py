"""The base model. Its weights are loaded once, when they are first needed, and adapters come and go on them."""

import gc
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch

from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import Notice, warning
from selfother_stats.core.progress import log
from selfother_stats.core.versions import package_versions
from selfother_stats.data_collection.backends.local import adapter_files
from selfother_stats.data_collection.backends.local.hooks import adding, injecting
from selfother_stats.data_collection.backends.local.layers import layers_of, lowest_layer
from selfother_stats.data_collection.backends.local.lora import attach_saved, detach
from selfother_stats.data_collection.backends.local.passes import Passes
from selfother_stats.data_collection.backends.local.path_check import TOLERANCE, choose_path
from selfother_stats.data_collection.backends.local.source import identify, open_source
from selfother_stats.data_collection.backends.local.weights import device_name, load_weights
from selfother_stats.materials.prompts import Example, Prompt
from selfother_stats.study.host import ADAPTER_FILES
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import Setup


class LanguageModel:
    def __init__(self, study: Study, prompts: Sequence[Prompt] = (), examples: Sequence[Example] = ()) -> None:
        """The token tree is checked on what the study will read and train on."""
        self.study, self.prompts, self.examples = study, prompts, examples
        self.source = open_source(study)
        self.chat, self.identity = self.source.chat, identify(study, self.source)
        self.device_type = device_name(study.compute).partition(":")[0]
        self.depth = len(layers_of(self.source.skeleton))

    @cached_property
    def passes(self) -> Passes:
        spec, compute = self.study.model, self.study.compute
        log.info(f"Loading {spec.id} on {self.device_type}")
        model = load_weights(self.study, self.source)
        self.choice = choose_path(
            model, self.chat, self.prompts, self.examples, compute.pack_tokens, TOLERANCE[spec.dtype]
        )
        if self.choice.reason:
            log.info(f"Using plain forward passes, which are slower than the token tree: {self.choice.reason}.")
        self._untouched = self._fingerprint(model)
        return Passes(model, self.choice.path, compute.pack_tokens, compute.checkpointing == "always")

    @property
    def model(self) -> Any:
        return self.passes.model

    @property
    def setup(self) -> Setup:
        """Where and how this process computes. It is kept with each piece of work, which another may later reuse."""
        path = "plain" if self.passes.path == "plain" else f"token tree of {self.passes.reading_tokens}"
        return {**self._versions, "device": self.model.device.type, "path": path}

    @cached_property
    def _versions(self) -> dict[str, str]:
        quantiser = ["bitsandbytes"] if self.study.model.quantisation else []
        return package_versions("torch", "transformers", "peft", *quantiser)

    @torch.no_grad()
    def _fingerprint(self, model: Any) -> Any:
        """The log-probabilities after the last few tokens of a short prompt."""
        tokens = self.chat.example(Prompt("Pick one.", "", ()), "One").tokens[-8:]
        return model(torch.tensor([tokens], device=model.device), use_cache=False).logits[0].float().log_softmax(-1)

    def _is_untouched(self) -> bool:
        return bool(torch.allclose(self._fingerprint(self.model), self._untouched, rtol=0, atol=1e-6))

    def restore(self) -> None:
        """Some adapters, such as those with whole trained modules, leave a mark on the model. It is then reloaded."""
        if not self._is_untouched():
            del self.passes
            gc.collect()  # the hooks that join devices hold the old weights in cycles
            torch.cuda.empty_cache()

    @contextmanager
    def adapted(self, folder: Path | None) -> Iterator[int]:
        """Put a saved adapter or vector on, show that it changes the logits, and yield the lowest layer it changes."""
        self.restore()
        with ExitStack() as stack:
            lowest, injection = 0, folder and adapter_files.is_injection(folder)
            if folder and adapter_files.is_vector(folder):
                site, vector = adapter_files.load_vector(folder)
                add = partial(injecting, marks=lambda: self.passes.marks) if injection else adding
                stack.enter_context(add(self.model.get_submodule(site), vector))
                lowest = lowest_layer(self.model, [site])
            elif folder:
                wrapped, lowest = attach_saved(self.model, folder)
                stack.callback(detach, wrapped)
            if folder and not injection and self._is_untouched():
                raise InputError(
                    f"The adapter {folder} does not change the model's logits. "
                    "Check that it was trained: its modules, layers and learning rate."
                )
            yield lowest

    def check_adapter(self, folder: Path) -> Iterator[Notice]:
        """Refuse a user's adapter that is not whole, and warn of one that names another base model."""
        if not adapter_files.has_weights(folder):
            raise InputError(f"adapters: {folder} is damaged or incomplete. Get a whole copy.")
        config = json.loads((folder / ADAPTER_FILES[1]).read_bytes())
        named = isinstance(config, dict) and config.get("base_model_name_or_path")
        if named and Path(str(named)).name.casefold() != Path(str(self.identity.model)).name.casefold():
            yield warning("other_base", adapter=folder.name, named=named, model=self.identity.model)
