"""One Bambi fit of the per-seed slope model, as a process of its own. Prints one line of JSON.

    python benchmarks/bambi_fit.py TRIALS SAMPLER

It reads the trials with plain xarray, and uses nothing of selfother_stats.
"""

import json
import sys
import time

import bambi as bmb
import numpy as np
import xarray as xr
from arviz_stats.base import array_stats


def difference_table(path):
    with xr.open_datatree(path) as tree:
        adapters, choices, ratings = (
            tree[name].to_dataset().drop_dims("level", errors="ignore").to_pandas()
            for name in ("adapters", "choices", "ratings")
        )
    adapters = adapters[adapters["role"] != "base"].set_index("adapter")
    adapters["x"] = 10 * choices[~choices["remapped"]].groupby("adapter")["choice"].mean()
    adapters["x"] -= adapters.groupby("seed")["x"].transform("mean")
    wide = ratings[ratings["keying"] != "off"].pivot_table("rating", ["adapter", "pair"], ["addressee", "keying"])
    own, other = ((wide[who, "forward"] - wide[who, "reverse"]) / 2 for who in ("self", "typical"))
    table = (own - other).rename("D").reset_index().join(adapters[["x", "seed"]], on="adapter", how="inner")
    table["cell"] = table["seed"] + table["pair"]
    return table.astype(dict.fromkeys(["adapter", "pair", "seed", "cell"], "category"))


def main(path, sampler):
    def varying(scale):
        return bmb.Prior("Normal", mu=0, sigma=bmb.Prior("HalfNormal", sigma=scale))

    priors = {
        "cell": bmb.Prior("Normal", mu=0, sigma=100),
        "x:seed": bmb.Prior("Normal", mu=0, sigma=1),
        "x|pair": varying(0.25),
        "1|adapter": varying(0.5),
        "sigma": bmb.Prior("HalfNormal", sigma=0.5),
    }
    model = bmb.Model("D ~ 0 + cell + x:seed + (0 + x|pair) + (1|adapter)", difference_table(path), priors=priors)
    chosen = {} if sampler == "default" else {"inference_method": sampler}
    start = time.perf_counter()
    posterior = model.fit(draws=1000, chains=4, cores=2, random_seed=1, progressbar=False, **chosen)["posterior"]
    elapsed = time.perf_counter() - start
    slopes = posterior["x:seed"].to_numpy()
    result = {
        "mean": slopes.mean(axis=(0, 1)).tolist(),
        "sd": slopes.std(axis=(0, 1)).tolist(),
        "ess": float(np.min(array_stats.ess(slopes, chain_axis=0, draw_axis=1, method="bulk"))),
        "sampling_seconds": float(posterior.attrs.get("sampling_time", elapsed)),
        "fit_seconds": elapsed,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
