"""Users' text, kept as text in Markdown."""

import re

# An underscore inside a word, and a bracket that opens a number, mean nothing to Markdown.
SPECIAL = re.compile(r"[\\`*<>|$&~#]|(?<![^\W_])_|_(?![^\W_])|\[(?![+\-\d])|(?<=\])[(\[:]")


def escape(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
