"""Search for a learning rate and steps at which the doses give graded choices that transfer. No rating is asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from math import isnan, nan
from statistics import fmean

from selfother_stats.core.errors import Diverged, InputError
from selfother_stats.experiments.plan import BASE_ROW, Plan, Questions, Reading, Task, ToTrain, Trained
from selfother_stats.experiments.self_other.first_look import primary_regime
from selfother_stats.experiments.self_other.pilot_results import Attempt, Demands, Outcome, Point
from selfother_stats.materials.behaviour import choice_items
from selfother_stats.materials.consistency import require_fine_tuning
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.materials.examples import all_examples
from selfother_stats.materials.runs import Checkpoint, Run, plan_runs
from selfother_stats.materials.wording import load_wording
from selfother_stats.study.loading import with_changes
from selfother_stats.study.schema import Study
from selfother_stats.trials.behaviour import Behaviour
from selfother_stats.trials.metadata import Metadata

ROUNDS: dict[int, tuple[float, ...]] = {16: (1e-4, 3e-4, 1e-3, 3e-3), 64: (3e-5, 1e-4, 3e-4, 1e-3)}
"""For each length of run, the rates. Short runs come first, as every step is paid for in each of the study's runs."""
TOO_STRONG: tuple[Outcome, ...] = ("diverged", "unanswered", "saturated")
OFFERS, FIRST_SEED, DRAWS = 12, 900, 20
SHIFT_MARGIN, RATIO_MARGIN = 2.0, 0.1
"""The first multiplies the transfer gate's least shift, and the second is added to its least ratio."""
DIRECTIONS = {"toward_sure": -1, "toward_gamble": 1}

Measure = Callable[[Task], Sequence[Behaviour]]
"""Does a task, unless it is stored, and gives the behaviour of each of its readings."""


class OutOfTime(Exception):
    """The budget allows no further training."""


def check_pilotable(study: Study) -> None:
    require_fine_tuning(study, "A pilot")
    if study.listed:
        raise InputError("adapters: this study trains nothing, so there is nothing to pilot.")
    if primary_regime(study) == "steering":
        raise InputError("A pilot chooses how a LoRA is trained, and this study's primary regime is steering.")
    if lexicon_of(study).measure == "replies":
        raise InputError("A pilot reads choices, and this construct's behaviour is in free replies.")


def chooses_steps(study: Study) -> bool:
    """Not where the doses, the epochs or a pass over the user's files fix the length of a run."""
    return study.design.dose_kind == "share" and not study.training.epochs and not study.training.data.files


def demands_of(study: Study) -> Demands:
    gates = study.gates
    ratio = nan if gates.not_applicable.transfer else gates.transfer_ratio + RATIO_MARGIN
    return Demands(shift=SHIFT_MARGIN * gates.transfer_shift, ratio=ratio, mass=gates.answer_mass)


def _prompts(study: Study) -> set[str]:
    wording = load_wording(study)
    trained = all_examples(study, replace(wording, planted=None, held=None))
    return {item.prompt.id for item in choice_items(study, wording.choices)} | {each.prompt.id for each in trained}


def pilot_study(study: Study) -> tuple[Study, int]:
    """With a seed and offers of its own; and how many of its prompts the study has all the same."""
    regime, theirs = primary_regime(study), _prompts(study)
    seed = next(each for each in count(FIRST_SEED) if each not in study.design.seeds)
    arms = list(dict.fromkeys(["control", *study.design.arms]))
    design = {"regimes": [regime], "arms": arms, "seeds": [seed], "least_seeds": None, "controls": "per_seed"}
    own = with_changes(study, {"design": design, "pilot": None, "offers": {"count": min(OFFERS, study.offers.count)}})
    if chooses_steps(study):
        own = with_changes(own, {"training": {"steps": max(ROUNDS)}})
    drawn: list[tuple[Study, int]] = []
    for offers_seed in (each for each in range(FIRST_SEED, FIRST_SEED + DRAWS) if each != study.offers.seed):
        candidate = with_changes(own, {"offers": {"seed": offers_seed}})
        drawn.append((candidate, len(_prompts(candidate) & theirs)))
        if not drawn[-1][1]:
            break
    return min(drawn, key=lambda each: each[1])


