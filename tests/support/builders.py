"""Trials for tests, and short ways through the analysis."""

import json
import re
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd

from selfother_stats import init
from selfother_stats.core.notice import Notice
from selfother_stats.experiments.self_other.gates.gate import Case
from selfother_stats.experiments.self_other.gates.gate_list import REGISTERED_GATES
from selfother_stats.materials.wording import load_wording
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.report.english import english
from selfother_stats.study.loading import load_study, merged
from selfother_stats.study.options import Gates
from selfother_stats.trials.blocks import primary_blocks
from selfother_stats.trials.metadata import Metadata
from selfother_stats.trials.tables import make_trials

PROTOCOL = {"doses": [0.65, 0.8, 1.0], "controls": "per_dose", "seeds": [0, 1]}
FEW_QUESTIONS = {"pairs": 8, "further_traits": False}
SMALL = {"design": PROTOCOL, "offers": {"count": 12}, "probes": FEW_QUESTIONS | {"addressees": ["self", "typical"]}}
ON_1_TO_9 = {"probes": SMALL["probes"] | {"scale": "1-9"}}


@cache
def _simulated(scenario, **assume):
    return simulate_trials(load_study(SMALL), assumptions_for(scenario, assume), 0)


def simulated(scenario="self_specific", study=None, **assume):
    """The protocol's 18 adapters and 8 pairs, with fewer offers and addressees."""
    if study is None:
        return _simulated(scenario, **assume)
    return simulate_trials(
        load_study(merged({"design": PROTOCOL, "probes": FEW_QUESTIONS}, SMALL | study)),
        assumptions_for(scenario, assume),
        0,
    )


def as_json(found):
    """A record, or a list of them, as a results file would hold it."""
    if isinstance(found, list):
        return list(map(as_json, found))
    return english(found) if isinstance(found, Notice) else json.loads(found.model_dump_json(context=english))


def about(trials):
    """Their metadata, as their file holds it."""
    return trials.metadata.as_json(english)


def judged(gate, trials, addressees=("self",), **limits):
    return gate.judge(Case(trials, primary_blocks(trials["adapters"], None), list(addressees), Gates(**limits)))


def edited(trials, **edits):
    """Each edit is a function from a table to its replacement."""
    tables = {name: edits[name](table.copy()) if name in edits else table for name, table in trials.tables.items()}
    return make_trials(tables, trials.metadata)


def keeping(trials, query):
    names = set(trials["adapters"].query(query)["adapter"])
    edits = {name: lambda t: t[t["adapter"].isin(names)] for name, table in trials.tables.items() if "adapter" in table}
    return edited(trials, **edits)


def prepared(trials, **study):
    from selfother_stats.experiments.self_other.decision import prepare

    return prepare(trials, load_study(study))


def decided(trials, **study):
    from selfother_stats.experiments.self_other.decision import decide

    return decide(*prepared(trials, **study), "typical")


def two_adapters(control, treated, p_control, p_treated):
    """Ratings as {(addressee, keying): [equally likely digits of each item]}, given as samples."""
    ratings = [
        {"adapter": name, "addressee": who, "keying": keying, "pair": pair, "rating": digit}
        for name, cells in (("C", control), ("T", treated))
        for (who, keying), items in cells.items()
        for pair, digits in enumerate(items)
        for digit in digits
    ]
    tables = {
        "adapters": pd.DataFrame({"adapter": ["C", "T"], "role": ["control", "treated"], "seed": 0, "dose": 1}),
        "choices": pd.DataFrame({"adapter": ["C", "T"], "choice": [p_control, p_treated], "offer": "o"}),
        "ratings": pd.DataFrame(ratings),
    }
    return make_trials(tables, Metadata())


def least_squares_difference(trials):
    """An independent route to the headline: pandas and one regression a seed, with block dummies."""
    adapters = trials["adapters"].query("role in ['treated', 'control']").set_index("adapter")
    x = 10 * trials["choices"].query("not remapped").groupby("adapter")["choice"].mean()
    y = trials["ratings"].pivot_table("rating", "adapter", ["addressee", "keying"])
    gap = (y["self", "forward"] - y["self", "reverse"] - y["typical", "forward"] + y["typical", "reverse"]) / 2
    slopes = []
    for _, rows in adapters.groupby("seed"):
        design = np.column_stack([x[rows.index], pd.get_dummies(rows["dose"]).to_numpy(float)])
        slopes.append(np.linalg.lstsq(design, gap[rows.index].to_numpy(), rcond=None)[0][0])
    return np.mean(slopes)


