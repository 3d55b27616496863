"""The rows in one JSON object, in the shapes that people and pandas give a table."""

from collections.abc import Iterator
from typing import Any

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.readers.request import Request

KEY = "model key"
"""The column that an object's keys go to. It is understood as the adapter."""
DEPTH = 3


def rows_in(document: dict[str, Any], request: Request) -> list[Any]:
    """An object's plain values, such as its model's name, go to each of its rows."""
    if {"custom_id", "doc_id"} & document.keys():
        return [document]
    is_whole_file = request.path.suffix.lower() == ".json"
    if is_whole_file and not request.sheet and (rows := _of_pandas(document, request) or _keyed(document, request)):
        return rows
    tables = dict(_tables_in(document, request, is_whole_file))
    if not tables:
        return [document]
    name = request.sheet or (request.table if request.table in tables or len(tables) > 1 else next(iter(tables)))
    if name not in tables:
        raise InputError(
            f"{request.path}: which list holds the {request.table}: {some_of(tables, 10)}? "
            f"Call it '{request.table}', or name it as {request.table}.sheet in a map file."
        )
    request.notes.append(f"from the key '{name}'")
    shared = {key: value for key, value in document.items() if not isinstance(value, list | dict)}
    return [shared | row for row in tables[name]]


def is_list_of_rows(value: Any) -> bool:
    """A conversation is a list of objects too, but belongs to one row."""
    is_of_objects = isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)
    return is_of_objects and not _is_turn(value[0])


def _is_turn(value: dict[str, Any]) -> bool:
    return {"role", "content"} <= value.keys() or {"from", "value"} <= value.keys()


def _tables_in(document: dict[str, Any], request: Request, by_key: bool, above: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if is_list_of_rows(value):
            yield above + name, value
        elif isinstance(value, dict) and above.count(".") < DEPTH:
            inner = dict(_tables_in(value, request, by_key, f"{above}{name}."))
            is_table = by_key and all(isinstance(each, dict | list) for each in value.values())
            if is_table and (rows := _keyed(value, request)):
                yield above + name, rows
                # A map may still name one of its lists.
                inner = {path: rows for path, rows in inner.items() if path == request.sheet}
            yield from inner.items()


def _of_pandas(document: dict[str, Any], request: Request) -> list[Any]:
    """What `to_json` writes by default and with the orients split and table, and an object of columns as lists."""
    if {"schema", "data"} <= document.keys() and is_list_of_rows(document["data"]):
        return list(document["data"])
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
            raise InputError(f"{request.path}: not every row under 'data' has one value for each of its columns.")
        return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    columns = list(document.values())
    if len(columns) < 2:
        return []
    if all(isinstance(each, list) and not any(isinstance(cell, dict) for cell in each) for each in columns):
        is_table = _known(document, request) and len(set(map(len, columns))) == 1
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)] if is_table else []
    if not all(isinstance(each, dict) and each.keys() == columns[0].keys() and not _is_turn(each) for each in columns):
        return []
    is_numbered = all(label.isdecimal() for label in columns[0])
    if not is_numbered and _known(document, request) <= _known(columns[0], request):
        return []
    return [
        ({} if is_numbered else {KEY: label}) | {name: column[label] for name, column in document.items()}
        for label in columns[0]
    ]


def _known(names: dict[str, Any], request: Request) -> int:
    return sum(map(request.is_name, names))


def _keyed(document: dict[str, Any], request: Request) -> list[Any]:
    """An object with an entry for each model: its row, its rows, or its answers. Empty if it is not one."""
    entries = list(document.values())
    if len(entries) < 2 or request.table in document or 2 * _known(document, request) >= len(entries):
        return []
    if all(isinstance(each, dict) and not _is_turn(each) for each in entries):
        if not set.intersection(*map(set, entries)):
            return []
        is_numbered = all(label.isdecimal() for label in document)
        return entries if is_numbered else [{KEY: label} | row for label, row in document.items()]
    if all(map(is_list_of_rows, entries)):
        # Rows that name their own adapter are under other kinds of key, such as the phases of a study.
        if any({"adapter", "model"} & rows[0].keys() for rows in entries):
            return []
        return [{KEY: label} | row for label, rows in document.items() for row in rows]
    if _known(document, request) or any(isinstance(each, dict) or is_list_of_rows(each) for each in entries):
        return []
    return [{KEY: label, "answer": answers} for label, answers in document.items()]
