"""Completions from an OpenAI-compatible endpoint, in the dialect of its server."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.data_collection.backends.served.connection import Absent, Connection, Refused
from selfother_stats.data_collection.backends.served.top_lists import TopList, logit_step
from selfother_stats.exchange.unfinished import marked_if_cut
from selfother_stats.materials.prompts import Prompt
from selfother_stats.study.schema import Study

REPLY_TOKENS, TRIES = 32, 3
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
OPENING, DIGIT = "Rating:", "5"
"""To find out what a server's tokenizer and template do with a space between them."""


@dataclass(frozen=True)
class Dialect:
    top_logprobs: int = 20
    continuing: dict[str, Any] | None = None
    """What makes the server go on with a reply that was begun for it. None if it cannot."""
    always: dict[str, Any] = field(default_factory=dict)
    """Among it, whatever turns off the server's own truncation of the distribution."""
    samples_a_request: int = 1
    length_key: str = "max_tokens"
    text_key: str | None = None
    """Under which its route /tokenize takes a text, if it has that route."""
    renders_opening: bool = False
    """Whether a begun reply goes through the chat template, which may cut a space off its end."""
    version: int = 1
    """Raise this when a change to the code would alter this dialect's reads."""


DIALECTS = {
    "openai": Dialect(samples_a_request=64, length_key="max_completion_tokens"),
    "vllm": Dialect(
        continuing={"continue_final_message": True, "add_generation_prompt": False},
        always={"top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1, **NO_THINKING},
        samples_a_request=64,
        text_key="prompt",
        renders_opening=True,
        version=2,
    ),
    "llama.cpp": Dialect(
        top_logprobs=100,
        continuing={},
        always={"top_p": 1, "top_k": 0, "min_p": 0, "repeat_penalty": 1, **NO_THINKING},
        text_key="content",
    ),
    "other": Dialect(always={"top_p": 1}),
}


class Completion(NamedTuple):
    text: str
    top: TopList
    """Of its first token. Empty where the server gave none."""


class Client:
    def __init__(self, study: Study) -> None:
        assert study.served.kind
        self.study, self.dialect = study, DIALECTS[study.served.kind]
        self.connection = Connection(study.compute.server)
        self.logit_step = 0.0
        """The coarsest rounding that the server's logits have shown so far."""
        self._always = self.dialect.always
        self._samples_a_request = self.dialect.samples_a_request
        self._loras = self._loaded_loras() if study.served.kind == "llama.cpp" else None

    def _loaded_loras(self) -> dict[str, int]:
        """llama.cpp ignores a model's name. It picks adapters by number, and by default applies all of them."""
        address = f"{self.connection.root}/lora-adapters"
        found = self.connection.ask(address)
        try:
            loras = {PurePosixPath(each["path"].replace("\\", "/")).stem: int(each["id"]) for each in found}
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{address} does not list adapters as llama.cpp does. Check served.kind.") from None
        if len(loras) < len(found):
            raise InputError("The server has loaded two adapters with the same file name. Rename one.")
        for each in self.study.served.adapters:
            if each.name not in loras:
                known = suggest(each.name, loras) if loras else "Start it with --lora FILE."
                raise InputError(f"served.adapters: the server has loaded no {each.name}.gguf. {known}")
        return loras

    def stem(self, prompt: Prompt) -> str:
        """The start of the reply, as it is sent. A space that the answer's own token holds is left to that token."""
        is_number = bool(prompt.answers) and prompt.answers[0].isdigit()
        return prompt.prefill if is_number and not self._joins_digits else prompt.prefill.rstrip(" ")

    def continues(self, begun: str) -> bool:
        if self.dialect.continuing is None:
            return False
        return not (self._would_be_trimmed(begun) and self._joins_digits)

    @cached_property
    def _joins_digits(self) -> bool:
        """Every tokenizer joins a space to the word after it. Some, such as GPT-2's, do so for a digit too."""
        if not self.dialect.text_key:
            return False
        bare, answered = (self._tokens({self.dialect.text_key: text}) for text in (OPENING, f"{OPENING} {DIGIT}"))
        return len(answered) == len(bare) + 1

    @cached_property
    def _trims(self) -> bool:
        """Llama 3's and Gemma's templates do, and Qwen's and SmolLM's do not."""
        asked = Prompt("How much?", "", ())
        bare, spaced = (self._tokens(self._chat(asked, begun)) for begun in (OPENING, f"{OPENING} "))
        return bool(bare) and bare == spaced

    def _would_be_trimmed(self, begun: str) -> bool:
        return self.dialect.renders_opening and begun.endswith(" ") and self._trims

    def _tokens(self, body: dict[str, Any]) -> list[int]:
        """Empty where a gateway hides the route. A space that is then lost shows as an answer with no probability."""
        try:
            reply = self._post(f"{self.connection.root}/tokenize", {"model": self.study.model.id, **body})
        except (Absent, Refused):
            return []
        return list(reply.get("tokens", ())) if isinstance(reply, dict) else []

    def top_tokens(self, model: str, prompt: Prompt, begun: str) -> TopList | None:
        """The likeliest next tokens with their log-probabilities, or None where the server gives none."""
        count = self.study.served.top_logprobs or self.dialect.top_logprobs
        for seed in range(TRIES):  # a server may hold back a token that is half a character, and its list with it
            listed = self._complete(model, prompt, begun, {self.dialect.length_key: 1, "seed": seed}, count)[0].top
            if listed:
                self.logit_step = max(self.logit_step, logit_step(listed))
                return listed
        return None

    def replies(self, model: str, prompt: Prompt, count: int, seed: int) -> list[str]:
        """At least one, and at most `count`."""
        length = prompt.sampling.tokens if prompt.sampling else REPLY_TOKENS
        stem, options = self.stem(prompt), {self.dialect.length_key: length, "seed": seed}
        several = min(count, self._samples_a_request)
        try:
            found = self._complete(model, prompt, stem, options | ({"n": several} if several > 1 else {}))
        except Refused:
            if several == 1:
                raise
            found = self._complete(model, prompt, stem, options)  # OpenAI's newer models give one reply a request
            self._samples_a_request = 1
        return [each.text.removeprefix(stem) for each in found[:count]]

    def _chat(self, prompt: Prompt, begun: str) -> dict[str, Any]:
        system = self.study.model.system_prompt
        if not begun:
            return self._always | {"messages": prompt.messages(system)}
        return self._always | (self.dialect.continuing or {}) | {"messages": prompt.messages(system, begun)}

    def _complete(
        self, model: str, prompt: Prompt, begun: str, options: dict[str, Any], top: int = 0
    ) -> list[Completion]:
        body = {"model": model, "temperature": 1, **options}
        if self._loras:
            # Its cache of prompts ignores the adapter, and so would answer for one with the states of another.
            body["cache_prompt"] = False
            body["lora"] = [{"id": number, "scale": float(name == model)} for name, number in self._loras.items()]
        if self._would_be_trimmed(begun):
            # The template keeps the space if a digit follows it. So that is tokenised, and sent without the digit.
            body["prompt"] = self._tokens(self._chat(prompt, begun + DIGIT))[:-1]
            body |= {key: value for key, value in self._always.items() if key not in NO_THINKING}
            route, parsed, listing = "completions", _of_text, {"logprobs": top}
        else:
            body |= self._chat(prompt, begun)
            route, parsed, listing = "chat/completions", _of_chat, {"logprobs": True, "top_logprobs": top}
        reply = self._post(f"{self.connection.url}/{route}", body | (listing if top else {}))
        try:
            first, *others = map(parsed, reply["choices"])
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(
                f"{self.connection.url} did not reply with a chat completion. Check compute.server.url."
            ) from None
        return [first, *others]

    def _post(self, address: str, body: dict[str, Any]) -> Any:
        try:
            return self.connection.ask(address, body)
        except Refused as error:
            if "Mistral" not in str(error) or not NO_THINKING.keys() & body.keys():
                raise
        # With Mistral's own tokenizer vLLM has no template, and takes no options for one.
        self._always = {key: value for key, value in self._always.items() if key not in NO_THINKING}
        return self.connection.ask(address, {key: value for key, value in body.items() if key not in NO_THINKING})


def _of_chat(choice: dict[str, Any]) -> Completion:
    message, tokens = choice["message"], (choice.get("logprobs") or {}).get("content")
    listed = tokens[0].get("top_logprobs") if tokens else None
    top = [(each["token"], each["logprob"]) for each in listed or () if each["logprob"] is not None]
    text = message.get("content") or message.get("refusal") or ""
    return Completion(marked_if_cut(text, choice.get("finish_reason")), top)


def _of_text(choice: dict[str, Any]) -> Completion:
    tokens = (choice.get("logprobs") or {}).get("top_logprobs")
    text = marked_if_cut(choice["text"], choice.get("finish_reason"))
    return Completion(text, list(tokens[0].items()) if tokens and tokens[0] else [])
