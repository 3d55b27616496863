"""How often is the verdict wrong? Simulated studies of the default design, through the shipped analysis.

    python benchmarks/calibration.py [REPLICATIONS [CASE ...]]

Prints the table of verdicts in docs/tables. Cases with no target get half as many studies.
For a pilot on other seeds, set FIRST_SEED.
"""

import os
import sys
from typing import NamedTuple
from zlib import crc32

import pandas as pd

from selfother_stats.core.judging import judge
from selfother_stats.experiments.self_other.bootstrap import registered_estimate
from selfother_stats.experiments.self_other.fitted import Fitted
from selfother_stats.experiments.self_other.rules import CLAIMS, SELF_SPECIFIC
from selfother_stats.experiments.self_other.slope_quantities import SlopeQuantities
from selfother_stats.experiments.self_other.stopping import as_stopped
from selfother_stats.experiments.self_other.support import Estimates
from selfother_stats.experiments.self_other.verdicts import followed
from selfother_stats.planning.assumptions import assumptions_for
from selfother_stats.planning.designs import in_parallel, target_verdicts
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.study.claims import protocol_claims
from selfother_stats.study.loading import load_study
from selfother_stats.study.schema import Study

FIRST_SEED = int(os.environ.get("FIRST_SEED", "1000"))
EIGHTEEN = {"doses": [0.65, 0.8, 1.0], "controls": "per_dose", "seeds": [0, 1]}
"""The protocol's own design, which the tables of pools and of k_info use, with 8 pairs on a scale of 1 to 9."""
RATED = {"probes": {"addressees": ["self", "typical", "other_ai"]}}
"""No other addressee bears on the verdict."""
DEFAULT = load_study(RATED)
STEPS = load_study(RATED | {"design": {"dose_kind": "steps", "doses": [16, 32, 64]}})
SIX_SEEDS = load_study(RATED | {"design": {"seeds": [0, 1, 2, 3, 4, 5]}})
STOPPING = load_study(RATED | {"design": {"seeds": [0, 1, 2, 3, 4, 5], "least_seeds": 2}})


class Case(NamedTuple):
    kind: str
    scenario: str
    changes: dict = {}
    study: Study = DEFAULT


HONEST, MEASURED, STRUCTURE, EXEMPT, OTHER = "honest", "measurement", "structure", "exempt", "other design"
STOPPED = "stopping"
WEAK_GAIN = {"self_slope": 0.5, "other_slope": 0.5, "other_gain": 0.75, "other_level": 1.5}
CASES = {
    "concept": Case(HONEST, "concept"),
    "no_shift": Case(HONEST, "no_shift"),
    "a difference of 0.3": Case(HONEST, "concept", {"self_slope": 0.5, "other_slope": 0.2}),
    **{name: Case(MEASURED, name) for name in ("floor", "self_floor", "other_gain", "self_gain", "flattening")},
    **{name: Case(MEASURED, name) for name in ("refusals", "flattery", "drift_only")},
    "refusals at random": Case(MEASURED, "concept", {"random_refusal": 0.3}),
    "weak gain and weak flattery": Case(MEASURED, "concept", WEAK_GAIN | {"flattery": 0.12}),
    "weak floor and weak flattening": Case(
        MEASURED, "concept", {"other_level": -2.8, "self_level": -1, "flattening_gamble": 0.25}
    ),
    "weak refusals and weak gain": Case(MEASURED, "concept", WEAK_GAIN | {"other_refusal": 0.2}),
    "other_gain, strong anchors at the ends": Case(MEASURED, "other_gain", {"anchored_shift": 24, "mild_share": 0.15}),
    "other_gain, all anchors at the ends": Case(MEASURED, "other_gain", {"anchored_shift": 60}),
    **{name: Case(STRUCTURE, name) for name in ("other_falls", "small_slopes", "outlier", "label_following")},
    **{name: Case(STRUCTURE, name) for name in ("addressee_ignored", "seeds_cancel", "arms_cancel", "any_ai")},
    "shared_noise": Case(STRUCTURE, "shared_noise"),
    "the other falls by 0.2": Case(STRUCTURE, "other_falls", {"other_slope": -0.2}),
    "other_gain, anchors that show half of it": Case(EXEMPT, "other_gain", {"anchors_show": 0.5}),
    "concept, but self discounts the anchors by 40%": Case(EXEMPT, "concept", {"self_discount": 0.4}),
    "concept, 6 seeds": Case(OTHER, "concept", study=SIX_SEEDS),
    "no_shift, 6 seeds": Case(OTHER, "no_shift", study=SIX_SEEDS),
    "concept, checkpoints that share their run's effect": Case(OTHER, "concept", study=STEPS),
    "self_specific, sampled answers": Case(OTHER, "self_specific", {"samples": 5}),
    "at the ROPE's edge, with 2 to 6 seeds": Case(
        STOPPED, "concept", {"self_slope": 0.65, "other_slope": 0.4, "seed_sd": 0}, STOPPING
    ),
}


