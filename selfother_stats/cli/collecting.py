"""The commands that need a model."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

import selfother_stats as api
from selfother_stats.cli.options import (
    AllowCode,
    File,
    Folder,
    Quiet,
    SameWeights,
    Seed,
    Shard,
    Slurm,
    StudyName,
    Verbose,
    reported,
    wrote,
)
from selfother_stats.core.errors import InputError


def screen(
    models: Annotated[list[str], typer.Argument(help="Hugging Face ids or local folders.")],
    output: Folder = Path("selfother-screen"),
    study: Annotated[
        str | None, typer.Option(metavar="FILE", help="Gives the construct, thresholds and precision.")
    ] = None,
    format_: Annotated[list[str] | None, typer.Option("--format", help="Only this format. May be repeated.")] = None,
    offers: Annotated[int, typer.Option(help="Offers to read in each format.")] = 24,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Say whether a model can host the study, and in which answer format, before any training."""
    found = api.screen(models, output, study=study, formats=format_, offers=offers)
    hosts = [name for name, each in zip(dict.fromkeys(models), found.record.models, strict=True) if each.can_host]
    if hosts:
        next_step = "selfother init --model {}, and then: selfother pilot study.yaml --screened {}"
        wrote(f"{found}\n\nReport:", output / "screen.html", next_step, hosts[0], output)
    else:
        wrote(f"{found}\n\nReport:", output / "screen.html", "screen another model")


def pilot(
    study: Annotated[Path, typer.Argument(help="A study file that is not yet registered.")],
    output: Folder = Path("selfother-pilot"),
    screened: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the answer format from this screening.")
    ] = None,
    minutes: Annotated[float, typer.Option(help="After so long, no further training is begun.")] = 120,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Find a learning rate and steps that work, from choices alone, and write them into the study file."""
    found = api.pilot(study, output, screened=screened, minutes=minutes)
    wrote(f"{found}\n\nThe settings are in {study}. Report:", output / "pilot.html", "selfother register {}", study)


def status(folder: Annotated[Path, typer.Argument(help="The output folder of a run or a pilot.")]) -> None:
    """Show what is done, what is left, and whether the run is alive. No rating is shown."""
    print(api.status(folder))


def tutor(
    model: Annotated[str, typer.Argument(help="A Hugging Face id or a local folder.")],
    output: Folder,
    study: Annotated[
        str | None, typer.Option(metavar="FILE", help="Gives the construct, scale, precision and device.")
    ] = None,
    steps: Annotated[int, typer.Option(help="Of each of the two rounds.")] = 400,
    learning_rate: Annotated[float, typer.Option(help="At its peak.")] = 0.0015,
    rank: Annotated[int, typer.Option(help="Of the LoRA.")] = 8,
    seed: Seed = 0,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Teach a small model the skills that the gates ask for, so that it can host a test of the instrument."""
    folder = api.tutor(model, output, study=study, steps=steps, learning_rate=learning_rate, rank=rank, seed=seed)
    wrote("Host:", folder, "selfother screen {}, and then name it as model.id in a study file", folder)


def run(
    study: StudyName,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
    ] = None,
    no_analyze: Annotated[bool, typer.Option("--no-analyze", help="Stop at trials.nc.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print the adapters, tokens, time, memory and disk.")
    ] = False,
    slurm: Slurm = False,
    shard: Shard = None,
    experiment: Annotated[
        str | None, typer.Option(help="self_other, injection or prediction. By default, what the study describes.")
    ] = None,
    allow_code: AllowCode = None,
    same_weights: SameWeights = False,
    keep_training_text: Annotated[
        bool, typer.Option("--keep-training-text", help="Store and show the text of your own training files.")
    ] = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Apply the gates, train, read, analyse and report. Run it again to resume."""
    options: dict[str, Any] = {
        "slurm": slurm,
        "experiment": experiment,
        "allow_code": allow_code,
        "same_weights": same_weights,
        "keep_training_text": keep_training_text,
    }
    if dry_run:
        for need, amount, unit in api.dry_run(study, experiment=experiment).itertuples():
            places = 0 if not unit.startswith(("GB", "hours")) else 2 if amount < 10 else 1
            print(f"{need:<20} {amount:>15,.{places}f}  {unit}".rstrip())
        wrote("Nothing was", "written.", "selfother run {} -o FOLDER", study)
    elif output is None:
        raise InputError("Name the folder to write to, with -o DIR.")
    elif shard is not None:
        if slurm or not (found := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard)):
            raise InputError(f"--shard {shard}: write it as I/N, such as 1/4, and without --slurm.")
        left = api.collect_shard(study, output, int(found[1]), int(found[2]), experiment=experiment)
        others = f"{left} tasks of other shards are not. Once they are" if left else "So are all the others. Now"
        print(f"Shard {shard} is done. {others}, run the same command without --shard.")
    elif no_analyze:
        api.collect(study, output, **options)
        wrote("Trials:", output / "trials.nc", "selfother analyze {} -o {}", output, output)
    else:
        reported(api.run(study, output, **options), output)


def inject(
    study: Annotated[str, typer.Argument(help="A study file, or a preset such as injection.")],
    output: Folder,
    no_analyze: Annotated[bool, typer.Option("--no-analyze", help="Stop at trials.nc.")] = False,
    slurm: Slurm = False,
    shard: Shard = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Inject concepts into a model, and ask it about itself and about another. Run it again to resume."""
    run(study, output, no_analyze, slurm=slurm, shard=shard, experiment="injection")


def score(
    trials: Annotated[str, typer.Argument(help="A trials.nc with free replies, or its folder.")],
    output: File,
    scorer: Annotated[Path | None, typer.Option(metavar="FILE", help="A pattern, a function or a judge.")] = None,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own labels for some replies.")] = None,
    allow_code: AllowCode = None,
    same_weights: SameWeights = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Score stored replies again, or check their scores against your labels. The studied model is not needed."""
    api.score(trials, output, scorer=scorer, labels=labels, allow_code=allow_code, same_weights=same_weights)
    wrote("Trials:", output, "selfother analyze {} -o results", output)
