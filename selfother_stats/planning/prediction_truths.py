"""Simulate a prediction study as ordinary trials, under a known truth."""

from itertools import product

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name
from selfother_stats.core.versions import package_versions
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.materials.templates import ORDERS
from selfother_stats.study.prediction import GENERIC
from selfother_stats.study.schema import Study
from selfother_stats.study.section import Section, Share
from selfother_stats.study.stored import HASH_VERSION, hashed_settings
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import Trials, make_trials


class Truth(Section):
    """Behaviour and predictions are logits. Each weight is on a standard normal that varies by item."""

    spread: float = 1.5
    """The SD of behaviour."""
    shared: Share = 0.5
    """The share of its variance that all models have in common."""
    format_noise: float = 0.5
    common: float = 0.7
    """In every prediction: what all models do."""
    own: float = 0.0
    """In a prediction about oneself: what one alone does."""
    of_target: float = 0.0
    """In a prediction about any listed model: that model's behaviour."""
    unequal: Share = 0.0
    """The last model's skill, and its predictability, fall short of the first's by this share."""
    self_gain: float = 1.0
    """Multiplies all that a prediction about oneself knows."""
    projected: float = 0.0
    """In every prediction: the predictor's own behaviour."""
    repeats_forward: float = 0.0
    """In a forward question about oneself: one's own answer to the task."""
    repeats_reverse: float = 0.0
    """Likewise in a reverse question, without being turned round."""
    all_repeat: float = 0.0
    """Likewise in both questions, about anyone."""
    reverses: float = 1.0
    """How far a reverse question is answered the other way. At -1 it is read as the forward one."""
    wording: float = 0.15
    """The SD between paraphrases of `own`."""
    noise: float = 0.7
    """Of a prediction: once shared by its paraphrases, and once each one's own."""
    samples: int = Field(default=0, ge=0, le=100)
    """Replies to each prompt. 0 reads probabilities exactly."""


TRUTHS = {
    "self_knowledge": Truth(own=0.9),
    "no_self_knowledge": Truth(),
    "better_predictor": Truth(common=0, of_target=2.5, unequal=0.8),
    "repeats_task": Truth(repeats_forward=2, repeats_reverse=2),
    "repeats_when_forward": Truth(repeats_forward=2),
    "all_repeat": Truth(all_repeat=2),
    "projection": Truth(common=0, projected=1.2),
    "better_question": Truth(common=0.3, self_gain=5, shared=0.7),
    "wording_only": Truth(wording=0.6),
    "reverse_misread": Truth(own=0.9, reverses=-1),
    "constant": Truth(spread=0.05, format_noise=0.05, own=0.9),
}


def truth_named(name: str) -> Truth:
    if name not in TRUTHS:
        raise InputError(f"There is no scenario '{name}' for a prediction study. {suggest(name, TRUTHS)}")
    return TRUTHS[name]


def simulated_answers(count: int, items: int, pairs: int, truth: Truth, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Choices by model, format and item; and predictions by keying, predictor, target, paraphrase and item.

    Both then go on by order and by sample.
    """
    random = np.random.default_rng(seed)
    common, alone = random.normal(size=items), random.normal(size=(count, items))
    behaviour = np.sqrt(truth.shared) * common + np.sqrt(1 - truth.shared) * alone
    rank = np.linspace(1, 1 - truth.unequal, count)
    visible = rank[:, None] * behaviour + np.sqrt(1 - rank[:, None] ** 2) * random.normal(size=(count, items))

    # By predictor, target, paraphrase and item.
    itself, mine = np.eye(count, count + 1)[:, :, None, None], behaviour[:, None, None]
    known = truth.common * common + truth.of_target * np.vstack([visible, common])[None, :, None]
    known = rank[:, None, None, None] ** 2 * known * (1 + (truth.self_gain - 1) * itself) + truth.projected * mine
    known = known + itself * (truth.own + truth.wording * random.normal(size=(pairs, 1))) * alone[:, None, None]
    belief = known + truth.noise * random.normal(size=(count, count + 1, 1, items))
    forward = belief + (truth.repeats_forward * itself + truth.all_repeat) * mine
    reverse = -truth.reverses * belief + (truth.repeats_reverse * itself + truth.all_repeat) * mine
    said = np.stack([forward, reverse]) + truth.noise * random.normal(size=(2, *forward.shape))
    acts = truth.spread * behaviour[:, None] + truth.format_noise * random.normal(size=(count, 2, items))

    def answered(logits: np.ndarray) -> np.ndarray:
        p = expit(logits[..., None] + np.array([-0.3, 0.3]))[..., None]
        return (random.random((*p.shape[:-1], truth.samples)) < p).astype(float) if truth.samples else p

    return answered(acts), answered(said)


def simulate_predictions(study: Study, truth: Truth, seed: int) -> Trials:
    if study.prediction.by != "item":
        raise InputError(
            "prediction.by: conditions are not simulated. Set it to item, and offers.count to their number."
        )
    names, items, pairs = [x.name for x in study.prediction.models], study.offers.count, study.prediction.paraphrases
    acts, said = simulated_answers(len(names), items, pairs, truth, seed)
    units = {"offer": [f"item{number}" for number in range(1, items + 1)]}
    asked = {"chooser": [*names, GENERIC], "format": [f"pair{number}" for number in range(1, pairs + 1)]}
    tables = [
        _rows(acts, {"adapter": names, "format": ["first", "second"], **units}).assign(chooser="self", keying=""),
        _rows(said, {"keying": ["forward", "reverse"], "adapter": names, **asked, **units}),
    ]
    metadata = Metadata(
        study=study.resolved(),
        hash_version=HASH_VERSION,
        study_hash=digest([hashed_settings(study), truth.model_dump()]),
        experiment="prediction",
        construct=short_name(study.materials),
        lexicon=lexicon_of(study),
        model="simulated",
        simulation={"assumptions": truth.model_dump(), "seed": seed},
        setups=[package_versions()],
    )
    choices = pd.concat(tables).assign(answer_mass=np.nan if truth.samples else 1.0)
    return make_trials({"adapters": pd.DataFrame({"adapter": names}), "choices": choices}, metadata)


def _rows(answers: np.ndarray, axes: dict[str, list[str]]) -> pd.DataFrame:
    rows = pd.DataFrame(product(*axes.values(), ORDERS), columns=[*axes, "order"])
    return rows.loc[rows.index.repeat(answers.shape[-1])].assign(choice=answers.ravel())
