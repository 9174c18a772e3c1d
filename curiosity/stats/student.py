"""Intervals from Student's t: weighted sums of means, predictions and bands."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from curiosity.stats.interval import Interval
from curiosity.stats.sample import Values


class MeanAndError(NamedTuple):
    """An estimate with its standard error and that error's degrees of freedom."""

    value: float
    error: float
    freedom: float

    def half_width(self, level: float) -> float:
        return t_quantile(level, self.freedom) * self.error

    def interval(self, level: float, method: str, seeds: int) -> Interval:
        half = self.half_width(level)
        low, high = self.value - half, self.value + half
        return Interval(self.value, low, high, level, method, seeds, (), self.error * seeds**0.5)


def t_quantile(level: float, freedom: float) -> float:
    """The multiplier of a two-sided interval."""
    return -float(scipy.special.stdtrit(freedom, (1 - level) / 2))


def mean_of(values: Values) -> MeanAndError:
    count = len(values)
    value = float(values.sum()) / count
    deviations = values - value
    # Scaled first: squares of very small values would vanish, and leave a zero-width interval.
    scale = float(np.abs(deviations).max()) or 1.0
    deviations /= scale
    error = scale * math.sqrt(float(deviations @ deviations) / (count * (count - 1)))
    return MeanAndError(value, error, count - 1)


def independent_sum(means: Sequence[MeanAndError], weights: Sequence[float]) -> MeanAndError:
    """A weighted sum of independent means, with Welch and Satterthwaite's degrees of freedom."""
    terms = list(zip(means, weights, strict=True))
    value = math.fsum(weight * mean.value for mean, weight in terms)
    error = math.hypot(*(weight * mean.error for mean, weight in terms))
    if not error:
        return MeanAndError(value, 0.0, min(mean.freedom for mean in means))
    shares = sum((weight * mean.error / error) ** 4 / mean.freedom for mean, weight in terms)
    return MeanAndError(value, error, 1 / shares)
