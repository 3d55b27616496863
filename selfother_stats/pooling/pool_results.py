"""The results of a pool, as `results.json` holds them."""

from typing import Annotated

from pydantic import Field

from selfother_stats.core.check import CheckStatus
from selfother_stats.core.claim import Finding
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.notice import Said
from selfother_stats.core.record import Json, Record
from selfother_stats.experiments.outcome import Diagnostics, Outcome, Provenance
from selfother_stats.experiments.self_other.rules import Rules, Verdict
from selfother_stats.experiments.self_other.slope_results import KInfo, Rival
from selfother_stats.experiments.self_other.upgrade import from_format_1
from selfother_stats.registration.status import Registration
from selfother_stats.study.scale import ScaleName
from selfother_stats.study.section import Seed
from selfother_stats.trials.metadata import Setup

Scale = Annotated[float, Field(ge=1e-3, le=1e3)]


class PoolOptions(Record):
    rope: float = Field(default=0.25, gt=0, allow_inf_nan=False)
    mu_scale: Scale = 1.0
    tau_scale: Scale = 0.25
    seed: Seed = 0
    allow_mixed: bool = False


class PoolProvenance(Record):
    trials_hashes: list[str]
    comparator: str
    analysed_with: Setup


class RunRegistration(Registration):
    name: str


class Listed(Record):
    """A study that was given to the pool."""

    name: str
    included: bool
    reason: Said | None
    """Why it is not."""
    verdict: str
    reading: str
    warnings: list[Said]
    merged: list[str]
    """The runs whose trials were merged to make it."""
    registration: list[RunRegistration]
    provenance: Provenance


class ListedSlopes(Listed):
    interpretable: bool
    labels: list[Said]
    scale: ScaleName = "1-9"
    """What it was asked on. Its estimates here are in the pool's points."""
    difference: Difference | None
    shrunken: Estimate | None
    gates: list[CheckStatus]
    k_info: list[KInfo]
    k_info_keyed: list[KInfo]


class PooledReading(Record):
    difference: Difference | None = None
    reading: Verdict = "not_estimable"
    rules: Rules = Rules()
    survives_transform: bool | None = None


class Refit(PooledReading):
    factor: float | None = None
    """Of the prior scale of tau."""
    left_out: str | None = None
    converged: bool
    changed: bool


class PooledSlopes(PooledReading):
    verdict: Verdict = "not_estimable"
    reasons: list[Said] = []
    labels: list[Said] = []
    tau: Estimate | None = None
    """The SD between studies."""
    prediction: Estimate | None = None
    """A new study's true difference."""
    transformed_difference: Estimate | None = None
    slopes: dict[str, Estimate] = {}
    rivals: list[Rival] = []


class WiderPool(PooledSlopes):
    """With the studies that did not run every gate."""

    studies: int


class PoolChecks(Record):
    sampler: list[Diagnostics] = []
    prior_sensitivity: list[Refit] = []
    influence: list[Refit] = []


class SlopePool(PooledSlopes, Outcome):
    """A pool of fine-tuning studies."""

    FORMAT, VERSION = "selfother-pool", 2

    verdict: Verdict
    reading: Verdict
    sentence: Said
    scale: ScaleName
    rope: float
    wider_pool: WiderPool | None
    checks: PoolChecks
    options: PoolOptions
    studies: list[ListedSlopes]
    provenance: PoolProvenance

    @classmethod
    def upgraded(cls, content: Json) -> Json:
        return from_format_1(content) if content.get("format_version") == 1 else content


class PooledClaim(Record):
    """Its spread is that of the claim's first quantity."""

    finding: Finding
    studies: dict[str, Estimate]
    """Those that can be interpreted on this claim."""
    tau: Estimate | None = None
    prediction: Estimate | None = None


class ClaimPool(Outcome):
    """A pool of any other experiment, claim by claim. Its verdict is the outcome of the first."""

    FORMAT, VERSION = "selfother-claim-pool", 1

    claims: list[PooledClaim]
    sampler: list[Diagnostics]
    options: PoolOptions
    studies: list[Listed]
    provenance: PoolProvenance
