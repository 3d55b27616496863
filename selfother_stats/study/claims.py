"""The claims that every study of an experiment makes."""

from selfother_stats.core.claim import Claim
from selfother_stats.core.grammar import Parts

REPLICATED = {"halves": " in each half", "seeds": " in every seed", "": ""}


def protocol_claims(rope: float, parts: Parts = "") -> list[Claim]:
    """The protocol predicts that the slopes are alike, and names the result that would disconfirm that."""
    return [
        Claim(name="prediction", text=f"difference within {rope!r}"),
        Claim(name="disconfirmation", text=f"difference > 0{REPLICATED[parts]}", margin=rope),
    ]


def prediction_claims(rope: float) -> list[Claim]:
    """Self-prediction is privileged if both hold."""
    return [Claim(name=f"self_{name}", text=f"{name} > 0", margin=rope) for name in ("over_generic", "over_others")]
