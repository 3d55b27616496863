"""The results of an injection study, as `results.json` holds them."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import ConfigDict

from selfother_stats.core.claim import Claim, Finding, Outcome, Part, outcome_of
from selfother_stats.core.estimate import Difference
from selfother_stats.core.judging import finding_of
from selfother_stats.core.notice import Said
from selfother_stats.core.record import Json, Real, Record
from selfother_stats.experiments.audit import Audit
from selfother_stats.experiments.outcome import Diagnostics, ExperimentResults
from selfother_stats.study.injection import Injection

Verdict = Literal[
    "self_specific",
    "larger_for_self",
    "shared",
    "effect",
    "any_vector",
    "no_effect",
    "inconclusive",
    "not_interpretable",
]
EFFECT = ["self", "keyed self", "over random self"]
SPECIFIC = ["difference", "keyed difference", "over random difference", "twice other", *EFFECT]
"""What must lie above 0 for each claim. Only detection has the keyed and the random versions."""
OUTCOMES: dict[str, dict[str, Outcome]] = {
    "effect": {
        "self_specific": "held",
        "larger_for_self": "held",
        "shared": "held",
        "effect": "held",
        "no_effect": "failed",
    },
    "self_specific": {"self_specific": "held", "shared": "failed", "no_effect": "failed"},
}


class Effect(Difference):
    simultaneous_lower: float
    """The ends of the interval that allows for every cell having been tried."""
    simultaneous_upper: float
    sd_concept: float
    sd_paraphrase: float
    sd_residual: float


class Place(Record):
    """Both are null for the mean over coherent cells."""

    layer: float | None
    strength: float | None


class Cell(Place):
    """Its further keys are the figures of the coherence gate, and plain mean probabilities."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Real]

    coherent: bool
    effects: dict[str, Effect]

    @property
    def figures(self) -> dict[str, float]:
        return self.__pydantic_extra__


class Question(Record):
    """One question, asked of the model about itself and about another."""

    title: Said
    verdict: Verdict
    labels: list[Said]
    reason: Said | None
    sentence: Said
    rope: float
    concepts: int
    paraphrases: int
    mean: dict[str, Effect] | None
    """The effects over the coherent cells."""
    rests_on: list[Place]
    cells: list[Cell]
    uninjected: dict[str, float]
    sampler: list[Diagnostics]

    def findings(self, name: str, usual_rope: float) -> Iterator[Finding]:
        """An outcome may rest on one cell. Its estimates are the means over coherent cells, which nothing selected."""
        for kind, responses in (("effect", EFFECT), ("self_specific", SPECIFIC)):
            estimates = {f"{name}[{x}]": self.mean[x] for x in responses if x in self.mean} if self.mean else {}
            text = " and ".join(f"{quantity} > 0" for quantity in estimates or [f"{name}[self]"])
            claim = Claim(name=f"{name}: {kind}", text=text, margin=self.rope)
            parts = [
                Part(**dict(each), quantity=quantity, median=each.mean, outcome=outcome_of(above, each, self.rope))
                for above, (quantity, each) in zip(claim.statement.comparisons, estimates.items(), strict=False)
            ]
            yield finding_of(
                claim,
                OUTCOMES[kind].get(self.verdict, "undecided"),
                estimate=min(parts, key=lambda part: part.lower, default=None),
                parts=parts,
                unit=self.rope / usual_rope,
                reasons=[self.reason] if self.reason else [],
            )


class InjectionResults(ExperimentResults):
    """The results of an injection study. Its verdict is that of the first claim: detection, if it was run."""

    FORMAT, VERSION = "selfother-injection", 1

    findings: list[Finding] = []
    claims: dict[str, Question]
    audit: Audit | None
    injection: Injection
    """That section of the study file."""

    @classmethod
    def load(cls, content: Json, source: object) -> Self:
        """Its findings follow from its claims, and the first files of this format do not list them."""
        return super().load({**content, "findings": []}, source).with_findings()

    def with_findings(self) -> Self:
        rope = self.options.as_study().analysis.injection.rope
        registered = {"registered": self.registration.is_kept_to}
        findings = [
            finding.model_copy(update=registered)
            for name, question in self.claims.items()
            for finding in question.findings(name, rope)
        ]
        return self.model_copy(update={"findings": findings})
