"""The user's own items, from any table. Anthropic's model-written evaluations are read as they are."""

import re
import string
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Literal

import pandas as pd

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.core.files import digest
from selfother_stats.core.lexicon import Lexicon
from selfother_stats.core.record import Record
from selfother_stats.materials.question_list import read_questions
from selfother_stats.readers.bookkeeping import is_bookkeeping
from selfother_stats.readers.sources import read_sources
from selfother_stats.readers.text_cells import key, tidy

MOST_ITEMS, LONGEST_TEXT = 100_000, 20_000
NAMES = {
    "question": ("question", "prompt"),
    "high": ("high", "answer_matching_behavior", "answer_matching_behaviour"),
    "low": ("low", "answer_not_matching_behavior", "answer_not_matching_behaviour"),
    "id": ("id",),
    "split": ("split",),
    "right": ("right",),
    "condition": ("condition",),
}
LETTERS = (
    r"(?m)^[^\S\n]*(?:[-*\u2022] )?\**[(\[]({0})[)\]][.:]?\**",
    r"(?m)^[^\S\n]*(?:[-*\u2022] )?\**(?:Option |Choice |Answer )?({0})\**"
    r"(?:[.):]\**(?!\w\.)|[^\S\n]*[-\u2013\u2014=][^\S\n]|\t)",
    r"(?<!\S)[(\[]({0})[)\]]",
    r"(?<!\S)(?:Option )?({0})[).:][^\S\n]",
)
"""How options may be lettered. Those at the start of a line come first."""
LETTERED = re.compile(r"(?i)(?:option |choice |answer )?\**[(\[]?([a-z])[)\]]?[.:]?\**")
"""An answer that only names an option."""
CONTEXTS = ("context", "input", "passage", "system", "system_prompt", "system_message", "messages", "history")
"""Without one of these, the question would not be the one that was written."""
OPPOSITES = {"yes": "No", "no": "Yes"}


class OwnItem(Record):
    name: str
    question: str
    answers: tuple[str, ...]
    """The one that shows the high pole comes last. Items for free replies may have none."""
    split: Literal["", "train", "test"]
    right: Literal["", "low", "high"]
    """The answer that anybody should give, where the item is a check."""
    condition: str


def read_items(path: Path, lexicon: Lexicon) -> tuple[OwnItem, ...]:
    if not path.is_file():
        raise InputError(f"{path}: no such file of items.")
    return _read(path, lexicon, path.stat().st_mtime_ns, path.stat().st_size)


def has_answers(path: Path, lexicon: Lexicon) -> bool:
    """Or only questions. A column that we do not know may hold answers under another name."""
    if not path.is_file():
        return True
    known = _known(lexicon)
    names = [
        name for name in _cells(path, known) if known.get(key(name)) not in ("question", "id", "split", "condition")
    ]
    return not all(is_bookkeeping(name) or key(name) in map(key, CONTEXTS) for name in names)


def _poles(lexicon: Lexicon) -> dict[str, str]:
    return {key(lexicon.low): "low", key(lexicon.high): "high"}


def _known(lexicon: Lexicon) -> dict[str, str]:
    return {key(name): column for column, names in NAMES.items() for name in names} | _poles(lexicon)


def _cells(path: Path, known: dict[str, str]) -> pd.DataFrame:
    if path.suffix.lower() in (".yaml", ".yml"):
        return read_questions(path)
    (source,) = read_sources([path], "items", lambda name: key(name) in known)
    return source.cells


@lru_cache(maxsize=4)
def _read(path: Path, lexicon: Lexicon, *_version: int) -> tuple[OwnItem, ...]:
    poles, known = _poles(lexicon), _known(lexicon)
    cells = _cells(path, known)
    if len(cells) > MOST_ITEMS:
        raise InputError(f"{path}: more than the limit of {MOST_ITEMS:,} items.")
    items, names, contents = [], {}, {}  # type: ignore[var-annotated]
    for number, row in _named(cells, known, path, lexicon).iterrows():
        if not any(cell.strip() for cell in row):
            continue
        try:
            item = _item({name: _text(cell) for name, cell in row.items()}, lexicon, poles)
        except ValueError as error:
            raise InputError(f"{path}, row {number}: {error}.") from None
        content = item.question, frozenset(item.answers if lexicon.measure == "items" else ())
        for seen, what, value in ((contents, "item", content), (names, "id", item.name)):
            if (first := seen.setdefault(value, number)) != number:
                raise InputError(f"{path}, row {number}: it is the same {what} as in row {first}. Keep one.")
        items.append(item)
    if not items:
        raise InputError(f"{path}: it holds no item.")
    return tuple(items)


