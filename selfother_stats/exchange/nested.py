"""A table in which each row holds a list of samples, each an object of its own."""

from dataclasses import replace

import pandas as pd

from selfother_stats.exchange import synonyms
from selfother_stats.exchange.columns import ANSWERS
from selfother_stats.exchange.map_file import WEIGHTED, TableMap
from selfother_stats.readers.json_shapes import is_list_of_rows
from selfother_stats.readers.records import read_records
from selfother_stats.readers.sources import Source
from selfother_stats.readers.text_cells import key, literal


def with_a_row_each(source: Source, table: str, section: TableMap) -> Source:
    """Each sample's keys become columns such as `samples.text`, beside those of its row.

    That is done for the list that the map reaches into. Without one, it is done where the answers are nowhere else.
    """
    cells = source.cells
    lists = [name for name in cells if cells.columns.is_unique and "." not in name and _holds_rows(cells[name])]
    mapped = [*(name for rule in section.rules().values() for name in rule.columns), *section.where]
    wanted = [name for name in lists if any(each.startswith(f"{name}.") for each in mapped)]
    answers = {ANSWERS.get(table), WEIGHTED, "k"}
    has_answers = any(
        key(name) in synonyms.ANSWERS or synonyms.COLUMNS.get(key(name), name) in answers for name in cells
    )
    is_settled = has_answers or section.wide or answers & section.rules().keys() or "resps" in cells
    if not wanted and (len(lists) != 1 or is_settled or table not in ANSWERS):
        return source
    name = (wanted or lists)[0]
    held = (literal(text) for text in cells[name])
    samples = (
        (number, {name: sample})
        for number, each in zip(cells.index, held, strict=True)
        for sample in (each if isinstance(each, list) and each else [{}])
    )
    inner = read_records(samples, source.name)
    outer = cells.drop(columns=name).loc[inner.index]
    whole = pd.concat([outer.reset_index(drop=True), inner.reset_index(drop=True)], axis=1).set_axis(inner.index)
    return replace(source, cells=whole, notes=[*source.notes, f"a row for each entry of '{name}'"])


def _holds_rows(texts: pd.Series) -> bool:
    first = next((text for text in texts.iloc[:1000] if text not in ("", "[]")), "")
    return first.startswith("[{") and is_list_of_rows(literal(first))
