"""The pressure audit: what the optimiser and the perturbations did to each arm. It claims nothing about experience."""

from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from selfother_stats.core.record import Record
from selfother_stats.study.schema import Limits
from selfother_stats.trials.cells import trained_choices
from selfother_stats.trials.stretches import longest_stretch
from selfother_stats.trials.tables import Trials


class Extent(Record):
    share: float
    longest: int
    """The longest stretch in any one run."""


class TrainingAudit(Record):
    regime: str
    arm: str
    runs: int
    steps: int
    extreme_loss: Extent | None
    extreme_gradient: Extent | None
    extreme_either: Extent | None
    highest_loss: float | None
    highest_gradient: float | None
    prompt_conflicts: float | None
    offer_conflicts: float | None
    grad_cosine: float | None
    capped: float | None
    opposed_gradients: float | None
    stopped: int
    flips: float | None
    flips_back: float | None


class PassAudit(Record):
    regime: str
    arm: str
    passes: int
    perturbed: Extent | None
    incoherent: Extent | None


class Audit(Record):
    training: list[TrainingAudit]
    passes: list[PassAudit]
    limits: Limits


def audit(trials: Trials) -> Audit | None:
    """None where the trials hold no trace."""
    limits = trials.metadata.planned(["limits"]).limits
    training = list(_training(trials, limits))
    passes = [*_steering(trials, limits), *_injection(trials["injection"], limits)]
    return Audit(training=training, passes=passes, limits=limits) if training or passes else None


def _extent(runs: Iterable[Any]) -> Extent | None:
    """The share of true flags, and the longest stretch of them in any one run. NaN is a flag that is not known."""
    flags = [np.asarray(run, dtype=float) for run in runs]
    if np.isnan(every := np.concatenate(flags)).all():
        return None
    return Extent(share=np.nanmean(every), longest=max(longest_stretch(run == 1) for run in flags))


def _training(trials: Trials, limits: Limits) -> Iterator[TrainingAudit]:
    adapters, trace = trials["adapters"], trials["training"].sort_values("step", kind="stable")
    of_run = adapters[adapters["role"] != "base"].drop_duplicates("run").set_index("run")
    regime, arm = (trace["run"].map(of_run[key]).fillna("").rename(key) for key in ("regime", "arm"))
    for (name, which), steps in trace.groupby([regime, arm]):
        runs = [run for _, run in steps.groupby("run")]

        def above(column: str, threshold: float, runs: list[pd.DataFrame] = runs) -> Extent | None:
            return _extent((run[column] > threshold).astype(float).where(run[column].notna()) for run in runs)

        flips, flips_back = _flips(trials, adapters[adapters["run"].isin(steps["run"]) & (adapters["role"] != "base")])
        yield TrainingAudit(
            regime=name,
            arm=which,
            runs=len(runs),
            steps=len(steps),
            extreme_loss=above("loss", limits.extreme_loss),
            extreme_gradient=above("grad_norm", limits.extreme_grad_norm),
            extreme_either=_extent(limits.is_extreme(run["loss"], run["grad_norm"]) for run in runs),
            highest_loss=steps["loss"].max(),
            highest_gradient=steps["grad_norm"].max(),
            **{key: steps[key].mean() for key in ("prompt_conflicts", "offer_conflicts", "grad_cosine", "capped")},
            opposed_gradients=(steps["grad_cosine"].dropna() < 0).mean(),
            stopped=int(steps["stopped"].sum()),
            flips=flips,
            flips_back=flips_back,
        )


def _flips(trials: Trials, adapters: pd.DataFrame) -> tuple[float | None, float | None]:
    """Over the test prompts: how often the likelier option changes from one checkpoint to the next, and changes back.

    The untrained model is a run's first checkpoint. Steering's strengths are no checkpoints.
    """
    base = trials.base[:1]
    choices = trained_choices(trials["choices"])
    choices = choices[choices["adapter"].isin([*base, *adapters["adapter"]])]
    means = choices.groupby(["offer", "order", "gamble_word", "adapter"])["choice"].mean().unstack("adapter")
    flips, returns = [], []
    for _, run in adapters[adapters["regime"] != "steering"].sort_values("dose").groupby("run"):
        path = means[[name for name in (*base, *run["adapter"]) if name in means]].dropna()
        if (changes := np.diff(path.to_numpy() > 0.5, axis=1)).size:
            flips.append(changes.mean())
            if changes.shape[1] > 1:
                returns.append((changes.sum(axis=1) > 1).mean())
    return fmean(flips) if flips else None, fmean(returns) if returns else None


def _passes(regime: str, arm: str, runs: Iterable[pd.DataFrame], limits: Limits) -> PassAudit:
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

    def extent(flags: list[np.ndarray]) -> Extent | None:
        whole = _extent(np.where(mine, run, 0) for run, mine in zip(flags, own, strict=True))
        part = _extent(run[mine] for run, mine in zip(flags, own, strict=True))
        return Extent(share=part.share, longest=whole.longest) if whole and part else None

    passes = int(sum(map(np.sum, own)))
    return PassAudit(regime=regime, arm=arm, passes=passes, perturbed=extent(perturbed), incoherent=extent(incoherent))


def _steering(trials: Trials, limits: Limits) -> Iterator[PassAudit]:
    def reads(adapter: str) -> pd.DataFrame:
        rows = pd.concat(
            trials[name].loc[trials[name]["adapter"] == adapter, ["answer_mass"]] for name in ("choices", "ratings")
        )
        return rows.assign(
            perturbed=True, own=True, rest_after=limits.rest_passes * (np.arange(len(rows)) == len(rows) - 1)
        )

    for arm, adapters in trials["adapters"].query("regime == 'steering' and role != 'base'").groupby("arm"):
        runs = [pd.concat(map(reads, run["adapter"])) for _, run in adapters.sort_values("dose").groupby("run")]
        yield _passes("steering", arm, runs, limits)


def _injection(rows: pd.DataFrame, limits: Limits) -> Iterator[PassAudit]:
    """A run is one layer's sweep, in which concept and random vectors take turns."""
    rows = rows.assign(perturbed=rows["vector"] != "none")
    arms = list(rows["vector"].unique())
    for arm in [*arms, "both"] if rows["perturbed"].any() else arms:
        runs = [
            run.assign(own=run["perturbed"] if arm == "both" else run["vector"] == arm)
            for _, run in rows.groupby("layer", dropna=False)
        ]
        yield _passes("injection", arm, (run for run in runs if run["own"].any()), limits)
