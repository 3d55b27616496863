"""Give a file's columns our names: by the map where it speaks, and by documented names and synonyms where not."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd
import yaml

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.exchange import synonyms
from selfother_stats.exchange.map_file import FINISH, TARGETS, WEIGHTED, Rule, TableMap
from selfother_stats.readers.limits import check_limit
from selfother_stats.readers.sources import Source
from selfother_stats.readers.text_cells import TEXT, as_text, key, literal, per_value, tidy
from selfother_stats.trials.tables import ANSWER, LEVEL, TABLES

ANSWERS = ANSWER | {"answers": "answer"}
INDEX = re.compile(r"|unnamed\d+|indexlevel\d+")
"""Keys of the names that pandas and R give to a saved index."""
BUILT_IN = ("$row", "$file", "$folder")


@dataclass(frozen=True)
class Columns:
    """One file's rows under our names, still as text. Each series is named as the user knows it."""

    source: Source
    texts: dict[str, pd.Series]
    rules: dict[str, Rule]
    notes: list[str]
    filtered: int
    """The rows that the map's `where` left out."""
    mapped: frozenset[str]
    """The names whose origin the map gave."""


def is_name_for(table: str, section: TableMap) -> Callable[[str], bool]:
    mapped = [name for rule in section.rules().values() for name in rule.columns] + [*section.where, *section.wide]
    known = {*map(key, [*TARGETS.get(table, TABLES.get(table, ())), *mapped]), *synonyms.COLUMNS, *synonyms.ANSWERS} - {
        ""
    }
    return lambda name: key(name) in known


def name_columns(source: Source, table: str, section: TableMap) -> list[Columns]:
    """One set of columns; or, for a wide table, one for each of its columns of answers."""
    finder, named = _Finder(source, table, section), []
    for constants in finder.wide.items() or [None]:
        used = dict(finder.rules)
        if constants:
            answer = used.get(ANSWERS[table], Rule()).model_copy(update={"column": constants[0]})
            used |= {ANSWERS[table]: answer, **{name: Rule(value=value) for name, value in constants[1].items()}}
        texts = {target: finder.apply(target, rule) for target, rule in used.items()}
        filtered = len(finder.row_numbers) - len(finder.cells)
        texts = _exploded(texts, ANSWERS.get(table), source.name)
        named.append(Columns(source, texts, used, finder.notes, filtered, frozenset(section.rules())))
    return named


