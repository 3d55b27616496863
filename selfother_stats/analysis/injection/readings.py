"""From a claim's estimates, cell by cell, to its reading."""

from typing import Any

Row = dict[str, Any]
SENTENCES = {
    "self_specific": "it is there, and is larger about the model itself than about another",
    "shared": "it is there, and is just as large about another model",
    "effect": "it is there, but the data cannot tell whether it is specific to the model itself",
    "no_effect": "it is absent, or too small to matter, wherever the model stayed coherent",
    "inconclusive": "the data cannot tell whether it is there",
    "not_interpretable": "it cannot be judged",
}


def above_zero(row: Row, response: str) -> bool:
    """By the interval that allows for every cell having been tried, and by its guard's ordinary one."""
    guard = row["effects"].get(f"keyed {response}")
    return bool(row["effects"][response]["simultaneous_lower"] > 0 and (guard is None or guard["lower"] > 0))


def _inside(estimate: Row, rope: float) -> bool:
    return bool(-rope <= estimate["lower"] and estimate["upper"] <= rope)


def read(rows: list[Row], rope: float) -> tuple[str, list[str], list[Row]]:
    """The reading, its labels, and the rows that it rests on. `rows` are the coherent cells, and their mean."""
    found = [row for row in rows if above_zero(row, "self")]
    specific = [row for row in found if above_zero(row, "difference")]
    if specific:
        small = all(_inside(row["effects"]["difference"], rope) for row in specific)
        return "self_specific", ["the difference is inside the ROPE"] * small, specific
    if found:
        labels = ["the effect is inside the ROPE"] * all(_inside(row["effects"]["self"], rope) for row in found)
        # An effect that is itself within the ROPE would put any difference there too.
        shared = not labels and all(_inside(row["effects"]["difference"], rope) for row in found)
        return "shared" if shared else "effect", labels, found
    if all(row["effects"]["self"]["upper"] <= rope for row in rows):
        against = any(row["effects"]["self"]["simultaneous_upper"] < 0 for row in rows)
        return "no_effect", ["in places it runs the other way"] * against, []
    return "inconclusive", [], []
