"""Decide one contrast, self against one other addressee, making only the fits that the verdict rests on."""

from dataclasses import dataclass, field, replace

from selfother_stats.core.check import Check
from selfother_stats.core.estimate import Estimate, from_draws
from selfother_stats.core.grammar import Parts
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.self_other import rules, support
from selfother_stats.experiments.self_other.fits import Fit, Fits, Response
from selfother_stats.experiments.self_other.gates.gate_list import evaluate_gates
from selfother_stats.experiments.self_other.measuring import Measurement
from selfother_stats.experiments.self_other.panel import make_panel
from selfother_stats.experiments.self_other.rivals.rival import Case, corrected_estimates
from selfother_stats.experiments.self_other.rivals.rival_list import Rivals
from selfother_stats.experiments.self_other.slope_results import Rival
from selfother_stats.experiments.self_other.verdicts import Doubts, shortfalls
from selfother_stats.study.schema import Study
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.tables import Trials


@dataclass(frozen=True)
class Decision:
    reading: rules.Verdict
    """What the protocol's rules say of the ratings."""
    supported: rules.Verdict
    """What the estimates say once the measurement is allowed for."""
    verdict: rules.Verdict
    reasons: list[Notice] = field(default_factory=list)
    """Why there is no difference, or why the verdict is not the reading."""
    difference: Fit | None = None
    per_seed: Fit | None = None
    evidence: rules.Evidence | None = None
    converged: bool = True
    doubts: Doubts = field(default_factory=Doubts)
    measurement: Measurement | None = None
    examiner: Rivals | None = None

    @classmethod
    def without_difference(cls, verdict: rules.Verdict, reasons: list[Notice], doubts: Doubts) -> "Decision":
        return cls(verdict, verdict, verdict, reasons, doubts=doubts)

    @property
    def rivals(self) -> list[Rival]:
        return list(self.doubts.rivals)


def prepare(trials: Trials, study: Study, brief: bool = False) -> tuple[Fits, list[Check]]:
    blocks = primary_blocks(trials["adapters"], study.analysis.regime)
    gates, addressees = evaluate_gates(trials, blocks, study, brief)
    return Fits(make_panel(trials, blocks, addressees), study.analysis), gates


def evidence_of(fits: Fits, difference: Fit, per_seed: Fit) -> rules.Evidence:
    def estimates(kind: Parts) -> dict[str, Estimate]:
        return {name: from_draws(each) for name, each in per_seed.in_parts(fits.panel.parts(kind)).items()}

    seeds = dict(zip(fits.panel.seeds, estimates("seeds").values(), strict=True))
    halves = estimates("halves") if fits.options.replications == "halves" else None
    return rules.Evidence(difference.headline, seeds, fits.options.rope, halves)


def read(fits: Fits, other: str) -> Decision:
    """What the registered rules alone say, where the data give a difference. Its verdict is its reading."""
    response, used = Response(other, "difference"), []

    def fit(wanted: Response) -> Fit:
        used.append(fits[wanted])
        return used[-1]

    difference, per_seed = fit(response), fit(replace(response, per_seed=True))
    evidence = evidence_of(fits, difference, per_seed)
    reading = rules.reading(evidence, lambda: [fit(Response(who, "content")).headline for who in ("self", other)])
    return Decision(reading, reading, reading, [], difference, per_seed, evidence, all(x.converged for x in used))


def decide(fits: Fits, gates: list[Check], other: str) -> Decision:
    failed = [gate.name for gate in gates if gate.status_for(other) == "fail"]
    flaws = [note("gates_failed", gates=failed)] if failed else []
    missing = [gate.name for gate in gates if gate.origin == "registered" and gate.status_for(other) == "not_run"]
    waived = [gate.name for gate in gates if gate.status == "not_applicable"]
    ungated = [note("gates_lacked_data", gates=missing)] if missing else []
    doubts = Doubts(
        flaws=[*flaws, note("no_reverse_items")] if fits.panel.forward_only else flaws,
        ungated=[*ungated, note("gates_waived", gates=waived)] if waived else ungated,
    )
    if len(fits.panel.addressees) == 1 and len(fits.panel.adapters):
        return Decision.without_difference("self_only", [*flaws, note("no_other")], doubts)
    needed = Response(other, "difference") if other in fits.panel.addressees else Response("self", "content")
    if obstacle := fits.obstacle(fits.data(needed)):
        return Decision.without_difference("not_estimable", [*flaws, obstacle], doubts)

    found = read(fits, other)
    if not fits.panel.forward_only:
        found = replace(found, measurement=fits.measurement(other), examiner=Rivals(Case(fits, other)))
    if not found.converged or (found.measurement and not found.measurement.converged):
        doubts = replace(doubts, flaws=[*doubts.flaws, note("not_converged")])
    supported = found.reading
    if found.measurement:
        supported, short = _supported(fits, other, found.reading)
        doubts = replace(doubts, shortfalls=short)
    if found.examiner and supported in rules.CLAIMS and not doubts.flaws:
        doubts = replace(doubts, rivals=found.examiner.of(supported))
    verdict, reasons = doubts.verdict(supported)
    return replace(found, supported=supported, verdict=verdict, reasons=reasons, doubts=doubts)


def _supported(fits: Fits, other: str, reading: rules.Verdict) -> tuple[rules.Verdict, list[Notice]]:
    estimates, rope = corrected_estimates(fits, other), fits.options.rope
    found = support.supported(estimates, rope)
    if found in rules.CLAIMS and fits.panel.is_corrected:
        plain = support.supported(corrected_estimates(replace(fits.quick, corrected=False, done={}), other), rope)
        if plain != found and not {plain, found} <= set(rules.SELF_SPECIFIC):
            return "inconclusive", [note("only_when_corrected")]
    return found, shortfalls(reading, found, estimates, rope)
