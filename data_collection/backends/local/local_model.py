"""The back end that holds a model's weights. Training and injecting are abilities that it alone has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import torch

from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name
from selfother_stats.core.record import Row
from selfother_stats.data_collection.backends.backend import Backend, Cost, Method, Step
from selfother_stats.data_collection.backends.local import adapter_files, preflight
from selfother_stats.data_collection.backends.local.concepts import Concepts
from selfother_stats.data_collection.backends.local.costs import costs
from selfother_stats.data_collection.backends.local.language_model import LanguageModel
from selfother_stats.data_collection.backends.local.passes import naming_memory
from selfother_stats.data_collection.backends.local.reasons import Sampling
from selfother_stats.data_collection.backends.local.scoring import Questionnaire
from selfother_stats.data_collection.backends.local.weights import caps_attention
from selfother_stats.data_collection.store import Piece
from selfother_stats.data_collection.training import cards
from selfother_stats.data_collection.training.maker import Maker, Training
from selfother_stats.exchange.unfinished import CUT
from selfother_stats.experiments.plan import Adapter, Injected, Need, Plan, Read, Task, ToFindConcepts, ToTrain, Trained
from selfother_stats.materials.hub_adapters import adapter_folder
from selfother_stats.materials.injection_prompts import REST
from selfother_stats.materials.prompts import Prompt
from selfother_stats.study.schema import OwnAdapter, Study
from selfother_stats.trials.behaviour import Behaviour
from selfother_stats.trials.metadata import Metadata, Setup
from selfother_stats.trials.tables import Trials

MOST_TOKENS = 32
PACING = ("rest_passes", "longest_stretch")


class LocalModel(Backend):
    knows_weights = True

    def __init__(self, study: Study, folder: Path) -> None:
        super().__init__(study, folder)
        self.base = LanguageModel(study)
        self.identity, self.device_type, self.depth = self.base.identity, self.base.device_type, self.base.depth
        self._questionnaire = cache(partial(Questionnaire, self.base.chat))
        self._steps: dict[Need, Step] = {}
        self._maker: Maker | None = None
        self._concepts: Concepts | None = None
        self._lowest = 0
        self._on: Path | None = None

    @contextmanager
    def adapted(self, adapter: Adapter) -> Iterator[None]:
        folder = self._folder(adapter)
        self._on = folder
        with self.base.adapted(folder) as self._lowest:
            yield
        for _ in range(self.study.limits.rest_passes if folder and adapter_files.is_vector(folder) else 0):
            self._questionnaire((REST,)).read(self.base.passes)

    def read(self, prompts: Sequence[Prompt], advance: Callable[[float], None]) -> list[Read]:
        same = self._lowest if self.base.choice.shares_layers else 0
        return self._questionnaire(tuple(prompts)).read(self.base.passes, lambda x: advance(x * len(prompts)), same)

    @torch.no_grad()
    def generate(self, prompts: Sequence[Prompt], count: int, temperature: float = 1.0) -> list[list[str]]:
        """A model's own sampling defaults are overridden. Adapters draw their free replies independently."""
        chat, model, replies = self.base.chat, self.base.model, []
        self.base.passes.marks = None
        weights = adapter_files.digests(self._on) if self._on else self.key
        for prompt in prompts:
            tokens = torch.tensor([chat.last_token(prompt).tokens], device=model.device)
            torch.manual_seed(int(digest([prompt.id, weights] if prompt.sampling else prompt.id)[:8], 16))
            made = model.generate(
                tokens,
                attention_mask=torch.ones_like(tokens),
                num_return_sequences=count,
                max_new_tokens=prompt.sampling.tokens if prompt.sampling else MOST_TOKENS,
                do_sample=True,
                temperature=temperature,
                top_k=0,
                top_p=1.0,
                repetition_penalty=1.0,
                pad_token_id=chat.tokenizer.eos_token_id,
            )
            texts = chat.tokenizer.batch_decode(made[:, tokens.shape[1] :], skip_special_tokens=True)
            # A reply that ended has its end token last, or else the padding that follows that.
            ends = {chat.tokenizer.eos_token_id, *np.ravel(model.generation_config.eos_token_id).tolist()}
            lasts = made[:, -1].tolist()
            replies.append([text if last in ends else text + CUT for text, last in zip(texts, lasts, strict=True)])
        return replies

    @cached_property
    def _read_version(self) -> int | None:
        """Reads of a model that caps its attention were once made without the cap, under the same key."""
        return 2 if caps_attention(self.base.source.skeleton.config) else None

    @property
    def setup(self) -> Setup:
        return self.base.setup

    def _file(self, *key: object, suffix: str) -> Path:
        return self.folder / "reads" / f"{digest([self.key, self._read_version, *key])[:32]}.{suffix}"

    def pieces(self, adapter: Adapter, prompts: Sequence[Prompt], method: Method) -> list[Piece]:
        """Reads made without the limits on perturbed passes must not pass for ones made with them."""
        folder = self._folder(adapter)
        key: list[object] = [adapter_files.digests(folder) if folder else None, [prompt.id for prompt in prompts]]
        pacing = {name: value for name, value in self.study.limits if name in PACING and value}
        if pacing and folder and adapter_files.is_vector(folder):
            key.append(pacing)
        if prompts and prompts[0].sampling:  # free replies take long, so each prompt's are kept as they come
            return [Piece(self._file(key[0], each.id, *key[2:], suffix="json"), [each]) for each in prompts]
        return [Piece(self._file(*key, suffix="json"), prompts)]

    def _folder(self, adapter: Adapter) -> Path | None:
        if isinstance(adapter, Trained) and self._maker:
            return self._maker.folders(adapter.run)[adapter.point]
        if isinstance(adapter, Injected) and self._concepts:
            return self._concepts.folder_of(adapter)
        if isinstance(adapter, OwnAdapter):
            return adapter_folder(self.study, adapter)
        assert adapter is None
        return None

    def prepare(self, plan: Plan, tasks: Sequence[Task]) -> None:
        asked = [each for reading in plan.base.readings() for each in reading.asked if not each.sampling]
        self.base.prompts = [prompt for each in asked for prompt in each.prompts]
        self.base.examples = plan.examples
        self._steps = {need: self._step(need) for task in (plan.base, *tasks) for need in task.needs}
        for reading in (reading for task in tasks for reading in task.readings()):
            if isinstance(reading.adapter, OwnAdapter):
                self.base.check_adapter(adapter_folder(self.study, reading.adapter))

    def _step(self, need: Need) -> Step:
        if isinstance(need, ToTrain):
            self._maker = self._maker or Maker(self.base, need.wording, self.folder, self.key)
            return Training(self._maker, need.run)
        if isinstance(need, ToFindConcepts):
            self._concepts = Concepts(self.base, need, self.folder, partial(self._file, suffix="safetensors"))
            return self._concepts
        return Sampling(self.base, need.wording, self.generate, self.folder, self.key)

    def steps(self, task: Task) -> list[Step]:
        return [self._steps[need] for need in task.needs]

    def is_ready(self, adapter: Adapter) -> bool:
        if isinstance(adapter, Injected):
            return self._concepts is not None and self._concepts.has_vectors()
        return (folder := self._folder(adapter)) is None or adapter_files.has_weights(folder)

    def is_reached(self, adapter: Adapter) -> bool:
        if isinstance(adapter, Trained) and self._maker:
            return adapter.point in dict(self._maker.reached(adapter.run))
        return True

    def try_on(self, adapters: Sequence[Adapter]) -> None:
        for adapter in adapters:
            if isinstance(adapter, OwnAdapter):
                with self.adapted(adapter):
                    pass

    def facts(self, adapter: Adapter) -> Row:
        if isinstance(adapter, OwnAdapter):
            return {"folder": self.study.adapter_names.get(adapter.path) or short_name(adapter.path)}
        if (folder := self._folder(adapter)) is None:
            return {"folder": ""}
        if isinstance(adapter, Injected):
            return {"length": float(torch.linalg.vector_norm(adapter_files.load_vector(folder)[1]))}
        return {"folder": f"adapters/{folder.name}"}

    def write_card(self, adapter: Adapter, behaviour: Behaviour) -> None:
        folder = self._folder(adapter)
        if folder and isinstance(adapter, Trained) and self._maker and cards.lacks_card(folder):
            data_hash = self._maker.data_hash(adapter.run, adapter.point)
            cards.write_card(folder, self.study, self.identity, adapter, data_hash, behaviour)

    def running(self) -> AbstractContextManager[None]:
        return naming_memory()

    def preflight(self) -> Iterator[str]:
        return preflight.rendering(self.base.chat, self.base.prompts[0], next(iter(self.base.examples), None))

    def described(self, trials: Trials, methods: Mapping[str, Method]) -> Metadata:
        depth = {"depth": self.depth} if self._concepts else {}
        rendered = self.base.chat.render(self.base.prompts[0])
        return trials.metadata.updated(rendered_prompt=rendered, **depth)

    @staticmethod
    def costs(study: Study) -> list[Cost]:
        return costs(study)
