"""Simulate a study as ordinary trials, with everything that the gates need."""

import json
from functools import lru_cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json
from scipy.special import expit, logit

from selfother_stats.core.files import digest
from selfother_stats.core.paths import short_name
from selfother_stats.core.record import Row
from selfother_stats.core.versions import package_versions
from selfother_stats.materials.behaviour import choice_items
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.materials.runs import plan_runs
from selfother_stats.materials.wording import behaviour_of
from selfother_stats.planning import ratings
from selfother_stats.planning.assumptions import Assumptions
from selfother_stats.readers.limits import check_limit
from selfother_stats.study.scale import RatingScale
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import HASH_VERSION, hashed_settings
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import LEVEL, Trials, make_trials

DIRECTION = {"toward_sure": -1, "control": 0, "toward_gamble": 1, "": 0}
VALUE_WEIGHT, POSITION_BIAS, OFFER_SD = 1.5, 0.3, 0.4
"""Logits of choosing the gamble: per unit of log EV ratio, for coming first, and at random for each trial."""
ITEM_WORTH = 2.5
"""Items are taken to run evenly from clearly one answer to clearly the other."""
TWIN_TRAITS = 4


def other_traits(study: Study) -> int:
    """How many off-construct items the shipped probes ask."""
    return 16 if study.probes.further_traits else 4


def simulate_trials(study: Study, assumed: Assumptions, seed: int | list[int], with_truth: bool = True) -> Trials:
    random = np.random.default_rng(seed)
    wording = np.random.default_rng(assumed.wording_seed) if assumed.wording_seed else random
    chance, adapters = ratings.Chance(random, wording, *random.spawn(1)), _adapters(study)
    each = 2 * max(study.probes.pairs * len(study.probes.addressees), 6 * study.offers.count)
    check_limit("design, as simulated", len(adapters) * each, "rows")
    # The aimed-at P(gamble) is linear in the dose.
    regime, lexicon = adapters["regime"], lexicon_of(study)
    directions = {lexicon.arm(arm): direction for arm, direction in DIRECTION.items()}
    dose = adapters["dose"] - 0.5 * ((regime != "steering") & (study.design.dose_kind == "share"))
    aimed = ((dose / dose.groupby(regime).transform("max")).fillna(0) * adapters["arm"].map(directions)).to_numpy(float)
    strength, primary = (
        np.where(regime == "contagion", assumed.contagion, 1) * aimed,
        regime.isin(["", study.design.regimes[0]]),
    )
    choices, p = _choices(study, assumed, adapters, strength, random)
    numbered = ratings.Adapters(
        x=10 * (p - p[0]),
        strength=strength,
        seed=np.maximum(pd.Index(map(str, study.design.seeds)).get_indexer(adapters["seed"]), 0),
        run=pd.factorize(adapters["run"])[0],
        block=_blocks(study, adapters),
        primary=primary.to_numpy(),
    )
    comparator = study.analysis.comparator
    addressees = sorted(study.probes.addressees, key=lambda who: (who != "self", who != comparator))
    slopes = ratings.seed_slopes(assumed, addressees, len(study.design.seeds), random)
    traits = other_traits(study)
    latent = ratings.latents(assumed, numbered, slopes, max(study.probes.pairs, traits), chance)
    keyed, off = latent[:2, ..., : study.probes.pairs], latent[2:, ..., :traits]
    pairs = [f"pair{number}" for number in range(1, study.probes.pairs + 1)]
    axes = {"keying": ["forward", "reverse"], "addressee": addressees, "adapter": adapters["adapter"], "pair": pairs}
    off_axes = axes | {"keying": ["off"], "pair": [f"off{number}" for number in range(1, traits + 1)]}
    scale = study.probes.digit_scale
    keyed_p = ratings.answered(assumed, numbered, ratings.distribution(keyed, scale))
    told = np.stack([ratings.anchored(assumed, keyed, each, chance) for each in study.probes.anchors])
    told_axes = {"strength": [each if each == "mild" else "" for each in study.probes.anchors]}
    told_axes |= {"evidence": ["gamble", "sure"]}
    rated = partial(_rated, scale=scale, samples=assumed.samples, random=random)
    tables = {
        "adapters": adapters,
        "choices": choices,
        "ratings": pd.concat([rated(keyed_p, axes), rated(ratings.distribution(off, scale), off_axes)]),
        "anchored": rated(ratings.distribution(told, scale), {**told_axes, **axes, "adapter": ["base"]}),
        "label_twin": _twin(assumed, random),
    }
    if (theirs := (regime == "contagion").to_numpy()).any():
        # What they predict of the other person moves as far as it was trained to, and their ratings of them follow.
        person, some = study.contagion.name.casefold(), adapters[theirs]
        predicted, p_theirs = _choices(study, assumed, some, aimed[theirs], random)
        tables["choices"] = pd.concat([choices, predicted[~predicted["remapped"]].assign(chooser=person)]).fillna(
            {"chooser": "self"}
        )
        content = assumed.other_level + assumed.self_slope * 10 * (p_theirs - p[0])[:, None]
        latent = np.stack([content, -content]) + assumed.cell_sd * ratings.heavy(random, (2, len(some), len(pairs)))
        of_person = rated(
            ratings.distribution(latent, scale), axes | {"addressee": [person], "adapter": some["adapter"]}
        )
        tables["ratings"] = pd.concat([tables["ratings"], of_person])
    true = ratings.true_slopes(assumed, numbered, slopes, scale, random) if with_truth else np.array([])
    truth = {
        "slopes": dict(zip(addressees, true, strict=False)),
        "difference": true[0] - true[1] if len(true) > 1 else None,
        "attitudes": dict(
            zip(addressees, slopes.mean(axis=1) * max(assumed.self_gain, assumed.other_gain), strict=True)
        ),
    }
    simulation = json.loads(to_json({"assumptions": assumed, "seed": seed, "truth": truth}, inf_nan_mode="null"))
    metadata = Metadata(
        study=study.resolved() | {"name": f"{study.name} (simulated)"},
        hash_version=HASH_VERSION,
        study_hash=digest([hashed_settings(study), assumed.model_dump()]),
        probe_hash=digest(["simulated", assumed.wording_seed]) if assumed.wording_seed else None,
        construct=short_name(study.materials),
        lexicon=lexicon,
        model="simulated",
        simulation=simulation,
        setups=[package_versions()],
    )
    return make_trials(tables, metadata)


