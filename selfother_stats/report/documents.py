"""The report of any results."""

from dataclasses import replace
from functools import singledispatch

from selfother_stats.core.stored import Versioned
from selfother_stats.experiments.injection.sweep_results import InjectionResults
from selfother_stats.experiments.outcome import ExperimentResults, Outcome
from selfother_stats.experiments.prediction.prediction_results import PredictionResults
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.pilot_results import PilotResults
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report.document import Document
from selfother_stats.report.findings_report import findings_document
from selfother_stats.report.injection_report import injection_document
from selfother_stats.report.pilot_report import pilot_document
from selfother_stats.report.pool_report import pool_document
from selfother_stats.report.prediction_report import prediction_document
from selfother_stats.report.references import Reference, cited, references
from selfother_stats.report.screen_report import screen_document
from selfother_stats.report.study_report import study_document


@singledispatch
def _body(record: Versioned) -> Document:
    """The most specific of those registered below."""
    raise TypeError(f"{type(record).__name__} has no report")


_body.register(ExperimentResults, findings_document)
_body.register(SlopeResults, study_document)
_body.register(InjectionResults, injection_document)
_body.register(PredictionResults, prediction_document)
_body.register(Pool, pool_document)
_body.register(Screening, screen_document)
_body.register(PilotResults, pilot_document)


def document_of(record: Versioned) -> Document:
    document = _body(record)
    if not isinstance(record, Outcome):
        return document
    return replace(document, parts=[*document.parts, *references(works_cited(record))])


def works_cited(record: Outcome) -> list[Reference]:
    source = dict(record)["provenance"]
    kinds = {
        SlopeResults: "self_other",
        InjectionResults: "injection",
        PredictionResults: "prediction",
    }
    cites = {kinds.get(type(record), "")}
    if isinstance(record, Pool):
        cites |= {"pool", *(each.provenance.experiment or "self_other" for each in record.studies)}
    return cited(cites, source.analysed_with.get("selfother-stats", "not known"))
