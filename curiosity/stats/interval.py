"""The result of every estimand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from curiosity.errors import SettingError
from curiosity.text import (
    digits_to_separate,
    format_level,
    format_number,
    precision_to_clear,
)


@dataclass(frozen=True)
class Interval:
    """An estimate and its two-sided confidence interval. Either end may be infinite."""

    estimate: float
    low: float
    high: float
    level: float
    method: str
    seeds: int
    """The smallest count among the arms, and among the tasks if there are any."""
    notes: tuple[str, ...] = ()
    """Sentences that a reader needs beside the numbers."""
    spread: float = math.nan
    """The standard error times √seeds, from which the seeds for a narrower interval follow."""
    rounding: float = 0.0
    """How far floating-point error alone may have moved the ends, where that could matter."""

    reach: tuple[float, float] = (0.0, 0.0)
    """How far below and above the estimate lies the unseen run that the interval allows for."""

    fewest: int = 0
    """The seeds that an interval needs, if it has too few."""

    def contains(self, value: float) -> bool:
        return self.low <= value <= self.high

    def with_notes(self, *notes: str) -> Interval:
        return replace(self, notes=self.notes + notes) if notes else self

    def __str__(self) -> str:
        return self.beside(())

    def beside(self, edges: Sequence[float]) -> str:
        """Written with enough digits that neither end is rounded onto, or over, an edge."""
        digits = digits_to_separate(self.low, self.high - self.rounding)
        digits = precision_to_clear((self.low, self.high), edges, digits)
        estimate, low, high = (
            format_number(value, digits) for value in (self.estimate, self.low, self.high)
        )
        return f"{estimate} [{low}, {high}]"


def too_few_seeds(
    estimate: float, level: float, method: str, seeds: int, needed: int, spread: float = math.nan
) -> Interval:
    """The unbounded interval, which no region can call anything but inconclusive."""
    note = (
        f"Too few seeds: this interval needs at least {needed} at the {format_level(level)} "
        f"level, and has {seeds}."
    )
    return Interval(
        estimate, -math.inf, math.inf, level, method, seeds, (note,), spread, fewest=needed
    )


def check_level(level: float) -> None:
    if not 0.5 <= level < 1:
        raise SettingError(f"level must be at least 0.5 and below 1, such as 0.95; got {level!r}")
