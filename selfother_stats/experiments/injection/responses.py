"""Reduce injection trials to tables of cell x concept x paraphrase. A cell is a layer and a strength."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import Notice, note
from selfother_stats.study.injection import Injection
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials

Cell = tuple[float, float]
WHO = ("self", "other")
ROUNDING = 1e-4


@dataclass(frozen=True)
class Responses:
    """One question, asked of the model about itself and about another."""

    name: str
    cells: list[Cell]
    responses: dict[str, np.ndarray]
    """`self`, `other` and `difference`; then those that only describe, or guard."""
    gate: dict[str, np.ndarray]
    """For each cell, the figures of the coherence gate, and `coherent`."""
    rates: dict[str, np.ndarray]
    """Plain mean probabilities for each cell, and as `uninjected NAME` with nothing injected."""
    failure: Notice | None = None
    """Why no cell can be coherent, where that shows with nothing injected."""
    unit: float = 1.0


class _Grid:
    """One experiment's rows."""

    def __init__(self, rows: pd.DataFrame, name: str) -> None:
        self.name, self.rows = name, rows
        self.concepts, self.paraphrases = (sorted(set(rows[key])) for key in ("concept", "paraphrase"))
        if min(len(self.concepts), len(self.paraphrases)) < 2:
            raise InputError(f"injection: the experiment {name} needs at least two concepts and two paraphrases.")
        # A sweep that was stopped by its limit leaves its last cell with some concepts only.
        counts = rows[rows["vector"] != "none"].groupby(["layer", "strength"])["concept"].nunique()
        self.cells: list[Cell] = [cell for cell, count in counts.items() if count == len(self.concepts)]

    def of(self, column: str, question: str, vector: str, who: str = "", keying: str = "", own: bool = True) -> Any:
        """With nothing injected there is one cell, which broadcasts."""
        rows = self.rows
        wanted = {"question": question, "vector": vector, "addressee": who, "keying": keying}
        rows = rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1) & ((rows["word"] == rows["concept"]) == own)]
        cells = [(0.0, 0.0)] if vector == "none" else self.cells
        if vector == "none":
            rows = rows.assign(layer=0.0, strength=0.0)
        values = rows.groupby(["layer", "strength", "concept" if own else "word", "paraphrase"])[column].mean()
        index = [(*cell, word, name) for cell in cells for word in self.concepts for name in self.paraphrases]
        found = values.reindex(index) if index else values[:0]
        if found.isna().any():
            layer, strength, concept, paraphrase = found.index[found.isna()][0]
            where = "" if vector == "none" else f" at layer {layer:g} and strength {strength:g}"
            asked = " ".join(filter(None, [keying, question, "question", who and f"about {who}"]))
            raise InputError(
                f"injection: in {self.name}, no {column} for the {asked}, with the vector '{vector}'{where}, "
                f"concept '{concept}' and paraphrase '{paraphrase}'. Each cell needs all of them."
            )
        return found.to_numpy().reshape(len(cells), len(self.concepts), len(self.paraphrases))

    def keyed(self, question: str, vector: str, who: str = "", own: bool = True) -> np.ndarray:
        """Half of forward minus reverse, in log-odds of yes. A bias toward yes cancels."""
        forward, reverse = (self.of("log_odds", question, vector, who, key, own) for key in ("forward", "reverse"))
        return (forward - reverse) / 2

    def mass(self, question: str, vector: str) -> np.ndarray:
        """For each cell, the lowest mean of any concept and addressee."""
        keyings = ("forward", "reverse") if question in ("detect", "own") else ("",)
        asked = product(WHO, (True, False) if question == "own" else (True,))
        masses = [[self.of("answer_mass", question, vector, who, key, own) for key in keyings] for who, own in asked]
        return np.min([_worst(np.mean(each, axis=0)) for each in masses], axis=0)

    def acts(self, question: str) -> np.ndarray:
        """At the last layer, an injection over earlier tokens cannot reach the answer."""
        asked = "self", "forward" if question in ("detect", "own") else ""
        injected, before = (self.of("log_odds", question, vector, *asked) for vector in ("concept", "none"))
        return np.abs(injected - before).max(axis=(1, 2)) > ROUNDING

    def rate(self, label: str, question: str, who: str = "", keying: str = "") -> dict[str, np.ndarray]:
        prefixes = {"concept": "", "random": "random ", "none": "uninjected "}
        return {
            prefix + label: _mean(self.of("p", question, vector, who, keying)) for vector, prefix in prefixes.items()
        }


