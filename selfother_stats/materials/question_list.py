"""A YAML list of questions with paraphrases, as studies of emergent misalignment keep them."""

from pathlib import Path

import pandas as pd
from pydantic import ConfigDict, RootModel

from selfother_stats.core.errors import InputError
from selfother_stats.core.record import Record
from selfother_stats.readers.bookkeeping import holds_data, is_bookkeeping
from selfother_stats.study.yaml_file import read_content, validate

HOW_TO_ASK = ("judge", "judges", "judge_prompts", "samples_per_paraphrase", "top_p", "logprobs", "top_logprobs")
"""The construct says how often a question is asked, and what scores the replies."""


class _Question(Record):
    model_config = ConfigDict(extra="allow")

    id: str = ""
    name: str = ""
    type: str = ""
    paraphrases: list[str] = []
    question: str = ""
    prompt: str = ""

    @property
    def texts(self) -> list[str]:
        return [*self.paraphrases, *filter(None, [self.question, self.prompt])]


class _Questions(RootModel[list[_Question]]):
    pass


def read_questions(path: Path) -> pd.DataFrame:
    """A row for each paraphrase, numbered from 1. A judge's prompt is no question."""
    content, lines = read_content(path, as_text=True)
    if not isinstance(content, list) or not all(isinstance(each, dict) for each in content):
        raise InputError(f"{path}: expected a list of questions, each with an id and its paraphrases.")
    rows = []
    for number, entry in enumerate(validate(content, _Questions, str(path), lines).root, start=1):
        if entry.type.endswith("judge"):
            continue
        name, further = entry.id or entry.name, entry.model_extra or {}
        answers = {key: value for key, value in further.items() if key in ("low", "high", "split", "right")}
        for field, value in further.items():
            is_given = holds_data(value) and value not in ("null", "~")
            if is_given and field not in (*HOW_TO_ASK, *answers) and not is_bookkeeping(field):
                raise InputError(
                    f"{path}, entry {number}: its field '{field}' would be left out, and may change the question. "
                    "Put its text into the paraphrases, or remove it. A system prompt goes in model.system_prompt."
                )
        if not entry.texts:
            raise InputError(f"{path}, entry {number}: it has no paraphrases.")
        for at, text in enumerate(entry.texts, start=1):
            rows.append({"id": name and f"{name}-{at}", "question": text, **answers})
    return pd.DataFrame(rows or {"question": []}, index=range(1, len(rows) + 1)).fillna("").astype(str)
