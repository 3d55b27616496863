"""What each adapter would have chosen on the same offers, where they did not all answer the same ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

PRIOR_SD = 10.0
"""In logits. It keeps the fit finite where an adapter or a prompt always gets one answer."""
MOST_STEPS, TOLERANCE = 100, 1e-8


def on_same_offers(choices: pd.DataFrame, apart: Sequence[str] = ()) -> pd.DataFrame | None:
    """A row for each adapter and prompt, with its `choice` and `weight`. None where plain means compare like with like.

    A prompt is an offer in one order, and with one value of each column in `apart`. Offers without a name count as one.
    Adapters that shared prompts join are a `group`, and get the same prompts with the same weights. A row that the
    adapter did not answer is `filled` from the others' answers. A group of one keeps its own answers.
    """
    adapter, names = pd.factorize(choices["adapter"])
    prompt = _prompt_numbers(choices, apart)
    if len(names) < 2 or _is_balanced(adapter, prompt):
        return None
    rows = choices[["adapter", "offer", *apart, "choice"]].assign(number=adapter, prompt=prompt)
    kept = {name: (name, "first") for name in ("adapter", "offer", *apart)}
    cells = rows.groupby(["number", "prompt"], as_index=False).agg(
        **kept, choice=("choice", "mean"), weight=("choice", "size")
    )
    cells["shared"] = cells.groupby("prompt")["number"].transform("size") > 1
    cells["group"] = _groups(cells)[cells["number"]]
    parts = [_completed(group, ["offer", *apart]).assign(group=number) for number, group in cells.groupby("group")]
    return pd.concat(parts, ignore_index=True)


def weighted_means(rows: pd.DataFrame, by: list[str]) -> pd.Series:
    sums = rows.assign(choice=rows["choice"] * rows["weight"]).groupby(by)[["choice", "weight"]].sum()
    return (sums["choice"] / sums["weight"]).rename("choice")


def _prompt_numbers(choices: pd.DataFrame, apart: Sequence[str]) -> np.ndarray:
    offer, offers = pd.factorize(choices["offer"])
    order, orders = pd.factorize(choices["order"])
    numbers = offer * len(orders) + order * (offers != "")[offer]
    for name in apart:
        codes, values = pd.factorize(choices[name])
        numbers = numbers * len(values) + codes
    return pd.factorize(numbers)[0]


def _is_balanced(adapter: np.ndarray, prompt: np.ndarray) -> bool:
    """Whether every adapter's answers are spread over the prompts in the same proportions."""
    shape = (adapter.max() + 1, prompt.max() + 1)
    if shape[0] * shape[1] > len(adapter):
        return False
    counts = np.bincount(adapter * shape[1] + prompt, minlength=shape[0] * shape[1]).reshape(shape)
    return np.array_equal(counts * len(adapter), np.outer(counts.sum(axis=1), counts.sum(axis=0)))


def _groups(cells: pd.DataFrame) -> np.ndarray:
    """Each adapter's. Where all of a group mostly had offers of their own, the few shared ones would be no better."""
    adapter = cells["number"].to_numpy()
    first = cells.groupby("prompt")["number"].transform("first").to_numpy()
    count = adapter.max() + 1
    links = coo_array((np.ones(len(cells)), (adapter, first)), shape=(count, count))
    group = connected_components(links, directed=False)[1]
    mostly_shared = np.bincount(adapter, cells["shared"]) >= np.bincount(adapter) / 2
    return np.where(np.bincount(group, mostly_shared)[group] > 0, group, count + np.arange(count))


def _completed(cells: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    if cells["number"].nunique() == 1:
        return cells[["adapter", *labels, "choice", "weight"]].assign(filled=False)
    cells = cells[cells["shared"]]
    table = cells.pivot(index="adapter", columns="prompt", values="choice")
    counts = cells.pivot(index="adapter", columns="prompt", values="weight").to_numpy(float)
    p = table.to_numpy(float)
    missing = np.isnan(p)
    if missing.any():
        p = np.where(missing, _fitted(np.nan_to_num(p), np.nan_to_num(counts)), p)
    prompts = cells.groupby("prompt")[labels].first().assign(weight=np.nanmedian(counts, axis=0))
    rows = prompts.iloc[np.tile(np.arange(len(prompts)), len(table))]
    return rows.assign(adapter=table.index.repeat(len(prompts)), choice=p.ravel(), filled=missing.ravel())


def _fitted(p: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """By logit(p) = adapter + prompt. On the scale of p itself, a prompt would move an adapter that is at the floor."""
    adapters = np.zeros(p.shape[0])
    prompts = np.zeros(p.shape[1])
    for _ in range(MOST_STEPS):
        fitted = expit(adapters[:, None] + prompts)
        residuals = counts * (p - fitted)
        curvature = counts * fitted * (1 - fitted)
        # Newton's step, with the prompts eliminated, since they are many and do not touch each other.
        of_prompts = curvature.sum(axis=0) + PRIOR_SD**-2
        alone = (residuals.sum(axis=0) - prompts / PRIOR_SD**2) / of_prompts
        hessian = np.diag(curvature.sum(axis=1) + PRIOR_SD**-2) - curvature / of_prompts @ curvature.T
        adapter_step = np.linalg.solve(hessian, residuals.sum(axis=1) - adapters / PRIOR_SD**2 - curvature @ alone)
        prompt_step = alone - adapter_step @ curvature / of_prompts
        longest = max(np.abs(adapter_step).max(), np.abs(prompt_step).max())
        adapters += adapter_step / max(longest, 1)
        prompts += prompt_step / max(longest, 1)
        if longest < TOLERANCE:
            break
    return expit(adapters[:, None] + prompts)
