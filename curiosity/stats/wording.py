"""How numbers are written wherever a person reads them."""

import math

# Outside these powers of ten, plain notation is mostly zeros.
_PLAIN_EXPONENTS = range(-5, 12)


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


def rounds_onto_or_over(value: float, edge: float, digits: int) -> bool:
    """Whether `value`, as written, would no longer be on its own side of `edge`."""
    if not math.isfinite(value) or math.isclose(value, edge, rel_tol=1e-12):
        return False
    written = float(format_number(value, digits))
    return written <= edge if value > edge else written >= edge


def list_some(items: list[str], limit: int = 8) -> str:
    """Join items with commas, counting those past `limit` instead of naming them."""
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))
