"""The report of an experiment with no pages of its own, which is made of its findings alone."""

from collections import Counter

from selfother_stats.experiments.outcome import ExperimentResults, Outcome
from selfother_stats.report.claim_sections import claim_details
from selfother_stats.report.document import Document, Picture, Summary, Text, chapter
from selfother_stats.report.english import counted, english
from selfother_stats.report.methods import provenance_table
from selfother_stats.report.summary import claim_lines, limits, registration, warning_list
from selfother_stats.report.transcript_sections import explorer


def findings_document(results: ExperimentResults) -> Document:
    checks = [*warning_list(results), *registration(results.registration)]
    parts = [
        findings_summary(results, "Do this study's claims hold?", None),
        *chapter("Results", claim_details(results)),
    ]
    parts += [
        *chapter("Checks and warnings", checks),
        *explorer(results.transcript, "The answers", "Choose one to see them."),
    ]
    return Document(results.name, [*parts, Text("Provenance", "h2"), provenance_table(results, {})], results.lexicon)


def findings_summary(results: Outcome, question: str, picture: Picture | None) -> Summary:
    tally = Counter(each.outcome for each in results.findings)
    answer = (
        f"Of {counted(tally.total(), 'claim')}, {tally['held']} held, {tally['failed']} failed, and the data do not "
        f"decide {tally['undecided']}."
    )
    reasons = list({english(reason): reason for each in results.findings for reason in each.reasons}.values())
    size = "Brackets are 95% intervals."
    return Summary(
        question, answer, not tally["undecided"], size, claim_lines(results), picture, limits(results, reasons)
    )
