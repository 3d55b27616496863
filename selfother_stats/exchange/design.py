"""Make the imported tables agree: one spelling for each name, and one row of design for each adapter."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from selfother_stats.core.errors import InputError, some_of, suggest
from selfother_stats.core.notice import Notice, warning
from selfother_stats.core.paths import short_names
from selfother_stats.exchange.map_file import DESIGN
from selfother_stats.exchange.synonyms import VALUES
from selfother_stats.exchange.table import Table
from selfother_stats.readers.limits import check_limit
from selfother_stats.readers.text_cells import key, per_value
from selfother_stats.trials.cells import p_gamble
from selfother_stats.trials.tables import Trials

NAMES = ("adapter", "regime", "arm", "seed", "run", "offer", "format", "order", "addressee", "pair", "probe_type")
APART = 0.1
"""A shift in behaviour that shows which way an adapter was trained."""
HINT = re.compile(r"(?<![^\W_])(base|baseline|control|ctrl|untrained|pretrained|original|vanilla)(?![^\W\d_])")


def shorten_paths(tables: Mapping[str, Table]) -> None:
    """Other tools name a local model by its whole path, which must not reach the trials."""
    for column in ("adapter", "run"):
        holders = [table.rows for table in tables.values() if column in table.rows]
        names = short_names(name for rows in holders for name in rows[column].dropna().unique())
        if len(set(names.values())) < len(names):
            raise InputError(f"{column}: two paths end alike in all that they have. Recode one in a map file.")
        for rows in holders if list(names) != list(names.values()) else []:
            rows[column] = rows[column].map(names)


def unify_case(tables: Mapping[str, Table], notes: list[str]) -> None:
    """Names that differ only in case are one name, unless the adapters table lists both."""
    for column in NAMES:
        holders = [table for table in tables.values() if column in table.rows]
        spellings = list(dict.fromkeys(name for table in holders for name in table.rows[column].dropna().unique()))
        listed = (
            set(tables["adapters"].rows[column].dropna()) if column == "adapter" and "adapters" in tables else set()
        )
        first = {name.casefold(): name for name in reversed(spellings)}
        changed = {
            name: first[name.casefold()] for name in spellings if name not in listed and first[name.casefold()] != name
        }
        for table in holders if changed else []:
            table.rows[column] = per_value(table.rows[column].fillna(""), lambda name, to=changed: to.get(name, name))  # type: ignore[misc]
        if changed:
            old, new = next(iter(changed.items()))
            notes.append(
                f"{column}: spellings that differ only in case are joined ({len(changed)}), as '{old}' with '{new}'"
            )


def adapters_table(tables: Mapping[str, Table], notes: list[str], warnings: list[Notice]) -> pd.DataFrame:
    names = list(dict.fromkeys(name for table in tables.values() for name in table.rows["adapter"].unique()))
    check_limit("the adapter column", len(names), "adapters")
    adapters = pd.DataFrame(index=pd.Index(names, name="adapter", dtype=object))
    for column in DESIGN:
        if (values := _one_value_each(tables, column)) is not None:
            adapters[column] = values
    _infer_roles(adapters, notes)
    _check_names_match(tables, adapters, warnings)
    if len(base := adapters.index[adapters["role"] == "base"]) > 1:
        raise InputError(
            f"{len(base)} adapters have the role base ({', '.join(base[:5])}), but a study has one untrained model. "
            "Give them one name, or import each model apart and pool them."
        )
    return adapters.reset_index()


def _one_value_each(tables: Mapping[str, Table], column: str) -> pd.Series | None:
    found = [
        table.rows[["adapter", column]].drop_duplicates().dropna().astype(object).assign(table=name)
        for name, table in tables.items()
        if column in table.rows
    ]
    if not found:
        return None
    stated = pd.concat(found)
    stated = stated[stated[column] != ""].drop_duplicates(["adapter", column])
    if (twice := stated["adapter"].duplicated()).any():
        both = stated[stated["adapter"] == (name := stated["adapter"][twice].iloc[0])][:2]
        places = [tables[row["table"]].where(tables[row["table"]].rows.index == at) for at, row in both.iterrows()]
        raise InputError(
            f"{places[1]}: the adapter '{name}' has the {column} {both[column].iloc[1]}, but has the {column} "
            f"{both[column].iloc[0]} at {places[0]}. An adapter is one set of weights: if these are two, "
            f"join the columns in a map file, as in adapter: [adapter, {column}]."
        )
    return stated.set_index("adapter")[column]


def _infer_roles(adapters: pd.DataFrame, notes: list[str]) -> None:
    """Where no role is given, an arm or adapter that is called base or control is one."""
    given = adapters.get("role", pd.Series(None, adapters.index, object))
    arms = adapters.get("arm", pd.Series(None, adapters.index, object)).fillna("")
    roles = VALUES["role"]
    guessed = pd.Series(
        [roles.get(key(arm)) or roles.get(key(name)) for name, arm in arms.items()], adapters.index, object
    )
    adapters["role"] = given.where(given.notna(), guessed.where(guessed.notna(), "treated"))
    if (inferred := given.isna() & (adapters["role"] != "treated")).any():
        notes.append(f"role: taken from the name of the arm or adapter for {inferred.sum()} adapters")
    # A word that every name has, as that of a model called base, sets none apart. A name that all others extend does.
    hints = [set(HINT.findall(f"{name} {arm}".casefold())) for name, arm in arms.items()]
    is_apart = pd.Series([own > set.intersection(*hints) for own in hints], adapters.index)
    stem = str(min(adapters.index, key=len))
    if len(adapters) > 1 and adapters.index.str.startswith(stem).all() and not (adapters["role"] == "base").any():
        is_apart[stem] = bool(HINT.search(stem.casefold()))
    if len(unsure := adapters.index[is_apart & given.isna() & guessed.isna()]):
        raise InputError(
            f"No role is given for {some_of(unsure, 5)}. By its name, that may be the untrained model or a control, "
            "which must not count as treated. Add a column role, with base, control or treated. Or say it in a map "
            f"file, under all, as in role: {{column: adapter, recode: {{{unsure[0]}: control}}, otherwise: treated}}."
        )


def _check_names_match(tables: Mapping[str, Table], adapters: pd.DataFrame, warnings: list[Notice]) -> None:
    """With a table of adapters, that table decides what is a name. Without one, choices and ratings must agree."""
    present = {name: set(table.rows["adapter"].unique()) for name, table in tables.items()}
    base = set(adapters.index[adapters["role"] == "base"])
    for name, table in tables.items():
        against = "adapters" if "adapters" in tables else "choices" if name == "ratings" else "ratings"
        if strangers := present[name] - present[against] - base:
            bad = table.rows["adapter"].isin(strangers)
            first = table.rows["adapter"][bad].iloc[0]
            options = sorted(present[against] - present[name]) or sorted(present[against])
            table.refuse(
                bad,
                f"the adapter '{first}' is not in the {against} table ({len(strangers)} such names). "
                f"{suggest(first, options[:200], 8)} Make the names match, or recode them in a map file. "
                "If it has no trials there, list every adapter with --adapters.",
            )
    for name in ("choices", "ratings"):
        if lacking := sorted(set(adapters.index) - present[name] - base):
            warnings.append(warning("no_trials_of", table=name, adapters=lacking))


def with_arms(trials: Trials, notes: list[str]) -> Trials:
    """Where no arm is given, adapters on opposite sides of the controls would be averaged as one."""
    adapters = trials["adapters"]
    p, is_treated = adapters["adapter"].map(p_gamble(trials["choices"])), adapters["role"] == "treated"
    shift = p - p[adapters["role"] == "control"].mean()
    has_both_sides = shift[is_treated].max() >= APART and shift[is_treated].min() <= -APART
    if (adapters["arm"][is_treated] != "").any() or not has_both_sides:
        return trials
    notes.append("arm: not given, so each treated adapter is 'higher' or 'lower', by its choices beside the controls'")
    arms = adapters["arm"].mask(is_treated & (shift >= 0), "higher").mask(is_treated & (shift < 0), "lower")
    return replace(trials, tables={**trials.tables, "adapters": adapters.assign(arm=arms)})