class _Finder:
    def __init__(self, source: Source, table: str, section: TableMap) -> None:
        self.source, self.table, self.notes = source, table, list(source.notes)
        self.cells = source.cells.set_axis([tidy(name) for name in source.cells.columns], axis=1)
        self._drop_blank_rows()
        self.row_numbers = pd.Series(np.arange(1, len(self.cells) + 1), index=self.cells.index)
        self.rules, self.wide = section.rules(), dict(section.wide)
        for name, wanted in section.where.items():
            allowed = {_fold(value) for value in ([wanted] if isinstance(wanted, str) else wanted)}
            keep = per_value(self.column(name), _fold).isin(allowed).to_numpy()
            self.cells = self.cells[keep]
        if self.wide and table not in ANSWERS:
            raise InputError(f"{table}.wide: only a table of answers can be wide.")
        self._recognise(section)

    def _drop_blank_rows(self) -> None:
        blank = np.ones(len(self.cells), bool)
        for at, name in enumerate(self.cells.columns):
            if blank.any() and not INDEX.fullmatch(key(name)):
                blank &= (self.cells.iloc[:, at].str.strip() == "").to_numpy(bool)
        if blank.any() and not all(INDEX.fullmatch(key(name)) for name in self.cells.columns):
            self.cells = self.cells[~blank]
        if not len(self.cells):
            raise InputError(f"{self.source.name}: it has no rows of data.")

    def _positions(self, name: str) -> list[int]:
        names = list(self.cells.columns)
        exact = [at for at, each in enumerate(names) if each == tidy(name)]
        return exact or [at for at, each in enumerate(names) if key(each) == key(name) != ""]

    def column(self, name: str) -> pd.Series:
        if name in BUILT_IN:
            if name == "$row":
                return self.row_numbers[self.cells.index].astype(TEXT).rename("row")
            return self._from_path("/{}/*$" if name == "$folder" else None)
        found = self._positions(name)
        if not found:
            options = [each for each in self.cells.columns if each]
            raise InputError(
                f"{self.source.name}: the map names a column '{name}' that is not there. {suggest(name, options)}"
            )
        if len(found) > 1:
            raise InputError(
                f"{self.source.name}: {len(found)} columns are called '{name}'. Rename or remove all but one."
            )
        return self.cells.iloc[:, found[0]]

    def _constant(self, value: str, name: str) -> pd.Series:
        return (
            pd.Series([value], dtype=TEXT).take(np.zeros(len(self.cells), int)).set_axis(self.cells.index).rename(name)
        )

    def _from_path(self, pattern: str | None) -> pd.Series:
        """The last match in the path. `{}` is the value and `*` is anything else, both within one name."""
        if (path := self.source.path) is None:
            raise InputError(f"{self.source.name} has no path to take a column from. Give that column a value.")
        if pattern is None:
            return self._constant(path.stem, "file name")
        special = {"{}": "([^/]+?)", "*": "[^/]*", "$": "$"}
        pieces = [special.get(piece, re.escape(piece)) for piece in re.split(r"(\{\}|\*|\$$)", pattern) if piece]
        start = "(?<=/)" if pattern.startswith("{}") else ""
        end = r"(?=/|\.[^./]*$|$)" if pattern.endswith("{}") else ""
        found = re.findall(f"(?={start}{''.join(pieces)}{end})", path.absolute().as_posix())
        if not found:
            raise InputError(f"{path}: its path does not match the map's pattern '{pattern}'.")
        return self._constant(found[-1], "the path's")

    def apply(self, target: str, rule: Rule) -> pd.Series:
        if rule.value is not None:
            values = self._constant(rule.value, target)
        elif rule.path is not None:
            values = self._from_path(rule.path)
        else:
            values = self._joined(rule) if rule.join else self.column(rule.columns[0])
        if rule.recode or rule.otherwise is not None:
            codes, other = {_fold(old): new for old, new in rule.recode.items()}, rule.otherwise
            # `otherwise` leaves a blank alone: a missing answer is not a safe choice.
            values = per_value(
                values, lambda old: codes.get(_fold(old), old if other is None or not tidy(old) else other)
            )
        return values

    def _joined(self, rule: Rule) -> pd.Series:
        parts = pd.concat([per_value(self.column(name), tidy) for name in rule.columns], axis=1, ignore_index=True)
        codes, distinct = pd.MultiIndex.from_frame(parts).factorize()
        names = [rule.separator.join(filter(None, each)) for each in distinct]
        joined = pd.Series(pd.array(names, dtype=TEXT).take(codes), index=parts.index, name=" + ".join(rule.columns))
        if (twice := pd.Index(names).duplicated()).any():
            self.source.refuse(
                pd.Series(twice[codes]), joined, "is what other values join to as well. Set another separator."
            )
        return joined

    def _recognise(self, section: TableMap) -> None:
        answer, names = ANSWERS.get(self.table), list(self.cells.columns)
        mapped = [name for rule in self.rules.values() for name in rule.columns] + [*self.wide, *section.where]
        taken = {at for name in mapped if name not in BUILT_IN for at in self._positions(name)}
        free = [name for at, name in enumerate(names) if at not in taken and not INDEX.fullmatch(key(name))]
        constant = {name for constants in self.wide.values() for name in constants}
        for target in TARGETS[self.table]:
            rule = self.rules.get(target, Rule())
            if rule.has_origin or (target == answer and (self.wide or WEIGHTED in self.rules)):
                continue
            # In these tables, a column called condition is far more often the arm, and right a side.
            if target in ("condition", "right") and target not in self.rules:
                continue
            if target == WEIGHTED and (self.wide or {answer, "k"} & self.rules.keys()):
                continue
            found = [name for name in names if key(name) == key(target)]
            found = found or [name for name in free if synonyms.COLUMNS.get(key(name)) == target]
            if target == answer and not found:
                found = [name for name in free if key(name) in synonyms.ANSWERS]
            if len(set(map(key, found))) > 1 and target not in constant:
                self._starter(f"{' and '.join(map(repr, found))} could each be the {target}", {target: found[0]})
            if found:
                flags = key(found[0]) in synonyms.REVERSE_FLAGS and not rule.recode
                recode = {
                    word: "reverse" if flag == "true" else "forward"
                    for word, flag in synonyms.VALUES["remapped"].items()
                }
                self.rules[target] = rule.model_copy(
                    update={"column": found[0], **({"recode": recode} if flags else {})}
                )
                free = [name for name in free if name not in found]
            elif target in self.rules:
                self._starter(f"the map does not say which column holds the {target}", {target: None})
        if answer == "rating" and WEIGHTED not in self.rules:
            free = self._levels_or_wide(free)
        required = [name for name, column in TABLES.get(self.table, {}).items() if column.default is None] or [
            "id",
            "answer",
        ]
        if "k" in self.rules and "n" not in self.rules:
            if "k" in section.rules() or "choice" not in self.rules:
                self._starter("a count needs its total, and no column is known to hold the n", {"n": None})
            free += self.rules.pop("k").columns
        has_answers = (
            self.wide or {"k", WEIGHTED} & self.rules.keys() or any(name.startswith(LEVEL) for name in self.rules)
        )
        given = {*self.rules, *constant, *([answer] if has_answers else [])}
        if missing := [name for name in required if name not in given]:
            self._starter(f"no column is known to hold the {' or the '.join(missing)}", dict.fromkeys(missing))
        self._check_defaults(free, given)
        if free:
            self.notes.append(f"not used: {', '.join(free)}")

    def _levels_or_wide(self, free: list[str]) -> list[str]:
        levels = {name: level for name in free if (level := synonyms.level_in(name)) is not None}
        if len(levels) > 2 or any(name.startswith(LEVEL) for name in levels):
            self.rules |= {f"{LEVEL}{level:g}": Rule(column=name) for name, level in levels.items()}
            return [name for name in free if name not in levels]
        if not self.wide and not self.rules.get("rating", Rule()).has_origin:
            self.wide = {name: constants for name in free if (constants := synonyms.rated_in(name))}
            if any("keying" in constants for constants in self.wide.values()):
                self.wide = {name: {"keying": "forward"} | constants for name, constants in self.wide.items()}
        return [name for name in free if name not in self.wide]

    def _check_defaults(self, free: list[str], given: set[str | None]) -> None:
        """Pooling all addressees as self, or both keyings as forward, would give a wrong result and no error."""
        for target, default in (("addressee", "self"), ("keying", "forward")):
            for name in free if target in TARGETS[self.table] and target not in given else []:
                distinct = self.column(name).unique()
                found = {synonyms.VALUES[target].get(key(value)) for value in distinct[:50] if len(value) > 1}
                flags = target == "keying" and re.search(r"(?<![a-z])(?:is)?rev|revers|flip|invert|keyed", name.lower())
                if len(distinct) > 1 and (found - {None, "off"} or (flags and len(distinct) < 4)):
                    self._starter(
                        f"is '{name}' the {target}? If it is not, write {target}: {{value: {default}}}", {target: name}
                    )

    def _starter(self, problem: str, open_targets: dict[str, str | None]) -> NoReturn:
        def quoted(name: str) -> str:
            return yaml.safe_dump([name], default_flow_style=True, allow_unicode=True, width=1000).strip()[1:-1]

        lines = [f"{self.table}:"]
        for target in TARGETS[self.table]:
            rule = self.rules.get(target, Rule())
            guess = [
                name for name in self.cells.columns if target in (synonyms.COLUMNS.get(key(name)), name.casefold())
            ]
            if target in open_targets:
                hint = "; or [COLUMN, COLUMN] to join, $folder, $file, or $row" if target == "adapter" else ""
                lines.append(f"  {target}: {quoted(open_targets[target] or 'COLUMN')}  # to settle{hint}")
            elif rule.has_origin or guess:
                written = rule.model_dump(mode="json", exclude_defaults=True) or {"column": guess[0]}
                lines.append(
                    f"  {target}: {quoted(written['column']) if set(written) == {'column'} else json.dumps(written)}"
                )
            elif target in ("role", "arm", "seed", "dose", "addressee", "pair", "keying"):
                lines.append(f"  # {target}: COLUMN")
        for at, name in enumerate(self.cells.columns[:60]):
            seen = ", ".join(repr(value[:24]) for value in self.cells.iloc[:1000, at].unique()[:3])
            if name:
                lines.append(f"# column {name!r}: {seen}")
        raise InputError(
            f"{self.source.name}: {problem}. Complete this starter map, and give it with --map FILE.\n\n"
            + "\n".join(lines)
        )


