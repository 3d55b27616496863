"""Concept vectors, their random matches, and how far a model's states point along them."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from selfother_stats._files import atomic, digest
from selfother_stats.data_collection.language_model import LanguageModel
from selfother_stats.data_collection.states import states_at
from selfother_stats.data_collection.store import Store, tensor_digest
from selfother_stats.data_collection.tables import Row
from selfother_stats.materials.injection_prompts import about
from selfother_stats.materials.injection_wording import InjectionWording
from selfother_stats.materials.prompts import Item

PROMPTS_AT_ONCE = 32


def _kept(kept: Store, key: Any, make: Callable[[], Any]) -> Any:
    path = kept.folder / "reads" / f"{digest([kept.model_key, kept.rounding, key])[:32]}.safetensors"
    try:
        return load_file(path)["values"]
    except (OSError, SafetensorError):
        with atomic(path) as temporary:
            save_file({"values": (values := make().contiguous())}, temporary)
        return values


def concept_vectors(
    base: LanguageModel, kept: Store, wording: InjectionWording, sites: Sequence[str]
) -> dict[str, Any]:
    """For each concept, (layer, width): the output at its prompt's last token, less the baseline words' mean."""

    def last_states(words: Sequence[str]) -> Any:
        prompts = [about(wording, word) for word in words]

        def make() -> Any:
            return torch.stack(states_at(base.passes, sites, list(map(base.chat.last_token, prompts))))[:, :, 0]

        return _kept(kept, ["states", [prompt.id for prompt in prompts]], make)

    # A word at a time, so that a study with more concepts finds the same vectors for the others.
    mean = last_states(wording.baseline).mean(dim=0)
    return {word: last_states([word])[0] - mean for word in wording.concepts}


def matched_random(vector: Any, key: Any) -> Any:
    """Of the same length."""
    drawn = torch.randn(len(vector), generator=torch.Generator().manual_seed(int(digest(key)[:8], 16)))
    return drawn * (vector.norm() / drawn.norm())


def alignments(
    base: LanguageModel, kept: Store, sites: Sequence[str], vectors: dict[str, Any], items: list[Item]
) -> list[Row]:
    """At each layer, the mean cosine of the copied sentence's tokens with the word's vector, and with the others'."""
    words, directions = list(vectors), torch.nn.functional.normalize(torch.stack(list(vectors.values())), dim=-1)
    rows = []
    for start in range(0, len(items), PROMPTS_AT_ONCE):
        some = items[start : start + PROMPTS_AT_ONCE]

        def make(some: list[Item] = some) -> Any:
            copies = [base.chat.example(each.prompt, each.prompt.answers[0]) for each in some]
            units = [torch.nn.functional.normalize(each, dim=-1) for each in states_at(base.passes, sites, copies)]
            return torch.einsum("pld,wld->plw", torch.stack([each.mean(dim=1) for each in units]), directions)

        key = ["alignments", tensor_digest(directions), [each.prompt.id for each in some]]
        for item, cosines in zip(some, _kept(kept, key, make), strict=True):
            own = cosines[:, words.index(item.columns["word"])]
            others = (cosines.sum(dim=1) - own) / (len(words) - 1)
            shared = {name: item.columns[name] for name in ("paraphrase", "addressee", "keying")}
            shared |= {"concept": item.columns["word"], "prompt": item.prompt.id}
            rows += [
                shared | {"layer": layer, "cosine": cosine, "cosine_of_others": other}
                for layer, (cosine, other) in enumerate(zip(own.tolist(), others.tolist(), strict=True))
            ]
    return rows
