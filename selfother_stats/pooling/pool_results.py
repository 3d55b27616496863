"""The results of a pool, as `results.json` holds them."""

from typing import Literal

from pydantic import Field

from selfother_stats.core.check import CheckStatus
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.lexicon import RISK, Lexicon
from selfother_stats.core.notice import Said
from selfother_stats.core.record import Json, Record
from selfother_stats.experiments.outcome import Diagnostics, Outcome, Provenance
from selfother_stats.experiments.self_other.rules import Rules, Verdict
from selfother_stats.experiments.self_other.slope_results import Corrected, KInfo, Rival
from selfother_stats.experiments.self_other.upgrade import from_format_1
from selfother_stats.pooling.pool_file import Scale
from selfother_stats.registration.status import Registration
from selfother_stats.study.scale import ScaleName
from selfother_stats.study.section import Seed
from selfother_stats.trials.metadata import Setup


class PoolOptions(Record):
    rope: float = Field(default=0.25, gt=0, allow_inf_nan=False)
    mu_scale: Scale = 1.0
    tau_scale: Scale = 0.25
    seed: Seed = 0
    allow_mixed: bool = False


class PoolProvenance(Record):
    trials_hashes: list[str]
    comparator: str
    lexicon: Lexicon = RISK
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
    columns: dict[str, str] = {}


class ListedSlopes(Listed):
    interpretable: bool
    in_wider_pool: bool = True
    """False for one that cannot be interpreted, or is of another regime than the headline."""
    source: str | None = None
    """Of a published estimate."""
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
    """In the results of earlier releases."""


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
    corrected: Corrected | None = None
    rivals: list[Rival] = []


class WiderPool(PooledSlopes):
    """A pool beside the headline: with the studies that did not run every gate, or of another regime."""

    studies: int


class PoolChecks(Record):
    sampler: list[Diagnostics] = []
    prior_sensitivity: list[Refit] = []
    influence: list[Refit] = []


class Bubble(Record):
    name: str
    value: str
    """In the moderator's column."""
    estimate: Estimate


class Predicted(Record):
    """At one value of a moderator, or in one group."""

    value: str
    mean: Estimate
    new_study: Estimate
    extrapolated: bool = False


class Trend(Record):
    """The meta-regression on one column."""

    column: str
    scale: Literal["log", "linear", "groups"]
    lacking: list[str]
    """The studies without a value, which are not in it."""
    obstacle: Said | None = None
    slope: Estimate | None = None
    """For a tenfold change, or for one unit of the column."""
    tau: Estimate | None = None
    """The SD between studies that remains."""
    converged: bool = True
    studies: list[Bubble] = []
    at: list[Predicted] = []
    """At each value asked for, or in each group."""
    curve: list[Predicted] = []


class Cumulative(Record):
    added: str
    studies: int
    mean: Estimate


class Pool(Outcome):
    name: str | None = None
    options: PoolOptions
    plan: Json = {}
    """The keys of the pool file, but for its studies."""
    provenance: PoolProvenance


class SlopePool(PooledSlopes, Pool):
    """A pool of fine-tuning studies."""

    FORMAT, VERSION = "selfother-pool", 2

    verdict: Verdict
    reading: Verdict
    sentence: Said
    scale: ScaleName
    rope: float
    wider_pool: WiderPool | None
    regimes: dict[str, WiderPool] = {}
    """The pools of the regimes that are kept apart from the headline."""
    trends: list[Trend] = []
    cumulative: list[Cumulative] = []
    checks: PoolChecks
    studies: list[ListedSlopes]

    @classmethod
    def upgraded(cls, content: Json) -> Json:
        return from_format_1(content) if content.get("format_version") == 1 else content


class PooledClaim(Record):
    """How the first quantity of one of the experiment's claims varies between studies."""

    claim: str
    quantity: str
    studies: dict[str, Estimate]
    """Those that can be interpreted on this claim."""
    mean: Estimate | None = None
    tau: Estimate | None = None
    prediction: Estimate | None = None
    trends: list[Trend] = []
    cumulative: list[Cumulative] = []


class ClaimPool(Pool):
    """A pool of any other experiment, claim by claim. Its verdict rests on all of the experiment's own claims."""

    FORMAT, VERSION = "selfother-claim-pool", 1

    pooled: list[PooledClaim]
    sampler: list[Diagnostics]
    studies: list[Listed]
