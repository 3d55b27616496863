"""`export` of a pool file: one data set of all its studies, from which the pool can be run again."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from selfother_stats.api.contributions import Given, load
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import write_text
from selfother_stats.core.markdown import escape
from selfother_stats.core.versions import package_versions
from selfother_stats.exchange.tidy_folder import write_table
from selfother_stats.pooling.pool_file import PoolFile, read_pool_file, study_paths
from selfother_stats.registration.entries import record_path
from selfother_stats.trials.storage import to_tree, write_tree
from selfother_stats.trials.tables import TABLES

README = Path(__file__).parents[1] / "exchange" / "kit_files" / "deposit.md"
KEY = "study_label"
"""The column that says whose a row is."""


def write_deposit(file: Path, folder: Path, suffix: str) -> None:
    plan = read_pool_file(file)
    paths = study_paths(plan, file)
    given = {label: load(label, path) for label, path in paths.items()}
    if not given:
        raise InputError(f"{file}: no study in it has a path, so there is nothing to export.")
    tables = {"studies": _studies(plan, given)}
    for name in TABLES:
        parts = {label: each.trials[name] for label, each in given.items() if each.trials and len(each.trials[name])}
        if parts:
            tables[name] = _stacked(parts)
    for name, table in tables.items():
        write_table(table, folder / f"{name}.{suffix}")
    copies = {label: _copied(given[label], paths[label], folder, number) for number, label in enumerate(given, start=1)}
    _write_pool_file(plan, file, copies, folder)
    without = [each.label for each in plan.studies if not (each.label in given and given[each.label].trials)]
    facts = {
        "name": escape(plan.name or "A pool of studies"),
        "version": package_versions()["selfother-stats"],
        "files": "\n".join(f"- `{name}.{suffix}` has {len(table):,} rows." for name, table in tables.items()),
        "without": f" These gave no trials, and are in the table of studies alone: {escape(', '.join(without))}."
        * bool(without),
    }
    write_text(folder / "README.md", README.read_text(encoding="utf-8").format(**facts))


def _stacked(parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    if any(KEY in table for table in parts.values()):
        raise InputError(f"A study has a column of its own called {KEY}, which the combined tables need. Rename it.")
    table = pd.concat(parts, names=[KEY]).reset_index(level=KEY).reset_index(drop=True)
    mixed = [name for name, values in table.items() if values.dtype == object]
    return table.assign(**{name: table[name].astype("string").fillna("") for name in mixed})


def _studies(plan: PoolFile, given: Mapping[str, Given]) -> pd.DataFrame:
    rows = []
    for study in plan.studies:
        row: dict[str, object] = {KEY: study.label}
        if found := given.get(study.label):
            about = found.trials.metadata if found.trials else found.results and found.results.provenance
            row |= {name: getattr(about, name) for name in ("model", "revision", "n_parameters")}
            row |= {"has_trials": found.trials is not None, "answers_hash": found.arrival.answers}
        if study.published:
            row |= {f"published_{name}": value for name, value in study.published}
        rows.append(row | dict(study.columns))
    return pd.DataFrame(rows, dtype=object).astype("string").fillna("")


def _copied(given: Given, source: Path, folder: Path, number: int) -> str:
    """Its path in the folder. A label may be any text, so it names no file."""
    if given.trials:
        write_tree(to_tree(given.trials), folder / (path := f"studies/{number}.nc"))
        return path
    results = source / "results.json" if source.is_dir() else source
    write_text(folder / (path := f"studies/{number}.json"), results.read_text(encoding="utf-8-sig"))
    return path


def _write_pool_file(plan: PoolFile, file: Path, copies: Mapping[str, str], folder: Path) -> None:
    content: dict[str, Any] = plan.model_dump(mode="json", exclude_unset=True)
    for study in content["studies"]:
        if study["label"] in copies:
            study["path"] = copies[study["label"]]
    records = {"pool.yaml": file}
    if plan.protocol:
        content["protocol"] = "protocol.yaml"
        records["protocol.yaml"] = file.parent / Path(plan.protocol).expanduser()
    for name, source in records.items():
        if record_path(source).exists():
            shutil.copyfile(record_path(source), record_path(folder / name))
    write_text(folder / "pool.yaml", yaml.safe_dump(content, sort_keys=False, allow_unicode=True))
