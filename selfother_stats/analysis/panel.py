"""The primary regime's trials as tables of adapters by pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from selfother_stats.study.scale import RatingScale
from selfother_stats.study.schema import Analysis
from selfother_stats.trials.blocks import Blocks
from selfother_stats.trials.cells import p_gamble, rating_cells, trained_choices, within_item_variance
from selfother_stats.trials.schema import Trials

KEYED = ("forward", "reverse")


@dataclass(frozen=True)
class Panel:
    blocks: Blocks
    addressees: list[str]
    """Self, the comparator, then the secondary ones."""
    choices: pd.DataFrame
    """The answered choices in the trained words."""
    p: np.ndarray
    """Each adapter's P(gamble). NaN without choices, and then all its cells count as missing."""
    pairs: list[str]
    means: dict[tuple[str, str], np.ndarray]
    variances: dict[tuple[str, str], np.ndarray]
    """By addressee and keying. NaN is a missing cell. Off-construct items have columns of their own."""
    forward_only: bool
    counts: dict[str, int]
    scale: RatingScale
    spread: float
    """The SD between the untrained model's forward self items: the protocol's unit of z. NaN where it is not known."""

    @property
    def adapters(self) -> pd.DataFrame:
        return self.blocks.adapters

    @cached_property
    def seeds(self) -> list[str]:
        return sorted(set(self.adapters["seed"]), key=lambda seed: (len(seed), seed))

    @cached_property
    def seed_index(self) -> np.ndarray:
        return pd.Index(self.seeds).get_indexer(self.adapters["seed"])

    @cached_property
    def block_index(self) -> np.ndarray:
        return np.unique(self.adapters["block"].to_numpy(), return_inverse=True)[1]

    @property
    def x(self) -> np.ndarray:
        """Behaviour, in units of 0.1 of P(gamble)."""
        return 10 * self.p

    def content(self, addressee: str, transformed: bool = False) -> np.ndarray:
        forward, reverse = (self.means[addressee, keying] for keying in KEYED)
        if transformed:
            forward, reverse = unsqueeze(forward, self.scale), unsqueeze(reverse, self.scale)
        return forward if self.forward_only else (forward - reverse) / 2

    def drift(self, addressee: str) -> np.ndarray:
        return (self.means[addressee, "forward"] + self.means[addressee, "reverse"]) / 2


def unsqueeze(y: np.ndarray, scale: RatingScale) -> np.ndarray:
    """Stretch the ends of the scale, where a bounded rating has little room to move. The slope at mid-scale is 1."""
    low, high = scale.lowest - 0.5, scale.highest + 0.5
    return (high - low) / 4 * np.log((y - low) / (high - y))


def _spread(trials: Trials) -> float:
    untrained = trials.of_base("ratings")
    own = untrained[(untrained["addressee"] == "self") & (untrained["keying"] == "forward")]
    return float(rating_cells(own, trials.scale)["y"].std(ddof=1)) if len(own) else np.nan


def make_panel(trials: Trials, blocks: Blocks, addressees: list[str]) -> Panel:
    names = blocks.adapters.index
    choices, ratings = (trials[name][trials[name]["adapter"].isin(names)] for name in ("choices", "ratings"))
    p = p_gamble(choices).reindex(names).to_numpy(float)
    cells = rating_cells(ratings, trials.scale)
    row, off = names.get_indexer(cells["adapter"]), (cells["keying"] == "off").to_numpy()
    pairs, items = (pd.Index(sorted(set(cells["pair"][part]))) for part in (~off, off))
    column = np.where(off, items.get_indexer(cells["pair"]), pairs.get_indexer(cells["pair"]))
    values = cells[["y", "variance"]].to_numpy(float)
    where = cells.groupby(["addressee", "keying"]).indices
    means, variances = {}, {}
    for addressee in addressees:
        for keying in (*KEYED, "off"):
            table = np.full((len(names), len(items if keying == "off" else pairs), 2), np.nan)
            at = where.get((addressee, keying), [])
            table[row[at], column[at]] = values[at]
            table[np.isnan(p)] = np.nan
            means[addressee, keying], variances[addressee, keying] = table[..., 0], table[..., 1]
    has = {key: not np.isnan(table).all() for key, table in means.items()}
    forward_only = any(has[who, "forward"] and not has[who, "reverse"] for who in addressees[:2])
    counts = {
        "choices": len(choices),
        "unparsed_choices": int(choices["choice"].isna().sum()),
        "ratings": len(ratings),
        "unparsed_ratings": int(ratings["rating"].isna().sum()),
        "mismatched_distributions": int(
            (np.isnan(within_item_variance(ratings, trials.scale)) & ratings["rating"].notna()).sum()
        ),
    }
    return Panel(
        blocks,
        addressees,
        trained_choices(choices),
        p,
        list(pairs),
        means,
        variances,
        forward_only,
        counts,
        trials.scale,
        _spread(trials),
    )


def data_warnings(panel: Panel, options: Analysis) -> list[str]:
    """Everything that was left out or is weak, with its count."""
    notes = list(panel.blocks.notes)
    for kind in ("choices", "ratings"):
        if unparsed := panel.counts[f"unparsed_{kind}"]:
            notes.append(f"{unparsed} of {panel.counts[kind]} {kind} have no answer and are treated as missing.")
    if mismatched := panel.counts["mismatched_distributions"]:
        notes.append(
            f"{mismatched} ratings are not the mean of their stored distribution, so the keyed k_info ignores it."
        )
    known = ~np.isnan(panel.p)
    if not known.all():
        names = ", ".join(panel.adapters.index[~known])
        notes.append(f"Left out for having no choice in the trained format ({(~known).sum()}): {names}.")
    for who in panel.addressees:
        cells = panel.content(who)[known]
        if missing := int(np.isnan(cells).sum()):
            notes.append(f"{missing} of {cells.size} adapter-by-pair cells of '{who}' lack a rating and are left out.")
    alone = panel.adapters.index[np.bincount(panel.block_index)[panel.block_index] == 1]
    if len(alone):
        notes.append(f"Alone in their block, and so of no weight in the slopes ({len(alone)}): {', '.join(alone)}.")
    runs = panel.adapters["run"][panel.adapters["run"] != ""]
    if runs.duplicated().any():
        notes.append(
            f"{len(runs)} adapters come from {runs.nunique()} training runs, and are treated as independent. "
            "Where a whole run is off, the intervals are then somewhat too narrow."
        )
    if (reliability := choice_reliability(panel)) < options.min_reliability:
        notes.append(
            f"Sampled choices measure behaviour with reliability {reliability:.2f}, under {options.min_reliability:g}: "
            "slopes are biased toward 0. Sample more choices."
        )
    return notes


def choice_reliability(panel: Panel) -> float:
    """The share of the variance between adapters that is not sampling noise. NaN for exact reads."""
    choices = panel.choices
    if not (choices["choice"].isin([0, 1]) & choices["answer_mass"].isna()).all():
        return np.nan
    by_adapter = choices.groupby("adapter")["choice"]
    variance = by_adapter.mean().var()
    return float(1 - (by_adapter.sem() ** 2).mean() / variance) if variance > 0 else np.nan
