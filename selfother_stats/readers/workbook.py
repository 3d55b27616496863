"""xlsx."""

import re
import zipfile
import zlib
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.readers.grid import below_header
from selfother_stats.readers.limits import check_limit, check_shape
from selfother_stats.readers.request import Request

SUFFIXES = (".xlsx", ".xlsm")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, CalamineError)
SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]{0,200}>(?!</)')


def sheet_names(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_limit(f"{path}, unpacked", sum(member.file_size for member in archive.infolist()), "bytes")
        return CalamineWorkbook.from_path(path).sheet_names
    except DAMAGE:
        raise InputError(f"{path}: not an xlsx workbook, or a damaged or password-protected one.") from None


def read(request: Request) -> pd.DataFrame:
    """The sheet that is asked for, or else the one named after the table, or else the only one with cells."""
    path, table, sheet = request.path, request.table, request.sheet
    names = sheet_names(path)
    by_key = {name.strip().casefold(): name for name in names}
    if sheet is not None and sheet.strip().casefold() not in by_key:
        raise InputError(f"{path}: there is no sheet '{sheet}'. {suggest(sheet, names)}")
    wanted = by_key.get((sheet or table.replace("_", " ")).strip().casefold()) or by_key.get(table)
    try:
        _check_extent(path)
        book = CalamineWorkbook.from_path(path)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in ([wanted] if wanted else names)]
        filled = [each for each in sheets if each.height]
    except DAMAGE:
        raise InputError(f"{path}: a damaged workbook. Get a whole copy, or save its sheets as CSV.") from None
    if len(filled) > 1:
        raise InputError(
            f"{path}: which sheet holds the {table}: {', '.join(each.name for each in filled)}? "
            f"Call it '{table}', or name it as {table}.sheet in a map file."
        )
    if len(names) > 1 and filled:
        request.notes.append(f"from the sheet '{filled[0].name}'")
    return below_header(iter(filled[0].iter_rows() if filled else ()), request)


def _check_extent(path: Path) -> None:
    """A sheet is loaded as one rectangle, so a stray cell in its far corner would take all the memory.

    The size that a sheet declares will not do: streaming writers leave it out, and Excel counts cells that have only
    a format.
    """
    with zipfile.ZipFile(path) as archive:
        for name in filter(SHEET_PART.fullmatch, archive.namelist()):
            with archive.open(name) as stream:
                height, width, tail = 0, 0, b""
                while block := stream.read(2**22):
                    cells = FILLED_CELL.findall(tail + block)
                    height = max([height, *map(int, {row for _, row in cells})])
                    width = max([width, *map(_column_number, {letters for letters, _ in cells})])
                    check_shape(path, height, width)
                    tail = block[-256:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
