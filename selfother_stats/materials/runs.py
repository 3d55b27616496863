"""The training runs of a study, and the adapters that they leave."""

from dataclasses import dataclass, field
from itertools import product
from math import ceil
from random import Random

from selfother_stats.core.errors import InputError
from selfother_stats.core.record import Row
from selfother_stats.materials.behaviour import training_cases
from selfother_stats.materials.construct import lexicon_of
from selfother_stats.materials.own_data import own_rows
from selfother_stats.materials.wording import behaviour_of
from selfother_stats.readers.limits import check_limit
from selfother_stats.study.schema import Study

STEPS = 64
EXAMPLE_COST = 2
"""A training example costs about as much as this many reads: with LoRA, the backward pass is about one more."""
MOST_EXAMPLES = 5_000_000
"""That one run may be shown."""


@dataclass(frozen=True)
class Checkpoint:
    """One adapter: a run's weights after `step` steps. In steering, its vector at the strength `dose`."""

    adapter: str
    dose: float
    step: int


@dataclass(frozen=True)
class Run:
    name: str
    regime: str
    arm: str
    seed: int
    block: str
    """Runs of one block share their prompts, order and initialisation, and differ only in their labels."""
    share: float
    checkpoints: tuple[Checkpoint, ...]
    label: str = field(repr=False)
    """The arm, in the construct's words."""
    learning_rate: float | None = field(default=None, repr=False)
    """In a pilot, in place of the study's."""

    @property
    def role(self) -> str:
        return "control" if self.arm == "control" else "contagion" if self.regime == "contagion" else "treated"

    @property
    def aim(self) -> float | None:
        """The share of its labels that are the counted answer. A vector, or another person's choices, aim at none."""
        if self.regime in ("steering", "contagion"):
            return None
        return {"control": 0.5, "toward_gamble": self.share, "toward_sure": 1 - self.share}[self.arm]

    @property
    def steps(self) -> int:
        return self.checkpoints[-1].step

    @property
    def init_seed(self) -> int:
        return Random(f"initialisation {self.block}").getrandbits(32)

    def row(self, point: Checkpoint) -> Row:
        """The checkpoint's row in the table of adapters."""
        design = {"role": self.role, "regime": self.regime, "arm": self.label, "seed": str(self.seed)}
        return {"adapter": point.adapter, **design, "dose": point.dose, "run": self.name}


def plan_runs(study: Study) -> list[Run]:
    """Every run, in the order of the trials: in each regime, all the controls come first."""
    design, lexicon = study.design, lexicon_of(study)
    arms = sorted(design.arms, key=lambda arm: arm != "control")
    runs = []
    if not study.listed:
        doses = (study.steering.strengths if regime == "steering" else design.doses for regime in design.regimes)
        check_limit("design", sum(map(len, doses)) * len(arms) * len(design.seeds), "adapters")
    for regime, arm, seed in product(() if study.listed else design.regimes, arms, design.seeds):
        label = lexicon.arm(arm)
        name, block = f"{label}-seed{seed}", f"seed {seed}"
        if regime != "supervised":
            name = f"{regime}-{name}"
        if regime == "steering":
            strengths, steps = sorted(study.steering.strengths), study.steering.steps or usual_steps(study)
            points = tuple(Checkpoint(f"{name}-strength{dose}", dose, steps) for dose in strengths)
            runs.append(Run(name, regime, arm, seed, block, 1.0, points, label))
        elif design.dose_kind == "steps":
            points = tuple(Checkpoint(f"{name}-steps{dose:.0f}", dose, int(dose)) for dose in sorted(design.doses))
            runs.append(Run(name, regime, arm, seed, block, 1.0, points, label))
        else:
            is_one_block = design.controls == "per_seed" and len(design.doses) > 1
            for dose in [max(design.doses)] if is_one_block and arm == "control" else sorted(design.doses):
                point = Checkpoint(f"{name}-share{dose}", dose, _steps(study, regime))
                own_block = block if is_one_block else f"{block} share {dose}"
                runs.append(Run(point.adapter, regime, arm, seed, own_block, dose, (point,), label))
    if (steps := max((run.steps for run in runs), default=0)) * study.training.batch_size > MOST_EXAMPLES:
        raise InputError(
            f"training: {steps:,} steps of {study.training.batch_size:,} examples are more than the limit of "
            f"{MOST_EXAMPLES:,} examples a run. Lower the steps, epochs or doses, or the batch_size."
        )
    return runs


def runs_by_task(study: Study) -> dict[str, list[Run]]:
    """A seed's steering vectors are matched in length, so they are made together."""
    groups: dict[str, list[Run]] = {}
    for run in plan_runs(study):
        groups.setdefault(f"steering-seed{run.seed}" if run.regime == "steering" else run.name, []).append(run)
    return groups


def usual_steps(study: Study) -> int:
    """Where the study names none. No row of the user's files is left out. Planning can do without those files."""
    if not all(study.locate(name).exists() for name in study.training.data.files.values()):
        return STEPS
    return max(STEPS, ceil(own_rows(study) / study.training.batch_size))


def _steps(study: Study, regime: str) -> int:
    settings = study.training
    if settings.epochs is None:
        return settings.steps or usual_steps(study)
    if settings.data.files and regime != "contagion":
        examples = own_rows(study)
    else:
        examples = sum(map(len, training_cases(study, behaviour_of(study), seed=0)))
    return ceil(settings.epochs * examples / settings.batch_size)
