"""The options that several commands share, and how a command ends."""

import logging
import shlex
import warnings
from pathlib import Path
from typing import Annotated

import typer

from selfother_stats.core.errors import InputError


def _quieter(wanted: bool) -> None:
    if wanted:
        logging.getLogger("selfother_stats").setLevel(logging.WARNING)


def _louder(wanted: bool) -> None:
    if wanted:
        logging.getLogger("selfother_stats").setLevel(logging.DEBUG)
        warnings.resetwarnings()
        logging.getLogger().setLevel(logging.WARNING)


Quiet = Annotated[bool, typer.Option("--quiet", "-q", callback=_quieter, help="Show only warnings and the result.")]
Verbose = Annotated[
    bool,
    typer.Option("--verbose", "-v", callback=_louder, help="Also show each task and fit, and the libraries' warnings."),
]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
File = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
StudyName = Annotated[str, typer.Argument(help="A study file, or a preset such as protocol or tutored-self.")]
Assume = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Change an assumption. May be repeated.")]
Seed = Annotated[int, typer.Option(help="Fixes the random numbers.")]
Table = Annotated[list[str] | None, typer.Option(metavar="FILE", help="A file, or a glob in quotes. May be repeated.")]
Claims = Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Try a claim, in quotes. May be repeated.")]
Slurm = Annotated[bool, typer.Option("--slurm", help="Run the model in SLURM jobs, and wait for them.")]
Shard = Annotated[str | None, typer.Option(metavar="I/N", help="Do only share I of N, counted from 1.")]
AllowCode = Annotated[Path | None, typer.Option(metavar="FILE", help="Let this Python file run as the scorer.")]
SameWeights = Annotated[
    bool, typer.Option("--same-weights", help="Use a server's stored reads, even where they cannot be checked.")
]
PRESETS = (
    "protocol (for a 7B model), tutored-self, tutored-concept, tutored-plain, demo, time, sycophancy, prediction, "
    "injection, betley-2025, bozoukov-2025, bozoukov-2025-gemma or wang-2025."
)
SCENARIOS = "concept, self_specific, no_shift, drift_only, floor, acquiescent or label_blind."


def pairs_of(option: str, settings: list[str], example: str) -> dict[str, str]:
    found = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals or name in found:
            raise InputError(f"{option} {setting}: write NAME=VALUE, such as {example}, and each name once.")
        found[name] = value
    return found


def wrote(what: str, path: object, next_step: str, *paths: object) -> None:
    """Each of `paths` fills a {} in the next step, quoted for a shell."""
    print(f"{what} {path}\nNext: {next_step.format(*(shlex.quote(str(each)) for each in paths))}")


def reported(results: object, folder: Path) -> None:
    step = "open it in a browser. For LaTeX tables, macros and PDF figures: selfother redraw {} --paper"
    wrote(f"{results}\n\nReport:", folder / "report.html", step, folder)
