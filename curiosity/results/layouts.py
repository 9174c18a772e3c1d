"""The arms of a table: named in a column (long), a column each (wide), or the whole table."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from curiosity.results.columns import Roles, find_roles, is_runs_table, rows_are_steps
from curiosity.results.evidence import refuse_doubtful_rows
from curiosity.results.names import clean_label, label_key, seed_label
from curiosity.results.numerals import is_blank, to_number
from curiosity.results.paths import Place
from curiosity.results.read_options import option, quoted
from curiosity.results.recorded_arm import UNNAMED
from curiosity.results.rows import table_sheets
from curiosity.results.summaries import refuse_unlabelled_total, without_summaries
from curiosity.results.table import INDEX, Table
from curiosity.results.tidy import Sheet

type Reader = Callable[[], list[Sheet]]

_SEED_COLUMN = re.compile(r"(?:seed|run|trial|rep)[ _=#-]*(\d+)", re.IGNORECASE)


def table_arms(table: Table, place: Place, columns: str) -> list[tuple[str, Reader]]:
    """`place` is what the path says, and `columns` what several scores are by default."""
    table = _selected(table)
    roles = find_roles(table)
    table = without_summaries(table, roles)
    free = [name for name in table.names if name not in roles]
    seeds = [name for name in free if _SEED_COLUMN.fullmatch(name)]
    scores = [name for name in free if table.is_numeric(name)]
    scores = scores or [name for name in free if table.holds_lists(name)]
    if roles.seed is None and (len(seeds) > 1 or table.options.columns == "seeds"):
        return _seed_columns(table, roles, place, seeds or scores)
    if is_runs_table(table) and roles.arm is None and columns == "arms":
        grouping = [name for name in table.names if 1 < len(table.labels(name)[1]) < len(table)]
        raise table.error(
            f"no column is known to name the arms. Pick one with {option('arm_column')}: "
            f"{quoted(grouping or table.names)}"
        )
    if not scores and roles.arm is None:
        raise table.error(
            f"found no column of numbers among {quoted(table.names)}. Cells must be separated by "
            "commas, semicolons or tabs."
        )
    if roles.seed is None and place.seed is None and not rows_are_steps(table, roles):
        refuse_doubtful_rows(table, roles, scores)
        if roles.arm is None:
            roles = replace(roles, seed=INDEX if INDEX in table.names else None)
    if roles.arm is None and not rows_are_steps(table, roles):
        refuse_unlabelled_total(table, scores)
    if table.options.columns == "tasks":
        places = {name: place._replace(task=name) for name in scores}
        return _by_arm(table, roles, place, partial(_column_sheets, roles, places))
    is_single = len(scores) == 1 and (roles.seed is not None or len(table.names) == 1)
    is_wide = table.options.columns == "arms" or (columns == "arms" and not is_single)
    if roles.arm is None and is_wide and table.options.columns != "metrics":
        return [(name, partial(_column_sheets, roles, {name: place}, table)) for name in scores]
    if len(table.names) == 1 and not place.run:
        return [(place.arm, partial(_column_sheets, roles, {scores[0]: place}, table))]
    return _by_arm(table, roles, place, partial(table_sheets, roles, place))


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


def _by_arm(
    table: Table, roles: Roles, place: Place, sheets: Callable[[Table], list[Sheet]]
) -> list[tuple[str, Reader]]:
    if roles.arm is None:
        return [(place.arm, partial(sheets, table))]
    codes, labels = table.labels(roles.arm)
    if "" in labels:
        row = table.row(int(np.argmax(codes == labels.index(""))))
        raise table.error(f"{row} names no arm in column {roles.arm!r}")
    counts = np.bincount(codes)
    strays = [labels[code] for code in np.flatnonzero((counts == 1) & (counts.max() > 2)).tolist()]
    notes = [f"Only one row names {quoted(strays, 5)}: is that a misspelt arm?"] if strays else []

    def read(code: int, label: str) -> list[Sheet]:
        for other, spelling in enumerate(labels):
            if other != code and label_key(spelling) == label_key(label):
                raise table.error(
                    f"{label!r} and, in {table.row(int(np.argmax(codes == other)))}, {spelling!r} "
                    "look like one arm. Spell them alike, or clearly apart."
                )
        return sheets(table.keeping(codes == code, *notes))

    return [(label, partial(read, code, label)) for code, label in enumerate(labels)]


def _seed_columns(
    table: Table, roles: Roles, place: Place, names: list[str]
) -> list[tuple[str, Reader]]:
    labels = [name for name in table.names if name not in names and not table.is_numeric(name)]
    if roles.arm is None and labels[:1] == table.names[:1] and labels[0] != roles.task:
        roles = replace(roles, arm=labels[0])
    places = {
        name: place._replace(seed=seed_label(found[1] if found else name))
        for name in names
        for found in [_SEED_COLUMN.fullmatch(name)]
    }
    return _by_arm(table, roles, place, partial(_column_sheets, roles, places))


def _column_sheets(roles: Roles, places: dict[str, Place], table: Table) -> list[Sheet]:
    """Empty cells at the foot of a column only mean that it has fewer runs than its neighbours."""
    sheets, keys = [], {name: name for name in table.names if name in roles}
    for name, place in places.items():
        column, cells = table.with_columns(keys | {name: UNNAMED}), table[name]
        count = next((n for n in range(len(table), 0, -1) if not is_blank(cells[n - 1])), 0)
        lists_runs = place.seed is None and not (roles.step or rows_are_steps(column, roles))
        if lists_runs and 0 < count < len(table):
            note = f"{name} has {count} runs: its column is empty from {table.row(count)}."
            column = column.keeping(np.arange(len(table)) < count, note)
        (sheet,) = table_sheets(roles, place, column)
        sheets.append(replace(sheet, metrics={UNNAMED: sheet.metrics[UNNAMED]}))
    return sheets


def advise_on_columns(tables: list[Table], name: str) -> str:
    """What to do if the arm that was asked for is a column."""
    for table in tables:
        if name and label_key(name) in map(label_key, table.names):
            empty = [each for each in table.names if not table.sample(each)]
            if empty:
                return f"In {table.source}, the column {quoted(empty)} is empty."
            return "If each column of numbers is an arm, give --columns arms (columns=)."
    return ""
