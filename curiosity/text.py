"""Numbers, counts and lengths of time, as people read and type them."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Sequence

from curiosity.errors import SettingError

# Outside these powers of ten, plain notation is mostly zeros.
_PLAIN_EXPONENTS = range(-5, 12)
# Control codes but for tabs and newlines, lone surrogates, and overrides of the writing direction.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def format_number(value: float, digits: int = 3) -> str:
    """Write at least `digits` significant digits, never rounding the whole part away."""
    if math.isnan(value):
        return "undefined"
    if value == 0:
        return "0"
    if math.isinf(value) or _exponent(value) not in _PLAIN_EXPONENTS:
        return f"{value:.{digits}g}"
    text = f"{value:.{max(0, digits - 1 - _exponent(value))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def format_level(level: float) -> str:
    return f"{format_number(100 * level, 4)}%"


def digits_to_separate(low: float, high: float) -> int:
    """Significant digits that show two of an interval's width, and never fewer than three."""
    if not 0 < high - low < math.inf:
        return 3
    return min(15, max(3, _exponent(max(abs(low), abs(high))) - _exponent(high - low) + 2))


def precision_to_clear(
    ends: Iterable[float],
    edges: Iterable[float],
    precision: int,
    write: Callable[[float, int], str] = format_number,
) -> int:
    """Raise `precision` until each end, as written, is on its own side of every edge."""
    apart = [
        (end, edge)
        for end, edge in itertools.product(ends, edges)
        if math.isfinite(end - edge) and not math.isclose(end, edge, rel_tol=1e-12)
    ]
    while any(
        (float(write(end, precision)) - edge) * math.copysign(1, end - edge) <= 0
        for end, edge in apart
    ):
        precision += 1
    return precision


def printable(text: str) -> str:
    """Users' text with its control codes spelt out, so that a terminal or font takes none up."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table's lines, with each column as wide as its longest entry."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]


def list_some(items: list[str], limit: int = 8) -> str:
    """Join items with commas, counting those past `limit` instead of naming them."""
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


_NUMBER = r"(\d+\.?\d*|\.\d+)"
_DURATION = re.compile(rf"(?:{_NUMBER}\s*h)?\s*(?:{_NUMBER}\s*m(?:in)?)?\s*(?:{_NUMBER}\s*s?)?")


def parse_duration(text: str) -> float:
    """Seconds in `90`, `45s`, `30m` or `1h30m`."""
    match = _DURATION.fullmatch(text.strip().lower())
    # `1h30` could mean minutes or seconds, so a bare number must stand alone.
    ambiguous = match and (match[1] or match[2]) and text.strip()[-1].isdigit()
    if not match or not any(match.groups()) or ambiguous:
        raise SettingError(f"{text!r} is not a duration. Write it like 45s, 30m or 1h30m.")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def format_duration(seconds: float) -> str:
    """`4.2 s`, `3 min 20 s` or `1 h 30 min`."""
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes == 0:
        return f"{rest} s"
    if minutes < 60:
        return f"{minutes} min {rest} s" if rest else f"{minutes} min"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if minutes else f"{hours} h"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
