"""JSON Lines, one JSON list of objects, or one object that holds a table."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.readers import inspect_log, json_shapes
from selfother_stats.readers.limits import LIMITS
from selfother_stats.readers.records import read_records
from selfother_stats.readers.request import Request, lines
from selfother_stats.readers.text_cells import whole_number

DECODER = json.JSONDecoder(parse_int=whole_number)


def read(request: Request) -> pd.DataFrame:
    return read_records(records(request), request.path)


def records(request: Request) -> Iterator[tuple[int, Any]]:
    """Each with its line, or with its place in the list."""
    with request.text() as stream:
        start = stream.tell()
        head = stream.read(2 * LIMITS["characters in a row"]).lstrip()
        first, _, rest = head.replace("\r", "\n").partition("\n")
        stream.seek(start)
        if head and not (
            rest.strip() and first.rstrip().endswith("}") and first.startswith("{") and rest.lstrip()[0] not in ",]}"
        ):
            yield from enumerate(_rows_in(_decoded(stream.read(), request, None), request), start=1)
            return
        for number, line in enumerate(lines(stream, request.path), start=1):
            if line.strip():
                yield number, _decoded(line, request, number)


def _decoded(text: str, request: Request, line: int | None) -> Any:
    try:
        return DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply")
        raise InputError(
            f"{request.path}, line {line or getattr(error, 'lineno', 1)}: not valid JSON ({cause}). "
            "Is the file cut short? Give one object on each line, or one list of them."
        ) from None


def _rows_in(document: Any, request: Request) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if {"eval", "plan", "status"} <= document.keys():
        return inspect_log.samples(request)
    return json_shapes.rows_in(document, request)
