"""The commands that work on stored trials and results."""

from itertools import cycle
from pathlib import Path
from typing import Annotated

import typer

import selfother_stats as api
from selfother_stats.cli.options import (
    Claims,
    File,
    Folder,
    Quiet,
    Table,
    Verbose,
    pairs_of,
    reported,
    wrote,
)
from selfother_stats.core.errors import InputError


def analyze(
    trials: Annotated[str, typer.Argument(help="A trials.nc, its folder, or the word example.")],
    output: Folder = Path("selfother-results"),
    study: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take claims, analysis and gate options from it.")
    ] = None,
    rope: Annotated[float | None, typer.Option(help="Short for --set analysis.rope=NUMBER.")] = None,
    set_: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change an option, as in analysis.priors.tau_pair=0.5."),
    ] = None,
    claim: Claims = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND=NAME", help="An adapter, pair, seed or arm, as in seed=1. May be repeated."),
    ] = None,
    reason: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Why it is left out: one for all, or one for each.")
    ] = None,
    multiverse: Annotated[bool, typer.Option("--multiverse", help="Also draw the specification curve.")] = False,
    bayes_factor: Annotated[bool, typer.Option("--bayes-factor", help="Also give it, for the ROPE.")] = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Compute the statistics and write the report. Needs no model and no torch."""
    settings = pairs_of(
        "--set", [*(set_ or []), *([] if rope is None else [f"analysis.rope={rope}"])], "analysis.rope=0.1"
    )
    results = api.analyze(
        trials,
        output,
        study=study,
        settings=settings,
        claims=claim or (),
        leave_out=_left_out(leave_out or [], reason or []),
        multiverse=multiverse,
        bayes_factor=bayes_factor,
    )
    reported(results, output)


def redraw(
    results: Annotated[Path, typer.Argument(help="A results.json or screen.json, or its folder.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="By default, that folder.")
    ] = None,
    paper: Annotated[bool, typer.Option("--paper", help="Also write LaTeX tables, macros, BibTeX and PDFs.")] = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Write a report again from saved results, without sampling, and the files for a paper."""
    page = api.redraw(results, output, paper=paper)
    if paper:
        folder = page.with_name("report-paper")
        wrote(f"Report: {page}\nFor a paper:", folder, "see how each file is used in {}", folder / "example.tex")
    else:
        wrote("Report:", page, "open it in a browser.")


def pool(
    studies: Annotated[list[str], typer.Argument(help="A pool file; or trials files, results files and folders.")],
    output: Folder = Path("selfother-pool"),
    allow_mixed: Annotated[
        bool, typer.Option("--allow-mixed", help="Pool different constructs, comparators or regimes.")
    ] = False,
    rope: Annotated[float | None, typer.Option(help="Half-width of the ROPE: the protocol's, or 0.25.")] = None,
    mu_scale: Annotated[
        float | None, typer.Option(help="SD of the normal prior on the mean: 1, or 4 for injection.")
    ] = None,
    tau_scale: Annotated[
        float | None, typer.Option(help="Half-normal scale of the SD between studies: 0.25, or 1 for injection.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the random numbers.")] = None,
    set_: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Analyse every study again with this option changed."),
    ] = None,
    claim: Claims = None,
    at_size: Annotated[
        list[str] | None, typer.Option(metavar="SIZE", help="Predict at this size, such as 70B. May be repeated.")
    ] = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Pool studies across collaborators, and write the pool's report."""
    pooled = api.pool(
        studies,
        output,
        allow_mixed=allow_mixed,
        rope=rope,
        mu_scale=mu_scale,
        tau_scale=tau_scale,
        seed=seed,
        claims=claim or (),
        at_size=at_size or (),
        settings=pairs_of("--set", set_ or [], "analysis.priors.slope=0.5"),
    )
    reported(pooled, output)


def import_(
    source: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[SOURCE]", help="A folder or workbook of tables, or a folder that export wrote."),
    ] = None,
    output: File = Path("trials.nc"),
    choices: Table = None,
    ratings: Table = None,
    adapters: Table = None,
    label_twin: Table = None,
    anchored: Table = None,
    answers: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Ids and answers for an exported study.")
    ] = None,
    scale: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LO HI", help="The ends of the rating scale, unless the files give them."),
    ] = None,
    map_: Annotated[Path | None, typer.Option("--map", metavar="FILE", help="Says where each column is.")] = None,
    study: Annotated[str | None, typer.Option(metavar="FILE", help="Attach its options and its registration.")] = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Make a trials file of other people's CSV, TSV, JSON Lines, Parquet or xlsx tables."""
    from selfother_stats.api.import_trials import import_into

    if source and len(source) > 1:
        raise InputError(
            f"{source[-1]}: it belongs to no table. Put a pattern in quotes, as in --ratings 'data/*.csv'."
        )
    tables = {
        "choices": choices,
        "ratings": ratings,
        "adapters": adapters,
        "label_twin": label_twin,
        "anchored": anchored,
    }
    imported = import_into(source[0] if source else None, output, tables | {"answers": answers}, scale, map_, study)
    print(*imported.account, "", sep="\n")
    wrote("Trials:", output, "check the account above, then: selfother analyze {} -o results", output)


def export(
    source: Annotated[str, typer.Argument(help="Trials or their folder; a study file or a preset; or a pool file.")],
    output: Folder,
    format_: Annotated[str | None, typer.Option("--format", help="For tables: csv (the default) or parquet.")] = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Write trials or a pool as tidy tables, or a study as training files and prompts for any other stack."""
    folder = api.export(source, output, format=format_)
    names = sorted(path.name for path in folder.iterdir())
    back = "selfother import {}" + " --answers FILE" * ("kit.json" in names)
    if "pool.yaml" in names:
        back = "selfother pool {}/pool.yaml"
    wrote(f"Wrote to {output}:", ", ".join(names), f"send the folder. To read it back: {back}", output)


def _left_out(things: list[str], reasons: list[str]) -> list[dict[str, str]]:
    if len(reasons) not in ((1, len(things)) if things else (0,)):
        raise InputError("--leave-out and --reason TEXT go together: give one reason for all, or one for each.")
    named = [pairs_of("--leave-out", [thing], "seed=1") for thing in things]
    return [each | {"reason": reason} for each, reason in zip(named, cycle(reasons))]
