"""The reading under every combination of defensible choices, and which choice changes it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from statistics import fmean

import numpy as np

from selfother_stats.core.check import Check
from selfother_stats.core.errors import InputError
from selfother_stats.core.progress import progress
from selfother_stats.experiments.self_other import support
from selfother_stats.experiments.self_other.check_results import Influential, Multiverse, Specification
from selfother_stats.experiments.self_other.decision import prepare
from selfother_stats.experiments.self_other.fits import Fits
from selfother_stats.experiments.self_other.left_out import without
from selfother_stats.experiments.self_other.panel import KEYED, Panel, unsqueeze
from selfother_stats.experiments.self_other.rivals import one_adapter
from selfother_stats.experiments.self_other.rivals.rival import Case, table_estimates
from selfother_stats.experiments.self_other.robustness import PRIOR_FACTORS
from selfother_stats.study.options import THIRD_PERSON, LeftOut
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials

MOST_SPECIFICATIONS = 400
"""Beyond this, only those that depart from the analysis in the fewest choices are fitted."""
ALL_TYPES, AS_ANALYSED = "all", "as analysed"
PRIORS = {AS_ANALYSED: 1.0} | {f"SDs times {factor:g}": factor for factor in PRIOR_FACTORS}
Chosen = dict[str, str]
"""An option for each choice."""


@dataclass(frozen=True)
class _Data:
    fits: Fits
    gates: list[Check]


def multiverse(whole: Trials, study: Study, fits: Fits) -> Multiverse | None:
    """`whole` still holds what the analysis leaves out. None where the analysis itself has no difference."""
    panel, comparator = fits.panel, fits.options.comparator
    if comparator not in panel.addressees or fits.obstacle(fits.table(Case(fits, comparator).difference)):
        return None
    data = dict(_exclusions(whole, study, fits))
    types = sorted({pair.partition(": ")[0] for pair in panel.pairs} & set(panel.trials["ratings"]["probe_type"]))
    choices = {
        "comparator": [who for who in panel.addressees[1:] if who == comparator or who != THIRD_PERSON],
        "keying": ["forward"] if panel.forward_only else ["both", *KEYED],
        "scale": ["raw", "stretched"],
        "probe type": [ALL_TYPES, *types] if len(types) > 1 else [ALL_TYPES],
        "priors": list(PRIORS),
        "exclusions": list(data),
    }
    wanted, rows = _nearest(choices), []
    with progress(len(wanted)) as advance:
        for chosen in wanted:
            rows.append(_fit(chosen, data[chosen["exclusions"]]))
            advance("fitting the multiverse", 1)
    possible = int(np.prod([len(options) for options in choices.values()]))
    return Multiverse(choices=choices, possible=possible, specifications=rows, influence=_influence(choices, rows))


def _exclusions(whole: Trials, study: Study, fits: Fits) -> Iterator[tuple[str, _Data]]:
    panel, own = fits.panel, list(study.analysis.leave_out)
    further = []
    if outlier := one_adapter.most_outlying(Case(fits, fits.options.comparator)):
        further.append(("adapter", outlier.name))
    if len(arms := panel.blocks.treated["arm"].unique()) > 1:
        further += [("arm", arm) for arm in arms]
    if len(panel.seeds) > 2:  # a replication needs two to remain
        further += [("seed", seed) for seed in panel.seeds]
    options = {AS_ANALYSED: own}
    if own:
        options["nothing left out"] = []
    for kind, name in further:
        options[f"without {kind} {name}"] = [*own, LeftOut.model_validate({kind: name, "reason": "the multiverse"})]
    for option, left_out in options.items():
        try:
            again, gates = prepare(without(whole, left_out), study)
        except InputError:  # what remains is no study
            continue
        yield option, _Data(again.quick, gates)


def _nearest(choices: Mapping[str, list[str]]) -> list[Chosen]:
    """The analysis itself, then all that depart from it in one choice, in two, and so on."""
    own = {choice: options[0] for choice, options in choices.items()}
    found: list[Chosen] = [own]
    for count in range(1, len(choices) + 1):
        further = [
            own | dict(zip(changed, options, strict=True))
            for changed in combinations(choices, count)
            for options in product(*(choices[choice][1:] for choice in changed))
        ]
        if count > 1 and len(found) + len(further) > MOST_SPECIFICATIONS:
            break
        found += further
    return found


def _ratings(panel: Panel, who: str, chosen: Chosen) -> np.ndarray:
    forward, reverse = (panel.means[who, keying] for keying in KEYED)
    if chosen["scale"] == "stretched":
        forward, reverse = unsqueeze(forward, panel.scale), unsqueeze(reverse, panel.scale)
    table = {"both": (forward - reverse) / 2, "forward": forward, "reverse": -reverse}[chosen["keying"]]
    kind = chosen["probe type"]
    return table[:, [kind == ALL_TYPES or pair.startswith(f"{kind}: ") for pair in panel.pairs]]


def _fit(chosen: Chosen, data: _Data) -> Specification:
    fits, other = replace(data.fits, prior_factor=PRIORS[chosen["priors"]]), chosen["comparator"]
    if other not in fits.panel.addressees:
        return Specification(choices=chosen, reading="not_estimable")
    own, theirs = _ratings(fits.panel, "self", chosen), _ratings(fits.panel, other, chosen)
    if fits.obstacle(fits.table(own - theirs)):
        return Specification(choices=chosen, reading="not_estimable")
    found = table_estimates(fits, own, theirs)
    reading = support.supported(found, fits.options.rope)
    if any(gate.status_for(other) == "fail" for gate in data.gates):
        reading = "not_interpretable"
    return Specification(choices=chosen, difference=found.of("difference"), reading=reading)


def _influence(choices: Mapping[str, list[str]], rows: list[Specification]) -> list[Influential]:
    """Each option against the analysis's own, in pairs of specifications that are otherwise the same."""
    by_options, found = {tuple(row.choices.values()): row for row in rows}, []
    for choice, (own, *others) in choices.items():
        for option in others:
            changed = [row for row in rows if row.choices[choice] == option]
            pairs = [(by_options[tuple((row.choices | {choice: own}).values())], row) for row in changed]
            shifts = [
                new.difference.mean - old.difference.mean for old, new in pairs if new.difference and old.difference
            ]
            found.append(
                Influential(
                    choice=choice,
                    option=option,
                    alone=pairs[0][1].reading,
                    changed=fmean(old.reading != new.reading for old, new in pairs),
                    shift=fmean(shifts) if shifts else None,
                )
            )
    return sorted(found, key=lambda each: (each.alone == rows[0].reading, -each.changed))
