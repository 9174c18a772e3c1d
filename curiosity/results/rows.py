"""From one arm's part of a table to tidy rows: the run and the step that each belongs to."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NoReturn

import numpy as np
import pandas as pd

from curiosity.results.columns import Roles, is_runs_table, role_of, rows_are_steps
from curiosity.results.names import clean_label, label_key, seed_label
from curiosity.results.numerals import why_no_number
from curiosity.results.paths import Place
from curiosity.results.read_options import option, quoted
from curiosity.results.repeats import refuse_falling_steps, refuse_repeats
from curiosity.results.table import INDEX, Table
from curiosity.results.tidy import EPISODE_WINDOW, LAST_EPISODES, Rows, Sheet
from curiosity.results.timelines import Time, has_trend, time_of
from curiosity.stats.sample import Values
from curiosity.text import list_some

_UNFINISHED = {
    *("crashed", "failed", "killed", "running", "pending", "preempted", "preempting"),
    *("error", "errored", "cancelled", "canceled", "aborted", "interrupted"),
}
_NAMES_METRICS = ("metric", "tag")


def table_sheets(roles: Roles, place: Place, table: Table) -> list[Sheet]:
    """`place` gives the task and the seed, where no column does."""
    names = {name.lower(): name for name in table.names}
    tag = next((names[name] for name in _NAMES_METRICS if name in names), None)
    if tag and "value" in names and len((tags := table.labels(tag))[1]) > 1:
        keys = {name: name for name in table.names if name in roles}
        parts = (
            table.keeping(tags[0] == code).with_columns(keys | {names["value"]: metric})
            for code, metric in enumerate(tags[1])
        )
        return [_sheet(part, roles, place) for part in parts]
    return [_sheet(table, roles, place)]


def _sheet(table: Table, roles: Roles, place: Place) -> Sheet:
    notes = list(table.notes)
    task_codes, tasks = _tasks(table, roles.task, place.task)
    is_one_run = roles.seed is None and (place.seed is not None or rows_are_steps(table, roles))
    if is_one_run:
        seed_codes, seeds = np.zeros(len(table), dtype=np.intp), np.array([place.seed or 0], object)
    else:
        seed_codes, seeds = _seeds(table, roles.seed)
    if roles.seed is None and place.seed is None and not place.run:
        taken = (
            "its rows are the steps of one run" if is_one_run else "each row is taken as one run"
        )
        notes += [f"{table.source} has no seed column, so {taken}."] * (
            is_one_run or bool(roles.arm)
        )
    run = pd.factorize(task_codes * len(seeds) + seed_codes)[0]
    firsts = np.unique(run, return_index=True)[1]
    sheet = Sheet(
        tasks=tasks[task_codes[firsts]].tolist(),
        seeds=seeds[seed_codes[firsts]].tolist(),
        origin="/".join(place.run) or table.source,
        numbered=not is_one_run and roles.seed in (None, INDEX),
    )
    _refuse_unfinished(table, roles, sheet, run)
    time = time_of(table, roles, run, is_one_run)
    if is_one_run and time.steps is not None:
        refuse_falling_steps(table, roles, time.column, time.steps, run, bool(place.run))
    if not (is_one_run and place.run and time.steps is not None):
        steps = None if is_runs_table(table) else time.steps
        notes += refuse_repeats(table, roles, sheet, run, steps)
    names = [name for name in table.names if name not in roles or name == roles.step]
    lists = [name for name in names if table.holds_lists(name)] if len(firsts) == len(run) else []
    clock = next((n for n in lists if role_of(n) == "step" or n.lower() in ("x", "xs")), None)
    # A column of text or of nothing is kept, so that asking for it says what is wrong with it.
    metrics = {name: cache(partial(_rows, table, name, run, time)) for name in names}
    metrics |= {name: cache(partial(_listed_rows, table, name, clock)) for name in lists}
    major = [name for name in names if table.is_numeric(name) and role_of(name) is None]
    major = [name for name in major if name != time.column and name.lower() != "wall time"]
    major += [name for name in lists if name != clock and (clock or not major)]
    ends = None if time.steps is None else pd.Series(time.steps).groupby(run).max().to_numpy()
    if clock and ends is None:
        ends = np.array([np.nanmax([0, *_floats(steps)]) for steps in table[clock]])
    return replace(
        sheet,
        metrics=metrics,
        ends=ends,
        kind=f"column {time.column!r}" if time.column else sheet.kind,
        reading=_reading(table, time) or sheet.reading,
        minor=[name for name in names if name not in major],
        notes=notes,
    )


def _reading(table: Table, time: Time) -> str:
    unless = ", or the last alone if the episodes show a trend" * (table.options.rows is None)
    return (LAST_EPISODES + unless) * time.counts_episodes


def _rows(table: Table, name: str, run: np.ndarray, time: Time) -> Rows:
    """A logger leaves a cell empty where it had nothing to say at that step."""
    cells, steps, rows, window = table[name], time.steps, np.arange(len(run)), 1
    if steps is not None and run.max() + 1 < len(run):
        rows = np.flatnonzero(cells != "")
    values = table.numbers(name, rows)
    if steps is not None and time.counts_episodes and len(rows):
        # With no trend, every episode measures what the last does.
        is_flat = table.options.rows or not has_trend(run[rows], steps[rows], values)
        window = EPISODE_WINDOW if is_flat else 1
        if is_flat and len(run) > len(rows) > len(run) / 2:  # Then a gap is a lost episode.
            rows, values = np.arange(len(run)), table.numbers(name)

    def explain(row: int) -> str:
        return f"({table.row(rows[row])}) {why_no_number(cells[rows[row]])}"

    return Rows(run[rows], None if steps is None else steps[rows], values, explain, window=window)


def _listed_rows(table: Table, name: str, clock: str | None) -> Rows:
    """Each row of the table is a run, and its cell is that run's curve."""
    curves = [_floats(cell) for cell in table[name]]
    steps = [np.arange(1.0, len(curve) + 1) for curve in curves]
    if clock is not None:
        steps = [_floats(cell) for cell in table[clock]]
    for row, (curve, at) in enumerate(zip(curves, steps, strict=True)):
        if len(curve) != len(at) or np.isnan(at).any():
            problem = f"({table.row(row)}) has no step in {clock!r} for each of its values"
            return Rows(np.array([row]), None, np.array([np.nan]), partial(_always, problem))
    run = np.repeat(np.arange(len(curves)), list(map(len, curves)))
    ends = np.array([at.max(initial=0) for at in steps])
    return Rows(run, np.concatenate(steps), np.concatenate(curves), ends=ends)


