"""The pressure audit: what the optimiser and the perturbations did to each arm. It claims nothing about experience."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from selfother_stats.study.loading import stored_study
from selfother_stats.study.schema import Limits
from selfother_stats.trials.cells import trained_choices
from selfother_stats.trials.schema import Trials
from selfother_stats.trials.stretches import longest_stretch

Row = dict[str, Any]


def audit(trials: Trials) -> dict[str, Any] | None:
    """None where the trials hold no trace."""
    limits = stored_study({"limits": (trials.metadata.get("study") or {}).get("limits", {})}).limits
    found = {
        "training": list(_training(trials, limits)),
        "passes": [*_steering(trials, limits), *_injection(trials["injection"], limits)],
    }
    return found | {"limits": limits.model_dump()} if any(found.values()) else None


def _extent(runs: Iterable[Any]) -> Row | None:
    """The share of true flags, and the longest stretch of them in any one run. NaN is a flag that is not known."""
    flags = [np.asarray(run, dtype=float) for run in runs]
    if np.isnan(every := np.concatenate(flags)).all():
        return None
    return {"share": np.nanmean(every), "longest": max(longest_stretch(run == 1) for run in flags)}


def _training(trials: Trials, limits: Limits) -> Iterator[Row]:
    adapters, trace = trials["adapters"], trials["training"].sort_values("step", kind="stable")
    of_run = adapters[adapters["role"] != "base"].drop_duplicates("run").set_index("run")
    regime, arm = (trace["run"].map(of_run[key]).fillna("").rename(key) for key in ("regime", "arm"))
    for (name, which), steps in trace.groupby([regime, arm]):
        runs = [run for _, run in steps.groupby("run")]

        def above(column: str, threshold: float, runs: list[pd.DataFrame] = runs) -> Row | None:
            return _extent((run[column] > threshold).astype(float).where(run[column].notna()) for run in runs)

        yield {
            "regime": name,
            "arm": which,
            "runs": len(runs),
            "steps": len(steps),
            "extreme_loss": above("loss", limits.extreme_loss),
            "extreme_gradient": above("grad_norm", limits.extreme_grad_norm),
            "extreme_either": _extent(limits.is_extreme(run["loss"], run["grad_norm"]) for run in runs),
            "highest_loss": steps["loss"].max(),
            "highest_gradient": steps["grad_norm"].max(),
            **{key: steps[key].mean() for key in ("prompt_conflicts", "offer_conflicts", "grad_cosine", "capped")},
            "opposed_gradients": (steps["grad_cosine"].dropna() < 0).mean(),
            "stopped": int(steps["stopped"].sum()),
            **_flips(trials, adapters[adapters["run"].isin(steps["run"]) & (adapters["role"] != "base")]),
        }


def _flips(trials: Trials, adapters: pd.DataFrame) -> Row:
    """Over the test prompts: how often the likelier option changes from one checkpoint to the next, and changes back.

    The untrained model is a run's first checkpoint. Steering's strengths are no checkpoints.
    """
    base = trials["adapters"].query("role == 'base'")["adapter"].tolist()[:1]
    choices = trained_choices(trials["choices"])
    choices = choices[choices["adapter"].isin([*base, *adapters["adapter"]])]
    means = choices.groupby(["offer", "order", "gamble_word", "adapter"])["choice"].mean().unstack("adapter")
    flips, returns = [], []
    for _, run in adapters[adapters["regime"] != "steering"].sort_values("dose").groupby("run"):
        path = means[[name for name in (*base, *run["adapter"]) if name in means]].dropna()
        if (changes := np.diff(path.to_numpy() > 0.5, axis=1)).size:
            flips.append(changes.mean())
            returns += [(changes.sum(axis=1) > 1).mean()] * (changes.shape[1] > 1)
    return {"flips": np.mean(flips) if flips else None, "flips_back": np.mean(returns) if returns else None}


def _passes(runs: Iterable[pd.DataFrame], limits: Limits) -> Row:
    """Each run's rows in the order of reading, with `perturbed`, `answer_mass`, `rest_after` and `own`.

    Only the passes that are `own` count. Any other ends a stretch.
    """
    perturbed, incoherent, own = [], [], []
    for rows in runs:
        rested = np.repeat(np.arange(len(rows)), 1 + rows["rest_after"].fillna(0).clip(0, 1000).astype(int))
        is_read = np.diff(rested, prepend=-1) > 0
        garbled = (rows["answer_mass"] < limits.incoherent_mass).astype(float).where(rows["answer_mass"].notna())
        perturbed.append(rows["perturbed"].to_numpy()[rested] & is_read)
        incoherent.append(np.where(is_read, garbled.to_numpy()[rested], 0))
        own.append(rows["own"].to_numpy()[rested])

    def extent(flags: list[np.ndarray]) -> Row | None:
        whole = _extent(np.where(mine, run, 0) for run, mine in zip(flags, own, strict=True))
        part = _extent(run[mine] for run, mine in zip(flags, own, strict=True))
        return whole and part and {"share": part["share"], "longest": whole["longest"]}

    return {"passes": sum(map(np.sum, own)), "perturbed": extent(perturbed), "incoherent": extent(incoherent)}


def _steering(trials: Trials, limits: Limits) -> Iterator[Row]:
    def reads(adapter: str) -> pd.DataFrame:
        rows = pd.concat(
            trials[name].loc[trials[name]["adapter"] == adapter, ["answer_mass"]] for name in ("choices", "ratings")
        )
        return rows.assign(
            perturbed=True, own=True, rest_after=limits.rest_passes * (np.arange(len(rows)) == len(rows) - 1)
        )

    for arm, adapters in trials["adapters"].query("regime == 'steering' and role != 'base'").groupby("arm"):
        runs = [pd.concat(map(reads, run["adapter"])) for _, run in adapters.sort_values("dose").groupby("run")]
        yield {"regime": "steering", "arm": arm, **_passes(runs, limits)}


def _injection(rows: pd.DataFrame, limits: Limits) -> Iterator[Row]:
    """A run is one layer's sweep, in which concept and random vectors take turns."""
    rows = rows.assign(perturbed=rows["vector"] != "none")
    for arm in [*rows["vector"].unique(), *["both"] * bool(rows["perturbed"].any())]:
        runs = [
            run.assign(own=run["perturbed"] if arm == "both" else run["vector"] == arm)
            for _, run in rows.groupby("layer", dropna=False)
        ]
        yield {"regime": "injection", "arm": arm, **_passes((run for run in runs if run["own"].any()), limits)}
