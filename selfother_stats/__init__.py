"""Is a fine-tuned language model's self-report self-specific, or did its concept move for everyone?

The names in `__all__` are the public interface. They load on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selfother_stats._errors import InputError, StoppedAtGate
    from selfother_stats.analysis.results import Results
    from selfother_stats.cli.analyzing import analyze
    from selfother_stats.cli.exchanging import export, import_trials
    from selfother_stats.cli.injecting import collect_injection, inject
    from selfother_stats.cli.planning import power, simulate
    from selfother_stats.cli.pooling import pool
    from selfother_stats.cli.redrawing import figures, redraw
    from selfother_stats.cli.registering import register
    from selfother_stats.cli.running import collect, collect_shard, dry_run, run
    from selfother_stats.cli.screening import screen
    from selfother_stats.cli.tutoring import tutor
    from selfother_stats.gates.screening import Screen
    from selfother_stats.planning.power import Power
    from selfother_stats.study.loading import init
    from selfother_stats.trials.storage import open_trials

__all__ = [
    "InputError",
    "Power",
    "Results",
    "Screen",
    "StoppedAtGate",
    "analyze",
    "collect",
    "collect_injection",
    "collect_shard",
    "dry_run",
    "export",
    "figures",
    "import_trials",
    "init",
    "inject",
    "open_trials",
    "pool",
    "power",
    "redraw",
    "register",
    "run",
    "screen",
    "simulate",
    "tutor",
]

_HOMES = {
    "InputError": "_errors",
    "Power": "planning.power",
    "Results": "analysis.results",
    "Screen": "gates.screening",
    "StoppedAtGate": "_errors",
    "analyze": "cli.analyzing",
    "collect": "cli.running",
    "collect_injection": "cli.injecting",
    "collect_shard": "cli.running",
    "dry_run": "cli.running",
    "export": "cli.exchanging",
    "figures": "cli.redrawing",
    "import_trials": "cli.exchanging",
    "init": "study.loading",
    "inject": "cli.injecting",
    "open_trials": "trials.storage",
    "pool": "cli.pooling",
    "power": "cli.planning",
    "redraw": "cli.redrawing",
    "register": "cli.registering",
    "run": "cli.running",
    "screen": "cli.screening",
    "simulate": "cli.planning",
    "tutor": "cli.tutoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
