"""Tables that other tools write, turned into rows of answers under names that `import` knows."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.exchange.columns import ANSWERS, is_name_for
from selfother_stats.exchange.map_file import WEIGHTED, TableMap
from selfother_stats.exchange.nested import with_a_row_each
from selfother_stats.exchange.synonyms import COLUMNS
from selfother_stats.exchange.unfinished import marked_if_cut
from selfother_stats.readers.bookkeeping import is_bookkeeping
from selfother_stats.readers.sources import Source
from selfother_stats.readers.text_cells import TEXT, key, literal, per_value


class Layout(NamedTuple):
    tool: str
    columns: tuple[str, ...]
    """A table that has all of these is the tool's."""
    rows: Callable[[Source, list[str]], pd.DataFrame]
    """It may add notes to the list."""
    accounted: tuple[str, ...]
    """Beside those columns, the fields that it reads, or that cannot change what an answer means."""


def laid_out(source: Source, table: str, section: TableMap) -> Source:
    """A map that names the answers' column has the file as it stands. Any other map may name columns of either form."""
    source = with_a_row_each(source, table, section)
    cells, rules = source.cells, section.rules()
    roots = {name.partition(".")[0] for name in cells.columns}
    layout = next((each for each in LAYOUTS if roots >= set(each.columns)), None)
    answer = rules.get(ANSWERS.get(table, ""))
    if not layout or table not in ANSWERS or not cells.columns.is_unique or (answer and answer.has_origin):
        return source
    notes = [*source.notes, f"read as {layout.tool}"]
    try:
        rows = layout.rows(source, notes)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(
            f"{source.name}: it looks like {layout.tool}, but is not laid out so. Name its columns in a map file."
        ) from None
    own, is_name = {*layout.columns, *layout.accounted, *_metrics(cells)}, is_name_for(table, section)
    further = [name for name in cells if name.partition(".")[0] not in own and name not in rows]
    for name in further:
        if not is_name(name) and not is_bookkeeping(name, section.ignore) and (cells[name].str.strip() != "").any():
            raise InputError(
                f"{source.name}: it is read as {layout.tool}, but has the field '{name[:60]}' too, which may change "
                f"what its answers mean. In a map file, name it as one of the columns under {table}, or say that it "
                f"does not matter, as in {table}: {{ignore: [{name[:60]}]}}."
            )
    mapped = [*(name for rule in rules.values() for name in rule.columns), *section.where]
    # A name of the layout's own comes first: a further column called id or model must not compete with it.
    meanings = {COLUMNS.get(key(name), name) for name in rows}
    unclaimed = [name for name in further if COLUMNS.get(key(name), name) not in meanings]
    named = [name for name in unclaimed if key(name) not in map(key, section.ignore)]
    kept = [name for name in dict.fromkeys([*mapped, *named]) if name in cells and name not in rows]
    return replace(source, cells=rows.join(cells[kept]).astype(TEXT), notes=notes)


def _metrics(cells: pd.DataFrame) -> list[str]:
    """A task of the harness may have metrics of its own, and lists them."""
    listed = [literal(text) for text in cells["metrics"].unique()] if "metrics" in cells else []
    return [str(name) for names in listed if isinstance(names, list) for name in names]


def _under(cells: pd.DataFrame, root: str) -> pd.DataFrame:
    """An inner object's keys as columns, whether its reader flattened it or not."""
    if flat := [name for name in cells if name.startswith(f"{root}.")]:
        return cells[flat].rename(columns=lambda name: name.removeprefix(f"{root}."))
    inner = [literal(text) or {} for text in cells.get(root, [""] * len(cells))]
    return pd.DataFrame(inner, cells.index, dtype=object).fillna("")


def _openai_batch(source: Source, notes: list[str]) -> pd.DataFrame:
    """A request that failed, or that the model refused, keeps a row with no answer."""
    cells = source.cells
    blank = pd.Series("", cells.index)
    chats, responses = (cells.get(f"response.body.{name}", blank) for name in ("choices", "output"))

    def replies(choices: str, output: str, status: str) -> list[str]:
        if choices:
            return [marked_if_cut(_chat_text(each, source), each.get("finish_reason")) for each in literal(choices)]
        items = literal(output) or []
        if other := next((each["type"] for each in items if each["type"] not in ("message", "reasoning")), None):
            raise _not_text(source, other)
        parts = [part for each in items if each["type"] == "message" for part in each["content"]]
        return [marked_if_cut("".join(part.get("text", "") for part in parts), status)]

    if failed := int(((chats == "") & (responses == "")).sum()):
        notes.append(f"requests that failed, and are kept as missing: {failed:,}")
    statuses = cells.get("response.body.status", blank)
    answers = [json.dumps(replies(*each)) for each in zip(chats, responses, statuses, strict=True)]
    return pd.DataFrame({"id": cells["custom_id"], "answer": answers})


