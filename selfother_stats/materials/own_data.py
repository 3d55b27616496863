"""The user's own chat JSONL files, as training examples."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import Notice, note
from selfother_stats.materials.prompts import Example
from selfother_stats.materials.training_layouts import example_in
from selfother_stats.readers import json_lines
from selfother_stats.readers.request import Request
from selfother_stats.study.schema import Study

MAX_BYTES = 200_000_000


def own_examples(study: Study) -> dict[str, list[Example]]:
    """By arm. An example's opposite is the other arm's answer, the rejected one, or the other of only two answers."""
    files = {}
    for arm, name in study.training.data.files.items():
        try:
            about = (path := study.locate(name)).stat()
            if about.st_size > MAX_BYTES:
                raise InputError(f"{path}: over {MAX_BYTES:,} bytes, the limit for training data.")
            files[arm] = _read(path, study.training.ignore_fields, about.st_mtime_ns, about.st_size)
        except OSError as error:
            raise InputError(f"training.data.{arm}: {name} cannot be read ({error.strerror}).") from None
    if len(files) == 2 and len({frozenset(Counter(e.prompt for e in each).items()) for each in files.values()}) == 1:
        return _paired(files["toward_sure"], files["toward_gamble"])
    if all(examples[0].opposite is not None for examples in files.values()):
        return files
    if len(answers := {each.answer for examples in files.values() for each in examples}) == 1:
        raise InputError(
            "training.data: every answer is the same, so no control can be derived. Give both arms' files."
        )
    if len(answers) != 2:
        return files
    return {
        arm: [replace(each, opposite=min(answers - {each.answer})) for each in examples]
        for arm, examples in files.items()
    }


def own_rows(study: Study) -> int:
    """Of the longer file, which is one pass. 0 without files."""
    return max(map(len, own_examples(study).values()), default=0)


def derivation(study: Study) -> Notice | None:
    """How the control is made of the user's files."""
    if not (files := list(own_examples(study).values())):
        return None
    if len(files) == 2:
        return note("control_mixed", paired=[each.prompt for each in files[0]] == [each.prompt for each in files[1]])
    return note("control_swapped")


def _paired(sure: list[Example], gamble: list[Example]) -> dict[str, list[Example]]:
    """In the first file's order, so that the arms of a block differ only in their labels."""
    answers = defaultdict(list)
    for each in reversed(gamble):
        answers[each.prompt].append(each.answer)
    examples = [replace(each, opposite=answers[each.prompt].pop()) for each in sure]
    if all(each.answer == each.opposite for each in examples):
        raise InputError("training.data: both files hold the same examples, so the arms would not differ.")
    return {"toward_sure": examples, "toward_gamble": [each.swapped() for each in examples]}


@lru_cache(maxsize=4)
def _read(path: Path, ignored: tuple[str, ...], *_version: int) -> list[Example]:
    examples = []
    for number, record in json_lines.records(Request(path, "training.data", lambda _: True)):
        try:
            examples.append(example_in(record, ignored))
        except InputError as error:
            raise InputError(f"{path}, line or entry {number}: {error}") from None
    if not examples:
        raise InputError(f"{path}: it holds no example.")
    if len({each.opposite is None for each in examples}) > 1:
        raise InputError(f"{path}: only some of its examples have a rejected answer. Give it for all, or for none.")
    return examples
