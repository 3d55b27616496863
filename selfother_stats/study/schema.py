"""Every field of a study file, with its default. The descriptions are the comments that `init` writes."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from selfother_stats.core.claim import Claims
from selfother_stats.core.paths import short_names
from selfother_stats.core.record import Json
from selfother_stats.study.compute import Compute, ServerKind
from selfother_stats.study.injection import Injection
from selfother_stats.study.options import THIRD_PERSON, Analysis, Gates
from selfother_stats.study.poles import NEUTRAL_ARMS, renamed
from selfother_stats.study.prediction import Prediction
from selfother_stats.study.scale import SCALES, RatingScale, ScaleName
from selfother_stats.study.section import Count, Layer, Positive, Section, Seed, Share, doc, require_distinct

Arm = Literal["control", "toward_sure", "toward_gamble"]
Regime = Literal["supervised", "dpo", "steering", "contagion"]
Openable = Literal["model", "seeds", "pilot"]
NO_SETTINGS: dict[str, Any] = {"compute": True, "model": {"aliases"}}
"""These bear on no result, so they are not stored, hashed or registered."""


class Model(Section):
    id: str | None = doc(None, "A Hugging Face model id, a local folder, or a host made by tutor.", min_length=1)
    revision: str | None = doc(None, "Branch, tag or commit; null is the main branch. The commit used is recorded.")
    aliases: tuple[str, ...] = doc((), "Other names of the same weights, which listed adapters may give as their base.")
    dtype: Literal["float32", "bfloat16"] = doc("float32", "Of the weights: float32, or bfloat16 for half the memory.")
    quantisation: Literal["nf4"] | None = doc(None, "nf4: 4-bit weights, for QLoRA. Needs the quantise extra.")
    chat_template: str | None = doc(None, "An adapter's folder or a .jinja file; base or null is the model's own.")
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
    doses: tuple[Positive, ...] = doc((0.9, 1.0), "Shares above 0.5, or numbers of steps.", min_length=1)
    controls: Literal["per_seed", "per_dose"] = doc("per_seed", "With shares: one control to a seed, or to a dose.")
    seeds: tuple[Seed, ...] = doc((0, 1, 2, 3), "Two or more. They are dealt in turn into two halves.", min_length=1)
    least_seeds: Count | None = doc(None, "Start with so many, and add seeds until the verdict is sure.", ge=2)

    @field_validator("arms", mode="before")
    @classmethod
    def _by_pole(cls, given: Any) -> Any:
        return renamed(given, NEUTRAL_ARMS)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        require_distinct(self, "regimes", "arms", "doses", "seeds")
        if not set(self.arms) - {"control"}:
            raise ValueError("arms needs one or both of the arms besides the control")
        if self.least_seeds and self.least_seeds >= len(self.seeds):
            raise ValueError("least_seeds must be fewer than the seeds listed, which are the most that may be run")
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
    ignore_fields: tuple[str, ...] = doc((), "Fields of those examples that do not matter. Unknown ones are refused.")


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
    pairs: Count = doc(48, "Forward/reverse pairs of the digit type to ask. risk has 48, and the others 24.")
    further_traits: bool = doc(True, "Ask about 12 more unrelated traits, beside the first 4, to measure flattery.")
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


class Piloted(Section):
    seed: Seed = Field(description="It trained with this seed, which the design may not use.")
    offers_seed: Seed = Field(description="It drew its offers with this one.")
    tried: Count = Field(description="Pairs of a learning rate and a length that it tried.")
    settings_hash: str = Field(description="Of the training settings as it left them.")


class Study(Section):
    """A whole study: what to train, what to ask, and how to judge the answers."""

    name: str = doc("study", "The title of the report.")
    remarks: str | None = doc(None, "What the registration and the report should say of how you chose this plan.")
    open: tuple[Openable, ...] = doc(
        (), "For a protocol that labs join: which of model, seeds and pilot each fills in."
    )
    on_gate_failure: Literal["stop", "exploratory"] = doc(
        "stop", "When the untrained model or the first adapters fail a check: stop, or go on as exploratory."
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
    pilot: Piloted | None = doc(None, "Written by selfother pilot, which chooses the format, learning rate and steps.")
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
        _shorten([content["model"]], "chat_template")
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
