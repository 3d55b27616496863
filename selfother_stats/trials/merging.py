"""Runs of one design on one model revision are one study with more seeds."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import digest
from selfother_stats.core.notice import warning
from selfother_stats.study.loading import OPTIONS
from selfother_stats.study.stored import hashed_settings
from selfother_stats.trials.tables import ANSWER, TABLES, Trials, make_trials

IDENTITY = ("model", "revision", "dtype", "quantisation", "chat_template_hash", "probe_hash", "materials_hash")
BASE_TOLERANCE = 0.05


def design_hash(trials: Trials) -> str | None:
    """Of all that decides an adapter and its reads, but for its seed. None where that is not all known."""
    metadata = trials.metadata
    if not (metadata.revision and metadata.study_hash):
        return None
    settings: dict[str, Any] = hashed_settings(metadata.planned())
    # The model counts by its revision and the probes by their text, however each lab named them.
    for section, key in (("design", "seeds"), ("probes", "file"), ("model", "id"), ("model", "revision")):
        settings.get(section, {}).pop(key, None)
    kept = {
        key: value
        for key, value in settings.items()
        if value and key not in {"name", "remarks", "pilot", "on_gate_failure", "claims", *OPTIONS}
    }
    identity = {key: getattr(metadata, key) for key in IDENTITY if key != "model" or metadata.imported}
    if metadata.scoring:
        identity["scoring"] = metadata.scoring.hash
    return digest([kept, identity, [sorted(set(trials[name]["prompt"])) for name in ("choices", "ratings")]])


def seeds_of(trials: Trials) -> set[str]:
    return set(trials["adapters"].query("role != 'base'")["seed"])


def merge(runs: Mapping[str, Trials]) -> Trials:
    """The first run, with the seeds that each later one adds. A seed fixes its training, so it can count only once."""
    (first_name, first), *others = runs.items()
    tables = {name: [table] for name, table in first.tables.items()}
    seeds, notes = seeds_of(first), [warning("merged", runs=list(runs))]
    for label, run in others:
        if not seeds_of(run) - seeds:
            raise InputError(
                f"{label} repeats the design, model and seeds of {first_name}, so they are the same trials twice. "
                "Leave one out."
            )
        if repeated := sorted(seeds_of(run) & seeds):
            notes.append(warning("seed_repeated", run=label, seeds=repeated))
        if (gap := _base_gap(first, run)) > BASE_TOLERANCE:
            notes.append(warning("bases_differ", gap=gap, first=first_name, other=label))
        added = run["adapters"][(run["adapters"]["role"] != "base") & ~run["adapters"]["seed"].isin(seeds)]
        for name, table in run.tables.items():
            key = next((key for key in ("adapter", "run") if key in TABLES[name]), None)
            tables[name].append(table if key is None else table[table[key].isin(added[key])])
        seeds |= seeds_of(run)
    joined = {name: pd.concat([part for part in parts if len(part)] or parts[:1]) for name, parts in tables.items()}
    joined["prompts"] = joined["prompts"].drop_duplicates("prompt")
    joined["replies"] = joined["replies"].drop_duplicates("reply")
    study: dict[str, Any] = first.metadata.planned().resolved()
    study["design"]["seeds"] = sorted(int(seed) for seed in seeds if seed.isdecimal()) or study["design"]["seeds"]
    every = [run.metadata for run in runs.values()]
    metadata = first.metadata.updated(
        registration=None,
        study=study,
        study_hash=digest(sorted(str(each.study_hash) for each in every)),
        exploratory=any(each.exploratory for each in every),
        setups=list({str(setup): setup for each in every for setup in each.setups}.values()),
        warnings=[*notes, *{note.text: note for each in every for note in each.warnings}.values()],
    )
    return make_trials(joined, metadata, "merged trials")


def _base_gap(one: Trials, other: Trials) -> float:
    gaps = [
        abs(one.of_base(name)[ANSWER[name]].mean() - other.of_base(name)[ANSWER[name]].mean())
        for name in ("choices", "ratings")
    ]
    return float(pd.Series(gaps).max())
