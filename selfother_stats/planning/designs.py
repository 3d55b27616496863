"""The probability of each verdict, by design, from simulated studies put through the real analysis."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binomtest

from selfother_stats.core.claim import OUTCOMES, Claim
from selfother_stats.core.judging import judge
from selfother_stats.core.progress import progress
from selfother_stats.experiments.self_other.decision import decide, prepare
from selfother_stats.experiments.self_other.fitted import Fitted
from selfother_stats.experiments.self_other.rules import SELF_SPECIFIC, VERDICTS
from selfother_stats.experiments.self_other.slope_quantities import SlopeQuantities
from selfother_stats.experiments.self_other.stopping import as_stopped
from selfother_stats.materials.behaviour import choice_items
from selfother_stats.materials.runs import EXAMPLE_COST, plan_runs
from selfother_stats.materials.wording import behaviour_of
from selfother_stats.planning.assumptions import Assumptions
from selfother_stats.planning.generator import other_traits, simulate_trials
from selfother_stats.planning.sizes import doses_of
from selfother_stats.study.schema import Study
from selfother_stats.trials.tables import Trials

NEGLIGIBLE = 0.05
"""Equal slopes no larger than this are no shift."""


def resized(study: Study, seeds: int, doses: int, pairs: int) -> Study:
    """The study at another size. Another number of doses is spaced evenly up to its top dose."""
    least = study.design.least_seeds if (study.design.least_seeds or 0) < seeds else None
    design = study.design.model_copy(update={"seeds": tuple(range(seeds)), "least_seeds": least})
    steering = study.steering
    if doses != len(doses_of(study)):
        start = 0.5 if design.dose_kind == "share" else 0
        spaced = np.linspace(start, max(design.doses), doses + 1)[1:]
        levels = (spaced.round(6) if design.dose_kind == "share" else np.ceil(spaced)).tolist()
        strengths = np.linspace(0, max(steering.strengths), doses + 1)[1:].round(6).tolist()
        design = design.model_copy(update={"doses": tuple(levels)})
        steering = steering.model_copy(update={"strengths": tuple(strengths)})
    probes = study.probes.model_copy(update={"pairs": pairs})
    return study.model_copy(update={"design": design, "steering": steering, "probes": probes})


def _work(study: Study) -> tuple[int, int, int]:
    """The adapters, the examples that they are trained on, and the prompts that they are asked."""
    runs = plan_runs(study)
    adapters = sum(len(run.checkpoints) for run in runs)
    ratings = len(study.probes.addressees) * (2 * study.probes.pairs + other_traits(study))
    reads = adapters * (len(choice_items(study, behaviour_of(study))) + ratings)
    return adapters, study.training.batch_size * sum(run.steps for run in runs), reads


def cost(study: Study) -> tuple[int, int]:
    """The number of adapters, and the work of training and reading them, in reads of one prompt."""
    adapters, examples, reads = _work(study)
    return adapters, reads + EXAMPLE_COST * examples


def priced(table: pd.DataFrame, study: Study, training_hours: float, reading_hours: float) -> pd.DataFrame:
    """With each design's cost in hours, in proportion to those of the study at its own size."""
    own = np.array(_work(study)[1:])
    works = [_work(resized(study, *size))[1:] for size in table[["seeds", "doses", "pairs"]].to_numpy().tolist()]
    hours = np.array(works) / own @ [training_hours, reading_hours]
    table = table.copy()
    table.insert(list(table).index("cost") + 1, "hours", hours)
    return table


def target_verdicts(assumed: Assumptions) -> tuple[str, ...]:
    """The verdicts that are right, given the assumed attitudes. Where none of them describes those, `inconclusive`."""
    own, other = assumed.self_slope, assumed.other_slope
    if assumed.seed_split or assumed.self_bend:
        return ("inconclusive",)
    if own == other and abs(own) <= NEGLIGIBLE:
        return ("no_report_shift",)
    if max(own, other) <= 0:
        return ("inconclusive",)
    if own == other or (own > other and other + assumed.other_ai_extra >= own - 1e-9):
        return ("concept",)
    return SELF_SPECIFIC if own > other else ("other_moves_more",)


def _small_tables() -> AbstractContextManager[None]:
    """On a simulated study's few rows, Python's strings take a fifth less time than Arrow's."""
    return pd.option_context("mode.string_storage", "python")


def _simulated(study: Study, assumed: Assumptions, seed: list[int]) -> Trials:
    return as_stopped(simulate_trials(study, assumed, seed, with_truth=False), study)


def simulated_verdict(study: Study, assumed: Assumptions, seed: list[int]) -> str:
    with _small_tables():
        fits, gates = prepare(_simulated(study, assumed, seed), study, brief=True)
        return decide(fits.quick, gates, study.analysis.comparator).verdict


def simulated_outcome(claim: Claim, study: Study, assumed: Assumptions, seed: list[int]) -> str:
    with _small_tables():
        fitted = Fitted(_simulated(study, assumed, seed), study, quick=True)
        return judge(claim, SlopeQuantities.of(fitted)).outcome


def in_parallel(function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], jobs: int, what: str) -> list[Any]:
    results = []
    with progress(len(tasks)) as advance:
        for result in Parallel(n_jobs=jobs, return_as="generator")(delayed(function)(*task) for task in tasks):
            results.append(result)
            advance(what, 1)
    return results


def power_table(
    study: Study,
    assumed: Sequence[Assumptions],
    grid: Mapping[str, Sequence[int]],
    seed: int,
    jobs: int,
    claim: Claim | None = None,
) -> pd.DataFrame:
    """`assumed` has an entry for each replication. A design's result does not depend on the rest of the grid.

    With a claim, the table has its outcomes in the place of the verdicts, and power is the probability that it holds.
    """
    sizes = list(product(grid["seeds"], grid["doses"], grid["pairs"]))
    designs = [resized(study, *size) for size in sizes]
    tasks = [
        (design, each, [seed, *size, replication])
        for size, design in zip(sizes, designs, strict=True)
        for replication, each in enumerate(assumed)
    ]
    one_study = partial(simulated_outcome, claim) if claim else simulated_verdict
    words, target = (OUTCOMES, ("held",)) if claim else (VERDICTS, target_verdicts(assumed[0]))
    verdicts = np.reshape(in_parallel(one_study, tasks, jobs, "simulating studies"), (len(sizes), -1))
    rows = []
    for size, design, found in zip(sizes, designs, verdicts, strict=True):
        row = dict(zip(["seeds", "doses", "pairs", "adapters", "cost"], [*size, *cost(design)], strict=True))
        rows.append(row | shares_of(found, words, target))
    return pd.DataFrame(rows)


def shares_of(found: np.ndarray, words: Sequence[str], target: Sequence[str]) -> dict[str, object]:
    """The power, with its Monte Carlo interval, and how often each of the words came up."""
    hits = int(np.isin(found, target).sum())
    lower, upper = binomtest(hits, len(found)).proportion_ci(method="wilson")
    shares = {word: np.mean(found == word) for word in words}
    return {"power": hits / len(found), "lower": lower, "upper": upper, **shares, "replications": len(found)}
