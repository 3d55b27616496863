"""The base model. Its weights are loaded once, when they are first needed, and adapters come and go on them."""

import gc
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import torch

from selfother_stats.core.errors import InputError
from selfother_stats.core.progress import log
from selfother_stats.core.versions import package_versions
from selfother_stats.data_collection.backends.local import adapter_files
from selfother_stats.data_collection.backends.local.adapter_names import misfit
from selfother_stats.data_collection.backends.local.chat import Chat
from selfother_stats.data_collection.backends.local.hooks import adding, adding_at_last, injecting
from selfother_stats.data_collection.backends.local.layers import layers_of, lowest_layer
from selfother_stats.data_collection.backends.local.lora import attach_saved, detach
from selfother_stats.data_collection.backends.local.passes import Passes
from selfother_stats.data_collection.backends.local.path_check import choose_path
from selfother_stats.data_collection.backends.local.source import identify, open_source
from selfother_stats.data_collection.backends.local.weights import device_name, load_weights
from selfother_stats.materials.chat_templates import MODELS_OWN, template_in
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
        self.choice = choose_path(model, self.chat, self.prompts, self.examples, compute.pack_tokens)
        if self.choice.reason:
            reads = " Reads share their prefixes through its cache." * self.choice.caches
            log.info(f"Using plain forward passes, which are slower than the token tree: {self.choice.reason}.{reads}")
        self._untouched = self._fingerprint(model)
        return Passes(
            model, self.choice.path, compute.pack_tokens, compute.checkpointing == "always", self.choice.caches
        )

    @property
    def model(self) -> Any:
        return self.passes.model

    @property
    def setup(self) -> Setup:
        """Where and how this process computes. It is kept with each piece of work, which another may later reuse."""
        plain = "plain, through the cache" if self.passes.caches else "plain"
        path = plain if self.passes.path == "plain" else f"token tree of {self.passes.reading_tokens}"
        own = self.model.config.get_text_config()._attn_implementation
        attention = {"blocks": "sdpa over the tree's blocks", "mask": f"{own} under the tree's mask", "plain": str(own)}
        how = {"path": path, "attention": attention[self.passes.path], "arithmetic": "float32"}
        return {**self._versions, "device": self.model.device.type, **how}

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
        self.passes.marks = None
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
            lowest, shows = 0, bool(folder)
            if folder and adapter_files.is_vector(folder):
                (site, vector), at = adapter_files.load_vector(folder), adapter_files.added_at(folder)
                stack.enter_context(self._with_vector(self.model.get_submodule(site), vector, at))
                lowest, shows = lowest_layer(self.model, [site]), at != adapter_files.INJECTED
            elif folder:
                wrapped, lowest = attach_saved(self.model, folder)
                stack.callback(detach, wrapped)
                if invocation := getattr(wrapped.active_peft_config, "alora_invocation_tokens", None):
                    stack.enter_context(self._invoked(wrapped, invocation, folder))
                # Trained tokens, and an invocation, need not be among the few that are compared.
                if invocation or getattr(wrapped.active_peft_config, "trainable_token_indices", None):
                    lowest, shows = 0, False
            if shows and self._is_untouched():
                raise InputError(
                    f"The adapter {folder} does not change the model's logits. "
                    "Check that it was trained: its modules, layers and learning rate."
                )
            yield lowest

    def _with_vector(self, module: Any, vector: Any, at: str | None) -> Any:
        if at == adapter_files.INJECTED:
            return injecting(module, vector, lambda: self.passes.marks)
        if at == adapter_files.LAST:
            return adding_at_last(module, lambda: vector, lambda: self.passes.marks)
        return adding(module, vector)

    @contextmanager
    def _invoked(self, wrapped: Any, invocation: list[int], folder: Path) -> Iterator[None]:
        """An aLoRA acts from the last place where its tokens stand. peft finds that in whole, plain sequences."""
        text = self.chat.tokenizer.decode(invocation)
        if not all(text in self.chat.render(prompt) for prompt in self.prompts):
            raise InputError(f"The adapter {folder} acts only after {text!r}, which not every prompt here holds.")
        own, self.passes = self.passes, Passes(wrapped, "plain", self.study.compute.pack_tokens)
        try:
            yield
        finally:
            self.passes = own

    def check_adapter(self, folder: Path) -> None:
        """Refuse a user's adapter that is not whole, or that names another base model."""
        if fault := adapter_files.fault_in(folder):
            raise InputError(f"adapters: {folder} {fault}")
        spec = self.study.model
        named = json.loads((folder / ADAPTER_FILES[1]).read_bytes()).get("base_model_name_or_path")
        if named and _own_name(named) not in map(_own_name, (spec.id, *spec.aliases)):
            raise InputError(
                f"adapters: {folder} says that it was trained on {named}, and model.id is {spec.id}. On other weights "
                "an adapter does something else. Name its own model, or if these are the same weights, add "
                f"aliases: [{PureWindowsPath(str(named)).name}] under model."
            )
        if cause := misfit(folder, self.source.skeleton):
            raise InputError(f"The adapter {folder} does not fit this model: {cause}. Check model.id.")
        if not spec.chat_template and (own := template_in(folder)) and not self._asks_alike(own):
            raise InputError(
                f"adapters: {folder} has a chat template of its own, which differs from that of {spec.id}. Under "
                "another template than it was trained with, it answers differently. Name the one to use for all "
                f"adapters and the untrained model, in model.chat_template: the adapter's folder, or {MODELS_OWN} for "
                "the model's own."
            )

    def _asks_alike(self, template: str) -> bool:
        """Two templates that differ only in what a study never uses, such as tools, are the same here."""
        tokenizer = copy(self.chat.tokenizer)
        tokenizer.chat_template = template
        other = Chat(tokenizer, self.chat.system_prompt)
        return all(other.render(prompt) == self.chat.render(prompt) for prompt in self.prompts[:1])


def _own_name(model: object) -> str:
    """Without its owner or its folder."""
    return PureWindowsPath(str(model)).name.casefold()
