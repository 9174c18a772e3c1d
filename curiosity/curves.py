"""Metrics that reduce a learning curve to one number, for trained arms and files alike.

Each names a result. That is either the curve itself, or a final value whose curve is stored under
the name plus "_curve", as in result files. The curve's steps are those stored under the name plus
"_curve_steps", or else under `steps`, or else its points are counted from 1.
"""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from curiosity.errors import DataError, SettingError, suggest
from curiosity.stats.sample import Values

__all__ = ["AreaUnder", "Final", "MeanOfLast", "StepsToReach"]

CURVE, STEPS = "_curve", "_curve_steps"


@dataclass(frozen=True)
class _CurveMetric:
    metric: str
    _: KW_ONLY
    steps: str | None = None

    def curve(self, results: Mapping[str, Any]) -> tuple[Values, Values]:
        name = self.metric + CURVE if self.metric + CURVE in results else self.metric
        values = np.asarray(_result(results, name), dtype=np.float64)
        if values.ndim != 1 or not len(values):
            found = "is one number, with no steps" if not values.ndim else f"is {values.shape}"
            raise DataError(f"{self.metric!r} must be a curve, but it {found}")
        own = self.metric.removesuffix(CURVE) + STEPS
        clock = own if own in results else self.steps
        if clock is None:
            return np.arange(1.0, len(values) + 1), values
        steps = np.asarray(_result(results, clock), dtype=np.float64)
        if steps.shape != values.shape or not (np.diff(steps) >= 0).all():
            raise DataError(
                f"{clock!r} must hold one step for each of the {len(values)} points of "
                f"{name!r}, in rising order"
            )
        return steps, values


@dataclass(frozen=True)
class Final(_CurveMetric):
    """The curve's last point, or the final value that is stored beside the curve."""

    def __call__(self, results: Mapping[str, Any]) -> float:
        if self.metric in results or self.metric + CURVE not in results:
            value = _result(results, self.metric)
            if not np.ndim(value):
                return float(value)
        return float(self.curve(results)[1][-1])

    @property
    def __name__(self) -> str:
        return f"final {self.metric}"


@dataclass(frozen=True, kw_only=True)
class MeanOfLast(_CurveMetric):
    """The mean of the last `points`, or of those in the last `span` steps or `share` of the run."""

    points: int | None = None
    span: float | None = None
    share: float | None = None

    def __post_init__(self) -> None:
        given = [size for size in (self.points, self.span, self.share) if size is not None]
        if len(given) != 1 or not (isinstance(given[0], Real) and given[0] > 0):
            raise SettingError("The window needs one of points, span and share, above 0.")
        if (self.share or 0) > 1 or not isinstance(self.points or 0, Integral):
            raise SettingError("A window's share is at most 1, and its points are a whole number.")

    def __call__(self, results: Mapping[str, Any]) -> float:
        steps, values = self.curve(results)
        if self.points is not None:
            return float(values[-self.points :].mean())
        span = self.span or (self.share or 0) * steps[-1]
        inside = (steps[-1] - steps < span * (1 - 1e-12)) | (steps == steps[-1])
        return float(values[inside | (self.share == 1)].mean())

    @property
    def __name__(self) -> str:
        if self.share is not None:
            return f"{self.metric} over the last {100 * self.share:g}% of steps"
        unit = "points" if self.points else "steps"
        return f"{self.metric} over the last {self.points or self.span:,.12g} {unit}"


@dataclass(frozen=True)
class AreaUnder(_CurveMetric):
    """The area by the trapezoid rule, over the steps that it spans: the curve's mean height."""

    def __call__(self, results: Mapping[str, Any]) -> float:
        steps, values = self.curve(results)
        if steps[-1] == steps[0]:
            raise DataError(f"{self.metric!r} was logged at one step only, so it has no area")
        return float(np.trapezoid(values, steps) / (steps[-1] - steps[0]))

    @property
    def __name__(self) -> str:
        return f"area per step under {self.metric}"


@dataclass(frozen=True)
class StepsToReach(_CurveMetric):
    """The first step at which the mean of the last `points` reaches the threshold.

    A run that never does takes infinitely many, and so ranks as the worst.
    """

    threshold: float
    _: KW_ONLY
    points: int = 1
    falling: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.threshold, Real) and math.isfinite(self.threshold)):
            raise SettingError(f"The threshold must be a finite number; got {self.threshold!r}.")
        if not (isinstance(self.points, Integral) and self.points > 0):
            raise SettingError(f"points must be a whole number above 0; got {self.points!r}.")

    def __call__(self, results: Mapping[str, Any]) -> float:
        steps, values = self.curve(results)
        if len(values) < self.points:
            return math.inf
        means = np.lib.stride_tricks.sliding_window_view(values, self.points).mean(axis=1)
        short = means > self.threshold if self.falling else means < self.threshold
        if short.all():
            return math.inf
        first = int(short.argmin())  # After a NaN, nobody knows when it got there.
        return math.nan if np.isnan(means[first]) else float(steps[first + self.points - 1])

    @property
    def __name__(self) -> str:
        smoothed = f" over {self.points} points" * (self.points > 1)
        verb = "falls to" if self.falling else "reaches"
        return f"steps until {self.metric}{smoothed} {verb} {self.threshold:.12g}"


def _result(results: Mapping[str, Any], name: str) -> Any:
    try:
        return results[name]
    except KeyError:
        raise DataError(f"the run has no result {name!r}.{suggest(name, results)}") from None
