"""Rows that a spreadsheet's user added to sum up the runs, and that are not runs themselves."""

import numpy as np
import pandas as pd

from curiosity.results.columns import Roles
from curiosity.results.names import label_key
from curiosity.results.numerals import is_blank
from curiosity.results.table import Table
from curiosity.text import list_some

_SUMMARIES = {
    *("total", "totals", "grand total", "sum", "mean", "average", "avg", "median", "count"),
    *("std", "sd", "stdev", "std dev", "sem", "min", "max"),
}
_SUMMARY_ROWS = 10  # How far from the end of a table to look for them.


def without_summaries(table: Table, roles: Roles) -> Table:
    summary = np.zeros(len(table), dtype=bool)
    if roles.seed is not None:
        written = pd.unique(table[roles.seed])
        words = [cell for cell in written if not str(cell).isdecimal() and _is_summary(cell)]
        summary |= table.cells[roles.seed].isin(words).to_numpy()
    for position in range(max(1, len(table) - _SUMMARY_ROWS), len(table)):
        if _is_labelled_summary(table, roles, position):
            # Under a column an arm, whatever follows the first summary is more of the same.
            summary[position : position + 1 if roles.arm else None] = True
    if summary.all():
        raise table.error("every row is a summary, such as a mean. Give each run's own result.")
    if not summary.any():
        return table
    rows = list_some([table.row(position) for position in np.flatnonzero(summary).tolist()])
    return table.keeping(~summary, f"{table.source}: left out as a summary of other rows: {rows}.")


def _is_labelled_summary(table: Table, roles: Roles, position: int) -> bool:
    """An arm or a setting may well be called "max"; but then it has a seed, or other rows."""
    row = table.cells.iloc[position]
    has_seed = roles.seed is not None and not is_blank(row[roles.seed])
    # A spreadsheet's total sums or counts the seeds too.
    is_foot = position == len(table) - 1 and roles.arm is not None
    return any(
        _is_summary(cell)
        and (name == roles.seed or not has_seed or (is_foot and "total" in label_key(cell)))
        and (table[name] == cell).sum() == 1
        and (name in roles or name == table.names[0] or table.is_numeric(name))
        for name, cell in row.items()
    )


def _is_summary(cell: object) -> bool:
    return label_key(str(cell)).rstrip(":") in _SUMMARIES


def refuse_unlabelled_total(table: Table, scores: list[str]) -> None:
    for name in scores:
        *above, last = np.nan_to_num(table.numbers(name)).tolist()
        # Small whole numbers add up by chance too often.
        is_telling = np.count_nonzero(above) > 2 and (abs(last) > 100 or last % 1)
        if not (is_telling and np.isclose(sum(above), last, rtol=1e-6, atol=0)):
            return
    raise table.error(f"{table.row(len(table) - 1)} is the total of the rows above. Remove it.")
