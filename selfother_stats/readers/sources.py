"""Find the files of a table, and read each as text."""

import csv
import glob
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NoReturn, TypeAlias

import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.readers import delimited, json_lines
from selfother_stats.readers.frame import read_frame
from selfother_stats.readers.limits import LIMITS, check_limit
from selfother_stats.readers.reader_list import OTHERWISE, READERS
from selfother_stats.readers.request import Request

TableLike: TypeAlias = PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame]
UNREAD = (".xls", ".ods", ".numbers", ".nc", ".pkl", ".pickle", ".gz", ".zip", ".feather", ".npy", ".npz", ".rds")


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None
    cells: pd.DataFrame
    """Text. The index is each row's number in the file."""
    notes: list[str]

    def refuse(self, bad: pd.Series, values: pd.Series, problem: str) -> NoReturn:
        """Name the first bad row. The series is named after the user's column."""
        at, more = int(bad.to_numpy(bool).argmax()), int(bad.sum()) - 1
        others = f" ({more:,} more {'rows' if more > 1 else 'row'} too)" if more else ""
        value = f"{str(values.iloc[at])[:60]!r} " if values.iloc[at] != "" else ""
        raise InputError(f"{self.name}, row {values.index[at]}{others}: {values.name} {value}{problem}")


def find(given: TableLike) -> list[Path | pd.DataFrame]:
    """Each file once, however many patterns match it."""
    found: dict[object, Path | pd.DataFrame] = {}
    for each in [given] if isinstance(given, str | os.PathLike | pd.DataFrame) else given:
        if isinstance(each, pd.DataFrame):
            found[id(each)] = each
        elif isinstance(each, str | os.PathLike):
            found |= {path.resolve(): path for path in _matches(Path(each).expanduser())}
        else:
            raise InputError(f"A table is a path, a pattern or a DataFrame, not a {type(each).__name__}.")
    if not found:
        raise InputError("A table was given as an empty list. Give at least one file.")
    paths = [each for each in found.values() if isinstance(each, Path)]
    if paths:
        check_limit(
            paths[0] if len(paths) == 1 else f"{paths[0]} and the rest", sum(p.stat().st_size for p in paths), "bytes"
        )
    return list(found.values())


def _matches(pattern: Path) -> list[Path]:
    if pattern.is_file():
        return [pattern]
    if pattern.is_dir():
        raise InputError(f"{pattern} is a folder. Give a file, or a pattern in quotes, such as '{pattern / '*.csv'}'.")
    paths = []
    for name in glob.iglob(str(pattern), recursive=True):  # noqa: PTH207, as Path.glob takes no absolute pattern
        # Excel keeps a lock file, ~$NAME, beside an open workbook.
        if (path := Path(name)).is_file() and not path.name.startswith("~$"):
            paths.append(path)
            check_limit(pattern, len(paths), "files")
    if not paths:
        raise InputError(f"{pattern}: no such file, and no file matches it as a pattern.")
    return sorted(paths)


def read_sources(
    found: Sequence[Path | pd.DataFrame],
    table: str,
    is_name: Callable[[str], bool],
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[Source]:
    _refuse_too_many([Request(x, table, is_name, sheet, encoding) for x in found if isinstance(x, Path)], table)
    rows = 0
    for number, each in enumerate(found, start=1):
        if isinstance(each, pd.DataFrame):
            name = f"the {table} DataFrame {number}" if len(found) > 1 else f"the {table} DataFrame"
            source = Source(name, None, read_frame(each, name), [])
        else:
            request = Request(each, table, is_name, sheet, encoding)
            source = Source(str(each), each, _read(request), request.notes)
        check_limit(f"the {table}", rows := rows + len(source.cells), "rows")
        yield source


def _refuse_too_many(requests: list[Request], table: str) -> None:
    """Counting the rows of text files takes seconds, and reading them a minute. Line ends are counted first."""
    readers = {each.path: READERS.get(each.path.suffix.lower(), OTHERWISE) for each in requests}
    texts = [each for each in requests if readers[each.path] in (delimited.read, json_lines.read)]
    with suppress(OSError, csv.Error):  # reading the file reports these
        if sum(_line_ends(each.path) for each in texts) > LIMITS["rows"]:
            rows = sum(_rows(each, readers[each.path] is json_lines.read) for each in texts)
            check_limit(texts[0].path if len(texts) == 1 else f"the {table}", rows, "rows")


def _line_ends(path: Path) -> int:
    with path.open("rb") as stream:
        return sum(max(block.count(b"\n"), block.count(b"\r")) for block in iter(partial(stream.read, 2**24), b""))


def _rows(request: Request, is_json: bool) -> int:
    """At least so many, up to just past the limit."""
    with request.text() as stream:
        rows = (line for line in stream if line.startswith('{"')) if is_json else filter(any, csv.reader(stream))
        return sum(1 for _ in islice(rows, 0 if is_json else 1, LIMITS["rows"] + 2))


def _read(request: Request) -> pd.DataFrame:
    path, suffix = request.path, request.path.suffix.lower()
    if suffix in UNREAD and suffix not in READERS:
        raise InputError(f"{path}: {suffix} files are not read. Save it as CSV, TSV, JSON Lines, Parquet or xlsx.")
    try:
        return READERS.get(suffix, OTHERWISE)(request)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
