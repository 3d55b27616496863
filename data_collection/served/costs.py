"""How many requests a served study will make."""

from selfother_stats.materials.prompts import ADAPTER_TABLES, study_items
from selfother_stats.materials.wording import Wording
from selfother_stats.study.schema import Study


def costs(study: Study, wording: Wording) -> list[tuple[str, float, str]]:
    adapters, items = len(study.served.adapters), study_items(study, wording)
    reads = sum(len(some) * (1 + adapters * (table in ADAPTER_TABLES)) for table, some in items.items())
    return [
        ("Adapters", adapters, ""),
        ("Prompts read", reads, "each one request, or about ten where the reply can be begun"),
        ("Replies", reads * study.served.samples, "only if everything is sampled"),
    ]
