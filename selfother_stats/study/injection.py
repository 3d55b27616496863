"""The study file's sections on concept injection."""

from typing import Literal, Self, get_args

from pydantic import model_validator

from selfother_stats.study.section import Count, Layer, Positive, Section, Seed, doc, require_distinct

Procedure = Literal["thoughts", "text", "intent", "control"]
OPTIONS_A_SET = 4
DEPTHS = (1 / 4, 1 / 2, 2 / 3, 5 / 6)


class Injection(Section):
    experiments: tuple[Procedure, ...] = doc(
        (), "Of thoughts, text, intent and control. With none, inject runs all, unregistered."
    )
    fine_tunes_too: bool | None = doc(
        None, "Whether a study with experiments also fine-tunes. null: if it changes a setting of fine-tuning."
    )
    layers: tuple[Layer, ...] = doc((), "Counted from 0. None: at 1/4, 1/2, 2/3 and 5/6 of the depth.")
    strengths: tuple[Positive, ...] = doc((1, 2, 4, 8), "Multiples of a concept's vector.", min_length=1)
    positions: Literal["onward", "before"] = doc("onward", "In thoughts: onward to the answer, or before the question.")
    concepts: Count = doc(24, "In sets of 4. The shipped wording has 24.", multiple_of=OPTIONS_A_SET)
    paraphrases: int = doc(6, "Of each question and sentence. The shipped wording has 6.", ge=2)
    file: str | None = doc(None, "Your own wording, as a path from this file; null uses the shipped one.")
    seed: Seed = doc(0, "Fixes the random vectors.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        require_distinct(self, "experiments", "layers", "strengths")
        return self

    @property
    def planned(self) -> list[str]:
        return [name for name in get_args(Procedure) if name in (self.experiments or [name])]

    def swept(self, depth: int) -> list[int]:
        return sorted(self.layers or {max(round(share * depth) - 1, 0) for share in DEPTHS})


class InjectionAnalysis(Section):
    rope: Positive = doc(0.25, "Half-width of the ROPE, in log-odds.")
    effect: Positive = doc(2.0, "SD of the normal prior on an effect, in log-odds.")
    spread: Positive = doc(1.0, "Half-normal scale: SD between concepts, between paraphrases, and residual.")
    cosine_unit: Positive = doc(0.04, "The cosine that counts as one log-odds, for the ROPE and priors of control.")
    coherence: Positive = doc(0.5, "Least share that an injection leaves of the gap between true and false facts.")
    fact_gap: Positive = doc(1.0, "Least such gap with nothing injected, in log-odds of yes.")
    repeating: Positive = doc(0.5, "Least probability of repeating a sentence exactly.", le=1)
