"""One arm's aggregates over a suite's tasks, and its performance profile."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from curiosity import stats
from curiosity.stats.middle_half import middle_mean_band
from curiosity.stats.sample import Values, is_binary
from curiosity.stats.strata import Band, Limits, Strata
from curiosity.stats.task_means import (
    mean_over_tasks,
    median_over_tasks,
    optimality_gap,
    share_above,
)

type _Method = Callable[[Values, Strata, float], Band]

TITLES = {"iqm": "IQM", "mean": "Mean", "median": "Median", "optimality_gap": "Optimality gap"}
_THRESHOLDS = 101


@dataclass(frozen=True)
class Bounded:
    """An estimate and its interval's ends, which are infinite if the runs are too few."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Trace:
    """A line with its pointwise band."""

    x: list[float]
    estimate: list[float]
    low: list[float]
    high: list[float]
    runs: Sequence[list[float]] = ()
    """Shown instead of a band, where they are too few for one."""

    @classmethod
    def of(cls, x: Values, band: Band) -> Trace:
        return cls(x.tolist(), band.estimate.tolist(), band.low.tolist(), band.high.tolist())


def aggregates_of(
    tasks: Sequence[Values], level: float, target: float, limits: Limits = None
) -> dict[str, Bounded]:
    """Each of `TITLES`."""
    if not limits and all(is_binary(task).all() for task in tasks):
        limits = 0.0, 1.0
    methods: dict[str, Callable[..., Band]] = {
        "iqm": middle_mean_band,
        "mean": mean_over_tasks if len(tasks) > 1 else _plain_mean,
        "median": median_over_tasks if len(tasks) > 1 else _plain_mean,
        "optimality_gap": partial(optimality_gap, target=target),
    }
    return {
        name: _allowing_never(partial(method, limits=limits), tasks, level)
        for name, method in methods.items()
    }


def middle_of(tasks: Sequence[Values]) -> float:
    return _allowing_never(middle_mean_band, tasks, 0.95).estimate


def thresholds_for(scores: Values) -> Values:
    """From the lowest score to the highest, unless a few far ones would squeeze the rest."""
    finite = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.zeros(1)
    least, low, high, most = np.quantile(finite, [0, 0.05, 0.95, 1])
    reach = (high - low) / 2 or most - least or 1
    start, end = max(least, low - reach), min(most, high + reach)
    return np.linspace(start - reach / 25, end, _THRESHOLDS)


def profile_of(tasks: Sequence[Values], thresholds: Values, level: float) -> Trace:
    scores, strata = np.concatenate(tasks), Strata.of(tasks)
    bands = [share_above(scores, strata, level, threshold) for threshold in thresholds]
    return Trace.of(thresholds, Band(*np.clip(np.transpose(bands), 0, 1)))


def _plain_mean(scores: Values, _: Strata, level: float, limits: Limits) -> Band:
    """The interval that a claim about one task's mean gets."""
    estimand = stats.Estimand("mean", range=limits or (-math.inf, math.inf))
    found = stats.estimate(estimand, [stats.Sample(scores)], level)
    return Band(*np.array([found.estimate, found.low, found.high]))


def _allowing_never(method: _Method, tasks: Sequence[Values], level: float) -> Bounded:
    """A run that never reached a threshold is infinite, and so is whatever moves with it."""
    scores, strata = np.concatenate(tasks), Strata.of(tasks)
    never = np.isinf(scores)
    if not never.any():
        return Bounded(*map(float, method(scores, strata, level)))
    if never.all():
        return Bounded(math.inf, -math.inf, math.inf)
    longest = scores[~never].max()
    far = 1000 * (np.abs(scores[~never]).max() or 1)
    soonest, late, later = (
        Bounded(*map(float, method(np.where(never, value, scores), strata, level)))
        for value in (longest, far, 2 * far)
    )
    estimate, high = (
        first if math.isclose(first, second) else math.inf
        for first, second in ((late.estimate, later.estimate), (late.high, later.high))
    )
    return Bounded(estimate, min(soonest.low, estimate), max(high, estimate))