def _always(text: str, _: int) -> str:
    return text


def _floats(cell: object) -> Values:
    return np.array(cell if isinstance(cell, tuple) else (), dtype=np.float64)


def _seeds(table: Table, name: str | None) -> tuple[np.ndarray, np.ndarray]:
    if name is None:
        return np.arange(len(table)), np.arange(len(table))
    codes, written = pd.factorize(table[name])
    if "".join(map(str, written)).isdecimal():  # As is usual, and far quicker for many seeds.
        with suppress(ValueError, OverflowError):
            merged, seeds = pd.factorize(written.astype(np.int64))
            return merged[codes], seeds
    merged, seeds = pd.factorize(np.array(list(map(seed_label, written)), dtype=object))
    if (empty := (seeds == "")[merged[codes]]).any():
        _refuse_unlabelled(table, "seed", name, empty)
    return merged[codes], seeds


def _tasks(table: Table, name: str | None, default: str) -> tuple[np.ndarray, np.ndarray]:
    if name is None:
        return np.zeros(len(table), dtype=np.intp), np.array([default], dtype=object)
    codes, labels = table.labels(name)
    if "" in labels:
        _refuse_unlabelled(table, "task", name, codes == labels.index(""))
    if len({label_key(task) for task in labels}) < len(labels):
        raise table.error(f"some of the tasks {quoted(labels)} look like one task, spelt two ways")
    return codes, np.array(labels, dtype=object)


def _refuse_unlabelled(table: Table, role: str, name: str, empty: np.ndarray) -> NoReturn:
    raise table.error(f"{table.row(int(empty.argmax()))} has no {role} in column {name!r}")


def _refuse_unfinished(table: Table, roles: Roles, sheet: Sheet, run: np.ndarray) -> None:
    if roles.state is None:
        return
    names = table[table.find("name")] if is_runs_table(table) else None
    lasts = np.flatnonzero(~pd.Series(run).duplicated(keep="last"))
    unfinished = [
        f"{sheet.name(run[row])} ({table.row(row) if names is None else names[row]}) is {state!r}"
        for row, state in zip(
            lasts.tolist(), map(clean_label, table[roles.state][lasts]), strict=True
        )
        if label_key(state) in _UNFINISHED
    ]
    if unfinished:
        raise table.error(
            f"not every run finished: {list_some(unfinished)}. Rerun them or, if they stopped for "
            f"reasons unrelated to their results, select the rest with {option('where')}."
        )
