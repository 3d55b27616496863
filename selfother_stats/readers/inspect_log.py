"""A log of Inspect, through Inspect's own reader."""

import re
from typing import Any

import pandas as pd

from selfother_stats.core.errors import InputError, needing
from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name
from selfother_stats.readers.records import read_records
from selfother_stats.readers.request import Request

HOW_IT_RUNS = re.compile(
    r"key|token|secret|password|auth|header|url|host|port|proxy|timeout|retries|device|batch|parallel|memory|cache|trust"
    r"|eager|connections|workers|max_model_len|max_num|attn|custom_outputs",
    re.I,
)
"""Arguments of a model that do not say which weights answered."""


def read(request: Request) -> pd.DataFrame:
    return read_records(enumerate(samples(request), start=1), request.path)


def samples(request: Request) -> list[Any]:
    """One row for each sample and epoch: its metadata, its id, the model, its scores, and each reply."""
    with needing("inspect"):
        from inspect_ai.log import read_eval_log
    kind: Any = "eval" if request.path.suffix.lower() == ".eval" else "json"
    try:
        log = read_eval_log(str(request.path.absolute()), resolve_attachments=True, format=kind)
    except Exception as error:  # it passes on those of its zip, zstd, JSON and pydantic layers
        raise InputError(
            f"{request.path}: Inspect cannot read it ({type(error).__name__}). Get a whole copy, or upgrade inspect_ai."
        ) from None
    if not log.samples:
        raise InputError(f"{request.path}: this Inspect log holds no samples. Its status is {log.status}.")
    request.notes.append(
        "read as an Inspect log" + ("" if log.status == "success" else f", whose status is {log.status}")
    )
    if failed := sum(each.error is not None for each in log.samples):
        request.notes.append(f"samples that failed, and are kept as missing: {failed:,}")
    model = _model(log.eval.model, log.eval.model_args)
    return [
        {"id": each.id, "model": model} | (log.eval.metadata or {}) | each.metadata | _of(each) for each in log.samples
    ]


def _of(sample: Any) -> dict[str, Any]:
    choices = [] if sample.error else sample.output.choices
    return {
        "scores": {
            name: {"value": score.value, "answer": score.answer} for name, score in (sample.scores or {}).items()
        },
        "answer": [choice.message.text for choice in choices],
        "finish_reason": [choice.stop_reason for choice in choices],
    }


def _model(name: str, arguments: dict[str, Any]) -> str:
    """Checkpoints are often run under one name, with an argument that says which. No secret may enter the name."""
    telling = {key: str(value) for key, value in sorted(arguments.items()) if not HOW_IT_RUNS.search(key)}
    if name.endswith("/local") and "model_path" in telling:
        name = telling.pop("model_path")
    return " ".join([name, *(f"{key}={_shown(value)}" for key, value in telling.items())])


def _shown(value: str) -> str:
    """A hash stands for a value that may hold a home path."""
    is_plain = re.fullmatch(r"[\w./-]{1,60}", value) and short_name(value) == value
    return value if is_plain else f"#{digest(value)[:6]}"
