"""Find the same trials in two studies, from their answers: a copy may be renamed, rounded, or an interim part.

An adapter is a copy of another study's if nearly all its answers lie among that one's, and not among those of any other
adapter in either study. Honest replications share their base, and nearly share controls and saturated adapters. Those
resemble their own neighbours just as well, so they are no copies.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.experiments.outcome import ExperimentResults
from selfother_stats.experiments.self_other.slope_results import Conclusion
from selfother_stats.pooling.members import Member, Members, groups
from selfother_stats.trials.tables import Trials

MOST_MISSED = 0.08
"""The share of a copy's answers that may have been corrected."""
LEAST_MISSED, LEAST_EXPECTED, LEAST_RATIO = 0.1, 4, 10
"""Every other adapter must miss this share of them, this many, and so many times as many as its original does."""
ROUNDINGS = (1, 0.5, 0.1, 0.01)


@dataclass(frozen=True)
class _Answers:
    study: str
    adapters: pd.DataFrame
    """With `adapter`, `role` and `seed`."""
    cells: np.ndarray
    """The hash of what each column asks."""
    lowest: np.ndarray
    highest: np.ndarray
    """By adapter and cell. They differ where answers were sampled."""

    @cached_property
    def tolerance(self) -> float:
        values = self.lowest[~np.isnan(self.lowest)]
        steps = (step for step in ROUNDINGS if np.allclose(values, step * np.round(values / step), rtol=0, atol=1e-5))
        return next(steps, ROUNDINGS[-1]) / 2 + 1e-5


def check_distinct(members: Members, trials: Mapping[str, Trials]) -> None:
    """`trials` has those of the members that gave them."""
    for group in [*groups(members, _same_answers).values(), *groups(members, _same_reads).values()]:
        if len(group) > 1:
            raise InputError(f"{group[0].name} and {group[1].name} are the same trials twice. Leave one out.")
    fine_tuned = {member.name: member.results for member in members if isinstance(member.results, Conclusion)}
    ratings = {name: trials[name]["ratings"] for name in fine_tuned if name in trials}
    by_name = [_by_question(name, trials[name], each) for name, each in ratings.items()]
    by_order = [
        _by_question(name, trials[name], x.assign(pair=x["pair"].factorize()[0])) for name, x in ratings.items()
    ]
    by_means = [_by_means(name, results) for name, results in fine_tuned.items() if results.adapters]
    for studies in (by_name, by_order, by_means):
        for copy, original in permutations(studies, 2):
            if copied := _copied(copy, original):
                raise InputError(
                    f"{copy.study} and {original.study} hold the same trials twice: the answers of "
                    f"{some_of(copied, 4)} are in both. Keep the fuller one, and leave the other out."
                )


def _same_answers(member: Member[ExperimentResults]) -> object:
    return member.results.provenance.trials_hash


def _same_reads(member: Member[ExperimentResults]) -> object:
    """With nothing trained or sampled, one design gives the same answers of one model in any lab."""
    about = member.results.provenance
    if isinstance(member.results, Conclusion) or about.served or not (about.study_hash and about.revision):
        return None
    return about.study_hash, about.revision


def _by_question(study: str, trials: Trials, rows: pd.DataFrame) -> _Answers:
    ratings = rows.groupby(["adapter", "addressee", "keying", "pair"])["rating"]
    ends = [each.unstack(["addressee", "keying", "pair"]) for each in (ratings.min(), ratings.max())]
    adapters = trials["adapters"].query("role != 'base'")
    lowest, highest = (each.reindex(adapters["adapter"]).to_numpy(float) for each in ends)
    return _Answers(study, adapters, np.array([hash(each) for each in ends[0].columns]), lowest, highest)


def _by_means(study: str, results: Conclusion) -> _Answers:
    """These survive any renaming of the questions, and results hold them too."""
    points = [point for point in results.adapters if point.role != "base"]
    rows = [
        {"behaviour": point.p_gamble}
        | {(key, who): x for key in ("forward", "reverse", "content") for who, x in getattr(point, key).items()}
        for point in points
    ]
    means = pd.DataFrame(rows, dtype=float)
    adapters = pd.DataFrame([(x.adapter, x.role, x.seed or "") for x in points], columns=["adapter", "role", "seed"])
    return _Answers(
        study, adapters, np.array([hash(each) for each in means.columns]), means.to_numpy(), means.to_numpy()
    )


def _copied(copy: _Answers, original: _Answers) -> list[str]:
    """The copies, if there are several, and most treated adapters of their seed agree with one seed of the original."""
    _, own, theirs = np.intersect1d(copy.cells, original.cells, return_indices=True)
    tolerance = max(copy.tolerance, original.tolerance)
    missed, counts = _missed(copy, own, original, theirs, tolerance)
    # Honest replications can round to the same whole points, so a copy that was rounded that far may miss nothing.
    is_coarse = tolerance > 0.1 and copy.tolerance != original.tolerance
    agrees = (missed <= (0 if is_coarse else MOST_MISSED) * counts) & (counts > 0)
    if agrees.sum() < 2:
        return []
    at_home, home_counts = _missed(copy, own, copy, own, tolerance)
    copies = {}
    for at, other in np.argwhere(agrees):
        shares = [*_shares(missed[at], counts[at], other), *_shares(at_home[at], home_counts[at], at)]
        least = max(LEAST_EXPECTED, LEAST_RATIO * missed[at, other]) / counts[at, other]
        if shares and min(shares) >= max(LEAST_MISSED, least):
            copies[at] = other
    seeds, their_seeds = copy.adapters["seed"].to_numpy(), original.adapters["seed"].to_numpy()
    is_treated = (copy.adapters["role"] == "treated").to_numpy()
    for at, other in copies.items() if len(copies) > 1 else ():
        treated = agrees[is_treated & (seeds == seeds[at])][:, their_seeds == their_seeds[other]].any(axis=1)
        if 2 * treated.sum() > len(treated):
            return copy.adapters["adapter"].iloc[list(copies)].tolist()
    return []


def _missed(
    one: _Answers, cells: np.ndarray, other: _Answers, their_cells: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each two adapters: in how many cells the first's answers lie outside the second's, and how many both have."""
    below = other.lowest[None, :, their_cells] - one.lowest[:, None, cells]
    above = one.highest[:, None, cells] - other.highest[None, :, their_cells]
    beyond = np.maximum(below, above)
    return (beyond > tolerance).sum(axis=-1), (~np.isnan(beyond)).sum(axis=-1)


def _shares(missed: np.ndarray, counts: np.ndarray, but: int) -> Sequence[float]:
    return [missed[at] / count for at, count in enumerate(counts) if count and at != but]
