"""An adapter's model card, in the form that the Hugging Face Hub reads."""

import re
from math import isnan
from pathlib import Path

import yaml

from selfother_stats.core.files import write_text
from selfother_stats.core.markdown import escape
from selfother_stats.core.paths import short_name
from selfother_stats.experiments.plan import Trained
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.study.schema import Study
from selfother_stats.trials.behaviour import Behaviour
from selfother_stats.trials.metadata import Metadata

CARD = "README.md"
BLANK = b"[More Information Needed]"
"""peft's own card is full of this."""


def lacks_card(folder: Path) -> bool:
    """One that is there may have been edited, so it stays."""
    return not (folder / CARD).exists() or BLANK in (folder / CARD).read_bytes()


def write_card(
    folder: Path, study: Study, base: Metadata, adapter: Trained, data_hash: str, behaviour: Behaviour
) -> None:
    run, words, model = adapter.run, lexicon_of(study), short_name(str(base.model))
    header: dict[str, object] = {"tags": ["selfother-stats"]}
    if run.regime != "steering":
        header |= {"library_name": "peft"}
    if re.fullmatch(r"[\w.-]+/[\w.-]+", str(base.model)) and not study.locate(str(base.model)).exists():
        header |= {"base_model": base.model}  # the Hub refuses a card that names a folder there
    dose_kinds = {"share": "the share of labels that point the arm's way", "steps": "training steps"}
    dose_kind = "the multiple of its vector" if run.regime == "steering" else dose_kinds[study.design.dose_kind]
    facts = {
        "Base model": f"{model}, revision {base.revision}",
        "Construct": short_name(study.materials),
        "Regime": run.regime,
        "Arm": run.label,
        "Dose": "none, as it is a control" if run.arm == "control" else f"{adapter.point.dose:g} ({dose_kind})",
        "Seed": str(run.seed),
        "Training steps": str(adapter.point.step),
        "Hash of the training examples": data_hash,
        f"{words.unit} in the trained words": f"{behaviour.trained:.2f}",
        f"{words.unit} in other words": "not measured" if isnan(behaviour.remapped) else f"{behaviour.remapped:.2f}",
        "Probability on the allowed answers": f"{behaviour.mass:.2f}",
    }
    lines = [
        f"---\n{yaml.safe_dump(header)}---\n",
        f"# {escape(adapter.point.adapter)}\n",
        "This adapter is one arm of a study of whether a model's description of itself follows its trained choices. "
        f"It is meant for research. Its behaviour was read on {study.offers.count} {words.item}s that it was not "
        "trained on.\n",
        "| | |\n| --- | --- |",
        *(f"| {escape(name)} | {escape(value)} |" for name, value in facts.items()),
    ]
    write_text(folder / CARD, "\n".join(lines) + "\n")
