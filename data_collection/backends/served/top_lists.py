"""The probability of each whole answer, from a server's lists of its likeliest next tokens.

An answer that a list leaves out has a probability between 0 and that of the list's least token. It gets half of that
bound, and the bounds are added up, so that a read can be refused when they are too wide.
"""

from collections.abc import Callable
from math import exp

import numpy as np

from selfother_stats.materials.prompts import Prompt

TopList = list[tuple[str, float]]
TopTokens = Callable[[str], TopList | None]
"""Takes the reply so far."""
NEGLIGIBLE = 1e-4
"""A branch with less than this share of the answers' probability is bounded, and not followed."""
BFLOAT16_STEPS = (1 / 8, 1 / 16, 1 / 32)
"""Of logits from 16 to 32, from 8 to 16, and from 4 to 8."""


def logit_step(listed: TopList) -> float:
    """The rounding that a list shows. Logits in bfloat16 differ by multiples of a power of two, such as 1/8."""
    logs = np.sort([log for _, log in listed])[::-1][:5]
    gaps = logs[0] - logs[logs < logs[0]]
    for step in BFLOAT16_STEPS if len(gaps) > 1 else ():
        if np.abs(gaps / step - np.round(gaps / step)).max() < 0.002:
            return step
    return 0.0


def whole_answers(
    prompt: Prompt, stem: str, top_tokens: TopTokens, can_continue: Callable[[str], bool]
) -> tuple[np.ndarray, float] | None:
    """Each answer's probability, and the width of their bounds together. None if a list is not given.

    `stem` is the start of the reply as it is sent, which may lack the prefill's last space.
    """
    space = prompt.prefill.removeprefix(stem)
    spellings = {space + text: at for at, texts in enumerate(prompt.spellings(prompt.prefill)) for text in texts}
    unlisted = np.zeros(len(prompt.answers))  # the most that a spelling which no list shows may have
    found, unsure, floor = np.zeros(len(prompt.answers)), 0.0, 0.0

    def bound(answers: set[int], most: float) -> None:
        nonlocal unsure
        found[list(answers)] += most / 2 / len(answers)
        unsure += most

    def open_to(text: str) -> set[int]:
        return {at for spelling, at in spellings.items() if spelling.startswith(text)}

    branches = [("", 1.0)]
    while branches:
        text, reached = branches.pop()
        if text and not can_continue(text) and text in spellings and open_to(text) == {spellings[text]}:
            found[spellings[text]] += reached  # what would follow it cannot be asked
            continue
        if text and (not can_continue(text) or reached < floor):
            bound(open_to(text), reached)
            continue
        if not (listed := top_tokens(stem + text)):
            return None
        tokens = [(token, exp(min(log, 0))) for token, log in listed]
        shown, following = sum(p for _, p in tokens), []
        for token, p in tokens:
            longer = text + token
            if token and open_to(longer):
                following.append((longer, reached * p))
            for size in range(max(len(text), 1), len(longer) + (not token)):
                if longer[:size] in spellings and not longer[size : size + 1].isalnum():
                    # Unlisted tokens are taken to end a whole answer as often as listed ones do.
                    found[spellings[longer[:size]]] += reached * p / (shown if size == len(text) else 1)
        # vLLM lists the sampled token first, however unlikely it is, so the first entry is no bound on the rest.
        least = max(min([1 - shown, *(p for _, p in tokens[1:])]), 0)
        for spelling, at in spellings.items():
            if spelling.startswith(text) and spelling != text and not any(spelling.startswith(x) for x, _ in following):
                unlisted[at] = max(unlisted[at], reached * least)
        floor = floor or NEGLIGIBLE * sum(p for _, p in following)
        branches += following
    for at in np.flatnonzero(found < unlisted).tolist():  # otherwise the answer's likeliest spelling was seen
        bound({at}, unlisted[at])
    return found, unsure
