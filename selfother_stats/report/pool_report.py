"""A pool's report: the verdict, the forest plot, who is in and who is out, and the checks."""

from collections.abc import Iterator, Sequence
from functools import partial

from selfother_stats.pooling.pool_file import SIZE, as_number
from selfother_stats.pooling.pool_results import Listed, ListedSlopes, SlopePool
from selfother_stats.report import pool_figures, trend_sections
from selfother_stats.report.arm_sections import k_cell
from selfother_stats.report.check_sections import sampler_text
from selfother_stats.report.claim_sections import claim_details
from selfother_stats.report.document import Bullets, Diagram, Document, Part, Picture, Table, Text, chapter, folded
from selfother_stats.report.english import english, interval, joined, not_a_finding
from selfother_stats.report.gate_sections import STATUS
from selfother_stats.report.measurement_sections import measurement
from selfother_stats.report.methods import to_paste
from selfother_stats.report.rival_sections import rivals
from selfother_stats.report.slope_summary import slope_summary, verdict
from selfother_stats.report.study_design import WHY, terms
from selfother_stats.report.summary import registration, warning_list

HOW_POOLED = (
    "Each study gives one estimate, with its uncertainty. The pool estimates their mean, and how far studies truly "
    "differ from it (Higgins et al. 2009). A study that failed one of its own checks is left out. None is left out for "
    "what it found."
)
MODERATORS = (
    "Each moderator was fitted on its own. The mean's prior was put on each group's mean, or on the change over a "
    "tenfold step or over two SDs of the moderator."
)
CORRECTED = "The verdict followed each study's estimates with the measurement allowed for, pooled in the same way."


def pool_document(results: SlopePool) -> Document:
    label, used = pool_figures.difference_label(results), [row for row in results.studies if row.included]
    scope = f"It pools {len(used)} of the {len(results.studies)} studies that were given."
    if results.prediction and results.verdict != "not_interpretable":
        scope += f" In a new study, the true difference is expected to be {interval(results.prediction)}."
    simulated = "In this simulation: " * any(row.provenance.simulation for row in used)
    more = [
        *_regimes(results),
        *trend_sections.cumulative(results.cumulative, results.rope, label),
        *claim_details(results),
        *_k_info(results),
    ]
    checks = [*left_out(results.studies), *warning_list(results), *registration(results.registration)]
    found = [*verdict(results), *_estimates(results), *trend_sections.trends(results.trends, results.rope, label)]
    parts = [
        slope_summary(results, "a language model", _forest(results), scope, before=simulated),
        *chapter("What was done", [Text(WHY), Text(HOW_POOLED), pool_diagram(results.studies), terms()]),
        *chapter("Results", [*found, *folded(_studies(results), "h3"), *folded(more)]),
        *measurement(results),
        *rivals(results),
        *chapter(
            "Checks and warnings",
            [*checks, *(_checks(results) if _is_prior_sensitive(results) else folded(_checks(results)))],
        ),
        *chapter("Methods", _method(results)),
    ]
    return Document(results.name or "Self against other: pooled studies", parts, results.lexicon)


def _is_prior_sensitive(results: SlopePool) -> bool:
    return any(label.code == "prior_sensitive" for label in results.labels)


def pool_diagram(studies: Sequence[Listed]) -> Diagram:
    names, used = [row.name for row in studies], sum(row.included for row in studies)
    stages = {
        "Separate studies": names if len(names) <= 5 else [*names[:4], f"and {len(names) - 4} more"],
        "are checked,": [f"In the pool: {used}", f"Left out: {len(names) - used}"],
        "and pooled": ["The mean over studies", "The range expected of a new study"],
    }
    return Diagram(stages, "How the pool was made. Each study's own report has its prompts and answers.")


def _forest(results: SlopePool) -> Picture | None:
    new = " The dashed line is where a new study's true difference is expected." if results.prediction else ""
    if not results.difference:
        return None
    return Picture(
        "forest",
        partial(pool_figures.forest, results),
        "Each study's difference of slopes, and their pooled mean, with 95% intervals.",
        "Right of 0, the self-rating follows the choices more than the other does. The grey band is too small to "
        f"matter. “Shrunken” is an estimate pulled toward the pooled mean.{new}",
    )


