"""How one adapter chooses. This can be shown while a study runs, since it holds no rating."""

import pandas as pd

from selfother_stats.core.record import Real, Record
from selfother_stats.trials.cells import p_gamble, p_gamble_remapped

SATURATED = 0.02


class Behaviour(Record):
    trained: Real
    """The probability of the counted answer, in the words that were trained."""
    remapped: Real
    """The same in other words."""
    mass: Real
    """The probability on the allowed answers."""

    @classmethod
    def of(cls, choices: pd.DataFrame) -> "Behaviour":
        """From one adapter's rows."""
        mass = choices["answer_mass"].mean() if "answer_mass" in choices else choices["choice"].notna().mean()
        return cls(trained=p_gamble(choices).mean(), remapped=p_gamble_remapped(choices).mean(), mass=mass)

    @property
    def is_saturated(self) -> bool:
        return abs(self.trained - 0.5) > 0.5 - SATURATED
