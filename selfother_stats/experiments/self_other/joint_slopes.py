"""Every addressee's slope in one regime, and self's less each other's, as joint draws."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from zlib import crc32

import numpy as np

from selfother_stats.core.joint_draws import coupled
from selfother_stats.core.quantities import WHOLE
from selfother_stats.experiments.self_other.fits import Fit, Fits, Response


@dataclass(frozen=True)
class Joint:
    slopes: dict[str, np.ndarray]
    differences: dict[str, np.ndarray]
    """By addressee, where the data give one."""


def joint_slopes(fits: Fits, size: int, per_seed: bool, independent: bool) -> dict[str, Joint]:
    """By seed, or for the whole study. The comparator's difference keeps its sampler's order, unless the draws must be
    `independent` of another regime's, whose sampler had the same random numbers."""
    panel, random = (
        fits.panel,
        np.random.default_rng([fits.options.sampler.seed, crc32(fits.panel.blocks.regime.encode())]),
    )

    slopes = {
        who: found for who in panel.addressees if (found := fits.best(Response(who, "content", per_seed=per_seed)))
    }
    differences = {}
    for one, other in combinations(slopes, 2):
        table = panel.content(one) - panel.content(other)
        if one == "self" and (found := fits.best(Response(other, "difference", per_seed=per_seed))):
            differences[one, other] = found
        elif not fits.obstacle(fits.table(table)):
            differences[one, other] = fits.quick.of_table(table, per_seed)
    if not slopes:
        return {}
    first = next(iter((differences or slopes).values()))
    kept = np.linspace(0, first.headline_draws.size, size, endpoint=False).astype(int)
    kept = random.permutation(kept) if independent else kept

    def joint(draws: Callable[[Fit], np.ndarray]) -> Joint:
        own, gaps = coupled(
            {who: draws(each) for who, each in slopes.items()},
            {pair: draws(each) for pair, each in differences.items()},
            draws(first).ravel()[kept],
            random,
        )
        return Joint(own, {other: each for (one, other), each in gaps.items() if one == "self"})

    def of_seed(at: int) -> Joint:
        return joint(lambda each: each.draws("beta")[..., at])

    if per_seed:
        return {f"seed {seed}": of_seed(at) for at, seed in enumerate(panel.seeds)}
    return {WHOLE: joint(lambda each: each.headline_draws)}