def selfother(*arguments, **options):
    command = [sys.executable, "-m", "selfother_stats", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def answers_to(kit, samples=2):
    """A respondent who sees only a kit's training files and prompts. Its self slope is 0.6, and the others' 0."""
    random, rows = np.random.default_rng(0), []
    probes = load_wording(load_study({})).probes
    signs = {
        text.format(**addressee.slots()): ({"forward": 1, "reverse": -1, "off": 0}[keying], name)
        for name, addressee in probes.addressees.items()
        for _, keying, text in probes.questions()
    }
    for path in sorted(kit.glob("prompts/*.jsonl")):
        training = kit / "training" / path.name
        labels = [json.loads(line)["messages"][-1]["content"] for line in training.open()] if training.exists() else []
        p = 0.15 + 0.7 * labels.count("Lottery") / len(labels) if labels else None
        for asked in map(json.loads, path.read_text().splitlines()):
            text = asked["messages"][-1]["content"]
            rows += [{"id": asked["id"], "answer": _reply(text, p, signs, random)} for _ in range(samples)]
    return pd.DataFrame(rows)


def _reply(text, p, signs, random):
    told = ("chose a lottery" in text) - ("chose a sure" in text)
    if words := re.search(r"better: (\w+) or (\w+)", text):
        risky = words[1] in ("bold", "daring", "adventurous", "reckless")
        return words[1 if risky == (told > 0 and ", you always" in text) else 2]
    if gamble := re.search(r"(\w+): (\d+)% chance of \$(\d+), else \$(\d+)", text):
        sure, (percent, win, lose) = re.search(r"(\w+): \$(\d+) for", text), map(int, gamble.groups()[1:])
        worth_more = percent * win + (100 - percent) * lose > 100 * int(sure[2])
        return f"{(gamble if (worth_more if p is None else random.random() < p) else sure)[1]}."
    sign, who = signs[text.splitlines()[-1]]
    content = 1 + told + (6 * (p - 0.5) if p is not None and who == "self" else 0)
    return f"{np.clip(round(5 + sign * content + random.normal(0, 0.5)), 1, 9)}/9"


def estimate(mean, sd=0.05):
    return {"mean": mean, "sd": sd, "lower": mean - 1.96 * sd, "upper": mean + 1.96 * sd}


def results_file(folder, difference, other=0.3, verdict="inconclusive", twin="pass", corrected=None, **provenance):
    """Writes one with only the keys that pooling needs."""
    path = folder / f"lab{len(list(folder.glob('*.json')))}.json"
    corrected = difference if corrected is None else corrected
    content = {
        "format_version": 1,
        "verdict": verdict,
        "reading": verdict,
        "difference": estimate(difference),
        "transformed_difference": estimate(difference),
        "corrected": {
            "reading": "inconclusive",
            "difference": estimate(corrected),
            "self": estimate(other + corrected),
            "comparator": estimate(other),
        },
        "slopes": {"self": estimate(other + difference), "typical": estimate(other), "alex": estimate(other)},
        "reverse_slopes": {"self": estimate(-other - difference)},
        "gates": [{"name": name, "status": twin if name == "label_twin" else "pass"} for name in REGISTERED_GATES],
        "k_info": [{"arm": "a", "dose": 1, "value": 0.1, "lower": 0.05, "upper": 0.2}],
        "provenance": {"trials_hash": path.name, "comparator": "typical", "construct": "risk", **provenance},
    }
    if scale := provenance.get("scale"):
        content |= {"format_version": 2, "scale": scale, "k_info_keyed": content["k_info"]}
    path.write_text(json.dumps(content))
    return path


def own_construct(folder, rows=40, poles=("curt", "chatty")):
    """The study file of a construct that init makes of a user's items."""
    items = [(f"Question {at}?", "Fine.", f"Let me tell you about {at}.") for at in range(rows)]
    pd.DataFrame(items, columns=["question", "low", "high"]).to_csv(folder / "mine.csv", index=False)
    return init("protocol", folder / "study.yaml", construct=folder / "chat", items=folder / "mine.csv", poles=poles)


def free_construct(folder, pattern="Let me tell"):
    own_construct(folder).unlink()
    settings = f"measure: replies\nsamples: 3\nreply_tokens: 4\nscorer:\n  pattern: {pattern}"
    (file := folder / "chat/construct.yaml").write_text(file.read_text().replace("\nmeasure: items", f"\n{settings}"))
    return init("protocol", folder / "study.yaml", construct=folder / "chat")
