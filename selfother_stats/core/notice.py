"""Something to tell the reader, as a code with values. The report has the sentence for each code."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer, SerializationInfo, ValidationInfo
from pydantic_core import to_jsonable_python

from selfother_stats.core.record import Json, Record

Severity = Literal["headline", "warning", "note"]
UNCODED = "uncoded"
"""The code of a sentence that a file holds without one."""
_LISTS = {"notices": "headline", "warnings": "warning"}
"""Such a sentence has the severity of the list that holds it."""


class Notice(Record):
    code: str
    severity: Severity = "note"
    """A headline stands beside the verdict, a warning in the list of warnings, and a note where it applies."""
    values: Json = {}
    text: str = ""
    """The sentence, once the report has worded it."""

    def __str__(self) -> str:
        return self.text or self.code


def note(code: str, /, **values: object) -> Notice:
    """A value may be another notice, or a list of them."""
    return Notice(code=code, values=to_jsonable_python(values, fallback=lambda number: number.tolist()))


def warning(code: str, /, **values: object) -> Notice:
    return note(code, **values).model_copy(update={"severity": "warning"})


def headline(code: str, /, **values: object) -> Notice:
    return note(code, **values).model_copy(update={"severity": "headline"})


def _from_sentence(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str):
        return value
    notice = (info.context or {}).get(value) or Notice(code=UNCODED, text=value)
    if notice.severity == "note" and info.field_name in _LISTS:
        return notice.model_copy(update={"severity": _LISTS[info.field_name]})
    return notice


def _to_sentence(notice: Notice, info: SerializationInfo) -> str:
    return str(info.context(notice) if info.context else notice)


Said = Annotated[Notice, BeforeValidator(_from_sentence), PlainSerializer(_to_sentence, str, when_used="json")]
"""A notice in a record. A file holds its sentence in that place, and its code under `messages`."""
English = Callable[[Notice], str]
