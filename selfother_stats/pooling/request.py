"""What is asked of a pool."""

from dataclasses import dataclass, field

from selfother_stats.core.claim import Claim
from selfother_stats.experiments.experiment import Experiment
from selfother_stats.experiments.self_other.arms import SELF_OTHER
from selfother_stats.pooling.pool_file import PoolFile
from selfother_stats.pooling.pool_results import PoolOptions
from selfother_stats.pooling.standard import Standard
from selfother_stats.registration.status import Registration


@dataclass(frozen=True)
class Request:
    plan: PoolFile = field(default_factory=PoolFile)
    standard: Standard = field(default_factory=Standard)
    registration: Registration = field(default_factory=Registration)
    experiment: Experiment = SELF_OTHER

    @property
    def defaults(self) -> PoolOptions:
        usual, scale = PoolOptions(), self.experiment.effect_scale
        rope = self.standard.study.analysis.rope
        return PoolOptions(rope=rope, mu_scale=scale * usual.mu_scale, tau_scale=scale * usual.tau_scale)

    @property
    def options(self) -> PoolOptions:
        given = self.plan.model_dump(include={"rope", "mu_scale", "tau_scale", "seed"}, exclude_none=True)
        return self.defaults.model_copy(update={**given, "allow_mixed": self.plan.mixed == "together"})

    @property
    def claims(self) -> list[Claim]:
        """The pool file's, and then the protocol's. For those, the pooled mean stands in for each half or seed."""
        pooled = [x.of_the_whole if x.statement.parts in ("seeds", "halves") else x for x in self.standard.claims]
        return [*self.plan.claims, *pooled]

    @property
    def claims_by_study(self) -> list[Claim]:
        """Those that are judged in each study too."""
        stated = {claim.name: claim for claim in (*self.plan.claims, *self.registration.claims)}
        of_every_study = {name: claim for name, claim in stated.items() if claim.statement.parts == "studies"}
        return list((of_every_study | {claim.name: claim for claim in self.standard.claims}).values())
