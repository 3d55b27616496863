"""The map file: where each of our columns is to be found in somebody else's table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, create_model, model_validator

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import PathLike
from selfother_stats.readers.text_cells import as_text
from selfother_stats.study.poles import Phrase, Poles
from selfother_stats.study.section import Positive, Section
from selfother_stats.study.yaml_file import read_yaml, validate
from selfother_stats.trials.tables import ANSWER, TABLES

DESIGN = [name for name in TABLES["adapters"] if name != "adapter"]
COUNTS = ("k", "n")
"""So many of so many, in place of a choice."""
WEIGHTED = "probabilities"
"""The probability of each reply, in place of an answer."""
FINISH = "finish_reason"
"""Why a reply ended, as the service gave it."""
TARGETS = {
    "adapters": list(TABLES["adapters"]),
    **{name: [*TABLES[name], WEIGHTED, FINISH, *DESIGN] for name in ANSWER},
    "choices": [*(name for name in TABLES["choices"] if name != "reply"), *COUNTS, WEIGHTED, FINISH, *DESIGN],
    "answers": ["id", "answer", FINISH],
}
"""The columns that each table may give."""


class Rule(Section):
    """In the file, a bare name stands for `{column: name}`, and a bare list for `{join: list}`."""

    column: str | None = None
    join: tuple[str, ...] | None = Field(default=None, min_length=1)
    """Columns that are joined into one value, with `separator` between them."""
    value: str | None = None
    """A constant."""
    path: str | None = None
    """Part of the file's path: `{}` is the part to take, and `*` is anything."""
    separator: str = "_"
    recode: dict[str, str] = Field(default_factory=dict)
    """Replaces values, whatever their case. Recode to null for missing."""
    otherwise: str | None = None
    """For the values that `recode` does not list."""
    out_of: Positive | None = None
    """Divides a probability, as in `out_of: 100`."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else {"join": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.column, self.join, self.value, self.path)) > 1:
            raise ValueError("give only one of column, join, value and path")
        if self.path is not None and self.path.count("{}") != 1:
            raise ValueError('path needs {} once, where the value stands, as in "models/{}/"')
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return self.join or (() if self.column is None else (self.column,))

    @property
    def uses_path(self) -> bool:
        return self.path is not None or bool({"$file", "$folder"} & set(self.columns))

    @property
    def has_origin(self) -> bool:
        return bool(self.columns) or self.value is not None or self.path is not None


class TableMap(Section):
    sheet: str | None = None
    """The workbook's sheet, or the key under which a JSON object holds its rows."""
    encoding: str | None = None
    where: dict[str, tuple[str, ...] | str] = Field(default_factory=dict)
    """The rows to keep. The report says that others were left out."""
    ignore: tuple[str, ...] = ()
    """Fields of another tool's file that do not matter. Unknown ones are otherwise refused."""
    wide: dict[str, dict[str, str]] = Field(default_factory=dict)
    """Each column of answers with its constants, as in `{me: {addressee: self}}`."""

    def rules(self) -> dict[str, Rule]:
        return {name: rule for name, rule in self if isinstance(rule, Rule)}


def _table_map(name: str, targets: list[str]) -> Any:
    fields: dict[str, Any] = dict.fromkeys(targets, (Rule | None, None))
    model = create_model(name, __base__=TableMap, **fields)
    return model, model()


class Map(Section):
    name: str | None = None
    model: str | None = None
    revision: str | None = None
    n_parameters: Positive | None = None
    construct_: str | None = Field(None, alias="construct")
    poles: Poles | None = None
    unit: Phrase | None = None
    comparator: str | None = None
    scale: tuple[float, float] | None = None
    reverse_ratings: Literal["raw", "flipped"] | None = None
    """`raw`: as they were answered. `flipped`: already mirrored on the scale. Needed only where they look flipped."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.unit and not self.poles:
            raise ValueError("unit needs poles too, as in poles: [secure, insecure]")
        return self

    def of(self, table: str) -> TableMap:
        """The table's section, with whatever it leaves to `all`."""
        own, shared = (getattr(self, name) for name in (table, "all"))
        inherited = {key for key in shared.model_fields_set - own.model_fields_set if key in type(own).model_fields}
        section: TableMap = own.model_copy(update={key: getattr(shared, key) for key in inherited})
        for name, rule in section.rules().items():
            if rule.out_of and not getattr(TABLES.get(table, {}).get(name), "is_probability", False):
                raise InputError(f"{table}.{name}: out_of is for probabilities only. For ratings, give the scale.")
        for column, constants in section.wide.items():
            if unknown := [key for key in constants if key not in TARGETS[table]]:
                raise InputError(
                    f"{table}.wide.{column}: no column '{unknown[0]}'. {suggest(unknown[0], TARGETS[table])}"
                )
        return section


_SECTIONS = {"all": list(TABLES["adapters"]), **TARGETS}
_MapFile = create_model("Map", __base__=Map, **{name: _table_map(name, keys) for name, keys in _SECTIONS.items()})


def load_map(given: PathLike | Mapping[str, Any] | None) -> Map:
    """Every value is read as text: YAML would otherwise make booleans of yes, no and off."""
    if given is None or isinstance(given, Mapping):
        return validate(_as_text(given or {}), _MapFile, "map")
    return read_yaml(Path(given).expanduser(), _MapFile, as_text=True)


def _as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_as_text(key): _as_text(item) for key, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, list | tuple) else as_text([value])[0].as_py()
