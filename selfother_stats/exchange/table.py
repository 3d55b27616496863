"""One table, gathered from all its files, with an account of how they were understood."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import file_digest
from selfother_stats.core.notice import Notice, warning
from selfother_stats.exchange.columns import ANSWERS, Columns, is_name_for, name_columns
from selfother_stats.exchange.layouts import laid_out
from selfother_stats.exchange.map_file import Rule, TableMap
from selfother_stats.exchange.tally import Tally, listed
from selfother_stats.readers.sources import TableLike, find, read_sources

SOURCE, ROW = "_source", "_row"


@dataclass
class Table:
    name: str
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Under our names, with each row's origin in the columns SOURCE and ROW."""
    sources: list[str] = field(default_factory=list)
    files: list[dict[str, str]] = field(default_factory=list)
    written: float = np.inf
    """The data existed by this Unix time, when the oldest of the files was last written."""
    origins: dict[str, None] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)
    warnings: list[Notice] = field(default_factory=list)
    filtered: int = 0
    tally: Tally = field(default_factory=Tally)

    def where(self, bad: Any) -> str:
        first = self.rows.iloc[int(np.argmax(np.asarray(bad, bool)))]
        return f"{self.sources[first[SOURCE]]}, row {first[ROW]}"

    def refuse(self, bad: Any, problem: str) -> NoReturn:
        raise InputError(f"{self.where(bad)}: {problem}")

    def account(self) -> Iterator[str]:
        where = self.sources[0] if len(self.sources) == 1 else f"{len(self.sources)} sources, from {self.sources[0]}"
        yield f"{self.name}: {len(self.rows):,} rows ({where})"
        yield f"  columns: {', '.join(self.origins)}"
        for note, count in self.notes.items():
            yield f"  {note}" + (f" (in {count} of the sources)" if count < len(self.sources) else "")
        if self.name in ANSWERS:
            total, missing = len(self.rows), self.tally.unparsed.total()
            rate = np.floor(1000 * (total - missing) / total) / 10  # never rounded up to 100
            text = f", {self.tally.from_text:,} of them from text" if self.tally.from_text else ""
            yield f"  parsed: {total - missing:,} of {total:,} ({rate:g}%){text}"
            if missing:
                yield "  kept as missing:"
                yield from (f"    {line}" for line in self.tally.lines())

    def check_parse_rate(self) -> None:
        """An option whose word is unknown goes missing every time it is chosen, which biases behaviour."""
        answer, total = ANSWERS[self.name], len(self.rows)
        fix = f"Recode them, under {self.name}.{answer} in a map file."
        if self.tally.unparsed.total() == total:
            self.refuse([True], f"no {answer} is understood: {self.tally.commonest()}. {fix}")
        words = self.tally.unknown_words()
        if words.total() > total / 20:
            text = words.most_common(1)[0][0]
            raise InputError(
                f"{self.sources[0]}: {words.total():,} of {total:,} {self.name} are a word or number that is not "
                f"understood: {listed(words)}. If those are real answers, losing them would bias the result. In a map "
                f"file, recode each to what it means, or to null if it is no answer, as in {self.name}: "
                f"{{{answer}: {{recode: {{{json.dumps(text)}: null}}}}}}."
            )


def gather(name: str, given: TableLike, section: TableMap, parse: Callable[[Columns, Tally], pd.DataFrame]) -> Table:
    table, parts = Table(name), []
    contents: dict[str, str] = {}
    for source in read_sources(find(given), name, is_name_for(name, section), section.sheet, section.encoding):
        named = name_columns(laid_out(source, name, section), name, section)
        for columns in named:
            table.origins |= dict.fromkeys(_origin(target, rule) for target, rule in columns.rules.items())
            if all(map(len, columns.texts.values())):
                rows = parse(columns, table.tally)
                parts.append(rows.assign(**{SOURCE: len(table.sources), ROW: rows.index}))
        table.sources.append(source.name)
        table.notes.update(named[0].notes)
        table.filtered += named[0].filtered
        by_path = any(rule.uses_path for rule in named[0].rules.values())
        if source.path:
            table.files.append(record := _file_record(source.path))
            table.written = min(table.written, source.path.stat().st_mtime)
            if (first := contents.setdefault(record["sha256"], source.name)) != source.name and not by_path:
                raise InputError(f"{source.name} is a copy of {first}, so its rows would count twice. Leave one out.")
    if not parts:
        raise InputError(f"{table.sources[0]}: no row passes {name}.where in the map. Check its values.")
    if table.filtered:
        rule = {key: [each] if isinstance(each, str) else each for key, each in section.where.items()}
        table.warnings.append(warning("filtered", count=table.filtered, table=name, rule=rule))
    _check_same_columns(table, parts)
    table.rows = pd.concat(parts, ignore_index=True)
    return table


def _check_same_columns(table: Table, parts: list[pd.DataFrame]) -> None:
    """Where one file says whose ratings it holds and another does not, the default would be a guess."""
    for name in ("addressee", "keying", "remapped"):
        if len({name in part for part in parts}) > 1:
            having, lacking = (next(part for part in parts if (name in part) == has) for has in (True, False))
            having, lacking = (table.sources[part[SOURCE].iloc[0]] for part in (having, lacking))
            raise InputError(f"{lacking}: some rows have no {name}, while others have ({having}). Give it for all.")


def _file_record(path: Path) -> dict[str, str]:
    return {"name": path.name, "sha256": file_digest(path)}


def _origin(target: str, rule: Rule) -> str:
    origin = " + ".join(rule.columns) or (f"path {rule.path}" if rule.path else repr(rule.value))
    changes = ", recoded" if rule.recode or rule.otherwise else ""
    if rule.out_of:
        changes += f", over {rule.out_of:g}"
    return target if origin + changes == target else f"{target} ({origin}{changes})"
