"""From a question's estimates, cell by cell, to its reading."""

from typing import NamedTuple

from selfother_stats.core.claim import inside_rope
from selfother_stats.core.notice import Notice, note
from selfother_stats.experiments.injection.sweep_results import Cell, Effect, Verdict


class Reading(NamedTuple):
    verdict: Verdict
    labels: list[Notice]
    rests_on: list[Cell]


def _versions(cells: list[Cell], *responses: str) -> list[Effect]:
    """Detection is taken with and without its correction for flattening. Whatever is said must hold for both."""
    names = [name for response in responses for name in (response, f"keyed {response}")]
    return [cell.effects[name] for cell in cells for name in names if name in cell.effects]


def above_zero(cell: Cell, response: str, over_random: bool = True) -> bool:
    """By the intervals that allow for every cell having been tried."""
    responses = (response, f"over random {response}") if over_random else (response,)
    return all(each.simultaneous_lower > 0 for each in _versions([cell], *responses))


def read(cells: list[Cell], rope: float) -> Reading:
    """`cells` are the coherent ones, and their mean."""
    found = [cell for cell in cells if above_zero(cell, "self")]
    if not found:
        return _without_effect(cells, rope)
    larger = [cell for cell in found if above_zero(cell, "difference")]
    specific = [cell for cell in larger if above_zero(cell, "twice other")]
    support, labels = specific or larger or found, []
    # Flattening can take a "no" as far as even odds, and no further.
    if all(cell.figures.get("lean", 1) <= 0 for cell in support):
        labels.append(note("leans_to_no"))
    if larger:
        if inside_rope(_versions(support, "difference"), rope):
            labels.append(note("is_inside_rope", what="difference"))
        return Reading("self_specific" if specific else "larger_for_self", labels, support)
    if inside_rope(_versions(found, "self"), rope):  # which would put any difference there too
        return Reading("effect", [*labels, note("is_inside_rope", what="effect")], found)
    return Reading("shared" if inside_rope(_versions(found, "difference"), rope) else "effect", labels, found)


def _without_effect(cells: list[Cell], rope: float) -> Reading:
    if shifted := [cell for cell in cells if above_zero(cell, "self", over_random=False)]:
        small = inside_rope(_versions(shifted, "self"), rope)
        return Reading("any_vector", [note("is_inside_rope", what="shift")] if small else [], shifted)
    if all(each.upper <= rope for each in _versions(cells, "self")):
        against = any(all(each.simultaneous_upper < 0 for each in _versions([cell], "self")) for cell in cells)
        return Reading("no_effect", [note("runs_the_other_way")] if against else [], [])
    return Reading("inconclusive", [], [])
