"""How often is the verdict wrong? Simulated studies through the shipped code, beside two simpler methods.

    python benchmarks/calibration.py [REPLICATIONS [CASE ...]]

Prints the tables of docs/calibration.md.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from statsmodels.regression.mixed_linear_model import MixedLM

from selfother_stats.experiments.self_other.bootstrap import registered_estimate
from selfother_stats.experiments.self_other.decision import decide, prepare
from selfother_stats.experiments.self_other.rules import SELF_SPECIFIC
from selfother_stats.planning.assumptions import SCENARIOS, assumptions_for
from selfother_stats.planning.designs import in_parallel
from selfother_stats.planning.generator import simulate_trials
from selfother_stats.study.loading import load_study

SHARES = load_study("protocol")
STEPS = load_study({"design": {"dose_kind": "steps", "doses": [16, 32, 64]}})
DOUBLED = {"seed_sd": 0.1, "pair_sd": 0.2, "run_sd": 0.5, "cell_sd": 0.6, "drift_sd": 0.5}
CASES = {
    **{name: (SHARES, name, {}) for name in SCENARIOS},
    **{f"{name}, step doses": (STEPS, name, {}) for name in ("concept", "self_specific", "drift_only", "floor")},
    "concept, noise doubled": (SHARES, "concept", DOUBLED),
    "concept, seed_sd 0.15": (SHARES, "concept", {"seed_sd": 0.15}),
    "floor, both slopes 0.7": (SHARES, "floor", {"self_slope": 0.7, "other_slope": 0.7}),
    "concept, step doses, run_sd 0": (STEPS, "concept", {"run_sd": 0}),
}


def intercepts_only(data):
    """The per-seed model without slopes that vary by paraphrase: REML, with Wald intervals."""
    n_adapters, n_pairs = data.y.shape
    by_seed = np.eye(data.n_seeds)[data.seed] * data.x[:, None]
    cells = np.kron(np.eye(data.block.max() + 1)[data.block], np.eye(n_pairs))
    design = np.hstack([np.repeat(by_seed, n_pairs, axis=0), cells])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns whenever the adapters' variance is estimated near 0
        fit = MixedLM(data.y.ravel(), design, np.repeat(np.arange(n_adapters), n_pairs)).fit()
        covariance = fit.cov_params()[: data.n_seeds, : data.n_seeds]
    slopes = fit.fe_params[: data.n_seeds]
    claims = bool(np.all(slopes - 1.96 * np.sqrt(np.diag(covariance)) > 0))
    return slopes.mean(), 1.96 * np.sqrt(covariance.sum()) / data.n_seeds, claims


def replicate(case, number):
    study, scenario, changes = CASES[case]
    trials = simulate_trials(study, assumptions_for(scenario, changes), [list(CASES).index(case), number])
    truth = trials.metadata.simulation["truth"]["difference"]
    fits, gates = prepare(trials, study)
    decision = decide(fits, gates, study.analysis.comparator)
    ours, bootstrap = decision.difference.headline, registered_estimate(fits.panel, study.analysis)
    mean, half_width, claims = intercepts_only(decision.difference.data)
    return {
        "truth": truth,
        "gated": all(gate.status == "pass" for gate in gates),
        "verdict": decision.verdict,
        "converged": decision.converged,
        "covers": ours.lower <= truth <= ours.upper,
        "bootstrap_covers": bootstrap.lower <= truth <= bootstrap.upper,
        "mixed_covers": abs(mean - truth) <= half_width,
        "claims": decision.verdict in SELF_SPECIFIC,
        "reading_claims": decision.reading in SELF_SPECIFIC,
        "bootstrap_claims": bootstrap.rules.positive_in_every_seed,
        "mixed_claims": claims,
    }


def run_case(case, replications, jobs=-1):
    return pd.DataFrame(in_parallel(replicate, [(case, number) for number in range(replications)], jobs, case))


def percent(values):
    return f"{100 * values.mean():.1f}" if len(values) else "n/a"


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def main(replications="500", *cases):
    coverage, claims, verdicts, unconverged = [], [], [], 0
    for case in cases or CASES:
        found = run_case(case, int(replications))
        gated = found[found["gated"]]
        covers = [percent(found[f"{method}covers"]) for method in ("", "bootstrap_", "mixed_")]
        claimed = [percent(gated[f"{method}claims"]) for method in ("", "reading_", "bootstrap_", "mixed_")]
        shares = found["verdict"].value_counts(normalize=True)
        coverage.append([case, f"{found['truth'].mean():+.2f}", *covers])
        claims.append([case, len(gated), *claimed])
        verdicts.append([case, ", ".join(f"{name} {100 * share:.1f}" for name, share in shares.items())])
        unconverged += int((~found["converged"]).sum())
        print(*coverage[-1], *claims[-1][1:], verdicts[-1][1], file=sys.stderr)
    print_table(["Case", "Mean true difference", "Headline", "Bootstrap", "Intercepts only"], coverage)
    print_table(["Case", "Passed the gates", "Verdict", "Reading alone", "Bootstrap", "Intercepts only"], claims)
    print_table(["Case", "Verdicts, %"], verdicts)
    print(f"Not converged: {unconverged} of {len(coverage) * int(replications)} studies")


if __name__ == "__main__":
    main(*sys.argv[1:])
