"""Checks for the learning code's settings, which refuse a bad value before any training."""

import dataclasses
import math
import numbers
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from curiosity.errors import SettingError, suggest


def _refuse(name: str, valid: str, value: Any) -> SettingError:
    return SettingError(f"{name} must be {valid}, not {value!r}")


def _span(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise _refuse(name, "one of " + ", ".join(map(repr, choices)), value)


def check_whole(name: str, value: Any, low: int = 1, high: float = math.inf) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Integral)
        or not low <= int(value) <= high
    ):
        raise _refuse(name, f"a whole number {_span(low, high)}", value)


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> None:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        raise _refuse(name, f"a finite number {_span(low, high)}", value)


def check_sizes(name: str, value: Any, at_least: int = 0) -> None:
    if not isinstance(value, tuple) or len(value) < at_least:
        raise _refuse(name, "a tuple of layer sizes, such as (128,) or (256, 128)", value)
    for size in value:
        check_whole(f"each size in {name}", size)


def check_kind(name: str, value: Any, kind: Any, valid: str) -> None:
    if not isinstance(value, kind):
        raise _refuse(name, valid, value)


def is_module(value: Any) -> bool:
    """Whether this is an instance of torch's `nn.Module`, without importing torch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def refuse_built_module(name: str, value: Any, example: str) -> None:
    if is_module(value):
        raise SettingError(
            f"{name} is a built torch module, so every seed would start from the same weights. "
            f"Pass its class, or a function such as `{example}`."
        )


def check_switches(settings: Any) -> None:
    """Refuse anything but True or False in a dataclass's `bool` fields: "no" would count as on."""
    for field in dataclasses.fields(settings):
        if field.type is bool:
            check_kind(field.name, getattr(settings, field.name), bool, "True or False")


def _paths(settings: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, value in settings.items():
        yield (name,)
        if dataclasses.is_dataclass(value):
            yield from ((name, *path) for path in _paths(vars(value)))


def _changed(settings: Mapping[str, Any], changes: Mapping[tuple[str, ...], Any]) -> dict[str, Any]:
    result = {name: changes.get((name,), value) for name, value in settings.items()}
    for name, value in result.items():
        inner = {path[1:]: new for path, new in changes.items() if path[0] == name and path[1:]}
        if inner:
            result[name] = dataclasses.replace(value, **_changed(vars(value), inner))
    return result


def override(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Change nested settings by their own names: `eta`, or `bonus.learning_rate` in full.

    A bare name that occurs twice means the first of the outermost ones.
    """
    paths: dict[str, tuple[str, ...]] = {}
    for path in sorted(_paths(settings), key=len):
        paths.setdefault(path[-1], path)
        paths[".".join(path)] = path
    for name in changes.keys() - paths.keys():
        valid = sorted(short for short in paths if "." not in short)
        raise SettingError(
            f"there is no setting {name!r}.{suggest(name, paths)} "
            f"The settings are: {', '.join(valid)}"
        )
    return _changed(settings, {paths[name]: value for name, value in changes.items()})
