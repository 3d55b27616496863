"""`inject`: the concept-injection experiments, from a study file to their report."""

from pathlib import Path

import xarray as xr

from selfother_stats._errors import InputError
from selfother_stats._files import PathLike, digest
from selfother_stats.analysis.results import Results
from selfother_stats.cli.analyzing import analyze_into
from selfother_stats.cli.folders import locked
from selfother_stats.cli.running import registration_in, require_weights, save_trials
from selfother_stats.materials.injection_prompts import injection_hash
from selfother_stats.materials.injection_wording import InjectionWording, injection_wording
from selfother_stats.materials.wording import load_wording
from selfother_stats.registration.record import entries_of
from selfother_stats.study.loading import StudyLike, load_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials
from selfother_stats.trials.storage import to_tree


def inject(study: StudyLike, output: PathLike) -> Results:
    """Inject concepts into the study's untrained model, ask it about itself and about another, and analyse.

    Everything is written to the folder `output`, and work already finished there is reused.
    """
    plan, wording = _checked(study)
    with locked(output) as folder:
        return analyze_into(folder, _collect_into(folder, plan, wording), plan, [])


def collect_injection(study: StudyLike, output: PathLike) -> xr.DataTree:
    """As `inject`, but stop once `trials.nc` is written, and return the trials."""
    plan, wording = _checked(study)
    with locked(output) as folder:
        return to_tree(_collect_into(folder, plan, wording))


def _checked(study: StudyLike) -> tuple[Study, InjectionWording]:
    plan = load_study(study)
    if plan.model.id is None:
        raise InputError("model.id: the study names no model. Give a Hugging Face id or a local folder.")
    wording = injection_wording(plan)
    require_weights(plan, "inject")
    return plan, wording


def _collect_into(folder: Path, study: Study, wording: InjectionWording) -> Trials:
    from selfother_stats.data_collection import injection

    prompts = injection_hash(study, wording)
    metadata = {"study": study.resolved(), "study_hash": digest([study.departures(), prompts]), "probe_hash": prompts}
    # A registration that lists no experiment has planned none.
    if any(entry["study"].get("injection", {}).get("experiments") for entry in entries_of(study)):
        metadata |= registration_in(folder, study, load_wording(study))
    trials = injection.collect(study, wording, folder, metadata)
    save_trials(trials, folder)
    return trials
