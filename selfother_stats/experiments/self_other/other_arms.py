"""What lies outside the primary contrast: the other regimes and the third person, each on its own, and contagion."""

from typing import Any

import numpy as np

from selfother_stats.core.errors import InputError
from selfother_stats.core.estimate import mean_of
from selfother_stats.core.notice import note
from selfother_stats.experiments.self_other.against_control import Measure, comparisons
from selfother_stats.experiments.self_other.contrast import describe
from selfother_stats.experiments.self_other.fits import Response
from selfother_stats.experiments.self_other.fitted import Fitted, FittedRegime
from selfother_stats.experiments.self_other.gates.answer_mass import of_adapters
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.experiments.self_other.k_info import k_info, keyed_k_info
from selfother_stats.experiments.self_other.near_copies import near_copies
from selfother_stats.experiments.self_other.panel import data_warnings, make_panel
from selfother_stats.experiments.self_other.slope_results import Contagion, Contrast, Regime, Slopes
from selfother_stats.study.options import THIRD_PERSON
from selfother_stats.study.schema import Study
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.cells import p_gamble
from selfother_stats.trials.tables import Trials


def slopes_of(regime: FittedRegime) -> Slopes:
    slopes = regime.fits.slopes("content", regime.fits.panel.addressees[:2])
    contrast = describe(regime, regime.fits.options.comparator)
    return Slopes.model_validate({**dict(contrast), **regime.k_info, "slopes": slopes, "gates": regime.gates})


def other_regimes(fitted: Fitted) -> dict[str, Regime]:
    adapters, found = fitted.trials["adapters"], {}
    primary = fitted.primary.fits.panel.blocks.regime
    for name in sorted(set(adapters["regime"][adapters["role"] == "treated"]) - {primary}):
        try:
            fits = fitted.regime(name).fits
        except InputError as error:  # which must not cost the primary result
            reasons = [note("error", message=str(error))]
            found[name] = Regime(verdict="not_estimable", reading="not_estimable", reasons=reasons)
            continue
        found[name] = Regime(
            **dict(slopes_of(fitted.regime(name))),
            span=fits.spans(fits.data(Response("self", "content"))).min(),
            warnings=[*data_warnings(fits.panel, fits.options), *near_copies(fits.panel)],
        )
    return found


def third_person(trials: Trials, study: Study) -> Contrast | None:
    """The primary contrast again, with the model spoken of in the third person in the place of self."""
    comparator, tables = study.analysis.comparator, dict(trials.tables)
    if not {THIRD_PERSON, comparator} <= set(trials["ratings"]["addressee"]):
        return None
    for name in ("ratings", "anchored"):
        kept = trials[name][trials[name]["addressee"].isin([THIRD_PERSON, comparator])]
        tables[name] = kept.replace({"addressee": {THIRD_PERSON: "self"}})
    try:
        regime = Fitted(Trials(tables, trials.metadata), study).primary
    except InputError:  # no adapter of the primary regime rated it
        return None
    regime.fits.slopes("content", regime.fits.panel.addressees)
    return describe(regime, comparator)


def contagion(trials: Trials, study: Study) -> list[Contagion]:
    """For each regime, arm and dose, over its seeds: how far choices and ratings moved against the controls."""
    adapters, ratings, choices = trials["adapters"], trials["ratings"], trials["choices"]
    # The same comparison as for treated adapters, with the contagion adapters in their place.
    recast = adapters[adapters["role"] != "treated"].replace({"role": {"contagion": "treated"}})
    rows = []
    for regime in sorted(set(adapters["regime"][adapters["role"] == "contagion"])):
        blocks = primary_blocks(recast, regime)
        names = blocks.adapters.index
        theirs = choices[(choices["chooser"] != "self") & choices["adapter"].isin(names)]
        rated = set(ratings["addressee"][ratings["adapter"].isin(names)])
        persons = sorted(set(theirs["chooser"]) & rated)
        panel = make_panel(trials, blocks, list(dict.fromkeys(["self", *persons, *sorted(rated)])))
        predicted = p_gamble(theirs.assign(chooser="self")).reindex(names).to_numpy(float)
        found = comparisons(panel)
        k = {(row.arm, row.dose): row for row in k_info(panel, found, study.analysis)}
        keyed = {(row.arm, row.dose): row for row in keyed_k_info(panel, found, study.analysis)}
        for arm, dose in dict.fromkeys((each.arm, each.dose) for each in found):
            group = [each for each in found if (each.arm, each.dose) == (arm, dose)]

            def shift(values: Any, group: Any = group) -> Any:
                return mean_of(np.array([each.shift(values) for each in group]))

            involved = [names[at] for each in group for at in (each.treated, *each.controls)]
            gate = of_adapters(Case(trials, blocks, panel.addressees, study.gates), involved)
            rows.append(
                Contagion(
                    regime=regime,
                    arm=arm,
                    dose=dose,
                    seeds=len(group),
                    answer_mass=gate.status,
                    person=next(iter(persons), None),
                    predicted_choices=shift(predicted),
                    own_choices=shift(panel.p),
                    ratings={who: Measure.of(panel, panel.content(who)).shift(group) for who in panel.addressees},
                    k_info=k.get((arm, dose)),
                    k_info_keyed=keyed.get((arm, dose)),
                )
            )
    return rows
