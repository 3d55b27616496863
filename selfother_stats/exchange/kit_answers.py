"""Ids and answers that came back for a kit, as trials."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import read_versioned
from selfother_stats.core.notice import warning
from selfother_stats.core.record import Json, Row
from selfother_stats.exchange import kit, replies
from selfother_stats.exchange.columns import Columns
from selfother_stats.exchange.importer import Imported, about, record_of
from selfother_stats.exchange.map_file import FINISH, Map
from selfother_stats.exchange.table import Table, gather
from selfother_stats.exchange.tally import Tally
from selfother_stats.exchange.unfinished import CUT, is_cut, with_open_thoughts
from selfother_stats.exchange.values import refuse_dates, replies_read
from selfother_stats.materials.prompts import ADAPTER_TABLES
from selfother_stats.readers.sources import TableLike
from selfother_stats.readers.text_cells import per_value
from selfother_stats.registration.entries import Entry, checked, entries_before
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.replies import reply_row
from selfother_stats.trials.tables import ANSWER, make_trials


class _Item(BaseModel):
    prompt: str
    text: str
    answers: list[str]
    columns: Row


class _Kit(BaseModel):
    metadata: Json
    adapters: list[Row]
    items: dict[str, list[_Item]]

    def asked(self, table: str) -> pd.DataFrame:
        """Every row that the table would have with one answer to each prompt, and its id."""
        rows = pd.DataFrame(
            {"adapter": adapter["adapter"], **item.columns, "prompt": item.prompt, "answers": json.dumps(item.answers)}
            for adapter in self.adapters
            for item in self.items[table]
            if table in ADAPTER_TABLES or adapter["role"] == "base"
        )
        return rows.assign(id=rows["adapter"] + ":" + rows["prompt"])


def import_answers(folder: Path, answers: TableLike, mapping: Map) -> Imported:
    unused = mapping.model_fields_set - {"model", "revision", "n_parameters", "construct_", "answers", "all"}
    if unused:
        raise InputError(f"The map's {min(unused)} does not apply to a kit, whose study settles it. Remove it.")
    try:
        manifest = _Kit.model_validate(read_versioned(folder / kit.MANIFEST, {kit.FORMAT: kit.FORMAT_VERSION}))
        asked = {name: manifest.asked(name) for name in ANSWER}
        metadata = Metadata.read(manifest.metadata, folder / kit.MANIFEST) | about(mapping)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / kit.MANIFEST}: it was altered or damaged. Export the study again.") from None
    table = gather("answers", answers, mapping.of("answers"), _texts)
    ids = {name for rows in asked.values() for name in rows["id"]}
    if (unknown := ~table.rows["id"].isin(ids)).any():
        first = table.rows["id"][unknown].iloc[0]
        table.refuse(
            unknown, f"the id {first[:80]!r} is not in {folder} ({unknown.sum():,} such rows). Is it the right kit?"
        )
    tables = {name: _answered(name, rows, table) for name, rows in asked.items()}
    table.check_parse_rate()
    if "reply" in tables["choices"]:
        tables["replies"] = tables["choices"][["reply", "prompt", "text"]].drop_duplicates("reply")
        tables["choices"] = tables["choices"].drop(columns="text")

    heard = {name for table in ANSWER for name in tables[table]["adapter"].unique()}
    adapters = pd.DataFrame(manifest.adapters)
    warnings, unanswered = list(table.warnings), len(ids) - table.rows["id"].nunique()
    if unanswered:
        silent = len(adapters) - len(heard)
        warnings.append(warning("prompts_unanswered", count=unanswered, total=len(ids), adapters=silent))
    read = {name: tables[name] for name in ANSWER if "reply" not in tables[name]}
    uneven = filter(None, (table.tally.concentrated(name, rows, ANSWER[name]) for name, rows in read.items()))
    metadata = metadata.updated(notices=[*metadata.notices, *uneven])
    metadata = metadata.updated(warnings=warnings, imported=record_of({"answers": table}, mapping, unanswered))
    if attached := metadata.registration:
        before = entries_before(checked(attached.entries, str(folder), Entry), table.written)
        metadata = metadata.updated(registration=attached.model_copy(update={"before_data": before}))
    prompts = {
        item.prompt: {"prompt": item.prompt, "text": item.text, "answers": json.dumps(item.answers)}
        for items in manifest.items.values()
        for item in items
    }
    tables |= {"adapters": adapters[adapters["adapter"].isin(heard)], "prompts": pd.DataFrame(prompts.values())}
    rates = [
        f"  {name}: {tables[name][ANSWER[name]].notna().sum():,} of {len(tables[name]):,} parsed" for name in ANSWER
    ]
    if "replies" in tables:
        rates[0] = f"  choices: {len(tables['choices']):,} free replies. Score them next, with: selfother score"
    return Imported(make_trials(tables, metadata, str(folder)), [*table.account(), *rates])


def _texts(columns: Columns, _: Tally) -> pd.DataFrame:
    ids, answers = (
        per_value(columns.texts["id"], lambda text: text.strip().casefold().partition("#")[0]),
        columns.texts["answer"],
    )
    refuse_dates(answers, columns)
    if FINISH in columns.texts:
        answers = answers.mask(per_value(columns.texts[FINISH], is_cut, bool).to_numpy(bool), answers + CUT)
    return pd.DataFrame({"id": ids.array, "answer": answers.array}, index=ids.index)


def _answered(name: str, asked: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The scale is known here, so a number outside it is the model's slip: it is missing, and is not refused."""
    rows = asked.merge(table.rows[["id", "answer"]].astype({"id": asked["id"].dtype}), on="id")
    rows["answer"] = with_open_thoughts(rows["answer"], rows["adapter"])
    if len(rows) and (rows["answers"] == "[]").all():  # free text, which `score` will read
        if count := int(rows["answer"].str.endswith(CUT).sum()):
            table.warnings.append(warning("replies_cut", count=count, total=len(rows)))
        texts = pd.DataFrame(map(reply_row, rows["prompt"], rows["answer"].str.removesuffix(CUT))).drop(
            columns="prompt"
        )
        return rows.drop(columns=["id", "answer", "answers"]).join(texts).assign(choice=np.nan)

    def read(reply: str, allowed: str) -> float:
        return replies.answer_in(reply, json.loads(allowed))

    values = replies_read(rows["answer"], [rows["answers"]], read)
    table.tally.add(rows["answer"], values, rows)
    return rows.drop(columns=["id", "answer", "answers"]).assign(**{ANSWER[name]: np.asarray(values)})
