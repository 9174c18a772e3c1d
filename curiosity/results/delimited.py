"""From text to a table: its separator, and which row is its header."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice, zip_longest

import pandas as pd

from curiosity.results.columns import role_of
from curiosity.results.names import clean_label
from curiosity.results.numerals import decimal_shown_by, is_blank, is_number, is_value
from curiosity.results.read_options import ReadOptions, ResultFileError, option
from curiosity.results.recorded_arm import UNNAMED
from curiosity.results.table import Table, make_table

MOST_COLUMNS = 5000

_SEPARATORS = "\t;,"  # On a tie the earlier wins, since commas may be decimal marks.
_SAMPLED_ROWS = 60
_SAMPLED_CHARACTERS = 2_000_000

Row = list[str]


def delimited_table(text: str, source: str, options: ReadOptions) -> Table:
    try:
        return _delimited_table(text, source, options)
    except (csv.Error, pd.errors.ParserError) as error:
        raise ResultFileError(f"{source} is not a regular table: {str(error).strip()}") from None


def _delimited_table(text: str, source: str, options: ReadOptions) -> Table:
    separator, rows = _split_first_rows(text, options.decimal)
    width = max(len(row) for row in rows)
    if width > MOST_COLUMNS:
        raise ResultFileError(f"{source} has more than the limit of {MOST_COLUMNS} columns")
    header = _header_position(rows)
    names = [] if header is None else rows[header]
    is_list = max(map(_filled_width, rows[header or 0 :])) == 1
    if not is_list and _filled_width(names) < 2:
        raise ResultFileError(
            f"{source}: found several columns, but no row that names them. Add a header or, if "
            f"the commas are decimal marks, give ',' with {option('decimal')}."
        )
    if is_list:  # This is how pandas writes a NaN that is alone on its line.
        text = re.sub(r'(?m)^""$', "NaN", text)
    skipped = 0 if header is None else header + 1
    # Keeping every cell as text is what makes a large file slow, so its plain measurements are
    # left to pandas, which still gives text for a column in which any cell is no number.
    is_large = len(text) > _SAMPLED_CHARACTERS and options.decimal != ","
    plain = _measurement_columns(rows[skipped:]) if is_large else set()
    cells = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        names=range(width),
        skiprows=skipped,
        dtype=dict.fromkeys(set(range(width)) - plain, object),
        low_memory=not plain,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    ).astype(object)
    cells.index += skipped + 1
    names = [re.sub(r"^#\s+", "", name) for name in names] or [UNNAMED]  # As numpy.savetxt does.
    if header is not None:
        echoes = cells[cells[0] == rows[header][0]].iloc[:, : len(names)]
        cells = cells.drop(index=echoes.index[(echoes == rows[header]).all(axis=1)])  # From `cat`.
    cells = cells.set_axis(names + [""] * (width - len(names)), axis="columns")
    table = make_table(cells, source, options, separator)
    if is_list and header is not None:
        note = f"{source}: row {header + 1}, {clean_label(names[0])!r}, was read as a heading."
        return replace(table, notes=(note,))
    return table


def _split_first_rows(text: str, decimal: str | None) -> tuple[str, list[Row]]:
    """The separator that splits the most rows, and those rows."""
    start = text[:_SAMPLED_CHARACTERS]
    # Between decimal commas, a comma can only separate cells that are in quotes.
    candidates = (
        _SEPARATORS.replace(",", "") if decimal == "," and '"' not in start else _SEPARATORS
    )
    splits = {
        mark: list(
            islice(
                csv.reader(io.StringIO(start), delimiter=mark, skipinitialspace=True), _SAMPLED_ROWS
            )
        )
        for mark in candidates
    }
    best = max(
        splits, key=lambda mark: sum(len(row) > 1 for row in splits[mark] if not _is_comment(row))
    )
    return best, splits[best]


def _measurement_columns(rows: list[Row]) -> set[int]:
    """Those that have decimal points, and too many different values to be labels."""
    columns = enumerate(zip_longest(*rows, fillvalue=""))
    return {
        n
        for n, cells in columns
        if 2 * len(set(cells)) > len(rows) and decimal_shown_by(cells) == "."
    }


def _header_position(rows: list[Row]) -> int | None:
    """The fullest row of names above the data. Titles and export details are narrower."""
    widths = Counter(_filled_width(row) for row in rows if any(map(is_value, row)))
    data_width = max(widths, key=lambda width: (widths[width], width), default=0)
    header, after_gap = None, False
    for position, row in enumerate(rows):
        if not _filled_width(row):
            after_gap = True
        elif _could_be_header(row) and (header is None or not any(map(is_value, row))):
            gain = _fullness(row) - (0 if header is None else _fullness(rows[header]))
            replaces_title = header is not None and (after_gap or _is_comment(rows[header]))
            if gain > 0 or (gain == 0 and replaces_title):
                header = position
            after_gap = False
        elif header is not None and _could_be_header(row) and _fullness(rows[header]) == 1:
            header = position
        elif _filled_width(row) >= data_width and not _is_comment(row):
            break
    return header


def _could_be_header(row: Row) -> bool:
    if _filled_width(row) == 1:  # "about 12" and "n/a" are spoilt values, not headings.
        return _is_comment(row) or not (
            is_value(row[0]) or any(map(is_number, row[0].split()[-1:]))
        )
    # Arms may be named by numbers, such as learning rates, only after an index column.
    return is_blank(row[0]) or role_of(row[0]) == "seed" or not any(map(is_number, row))


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("# ", "#{", "sep="))


def _filled_width(row: Row) -> int:
    return max((place for place, cell in enumerate(row, start=1) if not is_blank(cell)), default=0)


def _fullness(row: Row) -> int:
    return 1 + sum(not is_blank(cell) for cell in row[1:])