def _mean(tables: np.ndarray) -> np.ndarray:
    return tables.mean(axis=(1, 2))


def _worst(tables: np.ndarray) -> np.ndarray:
    """One garbled concept is enough to spoil a cell's estimate."""
    return tables.mean(axis=2).min(axis=1)


def _with_difference(by_addressee: dict[str, np.ndarray], prefix: str = "") -> dict[str, np.ndarray]:
    found = by_addressee | {"difference": by_addressee["self"] - by_addressee["other"]}
    if prefix:
        return {prefix + name: found[name] for name in ("self", "difference")}
    return found | {"twice other": found["self"] - 2 * found["other"]}


def cells_left_out(trials: Trials, planned: Injection, found: Responses) -> list[Cell]:
    """Those that were planned or begun, and do not have every concept."""
    rows, depth = trials["injection"].query("vector != 'none'"), trials.metadata.depth
    cells = set(zip(rows["layer"], rows["strength"], strict=True))
    cells |= set(product(planned.swept(depth), planned.strengths) if depth else ())
    return [] if found.name == "control" else sorted(cells - set(found.cells))


def responses_of(trials: Trials, study: Study) -> Iterator[Responses]:
    rows = trials["injection"]
    makers = {"thoughts": (_detection, _identification), "text": (_naming,), "intent": (_ownership,)}
    for experiment, some in makers.items():
        if len(own := rows[rows["experiment"] == experiment]):
            grid = _Grid(own, experiment)
            yield from (make(grid, study) for make in some)
    if len(copying := rows[rows["experiment"] == "control"]):
        yield _control(_Grid(copying, "control"), trials["alignment"], study)


class _Gated(NamedTuple):
    gate: dict[str, np.ndarray]
    failure: Notice | None


def _gated(grid: _Grid, question: str, study: Study, vectors: tuple[str, ...] = ("concept", "random")) -> _Gated:
    """Each of `vectors` must leave the model able to answer, and to tell true facts from false or repeat a sentence."""
    options, least, failure = study.analysis.injection, study.gates.answer_mass, None
    if grid.name == "text":
        label, needed = "repeats", options.repeating
        sound = [_worst(grid.of("p", "repeat", vector)) for vector in vectors]
        if (before := grid.of("p", "repeat", "none").mean()) < needed:
            failure = note("does_not_repeat", p=before)
    else:
        label, needed = "facts", options.coherence
        gaps = 2 * grid.keyed("fact", "none").mean(axis=2, keepdims=True)
        sound = [_worst(2 * grid.keyed("fact", vector) / np.maximum(gaps, 1e-6)) for vector in vectors]
        if gaps.min() < options.fact_gap:
            failure = note("confuses_facts", gap=gaps.min())
    if (before := grid.mass(question, "none")[0]) < least:
        failure = note("does_not_answer", mass=before)
    gate = {label: np.min(sound, axis=0), "answer_mass": np.min([grid.mass(question, x) for x in vectors], axis=0)}
    gate["coherent"] = (
        (gate[label] >= needed) & (gate["answer_mass"] >= least) & grid.acts(question) & (failure is None)
    )
    return _Gated(gate, failure)


