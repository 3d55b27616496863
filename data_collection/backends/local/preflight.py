"""Show what the model really sees and is trained on, where a wrong chat template would otherwise go unnoticed."""

from collections.abc import Iterator

from selfother_stats.data_collection.backends.local.chat import Chat
from selfother_stats.materials.prompts import Example, Prompt


def rendering(chat: Chat, prompt: Prompt, example: Example | None) -> Iterator[str]:
    if not chat.tokenizer.chat_template:
        yield "This model has no chat template, so it is asked in plain text. A chat model should have one."
    yield "Preflight. A test prompt, as the model sees it:"
    yield from _quoted(chat.render(prompt))
    if example:
        tokens = chat.trained(example)
        trained = [chat.tokenizer.decode([token]) for token in tokens.tokens[tokens.start :]]
        more = f" and {len(trained) - 12} more" if len(trained) > 12 else ""
        yield "A training prompt:"
        yield from _quoted(chat.render(example.prompt))
        yield f"Of its {len(tokens.tokens)} tokens with the answer, these are trained: {trained[:12]}{more}"


def _quoted(text: str) -> list[str]:
    return [f"  | {line}" for line in text.splitlines()]