def _fold(value: str) -> str:
    return tidy(value).casefold()


def _exploded(texts: dict[str, pd.Series], answer: str | None, source: str) -> dict[str, pd.Series]:
    """An answer that is a list holds samples, and each gets a row."""
    if answer not in texts or not texts[answer].str.startswith("[").any():
        return texts

    lists, total = [], 0
    for text in texts[answer].tolist():
        items = literal(text) if text.startswith("[") else None
        items = (items or [""]) if isinstance(items, list) else [text]
        check_limit(f"{source}, with a row for each sample", total := total + len(items), "rows")
        lists.append(items)
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    repeated = {name: values.iloc[rows] for name, values in texts.items()}
    samples = as_text([item for items in lists for item in items])
    flat = pd.Series(pd.array(samples, dtype=TEXT), repeated[answer].index, TEXT, texts[answer].name)
    if FINISH in texts:
        reasons = [
            each for text, items in zip(texts[FINISH], lists, strict=True) for each in _one_each(text, len(items))
        ]
        repeated[FINISH] = pd.Series(pd.array(as_text(reasons), dtype=TEXT), flat.index, TEXT, texts[FINISH].name)
    return repeated | {answer: flat}


def _one_each(text: str, count: int) -> list[object]:
    """A cell beside a list of samples may be a list too."""
    items = literal(text) if text.startswith("[") else None
    return items if isinstance(items, list) and len(items) == count else [text] * count
