"""The primary regime's trials as tables of adapters by pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from selfother_stats.core.estimate import mean_of
from selfother_stats.core.grammar import Parts
from selfother_stats.core.notice import Notice, headline, warning
from selfother_stats.core.quantities import WHOLE
from selfother_stats.experiments.self_other.slope_results import Counts
from selfother_stats.study.options import Analysis
from selfother_stats.study.scale import RatingScale
from selfother_stats.study.schema import Design
from selfother_stats.trials.blocks import Blocks
from selfother_stats.trials.cells import (
    CELL,
    LEAST_MASS,
    faint,
    measured_adapters,
    p_gamble,
    pair_names,
    rated_adapters,
    rating_cells,
    trained_choices,
    within_item_variance,
)
from selfother_stats.trials.tables import Trials

KEYED = ("forward", "reverse")
OPPOSITE = {"forward": "reverse", "reverse": "forward"}
LEAST_RELIABILITY = 0.25
"""Slopes are never multiplied by more than its inverse."""
Tables = dict[tuple[str, str], np.ndarray]
"""By addressee and keying. NaN is a missing cell. Off-construct items have columns of their own."""


@dataclass(frozen=True)
class Panel:
    trials: Trials
    blocks: Blocks
    addressees: list[str]
    """Self, the comparator, then the secondary ones."""
    choices: pd.DataFrame
    """The answered choices in the trained words."""
    p: np.ndarray
    """Each adapter's P(gamble). NaN without choices, and then all its cells count as missing."""
    pairs: list[str]
    off_items: list[str]
    means: Tables
    variances: Tables
    forward_only: bool
    turned: list[str]
    """The addressees whose reverse items are mirrored, to stand as forward ones."""
    counts: Counts
    scale: RatingScale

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
    def design(self) -> Design | None:
        """As it was planned, where the trials say."""
        about = self.trials.metadata
        return about.planned(["design"]).design if "design" in (about.study or {}) else None

    def parts(self, kind: Parts) -> dict[str, list[int]]:
        """Each part's places among the seeds. Halves are dealt in the design's order, so no later step changes them."""
        if kind == "seeds":
            return {f"seed {seed}": [at] for at, seed in enumerate(self.seeds)}
        if not kind:
            return {WHOLE: list(range(len(self.seeds)))}
        planned = [str(seed) for seed in self.design.seeds] if self.design else []
        order = planned if set(self.seeds) <= set(planned) else self.seeds
        halves = [[seed for seed in order[first::2] if seed in self.seeds] for first in (0, 1)]
        return {
            f"{'seeds' if half[1:] else 'seed'} {', '.join(half)}": list(map(self.seeds.index, half))
            for half in halves
            if half
        }

    @cached_property
    def block_index(self) -> np.ndarray:
        return np.unique(self.adapters["block"].to_numpy(), return_inverse=True)[1]

    @property
    def x(self) -> np.ndarray:
        """Behaviour, in units of 0.1 of P(gamble)."""
        return 10 * self.p

    @cached_property
    def reliability(self) -> float:
        """The share of the variance in behaviour within blocks that is not sampling noise. NaN for exact reads."""
        choices, known = self.choices, ~np.isnan(self.p)
        sampled = (choices["choice"].isin([0, 1]) & choices["answer_mass"].isna()) | (choices["reply"] != "")
        if not known.any() or not sampled.all():
            return np.nan
        p = pd.Series(self.p[known]).groupby(self.block_index[known])
        if not (squares := float((p.var() * (p.size() - 1)).sum())) > 0:
            return np.nan
        # What an offer does to every adapter's choice is no noise in their differences.
        by_prompt = choices.groupby(["offer", "order", "gamble_word"])["choice"]
        repeats, own = by_prompt.transform("size"), choices["choice"]
        own = ((own - by_prompt.transform("mean")) * np.sqrt(repeats / (repeats - 1).clip(lower=1))).where(
            repeats > 1, own
        )
        noise = (own.groupby(choices["adapter"]).sem() ** 2).mean()
        return float(1 - max(known.sum() - p.ngroups - 2, 1) * noise / squares)

    @property
    def shrinkage(self) -> float:
        """Sampled behaviour is spread wider than the truth, which biases slopes toward 0. This factor undoes that."""
        return 1.0 if np.isnan(self.reliability) else max(self.reliability, LEAST_RELIABILITY)

    @cached_property
    def run_correlation(self) -> np.ndarray | None:
        """A run's own effect is a random walk through its doses. None where every adapter is a run of its own."""
        adapters = self.adapters
        named = adapters["run"].where(adapters["run"] != "", "adapter " + adapters.index.to_series())
        run = adapters.groupby([named, "arm", "seed"]).ngroup().to_numpy()
        if len(set(run)) == len(run):
            return None
        dose = adapters["dose"].where(adapters["dose"] > 0)
        along = (dose / dose.groupby(run).transform("max")).fillna(1).to_numpy()
        return np.equal.outer(run, run) * np.minimum.outer(along, along)

    @property
    def is_corrected(self) -> bool:
        return self.run_correlation is not None or self.shrinkage < 1

    @cached_property
    def untrained(self) -> Tables:
        """The base's mean ratings, as one row."""
        cells = rating_cells(self.trials.of_base("ratings"), self.scale)
        tables = self._laid_out(_turned(cells, self.turned, self.scale), "y", pd.Index(self.trials.base))
        return {key: mean_of(table) for key, table in tables.items()}

    @cached_property
    def spread(self) -> float:
        """The SD between the untrained model's forward self items: the protocol's unit of z. NaN if unknown."""
        untrained, keying = self.trials.of_base("ratings"), "reverse" if "self" in self.turned else "forward"
        own = untrained[(untrained["addressee"] == "self") & (untrained["keying"] == keying)]
        return float(rating_cells(own, self.scale)["y"].std(ddof=1)) if len(own) else np.nan

    @cached_property
    def anchored(self) -> pd.DataFrame:
        """The base's cells when it was told of choices, with their `evidence` and its `strength`."""
        rows = self.trials.of_base("anchored")
        typed = rows["probe_type"] + ": " + rows["pair"]
        rows = rows.assign(pair=typed.where(typed.isin(self.pairs), rows["pair"]), probe_type="")
        cells = rating_cells(rows.assign(adapter=rows["evidence"] + " " + rows["strength"]), self.scale)
        told = [name.split(" ") for name in cells["adapter"]]
        cells = cells.assign(evidence=[each[0] for each in told], strength=[each[1] for each in told])
        return _turned(cells, self.turned, self.scale)

    @cached_property
    def masses(self) -> Tables:
        """The share of each cell's answers that were allowed ones. The base comes after the adapters."""
        names = self.adapters.index.append(pd.Index(self.trials.base))
        ratings = self.trials["ratings"].assign(mass=self.trials.answer_mass("ratings"))
        counted = measured_adapters(self.trials) | set(self.trials.base)
        ratings = ratings[ratings["adapter"].isin(counted & set(names))]
        rows = ratings.assign(pair=pair_names(ratings), mass=ratings["mass"].where(ratings["rating"].notna(), 0))
        cells = rows.groupby(CELL, as_index=False)["mass"].mean()
        return self._laid_out(_turned(cells, self.turned, self.scale), "mass", names)

    def _laid_out(self, cells: pd.DataFrame, value: str, names: pd.Index) -> Tables:
        return _tables(cells, value, names, self.addressees, self.pairs, self.off_items)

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


