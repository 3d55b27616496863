"""What the analysis of an injection study returns."""

from dataclasses import dataclass

from selfother_stats.analysis.results import Results

FORMAT, FORMAT_VERSION = "selfother-injection", 1
NO_MORE = "No result here shows a metacognitive representation, or consciousness."


@dataclass(frozen=True, repr=False)
class InjectionResults(Results):
    """Its verdict is that of the first claim: detection, if it was run."""

    def __repr__(self) -> str:
        summary = self.summary
        claims = [claim["sentence"] for claim in summary["claims"].values()]
        return "\n".join([*claims, "", *summary["notices"], summary["registration"]["sentence"], NO_MORE])