def _estimates(results: SlopePool) -> Iterator[Part]:
    if not (difference := results.difference):
        return
    yield Text(not_a_finding("The pooled difference", results.verdict == "not_interpretable"), "h2")
    yield Text(
        f"The self slope minus the slope for '{results.provenance.comparator}' is {interval(difference)} rating "
        f"points ({results.scale}) per 0.1 of {results.lexicon.unit}, with {difference.p_in_rope:.0%} of the posterior "
        f"inside the region of practical equivalence (ROPE), ±{results.rope:g}. Reading: {results.reading}. "
        f"Verdict: {results.verdict}."
    )
    rows: list[list[object]] = [
        ["Pooled mean", difference, "The mean difference over studies like these"],
        ["A new study", results.prediction, "The prediction interval, before that study's own noise"],
        ["SD between studies", results.tau, "tau; with few studies the prior sets it"],
        ["Self slope", results.slopes.get("self"), "Pooled in the same way"],
        ["Comparator's slope", results.slopes.get("comparator"), "Pooled in the same way"],
        ["Stretched scale", results.transformed_difference, "With the scale's ends stretched"],
    ]
    if wider := results.wider_pool:
        meaning = f"All {wider.studies} studies, with those that did not run every gate; it reads {wider.reading}"
        rows.append(["Wider pool's mean", wider.difference, meaning])
    yield Table("estimates", ["Estimate", "Mean [95% interval]", "Meaning"], [row for row in rows if row[1]])


def _regimes(results: SlopePool) -> Iterator[Part]:
    if results.regimes:
        yield Text("The other regimes", "h2")
        yield Text("Each is pooled on its own, in the same way.")
        rows = [
            [name, x.studies, x.difference, x.prediction, joined(x.reasons, x.verdict)]
            for name, x in results.regimes.items()
        ]
        yield Table("regimes", ["Regime", "Studies", "Pooled mean", "A new study", "Verdict"], rows)


def left_out(studies: Sequence[Listed]) -> Iterator[Part]:
    yield Text("Who was left out", "h2")
    rows = [[row.name, row.reason] for row in studies if not row.included]
    yield Text("No study is left out for what it found." if rows else "Every study that was given is in the pool.")
    if rows:
        yield Table("left-out", ["Study", "Why"], rows)


def _studies(results: SlopePool) -> Iterator[Part]:
    studies = results.studies
    yield Text("The studies", "h2")
    yield Table(
        "studies",
        ["Study", "Model", "Verdict", "Difference", "Shrunken"],
        [
            [
                row.name,
                row.columns.get("model", row.provenance.model) or "not known",
                joined(row.labels, row.verdict),
                row.difference if row.interpretable else None,
                row.shrunken,
            ]
            for row in studies
        ],
    )
    yield Text("Each study's gates", "h3")
    statuses = [{gate.name: STATUS[gate.status] for gate in row.gates} for row in studies]
    gates = list({name: None for each in statuses for name in each})
    yield Table(
        "gates",
        ["Study", *(name.replace("_", " ").capitalize() for name in gates)],
        [
            [row.name, *(each.get(name, STATUS["not_run"]) for name in gates)]
            for row, each in zip(studies, statuses, strict=True)
        ],
    )
    yield from registrations(studies)
    yield from own_warnings([row for row in studies if row.interpretable])


def registrations(studies: Sequence[Listed]) -> Iterator[Part]:
    yield Text("Each study's registration", "h3")
    yield Table(
        "registration",
        ["Study", "Status"],
        [
            [run.name, " ".join([english(run.sentence), *(f"Deviation: {text}." for text in run.deviations)])]
            for row in studies
            for run in row.registration
        ],
    )


def own_warnings(studies: Sequence[Listed]) -> Iterator[Part]:
    if own := [f"{row.name}: {each}" for row in studies for each in row.warnings if each.code != "simulated"]:
        yield Text("The studies' own warnings", "h3")
        yield Bullets(own)


def _size(study: Listed) -> float | None:
    return as_number(study.columns.get(SIZE, "")) or study.provenance.n_parameters


