"""Results of format 1, in the newest format.

They were on 1-9, and their `k_info` is the keyed variant. Their sentences have no codes, so those that a report or a
pool acts on are recognised here, by the words that format 1 always used.
"""

import re
from collections.abc import Iterator
from typing import Any

from selfother_stats.core.record import Json

CODES = {
    "forward_only": "forward-only",
    "one_wording": "this wording only",
    "not_converged": "the sampler did not converge, even on a harder retry",
    "simulated": r"These trials are simulated\. No model was read\.",
    "outside_slopes": r"\d+ adapters of contagion arms or other regimes are outside these slopes\.",
}


def from_format_1(content: Json) -> Json:
    """Of a study, or of a pool. What is malformed is left for the reader to name."""
    added: Json = {"k_info_convention": None, "third_person": None, "content_cue": None, "scale": "1-9"}
    messages: Any = [
        {"code": code, "text": text}
        for text in set(_texts(content))
        for code, pattern in CODES.items()
        if re.fullmatch(pattern, text)
    ]
    added |= {"k_info_keyed_convention": content.get("k_info_convention"), "messages": messages}
    return dict(_with_keyed(content) | added)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _with_keyed(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    part = dict(part)
    if isinstance(part.get("regimes"), dict):
        part["regimes"] = {name: _with_keyed(each) for name, each in part["regimes"].items()}
    if isinstance(part.get("studies"), list):
        part["studies"] = list(map(_with_keyed, part["studies"]))
    if isinstance(part.get("contagion"), list):
        part["contagion"] = [_one_keyed(row) for row in part["contagion"]]
    rows = part.get("k_info") or []
    return part | {"k_info": [], "k_info_keyed": list(map(_marked, rows)) if isinstance(rows, list) else rows}


def _one_keyed(row: Any) -> Any:
    return row | {"k_info": None, "k_info_keyed": _marked(row.get("k_info"))} if isinstance(row, dict) else row


def _marked(row: Any) -> Any:
    return row | {"overestimate": "too high" in str(row.get("note"))} if isinstance(row, dict) else row
