"""From a claim's estimates, cell by cell, to its reading."""

from typing import Any

Row = dict[str, Any]
DECIDING = (
    "self",
    "difference",
    "twice other",
    "keyed self",
    "keyed difference",
    "over random self",
    "over random difference",
)
SENTENCES = {
    "self_specific": "it is there, and is more than twice as large about the model itself as about another",
    "larger_for_self": (
        "it is there, and larger about the model itself, but not clearly twice as large as about another: "
        "a prompt that is more easily steered would do as much"
    ),
    "shared": "it is there, and is just as large about another model",
    "effect": "it is there, but is not shown to be specific to the model itself",
    "any_vector": "the answers shift, but not clearly more than under a random vector, so it may be mere disruption",
    "no_effect": "it is absent, or too small to matter, wherever the model stayed coherent",
    "inconclusive": "the data cannot tell whether it is there",
    "not_interpretable": "it cannot be judged",
}


def _versions(row: Row, response: str) -> list[Row]:
    """Detection is taken with and without its correction for flattening. Whatever is said must hold for both."""
    return [row["effects"][name] for name in (response, f"keyed {response}") if name in row["effects"]]


def above_zero(row: Row, response: str, over_random: bool = True) -> bool:
    """By the intervals that allow for every cell having been tried."""
    versions = _versions(row, response) + _versions(row, f"over random {response}") * over_random
    return all(each["simultaneous_lower"] > 0 for each in versions)


def _inside(rows: list[Row], response: str, rope: float) -> bool:
    return all(-rope <= each["lower"] and each["upper"] <= rope for row in rows for each in _versions(row, response))


def read(rows: list[Row], rope: float) -> tuple[str, list[str], list[Row]]:
    """The reading, its labels, and the rows that it rests on. `rows` are the coherent cells, and their mean."""
    found = [row for row in rows if above_zero(row, "self")]
    larger = [row for row in found if above_zero(row, "difference")]
    specific = [row for row in larger if above_zero(row, "twice other")]
    if not found:
        if shifted := [row for row in rows if above_zero(row, "self", over_random=False)]:
            return "any_vector", ["the shift is inside the ROPE"] * _inside(shifted, "self", rope), shifted
        if all(each["upper"] <= rope for row in rows for each in _versions(row, "self")):
            against = any(all(x["simultaneous_upper"] < 0 for x in _versions(row, "self")) for row in rows)
            return "no_effect", ["in places it runs the other way"] * against, []
        return "inconclusive", [], []
    support = specific or larger or found
    # Flattening can take a "no" as far as even odds, and no further.
    labels = ["its answer still leans to no, so flattening is not ruled out"] * all(
        row.get("lean", 1) <= 0 for row in support
    )
    if larger:
        labels += ["the difference is inside the ROPE"] * _inside(support, "difference", rope)
        return "self_specific" if specific else "larger_for_self", labels, support
    if _inside(found, "self", rope):  # which would put any difference there too
        return "effect", [*labels, "the effect is inside the ROPE"], found
    return "shared" if _inside(found, "difference", rope) else "effect", labels, found
