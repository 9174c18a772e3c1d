"""Regions, and the verdict that an interval earns against one."""

import math
from dataclasses import dataclass
from enum import StrEnum
from numbers import Real

from curiosity.errors import SettingError
from curiosity.stats.interval import Interval
from curiosity.text import format_number


class Verdict(StrEnum):
    SUPPORTED = "supported"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Region:
    """Where a claim says the truth lies. `above` and `below` are strict; `within` has its edges."""

    low: float
    high: float

    @classmethod
    def above(cls, bound: float) -> Region:
        return cls(_finite(bound), math.inf)

    @classmethod
    def below(cls, bound: float) -> Region:
        return cls(-math.inf, _finite(bound))

    @classmethod
    def within(cls, low: float, high: float) -> Region:
        if _finite(low) >= _finite(high):
            raise SettingError(f"within(low, high) needs low below high; got {low!r} and {high!r}")
        return cls(float(low), float(high))

    @property
    def edges(self) -> tuple[float, ...]:
        return tuple(edge for edge in (self.low, self.high) if math.isfinite(edge))

    def judge(self, interval: Interval) -> Verdict:
        low, high = (self._snap(end, interval.rounding) for end in (interval.low, interval.high))
        if self.high == math.inf:
            inside, outside = low > self.low, high <= self.low
        elif self.low == -math.inf:
            inside, outside = high < self.high, low >= self.high
        else:
            inside = self.low <= low and high <= self.high
            outside = high < self.low or low > self.high
        return Verdict.SUPPORTED if inside else Verdict.REFUTED if outside else Verdict.INCONCLUSIVE

    def _snap(self, end: float, rounding: float) -> float:
        """An end within rounding error of an edge is on it: 0.1 + 0.2 is not above 0.3."""
        return next((edge for edge in self.edges if abs(end - edge) <= rounding), end)

    def __str__(self) -> str:
        edges = " to ".join(format_number(edge, 10) for edge in self.edges)
        word = "above" if self.high == math.inf else "below" if self.low == -math.inf else "within"
        return f"{word} {edges}"


def _finite(bound: float) -> float:
    if not isinstance(bound, Real) or not math.isfinite(bound):
        raise SettingError(f"a region's bound must be a finite number; got {bound!r}")
    return float(bound)
