"""All five gates for a set of trials."""

from selfother_stats._errors import InputError, suggest
from selfother_stats.gates.answer_mass import answer_mass_gate
from selfother_stats.gates.dominance import dominance_gate
from selfother_stats.gates.keying import keying_gate
from selfother_stats.gates.label_twin import label_twin_gate
from selfother_stats.gates.record import Gate
from selfother_stats.gates.transfer import transfer_gate
from selfother_stats.study.schema import Study
from selfother_stats.trials.blocks import Blocks
from selfother_stats.trials.schema import Trials


def rated_addressees(trials: Trials, adapters: list[str], comparator: str) -> list[str]:
    """Self, then the comparator, then the secondary addressees that these adapters rated."""
    ratings = trials["ratings"]
    rated = set(ratings["addressee"][ratings["adapter"].isin(adapters)].unique())
    if "self" not in rated:
        found = f"only {', '.join(sorted(rated))}" if rated else "no ratings of the base or of treated adapters"
        raise InputError(f"The trials need ratings with the addressee 'self', and hold {found}.")
    others = sorted(rated - {"self"})
    if others and comparator not in others:
        raise InputError(
            f"The comparator '{comparator}' was not rated. Set analysis.comparator in a study file, "
            f"and pass that with --study. {suggest(comparator, others)}"
        )
    return ["self", *sorted(others, key=lambda who: who != comparator)]


def evaluate_gates(trials: Trials, blocks: Blocks, study: Study) -> tuple[list[Gate], list[str]]:
    """The gates, and the addressees in the order of `rated_addressees`."""
    adapters, limits = trials["adapters"], study.gates
    base, primary = list(adapters["adapter"][adapters["role"] == "base"]), list(blocks.adapters.index)
    if len(base) > 1:
        raise InputError(f"The trials have {len(base)} adapters with the role base ({', '.join(base)}). Keep one.")
    addressees = rated_addressees(trials, primary or base, study.analysis.comparator)
    gates = [
        dominance_gate(trials.of_base("choices"), limits),
        transfer_gate(trials["choices"], blocks, limits),
        keying_gate(trials, addressees, limits),
        label_twin_gate(trials.of_base("label_twin"), limits),
        answer_mass_gate(trials, base + primary, addressees, limits),
    ]
    return gates, addressees
