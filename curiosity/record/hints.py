"""The display hints that `study.show` accepts."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from curiosity.errors import SettingError, suggest


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _is_numbers(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(_is_number, value))


def _is_point(value: Any) -> bool:
    return _is_numbers(value) and len(value) == 2


def _named(is_valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(is_valid, value.values()))


_HINTS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "xlabel": (_is_text, "text"),
    "ylabel": (_is_text, "text"),
    "unit": (_is_text, 'text, such as "%"'),
    "log": (lambda value: isinstance(value, bool), "True or False"),
    "lines": (_named(_is_number), "{name: height}"),
    "published": (_named(_is_numbers), "{arm's label: [a value for each published run]}"),
    "centre": (_is_number, "a number"),
    "landmarks": (_named(_is_point), "{name: [column, row]}"),
}


def check_hints(hints: Mapping[str, Any]) -> None:
    """Refuse a hint that the report could not use, before anything is trained for it."""
    for name, value in hints.items():
        if name not in _HINTS:
            raise SettingError(
                f"unknown display hint {name!r}; choose from {', '.join(_HINTS)}."
                + suggest(name, _HINTS)
            )
        is_valid, form = _HINTS[name]
        if not is_valid(value):
            raise SettingError(f"the display hint {name!r} must be {form}; got {value!r}")
