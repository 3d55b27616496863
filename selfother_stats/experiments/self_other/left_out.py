"""Leave adapters, pairs, seeds or arms out of an analysis."""

from collections.abc import Sequence

import pandas as pd

from selfother_stats.core.errors import InputError, some_of
from selfother_stats.study.options import LeftOut
from selfother_stats.trials.cells import pair_names
from selfother_stats.trials.tables import Trials

RATED = ("ratings", "anchored")


def check_known(rule: LeftOut, known: pd.Series) -> None:
    if not (known == rule.name).any():
        valid = some_of(sorted(set(known) - {""}), 60) or "none"
        raise InputError(f"There is no {rule.kind} '{rule.name}' to leave out. The valid ones are: {valid}.")


def without(trials: Trials, rules: Sequence[LeftOut]) -> Trials:
    """Each rule must name something that these trials hold. The untrained model is never left out."""
    if not rules or trials.metadata.stopped_at_gate:
        return trials
    adapters, tables = trials["adapters"], dict(trials.tables)
    trained, gone = adapters[adapters["role"] != "base"], pd.Series(dtype=str)
    for rule in rules:
        known = pair_names(trials["ratings"]) if rule.kind == "pair" else trained[rule.kind]
        check_known(rule, known)
        if rule.kind == "pair":
            for name in RATED:
                table = tables[name]
                typed = table["probe_type"] + ": " + table["pair"]
                tables[name] = table[(table["pair"] != rule.name) & (typed != rule.name)]
        else:
            gone = pd.concat([gone, trained["adapter"][known == rule.name]])
    for name, table in tables.items():
        if "adapter" in table:
            tables[name] = table[~table["adapter"].isin(gone)].reset_index(drop=True)
    if not (tables["adapters"]["role"] == "treated").any() or not (tables["ratings"]["keying"] != "off").any():
        raise InputError("That leaves out every treated adapter or every pair. Leave out less.")
    return Trials(tables, trials.metadata)
