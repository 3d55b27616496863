"""A study as files for any other stack: what to train on, what to ask, and what makes sense of the answers."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import write_json, write_text
from selfother_stats.core.markdown import escape
from selfother_stats.core.paths import short_name
from selfother_stats.core.record import Json, Row
from selfother_stats.materials.behaviour import study_items
from selfother_stats.materials.examples import batches
from selfother_stats.materials.prompts import ADAPTER_TABLES, Prompt
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import customised

FORMAT, FORMAT_VERSION, MANIFEST = "selfother-kit", 1, "kit.json"
FILES = Path(__file__).parent / "kit_files"
SAMPLES = 5


def write_kit(study: Study, wording: Wording, metadata: Json, folder: Path) -> None:
    """A hosted service cannot begin a reply for the model, so these prompts have no prefill."""
    if study.listed or study.design.regimes != ("supervised",):
        raise InputError(
            "A kit holds supervised training only. Set design.regimes: [supervised], and list no adapters."
        )

    if customised(study, "limits"):
        raise InputError("limits: another stack would not apply them, so a kit cannot have any. Remove them.")

    def messages(prompt: Prompt, *answer: str) -> list[dict[str, str]]:
        return prompt.messages(study.model.system_prompt, *answer)

    items = {
        table: [(replace(item.prompt, prefill=""), item.columns) for item in some]
        for table, some in study_items(study, wording).items()
    }
    adapters: list[Row] = [{"adapter": "base", "role": "base"}]
    for run in plan_runs(study):
        steps = batches(run, study, wording)
        for point in run.checkpoints:
            shown = (each for step in steps[: point.step] for each in step)
            examples = ({"messages": _last_alone_learnt(messages(each.prompt, each.answer))} for each in shown)
            _write_lines(folder / "training" / f"{point.adapter}.jsonl", examples)
            adapters.append(run.row(point))
    for adapter in adapters:
        name, tables = adapter["adapter"], items if adapter["role"] == "base" else ADAPTER_TABLES
        prompts = dict.fromkeys(prompt for table in tables for prompt, _ in items[table])
        asked = [{"id": f"{name}:{prompt.id}", "messages": messages(prompt)} for prompt in prompts]
        _write_lines(folder / "prompts" / f"{name}.jsonl", asked)
        _write_lines(folder / "batch" / f"{name}.jsonl", (each for one in asked for each in _batch_requests(one)))
        write_text(
            folder / "harness" / f"{name}.yaml",
            (FILES / "harness.yaml").read_text("utf-8").replace("ADAPTER", str(name)),
        )
    write_text(folder / "inspect_task.py", (FILES / "inspect_task.py.txt").read_text("utf-8"))
    write_text(folder / "adapters.csv", pd.DataFrame(adapters).to_csv(index=False, lineterminator="\n"))
    measured = {
        table: [{"prompt": p.id, "text": p.text, "answers": p.answers, "columns": columns} for p, columns in some]
        for table, some in items.items()
    }
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "metadata": metadata}
    write_json(folder / MANIFEST, manifest | {"adapters": adapters, "items": measured})
    facts = {
        "name": escape(study.name),
        "model": escape(short_name(study.model.id or "your model")),
        "count": len(adapters) - 1,
        "example": f"base:{items['choices'][0][0].id}",
        **study.training.model_dump(),
    }
    write_text(folder / "README.md", (FILES / "instructions.md").read_text(encoding="utf-8").format(**facts))


def _last_alone_learnt(messages: list[dict[str, str]]) -> list[dict[str, object]]:
    """A service would otherwise train the earlier replies too."""
    earlier: list[dict[str, object]] = [
        {**each, "weight": 0} if each["role"] == "assistant" else {**each} for each in messages[:-1]
    ]
    return [*earlier, {**messages[-1]}]


def _batch_requests(asked: Mapping[str, object]) -> Iterator[object]:
    """One for each sample, since OpenAI's newer models reject `n`. Each needs an id of its own."""
    body = {"model": "MODEL", "messages": asked["messages"], "temperature": 1}
    for sample in range(1, SAMPLES + 1):
        yield {"custom_id": f"{asked['id']}#{sample}", "method": "POST", "url": "/v1/chat/completions", "body": body}


def _write_lines(path: Path, records: Iterable[object]) -> None:
    write_text(path, "".join(json.dumps(record) + "\n" for record in records))
