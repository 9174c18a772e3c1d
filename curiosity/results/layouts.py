"""The arms of a table: named in a column (long), a column each (wide), or the whole table."""

from dataclasses import replace
from functools import partial

import numpy as np

from curiosity.results.columns import Roles, find_roles, is_runs_table, role_of, rows_are_steps
from curiosity.results.names import clean_label, label_key
from curiosity.results.numerals import is_blank, to_number, why_no_number
from curiosity.results.read_options import option, quoted
from curiosity.results.recorded_arm import UNNAMED, ArmReaders, Measured, RecordedArm
from curiosity.results.rows import TableRuns, find_runs
from curiosity.results.summaries import refuse_unlabelled_total, without_summaries
from curiosity.results.table import INDEX, Table

_NAMED_PROBLEMS = 1000


def table_arms(table: Table, label: str, one_arm: bool = False) -> ArmReaders:
    """If no column names the arms, `one_arm` makes the columns metrics of the arm `label`."""
    table = _selected(table)
    roles = find_roles(table)
    table = without_summaries(table, roles)
    if rows_are_steps(table, roles):
        raise table.error(
            f"the rows are steps (column {roles.step!r}), and steps are not seeds. Name the column "
            f"that tells runs apart with {option('seed_column')}, or give a folder of runs."
        )
    if roles.arm is not None:
        return _long_arms(table, roles, roles.arm)
    if is_runs_table(table) and not one_arm:
        grouping = [name for name in table.names if 1 < len(table.labels(name)[1]) < len(table)]
        raise table.error(
            f"no column is known to name the arms. Pick one with {option('arm_column')}: "
            f"{quoted(grouping or table.names)}"
        )
    scores = [name for name in table.names if name not in roles and table.is_numeric(name)]
    if not scores:
        raise table.error(
            f"found no column of numbers among {quoted(table.names)}. Cells must be separated by "
            "commas, semicolons or tabs."
        )
    if roles.seed is None and INDEX in table.names:
        roles = replace(roles, seed=INDEX)
    refuse_unlabelled_total(table, scores)
    if len(table.names) == 1:
        return {label: partial(_column_arm, table, roles, scores[0], label)}
    if one_arm or (len(scores) == 1 and roles.seed):
        return {label: partial(_arm, table, roles, label)}
    return {name: partial(_column_arm, table, roles, name, name) for name in scores}


def _selected(table: Table) -> Table:
    for name, wanted in table.options.where.items():
        column, text = table.find(name), clean_label(wanted)
        codes, labels = table.labels(column)
        number = to_number(text, ".")
        matches = np.array(
            [
                label_key(label) == label_key(text)
                or (number is not None and to_number(label, table.options.decimal or ".") == number)
                for label in labels
            ]
        )[codes]
        if not matches.any():
            raise table.error(f"no row has {text!r} in column {column!r}, only {quoted(labels)}")
        note = f"Only rows with {column} = {text} are read: {matches.sum():,} of {len(table):,}."
        table = table.keeping(matches, note)
    return table


def _long_arms(table: Table, roles: Roles, column: str) -> ArmReaders:
    codes, labels = table.labels(column)
    if "" in labels:
        row = table.row(int(np.argmax(codes == labels.index(""))))
        raise table.error(f"{row} names no arm in column {column!r}")

    counts = np.bincount(codes)
    strays = [labels[code] for code in np.flatnonzero((counts == 1) & (counts.max() > 2)).tolist()]
    notes = [f"Only one row names {quoted(strays, 5)}: is that a misspelt arm?"] if strays else []

    def read(code: int, label: str) -> RecordedArm:
        for other, spelling in enumerate(labels):
            if other != code and label_key(spelling) == label_key(label):
                raise table.error(
                    f"{label!r} and, in {table.row(int(np.argmax(codes == other)))}, {spelling!r} "
                    "look like one arm. Spell them alike, or clearly apart."
                )
        return _arm(table.keeping(codes == code, *notes), roles, label)

    return {label: partial(read, code, label) for code, label in enumerate(labels)}


def _arm(table: Table, roles: Roles, label: str) -> RecordedArm:
    runs = find_runs(table, roles, label)
    names = [name for name in table.names if name not in roles or name == roles.step]
    numeric = [name for name in names if table.is_numeric(name)]
    # A column of text or of nothing is kept, so that asking for it says what is wrong with it.
    measured = {name: _measure(table, name, runs) for name in names}
    likely = [name for name in numeric if role_of(name) is None]
    notes = [*table.notes, *runs.notes]
    if roles.seed is None:
        notes.append(f"{table.source} has no seed column, so each row is taken as one run.")
    return RecordedArm(label, table.source, runs.seeds, measured, likely, runs.tasks, notes)


def _column_arm(table: Table, roles: Roles, name: str, label: str) -> RecordedArm:
    """Empty cells at the foot of a column only mean that it has fewer runs than its neighbours."""
    count = next(n for n in range(len(table), 0, -1) if not is_blank(table[name][n - 1]))
    if count < len(table) and roles.step is None:
        note = f"{label} has {count} runs: its column is empty from {table.row(count)}."
        table = table.keeping(np.arange(len(table)) < count, note)
    runs = find_runs(table, roles, label)
    measured, notes = {UNNAMED: _measure(table, name, runs)}, [*table.notes, *runs.notes]
    return RecordedArm(label, table.source, runs.seeds, measured, [UNNAMED], runs.tasks, notes)


def _measure(table: Table, name: str, runs: TableRuns) -> Measured:
    values, cells, problems = table.numbers(name, runs.rows), table[name], []
    for index in np.flatnonzero(np.isnan(values))[:_NAMED_PROBLEMS].tolist():
        row = runs.rows[index]
        problems.append(f"{runs.name(index)} ({table.row(row)}) {why_no_number(cells[row])}")
    if (curves := runs.curves) is None:
        return Measured(values, problems)
    return Measured(values, problems, lambda: [(x, table.numbers(name, at)) for x, at in curves])
