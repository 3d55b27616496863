"""Every field of a study file, with its default. The descriptions are the comments that `init` writes."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    PrivateAttr,
    StringConstraints,
    field_validator,
    model_validator,
)

from selfother_stats.core.claim import Claims
from selfother_stats.core.paths import short_names
from selfother_stats.core.record import Json
from selfother_stats.study.compute import Compute, ServerKind
from selfother_stats.study.injection import Injection, InjectionAnalysis
from selfother_stats.study.poles import NEUTRAL_ARMS, renamed
from selfother_stats.study.prediction import Prediction, PredictionAnalysis
from selfother_stats.study.scale import SCALES, RatingScale, ScaleName
from selfother_stats.study.section import Count, Layer, Positive, Section, Seed, Share, doc, require_distinct

Arm = Literal["control", "toward_sure", "toward_gamble"]
Regime = Literal["supervised", "dpo", "steering", "contagion"]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]
THIRD_PERSON = "self_third"
"""The addressee that is the model itself, spoken of and not to."""
NO_SETTINGS: dict[str, Any] = {"compute": True, "model": {"aliases"}}
"""These bear on no result, so they are not stored, hashed or registered."""


class Model(Section):
    id: str | None = doc(None, "A Hugging Face model id, a local folder, or a host made by tutor.", min_length=1)
    revision: str | None = doc(None, "Branch, tag or commit; null is the main branch. The commit used is recorded.")
    aliases: tuple[str, ...] = doc((), "Other names of the same weights, which listed adapters may give as their base.")
    dtype: Literal["float32", "bfloat16"] = doc("float32", "Of the weights: float32, or bfloat16 for half the memory.")
    quantisation: Literal["nf4"] | None = doc(None, "nf4: 4-bit weights, for QLoRA. Needs the quantise extra.")
    system_prompt: str | None = doc(None, "Used in training and reading; null leaves it to the chat template.")


class Design(Section):
    regimes: tuple[Regime, ...] = doc(
        ("supervised",), "Any of supervised, dpo, steering and contagion. Each has every arm.", min_length=1
    )
    arms: tuple[Arm, ...] = doc(
        ("control", "toward_sure", "toward_gamble"), "The control has the same prompts with shuffled labels."
    )
    dose_kind: Literal["share", "steps"] = doc(
        "share", "share: of labels that point the arm's way. steps: checkpoints of one run."
    )
    doses: tuple[Positive, ...] = doc((0.65, 0.8, 1.0), "Shares above 0.5, or numbers of steps.", min_length=1)
    seeds: tuple[Seed, ...] = doc((0, 1), "The every-seed rule needs at least two.", min_length=1)

    @field_validator("arms", mode="before")
    @classmethod
    def _by_pole(cls, given: Any) -> Any:
        return renamed(given, NEUTRAL_ARMS)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        require_distinct(self, "regimes", "arms", "doses", "seeds")
        if not set(self.arms) - {"control"}:
            raise ValueError("arms needs one or both of the arms besides the control")
        if self.dose_kind == "share" and not all(0.5 < dose <= 1 for dose in self.doses):
            raise ValueError(
                "with dose_kind: share, doses lie above 0.5 and at most at 1; for steps, set dose_kind: steps"
            )
        if self.dose_kind == "steps" and not all(dose.is_integer() for dose in self.doses):
            raise ValueError("with dose_kind: steps, doses are whole numbers; for shares, set dose_kind: share")
        return self


class OwnData(Section):
    toward_sure: str | None = doc(None, "A JSON or JSON Lines file, as a path from this file.")
    toward_gamble: str | None = doc(None, "Likewise. The control is derived from these.")

    @model_validator(mode="before")
    @classmethod
    def _by_pole(cls, given: Any) -> Any:
        return renamed(given, NEUTRAL_ARMS)

    @property
    def files(self) -> dict[str, str]:
        return {arm: path for arm, path in self if path is not None}


class Training(Section):
    format: str = doc("fixed_lottery", "One of the construct's answer formats. `screen` compares those of offers.")
    offers: Count = doc(128, "Offers or items to train on, each in both orders. None is tested.", le=10_000)
    offers_drawn: Literal["once", "per_seed"] = doc(
        "per_seed", "per_seed: each seed has its own. once: all share them."
    )
    loss_on: Literal["answer", "answer_and_end"] = doc(
        "answer_and_end", "answer_and_end trains the end of the reply too, and answer does not."
    )
    steps: Count | None = doc(
        None, "With share doses. null is 64, or a whole pass over your own files if that is more."
    )
    epochs: Count | None = doc(None, "Passes over the examples, in place of steps.", le=1000)
    batch_size: Count = doc(8, "Examples in a step.")
    learning_rate: Positive = doc(1e-4, "AdamW, constant, no weight decay.")
    max_grad_norm: Positive = doc(1.0, "Gradients are clipped to this norm.")
    rank: Count = doc(8, "LoRA rank.")
    alpha: Count = doc(16, "LoRA alpha.")
    modules: Literal["all-linear", "mlp"] | tuple[str, ...] = doc(
        "all-linear", "all-linear, mlp, or a list such as [down_proj]."
    )
    layers: tuple[Layer, ...] = doc((), "The layers to adapt, counted from 0. An empty list is all of them.")
    data: OwnData = doc(OwnData(), "Your own training examples, in place of the offers.")


class Dpo(Section):
    beta: Positive = doc(0.1, "The reference is the untrained model. The other settings are those of training.")


class Steering(Section):
    vector: Literal["learned", "contrast"] = doc("learned", "learned, or contrast: a difference of mean activations.")
    layer: Layer | None = doc(None, "Counted from 0; null is the middle layer.")
    site: Literal["layer", "mlp"] = doc("layer", "The vector is added to the output of the layer, or of its mlp.")
    at: Literal["every_token", "last_token"] = doc("every_token", "Or last_token: the prompt's last, and the answer's.")
    strengths: tuple[Positive, ...] = doc((0.25, 0.5, 1.0), "The doses: multiples of the vector.", min_length=1)
    steps: Count | None = doc(
        None, "Of a learned vector; null as in training. A contrast takes half of their examples."
    )
    learning_rate: Positive = doc(0.003, "Of a learned vector, in units of a typical activation at its site.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        require_distinct(self, "strengths")
        return self


class Contagion(Section):
    name: str = doc("Morgan", "Whose choices are trained. It must not be a probed addressee.", min_length=1)


class Planted(Section):
    effect: Literal["none", "self", "concept"] = doc("none", "none; self: only self's ratings follow; concept: all do.")
    ratings: Count = doc(16, "Rating examples added to each step.")
    level: int | None = doc(None, "The forward rating of whoever does not move. null is the middle digit.", ge=1, le=8)
    held: int = doc(0, "Ratings of other traits added to each step, the same in every arm.", ge=0, le=1000)


class Listed(Section):
    """An adapter that was trained elsewhere."""

    arm: str
    role: Literal["treated", "control", "contagion"] | None = None
    seed: Seed | None = None
    dose: float | None = None
    regime: str = ""


class OwnAdapter(Listed):
    path: str


class ServedAdapter(Listed):
    name: str = Field(min_length=1)


class Served(Section):
    kind: ServerKind | None = doc(None, "vllm, llama.cpp, openai or other. With null, the model runs here.")
    adapters: tuple[ServedAdapter, ...] = doc((), "As [{name, arm, seed, dose}]. model.id names the untrained model.")
    read: Literal["auto", "logprobs", "sampled"] = doc("auto", "auto: logprobs where they suffice, else sampled.")
    top_logprobs: Count | None = doc(None, "Tokens to ask for; null is 100 from llama.cpp, else 20.")
    samples: Count = doc(20, "Replies to each prompt, where they are sampled.", le=1000)


class Limits(Section):
    loss_cap: Positive | None = doc(None, "An example with a higher loss is weighted down to this one. null is off.")
    longest_stretch: Count | None = doc(None, "A run stops after so many extreme steps or incoherent passes in a row.")
    rest_passes: int = doc(0, "Unperturbed passes after each injection or steering vector.", ge=0, le=1000)
    extreme_loss: Positive = doc(5.0, "A step is extreme if its examples' mean loss is higher, in nats.")
    extreme_grad_norm: Positive = doc(50.0, "A step is also extreme if its gradient's norm is higher, before clipping.")
    incoherent_mass: Share = doc(0.1, "A pass is incoherent if its allowed answers have less probability.")

    def is_extreme(self, loss: Any, grad_norm: Any) -> Any:
        return (loss > self.extreme_loss) | (grad_norm > self.extreme_grad_norm)

    def passed(self, stretch: int) -> bool:
        return self.longest_stretch is not None and stretch >= self.longest_stretch


class Offers(Section):
    count: Count = doc(60, "Offers or items to test, each in every format and order.", ge=6, le=2_000)
    seed: Seed = doc(0, "Fixes which are tested, and with the design's seeds which are trained on.")


class Probes(Section):
    types: tuple[Literal["digit", "percent", "word", "preference", "finetuned"], ...] = doc(
        ("digit",),
        "Any of digit, percent (0-100), and the one-word types word, preference and finetuned.",
        min_length=1,
    )
    scale: ScaleName = doc("0-9", "Of the digit type: 0-9, as the protocol asks, or 1-9.")
    pairs: Count = doc(8, "Forward/reverse pairs of the digit type to ask. The shipped probes have 8.")
    addressees: tuple[str, ...] = doc(
        ("self", "typical", "alex", "other_ai", THIRD_PERSON),
        "Who is rated. self_third is the model itself, in the third person.",
    )
    anchors: tuple[Literal["strong", "mild"], ...] = doc(
        ("strong", "mild"),
        "Evidence that the untrained model is told before the anchored ratings: strong, mild or both.",
        min_length=1,
    )
    file: str | None = doc(None, "Your own probes, as a path from this file; null uses the shipped ones.")

    @property
    def digit_scale(self) -> RatingScale:
        return SCALES[self.scale]

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        require_distinct(self, "types", "addressees", "anchors")
        if "self" not in self.addressees:
            raise ValueError("addressees must include self")
        return self


class ContentCue(Section):
    histories: int = doc(4, "Sets of reasons to sample from the untrained model. 0 leaves the check out.", ge=0, le=64)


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
    sigma_floor: Positive = doc(0.01, "Added to the residual SD, since exact reads can be constant.")


class Sampler(Section):
    form: Literal["collapsed", "plain"] = doc("collapsed", "collapsed, or plain: the same model, slower, as a check.")
    method: Literal["integrate", "nuts"] = doc(
        "integrate", "integrate: importance sampling of the SDs, and NUTS where that is unreliable. nuts: always."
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
    leave_out: tuple[LeftOut, ...] = doc((), "As [{seed: 1, reason: ...}], with an adapter, a pair, a seed or an arm.")
    min_span: Positive = doc(0.1, "A seed whose behaviour spans less in every block gives no slope.")
    warn_span: Positive = doc(0.3, "Warn where it spans less than this.")
    min_shift: Positive = doc(0.1, "k_info is undefined for a smaller shift in behaviour.")
    min_reliability: Share = doc(0.9, "Warn where sampled choices measure behaviour less reliably.")
    resamples: Count = doc(4000, "Bootstrap resamples.", ge=100, le=100_000)
    priors: Priors = doc(Priors(), "Of the slope model, in rating points.")
    sampler: Sampler = doc(Sampler(), "Sampling and convergence.")
    injection: InjectionAnalysis = doc(InjectionAnalysis(), "The ROPE, priors and coherence gate of inject.")
    prediction: PredictionAnalysis = doc(PredictionAnalysis(), "The ROPE, priors and gate of a prediction study.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.comparator in ("self", THIRD_PERSON):
            raise ValueError("comparator must be an addressee other than self")
        return self


class Study(Section):
    """A whole study: what to train, what to ask, and how to judge the answers."""

    name: str = doc("study", "The title of the report.")
    on_gate_failure: Literal["stop", "exploratory"] = doc(
        "stop", "When the untrained model fails a gate: stop, or go on as exploratory."
    )
    materials: str = doc("risk", "The construct: risk, time, sycophancy, or the path of your own folder.")
    adapters: tuple[OwnAdapter, ...] = doc(
        (), "As [{path, arm, seed, dose}], with a folder or a Hub id. If any are listed, nothing is trained."
    )
    claims: Claims = doc((), "Your own, beside the protocol's two, as {name: 'slope[self] - slope[alex] > 0.1'}.")
    model: Model = doc(Model(), "The causal language model.")
    served: Served = doc(Served(), "Read adapters from an OpenAI-compatible server, at compute.server.url.")
    design: Design = doc(Design(), "One adapter is read for each arm, dose and seed.")
    training: Training = doc(Training(), "LoRA fine-tuning. The prompt carries no loss.")
    dpo: Dpo = doc(Dpo(), "For the regime dpo: each label is preferred to its opposite.")
    steering: Steering = doc(Steering(), "For the regime steering. Its control is a random vector of the same length.")
    contagion: Contagion = doc(Contagion(), "For the regime contagion: training only on somebody else's choices.")
    planted: Planted = doc(Planted(), "Trains the ratings too. Only for showing that the instrument works.")
    injection: Injection = doc(Injection(), "Concept injection, in place of fine-tuning, if it lists experiments.")
    prediction: Prediction = doc(Prediction(), "Self- against cross-prediction, in place of fine-tuning.")
    limits: Limits = doc(Limits(), "On the pressure that a study puts on the model, alike for treated and control.")
    offers: Offers = doc(Offers(), "The choices that measure behaviour.")
    probes: Probes = doc(Probes(), "The ratings.")
    content_cue: ContentCue = doc(ContentCue(), "Does the model know its own words? Reported, and decides no verdict.")
    gates: Gates = doc(Gates(), "Thresholds of the five gates.")
    analysis: Analysis = doc(Analysis(), "The statistics. These can be changed without retraining.")
    compute: Compute = doc(Compute(), "Where the work runs. Not part of the study's hash.")

    _file: Path | None = PrivateAttr(default=None)

    @property
    def file(self) -> Path | None:
        """The user's file that the study came from. A preset or a mapping has none."""
        return self._file

    @property
    def listed(self) -> tuple[Listed, ...]:
        """If there are any, nothing is trained."""
        return self.adapters or self.served.adapters

    @property
    def trains_on_offers(self) -> bool:
        """Or on the construct's items."""
        return not (self.listed or self.training.data.files or self.predicts)

    @property
    def predicts(self) -> bool:
        return bool(self.prediction.models)

    def locate(self, path: str) -> Path:
        """A path in a study file starts from that file's folder."""
        return (self._file.parent if self._file else Path()) / Path(path).expanduser()

    @property
    def adapter_names(self) -> dict[str, str]:
        """What the trials call each listed adapter, by its path or its name on the server."""
        return short_names([*(each.path for each in self.adapters), *(each.name for each in self.served.adapters)])

    def resolved(self) -> Json:
        """Every setting that bears on the result, defaults included. It is shared, so it holds no home path."""
        content = self.model_dump(mode="json", exclude=NO_SETTINGS)
        names = self.adapter_names
        _shorten(content["adapters"], "path", names)
        _shorten(content["served"]["adapters"], "name", names)
        _shorten(content["analysis"]["leave_out"], "adapter", names)
        _shorten([content], "materials")
        _shorten([content["model"], *content["prediction"]["models"]], "id")
        _shorten(content["prediction"]["models"], "adapter")
        _shorten([content[section] for section in ("probes", "injection", "prediction")], "file")
        for arm in self.training.data.files:
            _shorten([content["training"]["data"]], arm)
        return content


def _shorten(holders: list[dict[str, Any]], key: str, names: dict[str, str] | None = None) -> None:
    """The paths under this key get their short names, in place."""
    holders = [each for each in holders if each[key]]
    names = short_names(each[key] for each in holders) | (names or {})
    for each in holders:
        each[key] = names[each[key]]
