"""`power` for a pool file: how many labs it takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
import pandas as pd

from selfother_stats.api.analyze import context_for
from selfother_stats.core.claim import OUTCOMES, Claim
from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other.rules import VERDICTS
from selfother_stats.experiments.self_other.slope_analysis import conclude
from selfother_stats.experiments.self_other.slope_results import Conclusion
from selfother_stats.experiments.self_other.stopping import as_stopped
from selfother_stats.planning.assumptions import Assumptions
from selfother_stats.planning.designs import in_parallel, shares_of, target_verdicts
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.pooling.pool_analysis import meta_of
from selfother_stats.pooling.pool_claims import PoolBasis
from selfother_stats.pooling.request import Request
from selfother_stats.pooling.slope_members import SlopeMember
from selfother_stats.study.schema import Study

STOCK = 30
"""So many studies go through the whole analysis. Each simulated pool draws its labs from them."""


@dataclass(frozen=True, eq=False)
class _OnAnotherModel(SlopeMember):
    shift: float = 0.0
    """How much more this model's self-rating follows its choices than the average model's does."""

    def converted(self, estimates: Mapping[str, Estimate | None]) -> dict[str, Estimate]:
        found = super().converted(estimates)
        for name, each in found.items():
            if name in ("self", "reverse_self") or "difference" in name:
                by = -self.shift if name == "reverse_self" else self.shift
                found[name] = each.model_copy(
                    update={end: getattr(each, end) + by for end in ("mean", "lower", "upper")}
                )
        return found


@dataclass(frozen=True)
class Consortium:
    request: Request
    study: Study
    spread: float
    """The SD of the true difference between models."""
    claim: Claim | None

    def power_table(self, assumed: Sequence[Assumptions], labs: Sequence[int], seed: int, jobs: int) -> pd.DataFrame:
        """`assumed` has an entry for each replication."""
        tasks = [(each, [seed, at]) for at, each in enumerate(assumed[:STOCK])]
        stock = in_parallel(self._one_study, tasks, jobs, "simulating studies")
        pools = []
        for count in labs:
            for at in range(len(assumed)):
                pools.append((self._members(stock, count, np.random.default_rng([seed, count, at])),))
        found = np.reshape(in_parallel(self._one_pool, pools, jobs, "pooling them"), (len(labs), -1))
        words, target = (OUTCOMES, ("held",)) if self.claim else (VERDICTS, target_verdicts(assumed[0]))
        return pd.DataFrame({"labs": x} | shares_of(each, words, target) for x, each in zip(labs, found, strict=True))

    def _one_study(self, assumed: Assumptions, seed: list[int]) -> Conclusion:
        trials = as_stopped(simulate_trials(self.study, assumed, seed, with_truth=False), self.study)
        results = conclude(trials, self.study.model_copy(update={"claims": ()}), context_for(trials, self.study))
        return results.model_copy(update={"provenance": results.provenance.model_copy(update={"probe_hash": "shared"})})

    def _members(self, stock: Sequence[Conclusion], count: int, random: np.random.Generator) -> list[SlopeMember]:
        """All labs ask the same questions, so they share the error that comes from having asked just those."""
        members: list[SlopeMember] = []
        of_wording = random.standard_normal()
        for number, at in enumerate(random.integers(len(stock), size=count)):
            results, shift = stock[at], random.normal(0, self.spread)
            if results.difference:
                shift += of_wording * results.difference.sd * sqrt(results.wording_share.get("difference", 0))
            members.append(_OnAnotherModel(f"lab {number}", results, shift=shift))
        return members

    def _one_pool(self, members: list[SlopeMember]) -> str:
        meta = meta_of(members, self.request)
        meta = replace(meta, members=[member for member in meta.given if not member.exclusion])
        if self.claim:
            return PoolBasis(meta, {}).judged(self.claim).outcome
        return meta.headline.verdict if len(meta.members) > 1 else "not_estimable"
