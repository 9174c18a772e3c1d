"""How the runs were gathered, which decides the interval that an estimand gets."""

import math
from dataclasses import dataclass

from curiosity.stats.sequential import look_level

ANY_VALUE = (-math.inf, math.inf)


@dataclass(frozen=True)
class Sampling:
    paired: bool = False  # the arms, and their tasks, share their seeds
    sequential: bool = False  # the interval must hold after every seed at once
    range: tuple[float, float] = ANY_VALUE  # the values that a run can take

    def nominal(self, level: float, seeds: int) -> float:
        """The level to ask of an interval that was made for a single look."""
        return look_level(seeds, level) if self.sequential else level
