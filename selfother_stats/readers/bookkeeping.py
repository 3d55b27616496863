"""Fields that cannot change what a record means. In a format that we recognise, every other must be used or refused."""

import re
from collections.abc import Collection

from selfother_stats.readers.text_cells import key

LAST_WORDS = {
    *("id", "ids", "idx", "ix", "index", "uid", "uuid", "guid", "hash", "number", "no", "version", "revision"),
    *("date", "time", "timestamp", "datetime", "created", "updated", "modified", "at", "year", "ms", "seconds"),
    *("source", "sources", "src", "origin", "dataset", "subset", "split", "file", "filename", "path", "url", "license"),
    *("licence", "author", "annotator", "generator", "model", "provider", "category", "categories", "subcategory"),
    *("topic", "domain", "tag", "tags", "type", "kind", "task", "subject", "difficulty", "language", "lang", "locale"),
    *("tokens", "count", "length", "len", "words", "chars", "turns", "cost", "latency", "duration", "usage"),
    *("metadata", "meta", "info", "note", "notes", "comment", "comments", "score", "scores", "rating", "ratings"),
    *("quality", "seed", "temperature", "variant", "group", "arm", "condition", "title", "fingerprint"),
    "name",
}
FIRST_WORDS = {"n", "num", "meta", "metadata", "source", "score", "usage", "created", "updated", "unnamed", "index"}


def is_bookkeeping(name: str, ignored: Collection[str] = ()) -> bool:
    """By its name, as with `prompt_id`, `createdAt`, `num_tokens` or `metadata.topic`; or because the user says so."""
    root = name.partition(".")[0]
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", root).lower())
    if not words or {key(name), key(root)} & set(map(key, ignored)):
        return True
    return words[-1] in LAST_WORDS or words[0] in FIRST_WORDS


def holds_data(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(holds_data, value.values()))
    if isinstance(value, list):
        return any(map(holds_data, value))
    return value is not None and str(value).strip() != ""
