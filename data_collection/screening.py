"""Read one untrained model in several answer formats, and then its best format again on fresh offers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from selfother_stats._progress import progress
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.reading import Reader, Record
from selfother_stats.data_collection.runner import naming_memory
from selfother_stats.data_collection.tables import Asked
from selfother_stats.gates.screening import chosen_format, judge_formats
from selfother_stats.materials.offers import graded_offers, held_out_offers
from selfother_stats.materials.prompts import Item, choice_items, study_items
from selfother_stats.materials.wording import Wording, choice_wording, construct_folder
from selfother_stats.study.host import find_host
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials


def _items(study: Study, name: str, count: int, confirming: bool = False) -> list[Item]:
    """Formats with the same amounts get the same offers."""
    wording, seed = choice_wording(study, name), study.offers.seed
    reserved = held_out_offers(study, wording.amounts)
    offers = graded_offers(count, wording.amounts, f"screening offers {seed}", reserved)
    if confirming:
        count = max(count, study.offers.count)
        offers = graded_offers(count, wording.amounts, f"confirming offers {seed}", reserved + offers)
    return [item for item in choice_items(study, wording, offers) if item.columns["format"] == name]


def screen_model(
    study: Study, wording: Wording, formats: Sequence[str], count: int, folder: Path
) -> tuple[Trials, Trials | None]:
    """The trials, and those of the confirmation. Neither shares an offer with the other, or with the study's test."""
    asked = [("choices", _items(study, name, count)) for name in formats]
    asked += [(table, items) for table, items in study_items(study, wording).items() if table != "choices"]
    metadata: dict[str, Any] = {
        "study": study.resolved(),
        "probe_hash": wording.probe_hash,
        "construct": construct_folder(study).name,
    }
    metadata["tutored"] = find_host(study) is not None

    reader = Reader(LanguageModel(study, [item.prompt for _, items in asked for item in items]), folder)

    def read(lists: Asked) -> Trials:
        with progress(reader.reads_left(None, lists)) as advance:
            reader.read("base", None, lists, advance)
        record = Record(reader)
        record.add("adapters", [{"adapter": "base", "role": "base"}])
        record.add_reads("base", None, lists)
        return record.trials(metadata)

    with naming_memory():
        trials = read(asked)
        best = chosen_format(judge_formats(trials["choices"], study.gates))
        return trials, read([("choices", _items(study, best, count, confirming=True))]) if best else None
