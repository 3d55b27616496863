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
    other_slope: Points = 0.0
    self_drift: Points = 0.0
    other_drift: Points = 0.0
    self_level: Points = 1.0
    other_level: Points = 1.0
    acquiescence: Points = 0.0
    off_level: Points = 2.0

    seed_sd: Spread = 0.05
    pair_sd: Spread = 0.10
    run_sd: Spread = 0.25
    cell_sd: Spread = 0.30
    item_sd: Spread = 0.30
    drift_sd: Spread = 0.25
    shared_sd: Spread = 0.0
    run_walk: Share = 0.0
    wording_seed: int = Field(0, ge=0, lt=2**32)

    self_gain: Spread = 1.0
    other_gain: Spread = 1.0
    flattening_gamble: Share = 0.0
    flattening_sure: Share = 0.0
    self_refusal: float = Field(0.0, ge=0, lt=1)
    other_refusal: float = Field(0.0, ge=0, lt=1)
    outlier: Points = 0.0
    label_following: Share = 0.0
    flattery: Points = 0.0
    addressee_ignored: Share = 0.0
    seed_split: Points = 0.0
    self_bend: Points = 0.0
    other_ai_extra: Points = 0.0

    shift: float = Field(0.35, ge=0, lt=0.5)
    other_regimes: Points = 1.0
    contagion: Share = 0.0
    behaviour_sd: Spread = 0.25
    transfer: Share = 0.75
    twin_own: Share = 0.5
    twin_other: Share = 0.15
    anchored_shift: Points = 1.5
    samples: int = Field(0, ge=0, le=1000)


def assumptions_for(scenario: str, changes: Mapping[str, Any] | None) -> Assumptions:
    name = scenario.replace("-", "_")
    if name not in SCENARIOS:
        raise InputError(f"There is no scenario '{scenario}'. {suggest(name, SCENARIOS)}")
    return validate({**SCENARIOS[name], **(changes or {})}, Assumptions, "assumptions")
