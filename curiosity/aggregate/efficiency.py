"""Sample efficiency: the interquartile mean at steps that every run of every arm reached."""

from dataclasses import dataclass, replace

import numpy as np

from curiosity.aggregate.measures import Trace
from curiosity.aggregate.suites import Suite
from curiosity.results.recorded_arm import Curve
from curiosity.stats.middle_half import middle_mean_band
from curiosity.stats.sample import Values
from curiosity.stats.strata import Strata

MOST_POINTS = 40
_SAME_BUDGET = 0.9


@dataclass(frozen=True)
class Efficiency:
    in_steps: bool
    """Otherwise x is the share of each task's steps, since the tasks' budgets differ."""
    arms: dict[str, Trace]


def efficiency_of(suite: Suite, level: float) -> Efficiency | None:
    """None unless every run has a curve, and the curves overlap."""
    curves: dict[tuple[str, str], list[Curve]] = {}
    for name, arm in suite.arms.items():
        for task, runs in arm.items():
            curves[name, task] = [_finite(*curve) for curve in runs.curves or ()]
            if not runs.curves or any(len(steps) < 2 for steps, _ in curves[name, task]):
                return None
    ends = {
        task: min(steps[-1] for name in suite.arms for steps, _ in curves[name, task])
        for task in suite.tasks
    }
    if min(ends.values()) <= 0:
        return None
    in_steps = bool(min(ends.values()) >= _SAME_BUDGET * max(ends.values()))
    units = dict.fromkeys(ends, 1.0) if in_steps else ends
    grid = _grid([steps / units[task] for (_, task), runs in curves.items() for steps, _ in runs])
    if grid is None:
        return None
    traces = {}
    for name, arm in suite.arms.items():
        tasks = [
            runs.normalised(np.transpose([_at(grid, x / units[t], y) for x, y in curves[name, t]]))
            for t, runs in arm.items()
        ]
        band = middle_mean_band(np.concatenate(tasks, axis=-1), Strata.of(tasks), level)
        traces[name] = Trace.of(grid, band)
        if len(tasks) == 1 and np.isinf(band.low).all():
            traces[name] = replace(traces[name], runs=tasks[0].T.tolist())
    return Efficiency(in_steps, traces)


def _finite(steps: Values, values: Values) -> Curve:
    logged = np.isfinite(values)
    return steps[logged], values[logged]


def _grid(runs: list[Values]) -> Values | None:
    """The runs' own steps if they share a few, and otherwise even ones."""
    start, end = max(steps[0] for steps in runs), min(steps[-1] for steps in runs)
    if start >= end:
        return None
    inside = [steps[(start <= steps) & (steps <= end)] for steps in runs]
    if len(inside[0]) <= MOST_POINTS and all(np.array_equal(inside[0], x) for x in inside):
        return np.unique(inside[0])
    return np.linspace(start, end, MOST_POINTS)


def _at(grid: Values, steps: Values, values: Values) -> Values:
    """The mean of the values since the grid's last point, or else the latest. None is later."""
    ends = steps.searchsorted(grid, "right")
    starts = np.minimum(np.concatenate([ends[:1], ends[:-1]]), ends - 1)
    return np.array([values[start:end].mean() for start, end in zip(starts, ends, strict=True)])
