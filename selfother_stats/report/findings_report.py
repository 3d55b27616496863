"""Reports that are made of findings alone: of an experiment with no pages of its own, and of a pool of claims."""

from collections.abc import Iterator
from functools import partial

from selfother_stats.experiments.outcome import ExperimentResults, Outcome
from selfother_stats.pooling.pool_results import ClaimPool
from selfother_stats.report import pool_figures, trend_sections
from selfother_stats.report.check_sections import sampler_text
from selfother_stats.report.claim_sections import claim_details, claims
from selfother_stats.report.document import Document, Facts, Part, Picture, Table, Text
from selfother_stats.report.english import english, not_a_finding
from selfother_stats.report.first_screen import departures, warning_list
from selfother_stats.report.methods import provenance_table
from selfother_stats.report.pool_report import left_out, own_warnings, registrations


def findings_document(results: ExperimentResults) -> Document:
    parts = [*_opening(results), Facts({"Registration": english(results.registration.sentence)})]
    parts += [*departures(results.registration), *warning_list(results), *claim_details(results)]
    return Document(results.name, [*parts, Text("Provenance", "h2"), provenance_table(results, {})])


def claim_pool_document(pool: ClaimPool) -> Document:
    parts = [*_opening(pool), *departures(pool.registration), *warning_list(pool), *claim_details(pool)]
    parts += left_out(pool.studies)
    findings, drawn = {each.name: each for each in pool.findings}, set()
    for number, each in enumerate(pool.pooled, start=1):
        if each.tau:
            finding = findings[each.claim]
            parts.append(Text(not_a_finding(each.claim, not finding.interpretable), "h2"))
            caption = "Means and 95% intervals, in the studies that can be interpreted on this claim."
            alt = f"Forest plot of each study's estimate for the claim {each.claim}, against the ROPE."
            parts.append(Picture(f"forest-{number}", partial(pool_figures.claim_forest, each, finding), alt, caption))
            rows = [*each.studies.items(), ("A new study", each.prediction), ("SD between studies", each.tau)]
            parts.append(Table(f"claim-{number}", ["Study", each.quantity], rows))
            if each.quantity not in drawn:
                parts += trend_sections.trends(each.trends, finding.margin, each.quantity, f"claim-{number}-")
                parts += trend_sections.cumulative(each.cumulative, finding.margin, each.quantity, f"claim-{number}-")
            drawn.add(each.quantity)
    listed = [
        [x.name, x.provenance.model or "not known", x.verdict, x.provenance.trials_hash[:16]] for x in pool.studies
    ]
    parts += [Text("The studies", "h2"), Table("studies", ["Study", "Model", "Verdict", "Trials hash"], listed)]
    parts += [*registrations(pool.studies), *own_warnings([row for row in pool.studies if row.included])]
    method = (
        "Each quantity is pooled on its own. A study gives its posterior mean and SD, and its true value is normal "
        f"around the pooled mean, with SD tau. Priors: mean Normal(0, {pool.options.mu_scale:g}), tau "
        f"HalfNormal({pool.options.tau_scale:g}), scaled as each claim's ROPE is scaled from {pool.options.rope:g}."
    )
    parts += [Text("Method", "h2"), Text(f"{method} {sampler_text(pool.sampler)}" if pool.sampler else method)]
    return Document(pool.name or "Pooled claims", parts)


def _opening(results: Outcome) -> Iterator[Part]:
    yield from claims(results)
    yield from (Text(english(notice), "note") for notice in results.notices)
