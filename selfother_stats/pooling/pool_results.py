"""The results of a pool, as `results.json` holds them."""

from typing import ClassVar, Literal

from pydantic import Field

from selfother_stats.core.check import CheckStatus
from selfother_stats.core.claim import Finding
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.lexicon import RISK, Lexicon
from selfother_stats.core.notice import Notice, Said
from selfother_stats.core.record import Json, Record
from selfother_stats.experiments.outcome import Diagnostics, Outcome, Provenance
from selfother_stats.experiments.self_other.rules import Rules
from selfother_stats.experiments.self_other.slope_results import Corrected, Counts, KInfo, Rival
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
    """A study that was given to the pool, as the pool's standard judges it."""

    name: str
    included: bool
    reason: Said | None
    """Why it is not."""
    interpretable: bool = True
    in_wider_pool: bool = True
    """False for one that cannot be interpreted, or is of another regime than the headline."""
    verdict: str
    reading: str
    warnings: list[Said]
    registration: list[RunRegistration]
    provenance: Provenance
    columns: dict[str, str] = {}
    departures: list[Said] = []
    """How its own options differ from the pool's standard."""
    filled_in: Json = {}
    """Its value for each key that its protocol left open."""
    has_trials: bool | None = None
    """Whether the pool analysed its trials, or took its results as they stood."""
    claims: list[Finding] = []
    """The protocol's claims, and those about every study, in this study alone."""
    merged: list[str] = []
    """In pools of format 1 and 2: the runs whose trials were merged to make it."""
    source: str | None = None
    """Of a published estimate. This and the rest are for fine-tuning studies."""
    labels: list[Said] = []
    scale: ScaleName = "1-9"
    """Whose points its own results are in. Its estimates here are in the pool's."""
    counts: Counts | None = None
    difference: Difference | None = None
    shrunken: Estimate | None = None
    gates: list[CheckStatus] = []
    k_info: list[KInfo] = []
    k_info_keyed: list[KInfo] = []


class PooledReading(Record):
    difference: Difference | None = None
    reading: str = "not_estimable"
    rules: Rules = Rules()
    survives_transform: bool | None = None
    """In the results of earlier releases."""


class Refit(PooledReading):
    factor: float | None = None
    """Of the prior scale of tau."""
    left_out: str | None = None
    verdict: str | None = None
    """Under another prior."""
    converged: bool
    changed: bool


class Pooled(PooledReading):
    verdict: str = "not_estimable"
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


class WiderPool(Pooled):
    """A pool beside the headline: with the studies that cannot be held to its standard, or of another regime."""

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


class Brief(Record):
    """A pool's result at one time, or under one set of settings."""

    verdict: str
    difference: Estimate | None
    studies: list[str]
    """Those in it."""
    claims: dict[str, str]
    """Each one's outcome."""


class Replacement(Record):
    """Answers that had arrived were replaced or withdrawn."""

    date: str
    reason: str | None
    changes: list[Said]
    before: Brief | None
    after: Brief | None


class Judged(Record):
    """The one standard by which the pool judged its studies."""

    protocol: str | None
    """The hash of the registration that it comes from. With none, it is the defaults."""
    analysis: Json
    gates: Json


class Pool(Pooled, Outcome):
    """A pool of studies of one experiment.

    Fine-tuning studies have one headline quantity, the difference of slopes. The others have one in `pooled` for each
    of the experiment's claims, and no `scale`.
    """

    FORMAT, VERSION = "selfother-pool", 3
    EARLIER_FORMAT: ClassVar[str] = "selfother-claim-pool"

    name: str | None = None
    sentence: Said = Notice(code="no_sentence")
    scale: ScaleName | None = None
    rope: float
    options: PoolOptions
    plan: Json = {}
    """The keys of the pool file, but for its studies and its protocol."""
    standard: Judged | None = None
    provenance: PoolProvenance
    wider_pool: WiderPool | None = None
    regimes: dict[str, WiderPool] = {}
    """The pools of the regimes that are kept apart from the headline."""
    trends: list[Trend] = []
    cumulative: list[Cumulative] = []
    pooled: list[PooledClaim] = []
    checks: PoolChecks
    studies: list[Listed]
    unchanged: Brief | None = None
    """Where settings were changed for this analysis: the result without that."""
    replacements: list[Replacement] = []

    @property
    def brief(self) -> Brief:
        return Brief(
            verdict=self.verdict,
            difference=self.difference,
            studies=[each.name for each in self.studies if each.included],
            claims={each.name: each.outcome for each in self.findings},
        )

    @classmethod
    def upgraded(cls, content: Json) -> Json:
        if content.get("format") == cls.EARLIER_FORMAT:
            options = content.get("options")
            rope = options.get("rope") if isinstance(options, dict) else None
            kept = {key: value for key, value in content.items() if key != "sampler"}
            kept["sentence"] = f"Verdict: {str(content.get('verdict')).replace('_', ' ')}."
            return kept | {"format": cls.FORMAT, "rope": rope, "checks": {"sampler": content.get("sampler")}}
        return from_format_1(content) if content.get("format_version") == 1 else content
