"""The order of every collection: the untrained model, its gates, and only then the adapters."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from selfother_stats._progress import say
from selfother_stats.gates.evaluate import evaluate_gates
from selfother_stats.gates.record import Gate
from selfother_stats.study.schema import Study
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.schema import ANSWER, Trials

Outcome = tuple[Trials, list[Gate]]
"""The trials, and the failed base gates at which collection stopped, if it did."""


def failed_gates(untrained: Trials, study: Study) -> list[Gate]:
    gates, _ = evaluate_gates(untrained, primary_blocks(untrained["adapters"], None), study)
    return [gate for gate in gates if gate.status == "fail"]


def through_gates(study: Study, untrained: Trials, go_on: Callable[[], Trials]) -> Outcome:
    masses = {
        name: untrained[name]["answer_mass"].fillna(untrained[name][answer].notna().astype(float)).mean()
        for name, answer in ANSWER.items()
    }
    shares = ", ".join(f"{name.replace('_', ' ')} {mass:.2f}" for name, mass in masses.items())
    say(f"The untrained model's mean probability on the allowed answers: {shares}")
    failed = failed_gates(untrained, study)
    if failed and study.on_gate_failure == "stop":
        return _with(untrained, stopped_at_gate=True, exploratory=False), failed
    if failed:
        say(f"The untrained model failed {', '.join(gate.name for gate in failed)}. Going on as exploratory.")
    return _with(go_on(), stopped_at_gate=False, exploratory=bool(failed)), []


def _with(trials: Trials, **metadata: Any) -> Trials:
    return replace(trials, metadata=trials.metadata | metadata)