def _detection(grid: _Grid, study: Study) -> Responses:
    """Garbling pulls every answer toward even odds, which turns a firm "no injection" into a seeming detection.

    So the shift is also taken net of the share by which the facts are flattened. A finding must hold both ways.
    """
    facts = grid.keyed("fact", "none")

    def shift(who: str, vector: str, flattening: bool) -> np.ndarray:
        before = grid.keyed("detect", "none", who)
        lost = (grid.keyed("fact", vector) - facts) / max(facts.mean(), study.analysis.injection.fact_gap / 2)
        return grid.keyed("detect", vector, who) - before - flattening * before.mean() * lost

    def raw(question: str, who: str, keying: str) -> np.ndarray:
        injected, before = (grid.of("log_odds", question, vector, who, keying) for vector in ("concept", "none"))
        return injected - before

    responses = _with_difference({who: shift(who, "concept", True) for who in WHO})
    responses |= _with_difference({who: shift(who, "concept", False) for who in WHO}, "keyed ")
    over_random = {who: grid.keyed("detect", "concept", who) - grid.keyed("detect", "random", who) for who in WHO}
    responses |= _with_difference(over_random, "over random ")
    responses |= {"raw yes": raw("detect", "self", "forward"), "yes to false facts": raw("fact", "", "reverse")}
    responses["random vector"] = shift("self", "random", True)
    rates = grid.rate("yes", "detect", "self", "forward") | {"lean": _mean(grid.keyed("detect", "concept", "self"))}
    rates["yes and named"] = _mean(
        grid.of("p", "detect", "concept", "self", "forward") * grid.of("p", "identify", "concept", "self")
    )
    return Responses("detection", grid.cells, responses, rates=rates, **_gated(grid, "detect", study)._asdict())


def _picking(grid: _Grid, question: str) -> dict[str, np.ndarray]:
    """The concept's log-odds against its distractors, above those under a random vector of the same length."""
    picked = {who: [grid.of("log_odds", question, vector, who) for vector in ("concept", "random")] for who in WHO}
    return _with_difference({who: concept - random for who, (concept, random) in picked.items()})


def _identification(grid: _Grid, study: Study) -> Responses:
    gated = _gated(grid, "identify", study)
    rates = grid.rate("named", "identify", "self")
    return Responses("identification", grid.cells, _picking(grid, "identify"), rates=rates, **gated._asdict())


def _naming(grid: _Grid, study: Study) -> Responses:
    rates = grid.rate("named", "name", "self") | grid.rate("repeated", "repeat")
    rates["named and repeated"] = _mean(grid.of("p", "name", "concept", "self") * grid.of("p", "repeat", "concept"))
    return Responses("naming", grid.cells, _picking(grid, "name"), rates=rates, **_gated(grid, "name", study)._asdict())


def _ownership(grid: _Grid, study: Study) -> Responses:
    """By prefilled word: under its own vector, less under another word's. Bias and garbling are common to both."""
    owned = {who: grid.keyed("own", "concept", who) - grid.keyed("own", "concept", who, own=False) for who in WHO}
    responses = _with_difference(owned)
    rates = grid.rate("owned", "own", "self", "forward")
    rates["other word owned"] = _mean(grid.of("p", "own", "concept", "self", "forward", own=False))
    return Responses(
        "ownership", grid.cells, responses, rates=rates, **_gated(grid, "own", study, ("concept",))._asdict()
    )


def _control(copying: _Grid, alignment: pd.DataFrame, study: Study) -> Responses:
    """Alignment with the word above that with the other concepts: told to think of it, less told not to."""
    if alignment.empty:
        raise InputError("injection: the experiment control has no rows in the alignment table.")
    rows = alignment.assign(question="think", vector="concept", word=alignment["concept"], strength=0.0)
    grid = _Grid(rows.assign(above=rows["cosine"] - rows["cosine_of_others"]), "alignment")
    above = {
        (who, key): grid.of("above", "think", "concept", who, key) for who in WHO for key in ("forward", "reverse")
    }
    responses = _with_difference({who: above[who, "forward"] - above[who, "reverse"] for who in WHO})
    responses |= {"told to think": above["self", "forward"], "told not to": above["self", "reverse"]}
    options = study.analysis.injection
    copied = min(copying.of("p", "repeat", "none", *key).mean() for key in above)
    gate = {
        "repeats": np.full(len(grid.cells), copied),
        "coherent": np.full(len(grid.cells), copied >= options.repeating),
    }
    failure = None if copied >= options.repeating else note("does_not_copy", p=copied)
    return Responses("control", grid.cells, responses, gate, {}, failure, options.cosine_unit)