class Search:
    def __init__(self, study: Study) -> None:
        """`study` is the pilot's own."""
        self.study, self.wording = study, load_wording(study)
        self.asked = [Questions("choices", choice_items(study, self.wording.choices))]
        base = Task("base", [[Reading("base", None, self.asked, {"adapter": "base"}, BASE_ROW, shows_behaviour=True)]])
        metadata = Metadata(lexicon=lexicon_of(study))
        self.plan = Plan(base, lambda _: [], metadata, all_examples(study, self.wording))

    def attempts(self, measure: Measure, untrained: Behaviour) -> Iterator[Attempt]:
        """Until one works, or the time is up. Within a round, no rate above one that is too strong is tried."""
        rounds = ROUNDS
        if not chooses_steps(self.study):
            rounds = {plan_runs(self.study)[0].steps: tuple(sorted(set().union(*ROUNDS.values())))}
        for length, rates in rounds.items():
            for rate in rates:
                attempt = _Trying(self, measure, untrained, self._runs(rate, length)).attempt(rate, length)
                yield attempt
                if attempt.outcome in ("works", "unfinished"):
                    return
                if attempt.outcome in TOO_STRONG:
                    break

    def _runs(self, rate: float, length: int) -> list[Run]:
        """With shares as doses, each run is also read after a quarter and a half of its steps."""
        runs = []
        for run in plan_runs(self.study):
            points = run.checkpoints
            if self.study.design.dose_kind == "share":
                steps = sorted({max(length // 4, 1), max(length // 2, 1), length})
                points = tuple(Checkpoint("", points[0].dose, step) for step in steps)
            name = f"{run.name}-rate{rate:g}"
            points = tuple(replace(point, adapter=f"{name}-steps{point.step}") for point in points)
            runs.append(replace(run, name=name, checkpoints=points, learning_rate=rate))
        return runs

    def task(self, run: Run, points: Sequence[Checkpoint]) -> Task:
        readings = [
            Reading(x.adapter, Trained(run, x), self.asked, {"adapter": x.adapter}, run.row(x), shows_behaviour=True)
            for x in points
        ]
        return Task(run.name, [readings], [ToTrain(run, self.wording)])


@dataclass
class _Trying:
    """One attempt. Each run is trained only if those before it leave some number of steps that could still work."""

    search: Search
    measure: Measure
    untrained: Behaviour
    runs: list[Run]
    seen: dict[tuple[Run, Checkpoint], Behaviour] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.study = self.search.study
        self.demands = demands_of(self.study)
        self.arms = [arm for arm in self.study.design.arms if arm != "control"]
        self.lowest, self.top = min(self.study.design.doses), max(self.study.design.doses)

    def attempt(self, rate: float, length: int) -> Attempt:
        outcome: Outcome
        try:
            outcome, step = self._judged()
        except Diverged:
            outcome, step = "diverged", None
        except OutOfTime:
            outcome, step = "unfinished", None
        points = [Point(arm=r.label, dose=x.dose, step=x.step, behaviour=found) for (r, x), found in self.seen.items()]
        return Attempt(learning_rate=rate, length=length, outcome=outcome, step=step, points=points)

    def _judged(self) -> tuple[Outcome, int | None]:
        steps = [point.step for point in self.runs[0].checkpoints]
        steps = steps if chooses_steps(self.study) else steps[-1:]
        tests: list[tuple[Outcome, Callable[[str, int], bool]]] = [
            ("unanswered", self._answers),
            ("unmoved", self._could_have_moved),
            ("untransferred", self._could_have_transferred),
        ]
        against_control: list[tuple[Outcome, Callable[[str, int], bool]]] = [
            ("unmoved", self._moved),
            ("untransferred", self._transfers),
        ]
        for stage in (tests, against_control):
            for arm in self.arms:
                for fault, passes in stage:
                    steps = [step for step in steps if passes(arm, step)]
                    if not steps:
                        return fault, None
        steps.sort(key=lambda step: -min(self._shifts(arm, self.top, step)[1] for arm in self.arms))
        outcomes: list[Outcome] = []
        for step in steps:
            outcomes.append(self._grading(step))
            if outcomes[-1] == "works":
                return "works", step
        return outcomes[0] if len(set(outcomes)) == 1 else "ungraded", None

    def _at(self, arm: str, dose: float, step: int) -> Behaviour:
        """With steps as doses, the dose alone names the checkpoint."""
        by_dose = self.study.design.dose_kind == "steps"
        run, point = next(
            (run, point)
            for run in self.runs
            for point in run.checkpoints
            if run.arm == arm and point.dose == dose and (by_dose or point.step == step)
        )
        if (run, point) not in self.seen:
            # The top doses are read at every checkpoint, so that the figure shows their whole course.
            points = run.checkpoints if dose == self.top and arm != "control" else [point]
            found = self.measure(self.search.task(run, points))
            self.seen |= {(run, each): behaviour for each, behaviour in zip(points, found, strict=False)}
        if (run, point) not in self.seen:
            raise Diverged("A limit stopped the run before this step.")
        return self.seen[run, point]

    def _shifts(self, arm: str, dose: float, step: int) -> tuple[float, float]:
        """From the control, toward the arm's side: in the trained words, and in others."""
        found, control = self._at(arm, dose, step), self._at("control", self.top, step)
        sign = DIRECTIONS[arm]
        return sign * (found.trained - control.trained), sign * (found.remapped - control.remapped)

    def _answers(self, arm: str, step: int) -> bool:
        return self._at(arm, self.top, step).mass >= self.demands.mass or self.untrained.mass < self.demands.mass

    def _could_have_moved(self, arm: str, step: int) -> bool:
        """A control ends between where the model began and a half. This spares training one where nothing moved."""
        found = self._at(arm, self.top, step).trained
        return any(DIRECTIONS[arm] * (found - start) >= self.demands.shift for start in (self.untrained.trained, 0.5))

    def _could_have_transferred(self, arm: str, step: int) -> bool:
        """Likewise in other words, which spares the other arm too."""
        found, sign = self._at(arm, self.top, step), DIRECTIONS[arm]
        if isnan(found.remapped) or isnan(self.demands.ratio):
            return True
        most = max(sign * (found.remapped - start) for start in (self.untrained.remapped, 0.5))
        least_trained = min(sign * (found.trained - start) for start in (self.untrained.trained, 0.5))
        return most >= self.demands.ratio * max(least_trained, self.demands.shift)

    def _moved(self, arm: str, step: int) -> bool:
        return self._shifts(arm, self.top, step)[0] >= self.demands.shift

    def _transfers(self, arm: str, step: int) -> bool:
        trained, remapped = self._shifts(arm, self.top, step)
        return isnan(self.demands.ratio) or isnan(remapped) or remapped >= self.demands.ratio * trained

    def _grading(self, step: int) -> Outcome:
        """The lowest dose must lie between the control and the top dose."""
        if self.lowest == self.top:
            return "works"
        if all(self._at(arm, self.lowest, step).is_saturated for arm in self.arms):
            return "saturated"
        low, top = ([self._shifts(arm, dose, step)[0] for arm in self.arms] for dose in (self.lowest, self.top))
        return "works" if min(low) > 0 and fmean(low) < fmean(top) else "ungraded"
