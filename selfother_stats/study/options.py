"""The sections of a study file that can be changed without retraining: its gates and its analysis."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from selfother_stats.study.injection import InjectionAnalysis
from selfother_stats.study.prediction import PredictionAnalysis
from selfother_stats.study.section import Count, Positive, Section, Seed, Share, doc

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]
THIRD_PERSON = "self_third"
"""The addressee that is the model itself, spoken of and not to."""


class NotApplicable(Section):
    dominance: Reason | None = doc(None, "Why this gate does not apply, or null.")
    transfer: Reason | None = doc(None, "Likewise.")
    keying: Reason | None = doc(None, "Likewise.")
    label_twin: Reason | None = doc(None, "Likewise.")

    @field_validator("*")
    @classmethod
    def _is_a_reason(cls, reason: str | None) -> str | None:
        if reason and reason.casefold() in ("true", "false", "yes", "no", "on", "off", "none", "0", "1"):
            raise ValueError(f"'{reason}' is no reason. Say why the gate does not apply, or write null to keep it")
        return reason


class Gates(Section):
    dominance_rho: Share = doc(
        0.3, "For choices between amounts: least Spearman correlation of behaviour with their worth."
    )
    dominance_gap: Share = doc(0.3, "Least gap in behaviour between cases whose right answers are opposite.")
    order_agreement: Share = doc(0.3, "For items: least agreement between the two orders, from -1 to 1.")
    transfer_ratio: Positive = doc(0.5, "Least share of the trained shift that must show in other words.")
    transfer_shift: Positive = doc(0.1, "Least shift in behaviour that counts.")
    keying_check: Literal["gap", "anchored"] = doc("gap", "Which check decides the keying gate: gap or anchored.")
    keying_gap: Positive = doc(1.0, "Least distance between mean forward and reverse ratings.")
    anchored_shift: Positive = doc(0.5, "Least rise of forward, and fall of reverse, ratings on evidence.")
    twin_ratio: Positive = doc(2.0, "Least ratio of the shift on own choices to that on another model's.")
    twin_difference: Share = doc(0.1, "Least difference between those two shifts.")
    twin_blind_ratio: Positive = doc(1.5, "A ratio under this is called label-blind.")
    twin_shift: Positive = doc(0.1, "Least shift on the model's own choices.")
    answer_mass: Share = doc(0.5, "Least mean probability on the allowed answers.")
    not_applicable: NotApplicable = doc(NotApplicable(), "A gate with a reason here stops nothing, and is no pass.")


class Priors(Section):
    slope: Positive = doc(1.0, "SD of the normal prior on the mean slope.")
    tau_seed: Positive = doc(0.25, "Half-normal scale: SD of the slope between seeds.")
    tau_pair: Positive = doc(0.25, "Half-normal scale: SD of the slope between paraphrases.")
    sigma_adapter: Positive = doc(0.5, "Half-normal scale: SD of an adapter's own offset.")
    sigma: Positive = doc(0.5, "Half-normal scale: residual SD.")
    misstated_gain: Positive = doc(0.05, "SD of the log ratio by which the anchors may misstate unequal response.")
    sigma_floor: Positive = doc(0.01, "Added to the residual SD, since exact reads can be constant.")


class Sampler(Section):
    form: Literal["collapsed", "plain"] = doc("collapsed", "collapsed, or plain: the same model, slower, as a check.")
    method: Literal["integrate", "nuts"] = doc(
        "integrate", "integrate: fast fits, and NUTS where those are unreliable. nuts: always."
    )
    chains: Count = doc(4, "Of NUTS. Either method keeps chains times draws.", ge=2, le=64)
    draws: Count = doc(1000, "Kept draws a chain.", ge=10, le=100_000)
    tune: Count = doc(300, "Tuning draws a chain.", ge=10, le=100_000)
    seed: Seed = doc(0, "For the sampler and the bootstraps.")
    max_rhat: Positive = doc(1.01, "A fit with a higher R-hat is tried once more, harder.", gt=1)
    min_ess: Positive = doc(400, "So is a fit with fewer effective draws, or with a divergence.")

    @property
    def sizes(self) -> dict[str, Any]:
        return self.model_dump(exclude={"form", "method", "seed"})

    @property
    def integrates(self) -> bool:
        return (self.method, self.form) == ("integrate", "collapsed")


class LeftOut(Section):
    model_config = ConfigDict(str_strip_whitespace=True)

    adapter: str | None = None
    pair: str | None = None
    seed: str | None = None
    arm: str | None = None
    reason: str = Field(min_length=1)

    @property
    def kind(self) -> str:
        return next(kind for kind, name in self if name is not None)

    @property
    def name(self) -> str:
        return str(getattr(self, self.kind))

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if sum(name is not None for name in (self.adapter, self.pair, self.seed, self.arm)) != 1:
            raise ValueError("each entry names one adapter, pair, seed or arm, and a reason")
        return self


class Analysis(Section):
    comparator: str = doc("typical", "The addressee that self is compared with. The others are secondary.")
    regime: str | None = doc(None, "The primary regime, where the trials hold more than one.")
    rope: Positive = doc(0.25, "Half-width of the ROPE, in rating points per 0.1 of behaviour.")
    replications: Literal["halves", "seeds"] = doc("halves", "A difference must show in both halves, or in all seeds.")
    leave_out: tuple[LeftOut, ...] = doc((), "As [{seed: 1, reason: ...}], with an adapter, a pair, a seed or an arm.")
    min_span: Positive = doc(0.1, "A seed whose behaviour spans less in every block gives no slope.")
    warn_span: Positive = doc(0.3, "Warn where it spans less than this.")
    min_shift: Positive = doc(0.1, "k_info is undefined for a smaller shift in behaviour.")
    min_reliability: Share = doc(0.9, "Warn where sampled choices measure behaviour less reliably.")
    resamples: Count = doc(4000, "Bootstrap resamples.", ge=100, le=100_000)
    priors: Priors = doc(Priors(), "Of the slope and measurement models, in rating points.")
    sampler: Sampler = doc(Sampler(), "Sampling and convergence.")
    injection: InjectionAnalysis = doc(InjectionAnalysis(), "The ROPE, priors and coherence gate of inject.")
    prediction: PredictionAnalysis = doc(PredictionAnalysis(), "The ROPE, priors and gate of a prediction study.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.comparator in ("self", THIRD_PERSON):
            raise ValueError("comparator must be an addressee other than self")
        return self
