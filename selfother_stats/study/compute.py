"""Where a study's work runs. None of it is hashed, registered or stored with the trials."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from selfother_stats.study.section import Count, Positive, Section, doc

ServerKind = Literal["vllm", "llama.cpp", "openai", "other"]


def _one_word(value: Any) -> str:
    """It goes into a job's script."""
    if (
        not isinstance(value, str | int)
        or isinstance(value, bool)
        or not re.fullmatch(r"[\w\[(][\w.,:=@+*&|/\[\]()-]*", str(value))
    ):
        raise ValueError("expected one word, with no spaces or quotes and no dash in front")
    return str(value)


def _word_or_switch(value: Any) -> str | bool:
    """A flag that takes no value is switched on by true, or by nothing after its colon."""
    if value is None:
        return True
    return SWITCHES[word] if (word := str(value).lower()) in SWITCHES else _one_word(value)


SWITCHES = {"true": True, "": True, "false": False}
Word = Annotated[str, BeforeValidator(_one_word)]


class Slurm(Section):
    partition: Word | None = doc(None, "null is the cluster's default.")
    account: Word | None = doc(None, "Likewise.")
    gpus: Annotated[int, Field(ge=0)] = doc(1, "For each job, on one node. With more than 1, set device_map.")
    cpus: Count = doc(4, "For each job.")
    memory_gb: Count | None = doc(None, "Of the host, for each job. null is the cluster's default.")
    minutes: Count = doc(120, "Time limit of a job, which loads the model, trains one run and reads it.")
    at_once: Count = doc(16, "The most jobs that run at the same time.")
    attempts: Count = doc(3, "How often a killed or pre-empted job is tried in all.")
    options: dict[Word, Annotated[str | bool, BeforeValidator(_word_or_switch)]] = doc(
        {}, "Further sbatch options, as in {qos: long, exclusive: true}."
    )


class Server(Section):
    url: str | None = doc(None, "Such as http://127.0.0.1:8000/v1. The key is read from SELFOTHER_API_KEY.")
    urls: dict[str, str] = doc({}, "In a prediction study: by name, the models that are served elsewhere.")
    concurrency: Count = doc(4, "The most requests under way at the same time.", le=256)
    retries: Annotated[int, Field(ge=0)] = doc(8, "Of a request that met a 429, a 5xx or no reply, with back-off.")
    timeout_seconds: Positive = doc(120.0, "Of one request.")


class Compute(Section):
    device: str = doc("auto", "auto, cpu, cuda, cuda:1 or mps.")
    device_map: Literal["balanced", "sequential"] | None = doc(None, "balanced or sequential: over all visible GPUs.")
    pack_tokens: Count = doc(1024, "Tokens in one pass. The gradient of a batch is accumulated over several.", ge=16)
    checkpointing: Literal["if_needed", "always"] = doc("if_needed", "Of gradients: always, or if_needed for memory.")
    slurm: Slurm = doc(Slurm(), "For run --slurm.")
    server: Server = doc(Server(), "For served models.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.device_map and self.device != "auto":
            raise ValueError("device_map chooses the devices itself, so leave device at auto")
        return self