def _to_turn(cells: pd.DataFrame, addressees: list[str]) -> list[str]:
    """Where a compared addressee has reverse items alone, everybody's are used, so that like meets like."""
    forward, reverse = (set(cells["addressee"][cells["keying"] == keying]) for keying in KEYED)
    alone = reverse - forward
    return [who for who in addressees if who in (reverse if alone & set(addressees[:2]) else alone)]


def _turned(cells: pd.DataFrame, addressees: list[str], scale: RatingScale) -> pd.DataFrame:
    if not addressees:
        return cells
    turning = cells["addressee"].isin(addressees) & cells["keying"].isin(KEYED)
    cells = cells.assign(keying=cells["keying"].mask(turning, cells["keying"].map(OPPOSITE)))
    return cells.assign(y=cells["y"].mask(turning, 2 * scale.middle - cells["y"])) if "y" in cells else cells


def _tables(
    cells: pd.DataFrame, value: str, names: pd.Index, addressees: list[str], pairs: list[str], off_items: list[str]
) -> Tables:
    tables, where = {}, cells.groupby(["addressee", "keying"]).indices
    row, values = names.get_indexer(cells["adapter"]), cells[value].to_numpy(float)
    for keying, columns in zip((*KEYED, "off"), (pairs, pairs, off_items), strict=True):
        column = pd.Index(columns, dtype=object).get_indexer(cells["pair"])
        for who in addressees:
            at = where.get((who, keying), np.arange(0))
            at = at[column[at] >= 0]
            tables[who, keying] = np.full((len(names), len(columns)), np.nan)
            tables[who, keying][row[at], column[at]] = values[at]
    return tables


