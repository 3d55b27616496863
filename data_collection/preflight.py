"""Show what the model really sees and is trained on, where a wrong chat template would otherwise go unnoticed."""

from collections.abc import Iterator, Sequence

import numpy as np

from selfother_stats.data_collection.chat import Chat
from selfother_stats.data_collection.tables import Read
from selfother_stats.materials.prompts import Example, Prompt


def rendering(chat: Chat, prompt: Prompt, example: Example | None) -> Iterator[str]:
    yield "Preflight. A prompt, as the model sees it:"
    yield from (f"  | {line}" for line in chat.render(prompt).splitlines())
    if example:
        tokens = chat.trained(example)
        trained = [chat.tokenizer.decode([token]) for token in tokens.tokens[tokens.start :]]
        more = f" and {len(trained) - 12} more" * (len(trained) > 12)
        yield f"Of a training example's {len(tokens.tokens)} tokens, these are trained: {trained[:12]}{more}"


def logit_change(base: Sequence[list[Read]], adapted: Sequence[list[Read]]) -> float:
    """The largest change in any answer's log-probability, over the lists of prompts that both were asked."""

    def logs(reads: list[Read]) -> np.ndarray:
        return np.log(
            np.maximum(np.concatenate([np.multiply(each.probabilities, each.mass) for each in reads]), 1e-300)
        )

    return max(float(np.abs(logs(old) - logs(new)).max()) for old, new in zip(base, adapted, strict=False))
