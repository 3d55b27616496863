"""A claim is a statement about quantities, with its decision rule. A finding is that claim, judged."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from selfother_stats.core.estimate import Estimate
from selfother_stats.core.grammar import Comparison, Statement, parse, without_ending
from selfother_stats.core.notice import Notice, Said
from selfother_stats.core.record import Real, Record

Outcome = Literal["held", "failed", "undecided"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
MOST_CLAIMS = 100
PROTOCOL_NAMES = ("prediction", "disconfirmation")


def above_zero(estimates: Iterable[Estimate]) -> bool:
    return all(each.lower > 0 for each in estimates)


def below_zero(estimates: Iterable[Estimate]) -> bool:
    return all(each.upper < 0 for each in estimates)


def inside_rope(estimates: Iterable[Estimate], rope: float) -> bool:
    return all(-rope <= each.lower and each.upper <= rope for each in estimates)


def outcome_of(comparison: Comparison, estimate: Estimate, margin: float = 0.0) -> Outcome:
    """The one decision rule: where does the interval lie?"""
    lower, upper, bound = estimate.lower, estimate.upper, comparison.bound
    if comparison.relation == "above":
        held, failed = lower > bound, upper <= bound + margin
    elif comparison.relation == "below":
        held, failed = upper < bound, lower >= bound - margin
    else:
        held, failed = inside_rope([estimate], bound), lower > bound or upper < -bound
    return "held" if held else "failed" if failed else "undecided"


def all_of(outcomes: Iterable[Outcome]) -> Outcome:
    found = set(outcomes)
    return "failed" if "failed" in found else "held" if found == {"held"} else "undecided"


def _readable(text: str) -> str:
    parse(text)
    return text.strip()


class Claim(Record):
    name: str = Field(min_length=1, max_length=400, coerce_numbers_to_str=True)
    text: Annotated[str, AfterValidator(_readable)]
    level: float = Field(default=0.95, ge=0.5, le=0.99)
    """The probability of the equal-tailed interval that decides it."""
    margin: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    """A one-sided claim that does not hold has failed if its interval passes the bound by no more than this."""
    if_held: str | None = None
    """The sentence to publish; likewise the next two."""
    if_failed: str | None = None
    if_undecided: str | None = None

    @property
    def statement(self) -> Statement:
        return parse(self.text)

    @property
    def rule(self) -> tuple[Statement, float, float]:
        """Claims with the same rule have the same outcome, however they are named and spaced."""
        return self.statement, self.level, self.margin

    @property
    def of_the_whole(self) -> "Claim":
        """Without the seeds, halves or studies that it must hold in."""
        stated = {name: getattr(self, name) for name in Claim.model_fields}
        return Claim.model_validate(stated | {"text": without_ending(self.text)})

    def sentence_for(self, outcome: Outcome) -> str | None:
        return {"held": self.if_held, "failed": self.if_failed, "undecided": self.if_undecided}[outcome]


class Stated(Claim):
    """In a user's file."""

    model_config = ConfigDict(extra="forbid")


def _as_list(given: Any) -> Any:
    """A file may name its claims by keys, or list them; and a claim may be its text alone."""

    def whole(claim: Any, **name: object) -> Any:
        claim = {"text": claim} if isinstance(claim, str) else claim
        return {"name": claim.get("text"), **name, **claim} if isinstance(claim, dict) else claim

    if isinstance(given, dict):
        return [whole(claim, name=name) for name, claim in given.items()]
    given = [given] if isinstance(given, str) else given
    return list(map(whole, given)) if isinstance(given, list | tuple) else given


def _distinct(claims: Sequence[Stated]) -> Sequence[Stated]:
    names = [claim.name for claim in claims]
    if taken := [name for name in names if name in PROTOCOL_NAMES]:
        raise ValueError(f"'{taken[0]}' is the name of one of the protocol's own claims; choose another")
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two claims have the name '{twice[0]}'")
    return claims


Claims = Annotated[
    tuple[Stated, ...], Field(max_length=MOST_CLAIMS), BeforeValidator(_as_list), AfterValidator(_distinct)
]


ClaimsLike = str | Sequence[object] | Mapping[str, object]
"""As a file's `claims` may be written."""


def with_more(claims: Sequence[Claim], more: ClaimsLike) -> list[object]:
    """As plain data, to be validated."""
    added = _as_list(dict(more) if isinstance(more, Mapping) else more)
    return [*(claim.model_dump() for claim in claims), *(added if isinstance(added, list) else [added])]


class Part(Estimate):
    """One comparison of a claim, in one seed or arm where it is made in each. Its interval has the claim's level."""

    quantity: str
    median: Real
    skewed: bool = False
    """Whether the median is the figure to quote, as for a ratio."""
    outcome: Outcome
    """By the interval alone."""


class Finding(Claim):
    outcome: Outcome
    estimate: Part | None = None
    """The least probable of its parts."""
    probability: float | None = None
    """That the whole claim is true. It allows for no gate and no rival explanation."""
    parts: list[Part] = []
    registered: bool = False
    """Whether it was registered before the data, and the study kept to its plan. If not, it is exploratory."""
    unit: float = 1.0
    """What the experiment's usual unit is in its quantities'. A pool's ROPE and priors are multiplied by it."""
    reasons: list[Said] = []
    """Why it is undecided, whatever its estimate."""
    caveats: list[Said] = []
    sentence: Said = Notice(code="no_sentence")
    """The one to publish."""

    @property
    def interpretable(self) -> bool:
        return not self.reasons
