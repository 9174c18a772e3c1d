"""What the rows of one run are: its steps, its episodes, or its one summary."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from curiosity.results.columns import Roles, is_runs_table
from curiosity.results.table import Table
from curiosity.stats.sample import Values

_TELLING_ERRORS = 3


class Time(NamedTuple):
    steps: Values | None
    column: str | None = None
    counts_episodes: bool = False


def time_of(table: Table, roles: Roles, run: np.ndarray, is_one_run: bool) -> Time:
    meaning = table.options.rows
    if meaning == "seeds" and roles.seed is None and not is_one_run:
        return Time(None)
    if roles.episode is not None and not _steps_follow_episodes(table, roles, run):
        return Time(table.steps(roles.episode), roles.episode, meaning != "steps")
    if roles.step is not None and (is_one_run or not _is_summary(table, roles, run)):
        return Time(table.steps(roles.step), roles.step, False)
    if meaning in ("steps", "episodes"):
        positions = pd.Series(run).groupby(run).cumcount().to_numpy() + 1.0
        return Time(positions, None, meaning == "episodes")
    return Time(None)


def _steps_follow_episodes(table: Table, roles: Roles, run: np.ndarray) -> bool:
    """Beside a column of episodes, "steps" may be each episode's length."""
    if roles.step is None or roles.episode is None or table.options.step_column:
        return roles.step is not None
    episodes = table.steps(roles.episode)
    order = np.lexsort((episodes, run))
    within = np.diff(run[order]) == 0
    if not np.diff(episodes[order])[within].all():
        return True  # The episodes are numbered anew at each step.
    return bool((np.diff(table.steps(roles.step)[order])[within] >= 0).all())


def _is_summary(table: Table, roles: Roles, run: np.ndarray) -> bool:
    """Whether a row is a whole run, whose count of steps says nothing about a crash."""
    if roles.step is None or is_runs_table(table) or not roles.step_is_a_total:
        return False
    if np.median(np.bincount(run)) > 1:
        return False
    steps = table.steps(roles.step)  # A total that most runs share is their budget.
    return bool((steps == steps.max()).mean() <= 0.5 or np.bincount(run).max() > 1)


def has_trend(run: np.ndarray, steps: Values, values: Values) -> bool:
    """Whether the runs' rank correlations with the step, taken together, are beyond chance."""
    ranks = pd.DataFrame({"step": steps, "value": values}).groupby(run).rank()
    ranks -= ranks.groupby(run).transform("mean")
    squares = (ranks**2).groupby(run).sum().prod(axis=1)
    variance = (squares / np.maximum(ranks.groupby(run).size() - 1, 1)).sum()
    return bool(abs((ranks["step"] * ranks["value"]).sum()) > _TELLING_ERRORS * variance**0.5)
