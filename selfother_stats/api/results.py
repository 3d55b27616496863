"""What the public functions return: results, typed and as their file holds them."""

import html
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import xarray as xr

from selfother_stats.api.arviz_tree import ForArviz
from selfother_stats.core.check import Check
from selfother_stats.core.claim import Claim, Finding
from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import Difference, Estimate
from selfother_stats.core.notice import Notice
from selfother_stats.core.stored import Stored
from selfother_stats.experiments.experiment import Basis
from selfother_stats.experiments.outcome import ExperimentResults, Outcome
from selfother_stats.experiments.prediction.prediction_results import PredictionResults
from selfother_stats.experiments.registry import EXPERIMENTS
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.pilot_results import PilotResults
from selfother_stats.experiments.self_other.slope_results import KInfo, Rival, SlopeResults
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report.claim_text import finding_line
from selfother_stats.report.console import console_text
from selfother_stats.report.english import in_words_of
from selfother_stats.report.pilot_report import pilot_text
from selfother_stats.study.yaml_file import validate


def outcome_kinds() -> dict[str, type[Outcome]]:
    """By format."""
    kinds: list[type[Outcome]] = [*(each.results for each in EXPERIMENTS), ExperimentResults, Pool]
    return {kind.FORMAT: kind for kind in kinds} | {Pool.EARLIER_FORMAT: Pool}


class _Shown(Finding):
    def __str__(self) -> str:
        return finding_line(self)

    __repr__ = __str__


class _Tested(Stored):
    """Writing and reading it gives each of the finding's notices its sentence."""

    finding: _Shown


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
    posterior: ForArviz = ForArviz()  # noqa: RUF009 (a descriptor)
    _basis: Basis | None = field(default=None, compare=False)

    @classmethod
    def _of(cls, record: Outcome, posterior: xr.DataTree, basis: Basis | None = None) -> "Results":
        return cls(record.content(in_words_of(record.lexicon)), posterior, basis)

    def test(self, claim: str, *, level: float = 0.95, margin: float = 0.0) -> Finding:
        """Judge one more claim, which is marked as exploratory. These results do not change.

        Parameters
        ----------
        claim
            Such as `"slope[self] - slope[typical] > 0.1"`.
        level, margin
            Its decision rule, as in a study file.
        """
        stated = validate({"name": claim, "text": claim, "level": level, "margin": margin}, Claim, "test")
        written = _Tested(finding=_Shown(**dict(self._fits().test(stated)))).written(in_words_of(self.record.lexicon))
        return _Tested.read(written, "test").finding

    def model(self) -> Any:
        """The `pymc.Model` of the headline estimate as it is written, with its data. Each call builds a new one."""
        return self._fits().model()

    def _fits(self) -> Basis:
        if self._basis is None:
            raise InputError(
                "This needs the results that analyze or run gave for a fine-tuning or prediction study, or those of "
                "pool."
            )
        return self._basis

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
    def claims(self) -> list[Finding]:
        """Each with its outcome, estimate and probability."""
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
        return self.record.difference if isinstance(self.record, SlopeResults | Pool) else None

    @property
    def slopes(self) -> dict[str, Estimate | None]:
        """By addressee."""
        return dict(self.record.slopes) if isinstance(self.record, SlopeResults | Pool) else {}

    @property
    def rivals(self) -> list[Rival]:
        """What else could explain the reading, and whether each is ruled out."""
        return self.record.rivals if isinstance(self.record, SlopeResults | Pool) else []

    @property
    def gates(self) -> list[Check]:
        return self.record.gates if isinstance(self.record, SlopeResults | PredictionResults) else []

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


@dataclass(frozen=True, repr=False)
class Pilot(_Preformatted):
    """A pilot. `summary` is the content of `pilot.json`."""

    summary: dict[str, Any]

    @cached_property
    def record(self) -> PilotResults:
        """All of `summary`, with each key as a typed attribute."""
        return PilotResults.load(self.summary, "pilot")

    def __repr__(self) -> str:
        return pilot_text(self.record)
