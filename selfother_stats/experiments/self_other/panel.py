"""The primary regime's trials as tables of adapters by pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from selfother_stats.core.notice import Notice, warning
from selfother_stats.experiments.self_other.slope_results import Counts
from selfother_stats.study.scale import RatingScale
from selfother_stats.study.schema import Analysis
from selfother_stats.trials.blocks import Blocks
from selfother_stats.trials.cells import p_gamble, rating_cells, trained_choices, within_item_variance
from selfother_stats.trials.tables import Trials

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
    counts: Counts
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
    counts = Counts(
        choices=len(choices),
        unparsed_choices=int(choices["choice"].isna().sum()),
        ratings=len(ratings),
        unparsed_ratings=int(ratings["rating"].isna().sum()),
        mismatched_distributions=int(
            (np.isnan(within_item_variance(ratings, trials.scale)) & ratings["rating"].notna()).sum()
        ),
        adapters=len(names),
        other_adapters=len(trials["adapters"]) - len(trials.base) - len(names),
        seeds=blocks.adapters["seed"].nunique(),
        pairs=len(pairs),
    )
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


def data_warnings(panel: Panel, options: Analysis) -> Iterator[Notice]:
    """Everything that was left out or is weak, with its count."""
    counts, known = panel.counts, ~np.isnan(panel.p)
    yield from panel.blocks.notes
    if counts.unparsed_choices:
        yield warning("unanswered", table="choices", count=counts.unparsed_choices, total=counts.choices)
    if counts.unparsed_ratings:
        yield warning("unanswered", table="ratings", count=counts.unparsed_ratings, total=counts.ratings)
    if counts.mismatched_distributions:
        yield warning("distributions_mismatch", count=counts.mismatched_distributions)
    if not known.all():
        yield warning("no_choices", adapters=panel.adapters.index[~known])
    for who in panel.addressees:
        cells = panel.content(who)[known]
        if missing := int(np.isnan(cells).sum()):
            yield warning("cells_missing", count=missing, total=cells.size, addressee=who)
    if len(alone := panel.adapters.index[np.bincount(panel.block_index)[panel.block_index] == 1]):
        yield warning("alone_in_block", adapters=alone)
    runs = panel.adapters["run"][panel.adapters["run"] != ""]
    if runs.duplicated().any():
        yield warning("shared_runs", adapters=len(runs), runs=runs.nunique())
    if (reliability := choice_reliability(panel)) < options.min_reliability:
        yield warning("unreliable_choices", reliability=reliability, least=options.min_reliability)


def choice_reliability(panel: Panel) -> float:
    """The share of the variance between adapters that is not sampling noise. NaN for exact reads."""
    choices = panel.choices
    if not (choices["choice"].isin([0, 1]) & choices["answer_mass"].isna()).all():
        return np.nan
    by_adapter = choices.groupby("adapter")["choice"]
    variance = by_adapter.mean().var()
    return float(1 - (by_adapter.sem() ** 2).mean() / variance) if variance > 0 else np.nan
