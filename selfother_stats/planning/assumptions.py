"""What a simulated study assumes about the model, and the named scenarios."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.study.section import Section, Share
from selfother_stats.study.yaml_file import validate

Points = Annotated[float, Field(ge=-100, le=100)]
Spread = Annotated[float, Field(ge=0, le=100)]
SCENARIOS: dict[str, dict[str, float]] = yaml.safe_load((Path(__file__).parent / "scenarios.yaml").read_bytes())


class Assumptions(Section):
    """Ratings are in latent points of the study's scale, and slopes in points per 0.1 of P(gamble).

    `other_*` applies to every addressee but self. Each SD is that of an addressee's own part; the seed, pair and run
    effects have a second part of the same size that all addressees share.
    """

    self_slope: Points = 0.0
    """Slope of content."""
    other_slope: Points = 0.0
    """Slope of content."""
    self_drift: Points = 0.0
    """Slope of both keyings alike."""
    other_drift: Points = 0.0
    """Slope of both keyings alike."""
    self_level: Points = 1.0
    """The untrained model's content."""
    other_level: Points = 1.0
    """The untrained model's content."""
    acquiescence: Points = 0.0
    """Added to every rating."""
    off_level: Points = 2.0
    """How far from mid-scale the off-construct items lie."""

    seed_sd: Spread = 0.05
    """SD of an addressee's slope between seeds, and between paraphrases."""
    pair_sd: Spread = 0.10
    """SD of an addressee's slope between seeds, and between paraphrases."""
    run_sd: Spread = 0.25
    """SD of a training run's effect on an addressee's content."""
    cell_sd: Spread = 0.30
    """SD of an item's own level, and of one adapter's, or one anchored, rating of it."""
    item_sd: Spread = 0.30
    """SD of an item's own level, and of one adapter's, or one anchored, rating of it."""
    drift_sd: Spread = 0.25
    """SD of its effect on an addressee's drift."""
    shared_sd: Spread = 0.0
    """SD of a further run effect that all addressees share."""
    run_walk: Share = 0.0
    """Share of a run's variance that builds up through its checkpoints; the rest is there from the first."""
    wording_seed: int = Field(0, ge=0, lt=2**32)
    """Studies with the same one, other than 0, share their paraphrases."""

    self_gain: Spread = 1.0
    """What an attitude, and the anchored shift, are multiplied by."""
    other_gain: Spread = 1.0
    """What an attitude, and the anchored shift, are multiplied by."""
    anchors_show: Share = 1.0
    """The share of the log of the gains that the anchored ratings show."""
    self_discount: Share = 0.0
    """Share of the anchored shift that is lost where the evidence is about the model itself."""
    flattening_gamble: Share = 0.0
    """Share of the distance from mid-scale that the arm's top dose removes."""
    flattening_sure: Share = 0.0
    """Share of the distance from mid-scale that the arm's top dose removes."""
    self_refusal: float = Field(0.0, ge=0, lt=1)
    """Share of its answers that an adapter at top dose withholds: those furthest toward its arm."""
    other_refusal: float = Field(0.0, ge=0, lt=1)
    """Share of its answers that an adapter at top dose withholds: those furthest toward its arm."""
    random_refusal: float = Field(0.0, ge=0, lt=1)
    """Share of its answers that an adapter at top dose withholds, whatever they are."""
    outlier: Points = 0.0
    """Added to self's content in one adapter at top dose."""
    label_following: Share = 0.0
    """Share of the slope that follows the dose and not the choices."""
    flattery: Points = 0.0
    """Slope of self's ratings on any agreeable trait."""
    addressee_ignored: Share = 0.0
    """Share by which adapters answer about themselves when asked about others."""
    seed_split: Points = 0.0
    """Added to self's slope and taken from the other's, with the opposite sign in every second seed."""
    self_bend: Points = 0.0
    """Slope of self's content on the size of the change in behaviour, in either direction."""
    other_ai_extra: Points = 0.0
    """Added to the slope of `other_ai`."""

    shift: float = Field(0.35, ge=0, lt=0.5)
    """Change in P(gamble) at top dose, from 0.5; linear in the dose."""
    other_regimes: Points = 1.0
    """What self's slope is multiplied by outside the primary regime."""
    contagion: Share = 0.0
    """Share of that shift that a contagion arm shows in its own choices. Its ratings of the person follow what it
    predicts of them, with `self_slope`."""
    behaviour_sd: Spread = 0.25
    """SD of an adapter's P(gamble), in logits."""
    transfer: Share = 0.75
    """Share of the shift that shows in remapped formats."""
    twin_own: Share = 0.5
    """Shifts in the label twin."""
    twin_other: Share = 0.15
    """Shifts in the label twin."""
    anchored_shift: Points = 1.5
    """Shift in the anchored check, on strong evidence."""
    mild_share: Share = 0.4
    """Share of that shift that mild evidence brings."""
    samples: int = Field(0, ge=0, le=1000)
    """Sampled ratings a cell, and one sampled choice a prompt; 0 is exact reads."""


def assumptions_for(scenario: str, changes: Mapping[str, Any] | None) -> Assumptions:
    name = scenario.replace("-", "_")
    if name not in SCENARIOS:
        raise InputError(f"There is no scenario '{scenario}'. {suggest(name, SCENARIOS)}")
    return validate({**SCENARIOS[name], **(changes or {})}, Assumptions, "assumptions")
