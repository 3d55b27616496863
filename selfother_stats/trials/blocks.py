"""Which adapters enter the slopes, and how they fall into seeds and blocks."""

from dataclasses import dataclass

import pandas as pd

from selfother_stats.core.errors import InputError, suggest
from selfother_stats.core.notice import Notice, note, warning

ALL_SEEDS = "all"


@dataclass(frozen=True)
class Blocks:
    adapters: pd.DataFrame
    """The primary regime's adapters, indexed by name, with `block` added. A dropped `seed` reads "all"."""
    regime: str
    notes: list[Notice]

    @property
    def treated(self) -> pd.DataFrame:
        return self.adapters[self.adapters["role"] == "treated"]

    def controls(self, block: str) -> list[str]:
        adapters = self.adapters
        return list(adapters.index[(adapters["role"] == "control") & (adapters["block"] == block)])


def primary_blocks(adapters: pd.DataFrame, regime: str | None) -> Blocks:
    """The treated and control adapters of the primary regime. The base and contagion, with its controls, stay out."""
    regimes = sorted(set(adapters["regime"][adapters["role"] == "treated"]))
    if regime is None and len(regimes) > 1:
        raise InputError(
            f"The trials hold several regimes ({', '.join(regimes)}). "
            "Name the primary one as analysis.regime in a study file, and pass that with --study."
        )
    if regime is not None and regimes and regime not in regimes:
        raise InputError(f"analysis.regime: no treated adapter has the regime '{regime}'. {suggest(regime, regimes)}")
    regime = next(iter(regimes), "") if regime is None else regime
    inside = adapters["role"].isin(["treated", "control"]) & (adapters["regime"] == regime)
    primary = adapters[inside].set_index("adapter").sort_index()
    primary["arm"] = primary["arm"].where(primary["arm"] != "", primary["role"])

    notes = []
    if outside := int((~inside & (adapters["role"] != "base")).sum()):
        notes.append(warning("outside_slopes", count=outside))
    seed = "seed " + primary["seed"]
    if problem := _not_crossed(primary, seed, primary["seed"] == ""):
        notes.append(warning("seeds_dropped", problem=problem))
        primary["seed"], seed = ALL_SEEDS, pd.Series("all seeds", index=primary.index)
    block = seed + ", dose " + primary["dose"].map("{:.12g}".format).astype(str)
    if _has_one_control_a_seed(primary):
        block = seed
    elif problem := _not_crossed(primary, block, primary["dose"].isna()):
        notes.append(warning("doses_dropped", problem=problem))
        block = seed
    return Blocks(primary.assign(block=block), regime, notes)


def _has_one_control_a_seed(primary: pd.DataFrame) -> bool:
    """Controls at the top dose alone are the controls of every dose."""
    doses = primary["dose"]
    return doses.nunique() > 1 and set(doses[primary["role"] == "control"]) == {doses.max()}


def _not_crossed(primary: pd.DataFrame, level: pd.Series, absent: pd.Series) -> Notice | None:
    """A factor crosses the arms when most adapters, and some of every arm, share their level with another arm."""
    if primary.empty:
        return None
    if absent.any():
        return note("not_given", everywhere=absent.all(), count=absent.sum())
    named_arms = (primary["arm"] != primary["role"]).any() and primary["arm"].nunique() > 1
    unit = primary["arm"] if named_arms else primary.index.to_series()
    shared = unit.groupby(level).transform("nunique") > 1
    crossed = shared.mean() > 0.5 and shared.groupby(primary["arm"]).any().all()
    roles = primary["role"]
    if roles.nunique() > 1:  # even where the arms have no names, controls must meet treated adapters
        crossed = crossed and roles.groupby(level).nunique().max() > 1
    return None if crossed else note("not_crossed")
