"""From the rows of one arm to its runs: one row for each, and none counted twice."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from curiosity.results.columns import Roles, is_runs_table
from curiosity.results.endings import Progress, check_endings
from curiosity.results.names import clean_label, label_key, seed_label
from curiosity.results.read_options import ResultFileError, option, quoted
from curiosity.results.table import Table
from curiosity.text import list_some

_UNFINISHED = {
    *("crashed", "failed", "killed", "running", "pending", "preempted", "preempting"),
    *("error", "errored", "cancelled", "canceled", "aborted", "interrupted"),
}


class TableRuns(NamedTuple):
    rows: np.ndarray
    """The position of each run's row in the table."""
    seeds: list[int | str]
    tasks: list[str]
    notes: list[str]
    curves: list[tuple[np.ndarray, np.ndarray]] | None = None
    """Each run's steps, and their rows."""

    def name(self, index: int) -> str:
        task = f" of task {self.tasks[index]!r}" if self.tasks else ""
        return f"seed {self.seeds[index]}{task}"


def find_runs(table: Table, roles: Roles, label: str) -> TableRuns:
    """`table` holds the rows of one arm."""
    try:
        runs = _one_row_a_run(table, roles, label)
        _refuse_unfinished(table, roles, runs)
    except _Fault as fault:
        raise ResultFileError(f"{table.source}, arm {label!r}: {fault}") from None
    return runs


class _Fault(Exception):
    """What is wrong with an arm's rows, before the file and the arm are named."""


def _one_row_a_run(table: Table, roles: Roles, label: str) -> TableRuns:
    seed_codes, seeds = _seeds(table, roles.seed)
    task_codes, tasks = _tasks(table, roles.task)
    run_codes = pd.factorize(task_codes * len(seeds) + seed_codes)[0]

    def runs_at(rows: np.ndarray, *notes: str) -> TableRuns:
        run_tasks = tasks[task_codes[rows]].tolist() if roles.task else []
        return TableRuns(rows, seeds[seed_codes[rows]].tolist(), run_tasks, list(notes))

    step = None if _is_summary(table, roles, run_codes) else roles.step
    if step is None and np.isfinite(table.options.last_step):
        raise _Fault(f"a step was asked for, but there are none; see {option('step_column')}")
    steps = table.steps(step) if step else np.zeros(len(table))
    order = np.lexsort((steps, run_codes))
    steps, same_run = steps[order], np.diff(run_codes[order]) == 0
    if len(twins := np.flatnonzero(same_run & (np.diff(steps) == 0))):
        raise _Fault(_duplicates(table, roles, runs_at(order[twins]), order[twins + 1]))
    if step is None:
        return runs_at(order)
    starts = np.flatnonzero(np.append(True, ~same_run))
    runs, stops = runs_at(order[starts]), np.append(starts[1:], len(steps))
    reached = []
    for task in np.unique(task_codes):
        members = np.flatnonzero(task_codes[runs.rows] == task)
        if table.options.step is None and not np.ptp(steps[stops[members] - 1]):
            members = members[:1]  # They all end together, so one speaks for the rest.
        progress = [Progress(runs.name(i), steps[starts[i] : stops[i]]) for i in members.tolist()]
        endings = check_endings(progress, table.options)
        if endings.problems:
            raise _Fault(list_some(endings.problems))
        reached.append(endings.reached)
    read = np.add.reduceat(steps <= table.options.last_step, starts, dtype=np.intp)
    where = list_some(list(dict.fromkeys(reached)))
    runs = runs_at(order[starts + read - 1], f"{label} is read at {where} (column {step!r}).")
    spans = map(slice, starts, starts + read, strict=True)
    return runs._replace(curves=[(steps[span], order[span]) for span in spans])


def _is_summary(table: Table, roles: Roles, run_codes: np.ndarray) -> bool:
    """Whether a row is a whole run, whose count of steps says nothing about a crash."""
    if roles.step is None or is_runs_table(table):
        return True
    if not roles.step_is_a_total or np.median(np.bincount(run_codes)) > 1:
        return False
    steps = table.steps(roles.step)  # A total that most runs share is their budget.
    return bool((steps == steps.max()).mean() <= 0.5 or np.bincount(run_codes).max() > 1)


def _seeds(table: Table, name: str | None) -> tuple[np.ndarray, np.ndarray]:
    if name is None:
        return np.arange(len(table)), np.arange(len(table))
    codes, written = pd.factorize(table[name])
    labels = [int(c) if isinstance(c, str) and c.isdecimal() else seed_label(c) for c in written]
    merged, seeds = pd.factorize(np.array(labels, dtype=object))
    _refuse_unlabelled(table, "seed", name, (seeds == "")[merged[codes]])
    return merged[codes], seeds


def _tasks(table: Table, name: str | None) -> tuple[np.ndarray, np.ndarray]:
    if name is None:
        return np.zeros(len(table), dtype=np.intp), np.array([""])
    codes, labels = table.labels(name)
    tasks = np.array(labels, dtype=object)
    _refuse_unlabelled(table, "task", name, (tasks == "")[codes])
    if len({label_key(task) for task in labels}) < len(labels):
        raise _Fault(f"some of the tasks {quoted(labels)} look like one task, spelt two ways")
    return codes, tasks


def _refuse_unlabelled(table: Table, role: str, name: str, empty: np.ndarray) -> None:
    if empty.any():
        raise _Fault(f"{table.row(int(empty.argmax()))} has no {role} in column {name!r}")


def _duplicates(table: Table, roles: Roles, firsts: TableRuns, seconds: np.ndarray) -> str:
    first, second = firsts.rows[0], seconds[0]
    names = list(dict.fromkeys(firsts.name(index) for index in range(min(len(seconds), 1000))))
    differing = [name for name in table.names if table[name][first] != table[name][second]]
    message = (
        f"duplicated {list_some(names)}: {table.row(first)} and {table.row(second)} are the same "
        f"run{' and step' if roles.step else ''}, and would be counted as two seeds. "
    )
    if not differing:
        return message + "Remove the copy."
    return message + (
        f"They differ in {quoted(differing)}. Remove one, keep some rows with {option('where')}, "
        f"or name the column that tells them apart with {option('arm_column')}, "
        f"{option('seed_column')}, {option('task_column')} or {option('step_column')}."
    )


def _refuse_unfinished(table: Table, roles: Roles, runs: TableRuns) -> None:
    if roles.state is None:
        return
    states = [clean_label(cell) for cell in table[roles.state][runs.rows]]
    names = table[table.find("name")] if is_runs_table(table) else None
    unfinished = [
        f"{runs.name(index)} ({table.row(row) if names is None else names[row]}) is {state!r}"
        for index, (row, state) in enumerate(zip(runs.rows, states, strict=True))
        if label_key(state) in _UNFINISHED
    ]
    if unfinished:
        raise _Fault(
            f"not every run finished: {list_some(unfinished)}. Rerun them or, if they stopped for "
            f"reasons unrelated to their results, select the rest with {option('where')}."
        )
