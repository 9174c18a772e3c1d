"""Lengths of time, as users type them and read them."""

import re

from curiosity.errors import SettingError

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
