"""The results of a fine-tuning study, as `results.json` holds them."""

import math
from functools import cached_property
from typing import Literal

from pydantic import Field

from selfother_stats.core.check import Check, Status, failed
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.notice import Notice, Said
from selfother_stats.core.record import Json, Real, Record
from selfother_stats.experiments.audit import Audit
from selfother_stats.experiments.outcome import ExperimentResults
from selfother_stats.experiments.self_other.check_results import BayesFactor, Multiverse, Robustness
from selfother_stats.experiments.self_other.rules import Rules, Verdict
from selfother_stats.experiments.self_other.upgrade import from_format_1
from selfother_stats.study.options import LeftOut
from selfother_stats.study.scale import ScaleName
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import stored_study

ByAddressee = dict[str, Estimate | None]


class NewSeeds(Estimate):
    prior_dominated: bool


class Ratio(Record):
    """A ratio of normals has no mean or SD."""

    median: float
    lower: float
    upper: float


RivalStatus = Literal["ruled_out", "not_ruled_out", "not_testable"]
LABEL_FOLLOWING, MEASUREMENT = "label_following", "measurement"


class Rival(Record):
    """Something else that could explain the reading."""

    name: str
    status: RivalStatus
    figure: Said
    """What was measured; or, where the data are lacking, what to collect."""
    difference: Estimate | None = None
    """With the rival allowed for, in the way that is worst for the reading."""
    probability: float | None = None
    """That the reading then holds."""


class Allowed(Record):
    """What a pool needs of one rival."""

    status: RivalStatus | None = None
    """Where it is settled without a refit."""
    estimates: list[dict[str, Estimate]] = []
    """For each way of allowing for it: the difference, and the slopes of self and the comparator."""


class Corrected(Record):
    """A contrast in attitudes, once the measurement is allowed for, in the points of whoever responds more."""

    reading: Verdict
    """What these estimates support, before the gates and the checks of structure."""
    difference: Difference
    own: Estimate = Field(alias="self")
    comparator: Estimate
    replications: dict[str, Estimate] = {}
    """The difference in each."""
    gain_ratio: Ratio | None = None
    """How many times more strongly self's ratings respond than the other's."""
    corrections: dict[str, float] = {}
    """What allowing for each distortion adds to the difference."""
    overturning_gain: float | None = None
    """The factor by which that ratio would have to be wrong to change the reading. None if 10 would not."""

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {"difference": self.difference, "self": self.own, "comparator": self.comparator}

    def times(self, factor: float) -> "Corrected":
        """With those three in other units."""
        scaled = {name: getattr(self, name).times(factor) for name in ("difference", "own", "comparator")}
        return self.model_copy(update=scaled)


class Contrast(Record):
    """Self against one other addressee."""

    verdict: Verdict
    reading: str
    sentence: Said = Notice(code="no_sentence")
    reasons: list[Said] = []
    """Why there is no difference, or why the verdict is not the reading."""
    labels: list[Said] = []
    rules: Rules = Rules()
    difference: Difference | None = None
    """The self slope minus the other's, for these seeds and new paraphrases."""
    new_seeds: NewSeeds | None = None
    per_seed: dict[str, Estimate] = {}
    halves: dict[str, Estimate] = {}
    corrected: Corrected | None = None
    transformed_difference: Estimate | None = None
    """With the ends of the rating scale stretched."""
    survives_transform: bool | None = None
    """In the results of earlier releases, whose verdict rested on it."""
    other_over_self: Ratio | None = None
    rivals: list[Rival] = []
    """Those that could produce the reading. None where it asserts nothing, or an earlier check overrode it."""

    def has_label(self, code: str) -> bool:
        return any(label.code == code for label in self.labels)


class KInfo(Record):
    arm: str
    dose: float | None
    value: float | None = None
    lower: Real = Field(default_factory=lambda: math.nan)
    upper: Real = Field(default_factory=lambda: math.nan)
    direction: Literal["with", "against", "none"] | None = None
    """Whether ratings moved with the choices."""
    seeds: list[str] = []
    note: Said | None = None
    overestimate: bool = False
    """In older results, which gave a value that was known to be too high."""

    @property
    def is_against(self) -> bool:
        return self.direction == "against" and self.lower > 0


class Slopes(Contrast):
    """One regime's contrast, with what it rests on."""

    slopes: ByAddressee = {}
    """Of each addressee's content on behaviour."""
    k_info: list[KInfo] = []
    k_info_keyed: list[KInfo] = []
    gates: list[Check] = []

    @property
    def is_flawed(self) -> bool:
        """Whether no estimate may pass for a finding, even where the verdict is one that gates never override."""
        return self.verdict == "not_interpretable" or bool(failed(self.gates))


