"""A pool's report: the verdict, the forest plot, the claims and the checks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from selfother_stats.pooling.pool_results import Brief, Pool
from selfother_stats.report import pool_figures, pool_studies, trend_sections
from selfother_stats.report.check_sections import sampler_text
from selfother_stats.report.claim_sections import claim_details
from selfother_stats.report.document import Diagram, Document, Part, Picture, Summary, Table, Text, chapter, folded
from selfother_stats.report.english import interval, joined, not_a_finding
from selfother_stats.report.findings_report import findings_summary
from selfother_stats.report.measurement_sections import measurement
from selfother_stats.report.pool_methods import pool_methods
from selfother_stats.report.rival_sections import rivals
from selfother_stats.report.slope_summary import slope_summary, verdict
from selfother_stats.report.study_design import WHY, terms
from selfother_stats.report.summary import registration, warning_list

HOW_POOLED = (
    "Each study gives one estimate, with its uncertainty. The pool estimates their mean, and how far studies truly "
    "differ from it (Higgins et al. 2009). A study that gives its trials is held to the pool's checks, and is left out "
    "if it fails any. None is left out for what it found."
)
QUESTIONS = {
    "injection": "Can language models report a concept that is injected into their activity, over several studies?",
    "prediction": "Do language models predict their own behaviour better than others do, over several studies?",
}


def pool_document(pool: Pool) -> Document:
    label, by_claim = pool_figures.difference_label(pool), list(_by_claim(pool))
    done: list[Part] = [Text(HOW_POOLED), _diagram(pool)]
    found = [*_estimates(pool), *_unchanged(pool), *trend_sections.trends(pool.trends, pool.rope, label), *by_claim]
    if pool.scale:
        summary, title = _slope_summary(pool), "Self against other: pooled studies"
        done, found = [Text(WHY), *done, terms()], [*verdict(pool), *found]
    else:
        question = QUESTIONS.get(str(pool.studies[0].provenance.experiment), "Do the claims hold over several studies?")
        first = next((replace(part) for part in by_claim if isinstance(part, Picture)), None)
        summary, title = findings_summary(pool, question, first), "Pooled claims"
    more = [
        *_regimes(pool),
        *trend_sections.cumulative(pool.cumulative, pool.rope, label),
        *claim_details(pool),
        *pool_studies.claims_by_study(pool),
        *pool_studies.k_info(pool),
    ]
    checks = [*pool_studies.left_out(pool), *pool_studies.departures(pool), *_replacements(pool), *warning_list(pool)]
    refits = list(_checks(pool))
    if not any(each.code == "prior_sensitive" for each in pool.labels):
        refits = list(folded(refits))
    parts = [
        summary,
        *chapter("What was done", done),
        *chapter("Results", [*found, *folded(pool_studies.studies(pool), "h3"), *folded(more)]),
        *measurement(pool),
        *rivals(pool),
        *chapter("Checks and warnings", [*checks, *registration(pool.registration), *refits]),
        *chapter("Methods", pool_methods(pool)),
    ]
    return Document(pool.name or title, parts, pool.lexicon)


def _slope_summary(pool: Pool) -> Summary:
    used = [row for row in pool.studies if row.included]
    scope = f"It pools {len(used)} of the {len(pool.studies)} studies that were given."
    if pool.prediction and pool.verdict != "not_interpretable":
        scope += f" In a new study, the true difference is expected to be {interval(pool.prediction)}."
    model = next((x.values["name"] for x in pool.labels if x.values.get("what") == "model"), None)
    simulated = "In this simulation: " * any(row.provenance.simulation for row in used)
    subject = f"the language model {model}" if model else "a language model"
    return slope_summary(pool, subject, _forest(pool), scope, before=simulated)


def _diagram(pool: Pool) -> Diagram:
    names, used = [row.name for row in pool.studies], sum(row.included for row in pool.studies)
    stages = {
        "Separate studies": names if len(names) <= 5 else [*names[:4], f"and {len(names) - 4} more"],
        "are checked,": [f"In the pool: {used}", f"Left out: {len(names) - used}"],
        "and pooled": ["The mean over studies", "The range expected of a new study"],
    }
    return Diagram(stages, "How the pool was made. Each study's own report has its prompts and answers.")


def _forest(pool: Pool) -> Picture | None:
    new = " The dashed line is where a new study's true difference is expected." if pool.prediction else ""
    if not pool.difference:
        return None
    return Picture(
        "forest",
        partial(pool_figures.forest, pool),
        "Each study's difference of slopes, and their pooled mean, with 95% intervals.",
        "Right of 0, the self-rating follows the choices more than the other does. The grey band is too small to "
        f"matter. “Shrunken” is an estimate pulled toward the pooled mean.{new}",
    )


def _estimates(pool: Pool) -> Iterator[Part]:
    if not (difference := pool.difference):
        return
    yield Text(not_a_finding("The pooled difference", pool.verdict == "not_interpretable"), "h2")
    yield Text(
        f"The self slope minus the slope for '{pool.provenance.comparator}' is {interval(difference)} rating "
        f"points ({pool.scale}) per 0.1 of {pool.lexicon.unit}, with {difference.p_in_rope:.0%} of the posterior "
        f"inside the region of practical equivalence (ROPE), ±{pool.rope:g}. Reading: {pool.reading}. "
        f"Verdict: {pool.verdict}."
    )
    rows: list[list[object]] = [
        ["Pooled mean", difference, "The mean difference over studies like these"],
        ["A new study", pool.prediction, "The prediction interval, before that study's own noise"],
        ["SD between studies", pool.tau, "tau; with few studies the prior sets it"],
        ["Self slope", pool.slopes.get("self"), "Pooled in the same way"],
        ["Comparator's slope", pool.slopes.get("comparator"), "Pooled in the same way"],
        ["Stretched scale", pool.transformed_difference, "With the scale's ends stretched"],
    ]
    if wider := pool.wider_pool:
        meaning = (
            f"All {wider.studies} studies, with those that cannot be held to the standard; it reads {wider.reading}"
        )
        rows.append(["Wider pool's mean", wider.difference, meaning])
    yield Table("estimates", ["Estimate", "Mean [95% interval]", "Meaning"], [row for row in rows if row[1]])


def _regimes(pool: Pool) -> Iterator[Part]:
    if pool.regimes:
        yield Text("The other regimes", "h2")
        yield Text("Each is pooled on its own, in the same way.")
        rows = [
            [name, x.studies, x.difference, x.prediction, joined(x.reasons, x.verdict)]
            for name, x in pool.regimes.items()
        ]
        yield Table("regimes", ["Regime", "Studies", "Pooled mean", "A new study", "Verdict"], rows)


def _by_claim(pool: Pool) -> Iterator[Part]:
    """Where there is no one headline quantity."""
    findings, drawn = {each.name: each for each in pool.findings}, set()
    for number, each in enumerate(pool.pooled, start=1):
        if not each.tau:
            continue
        finding = findings[each.claim]
        yield Text(not_a_finding(each.claim, not finding.interpretable), "h2")
        yield Picture(
            f"forest-{number}",
            partial(pool_figures.claim_forest, each, finding),
            f"Each study's estimate for the claim “{each.claim}”, and the pooled mean.",
            "Means and 95% intervals, in the studies that can be interpreted on this claim. The grey band is too small "
            "to matter.",
        )
        rows = [*each.studies.items(), ("A new study", each.prediction), ("SD between studies", each.tau)]
        yield Table(f"claim-{number}", ["Study", each.quantity], rows)
        if each.quantity not in drawn:
            yield from trend_sections.trends(each.trends, finding.margin, each.quantity, f"claim-{number}-")
            yield from trend_sections.cumulative(each.cumulative, finding.margin, each.quantity, f"claim-{number}-")
        drawn.add(each.quantity)


def _unchanged(pool: Pool) -> Iterator[Part]:
    if not (usual := pool.unchanged):
        return
    changed = pool.brief
    rows: list[list[object]] = [["Verdict", usual.verdict, changed.verdict]]
    if pool.scale:
        rows.append(["Pooled difference", usual.difference, changed.difference])
    rows.append(["Studies in the pool", ", ".join(usual.studies), ", ".join(changed.studies)])
    for name, outcome in usual.claims.items():
        rows.append([f"Claim: {name}", outcome, changed.claims.get(f"{name} (changed)", changed.claims.get(name))])
    yield Text("With and without the changed settings", "h2")
    yield Table("changed", ["Result", "As registered" if pool.registration.hash else "Unchanged", "Changed"], rows)


def _replacements(pool: Pool) -> Iterator[Part]:
    def shown(result: Brief | None) -> str:
        if result is None:
            return "not pooled"
        return f"{result.verdict}, {interval(result.difference)}" if result.difference else result.verdict

    if pool.replacements:
        rows = [[x.date[:10], joined(x.changes), x.reason, shown(x.before), shown(x.after)] for x in pool.replacements]
        yield Text("Answers that were replaced or withdrawn", "h2")
        yield Table("replacements", ["Date", "What changed", "Reason", "Result before", "Result after"], rows)


def _checks(pool: Pool) -> Iterator[Part]:
    checks = pool.checks
    if not checks.sampler:
        return
    yield from [Text("Checks", "h2"), Text(sampler_text(checks.sampler))]
    rows = [(f"Prior scale of tau times {row.factor:g}", row) for row in checks.prior_sensitivity]
    rows += [(f"Without {row.left_out}", row) for row in checks.influence]
    if rows:
        yield Table(
            "refits",
            ["Refit", "Pooled mean", "Reading", "Verdict", "Changed"],
            [[name, row.difference, row.reading, row.verdict or "", row.changed] for name, row in rows],
        )