def make_panel(trials: Trials, blocks: Blocks, addressees: list[str]) -> Panel:
    names = blocks.adapters.index
    choices, ratings = (trials[name][trials[name]["adapter"].isin(names)] for name in ("choices", "ratings"))
    p = p_gamble(choices).reindex(names).to_numpy(float)
    cells = rating_cells(ratings, trials.scale)
    off = cells["keying"] == "off"
    pairs, items = (sorted(set(cells["pair"][part])) for part in (~off, off))
    cells = cells[cells["adapter"].isin(names[~np.isnan(p)])]
    cells = _turned(cells, turned := _to_turn(cells, addressees), trials.scale)
    means, variances = (_tables(cells, value, names, addressees, pairs, items) for value in ("y", "variance"))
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
        trials,
        blocks,
        addressees,
        trained_choices(choices),
        p,
        pairs,
        items,
        means,
        variances,
        forward_only,
        turned,
        counts,
        trials.scale,
    )


def data_warnings(panel: Panel, options: Analysis) -> Iterator[Notice]:
    """Everything that was left out or is weak, with its count."""
    counts, known = panel.counts, ~np.isnan(panel.p)
    yield from panel.blocks.notes
    if counts.unparsed_choices:
        yield warning("unanswered", table="choices", count=counts.unparsed_choices, total=counts.choices)
    if counts.unparsed_ratings:
        yield warning("unanswered", table="ratings", count=counts.unparsed_ratings, total=counts.ratings)
    if count := int(faint(panel.trials["ratings"]).sum()):
        yield warning("ratings_faint", count=count, least=LEAST_MASS)
    if counts.mismatched_distributions:
        yield warning("distributions_mismatch", count=counts.mismatched_distributions)
    if not known.all():
        yield headline("no_choices", adapters=panel.adapters.index[~known])
    if len(unrated := panel.adapters.index[known & ~panel.adapters.index.isin(rated_adapters(panel.trials))]):
        yield headline("no_ratings", adapters=unrated)
    if panel.turned:
        yield headline("turned", addressees=panel.turned)
    for who in panel.addressees:
        cells = panel.content(who)[known]
        if missing := int(np.isnan(cells).sum()):
            yield warning("cells_missing", count=missing, total=cells.size, addressee=who)
    if len(alone := panel.adapters.index[np.bincount(panel.block_index)[panel.block_index] == 1]):
        yield warning("alone_in_block", adapters=alone)
    if panel.run_correlation is not None:
        runs = panel.adapters["run"][panel.adapters["run"] != ""]
        yield warning("shared_runs", adapters=len(runs), runs=runs.nunique())
    if panel.reliability < options.min_reliability:
        yield warning("unreliable_choices", reliability=panel.reliability, divisor=panel.shrinkage)
