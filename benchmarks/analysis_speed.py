"""A whole `analyze` against one Bambi fit of the same data, and its growth with the trials.

    python benchmarks/analysis_speed.py

The last line is JSON: Bambi's time over ours.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 3
BAMBI = [sys.executable, str(Path(__file__).with_name("bambi_fit.py"))]
OURS = [sys.executable, "-m", "selfother_stats"]
TEN_TIMES = {
    "seeds": f"design: {{seeds: {list(range(20))}}}",
    "offers and pairs": "offers: {count: 600}\nprobes: {pairs: 98}",
}


def timed(*command):
    """Seconds from start to finish, peak memory in MB, and the last line printed."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0), err.seek(0)
        if status:
            sys.exit(err.read())
        return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), out.readlines()[-1]


def our_draws_a_second(trials):
    """For the model that Bambi fits, once compiled; reduction, exact draws and diagnostics included."""
    from arviz_stats.base import array_stats

    from selfother_stats.experiments.self_other.decision import prepare
    from selfother_stats.experiments.self_other.fits import Response
    from selfother_stats.study.schema import Study
    from selfother_stats.trials.storage import load_trials

    fits, _ = prepare(load_trials(trials), Study())
    rates = []
    for _ in range(11):
        fits.done.clear()
        start = time.perf_counter()
        fit = fits[Response("typical", "difference", per_seed=True)]
        seconds = time.perf_counter() - start
        rates.append(array_stats.ess(fit.draws("beta"), chain_axis=0, draw_axis=1, method="bulk").min() / seconds)
    return statistics.median(rates), fit.seeds


def main(folder):
    trials = folder / "protocol.nc"
    timed(*OURS, "simulate", "self_specific", "-o", trials)
    commands = {
        "selfother analyze": [*OURS, "analyze", trials, "-o", folder / "out"],
        "Bambi, default sampler": [*BAMBI, trials, "default"],
        "Bambi, nutpie": [*BAMBI, trials, "nutpie"],
    }
    # Taken in turns, after a round that warms the compilers' caches and is not counted.
    rounds = [{name: timed(*command) for name, command in commands.items()} for _ in range(REPEATS + 1)][1:]
    seconds = {name: statistics.median(each[name][0] for each in rounds) for name in commands}
    memory = {name: max(each[name][1] for each in rounds) for name in commands}
    ours, peers = next(iter(commands)), list(commands)[1:]

    growth = {}
    for name, study in TEN_TIMES.items():
        (folder / "large.yaml").write_text(study)
        timed(*OURS, "simulate", "self_specific", "--study", folder / "large.yaml", "-o", folder / "large.nc")
        growth[name] = timed(*OURS, "analyze", folder / "large.nc", "-o", folder / name)

    # Last, since a process that has imported PyMC would lend its memory to the children measured above.
    rate, slopes = our_draws_a_second(trials)
    print(f"{ours}: {seconds[ours]:.1f} s, {memory[ours]:.0f} MB, {rate:,.0f} effective draws a second")
    print("  slopes by seed:", ", ".join(f"{seed['mean']:.3f} (SD {seed['sd']:.3f})" for seed in slopes))
    for name in peers:
        fits = [json.loads(each[name][2]) for each in rounds]
        theirs = statistics.median(fit["ess"] / fit["sampling_seconds"] for fit in fits)
        print(f"{name}: {seconds[name]:.1f} s, {memory[name]:.0f} MB, {theirs:,.0f} effective draws a second")
        print("  slopes by seed:", ", ".join(map("{:.3f} (SD {:.3f})".format, fits[0]["mean"], fits[0]["sd"])))
        print(f"  ours has {rate / theirs:.0f} times the effective draws a second")
    for name, (took, held, _) in growth.items():
        print(
            f"Ten times the trials, by {name}: {took:.1f} s ({took / seconds[ours]:.1f} times), "
            f"{held:.0f} MB ({held / memory[ours]:.1f} times)"
        )
    print(json.dumps({"analysis": round(min(seconds[name] for name in peers) / seconds[ours], 2)}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
