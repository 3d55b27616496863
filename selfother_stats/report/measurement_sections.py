"""What allowing for the measurement changes, for a study or a pool."""

import math
from collections.abc import Iterator

from selfother_stats.core.estimate import Estimate
from selfother_stats.experiments.self_other.rules import CLAIMS, SELF_SPECIFIC
from selfother_stats.experiments.self_other.slope_results import Corrected, SlopeResults
from selfother_stats.pooling.pool_results import Pool
from selfother_stats.report.document import Part, Table, Text
from selfother_stats.report.summary import said

LEAST_CORRECTION = 0.2
"""As a share of the ROPE. A smaller one is not named as a cause."""


def measurement_in_words(results: SlopeResults | Pool) -> list[str]:
    """Where the protocol's reading differs and why, and then what no data can test."""
    if not (found := results.corrected):
        return []
    sentences, readings = [], {results.reading, found.reading}
    if len(readings) > 1 and not readings <= set(SELF_SPECIFIC):
        causes = [said(results, "correction_name", name=name) for name in _causes(found, results.rope or 0)]
        sentences.append(said(results, "readings_differ", verdict=results.reading, causes=causes))
    if isinstance(results, SlopeResults) and found.reading in CLAIMS:
        sentences.append(said(results, "overturning_gain", factor=found.overturning_gain))
    return sentences


def _causes(found: Corrected, rope: float) -> list[str]:
    by_size = sorted(found.corrections, key=lambda name: -abs(found.corrections[name]))
    return [name for name in by_size if abs(found.corrections[name]) >= LEAST_CORRECTION * rope]


def measurement(results: SlopeResults | Pool) -> Iterator[Part]:
    if not (found := results.corrected) or results.verdict == "not_interpretable":
        return
    yield Text("Allowing for the measurement", "h2")
    yield Text(
        "Ratings can move when attitudes do not. One addressee's ratings may respond less to everything, or lie near "
        "an end of the scale. Training may pull all ratings toward mid-scale, raise every agreeable trait, or make the "
        "model withhold some answers. A second model carries these five together, and the verdict follows its "
        "estimates. They are in the points of whichever addressee responds more."
    )
    rows: list[list[object]] = [["Difference in ratings", results.difference, "The headline, as the protocol has it"]]
    for name, size in found.corrections.items():
        rows.append([f"Allowing for {said(results, 'correction_name', name=name)}", f"{size:+z.2f}", "Adds about this"])
    rows.append(["Corrected difference", found.difference, "The verdict follows this"])
    for name, each in found.replications.items():
        rows.append([f"Corrected, {name}", each, "One replication"])
    rows.append(["Corrected self slope", found.own, "How far its attitude to itself moves"])
    rows.append(["Corrected other slope", found.comparator, "How far its attitude to the other moves"])
    if ratio := found.gain_ratio:
        median = Estimate(mean=ratio.median, sd=math.nan, lower=ratio.lower, upper=ratio.upper)
        rows.append(["Self's response / the other's", median, "From the anchored ratings; 1 is an equal response"])
    yield Table("corrected", ["Estimate", "Mean [95% interval]", "Meaning"], rows)
    if isinstance(results, SlopeResults):
        misstated = results.options.as_study().analysis.priors.misstated_gain
        yield Text(said(results, "anchors_assumed", misstated=misstated))
