"""How often the injection analysis is right about detection, in simulated sweeps of 8 concepts and 4 paraphrases.

python benchmarks/injection_calibration.py [REPLICATIONS]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from injected import injected

from selfother_stats.experiments.injection.responses import responses_of
from selfother_stats.experiments.injection.sweep_analysis import judge
from selfother_stats.experiments.injection.sweep_results import SPECIFIC
from selfother_stats.study.schema import Study

CASES = {
    "A pure bias toward yes": {"bias": 3.0},
    "Flattened answers": {"flatten": 0.45},
    "Disruption by any vector": {"disrupt": 0.6},
    "The same effect about both": {"own": 2.0, "other": 2.0, "bias": 3.0},
    "An effect about itself alone": {"own": 2.0, "bias": 3.0},
}
STUDY = Study()

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    for number, (name, truth) in enumerate(CASES.items()):
        verdicts, covered, naive = Counter(), [], []
        # Disruption really moves the answer about itself, by its share of a no of 2 log-odds.
        moved = truth.get("own", 0) + 2 * truth.get("disrupt", 0)
        true = {"self": moved, "difference": moved - truth.get("other", 0)}
        for seed in range(number * count, (number + 1) * count):
            claim = next(responses_of(injected(seed, experiments=["thoughts"], **truth), STUDY))
            found, _ = judge(claim, STUDY, (*SPECIFIC, "raw yes"))
            verdicts[found.verdict] += 1
            covered.append([found.mean[key].lower < value < found.mean[key].upper for key, value in true.items()])
            naive.append(found.mean["raw yes"].lower > 0)
        own, difference = np.mean(covered, axis=0)
        print(f"{name}: {dict(verdicts)}")
        print(f"  coverage {own:.0%} and {difference:.0%}; a raw shift toward yes in {np.mean(naive):.0%}", flush=True)
