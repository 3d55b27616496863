"""The base of every typed record, and the few plain shapes that records hold."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, WithJsonSchema

Json = dict[str, JsonValue]
"""Content that is kept or hashed as it stands, such as a study that another release stored."""
Cell = str | bool | int | float | None
Row = dict[str, Cell]
"""A row of a table, by column."""
Figures = dict[str, Annotated[Cell, BeforeValidator(lambda value: value.item() if hasattr(value, "item") else value)]]
"""A row that a record holds. numpy's numbers become Python's."""


def _nan_for_null(value: Any) -> Any:
    return math.nan if value is None else value


Real = Annotated[float, BeforeValidator(_nan_for_null), WithJsonSchema({"type": ["number", "null"]})]
"""Where it cannot be computed it is NaN, which meets no threshold, and null in a file."""


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )
