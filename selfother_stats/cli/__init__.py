"""The command line: each command parses its words, calls its function, and prints."""

import errno
import gc
import logging
import os
import sys
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from selfother_stats.cli import analysing, collecting, preparing
from selfother_stats.cli.options import Quiet, Verbose
from selfother_stats.cli.signals import stopping_cleanly
from selfother_stats.core.errors import InputError, StoppedAtGate, WriteError

COMMANDS: dict[Callable[..., None], str] = {
    preparing.init: "init protocol -o study.yaml",
    collecting.screen: "screen HuggingFaceTB/SmolLM2-360M-Instruct",
    collecting.pilot: "pilot study.yaml -o piloted",
    preparing.simulate: "simulate concept -o simulated.nc",
    preparing.power: "power study.yaml --seeds 2,3,4 -o plan",
    preparing.register: "register study.yaml",
    preparing.join: "join protocol.yaml 'Lab A' --model Qwen/Qwen2.5-7B-Instruct -o lab-a.yaml",
    collecting.run: "run study.yaml -o runs/mine",
    collecting.status: "status runs/mine",
    collecting.inject: "inject injection -o runs/injection",
    collecting.tutor: "tutor HuggingFaceTB/SmolLM2-135M-Instruct -o host",
    collecting.score: "score runs/mine --scorer judge.yaml -o scored.nc",
    analysing.import_: "import --choices choices.csv --ratings ratings.csv",
    analysing.export: "export runs/mine -o tables",
    analysing.analyze: "analyze example -o results",
    analysing.pool: "pool lab-a lab-b lab-c -o pooled",
    analysing.redraw: "redraw results --paper",
}
"""In the order of a study, each with its example."""


class _PlainFlags:
    def get_params(self, ctx: Any) -> Any:
        """A flag takes no value, so its help shows none."""
        params = super().get_params(ctx)  # type: ignore[misc]
        for each in params:
            if getattr(each, "is_flag", False):
                each.metavar = " "
        return params


class _Command(_PlainFlags, TyperCommand):
    pass


class _Group(_PlainFlags, TyperGroup):
    pass


app = typer.Typer(
    cls=_Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    epilog="Example: selfother analyze example -o results",
)
for _command, _example in COMMANDS.items():
    app.command(_command.__name__.rstrip("_"), cls=_Command, epilog=f"Example: selfother {_example}")(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("selfother-stats"))
        raise typer.Exit


@app.callback()
def selfother(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Is a fine-tuned model's self-report self-specific, or did its concept move for everyone?"""


def _silence_libraries() -> None:
    """What a user can act on, the package says itself. --verbose shows the rest."""
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    logging.basicConfig(level=logging.ERROR)
    if not {"-v", "--verbose"} & set(sys.argv):
        for name in ("TRANSFORMERS_VERBOSITY", "HF_HUB_VERBOSITY"):
            os.environ.setdefault(name, "error")


def main() -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # a narrow console encoding must not cost the summary
    # Importing and compiling make millions of lasting objects. Sweeping those for garbage takes seconds.
    gc.set_threshold(200_000)
    os.environ.setdefault("NUMBA_OPT", "1")  # the models are so small that optimising harder costs more than it saves
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then fills a large new tensor six times as fast on Linux
    _silence_libraries()
    try:
        with stopping_cleanly():
            app(prog_name="selfother")
    except OSError as error:  # from a library that writes a cache of its own
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        print(f"Error: {WriteError(error.filename or 'A cache file', os.strerror(error.errno))}", file=sys.stderr)
        sys.exit(2)
    except StoppedAtGate as stop:
        print(stop)
        sys.exit(3)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