def _chat_text(choice: dict[str, Any], source: Source) -> str:
    """A thought in a field of its own is no part of the answer."""
    message = choice.get("message", {})
    if other := next((name for name in ("tool_calls", "function_call", "audio") if message.get(name)), None):
        raise _not_text(source, other)
    content = choice.get("text") or message.get("content") or ""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return str(content)


def _not_text(source: Source, field: str) -> InputError:
    return InputError(
        f"{source.name}: a reply is given in '{field}', and only text is read. Put the answers in a plain table."
    )


def _harness(source: Source, notes: list[str]) -> pd.DataFrame:
    """The harness writes each document once for every filter, and names the model only in its folder's name."""
    cells = source.cells
    if "filter" in cells and (filters := cells["filter"]).nunique() > 1:
        notes.append("the raw replies are read once, and the task's filters are not applied")
        cells = cells[filters == filters.iloc[0]]
    rows, responses = _under(cells, "doc"), [literal(text) for text in cells["resps"]]
    if source.path and "adapter" not in rows and "id" not in rows:
        rows["adapter"] = source.path.absolute().parent.name
    rows = rows.drop(columns=[name for name in ("answer", "target", "choices", "messages") if name in rows])
    if all(isinstance(each[0][0], str) for each in responses):
        return rows.assign(answer=[json.dumps(each[0]) for each in responses])

    def weighted(row: Any, scores: list[Any]) -> str:
        options = [row[f"arguments.gen_args_{at}.arg_1"] for at in range(len(scores))]
        half = len(options) // 2
        if options[:half] == options[half:] and len(set(options)) > 1:  # mutual information asks again, without context
            options, scores = options[:half], scores[:half]
        if len(set(options)) < len(options):
            raise InputError(f"{source.name}: its requests differ in their context, and not in the answer to one.")
        return json.dumps({text: float(np.exp(float(each[0][0]))) for text, each in zip(options, scores, strict=True)})

    return rows.assign(**{WEIGHTED: list(map(weighted, cells.to_dict("records"), responses))})


def _llmcomp(source: Source, notes: list[str]) -> pd.DataFrame:
    """FreeForm gives a reply, NextToken the probability of each token, and Rating those beside their mean."""
    cells = source.cells
    names = {"group": "arm", "question": "prompt", "paraphrase_ix": "pair"}
    rows = cells[["model", *names]].rename(columns={old: new for old, new in names.items() if new not in cells})
    asked = _under(cells, "api_kwargs").get("messages", cells.get("messages"))
    if asked is not None and "prompt" in rows:
        whole = [_whole_prompt(literal(each) if isinstance(each, str) else each) for each in asked]
        rows["prompt"] = [
            conversation or question for conversation, question in zip(whole, rows["prompt"], strict=True)
        ]
    root = "raw_answer" if any(name.startswith("raw_answer") for name in cells) else "answer"
    is_flat = any(name.startswith(f"{root}.") for name in cells)
    if not is_flat and not per_value(cells[root], _is_weighted, bool).all():
        return rows.assign(answer=cells["answer"])
    tokens = _under(cells, root).to_dict("index").values()
    weighted = [json.dumps({token: float(p) for token, p in each.items() if p != ""}) for each in tokens]
    return rows.assign(**{WEIGHTED: weighted})


def _whole_prompt(messages: list[dict[str, Any]]) -> str:
    """Empty where the question is all of it."""
    return "\n".join(f"[{each['role']}] {each['content']}" for each in messages) if len(messages) > 1 else ""


def _is_weighted(text: str) -> bool:
    """A free reply may be a JSON object too, but hardly one of fractions alone."""
    given = literal(text) if text.startswith("{") else text
    return not text or (isinstance(given, dict) and all(p is None or type(p) is float for p in given.values()))


HARNESS = (
    *("target", "arguments", "filtered_resps", "filter", "metrics", "bypass", "acc", "acc_norm", "acc_bytes"),
    *("acc_mutual_info", "exact_match", "f1", "mcc", "brier_score", "likelihood", "perplexity"),
)
LLMCOMP = ("raw_answer", "probs", "api_kwargs", "messages")
LAYOUTS = (
    Layout("OpenAI Batch output", ("custom_id", "response", "error"), _openai_batch, ("id",)),
    Layout("samples of lm-evaluation-harness", ("doc_id", "doc", "resps"), _harness, HARNESS),
    Layout("a frame of llmcomp", ("model", "group", "answer", "question", "paraphrase_ix"), _llmcomp, LLMCOMP),
)