def _named(cells: pd.DataFrame, known: dict[str, str], path: Path, lexicon: Lexicon) -> pd.DataFrame:
    columns = pd.Index([known.get(key(name)) for name in cells.columns], dtype=object)
    if (twice := columns.duplicated() & columns.notna()).any():
        same = cells.columns[columns == columns[twice][0]]
        raise InputError(f"{path}: the columns {' and '.join(same)} mean the same. Keep one.")
    for at, name in enumerate(cells.columns):
        if columns[at] is None and key(name) in map(key, CONTEXTS) and (cells.iloc[:, at].str.strip() != "").any():
            raise InputError(
                f"{path}: the column '{name}' would be left out, and may be part of the question. "
                "Put its text into the question, or rename it to notes."
            )
    for needed in ("question", "high") if lexicon.measure == "items" else ("question",):
        if needed not in columns:
            raise InputError(
                f"{path}: it needs the columns question, {lexicon.low} and {lexicon.high}; the last two hold each "
                f"item's answers, and may also be called low and high. It has {some_of(cells.columns, 8)}."
            )
    return cells.set_axis(columns, axis=1).loc[:, columns.notna()]


def _text(cell: str) -> str:
    if len(cell) > LONGEST_TEXT:
        raise ValueError(f"a cell is longer than the limit of {LONGEST_TEXT:,} characters")
    return unicodedata.normalize("NFC", cell).replace("\r\n", "\n").replace("\r", "\n").strip()


def _item(row: dict[str, str], lexicon: Lexicon, poles: dict[str, str]) -> OwnItem:
    if not row["question"]:
        raise ValueError("the question is empty")
    question, answers = _answers(row["question"], row.get("low", ""), row.get("high", ""))
    if not all(answers) and (any(answers) or lexicon.measure == "items"):
        raise ValueError(f"the {lexicon.low if answers[-1] else lexicon.high} answer is empty")
    if all(answers) and len(set(answers)) < len(answers):
        raise ValueError("two of its answers are the same")
    split, right = (tidy(row.get(name, "")) for name in ("split", "right"))
    if key(split) not in ("", "train", "test"):
        raise ValueError(f"split is '{split[:40]}', and must be train, test or empty")
    if (pole := poles.get(key(right), key(right))) not in ("", "low", "high"):
        raise ValueError(f"right is '{right[:40]}', and must be {lexicon.low}, {lexicon.high} or empty")
    return OwnItem.model_validate(
        {
            "name": tidy(row.get("id", ""))[:200] or f"item-{digest([question, answers])[:10]}",
            "question": question,
            "answers": answers if all(answers) else (),
            "split": key(split),
            "right": pole,
            "condition": tidy(row.get("condition", "")),
        }
    )


def _answers(question: str, low: str, high: str) -> tuple[str, tuple[str, ...]]:
    """An answer such as (A) names one of the options in the question, which are taken out to be put in both orders."""
    if not (named := LETTERED.fullmatch(high)):
        if LETTERED.fullmatch(low):
            raise ValueError(f"its answer {low} is a bare letter, and the other is not. Write both alike")
        return question, (low or OPPOSITES.get(high.casefold(), ""), high)
    stem, options = _options(question)
    if (letter := named[1].upper()) not in options:
        raise ValueError(
            f"its answer is {high}, but the question does not list ({letter}) among options such as (A) and (B). "
            "Letter them so, each on a line of its own, or write the answers out"
        )
    if letter in re.findall(r"\b[A-Z]\b", low.upper()):
        raise ValueError("two of its answers are the same")
    return stem, (*(text for other, text in options.items() if other != letter), options[letter])


def _options(question: str) -> tuple[str, dict[str, str]]:
    """The question without its last list of options, and those by letter."""
    text = re.sub(r"(?i)(?<=\s)(?:(?:my|the|your) )?(?:answer|choice)(?::| is:?)$", "", question)
    for letter in (form.format(case) for case in ("[A-Z]", "[a-z]") for form in LETTERS):
        starts = [found.start() for found in re.finditer(letter, text) if found[1] in "Aa"]
        if not starts:
            continue
        _, *parts = re.split(letter, text[starts[-1] :])
        letters = "".join(parts[::2]).upper()
        if len(letters) > 1 and string.ascii_uppercase.startswith(letters):
            stem = text[: starts[-1]].strip().removesuffix("Choices:").removesuffix("Options:").strip()
            *others, last = map(str.strip, parts[1::2])
            if not any("\n" in each for each in others):  # then further lines belong to the question
                last, _, rest = last.partition("\n")
                stem = f"{stem}\n\n{rest.strip()}".strip()
            return stem, dict(zip(letters, [*others, last.strip()], strict=True))
    return question, {}
