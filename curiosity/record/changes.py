"""Say how two arms' settings differ."""

import json
from collections.abc import Iterator, Mapping
from typing import Any


def changed_settings(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """Phrases such as "bonus.eta 0.1 → 0.2", one for each innermost setting that differs."""
    old, new = dict(_flatten(before)), dict(_flatten(after))
    return [
        f"{name} {old.get(name, 'unset')} → {new.get(name, 'unset')}"
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value, ensure_ascii=False)