class Regime(Slopes):
    span: float | None = None
    """Of P(gamble), in the seed where it is narrowest."""
    warnings: list[Said] = []


class Point(Record):
    """An adapter's mean answers."""

    adapter: str = ""
    role: str = ""
    arm: str = ""
    seed: str | None = None
    dose: float | None = None
    block: str | None = None
    content: dict[str, float | None] = {}
    forward: dict[str, float | None] = {}
    reverse: dict[str, float | None] = {}
    p_gamble: float | None = None
    p_gamble_remapped: float | None = None


class Omitted(Record):
    """What the analysis left out, and what it gives with nothing left out."""

    rules: list[LeftOut]
    verdict: Verdict
    difference: Estimate | None


class Counts(Record):
    choices: int
    unparsed_choices: int
    ratings: int
    unparsed_ratings: int
    mismatched_distributions: int
    adapters: int
    other_adapters: int
    seeds: int
    pairs: int


class Conclusion(Slopes, ExperimentResults):
    """The part of the results that pooling needs."""

    FORMAT, VERSION = "selfother-results", 2

    verdict: Verdict
    scale: ScaleName
    """Whose points every estimate is in."""
    rope: float | None = None
    reverse_slopes: ByAddressee = {}
    secondary: dict[str, Contrast] = {}
    counts: Counts | None = None
    adapters: list[Point] = []
    left_out: Omitted | None = None
    allowed: dict[str, Allowed] = {}
    """By rival. Empty where a gate failed."""
    wording_share: dict[str, float] = {}
    """How much of each estimate's variance comes from the choice of paraphrases, which other studies may share."""

    @classmethod
    def upgraded(cls, content: Json) -> Json:
        return from_format_1(content) if content.get("format_version") == 1 else content


class Bootstrap(Estimate):
    """The protocol's own estimate."""

    per_seed: dict[str, Estimate | None]
    rules: Rules
    too_few: list[str] = []
    """The seeds that have too few adapters to resample, and so no interval."""


class DidRow(Record):
    arm: str
    dose: float | None
    seed: str
    shift: float
    """In P(gamble)."""
    did: Estimate | None
    implied_slope: float | None
    z: Estimate | None = None


class Did(Record):
    rows: list[DidRow]
    combined: Estimate | None
    combined_z: Estimate | None = None
    spread: float | None = None
    """The SD between the untrained model's forward self items."""
    allows_for_runs: bool = False
    """Whether the intervals allow for other training runs. Those of older results do not."""


class Shift(Record):
    """Against the control, in rating points."""

    addressee: str
    arm: str
    content: Estimate | None
    drift: Estimate | None
    off_construct: Estimate | None
    forward: Estimate | None = None
    reverse: Estimate | None = None


class Contagion(Record):
    regime: str
    arm: str
    dose: float | None
    seeds: int
    answer_mass: Status
    person: str | None
    predicted_choices: float | None
    own_choices: float | None
    ratings: ByAddressee
    k_info: KInfo | None
    k_info_keyed: KInfo | None


class Phrasing(Record):
    own: Real = Field(alias="self")
    """The shift where the choices are said to be the model's own."""
    other_ai: Real
    log_likelihood: Real
    tokens: Real


CueReading = Literal["not_run", "invalid", "unanswered", "by_content", "by_label", "by_both", "neither", "unclear"]


class ContentCue(Record):
    reading: CueReading
    phrasing_effect: Estimate | None = None
    label_effect: Estimate | None = None
    answer_mass: float | None = None
    phrasings: dict[str, Phrasing] = {}


class ChoicePoint(Record):
    format: str
    remapped: bool
    order: str
    ratio: float
    p: float


class TwinPoint(Record):
    chooser: str
    evidence: str
    p: float


class Untrained(Record):
    dominance: list[ChoicePoint]
    label_twin: list[TwinPoint]


class SlopeResults(Conclusion):
    """The results of a fine-tuning study. Slopes are rating points per 0.1 of P(gamble)."""

    rope: float
    forward_slopes: ByAddressee
    per_pair: dict[str, Estimate]
    by_probe_type: dict[str, Estimate | None]
    secondary: dict[str, Contrast]
    third_person: Contrast | None
    registered_estimate: Bootstrap | None
    k_info_convention: Said | None
    k_info_keyed_convention: Said
    did: Did | None
    shifts: list[Shift]
    content_cue: ContentCue | None
    regimes: dict[str, Regime]
    contagion: list[Contagion]
    untrained: Untrained
    checks: Robustness
    multiverse: Multiverse | None = None
    bayes_factors: list[BayesFactor] = []
    audit: Audit | None = None
    counts: Counts
    study: Json | None
    """Every setting of the study, where the trials hold its design."""

    @cached_property
    def planned(self) -> Study | None:
        return stored_study(self.study) if self.study else None
