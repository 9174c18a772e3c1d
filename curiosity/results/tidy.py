"""The one table that every reader fills: rows of task, seed, step, metric and value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from curiosity.stats.sample import Values

EPISODE_WINDOW = 100  # As in Stable-Baselines3's own rollout/ep_rew_mean.
LAST_EPISODES = f"the mean of the last {EPISODE_WINDOW} episodes at most"


class Rows(NamedTuple):
    """What was logged of one metric."""

    run: np.ndarray
    """Each row's position among the runs of its sheet."""
    step: Values | None
    value: Values
    explain: Callable[[int], str] = lambda row: "is NaN"
    """Where a row that holds no number is, and what it holds."""
    ends: Values | None = None
    """Replaces the sheet's, if this metric counts its steps in a unit of its own."""
    window: int = 1
    """How many of a run's last points make up its final value."""


@dataclass(frozen=True)
class Sheet:
    """The part of one arm's table that came from one place. A log has just one run."""

    metrics: Mapping[str, Callable[[], Rows]] = field(default_factory=dict)
    ends: Values | None = None
    """Each run's last step, whatever it logged there."""
    tasks: Sequence[str] = ("",)
    seeds: Sequence[int | str] = (0,)
    origin: str = ""
    is_log: bool = False
    kind: str = "table"
    """A metric that several kinds of log hold is taken from the first kind alone."""
    numbered: bool = False
    """Whether the seeds only count the rows."""
    reading: str = "the last one logged"
    """What a run's final value is, for the reader of a finding."""
    slack: float = 0.0
    """Steps that a finished run may have taken without logging them."""
    minor: Sequence[str] = ()
    """The metrics that nobody means without naming them."""
    environment: str = ""
    notes: Sequence[str] = ()
    fault: str = ""

    def name(self, run: int) -> str:
        return run_name(self.tasks[run], self.seeds[run])


def run_name(task: str, seed: int | str) -> str:
    return f"seed {seed} of task {task!r}" if task else f"seed {seed}"


def one_run(step: Values, value: Values, end: float | None = None) -> Callable[[], Rows]:
    rows = Rows(np.broadcast_to(0, len(step)), step, value)
    return lambda: rows if end is None else rows._replace(ends=np.array([end]))


def not_superseded(steps: Values, restarts: np.ndarray) -> np.ndarray:
    """Mark the rows that stand. Each restart replaces the earlier rows from its own step on."""
    lowest = np.minimum.accumulate(np.where(restarts, steps, np.inf)[::-1])[::-1]
    return steps < np.append(lowest[1:], np.inf)


def falls(steps: Values) -> np.ndarray:
    return np.diff(steps, prepend=-np.inf) < 0
