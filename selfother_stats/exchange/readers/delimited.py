"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.exchange.limits import LIMITS
from selfother_stats.exchange.readers.grid import HEADER_WITHIN, Cells, below_header
from selfother_stats.exchange.readers.request import Request, lines
from selfother_stats.exchange.text_cells import restored

DELIMITERS = "\t;,|"


def read(request: Request) -> pd.DataFrame:
    csv.field_size_limit(max(csv.field_size_limit(), LIMITS["characters in a row"]))
    with request.text() as stream:
        start, said = stream.tell(), len(request.notes)
        delimiter = _delimiter(list(islice(lines(stream, request.path), HEADER_WITHIN)), request)

        def rows(**options: Any) -> Any:
            stream.seek(start)
            del request.notes[said:]
            return csv.reader(lines(stream, request.path), delimiter=delimiter, skipinitialspace=True, **options)

        try:
            frame = below_header(_without(strict := rows(strict=True), "\t" if delimiter == "\t" else ""), request)
        except csv.Error as error:
            # Text that was never quoted, or has spaces after its quotes, can still be read if no cell spans lines.
            try:
                lenient = rows(quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL)
                frame = below_header(_without(lenient, None), request)
            except csv.Error:
                raise InputError(
                    f"{request.path}, line {strict.line_num}: {error}. Look for a stray quote, there or above."
                ) from None
    for at in range(frame.shape[1]):
        frame.isetitem(at, restored(frame.iloc[:, at]))
    frame.columns = restored(pd.Series(frame.columns, dtype=object)).tolist()
    return frame


def _delimiter(head: list[str], request: Request) -> str:
    """Sniffed from the header, since a title or a model's reply may hold any punctuation."""
    if any("\0" in line for line in head):
        raise InputError(f"{request.path}: not a text table. Give CSV, TSV, JSON Lines, Parquet or xlsx.")

    def names_in(line: str) -> tuple[int, bool]:
        cells = {cell.strip().strip('"').strip() for cell in re.split(f"[{DELIMITERS}]", line)}
        return sum(map(request.is_name, cells)), len(cells) > 1

    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    with suppress(csv.Error):  # one column has no delimiter
        return sniffer.sniff(re.sub(r'"[^"]*"', "", max(head, key=names_in, default="")), DELIMITERS).delimiter
    return "\t"


def _without(reader: Any, separator: str | None) -> Iterator[Cells]:
    """Fail at a cell that spans lines and holds `separator`, or with None at any: a stray quote has swallowed rows."""
    line = 0
    for row in reader:
        spans_lines = reader.line_num > line + 1
        if separator is None and (spans_lines or (row and row[-1].endswith("\n"))):
            raise csv.Error("a quote is not closed")
        if separator and spans_lines and any(separator in cell for cell in row):
            raise csv.Error("a quote takes in several rows")
        line = reader.line_num
        yield row
