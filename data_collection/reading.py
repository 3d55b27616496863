"""Read adapters, taking from the store whatever was read before."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from selfother_stats.data_collection import store
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.scoring import Questionnaire
from selfother_stats.data_collection.tables import Asked, Read, Tables, trial_rows
from selfother_stats.materials.injection_prompts import REST
from selfother_stats.materials.prompts import Prompt
from selfother_stats.trials.schema import Trials

Advance = Callable[[str, float], None]


class Reader:
    def __init__(self, base: LanguageModel, folder: Path) -> None:
        self.base = base
        pacing = base.study.limits.model_dump(include={"rest_passes", "longest_stretch"}, exclude_defaults=True)
        self.store = store.Store(folder, base.identity, base.device_type, base.study.compute.pack_tokens, pacing)
        self._questionnaire = cache(partial(Questionnaire, base.chat))

    def _missing(self, adapter: Path | None, asked: Asked) -> list[list[Prompt]]:
        made = adapter is None or store.has_weights(adapter)
        lists = [[item.prompt for item in items] for _, items in asked]
        return [some for some in lists if not (made and store.load_reads(self.store.reads_file(adapter, some)))]

    def reads_left(self, adapter: Path | None, asked: Asked) -> int:
        return sum(map(len, self._missing(adapter, asked)))

    def read(self, name: str, adapter: Path | None, asked: Asked, advance: Advance) -> None:
        """Into the store."""
        if not (missing := self._missing(adapter, asked)):
            return

        def advance_share(count: int, share: float) -> None:
            advance(f"reading {name}", share * count)

        with self.base.adapted(adapter) as lowest:
            for prompts in missing:
                same = lowest if self.base.choice.shares_layers else 0
                reads = self._questionnaire(tuple(prompts)).read(
                    self.base.passes, partial(advance_share, len(prompts)), same
                )
                store.save_reads(reads, self.base.setup, self.store.reads_file(adapter, prompts))
        for _ in range(self.base.study.limits.rest_passes if adapter and store.is_vector(adapter) else 0):
            self._questionnaire((REST,)).read(self.base.passes)

    def stored(self, adapter: Path | None, asked: Asked) -> list[tuple[list[Read], store.Setup]]:
        found = [store.load_reads(self.store.reads_file(adapter, [item.prompt for item in some])) for _, some in asked]
        assert all(found)
        return [each for each in found if each]


class Record(Tables):
    """Trials put together from the store. That needs no weights."""

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.reader = reader
        self.setups: dict[str, store.Setup] = {}
        self.read_with: dict[str, None] = {}

    def made_with(self, setup: store.Setup) -> None:
        self.setups.setdefault(str(setup), setup)

    def reads(self, adapter: Path | None, asked: Asked) -> list[list[Read]]:
        found = self.reader.stored(adapter, asked)
        for _, setup in found:
            self.made_with(setup)
            self.read_with[setup["path"]] = None
        return [reads for reads, _ in found]

    def add_reads(self, name: str, adapter: Path | None, asked: Asked) -> list[list[Read]]:
        found = self.reads(adapter, asked)
        for (table, items), reads in zip(asked, found, strict=True):
            self.add(table, trial_rows(table, name, items, reads), (item.prompt for item in items))
        return found

    def trials(self, metadata: dict[str, Any]) -> Trials:
        base = self.reader.base
        seen = {"rendered_prompt": base.chat.render(next(iter(self.shown))), "setups": list(self.setups.values())}
        if not self.reader.store.is_exact and len(self.read_with) > 1:
            mixed = (
                "Reads below float32 were packed in several ways "
                f"({', '.join(self.read_with)}), which moves them a little."
            )
            metadata = metadata | {"warnings": [*metadata.get("warnings", []), mixed]}
        return super().trials(metadata | base.identity | seen)
