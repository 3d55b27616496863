"""What the public functions return: results, typed and as their file holds them."""

import html
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import xarray as xr

from selfother_stats.core.check import Check
from selfother_stats.core.claim import Finding
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.notice import Notice
from selfother_stats.experiments.outcome import ExperimentResults, Outcome
from selfother_stats.experiments.registry import EXPERIMENTS
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.slope_results import KInfo, Rival, SlopeResults
from selfother_stats.pooling.pool_results import ClaimPool, SlopePool
from selfother_stats.report.console import console_text
from selfother_stats.report.english import english


def outcome_kinds() -> dict[str, type[Outcome]]:
    """By format."""
    kinds: list[type[Outcome]] = [*(each.results for each in EXPERIMENTS), ExperimentResults, SlopePool, ClaimPool]
    return {kind.FORMAT: kind for kind in kinds}


class _Preformatted:
    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'


@dataclass(frozen=True, repr=False)
class Results(_Preformatted):
    """The analysis of a study, or of a pool.

    An attribute that this kind of results does not have is None, or empty.

    Attributes
    ----------
    summary
        The content of `results.json`.
    posterior
        The content of `posterior.nc`.
    """

    summary: dict[str, Any]
    posterior: xr.DataTree

    @classmethod
    def _of(cls, record: Outcome, posterior: xr.DataTree) -> "Results":
        return cls(record.content(english), posterior)

    @cached_property
    def record(self) -> Outcome:
        """All of `summary`, with each key as a typed attribute."""
        return outcome_kinds()[self.summary.get("format", SlopeResults.FORMAT)].load(self.summary, "results")

    @property
    def verdict(self) -> str:
        """The conclusion that may be published."""
        return str(self.summary["verdict"])

    @property
    def reading(self) -> str:
        """What the estimates alone say, before gates and checks have had their say."""
        return str(self.summary["reading"])

    @property
    def findings(self) -> list[Finding]:
        """Each claim, with its estimates and its outcome."""
        return self.record.findings

    @property
    def notices(self) -> list[Notice]:
        """The warnings that belong beside the verdict."""
        return self.record.notices

    @property
    def warnings(self) -> list[Notice]:
        """Every warning, the notices first."""
        return self.record.warnings

    @property
    def difference(self) -> Difference | None:
        """The self slope minus the comparator's."""
        return self.record.difference if isinstance(self.record, SlopeResults | SlopePool) else None

    @property
    def slopes(self) -> dict[str, Estimate | None]:
        """By addressee."""
        return dict(self.record.slopes) if isinstance(self.record, SlopeResults | SlopePool) else {}

    @property
    def rivals(self) -> list[Rival]:
        """What else could explain the reading, and whether each is ruled out."""
        return self.record.rivals if isinstance(self.record, SlopeResults | SlopePool) else []

    @property
    def gates(self) -> list[Check]:
        return self.record.gates if isinstance(self.record, SlopeResults) else []

    @property
    def k_info(self) -> list[KInfo]:
        """For each arm and dose."""
        return self.record.k_info if isinstance(self.record, SlopeResults) else []

    def __repr__(self) -> str:
        return console_text(self.record)


@dataclass(frozen=True, repr=False)
class Screen(_Preformatted):
    """A screening. `summary` is the content of `screen.json`."""

    summary: dict[str, Any]

    @cached_property
    def record(self) -> Screening:
        """All of `summary`, with each key as a typed attribute."""
        return Screening.load(self.summary, "screening")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model and format."""
        return pd.DataFrame({"model": each.model, **dict(row)} for each in self.record.models for row in each.formats)

    def __repr__(self) -> str:
        return console_text(self.record)