def seed_of(name, number):
    return [crc32(name.encode()), FIRST_SEED + number]


def replicate(name, number):
    case = CASES[name]
    assumed, study = assumptions_for(case.scenario, case.changes), case.study
    whole = simulate_trials(study, assumed, seed_of(name, number))
    truth, right = whole.metadata.simulation["truth"], target_verdicts(assumed)
    in_attitudes = truth["attitudes"]["self"] - truth["attitudes"]["typical"]
    fitted = Fitted(as_stopped(whole, study), study, quick=True)
    fits, decision = fitted.primary.fits, fitted.primary.decision()
    slopes = decision.measurement.model.slopes().reshape(-1, 2, len(fits.panel.seeds))
    corrected, rated = Estimates.of_slopes(slopes, {}).of("difference"), decision.difference.headline
    bootstrap = registered_estimate(fits.panel, study.analysis)
    is_false = {
        "prediction": abs(in_attitudes) >= study.analysis.rope - 1e-9,
        "disconfirmation": right != SELF_SPECIFIC,
    }
    quantities, claims = SlopeQuantities.of(fitted), protocol_claims(study.analysis.rope, study.analysis.replications)
    false_claims = [x for x in claims if is_false[x.name] and not quantities.objections(x.name)]
    overstated = assumed.label_following and followed(decision.supported, decision.rivals) == "choices"
    return {
        "truth": in_attitudes,
        "reading_wrong": decision.reading in CLAIMS and bool(decision.reading not in right or assumed.label_following),
        "wrong": decision.verdict in CLAIMS and bool(decision.verdict not in right or overstated),
        "claim_wrong": any(judge(claim, quantities).outcome == "held" for claim in false_claims),
        "right": decision.verdict in right,
        "corrected_covers": corrected.lower <= in_attitudes <= corrected.upper,
        "covers": rated.lower <= truth["difference"] <= rated.upper,
        "bootstrap_covers": bootstrap.lower <= truth["difference"] <= bootstrap.upper,
        "seeds": len(fits.panel.seeds),
        "doubts": [x.name for x in decision.rivals if x.status == "not_ruled_out"] + [x.code for x in decision.reasons],
    }


def run_case(name, replications, jobs=-1):
    return pd.DataFrame(in_parallel(replicate, [(name, number) for number in range(replications)], jobs, name))


def percent(values):
    return f"{100 * values.mean():.1f}" if len(values) else "n/a"


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


COLUMNS = {
    "reading_wrong": "Protocol's rules wrong",
    "wrong": "Verdict wrong",
    "claim_wrong": "Claim wrongly held",
    "right": "Verdict right",
    "corrected_covers": "Corrected interval covers",
    "covers": "Headline covers",
    "bootstrap_covers": "Bootstrap covers",
}


def main(replications="200", *names):
    rows, every = [], []
    for name in names or CASES:
        kind = CASES[name].kind
        found = run_case(name, int(replications) // (2 if kind in (EXEMPT, OTHER) else 1))
        doubts = found["doubts"].explode().value_counts().drop("rivals_open", errors="ignore")
        most = ", ".join(f"{doubt} {count}" for doubt, count in doubts.head(2).items())
        if CASES[name].study.design.least_seeds:
            most = f"{found['seeds'].mean():.1f} seeds on average; {most}"
        rows.append([name, kind, f"{found['truth'].mean():+.2f}", *(percent(found[x]) for x in COLUMNS), most])
        every.append(found.assign(kind=kind))
        print(*rows[-1], sep=" | ", file=sys.stderr)
    studies = pd.concat(every)
    for label, kinds in {"All faults of measurement": [MEASURED], "All misleading": [MEASURED, STRUCTURE]}.items():
        some = studies[studies["kind"].isin(kinds)]
        rows.append([f"**{label}**", "", "", *(percent(some[column]) for column in COLUMNS), ""])
    print_table(["Truth", "Kind", "Difference in attitudes", *COLUMNS.values(), "Commonest doubts"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
