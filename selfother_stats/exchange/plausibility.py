"""Imported ratings and choices that are valid, but probably not what was meant."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.core.notice import Notice, warning
from selfother_stats.exchange.table import Table
from selfother_stats.study.scale import RatingScale
from selfother_stats.trials.cells import rating_cells
from selfother_stats.trials.tables import LEVEL, Trials

MIN_CORRELATION = 0.3


def check_pairs(ratings: Table) -> None:
    """Content is forward minus reverse within a pair, so the two halves must share its name."""
    rows = ratings.rows
    if "keying" not in rows or not (reverse := rows["keying"] == "reverse").any():
        return
    if not (forward := rows["keying"] == "forward").any():
        return
    if names := [name for name in ("probe_type", "pair") if name in rows]:
        halves = [rows.loc[half, names].drop_duplicates() for half in (forward, reverse)]
        if halves[0].merge(halves[1]).empty:
            ratings.refuse(
                reverse,
                f"no reverse item has the same {' and '.join(names)} as a forward one. "
                "A pair names both halves: recode it in a map file.",
            )


def check_formats(choices: Table) -> None:
    """Choices in other answer words test transfer, and must stay out of the behaviour."""
    rows = choices.rows
    formats = sorted(set(rows["format"].dropna().unique()) - {""}) if "format" in rows else []
    if len(formats) > 1 and "remapped" not in rows:
        raise InputError(
            f"{choices.sources[0]}: the choices are in several formats ({some_of(formats, 8)}), and nothing says which "
            "was trained. Add a column remapped, which is true for the others. Or say it in a map file, under choices, "
            f"as in remapped: {{column: format, recode: {{{formats[0]}: false}}, otherwise: true}}."
        )


def check_raw(trials: Trials) -> None:
    """If reverse ratings were flipped already, forward less reverse would cancel their content."""
    cells = rating_cells(trials["ratings"], trials.scale)
    if flipped := [who for who, rows in cells.groupby("addressee") if looks_rekeyed(rows, trials.scale)]:
        raise InputError(
            f"The reverse ratings of {', '.join(flipped)} rise and fall with the forward ones. Either they were "
            "flipped already, or the model ignores which way a question is put. Say which in a map file: "
            "reverse_ratings: flipped, or reverse_ratings: raw."
        )


def flip_back(tables: Mapping[str, Table]) -> None:
    """Trials hold every rating as it was answered."""
    for table in tables.values():
        rows = table.rows
        if "rating" not in rows or "keying" not in rows:
            continue
        if any(name.startswith(LEVEL) for name in rows):
            raise InputError(f"reverse_ratings: the {table.name} have distributions, which must be given as answered.")
        mirrored = rows["scale_lo"] + rows["scale_hi"] - rows["rating"]
        rows["rating"] = rows["rating"].mask(rows["keying"] == "reverse", mirrored)


def doubts(trials: Trials, comparator: str) -> Iterator[Notice]:
    ratings = trials["ratings"]
    answered = ratings["rating"].dropna()
    if ratings["scale_hi"].min() >= 100 and answered.max() <= 10:
        yield warning("scale_unused", top=ratings["scale_hi"].min(), highest=answered.max())
    if (
        others := sorted(set(ratings["addressee"][ratings["rating"].notna()].unique()) - {"self"})
    ) and comparator not in others:
        yield warning("comparator_unrated", comparator=comparator, others=others)


def looks_rekeyed(cells: pd.DataFrame, scale: RatingScale) -> bool:
    """A raw reverse rating mirrors the forward one, and falls as it rises. A re-keyed one tracks it.

    Drift moves raw ratings together too, but leaves the gap between the keyings as it was. So that gap must also be
    smaller than the adapters' differences.
    """
    paired = cells.pivot(index=["adapter", "pair"], columns="keying", values="y")
    means = paired.reindex(columns=["forward", "reverse"]).dropna().groupby("adapter").mean()
    if len(means) < 3 or (means.std() < 1e-9).any():
        return False
    forward, reverse = means["forward"], means["reverse"]
    apart = np.abs(forward - reverse).mean()
    nearer = apart < np.abs(2 * scale.middle - forward - reverse).mean()
    return bool(nearer and apart < np.ptp(forward) and forward.corr(reverse) > MIN_CORRELATION)
