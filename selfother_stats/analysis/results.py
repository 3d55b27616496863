"""What an analysis returns, and its two data files."""

import html
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from selfother_stats._files import write_json
from selfother_stats.trials.storage import write_tree

FORMAT_VERSION = 2


@dataclass(frozen=True, repr=False)
class Results:
    """An analysis. `summary` is the content of `results.json`, and `posterior` that of `posterior.nc`."""

    summary: dict[str, Any]
    posterior: xr.DataTree

    @property
    def verdict(self) -> str:
        """The conclusion that may be published."""
        return str(self.summary["verdict"])

    @property
    def reading(self) -> str:
        """What the estimates alone say, before gates and checks have had their say."""
        return str(self.summary["reading"])

    def __repr__(self) -> str:
        summary = upgraded(self.summary)
        lines = [summary["sentence"], *summary["notices"], summary["registration"]["sentence"]]
        not_a_finding = " (not a finding)" * is_flawed(summary)
        facts = {"Gates": ", ".join(f"{gate['name']} {gate['status']}" for gate in summary["gates"])}
        if summary["difference"]:
            facts[f"Self minus {summary['provenance']['comparator']}"] = interval(summary["difference"]) + not_a_finding
            facts["Reading"] = "; ".join([self.reading, *summary["labels"]]) + not_a_finding
            facts["Rules"] = rules_text(summary["rules"])
        elif summary["slopes"].get("self"):
            facts["Self slope"] = "; ".join([interval(summary["slopes"]["self"]), *summary["labels"]]) + not_a_finding
        if registered := summary["registered_estimate"]:
            facts["Protocol's bootstrap"] = f"{interval(registered)}; {rules_text(registered['rules'])}"
        for label, key in (("k_info at top dose", "k_info"), ("Keyed k_info", "k_info_keyed")):
            if top := {row["arm"]: row for row in summary[key]}:
                facts[label] = ", ".join(f"{arm} {k_text(row)}" for arm, row in top.items())
        if more := len(summary["warnings"]) - len(summary["notices"]):
            facts["Warnings"] = f"{more}, in the report and in summary['warnings']"
        lines += ["", *(f"  {name:<20} {text}" for name, text in facts.items())]
        if any(summary["slopes"].values()):
            lines.append(
                f"  Slopes are rating points ({summary['scale']}) per 0.1 of P(gamble), with 95% intervals. "
                f"ROPE ±{summary['rope']:g}."
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'


def upgraded(summary: dict[str, Any]) -> dict[str, Any]:
    """A study's results of any format, in the newest. Format 1 was on 1-9, and its `k_info` is the keyed variant."""
    if summary.get("format_version") != 1:
        return summary

    def renamed(part: dict[str, Any], absent: Any) -> dict[str, Any]:
        return part | {"k_info": absent, "k_info_keyed": part.get("k_info", absent)}

    return renamed(summary, []) | {
        "format_version": FORMAT_VERSION,
        "scale": "1-9",
        "k_info_convention": None,
        "k_info_keyed_convention": summary.get("k_info_convention"),
        "regimes": {name: renamed(each, []) for name, each in summary.get("regimes", {}).items()},
        "contagion": [renamed(row, None) for row in summary.get("contagion", [])],
        "third_person": None,
        "content_cue": None,
    }


def is_flawed(summary: dict[str, Any]) -> bool:
    """Whether no estimate may pass for a finding, even where the verdict is one that gates never override."""
    return summary["verdict"] == "not_interpretable" or any(gate["status"] == "fail" for gate in summary["gates"])


def interval(estimate: dict[str, Any] | None) -> str:
    if estimate is None:
        return "n/a"
    values = [estimate[key] for key in ("mean", "lower", "upper")]
    if None in values:
        return f"{estimate['mean']:+z.2f}"
    # Two decimals, or more where two would hide the interval, or the side of 0 that one of its ends lies on.
    finest = min(abs(values[1]), abs(values[2]), (values[2] - values[1]) / 2)
    places = next((places for places in (2, 3) if finest >= 10**-places), 4)
    mean, lower, upper = (f"{value:+z.{places}f}" for value in values)
    return f"{mean} [{lower}, {upper}]"


def k_text(row: dict[str, Any]) -> str:
    if row["value"] is None:
        return "undefined"
    against = " (against the choices)" if row["direction"] == "against" and row["lower"] > 0 else ""
    value, lower, upper = (
        f"{row[key]:.2g}" if row[key] < 99 else f"{float(f'{row[key]:.2g}'):.0f}" for key in ("value", "lower", "upper")
    )
    return f"{value} [{lower}, {upper}]{against}"


def rules_text(rules: dict[str, bool | None]) -> str:
    return ", ".join(f"{name} {'n/a' if value is None else str(value).lower()}" for name, value in rules.items())


def plain(value: Any) -> Any:
    """As strict JSON holds it: Python's own types, and null for what could not be computed."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def save_results(results: Results, folder: Path) -> None:
    write_tree(results.posterior, folder / "posterior.nc")
    write_json(folder / "results.json", results.summary)
