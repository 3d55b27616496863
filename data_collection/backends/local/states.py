"""Hidden states at chosen modules and tokens."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch

from selfother_stats.data_collection.backends.local.chat import Continuation
from selfother_stats.data_collection.backends.local.hooks import editing
from selfother_stats.data_collection.backends.local.passes import Passes
from selfother_stats.data_collection.backends.local.token_tree import grow


def states_at(passes: Passes, sites: Sequence[str], wanted: Sequence[Continuation]) -> list[Any]:
    """For each continuation, the sites' outputs at its tokens from `start` on, as (site, token, width) in float32."""
    tree, paths = grow([each.tokens for each in wanted], [each.start for each in wanted])
    nodes, latest, found = np.unique(np.concatenate(paths)), {}, []

    def watch(site: str, hidden: Any) -> Any:
        latest[site] = hidden
        return hidden

    def use(some: np.ndarray, _: Any) -> None:
        rows = passes.nodes.searchsorted(some)
        # A trimmed feed-forward part shows only the wanted rows.
        seen = [latest[site][0] for site in sites]
        seen = [each[rows] if len(each) == len(passes.nodes) else each[: len(some)] for each in seen]
        found.append(torch.stack([each.float().cpu() for each in seen]))

    with ExitStack() as stack:
        for site in sites:
            stack.enter_context(editing(passes.model.get_submodule(site), partial(watch, site)))
        passes.sweep(tree, nodes, use)
    states = torch.cat(found, dim=1)
    return [states[:, nodes.searchsorted(path)] for path in paths]
