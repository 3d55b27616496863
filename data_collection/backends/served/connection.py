"""Requests to one server, with the key that is tied to it, and its failures as clear errors."""

import os
from typing import Any

import openai

from selfother_stats.core.errors import InputError
from selfother_stats.data_collection.backends.served.addresses import HOW_TO_TIE, checked_url, key_for
from selfother_stats.study.compute import Server


class Refused(InputError):
    """The server calls the request itself wrong. OpenAI answers 403 where a model gives no log-probabilities."""


class Absent(InputError):
    """The server has no such route, or no such model."""


class Connection:
    def __init__(self, settings: Server) -> None:
        self.url = checked_url(settings.url, "compute.server.url")
        self.root = self.url.removesuffix("/v1")
        self._key = key_for(self.url)
        # The client would also send the headers, organisation and project that are set for OpenAI itself.
        hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
        try:
            self._client = openai.OpenAI(
                base_url=self.url,
                api_key=self._key.secret if self._key else "none",
                max_retries=settings.retries,
                timeout=settings.timeout_seconds,
            )
        finally:
            os.environ.update(hidden)

    def ask(self, address: str, body: dict[str, Any] | None = None) -> Any:
        """The reply's JSON. The client itself retries 429s, 5xxs and lost connections, with back-off."""
        try:
            if body is None:
                return self._client.get(address, cast_to=object)
            return self._client.post(address, cast_to=object, body=body)
        except openai.APIStatusError as error:
            raise self._failure(error, (body or {}).get("model", "llama.cpp")) from None
        except (openai.APIError, ValueError) as error:
            raise InputError(
                f"{self.url} gave no usable answer ({type(error).__name__}). Check that it is up, and run again."
            ) from None

    def _failure(self, error: Any, model: str) -> InputError:
        status, said = error.status_code, str(error.message)
        if self._key:
            said = said.replace(self._key.secret, "[key]")
        answered = f"{self.url} answered with status {status} ({' '.join(said.split())[:300]})."
        if status in (404, 405):
            return Absent(f"{answered} Check compute.server.url, and that it serves {model}.")
        advice = "Finished reads are kept: run again to go on."
        if status in (401, 403):
            advice = f"Check {self._key.variable}." if self._key else f"It was sent no key. {HOW_TO_TIE}"
        return (Refused if status in (400, 403, 422) else InputError)(f"{answered} {advice}")
