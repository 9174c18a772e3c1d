"""Cells to numbers, with a decimal point or a decimal comma, and no guess between them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from curiosity.results.read_options import option
from curiosity.stats.sample import Values

_TRUTHS = {"true": 1.0, "false": 0.0}
_MISSING = re.compile(r"-|n/?a|null|none|<na>|#[a-z/0]+[!?]?", re.IGNORECASE)
_WRITTEN = {
    decimal: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:e[+-]?\d+)?"
        r"|[+-]?(?:inf|infinity|nan)"
    )
    for decimal, group in ((".", ","), (",", "."))
}
_PLAIN = {
    ".": str.maketrans("", "", ", '’"),
    ",": str.maketrans(",", ".", ". '’"),
}


def to_number(cell: object, decimal: str | None) -> float | None:
    """None if the cell is no number, or if its value depends on a decimal mark that is unknown."""
    if isinstance(cell, float | np.floating):
        return float(cell)
    cell = str(cell)
    if decimal is None:
        point, comma = _read(cell, "."), _read(cell, ",")
        return comma if point is None else point if comma in (None, point) else None
    return _read(cell, decimal)


def is_number(cell: object) -> bool:
    return any(to_number(cell, decimal) is not None for decimal in ".,")


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip()


def is_value(cell: object) -> bool:
    """A number, or a mark that stands where one is missing."""
    return is_number(cell) or bool(_MISSING.fullmatch(str(cell).strip()))


def decimal_shown_by(cells: Iterable[object]) -> str | None:
    """The mark under which more of the cells are numbers, if there is one."""
    lead = sum((to_number(c, ".") is not None) - (to_number(c, ",") is not None) for c in cells)
    return "." if lead > 0 else "," if lead < 0 else None


def to_numbers(cells: np.ndarray, decimal: str | None) -> Values:
    """NaN where a cell is no number."""
    if decimal == ".":
        try:
            return cells.astype(np.float64)
        except TypeError, ValueError, OverflowError:
            pass  # Some cell needs a closer look.
    codes, written = pd.factorize(cells, use_na_sentinel=False)
    numbers = (to_number(cell, decimal) for cell in written)
    return np.array([math.nan if number is None else number for number in numbers])[codes]


def why_no_number(cell: object) -> str:
    if is_blank(cell):
        return "is empty"
    if not is_number(cell):
        return f"holds {str(cell)[:60]!r}, which is not a number"
    if str(cell).strip().lower().lstrip("+-") == "nan":
        return "is NaN"
    return (
        f"holds {cell!r}, whose value depends on the decimal mark; "
        f"give '.' or ',' with {option('decimal')}"
    )


@lru_cache(maxsize=4096)
def _read(cell: str, decimal: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if not _WRITTEN[decimal].fullmatch(text):
        return _TRUTHS.get(text)
    try:
        return float(text.translate(_PLAIN[decimal]))
    except ValueError:  # A sign or a mark with no digit.
        return None
