"""Intervals from Student's t: weighted sums of means, predictions and bands."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from curiosity.stats.interval import Interval, check_level, too_few_seeds
from curiosity.stats.sample import Sample, Values, rounding_error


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


def welch_interval(first: Any, second: Any, level: float) -> Interval:
    """A difference of means, if runs are normal."""
    arms = [Sample(first).values, Sample(second).values]
    seeds, gap = min(map(len, arms)), float(arms[0].mean() - arms[1].mean())
    if seeds < 2 or all(np.ptp(arm) <= rounding_error(arm) for arm in arms):
        return Interval(gap, -math.inf, math.inf, level, "Welch t", seeds)
    return independent_sum([mean_of(arm) for arm in arms], (1, -1)).interval(
        level, "Welch t", seeds
    )


def prediction_interval(values: Any, level: float = 0.99) -> Interval:
    """Where one more run would fall, if runs are normal."""
    check_level(level)
    sample = Sample(values)
    sample.refuse(~np.isfinite(sample.values), "a prediction needs finite values")
    count = len(sample)
    if count < 2:
        return too_few_seeds(float(sample.values[0]), level, "t prediction", count, needed=2)
    mean = mean_of(sample.values)
    if np.ptp(sample.values) <= rounding_error(sample.values):
        note = "No spread across seeds, so nothing bounds one more run."
        return Interval(mean.value, -math.inf, math.inf, level, "t prediction", count, (note,))
    one_run = mean._replace(error=mean.error * math.sqrt(count + 1))
    return one_run.interval(level, "t prediction", count)


def mean_band(curves: Any, level: float = 0.95) -> tuple[Values, Values, Values]:
    """The mean of curves, one a row, and the ends of its pointwise t band (NaN for one curve)."""
    curves = np.asarray(curves, dtype=np.float64)
    mean, count = curves.mean(axis=0), len(curves)
    half = np.full_like(mean, np.nan)
    if count > 1:
        half = t_quantile(level, count - 1) * curves.std(axis=0, ddof=1) / math.sqrt(count)
    return mean, mean - half, mean + half
