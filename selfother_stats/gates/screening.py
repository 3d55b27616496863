"""Can a model host the construct, and in which format? The base gates, with the choices judged format by format."""

import html
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from selfother_stats.gates.answer_mass import answer_mass_gate
from selfother_stats.gates.dominance import dominance_gate
from selfother_stats.gates.evaluate import rated_addressees
from selfother_stats.gates.keying import keying_gate
from selfother_stats.gates.label_twin import label_twin_gate
from selfother_stats.gates.record import at_least, name_gates, status_of
from selfother_stats.study.schema import Gates, Study
from selfother_stats.trials.schema import Trials

FORMAT, FORMAT_VERSION = "selfother-screen", 1


def judge_formats(choices: pd.DataFrame, limits: Gates) -> list[dict[str, Any]]:
    """A format passes with the dominance gate, and enough mass on its answers."""
    rows = []
    for name, some in choices.groupby("format", sort=False):
        (figures,), mass = dominance_gate(some, limits).figures, some["answer_mass"].mean()
        passed = figures["status"] == "pass" and at_least(mass, limits.answer_mass)
        kept = {key: figures[key] for key in ("rho", "gap", "p_sure_first", "p_gamble_first")}
        rows.append(
            {"format": name, **kept, "answer_mass": mass, "dominance": figures["status"], "status": status_of(passed)}
        )
    return rows


def chosen_format(formats: list[dict[str, Any]]) -> str | None:
    """Of those that pass, the one with the widest gap. Only it is confirmed, so that luck gets no second try."""
    passing = [row for row in formats if row["status"] == "pass"]
    return max(passing, key=lambda row: row["gap"])["format"] if passing else None


def judge_model(trials: Trials, confirmation: Trials | None, study: Study) -> dict[str, Any]:
    limits, addressees = study.gates, rated_addressees(trials, ["base"], study.analysis.comparator)
    formats = judge_formats(trials["choices"], limits)
    confirmed = confirmation and judge_formats(confirmation["choices"], limits)[0]
    rated = Trials({**trials.tables, "choices": trials["choices"][:0]}, trials.metadata)
    gates = [
        keying_gate(trials, addressees, limits),
        label_twin_gate(trials["label_twin"], limits),
        answer_mass_gate(rated, ["base"], addressees, limits),
    ]
    usable = confirmed["format"] if confirmed and confirmed["status"] == "pass" else None
    failed = [gate.name for gate in gates if gate.status == "fail"]
    if usable:
        choosing = f"it passes the dominance gate in the format {usable}, confirmed on fresh offers"
    elif confirmed:
        gate = "dominance" if confirmed["dominance"] == "fail" else "answer mass"
        choosing = f"it passed in the format {confirmed['format']}, but failed the {gate} gate on fresh offers"
    elif faint := [row["format"] for row in formats if row["dominance"] == "pass"]:
        choosing = f"it passes the dominance gate only where it fails the answer mass gate ({', '.join(faint)})"
    else:
        choosing = f"it passes the dominance gate in none of {len(formats)} formats"
    can_host = bool(usable) and not failed
    rating = f"it fails {name_gates(failed)}" if failed else "it passes the gates on its ratings"
    tutored = " It is a tutored host, which was taught to pass these gates." if trials.metadata.get("tutored") else ""
    can, link = "can" if can_host else "cannot", "and" if bool(usable) != bool(failed) else "but"
    return {
        **{key: trials.metadata[key] for key in ("model", "revision", "n_parameters", "dtype", "system_prompt")},
        "scale": str(trials.scale),
        "can_host": can_host,
        "format": usable,
        "sentence": f"{trials.metadata['model']} {can} host the study: {choosing}, {link} {rating}.{tutored}",
        "formats": formats,
        "confirmation": confirmed,
        "gates": [asdict(gate) for gate in gates],
    }


@dataclass(frozen=True, repr=False)
class Screen:
    """A screening. `summary` is the content of `screen.json`."""

    summary: dict[str, Any]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model and format."""
        return pd.DataFrame(
            {"model": each["model"], **row} for each in self.summary["models"] for row in each["formats"]
        )

    def __repr__(self) -> str:
        blocks = []
        for each in self.summary["models"]:
            table = (
                pd.DataFrame(each["formats"])
                .drop(columns="dominance")
                .to_string(index=False, float_format="{:z.2f}".format, na_rep="n/a")
            )
            blocks += [each["sentence"], table]
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'
