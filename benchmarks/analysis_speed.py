"""A whole `analyze` against one Bambi fit of the same data with nutpie; with missing cells; and `power`.

    python benchmarks/analysis_speed.py

Each is timed from the start of its process to the end. The last line is JSON: Bambi's time over ours.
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
WITH_GAPS = """
import sys, numpy as np, selfother_stats as so
trials = so.open_trials(sys.argv[1])
ratings = trials["ratings"].to_dataset()
kept = (np.random.default_rng(0).random(ratings.sizes["row"]) > 0.05) | (ratings["adapter"] == "base")
trials["ratings"] = ratings.isel(row=np.flatnonzero(kept))
trials.to_netcdf(sys.argv[2], engine="h5netcdf")
"""
"""Run as a process, since one that has imported the package would lend its memory to its children."""
PHASES = """
import gc, sys, time
gc.set_threshold(200_000)
times = [time.perf_counter()]
import selfother_stats as so
for output in (None, None, sys.argv[2]):
    so.analyze(sys.argv[1], output)
    times.append(time.perf_counter())
first, again, saved = (b - a for a, b in zip(times, times[1:]))
print(f"Profile: importing {first - again:.1f} s, statistics {again:.1f} s, figures and files {saved - again:.1f} s")
"""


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
        return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), ["", *out.readlines()][-1]


def main(folder):
    trials, gaps = folder / "protocol.nc", folder / "gaps.nc"
    timed(*OURS, "simulate", "self_specific", "-o", trials)
    timed(sys.executable, "-c", WITH_GAPS, trials, gaps)

    def one_round(number):
        return {
            "selfother analyze": timed(*OURS, "analyze", trials, "-o", folder / f"whole{number}"),
            "with 5% of the ratings missing": timed(*OURS, "analyze", gaps, "-o", folder / f"gaps{number}"),
            "Bambi with nutpie": timed(*BAMBI, trials, "nutpie"),
        }

    # Taken in turns, after a round that warms the compilers' caches and is not counted.
    rounds = list(map(one_round, range(REPEATS + 1)))[1:]
    seconds = {name: statistics.median(each[name][0] for each in rounds) for name in rounds[0]}
    ours, _, peer = seconds.values()
    for name, took in seconds.items():
        print(f"{name}: {took:.1f} s ({took / ours:.2f} times ours), {max(each[name][1] for each in rounds):.0f} MB")
    print(timed(sys.executable, "-c", PHASES, trials, folder / "phases")[2], end="")
    slopes = [each["mean"] for each in json.loads((folder / "whole0/results.json").read_bytes())["per_seed"].values()]
    gap = max(abs(a - b) for a, b in zip(slopes, json.loads(rounds[0]["Bambi with nutpie"][2])["mean"], strict=True))
    print(f"The seeds' slopes differ by at most {gap:.3f}")
    if gap > 0.02:
        sys.exit("The results differ, so their times are not compared.")
    size = ["--seeds=4", "--doses=2", "--pairs=48", "--replications=100"]
    print(f"power, 100 studies of the default design: {timed(*OURS, 'power', *size, '-o', folder / 'power')[0]:.0f} s")
    print(json.dumps({"analysis": round(peer / ours, 2)}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
