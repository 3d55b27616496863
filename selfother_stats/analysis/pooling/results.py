"""What a pool returns, and its verdict in a sentence."""

from typing import Any

from selfother_stats.analysis.results import Results, interval
from selfother_stats.analysis.rules import title_of

FORMAT, FORMAT_VERSION = "selfother-pool", 2
SELF_SPECIFIC = "a model's self-rating follows its choices more than its rating of {other} does"
READINGS = {
    "self_specific": SELF_SPECIFIC,
    "self_specific_small": SELF_SPECIFIC + ", but by less than the ROPE's {rope:g}",
    "concept": "a model's ratings of itself and of {other} both follow its choices, about equally",
    "no_report_shift": "neither a model's self-rating nor its rating of {other} is shown to follow its choices",
    "other_moves_more": "the slope for {other} is higher than the slope for the model itself",
    "inconclusive": "neither a self-specific shift nor a concept shift shared with {other} is established",
}


def upgraded(summary: dict[str, Any]) -> dict[str, Any]:
    """A pool of any format, in the newest. Format 1 was on 1-9, and its `k_info` is the keyed variant."""
    if summary["format_version"] != 1:
        return summary
    studies = [row | {"scale": "1-9", "k_info": [], "k_info_keyed": row["k_info"]} for row in summary["studies"]]
    return summary | {"format_version": FORMAT_VERSION, "scale": "1-9", "studies": studies}


def sentence(summary: dict[str, Any]) -> str:
    title, reasons = title_of(summary["verdict"]), ", and ".join(summary["reasons"])
    if summary["verdict"] in ("not_estimable", "not_interpretable"):
        return f"{title}: {reasons}."
    finding = READINGS[summary["reading"]].format(
        other=f"'{summary['provenance']['comparator']}'", rope=summary["rope"]
    )
    included = [row for row in summary["studies"] if row["included"]]
    over = (
        f"on average over {len(included)} studies"
        if len(included) > 1
        else f"in {len(included[0]['merged'])} merged runs"
    )
    labels = f" ({'; '.join(summary['labels'])})" * bool(summary["labels"])
    return f"{title}: {over}, {finding}{f'; but {reasons}' * bool(reasons)}{labels}."


class Pooled(Results):
    def __repr__(self) -> str:
        summary = self.summary
        lines = [summary["sentence"], *summary["notices"], ""]
        estimates = {"Pooled difference": "difference", "A new study": "prediction", "SD between studies": "tau"}
        flawed = " (not a finding)" * (self.verdict == "not_interpretable")
        lines += [f"  {name:<20} {interval(summary[key])}{flawed}" for name, key in estimates.items() if summary[key]]
        for row in summary["studies"]:
            status = f"{interval(row['difference'])}, {row['verdict']}" if row["included"] else f"out; {row['reason']}"
            lines.append(f"  {row['name']:<20} {status}")
        if more := len(summary["warnings"]) - len(summary["notices"]):
            lines.append(f"  {'Warnings':<20} {more}, in the report and in summary['warnings']")
        if summary["difference"]:
            units = f"Rating points ({summary['scale']}) per 0.1 of P(gamble)"
            lines.append(f"  {units}, with 95% intervals. ROPE ±{summary['rope']:g}.")
        return "\n".join(lines)
