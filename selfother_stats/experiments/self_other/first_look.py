"""Did the first seed's training work? No rating bears on this."""

from selfother_stats.core.notice import note
from selfother_stats.experiments.experiment import Look
from selfother_stats.experiments.plan import LOOKS
from selfother_stats.experiments.self_other.gates import transfer
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.materials.runs import Run
from selfother_stats.study.schema import Study
from selfother_stats.trials.behaviour import Behaviour
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.tables import Trials


def primary_regime(study: Study) -> str:
    return study.analysis.regime or next(regime for regime in study.design.regimes if regime != "contagion")


def turn_of(run: Run, study: Study) -> int:
    """The first seed's top doses and control, then its other doses, and then the rest a seed at a time."""
    seed = study.design.seeds.index(run.seed)
    if seed or run.regime != primary_regime(study):
        return LOOKS + seed
    return 0 if run.share >= min(max(study.design.doses), 1) else 1


def look(trials: Trials, study: Study) -> Look:
    blocks, limits = primary_blocks(trials["adapters"], study.analysis.regime), study.gates
    chosen = {name: Behaviour.of(rows) for name, rows in trials["choices"].groupby("adapter")}
    is_vector = blocks.regime == "steering"
    if any(chosen[name].mass < limits.answer_mass <= chosen["base"].mass for name in blocks.adapters.index):
        return Look(note("first_unanswered", is_vector=is_vector))

    gate = transfer.judge(Case(trials, blocks, ["self"], limits, brief=True))
    if gate.meaning.code == "transfer_unmoved":
        return Look(note("first_unmoved", least=limits.transfer_shift, is_vector=is_vector))
    if gate.status == "fail" and not limits.not_applicable.transfer:
        return Look(note("first_untransferred", arms=[row for row in gate.figures if row["status"] == "fail"]))

    doses = study.steering.strengths if is_vector else study.design.doses
    if len(doses) < 2 or not all(chosen[name].is_saturated for name in blocks.treated.index):
        return Look()
    if blocks.treated["dose"].nunique() < len(doses):
        return Look(needs_more=True)
    return Look(note("first_saturated", is_vector=is_vector))