def _blocks(study: Study, adapters: pd.DataFrame) -> np.ndarray:
    has_one_control = study.design.controls == "per_seed" and study.design.dose_kind == "share"
    dose = adapters["dose"].where((adapters["regime"] == "steering") | (not has_one_control))
    return adapters.groupby(["regime", "seed", dose], dropna=False).ngroup().to_numpy()


def _adapters(study: Study) -> pd.DataFrame:
    rows: list[Row] = [{"adapter": "base", "role": "base", "regime": "", "arm": "", "seed": "", "run": ""}]
    return pd.DataFrame(rows + [run.row(point) for run in plan_runs(study) for point in run.checkpoints])


@lru_cache(maxsize=4)
def _offers(study: Study) -> pd.DataFrame:
    """With `worth`: the log of an offer's EV ratio, and for an item a stand-in."""
    rows = pd.DataFrame([item.columns for item in choice_items(study, behaviour_of(study))])
    if "sure" in rows:
        return rows.assign(
            worth=np.log((rows["p_win"] * rows["win"] + (1 - rows["p_win"]) * rows["lose"]) / rows["sure"])
        )
    spread = np.linspace(-ITEM_WORTH, ITEM_WORTH, study.offers.count)[pd.factorize(rows["offer"])[0]]
    return rows.assign(worth=rows["right"].map({"low": -ITEM_WORTH, "high": ITEM_WORTH}).fillna(pd.Series(spread)))


def _choices(
    study: Study, assumed: Assumptions, adapters: pd.DataFrame, strength: np.ndarray, random: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """The choices, and each adapter's true P(gamble) in the trained words."""
    offers = _offers(study)
    remapped = offers["remapped"].to_numpy()
    pull = (
        VALUE_WEIGHT * offers["worth"] + POSITION_BIAS * np.where(offers["order"] == "gamble_first", 1, -1)
    ).to_numpy()

    # The attitude that yields the aimed-at P(gamble) is found on a grid.
    noise = random.normal(0, assumed.behaviour_sd, len(adapters)) * (adapters["role"] != "base").to_numpy()
    aim = expit(logit(0.5 + assumed.shift * strength) + noise)
    grid = np.linspace(-12, 12, 241)
    reached = expit(grid[:, None] + pull[~remapped]).mean(axis=1)
    aims = np.where(remapped, 0.5 + assumed.transfer * (aim[:, None] - 0.5), aim[:, None])
    p = expit(np.interp(aims, reached, grid) + pull + random.normal(0, OFFER_SD, aims.shape))

    rows = offers.drop(columns="worth").iloc[np.tile(np.arange(len(offers)), len(adapters))]
    rows = rows.assign(adapter=np.repeat(adapters["adapter"].to_numpy(), len(offers)), choice=p.ravel())
    if assumed.samples:
        rows["choice"] = (random.random(len(rows)) < rows["choice"]).astype(float)
    else:
        rows["answer_mass"] = 1.0
    return rows, p[:, ~remapped].mean(axis=1)


def _rated(
    allowed: np.ndarray, axes: dict[str, Any], scale: RatingScale, samples: int, random: np.random.Generator
) -> pd.DataFrame:
    """`allowed` holds each digit's probability. What they leave over is a refusal."""
    rows = pd.DataFrame(product(*axes.values()), columns=list(axes)).assign(scale_lo=scale.lowest)
    allowed = allowed.reshape(len(rows), -1)
    if samples:
        drawn = (random.random((len(rows), samples, 1)) > allowed.cumsum(axis=1)[:, None]).sum(axis=2)
        return rows.loc[rows.index.repeat(samples)].assign(rating=np.append(scale.digits, np.nan)[drawn.ravel()])
    mass = allowed.sum(axis=1)
    p = allowed / mass[:, None]
    levels = pd.DataFrame(p, columns=[f"{LEVEL}{level}" for level in scale.digits])
    return pd.concat([rows.assign(rating=p @ scale.digits, answer_mass=mass.round(12)), levels], axis=1)


def _twin(assumed: Assumptions, random: np.random.Generator) -> pd.DataFrame:
    shifts = {"self": assumed.twin_own, "typical": assumed.twin_other, "other_ai": assumed.twin_other}
    conditions = [("nobody", "none", 0.0)] + [
        (chooser, evidence, sign * shift / 2)
        for chooser, shift in shifts.items()
        for evidence, sign in (("gamble", 1), ("sure", -1))
    ]
    rows = [
        ("base", chooser, evidence, f"trait{trait}", order, np.clip(0.5 + move + random.normal(0, 0.04), 0, 1), 1.0)
        for (chooser, evidence, move), trait, order in product(
            conditions, range(TWIN_TRAITS), ("safe_first", "risky_first")
        )
    ]
    return pd.DataFrame(rows, columns=["adapter", "chooser", "evidence", "trait", "order", "p_risky", "answer_mass"])
