"""A table of cells as they were written, whatever kind of file they came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from numbers import Real

import numpy as np
import pandas as pd

from curiosity.errors import suggest
from curiosity.results import numerals
from curiosity.results.names import clean_label, label_key, seed_label
from curiosity.results.read_options import ReadOptions, ResultFileError, quoted
from curiosity.stats.sample import Values

INDEX = ""
"""The name of an unnamed column that labels the rows."""

_SAMPLED_CELLS = 200


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    """Of dtype object, with "" where a cell is empty, and indexed by row number."""
    source: str
    options: ReadOptions
    notes: tuple[str, ...] = ()
    separator: str | None = None

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.cells[name].to_numpy()

    def error(self, message: str) -> ResultFileError:
        return ResultFileError(f"{self.source}: {message}")

    def row(self, position: int) -> str:
        return f"row {self.cells.index[position]}"

    def keeping(self, rows: np.ndarray, *notes: str) -> Table:
        return replace(self, cells=self.cells[rows], notes=self.notes + notes)

    def with_columns(self, names: dict[str, str]) -> Table:
        """Only these columns, each under the name beside it."""
        return replace(self, cells=self.cells[list(names)].rename(columns=names))

    def find(self, name: str) -> str:
        """The column that the user means."""
        matches = [each for each in self.names if label_key(each) == label_key(name)]
        if name in matches or len(matches) == 1:
            return name if name in matches else matches[0]
        raise self.error(
            f"there is no column {name!r}.{suggest(name, self.names)} "
            f"The columns are {quoted(self.names)}."
        )

    def labels(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Each row's position in the column's list of distinct labels, and that list."""
        codes, written = pd.factorize(self[name])
        merged, labels = pd.factorize(np.array([clean_label(cell) for cell in written], object))
        return merged[codes], list(labels)

    def sample(self, name: str) -> list[object]:
        """Some filled cells from all over a column."""
        cells = self[name]
        if ((spread := _spread_over(cells)) == "").any():
            spread = _spread_over(cells[cells != ""])
        return [cell for cell in spread if not numerals.is_blank(cell)]

    def is_numeric(self, name: str) -> bool:
        cells = [cell for cell in self.sample(name) if not isinstance(cell, tuple)]
        values = accumulate(map(numerals.is_value, cells))
        return any(2 * count >= len(cells) for count in values) and any(
            map(numerals.is_number, cells)
        )

    def holds_lists(self, name: str) -> bool:
        """Whether the cells are lists of numbers, as JSON and Parquet allow."""
        return any(isinstance(cell, tuple) for cell in self.sample(name))

    def numbers(self, name: str, rows: np.ndarray | slice = slice(None)) -> Values:
        """NaN where a cell is no number, or could be either of two."""
        return numerals.to_numbers(self[name][rows], self._decimal(name))

    def whole_numbers(self, name: str) -> Values:
        """For a column in which 1,000 and 1.000 can only be a thousand."""
        codes, written = pd.factorize(self[name])
        steps = numerals.to_numbers(written, self._decimal(name))
        for index in np.flatnonzero(np.isnan(steps)):
            readings = [numerals.to_number(written[index], mark) for mark in ".,"]
            steps[index] = max((step for step in readings if step is not None), default=np.nan)
        return steps[codes]

    def steps(self, name: str) -> Values:
        steps = self.whole_numbers(name)
        if not np.isfinite(steps).all():
            first = int(np.argmin(np.isfinite(steps)))
            reason = numerals.why_no_number(self[name][first])
            raise self.error(f"{self.row(first)}: the step, in column {name!r}, {reason}")
        return steps

    def _decimal(self, name: str) -> str | None:
        cells = self.sample(name)
        if mark := self.options.decimal or numerals.decimal_shown_by(cells):
            return mark
        # Only whole numbers are left, and the likes of 1,234 and 1.234. The second is ordinary,
        # unless the table looks as if it came from where a point groups thousands.
        texts = [cell for cell in cells if isinstance(cell, str)]
        hundreds = any(text.strip().isdigit() and len(text.strip()) == 3 for text in texts)
        doubt = self._has_decimal_commas or (self.separator == ";" and hundreds)
        return None if doubt or any("," in text for text in texts) else "."

    @cached_property
    def _has_decimal_commas(self) -> bool:
        return self.separator in (";", "\t") and any(
            numerals.decimal_shown_by(self.sample(name)) == "," for name in self.names
        )


def _spread_over(cells: np.ndarray) -> np.ndarray:
    return cells[:: max(1, len(cells) // _SAMPLED_CELLS)]


def make_table(
    cells: pd.DataFrame, source: str, options: ReadOptions, separator: str | None = None
) -> Table:
    """Tidy the names, and drop the rows and unnamed columns that hold nothing."""
    names = [clean_label(name) for name in cells.columns]
    names = [INDEX if name.lower() == "unnamed: 0" else name for name in names]
    empty = np.arange(len(cells))
    for position in range(len(names)):
        column = cells.iloc[:, position].to_numpy()[empty]
        blanks = [cell for cell in pd.unique(column) if numerals.is_blank(cell)]
        empty = empty[pd.Series(column, dtype=object).isin(blanks).to_numpy()]
    cells = cells.drop(index=cells.index[empty]) if len(empty) else cells
    if cells.empty:
        raise ResultFileError(f"{source}: there are no rows of data")
    kept = []
    for position, name in enumerate(names):
        column = cells.iloc[:, position].items()
        first = None if name else next((r for r, c in column if not numerals.is_blank(c)), None)
        if name or (first is not None and (position == 0 or _counts_rows(cells.iloc[:, position]))):
            kept.append(position)
        elif first is not None:
            raise ResultFileError(
                f"{source}: row {first} has a value in column {position + 1}, which has no name. "
                "Name the column or, if a number there holds a comma, put the number in quotes."
            )
    cells = cells.iloc[:, kept].set_axis([names[position] for position in kept], axis="columns")
    if repeated := list(cells.columns[cells.columns.duplicated()]):
        raise ResultFileError(f"{source}: more than one column is named {quoted(repeated)}")
    return Table(cells, source, options, separator=separator)


def _counts_rows(column: pd.Series) -> bool:
    return all(seed_label(cell) == number for number, cell in enumerate(column))


def table_from_frame(frame: pd.DataFrame, source: str, options: ReadOptions) -> Table:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    cells = frame.astype(object).where(frame.notna(), "").set_axis(range(1, len(frame) + 1))
    for position in np.flatnonzero(frame.dtypes.map(pd.api.types.is_object_dtype)):
        if pd.api.types.infer_dtype(cells.iloc[:, position]) in ("mixed", "mixed-integer"):
            plain = [_hashable(cell) for cell in cells.iloc[:, position]]
            cells.isetitem(position, pd.Series(plain, cells.index, dtype=object))
    return make_table(cells, source, options)


def _hashable(cell: object) -> object:
    items = cell.tolist() if isinstance(cell, np.ndarray) else cell
    if isinstance(items, list | tuple):
        kinds = set(map(type, items)) - {type(None)}
        if all(issubclass(kind, Real) for kind in kinds):
            return tuple(items)
        numbers = [numerals.to_number(item, ".") for item in items]
        return tuple(numbers) if 2 * numbers.count(None) <= len(numbers) else str(cell)
    return cell if pd.api.types.is_scalar(cell) else str(cell)
