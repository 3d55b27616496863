"""`run` and `collect`: a study from its file to its trials, and on to its report."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from selfother_stats._errors import InputError, StoppedAtGate
from selfother_stats._files import PathLike
from selfother_stats.analysis.results import Results
from selfother_stats.cli.analyzing import analyze_into
from selfother_stats.cli.folders import RESULT_FILES, locked, set_aside_unless
from selfother_stats.cli.registering import attachment_for
from selfother_stats.exchange.replies import answer_in
from selfother_stats.gates.record import Gate
from selfother_stats.materials.checks import check_study
from selfother_stats.materials.wording import Wording, load_wording
from selfother_stats.registration.record import entries_before_data
from selfother_stats.study.loading import StudyLike, load_study
from selfother_stats.study.schema import Study
from selfother_stats.trials.schema import Trials
from selfother_stats.trials.storage import load_trials, to_tree, write_tree


def run(study: StudyLike, output: PathLike, *, slurm: bool = False) -> Results:
    """Apply the base gates, train and read every adapter, analyse, and write everything to the folder `output`.

    `study` is a study file, a preset's name, or a mapping with the file's keys. Work already finished in `output` is
    reused. If the study stops at a failed gate, its report is written and `StoppedAtGate` is raised. With `slurm`,
    the model runs in SLURM jobs, and this waits for them.
    """
    plan, wording = _checked(study, "--slurm" * slurm)
    with locked(output) as folder:
        trials, failed = _collect_into(folder, plan, wording, slurm)
        results = analyze_into(folder, trials, plan, [])
    _stop_if(failed, f"Report: {folder / 'report.html'}")
    return results


def collect(study: StudyLike, output: PathLike, *, slurm: bool = False) -> xr.DataTree:
    """As `run`, but stop once `trials.nc` is written, and return the trials."""
    plan, wording = _checked(study, "--slurm" * slurm)
    with locked(output) as folder:
        trials, failed = _collect_into(folder, plan, wording, slurm)
    _stop_if(failed, f"Trials: {folder / 'trials.nc'}")
    return to_tree(trials)


def collect_shard(study: StudyLike, output: PathLike, shard: int, of: int) -> int:
    """Do one share of the training and reading, counted from 1, beside others in the same folder.

    Returns how many tasks of the whole study are still undone. Once none is, `run` puts them together.
    """
    if not 1 <= shard <= of:
        raise InputError(f"--shard {shard}/{of}: shards are counted from 1 to N, as in 1/4 to 4/4.")
    plan, wording = _checked(study, "--shard")
    from selfother_stats.data_collection import runner

    with locked(output, f"{shard}-of-{of}") as folder:
        registration_in(folder, plan, wording)
        left, failed = runner.collect_shard(plan, wording, folder, shard, of)
    _stop_if(failed, "For the report, run the same command without --shard.")
    return left


def dry_run(study: StudyLike) -> pd.DataFrame:
    """The adapters, tokens, memory and disk that a study needs. No weights are downloaded, and nothing is written."""
    plan, wording = _checked(study)
    if plan.served.kind:
        from selfother_stats.data_collection.served.costs import costs
    else:
        from selfother_stats.data_collection.costs import costs
    return pd.DataFrame(costs(plan, wording), columns=["need", "amount", "unit"]).set_index("need")


def _checked(study: StudyLike, local_for: str = "") -> tuple[Study, Wording]:
    plan = load_study(study)
    wording = load_wording(plan)
    if plan.model.id is None:
        raise InputError("model.id: the study names no model. Give a Hugging Face id or a local folder.")
    check_study(plan, wording)
    if plan.served.kind and not local_for:
        _require("served", "openai")
    else:
        require_weights(plan, local_for)
    if local_for == "--slurm":
        _require("slurm", "submitit")
    return plan, wording


def require_weights(study: Study, purpose: str) -> None:
    if study.served.kind:
        raise InputError(f"served.kind: {purpose} works on a model's weights, and not through a server.")
    _require("collect", "torch", "transformers", "peft")
    if study.model.quantisation:
        _require("quantise", "bitsandbytes")


def _require(extra: str, *packages: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        raise InputError(
            f"This needs the {extra} extra ({', '.join(missing)} not installed). "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        )


def registration_in(folder: Path, study: Study, wording: Wording) -> dict[str, Any]:
    return attachment_for(study, wording, lambda entries: entries_before_data(entries, folder))


def _collect_into(folder: Path, study: Study, wording: Wording, slurm: bool) -> tuple[Trials, list[Gate]]:
    registration = registration_in(folder, study, wording)
    if study.served.kind:
        from selfother_stats.data_collection.served import collection

        trials, failed = collection.collect(study, wording, folder, answer_in)
    elif slurm:
        from selfother_stats.data_collection import cluster

        trials, failed = cluster.collect(study, wording, folder)
    else:
        from selfother_stats.data_collection import runner

        trials, failed = runner.collect(study, wording, folder)
    trials.metadata.update(registration)
    save_trials(trials, folder)
    return trials, failed


def save_trials(trials: Trials, folder: Path) -> None:
    def same() -> bool:
        old = load_trials(folder / "trials.nc")
        of_study = old.metadata.get("study_hash") == trials.metadata["study_hash"]
        return of_study and old.content_hash() == trials.content_hash()

    set_aside_unless(same, folder, ("trials.nc", *RESULT_FILES))
    write_tree(to_tree(trials), folder / "trials.nc")


def _stop_if(failed: list[Gate], where: str) -> None:
    if failed:
        lines = ["Stopped before training: the untrained model failed a gate, so no result could be interpreted.", ""]
        lines += [f"  {gate.name}: {gate.meaning}" for gate in failed]
        lines += [
            "",
            "Try a larger model, or set `on_gate_failure: exploratory` in the study file to go on anyway.",
            where,
        ]
        raise StoppedAtGate("\n".join(lines))
