"""In a table with no column of seeds, the signs that its rows are something else."""

import shlex

import numpy as np
import pandas as pd

from curiosity.results.columns import Roles
from curiosity.results.paths import names_a_run
from curiosity.results.read_options import quoted
from curiosity.results.table import INDEX, Table
from curiosity.stats.sample import Values

_TELLING_ROWS = 20
_TELLING_CORRELATION = 0.75  # Between neighbours. Seeds pass it about once in 10,000 tables.


def refuse_doubtful_rows(table: Table, roles: Roles, scores: list[str]) -> None:
    """A list of scores, with or without their arms, can mean nothing but one run a row."""
    if table.options.rows is not None:
        return
    arms = table.labels(roles.arm)[0] if roles.arm else np.zeros(len(table), dtype=np.intp)
    others = [name for name in table.names if name not in roles or name == INDEX]
    for name in others if len(others) > 1 else ():
        if _labels_rows(table, name, arms, is_first=name == others[0], is_score=name in scores):
            flag = shlex.quote(name)
            labels = [label for label in table.labels(name)[1] if label]
            ways = "Name the column in the file"
            if name != INDEX:
                ways = f"Give --step-column {flag}, --task-column {flag} or --seed-column {flag}"
            raise table.error(
                f"no column names the seeds, and the rows differ in column {name!r} "
                f"({quoted(labels, 4)}), so they may be steps, tasks or settings. {ways}, or give "
                "--rows seeds (rows=) if each row is a run of its own."
            )
    for name in scores if roles.task is None else ():
        if _drifts(table.numbers(name)[arms == 0]):
            raise table.error(
                f"no column names the seeds, and from {table.row(0)} on each value of {name!r} is "
                "close to the one before, as in a learning curve. Give --rows steps (rows=) if it "
                "is one run's curve, or --rows seeds if each row is a run of its own."
            )


def _labels_rows(table: Table, name: str, arms: np.ndarray, is_first: bool, is_score: bool) -> bool:
    if table.holds_lists(name):
        return False
    if table.is_numeric(name):
        if is_first and _counts_on(table, name, arms == 0):
            return True
        if name == INDEX or np.isin(table.numbers(name), (0, 1)).all():
            return False
    codes, labels = table.labels(name) if not is_score else (pd.factorize(table[name])[0], [])
    if (labels and all(map(names_a_run, labels))) or not codes.any():
        return False
    if not arms.any():
        return is_first and not is_score and "" not in labels
    # A task or a setting recurs in every arm, and a score does not recur equally often.
    counts = np.unique(codes * len(codes) + arms, return_counts=True)[1]
    if len(counts) < (arms.max() + 1) * (codes.max() + 1):
        return False
    return not is_score or not np.ptp(counts)


def _counts_on(table: Table, name: str, rows: np.ndarray) -> bool:
    """Whole numbers that rise evenly from zero, or for longer than scores would by chance."""
    numbers = table.whole_numbers(name)[rows]
    if len(numbers) < 3 or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    moves = np.diff(numbers)
    is_even = not np.ptp(moves) and numbers[0] in (0, 1, moves[0]) and len(table.names) > 2
    is_telling = len(numbers) >= 8 or (is_even and (len(numbers) > 3 or moves[0] >= 10))
    return bool(is_telling and moves.min() >= (1000 if name == INDEX else 1))


def _drifts(values: Values) -> bool:
    values = values[~np.isnan(values)]
    moves = np.diff(pd.Series(values).rank())
    if len(values) < _TELLING_ROWS or (moves >= 0).all() or (moves <= 0).all():  # Or sorted.
        return False
    return pd.Series(values).rank().autocorr() > _TELLING_CORRELATION
