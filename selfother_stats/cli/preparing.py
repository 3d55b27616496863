"""The commands that come before any data."""

from pathlib import Path
from typing import Annotated

import typer

import selfother_stats as api
from selfother_stats.cli.options import (
    PRESETS,
    SCENARIOS,
    Assume,
    File,
    Folder,
    Quiet,
    Seed,
    StudyName,
    Verbose,
    pairs_of,
    wrote,
)
from selfother_stats.core.errors import InputError


def init(
    preset: Annotated[str, typer.Argument(help=PRESETS)] = "protocol",
    output: File = Path("study.yaml"),
    construct: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A construct of your own, to check or to make.")
    ] = None,
    items: Annotated[Path | None, typer.Option(metavar="FILE", help="Your items, to make the construct of.")] = None,
    poles: Annotated[
        tuple[str, str] | None, typer.Option(metavar="LOW HIGH", help="Two adjectives. The second is counted.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="ID", help="In place of the preset's model.")] = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Write a study file, with a comment on every key, and a construct for a behaviour of your own."""
    path = api.init(preset, output, construct=construct, items=items, poles=poles, model=model)
    wrote("Wrote", path, "edit it, and see what it needs with: selfother run {} --dry-run", path)


def register(
    study: Annotated[Path, typer.Argument(help="A study file or a pool file.")],
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why a registered study is amended.")] = None,
    after_data: Annotated[
        bool | None, typer.Option("--after-data/--before-data", help="Has anyone seen any of this study's data?")
    ] = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Freeze a study or a pool under a hash and write its pre-registration, or record an amendment."""
    text = api.register(study, reason=reason, after_data=after_data)
    wrote("Text to post:", text, "post it where its date is kept, and keep the record that lies beside {}", study)


def join(
    protocol: Annotated[Path, typer.Argument(help="A registered study file that leaves some keys open.")],
    lab: Annotated[str, typer.Argument(help="The lab's name, from which its seeds are made.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new study file, or a new folder for a kit.")],
    model: Annotated[str | None, typer.Option(metavar="ID", help="The lab's model.")] = None,
    revision: Annotated[str | None, typer.Option(metavar="COMMIT", help="That model's revision.")] = None,
    kit: Annotated[bool, typer.Option("--kit", help="Write training files and prompts for another stack.")] = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Give a lab its study file or its kit, with its own model and seeds, under a protocol's registration."""
    path = api.join(protocol, lab, output, model=model, revision=revision, kit=kit)
    if kit:
        wrote("Wrote", path, "send the folder. To read it back: selfother import {} --answers FILE", path)
    else:
        wrote(
            "Wrote", path, "send it with its .registration.json. The lab starts with: selfother run {} --dry-run", path
        )


def simulate(
    scenario: Annotated[str, typer.Argument(help=SCENARIOS)],
    output: File = Path("simulated.nc"),
    study: Annotated[str, typer.Option(help="The design: a study file or a preset.")] = "protocol",
    assume: Assume = None,
    seed: Seed = 0,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Write the trials of a simulated study."""
    api.simulate(scenario, output, study=study, assume=_assumptions(assume), seed=seed)
    wrote("Trials:", output, "selfother analyze {} -o {}", output, f"{output.stem}-results")


def power(
    study: StudyName = "protocol",
    output: Folder = Path("selfother-power"),
    scenario: Annotated[str, typer.Option(help=f"The assumed effects: {SCENARIOS}")] = "self_specific",
    assume: Assume = None,
    pilot: Annotated[str | None, typer.Option(metavar="TRIALS", help="Take the noise from these trials.")] = None,
    seeds: Annotated[str | None, typer.Option(metavar="N,N", help="Numbers of seeds to try.")] = None,
    doses: Annotated[str | None, typer.Option(metavar="N,N", help="Numbers of doses to try.")] = None,
    pairs: Annotated[str | None, typer.Option(metavar="N,N", help="Numbers of pairs to try.")] = None,
    replications: Annotated[int, typer.Option(help="Simulated studies for each design.")] = 100,
    probability: Annotated[float, typer.Option(help="The probability that a design must reach.")] = 0.8,
    seed: Seed = 0,
    jobs: Annotated[int | None, typer.Option(help="Processes to use; by default, one a core.")] = None,
    claim: Annotated[str | None, typer.Option(metavar="TEXT", help="Plan for a claim, by its text or name.")] = None,
    labs: Annotated[str | None, typer.Option(metavar="N,N", help="For a pool file: numbers of labs to try.")] = None,
    spread: Annotated[
        float | None, typer.Option(help="For a pool file: the SD of the true difference between models, 0.15.")
    ] = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Give the probability of each verdict by seeds, doses and pairs, and the cheapest adequate design.

    For a pool file, give it by the number of labs.
    """
    result = api.power(
        study,
        output,
        scenario=scenario,
        assume=_assumptions(assume),
        pilot=pilot,
        seeds=_numbers("seeds", seeds),
        doses=_numbers("doses", doses),
        pairs=_numbers("pairs", pairs),
        replications=replications,
        probability=probability,
        seed=seed,
        jobs=jobs,
        claim=claim,
        labs=_numbers("labs", labs),
        spread=spread,
    )
    step = "list the labs in your pool file" if "labs" in result.table else "put a design in your study file"
    wrote(f"{result}\n\nReport:", output / "power.html", f"{step}, then: selfother register FILE")


def _assumptions(settings: list[str] | None) -> dict[str, str]:
    return pairs_of("--assume", settings or [], "self_slope=0.5")


def _numbers(option: str, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--{option} {text}: write whole numbers with commas between them, such as 2,3,4.") from None
