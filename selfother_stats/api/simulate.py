"""`simulate`: a study whose truth is known."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import xarray as xr

from selfother_stats.api.arguments import public
from selfother_stats.api.studies import open_study
from selfother_stats.core.errors import InputError
from selfother_stats.core.files import PathLike
from selfother_stats.core.paths import short_name
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.planning.prediction_truths import Truth, simulate_predictions, truth_named
from selfother_stats.planning.sizes import check_whole, plannable
from selfother_stats.registration.entries import attachment, entries_of
from selfother_stats.study.loading import StudyLike
from selfother_stats.study.yaml_file import validate
from selfother_stats.trials.storage import load_trials, to_tree, write_tree


@public
def simulate(
    scenario: str,
    output: PathLike | None = None,
    *,
    study: StudyLike = "protocol",
    assume: Mapping[str, object] | None = None,
    seed: int = 0,
) -> xr.DataTree:
    """Simulate the trials of a study.

    Parameters
    ----------
    scenario
        The truth, such as `concept` or `self_specific`.
    output
        A file to write them to. It may replace simulated trials, but nothing else.
    study
        The design: a study file, a preset's name or a mapping.
    assume
        Changes the scenario's assumptions, as in `{"self_slope": 0.5}`.
    seed
        Fixes the random numbers.

    Examples
    --------
    >>> so.simulate("concept", assume={"self_slope": 0.5})["adapters"].sizes["row"]
    21
    """
    check_whole("seed", [seed], least=0)
    plan = open_study(study)
    if plan.predicts:
        truth = validate(truth_named(scenario).model_dump() | dict(assume or {}), Truth, "assume")
        trials = simulate_predictions(plan, truth, int(seed))
    else:
        trials = simulate_trials(plannable(plan, every_regime=True), assumptions_for(scenario, assume), int(seed))
    # The trials hold the study as it was written, and rehearse its registration.
    about = trials.metadata.updated(study=plan.resolved() | {"name": f"{plan.name} (simulated)"})
    if "model" in plan.open:
        about = about.updated(model=plan.model.id and short_name(plan.model.id))
    if entries := entries_of(plan):
        about = about.updated(registration=attachment(entries, None, len(entries)))
    tree = to_tree(replace(trials, metadata=about))
    if output is not None:
        path = Path(output).expanduser()
        if path.exists() and not _is_simulated(path):
            raise InputError(f"{path} already exists and is not a simulated trials file. Choose another name.")
        write_tree(tree, path)
    return tree


def _is_simulated(path: Path) -> bool:
    try:
        return path.is_file() and bool(load_trials(path).metadata.simulation)
    except InputError:
        return False
