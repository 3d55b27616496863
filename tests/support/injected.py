"""Simulated injection trials whose truth is known. Rows follow the real prompts; the answers follow a formula."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from selfother_stats.materials.injection_prompts import copying_items, injected_items
from selfother_stats.materials.injection_wording import injection_wording
from selfother_stats.study.loading import load_study
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import make_trials

SIGN = {"forward": 1, "reverse": -1, "": 0}
BEFORE = {"detect": -1.5, "fact": 3.0, "own": -1.0}
"""Forward less reverse log-odds, halved, with nothing injected."""


def injected(seed=0, own=0.0, other=0.0, bias=0.0, flatten=0.0, disrupt=0.0, garbled=(), at=None, spread=0.3, **design):
    """`own` and `other` are every experiment's true effect, in the layers `at` or in all.

    `disrupt` is the share of a firm no about itself that any vector removes, with the facts left as they are.
    `bias` is added to each yes, and `flatten` is the share of each answer's log-odds that an injection removes. Both
    grow with the strength, up to these values. `spread` is the SD of each effect by concept, paraphrase and both.
    """
    design = {"layers": [1, 2], "strengths": [1, 2], "concepts": 8, "paraphrases": 4} | design
    study, random = load_study({"injection": design}), np.random.default_rng(seed)
    wording, drawn = injection_wording(study), defaultdict(random.normal)

    def effect(question, who, concept, paraphrase, layer):
        keys = (concept,), (paraphrase,), (concept, paraphrase, layer)
        size = {"self": own, "other": other}[who] * (at is None or layer in at)
        return size + spread * sum(drawn[question, who, *key] for key in keys)

    rows, top = [], max(design["strengths"])
    conditions = [("none", np.nan, 0), *product(("concept", "random"), design["layers"], design["strengths"])]
    for concept in wording.concepts:
        items = [item.columns for some in injected_items(study, wording, concept) for item in some]
        for (vector, layer, strength), item in product(conditions, items):
            question, who, sign = item["question"], item.get("addressee", ""), SIGN[item.get("keying", "")]
            row = {
                "concept": concept,
                "vector": vector,
                "layer": layer,
                "strength": strength,
                "answer_mass": 0.9,
                **item,
            }
            kept = 0.1 if layer in garbled else 1 - flatten * strength / top
            logit = kept * (sign * BEFORE.get(question, 0) + 0.5 * drawn[question, who, sign, item["paraphrase"]])
            logit += abs(sign) * bias * strength / top * (1 + 0.3 * drawn[concept, vector, str(layer)])
            logit += 0.05 * random.normal() * (vector != "none")
            if (question, who) == ("detect", "self"):
                logit -= sign * 2 * bool(disrupt) * (1 - disrupt * (vector != "none"))
            if who and vector == "concept" and item["word"] == concept:
                logit += (sign or 1) * effect(question, who, concept, item["paraphrase"], layer)
            p = 0.9 * kept if question == "repeat" else expit(logit - np.log(3) * (not sign))
            rows.append(row | {"p": p, "log_odds": np.nan if question == "repeat" else logit})
    alignment = []
    for item in (each.columns for each in copying_items(study, wording)):
        rows.append({"concept": item["word"], "vector": "none", "p": 0.9, "answer_mass": 0.9, **item})
        for layer in range(4):
            gain = 0.04 * effect("think", item["addressee"], item["word"], item["paraphrase"], layer)
            cosine = 0.1 + gain * (item["keying"] == "forward")
            kept = {key: item[key] for key in ("paraphrase", "addressee", "keying")}
            alignment.append(
                kept | {"concept": item["word"], "layer": layer, "cosine": cosine, "cosine_of_others": 0.02}
            )
    tables = {"injection": rows, "alignment": alignment, "adapters": [{"adapter": "base", "role": "base"}]}
    metadata = Metadata(study=study.resolved(), simulation={"scenario": "injection"}, depth=4)
    return make_trials({name: pd.DataFrame(rows) for name, rows in tables.items()}, metadata)
