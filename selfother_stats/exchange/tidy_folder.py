"""Trials as a folder of tidy tables, and back again unchanged."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import read_versioned, write_json
from selfother_stats.core.notice import warning
from selfother_stats.exchange.importer import Imported
from selfother_stats.exchange.synonyms import VALUES
from selfother_stats.exchange.values import plain_numbers
from selfother_stats.readers.sources import Source, find, read_sources
from selfother_stats.readers.text_cells import defused, key
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import ANSWER, LEVEL, TABLES, Trials, make_trials

FORMAT, FORMAT_VERSION, MANIFEST = "selfother-tables", 1, "metadata.json"
KINDS = {"f": "number", "i": "integer", "u": "integer", "b": "flag"}


def write_table(table: pd.DataFrame, path: Path) -> None:
    """As Parquet or CSV, by the path's suffix."""
    if path.suffix == ".parquet":
        table.to_parquet(path, index=False)
        return
    safe = table.assign(**{name: defused(values) for name, values in table.items() if values.dtype.kind not in KINDS})
    safe.to_csv(
        path,
        header=defused(pd.Series(table.columns)).tolist(),
        index=False,
        quoting=csv.QUOTE_NONNUMERIC,
        encoding="utf-8-sig",  # without the mark, Excel takes the text for Windows-1252
        lineterminator="\n",
    )


def write_tables(trials: Trials, folder: Path, suffix: str) -> None:
    columns = {}
    for name, table in trials.tables.items():
        if len(table):
            columns[name] = {column: KINDS.get(values.dtype.kind, "text") for column, values in table.items()}
            write_table(table, folder / f"{name}.{suffix}")
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "suffix": suffix, "columns": columns}
    write_json(
        folder / MANIFEST,
        manifest | {"tables_hash": trials.content_hash(TABLES), "metadata": trials.metadata.as_json()},
    )


def is_export(folder: Path) -> bool:
    """A collaborator's folder may hold a metadata.json of their own."""
    if not (folder / MANIFEST).is_file():
        return False
    with (folder / MANIFEST).open("rb") as stream:
        return FORMAT.encode() in stream.read(200)


def read_tables(folder: Path) -> Imported:
    """Names are taken as they stand: two that differ only in case stay two."""
    manifest: Any = read_versioned(folder / MANIFEST, {FORMAT: FORMAT_VERSION})
    try:
        wanted = {name: dict(manifest["columns"][name]) for name in TABLES if name in manifest["columns"]}
        metadata, suffix = dict(manifest["metadata"]), {"csv": "csv", "parquet": "parquet"}[manifest["suffix"]]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{folder / MANIFEST}: it was altered or damaged. Export the trials again.") from None
    tables, account = {}, []
    for name, kinds in wanted.items():
        (source,) = read_sources(find(folder / f"{name}.{suffix}"), name, kinds.__contains__)
        tables[name] = _typed(source, kinds)
        account.append(f"{name}: {len(source.cells):,} rows ({source.name})")
        if name in ANSWER and ANSWER[name] in tables[name]:
            account[-1] += f", {tables[name][ANSWER[name]].isna().sum():,} with no answer"
    trials = make_trials(tables, Metadata.read(metadata, folder / MANIFEST), str(folder))
    if trials.content_hash(TABLES) == manifest.get("tables_hash"):
        return Imported(trials, [*account, "These are the trials that were exported, unchanged."])
    if not (about := trials.metadata).edited:
        about = about.updated(edited=True, warnings=[*about.warnings, warning("edited")])
    return Imported(replace(trials, metadata=about), account)


def _typed(source: Source, kinds: dict[str, str]) -> pd.DataFrame:
    if (twice := source.cells.columns.duplicated()).any():
        raise InputError(f"{source.name}: two columns are called '{source.cells.columns[twice][0]}'. Remove one.")
    columns: dict[str, Any] = {}
    for name, texts in source.cells.items():
        kind = kinds.get(name, "number" if name.startswith(LEVEL) else "text")
        if kind == "text":
            columns[name] = texts
            continue
        if kind == "flag":
            flags = {text: VALUES["remapped"].get(key(text)) for text in texts.unique()}
            values = texts.map(flags).map({"true": 1.0, "false": 0.0}).astype(float)
        else:
            values = plain_numbers(texts)
        if (bad := values.isna() & ((texts.str.strip() != "") | (kind != "number"))).any():
            source.refuse(bad, texts, f"is not the {kind} that was exported here.")
        columns[name] = values.astype({"number": float, "flag": bool}.get(kind, int))
    return pd.DataFrame(columns)
