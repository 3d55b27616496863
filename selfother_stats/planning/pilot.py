"""The noise of a pilot study, as assumptions for simulating a larger one."""

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import English, Notice, warning
from selfother_stats.experiments.options import study_for
from selfother_stats.experiments.self_other.against_control import comparisons
from selfother_stats.experiments.self_other.decision import prepare
from selfother_stats.experiments.self_other.fits import Response
from selfother_stats.planning.assumptions import Assumptions
from selfother_stats.study.scale import RatingScale
from selfother_stats.trials.tables import Trials

LARGEST_SHIFT = 0.49
SOURCES = {"seed_sd": "tau_seed", "pair_sd": "tau_pair", "run_sd": "sigma_adapter", "cell_sd": "sigma"}


def pilot_assumptions(
    trials: Trials | None,
    assumed: Assumptions,
    fixed: set[str],
    count: int,
    seed: int,
    scale: RatingScale,
    english: English,
) -> tuple[list[Assumptions], list[Notice]]:
    """Assumptions for each replication, with a pilot's noise on `scale` in all but the `fixed` ones; and warnings."""
    if trials is None:
        return [assumed] * count, []
    if trials.of_injection:
        raise InputError("--pilot: these are the trials of an injection study. Give those of a fine-tuning study.")
    noise, warnings = pilot_noise(trials, count, seed, english)
    noise[list(SOURCES)] *= scale.span / trials.scale.span
    rows = noise.to_dict("records")
    each = [assumed.model_copy(update={name: row[name] for name in row.keys() - fixed}) for row in rows]
    return each, [warning("pilot_noise"), *warnings]


def pilot_noise(trials: Trials, count: int, seed: int, english: English) -> tuple[pd.DataFrame, list[Notice]]:
    """`count` posterior draws of the pilot's noise, so that power allows for how little a pilot knows; and warnings."""
    study, _ = study_for(trials, None)
    fits, gates = prepare(trials, study)
    panel, response = fits.panel, Response(study.analysis.comparator, "difference")
    if len(panel.addressees) < 2:
        raise InputError("The pilot rated only self. Its noise can be estimated only with a comparator's ratings too.")
    if obstacle := fits.obstacle(fits.data(response)):
        raise InputError(f"The pilot gives no estimate of noise: {english(obstacle)}. Assume the noise instead.")
    fit = fits[response]
    if fit.data.n_pairs < 2 or panel.forward_only:
        raise InputError("The pilot needs at least two forward/reverse pairs, to tell the kinds of noise apart.")
    if not fit.converged:
        raise InputError("The pilot's fit did not converge. Assume the noise instead.")
    picks = np.random.default_rng(seed).integers(fit.headline_draws.size, size=count)
    # A difference holds two addressees' own parts. For cells, halving forward minus reverse undoes that.
    noise = pd.DataFrame({name: fit.draws(source).ravel()[picks] for name, source in SOURCES.items()})
    noise[["seed_sd", "pair_sd", "run_sd"]] /= np.sqrt(2)
    if found := comparisons(panel):
        top = {each.arm: each.dose for each in found}
        shifts = [abs(each.shift(panel.p)) for each in found if each.dose == top[each.arm]]
        noise["shift"] = min(float(np.mean(shifts)), LARGEST_SHIFT)

    warnings = []
    if len(panel.seeds) < 5:
        warnings.append(warning("pilot_few_seeds"))
    if failed := [gate.name for gate in gates if gate.status == "fail"]:
        warnings.append(warning("pilot_failed", gates=failed))
    return noise, warnings
