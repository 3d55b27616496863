"""Decide one contrast, self against one other addressee, making only the fits that the verdict rests on."""

from dataclasses import dataclass, replace

from selfother_stats.core.check import Check
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other import rules
from selfother_stats.experiments.self_other.fits import Fit, Fits, Response
from selfother_stats.experiments.self_other.gates.gate_list import evaluate_gates
from selfother_stats.experiments.self_other.panel import make_panel
from selfother_stats.study.schema import Study
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.tables import Trials


@dataclass(frozen=True)
class Decision:
    reading: rules.Verdict
    verdict: rules.Verdict
    reasons: list[Notice]
    """Why there is no difference, or why the verdict is not the reading."""
    difference: Fit | None = None
    per_seed: Fit | None = None
    evidence: rules.Evidence | None = None
    survives_transform: bool | None = None
    converged: bool = True


def prepare(trials: Trials, study: Study) -> tuple[Fits, list[Check]]:
    blocks = primary_blocks(trials["adapters"], study.analysis.regime)
    gates, addressees = evaluate_gates(trials, blocks, study)
    return Fits(make_panel(trials, blocks, addressees), study.analysis), gates


def evidence_of(fits: Fits, difference: Fit, per_seed: Fit) -> rules.Evidence:
    seeds = dict(zip(fits.panel.seeds, per_seed.seeds, strict=True))
    return rules.Evidence(difference.headline, seeds, fits.options.rope)


def decide(fits: Fits, gates: list[Check], other: str) -> Decision:
    failed = [gate.name for gate in gates if gate.status_for(other) == "fail"]
    flaws = [note("gates_failed", gates=failed)] if failed else []
    if len(fits.panel.addressees) == 1 and len(fits.panel.adapters):
        return Decision("self_only", "self_only", [*flaws, note("no_other")])
    response = Response(other, "difference")
    if obstacle := fits.obstacle(
        fits.data(response if other in fits.panel.addressees else Response("self", "content"))
    ):
        return Decision("not_estimable", "not_estimable", [*flaws, obstacle])

    used: list[Fit] = []

    def fit(wanted: Response) -> Fit:
        used.append(fits[wanted])
        return used[-1]

    difference, per_seed = fit(response), fit(replace(response, per_seed=True))
    evidence = evidence_of(fits, difference, per_seed)
    reading = rules.reading(evidence, lambda: [fit(Response(who, "content")).headline for who in ("self", other)])
    survives = rules.survives_transform(reading, lambda: fit(replace(response, transformed=True, per_seed=True)).seeds)
    converged = all(each.converged for each in used)

    if fits.panel.forward_only:
        flaws.append(note("no_reverse_items"))
    if not converged:
        flaws.append(note("not_converged"))
    missing = [gate.name for gate in gates if gate.origin == "registered" and gate.status_for(other) == "not_run"]
    verdict = rules.verdict(reading, flawed=bool(flaws), survives=survives, ungated=bool(missing))
    reasons = {
        "not_interpretable": flaws,
        "scale_dependent": [note("fails_stretched")],
        "provisional": [note("gates_lacked_data", gates=missing)],
    }.get(verdict, [])
    return Decision(reading, verdict, reasons, difference, per_seed, evidence, survives, converged)
