"""A pool's methods, to paste into a paper, and its provenance."""

from collections.abc import Iterator

from selfother_stats.pooling.pool_file import PoolFile, Rule
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report.document import Part, Table, Text
from selfother_stats.report.english import counted, english, joined, spaced
from selfother_stats.report.methods import to_paste
from selfother_stats.report.pool_studies import asked_on
from selfother_stats.study.yaml_file import validate

MODERATORS = (
    "Each moderator was fitted on its own. The mean's prior was put on each group's mean, or on the change over a "
    "tenfold step or over two SDs of the moderator."
)
CORRECTED = "The verdict followed each study's estimates with the measurement allowed for, pooled in the same way."


def pool_methods(pool: Pool) -> Iterator[Part]:
    if pool.tau or any(each.tau for each in pool.pooled):
        yield from to_paste([*_registration(pool), *_studies(pool), *_model(pool)])
    for row in pool.studies:
        if row.merged:
            yield Text(f"{', '.join(row.merged)} were merged trial by trial, and analysed as one study.")
    rows = [
        [row.name, each.construct_, each.comparator, (each.revision or "n/a")[:16], each.trials_hash[:16]]
        for row in pool.studies
        for each in [row.provenance]
    ]
    yield Table("provenance", ["Study", "Construct", "Comparator", "Revision", "Trials hash"], rows)
    versions = ", ".join(f"{name} {version}" for name, version in pool.provenance.analysed_with.items())
    yield Text(f"Pooled with {versions}.")


def _registration(pool: Pool) -> Iterator[str]:
    yield english(pool.registration.sentence) if pool.registration.hash else "The pool was not registered."
    if pool.registration.deviations:
        yield f"It deviates from its registration: {joined(pool.registration.deviations)}."
    for each in pool.replacements:
        yield f"On {each.date[:10]}, {joined(each.changes)} (reason: {str(each.reason).rstrip('.')})."
    if pool.standard:
        protocol = pool.standard.protocol
        whose = f"those of the protocol registered as {protocol[:12]}" if protocol else "the package's defaults"
        changed = next((x.values["changes"] for x in pool.notices if x.code == "pool_changed"), None)
        but = f", but for a change of {', '.join(map(str, changed))}" if isinstance(changed, list) else ""
        yield f"Studies were judged by one set of gates, priors and rules: {whose}{but}."
        unjudged = [x.name for x in pool.studies if x.included and (x.source or (x.departures and not x.has_trials))]
        if unjudged:
            yield f"These could not be, and entered as they were reported: {', '.join(unjudged)}."


def _studies(pool: Pool) -> Iterator[str]:
    included = [row for row in pool.studies if row.included]
    made_up = sum(bool(row.provenance.simulation) for row in included)
    simulated = f" ({made_up} of them simulated)" if made_up else ""
    yield f"We pooled {len(included)} of {len(pool.studies)} studies{simulated}."
    rules = validate({"include": pool.plan.get("include") or {}}, PoolFile, "the pool's plan").include
    further = "".join(f", and its {column} was {_admitted(rule)}" for column, rule in rules.items())
    yield f"A study was eligible if it failed no gate and was no test of the method{further}."
    for row in pool.studies:
        if row.reason:
            yield f"{row.name} was left out: {english(row.reason).rstrip('.')}."
    if pool.scale:
        scales: dict[str, list[str]] = {}
        for row in included:
            scales.setdefault(asked_on(row), []).append(row.name)
        listed = "; ".join(f"{scale} in {', '.join(names)}" for scale, names in scales.items())
        yield f"Ratings were given on {listed}. All estimates are in points of the {pool.scale} scale."


def _admitted(rule: Rule) -> str:
    limits = {"": " or ".join(map(spaced, rule.one_of)), "at least ": rule.least, "at most ": rule.most}
    return " and ".join(f"{words}{value}" for words, value in limits.items() if value) or "known"


def _model(pool: Pool) -> Iterator[str]:
    options = pool.options
    yield (
        "In a Bayesian random-effects model, each study gave the posterior mean and SD of its estimate, and its true "
        f"value was normal around the pooled mean. The priors were Normal(0, {options.mu_scale:g}) on the mean and "
        f"HalfNormal({options.tau_scale:g}) on the SD between studies."
    )
    models = [row.columns.get("model", row.name) for row in pool.studies if row.included]
    yield (
        f"The studies were of {counted(len(set(models)), 'model')}. Where several shared a model, or several models a "
        "family, they shared a further effect, whose SD had the same prior."
    )
    if pool.scale:
        yield (
            f"The region of practical equivalence (ROPE) was ±{pool.rope:g} rating points per 0.1 of behaviour. Where "
            "one study needs a positive difference in each replication, the pool needed its mean's 95% interval to lie "
            "above 0."
        )
    else:
        yield (
            f"The region of practical equivalence (ROPE) was ±{pool.rope:g}. Each quantity was pooled on its own, and "
            "the ROPE and the priors were scaled to its unit."
        )
    if pool.corrected:
        yield CORRECTED
    if pool.trends:
        yield MODERATORS
