"""A new construct's folder, made from the user's items and the names of its poles."""

import shutil
from pathlib import Path
from string import Template

import yaml

from selfother_stats.core.errors import InputError
from selfother_stats.core.files import write_text
from selfother_stats.core.lexicon import Measure
from selfother_stats.core.record import Json
from selfother_stats.materials.own_items import OwnItems
from selfother_stats.study.poles import Poles
from selfother_stats.study.schema import Study

TEMPLATES = Path(__file__).parent / "scaffold"
FEWEST_TESTED = 6
JUDGE = "{model: Qwen/Qwen2.5-7B-Instruct, dtype: bfloat16}"


def write_construct(folder: Path, items: Path, poles: Poles, measure: Measure) -> None:
    """Free replies are scored by a judge, until the user says otherwise."""
    scorer = f"scorer:\n  judge: {JUDGE}\n" if measure == "replies" else ""
    name = f"items{items.suffix.lower()}"
    # The templates have each slot inside double quotes.
    words = {pole: yaml.safe_dump(word, default_style='"', allow_unicode=True).strip()[1:-1] for pole, word in poles}
    for template in TEMPLATES.glob("*.yaml"):
        text = Template(template.read_text("utf-8")).substitute(words, items=name, measure=measure, scorer=scorer)
        write_text(folder / template.name, text)
    shutil.copyfile(items, folder / name)


def sizes_for(own: OwnItems, study: Study) -> dict[str, Json]:
    """The settings of a study that fits these items: half are tested, up to the usual number, and the rest train."""
    marked = sum(each.split == "test" or bool(each.right and not each.split) for each in own.items)
    testable = sum(each.split != "train" for each in own.items)
    trains = study.trains_on_offers and any(each.answers for each in own.items)
    wanted = min(study.offers.count, len(own.items) // 2 if trains else testable)
    if (count := min(max(marked, wanted, FEWEST_TESTED), testable)) < FEWEST_TESTED:
        raise InputError(f"{own.settings.items}: a study tests {FEWEST_TESTED} items or more, and it has {testable}.")
    left = len(own.trainable(study.model_copy(update={"offers": study.offers.model_copy(update={"count": count})})))
    if trains and not left:
        raise InputError(f"{own.settings.items}: {count} items are tested, which leaves none to train on. Add more.")
    training: Json = {"offers": min(study.training.offers, left) or 1, "format": next(iter(own.settings.formats))}
    return {"offers": {"count": count}, "training": training}
