"""Read a YAML file into a validated section, or raise one error that says what to mend."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from ruamel import yaml

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.study.yaml_values import parser

T = TypeVar("T", bound=BaseModel)
MAX_BYTES = 1_000_000


def read_yaml(path: Path, schema: type[T], as_text: bool = False) -> T:
    """As YAML 1.2; or with `as_text`, with every value as text."""
    content, lines = read_content(path, as_text)
    if not isinstance(content, dict):
        raise InputError(
            f"{path}: expected lines of `key: value`, with keys such as {next(iter(schema.model_fields))}."
        )
    return validate(content, schema, str(path), lines)


def read_content(path: Path, as_text: bool) -> tuple[Any, dict[tuple[str, ...], int]]:
    """With the line of each key."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: over {MAX_BYTES:,} bytes, too large to be the YAML file expected here.")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    try:
        reader = parser(as_text)
        lines = _key_lines(root := reader.compose(raw), path)
        content = root and reader.constructor.construct_document(root)
    except InputError:
        raise
    except yaml.error.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        if "\N{NO-BREAK SPACE}".encode() in raw:
            hint += " The file holds a no-break space, as pasted text often does: replace it with a plain one."
        raise InputError(f"{path}{line}: not valid YAML ({error.problem}).{hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{path}: not readable as YAML text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply, or by an alias that refers to itself.") from None
    except (ValueError, TypeError, LookupError, AssertionError) as error:
        raise InputError(f"{path}: not valid YAML ({str(error)[:80]}).") from None
    return content, lines


def validate(content: Any, schema: type[T], source: str, lines: dict[tuple[str, ...], int] | None = None) -> T:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        problems = error.errors()
    # A misspelt key also shows up as a missing one; the misspelling is the cause.
    first = next((problem for problem in problems if problem["type"] == "extra_forbidden"), problems[0])
    keys = tuple(str(key) for key in first["loc"] if "[" not in str(key))
    found = [lines[keys[:n]] for n in range(len(keys), 0, -1) if lines and keys[:n] in lines]
    where = f"{source}, line {found[0]}" if found else source
    if first["type"] == "extra_forbidden":
        raise InputError(f"{where}: unknown key '{'.'.join(keys)}'. {_advice(schema, first['loc'])}")
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "model_type":
        message = "expected indented `key: value` lines below it"
    elif first["type"] == "tuple_type":
        message = "expected a list in square brackets, such as [a, b]"
    got = "" if isinstance(first["input"], dict) else f" (found {str(first['input'])[:60]!r})"
    if isinstance(first.get("ctx", {}).get("error"), InputError):  # it quotes the input itself
        got = ""
    if first["input"] is None:
        got = " (found nothing; give a value, or remove the key)"
    raise InputError(f"{where}: {'.'.join(keys) + ': ' if keys else ''}{message}{got}.")


def _key_lines(node: yaml.Node | None, path: Path, above: tuple[str, ...] = ()) -> dict[tuple[str, ...], int]:
    """The line of each key. YAML lets a repeated key silently replace the first; this does not."""
    lines: dict[tuple[str, ...], int] = {}
    children: list[tuple[str, yaml.Node, yaml.Node]] = []
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(str(index), value, value) for index, value in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode | yaml.SequenceNode) and node.flow_style:
        _check_commas(node, path)
    for name, key, value in children:
        keys, line = (*above, name), key.start_mark.line + 1
        if keys in lines:
            raise InputError(f"{path}, line {line}: '{'.'.join(keys)}' is already set on line {lines[keys]}. Keep one.")
        lines[keys] = line
        lines |= _key_lines(value, path, keys)
        if len(lines) > MAX_BYTES // 10:
            raise InputError(f"{path}: its aliases expand to too many entries.")
    return lines


def _check_commas(node: yaml.Node, path: Path) -> None:
    """Between brackets every comma ends a value, even one that was meant as part of a number or a name."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.end_mark.index == value.end_mark.index:  # no colon followed the key
                raise InputError(
                    f"{path}, line {key.start_mark.line + 1}: '{key.value}' stands in braces without a value. Put a "
                    "space after each colon, quotes around text that has a comma, and no comma in a number."
                )
        return
    neighbours = list(pairwise(node.value))
    tight = [(one, other) for one, other in neighbours if other.start_mark.index == one.end_mark.index + 1]
    for one, other in tight:
        typed = f"{one.value},{other.value}"
        could_be_one = isinstance(one, yaml.ScalarNode) and re.fullmatch(r"[0-9]{1,3},[0-9]{3}", typed)
        if could_be_one and (len(tight) < len(neighbours) or other.value.startswith("0")):
            raise InputError(
                f"{path}, line {one.start_mark.line + 1}: {typed} could be one number or two. "
                "Leave the comma out of one, or put a space after it for two."
            )


def _section(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section, get_args(annotation))), None)


def _all_keys(schema: type[BaseModel]) -> Iterator[str]:
    for name, field in schema.model_fields.items():
        yield name
        if inner := _section(field.annotation):
            yield from (f"{name}.{key}" for key in _all_keys(inner))


def _advice(schema: type[BaseModel], location: tuple[int | str, ...]) -> str:
    key = str(location[-1])
    if homes := [known for known in _all_keys(schema) if known.split(".")[-1] == key]:
        return f"It belongs at {' or '.join(homes)}; check the indentation."
    for step in location[:-1]:
        if step in schema.model_fields:
            schema = _section(schema.model_fields[str(step)].annotation) or schema
    return suggest(key, schema.model_fields)