def _k_info(results: SlopePool) -> Iterator[Part]:
    studies = sorted(
        (row for row in results.studies if row.interpretable and not row.source),
        key=lambda row: _size(row) or 1e99,
    )
    if not studies:
        return
    yield Text("k_info by model size", "h2")
    yield Text(
        "How many observed choices tell a treated adapter from its control as well as one self-rating does, for each "
        "arm at its top dose. It is not pooled. k_info is the protocol's own; the keyed variant leaves drift out."
    )
    yield from _by_size(studies, "k_info", "k_info", "k-info")
    if older := [study.name for study in studies if study.k_info_keyed and not study.k_info]:
        yield Text(f"These results hold the keyed variant alone. For k_info, analyse them again: {', '.join(older)}.")
    yield from _by_size(studies, "k_info_keyed", "Keyed k_info", "k-info-keyed")
    if without := [study.name for study in studies if not study.k_info_keyed]:
        yield Text(f"Without a control there is no k_info: {', '.join(without)}.")


def _by_size(studies: list[ListedSlopes], key: str, title: str, name: str) -> Iterator[Part]:
    found = [
        (study, _size(study), row) for study in studies for row in pool_figures.top_dose_k_info(getattr(study, key))
    ]
    if points := [(size, row) for _, size, row in found if size and row.value is not None]:
        yield Picture(
            name,
            partial(pool_figures.k_info_by_size, points, title),
            f"{title} against the number of parameters, with a point for each study and arm.",
            "A point is one arm of one study, with its 95% interval. "
            "It is hollow where ratings moved against the choices.",
        )
    if found:
        yield Table(
            name,
            ["Study", "Parameters", "Arm", f"{title} [95% interval]", "Note"],
            [
                [study.name, pool_figures.size_text(size), row.arm, k_cell(row), row.note or ""]
                for study, size, row in found
            ],
        )


def _checks(results: SlopePool) -> Iterator[Part]:
    checks = results.checks
    if not checks.sampler:
        return
    yield from [Text("Checks", "h2"), Text(sampler_text(checks.sampler))]
    rows = [(f"Prior scale of tau times {row.factor:g}", row) for row in checks.prior_sensitivity]
    rows += [(f"Without {row.left_out}", row) for row in checks.influence]
    yield Table(
        "refits",
        ["Refit", "Pooled mean", "Reading", "Changed"],
        [[name, row.difference, row.reading, row.changed] for name, row in rows],
    )


def _method(results: SlopePool) -> Iterator[Part]:
    options = results.options
    if results.tau:
        count = sum(row.included for row in results.studies)
        made_up = sum(bool(row.provenance.simulation) for row in results.studies if row.included)
        simulated = f" ({made_up} of them simulated)" if made_up else ""
        yield from to_paste(
            [
                f"We pooled {count} studies{simulated} in a Bayesian random-effects model. Each study gave the "
                "posterior "
                "mean and SD of its difference. A study's true difference was normal around the pooled mean, with SD "
                f"tau. The priors were Normal(0, {options.mu_scale:g}) on the mean and "
                f"HalfNormal({options.tau_scale:g}) "
                "on tau. Where one study needs a positive difference in each replication, the pool needed its mean's "
                "interval "
                "to lie above 0. Studies of one base model shared a further effect, whose SD had tau's prior.",
                *([CORRECTED] if results.corrected else []),
                *([MODERATORS] if results.trends else []),
            ]
        )
    if isinstance(rules := results.plan.get("include"), dict) and rules:
        yield Text(f"The pool file has rules of inclusion on: {', '.join(rules)}.")
    for number, row in enumerate((row for row in results.studies if row.merged), start=1):
        yield Text(
            f"{', '.join(row.merged)} are runs of one design on one model revision. They were merged trial by trial "
            f"and analysed as one study, whose trials and report are in the folder merged-{number}."
        )
    yield Table(
        "provenance",
        ["Study", "Construct", "Comparator", "Revision", "Trials hash"],
        [
            [
                row.name,
                each.construct_,
                each.comparator,
                (each.revision or "n/a")[:16],
                each.trials_hash[:16],
            ]
            for row in results.studies
            for each in [row.provenance]
        ],
    )
    versions = ", ".join(f"{name} {version}" for name, version in results.provenance.analysed_with.items())
    yield Text(f"Pooled with {versions}.")
