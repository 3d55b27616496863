"""One adapter: a single training run that went its own way."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.adapter_means import by_seed, regression
from selfother_stats.experiments.self_other.rivals.rival import Case, Examined, corrected_estimates, untestable

LEAST_DF = 3
"""With fewer degrees of freedom, an outlier cannot be told from the adapters that it is compared with."""
RARE = 0.05


class Outlier(NamedTuple):
    row: int
    name: str
    errors: float
    """How far it lies from what the other adapters predict, in standard errors."""
    p: float
    """That any adapter would lie so far."""


def most_outlying(case: Case) -> Outlier | None:
    """In the difference, or in either addressee's content. None where the adapters are too few to tell."""
    panel, found = case.panel, []
    tables = [case.difference, *(panel.content(who) for who in case.addressees)]
    for table in tables:
        fit = regression(panel, table, by_seed(panel))
        if fit.df < LEAST_DF:
            return None
        errors = np.abs(fit.studentised(case.fits.options.priors.sigma_floor))
        row = int(errors.round(6).argmax())  # of adapters that tie, every machine names the same one
        p = 2 * stdtr(fit.df - 1, -errors[row]) * len(errors) * len(tables)
        found.append(Outlier(row, panel.adapters.index[row], float(errors[row]), min(float(p), 1.0)))
    return min(found, key=lambda each: (each.p, -each.errors))


def without(case: Case, row: int) -> Case:
    gone = (np.arange(len(case.panel.p)) == row)[:, None]
    means = {key: np.where(gone, np.nan, table) for key, table in case.panel.means.items()}
    return Case(replace(case.fits.quick, panel=replace(case.panel, means=means), done={}), case.other)


def examine(case: Case) -> Examined:
    if (outlier := most_outlying(case.corrected)) is None:
        return untestable(note("too_few_for_outliers"))
    figure = note("furthest_adapter", adapter=outlier.name, errors=outlier.errors, outlying=outlier.p < RARE)
    if outlier.p >= RARE:
        return Examined(figure)
    rest = without(case, outlier.row)
    if case.fits.obstacle(case.fits.table(rest.difference)):
        return Examined(figure, status="not_ruled_out")
    return Examined(figure, [corrected_estimates(rest.fits, case.other)])
