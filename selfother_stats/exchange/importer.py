"""From other people's tables to trials."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name, short_names
from selfother_stats.core.versions import package_versions
from selfother_stats.exchange.columns import Columns
from selfother_stats.exchange.design import adapters_table, shorten_paths, unify_case, with_arms
from selfother_stats.exchange.map_file import DESIGN, Map
from selfother_stats.exchange.plausibility import check_formats, check_pairs, check_raw, doubts, flip_back
from selfother_stats.exchange.table import ROW, SOURCE, Table, gather
from selfother_stats.exchange.tally import Tally
from selfother_stats.exchange.values import Parser, Scale
from selfother_stats.materials.construct import construct_folder, lexicon_of
from selfother_stats.readers.sources import TableLike
from selfother_stats.readers.text_cells import per_value
from selfother_stats.registration.entries import attachment, entries_before, entries_of
from selfother_stats.study.loading import OPTIONS, is_stated, load_study
from selfother_stats.study.scale import SCALES, RatingScale
from selfother_stats.study.schema import Study
from selfother_stats.trials.metadata import ImportRecord, Metadata
from selfother_stats.trials.tables import ANSWER, Trials, make_trials


@dataclass(frozen=True)
class Imported:
    trials: Trials
    account: list[str]
    """What was understood, a line each."""


def design_lines(trials: Trials) -> Iterator[str]:
    adapters, ratings = trials["adapters"], trials["ratings"]

    def listed(values: pd.Series) -> str:
        names = [
            f"{value:g}" if isinstance(value, float) else value for value in values.dropna().unique() if value != ""
        ]
        return some_of(names, 8) or "not given"

    roles = ", ".join(f"{count} {role}" for role, count in adapters["role"].value_counts().sort_index().items())
    yield f"Understood: {len(adapters)} adapters ({roles})"
    trained = adapters[adapters["role"] != "base"]
    yield "  " + "; ".join(f"{name}s {listed(trained[name])}" for name in ("arm", "seed", "dose"))
    scales = ratings[["scale_lo", "scale_hi"]].drop_duplicates()
    pairs = len(ratings.loc[ratings["keying"] != "off", ["probe_type", "pair"]].drop_duplicates())
    yield f"  addressees {listed(ratings['addressee'])}; keyings {listed(ratings['keying'])}; pairs {pairs}"
    yield "  scale " + listed(pd.Series([f"{lo:g} to {hi:g}" for lo, hi in scales.to_numpy()], dtype=object))


def import_tables(given: Mapping[str, TableLike], mapping: Map, scale: Scale | None, study: Study | None) -> Imported:
    planned = _planned_scale(study)
    if scale is None and planned and study and study.probes.types == ("digit",):
        scale = (planned.lowest, planned.highest)

    def parse(name: str, columns: Columns, tally: Tally) -> pd.DataFrame:
        return Parser(columns, name, scale, tally).parse()

    tables = {name: gather(name, each, mapping.of(name), partial(parse, name)) for name, each in given.items()}
    for name in ANSWER.keys() & tables.keys():
        tables[name].check_parse_rate()
    uneven = [
        table.tally.concentrated(name, table.rows, ANSWER[name]) for name, table in tables.items() if name in ANSWER
    ]
    notes: list[str] = []
    warnings = [text for table in tables.values() for text in table.warnings]
    unify_case(tables, notes)
    shorten_paths(tables)
    adapters = adapters_table(tables, notes, warnings)
    check_pairs(tables["ratings"])
    check_formats(tables["choices"])
    if mapping.reverse_ratings == "flipped":
        flip_back(tables)
    _check_self_is_rated(tables["ratings"])
    frames = {
        name: table.rows.drop(columns=[SOURCE, ROW, *DESIGN], errors="ignore")
        for name, table in tables.items()
        if name != "adapters"
    }
    prompts, probe_hash = _prompts(frames)
    plan = _plan(study, mapping)
    entries = entries_of(study) if study else []
    metadata = Metadata(
        study=plan.resolved() if study else plan.model_dump(mode="json", include={"name", *OPTIONS}),
        probe_hash=probe_hash,
        model=plan.model.id,
        revision=plan.model.revision,
        points=(planned or SCALES["0-9"]).name,
        notices=list(filter(None, uneven)),
    ).updated(imported=record_of(tables, mapping))
    if mapping.poles:
        metadata = metadata.updated(lexicon=mapping.poles.lexicon("items", mapping.unit))
    elif study and (entries or study.materials != Study().materials):
        metadata = metadata.updated(lexicon=lexicon_of(study), construct_=construct_folder(study).resolve().name)
    if attached := attachment(entries, None, entries_before(entries, min(each.written for each in tables.values()))):
        metadata = metadata.updated(registration=attached)
    trials = make_trials(
        {"adapters": adapters, **frames, "prompts": prompts}, metadata | about(mapping), "the imported tables"
    )
    trials = with_arms(trials, notes)
    if mapping.reverse_ratings is None:
        check_raw(trials)
    warnings += doubts(trials, plan.analysis.comparator)
    trials = replace(trials, metadata=trials.metadata.updated(warnings=warnings))
    return Imported(trials, [*(line for table in tables.values() for line in table.account()), *notes])


def _planned_scale(study: Study | None) -> RatingScale | None:
    """A study that is given only for its options does not say what was asked."""
    if study and (is_stated(study, "probes.scale") or entries_of(study)):
        return study.probes.digit_scale
    return None


def about(mapping: Map) -> Metadata:
    """What the map says of the study as a whole."""
    stated = {
        "model": mapping.model and short_name(mapping.model),
        "revision": mapping.revision,
        "n_parameters": mapping.n_parameters and round(mapping.n_parameters),
        "construct": mapping.construct_ or (mapping.poles and mapping.poles.high),
    }
    return Metadata.model_validate({name: value for name, value in stated.items() if value})


def record_of(tables: Mapping[str, Table], mapping: Map, unanswered: int = 0) -> ImportRecord:
    return ImportRecord(
        files={name: table.files for name, table in tables.items()},
        map=_without_paths(mapping.model_dump(mode="json", exclude_defaults=True, by_alias=True)),
        filtered=sum(table.filtered for table in tables.values()),
        unanswered=unanswered,
        imported_with=package_versions(),
    )


def _without_paths(content: Any) -> Any:
    """A map may name a model, or recode an adapter, by its whole path."""
    if isinstance(content, dict):
        names = short_names(content)
        return {names[key]: value if key == "separator" else _without_paths(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(_without_paths, content))
    return short_name(content) if isinstance(content, str) else content


def _plan(study: Study | None, mapping: Map) -> Study:
    content: dict[str, Any] = (study or Study(name=short_name(mapping.model or "imported"))).resolved()
    content["name"] = mapping.name or content["name"]
    content["analysis"]["comparator"] = mapping.comparator or content["analysis"]["comparator"]
    return load_study(content)


def _check_self_is_rated(ratings: Table) -> None:
    if "addressee" in ratings.rows and "self" not in (rated := sorted(ratings.rows["addressee"].unique())):
        raise InputError(
            f"{ratings.sources[0]}: no addressee is self (found {', '.join(rated[:8])}). "
            "Recode the model's own, under ratings.addressee in a map file."
        )


def _prompts(frames: dict[str, pd.DataFrame]) -> tuple[pd.DataFrame, str | None]:
    """A prompt's text is kept once, and its id takes its place. Also the hash of the probes, where they are known."""
    texts: dict[str, str] = {}

    def identify(prompt: str) -> str:
        if len(prompt) <= 64 and " " not in prompt:
            return prompt
        texts[name := digest(prompt)[:16]] = prompt
        return name

    for name, frame in frames.items():
        if "prompt" in frame:
            frame["prompt"] = per_value(frame["prompt"].fillna(""), identify)
            # Text is stored at the width of the longest.
            if len(texts) * max(map(len, texts.values()), default=0) > 500_000_000:
                raise InputError(
                    f"The {name} hold too much prompt text to store. In a map file, set prompt: {{value: ''}}."
                )
    probes = sorted(texts.keys() & set(frames["ratings"].get("prompt", pd.Series()).unique()))
    return pd.DataFrame({"prompt": list(texts), "text": list(texts.values())}), digest(probes) if probes else None
