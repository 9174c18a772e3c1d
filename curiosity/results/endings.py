"""Whether runs, or arms, got as far as each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curiosity.results.read_options import ReadOptions
from curiosity.stats.sample import Values

# Runs that log at each episode's end never stop on quite the same step.
_TOLERATED_SHORTFALL = 0.05


class Progress(NamedTuple):
    name: str
    steps: Values
    """Every step at which the metric was logged, ascending."""
    end: float
    """The last step at which anything was."""
    slack: float = 0.0


def ending_problems(runs: Sequence[Progress], options: ReadOptions, cause: str) -> list[str]:
    """Name the runs whose last value is not comparable with the others', and the way out."""
    asked = options.last_step
    read = [run.steps[: run.steps.searchsorted(asked, "right")] for run in runs]
    if late := [run.name for run, steps in zip(runs, read, strict=True) if not len(steps)]:
        return [f"{name} logged nothing by step {format_step(asked)}" for name in late]
    if options.step == "end":
        return []
    lasts = np.array([steps[-1] for steps in read])
    ends = np.minimum([run.end for run in runs], asked)
    if stale := [i for i, run in enumerate(runs) if _is_stale(run, lasts[i], ends[i])]:
        cause = "a value logged long before a run's end is not its final value"
        problems = [
            f"{runs[i].name} last logged it at step {format_step(lasts[i])} of "
            f"{format_step(ends[i])}"
            for i in stale
        ]
    else:
        target = asked if asked < np.inf and ends.min() < asked else lasts.max()
        problems = [
            f"{runs[i].name} stops at step {format_step(lasts[i])} of {format_step(target)}"
            for i in np.flatnonzero(_fall_short(runs, read, lasts, ends, asked)).tolist()
        ]
    if problems:
        way_out = "--step end (step='end') to take each one's own last value"
        if all(steps[0] <= lasts.min() for steps in read):
            way_out = f"--step {lasts.min():.15g} (step=) to judge all at that step, or {way_out}"
        problems[0] = f"{cause}. Give {way_out}: {problems[0]}"
    return problems


def _is_stale(run: Progress, last: float, end: float) -> bool:
    interval = _widest_gap(run.steps) if len(run.steps) > 1 else last
    return end - last > max(_TOLERATED_SHORTFALL * end, interval, run.slack)


def _fall_short(
    runs: Sequence[Progress], read: list[Values], lasts: Values, ends: Values, asked: float
) -> np.ndarray:
    longest, slack = read[lasts.argmax()], max(run.slack for run in runs)
    could_be_grid = np.ptp(lasts) and len(longest) > 1 and not slack
    if could_be_grid and all(np.isin(steps, longest).all() for steps in read):
        return lasts < lasts.max()
    target, gap = asked if asked < np.inf else ends.max(), max(map(_widest_gap, read))
    tolerance = max(_TOLERATED_SHORTFALL * target, slack)
    stopped = ends < target - max(tolerance, 0.75 * gap)
    return stopped | (lasts < lasts.max() - max(tolerance, gap))


def _widest_gap(steps: Values) -> float:
    return float(np.diff(steps).max(initial=0))


def format_step(step: float) -> str:
    return f"{step:,.12g}"
