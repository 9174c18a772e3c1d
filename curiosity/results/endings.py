"""Whether all the runs of an arm got as far as each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curiosity.results.read_options import ReadOptions, option
from curiosity.stats.sample import Values

# TableRuns that log at each episode's end never stop on quite the same step.
_TOLERATED_SHORTFALL = 0.05


class Progress(NamedTuple):
    run: str
    steps: Values
    """Every step that the run logged, ascending."""
    slack: float = 0.0
    """Steps that a finished run may have taken without logging them."""


class Endings(NamedTuple):
    problems: list[str]
    reached: str
    """Such as "step 1,000"."""


def check_endings(runs: Sequence[Progress], options: ReadOptions) -> Endings:
    """Name the runs that stopped early. Their last value is not comparable with the others'."""
    read = [run.steps[: run.steps.searchsorted(options.last_step, "right")] for run in runs]
    unstarted = [run.run for run, steps in zip(runs, read, strict=True) if not len(steps)]
    if unstarted:
        by = f" by step {_step(options.last_step)}" if np.isfinite(options.last_step) else ""
        return Endings([f"{run} logged nothing{by}" for run in unstarted], "no step")
    ends = np.array([steps[-1] for steps in read])
    first, last = _step(ends.min()), _step(ends.max())
    reached = f"step {last}" if first == last else f"steps {first} to {last}"
    if options.step == "end":
        return Endings([], reached)
    target = ends.max()
    if np.isfinite(options.last_step) and all(run.steps[-1] <= options.last_step for run in runs):
        target = options.last_step
    tolerance = _tolerance(runs, read, target) if (ends < target).any() else 0.0
    problems = [
        f"{runs[index].run} stops at step {_step(ends[index])} of {_step(target)}"
        for index in np.flatnonzero(ends < target - tolerance).tolist()
    ]
    if problems:
        problems[0] = (
            f"a run crashed or is unfinished (with {option('step')}, judge an earlier step, or "
            f"'end' for each run's own last): {problems[0]}"
        )
    return Endings(problems, reached)


def _tolerance(runs: Sequence[Progress], read: list[Values], target: float) -> float:
    longest = max(read, key=lambda steps: steps[-1])
    slack = max(run.slack for run in runs)
    on_one_grid = len(longest) > 1 and all(np.isin(steps, longest).all() for steps in read)
    if on_one_grid and not slack and target == longest[-1]:
        return 0.0
    widest_gap = max(float(np.diff(steps).max(initial=0)) for steps in read)
    return max(_TOLERATED_SHORTFALL * target, 0.75 * widest_gap, slack)


def _step(step: float) -> str:
    return f"{step:,.12g}"
