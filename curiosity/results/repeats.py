"""Rows of a table that share a run and a step: its episodes there, or runs in disguise."""

import numpy as np
import pandas as pd

from curiosity.results.columns import Roles
from curiosity.results.read_options import option, quoted
from curiosity.results.table import Table
from curiosity.results.tidy import Sheet
from curiosity.stats.sample import Values
from curiosity.text import list_some


def refuse_falling_steps(
    table: Table, roles: Roles, column: str | None, steps: Values, run: np.ndarray, is_log: bool
) -> None:
    """With no seeds to tell runs apart, a step that comes again starts another run."""
    order = np.argsort(run, kind="stable")
    moves = np.where(np.diff(run[order]) == 0, np.diff(steps[order]), 1)
    again = moves < 0 if is_log or roles.episode not in (None, column) else moves <= 0
    if again.any():
        keys = [name for name in (roles.arm, roles.task, column) if name is not None]
        raise table.error(
            f"the step in column {column!r} falls or repeats at "
            f"{table.row(order[again.argmax() + 1])}, so the file holds more than one run, or a "
            f"restart, and steps are not seeds. Name the column that tells runs apart with "
            f"{option('seed_column')}. If there is none, and the runs always come in one order, "
            f"load the file as a DataFrame and pass "
            f"read_results(frame.assign(seed=frame.groupby({keys}).cumcount()))."
        )


def refuse_repeats(
    table: Table, roles: Roles, sheet: Sheet, run: np.ndarray, steps: Values | None
) -> list[str]:
    """Refuse them, or return a note which says that they are averaged."""
    at = np.zeros(len(run)) if steps is None else steps
    order = np.lexsort((at, run))
    twins = np.flatnonzero((np.diff(run[order]) == 0) & (np.diff(at[order]) == 0))
    if not len(twins):
        return []
    firsts, seconds = order[twins], order[twins + 1]
    if steps is not None and _are_episodes(table, roles, run, steps, firsts, seconds):
        return [f"{table.source}: a run's rows at one step are taken as episodes, and averaged."]
    first, second = firsts[0], seconds[0]
    names = list(dict.fromkeys(map(sheet.name, run[firsts[:1000]])))
    differing = [name for name in table.names if table[name][first] != table[name][second]]
    way_out = "Remove the copy."
    if differing:
        way_out = (
            f"They differ in {quoted(differing)}. Remove one, keep some rows with "
            f"{option('where')}, or name the column that tells them apart with "
            f"{option('arm_column')}, {option('seed_column')}, {option('task_column')} or "
            f"{option('step_column')}. If they are one run's episodes, give --rows episodes (rows=)"
            + (", or for its steps --rows steps." if steps is None else ".")
        )
    raise table.error(
        f"duplicated {list_some(names)}: {table.row(first)} and {table.row(second)} are the same "
        f"run{'' if steps is None else ' and step'}, and its rows are not seeds. {way_out}"
    )


def _are_episodes(
    table: Table,
    roles: Roles,
    run: np.ndarray,
    steps: Values,
    firsts: np.ndarray,
    seconds: np.ndarray,
) -> bool:
    if table.options.rows == "episodes":
        return True
    if roles.episode is not None:
        points = pd.DataFrame({"run": run, "step": steps, "episode": table[roles.episode]})
        return not points.duplicated().any()
    if (seconds - firsts > 1).any() or 2 * len(np.unique(run[firsts])) <= run.max() + 1:
        return False  # The run was logged twice, or a seed was mistyped.
    return not any(
        _is_setting(table, name, run, steps)
        for name in table.names
        if name not in roles and (table[name][firsts] != table[name][seconds]).any()
    )


def _is_setting(table: Table, name: str, run: np.ndarray, steps: Values) -> bool:
    """Text, or numbers of which each step has the same ones."""
    if not table.is_numeric(name):
        return True
    means = pd.Series(table.numbers(name)).groupby([run, steps]).mean()
    return bool(np.allclose(means, means.iloc[0], rtol=1e-9, atol=0))
