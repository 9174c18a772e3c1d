"""Say how two arms' settings differ."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from curiosity.record.schema import ArmRecord


def changed_arm(was: ArmRecord, now: ArmRecord) -> list[str]:
    renamed = [f"function: {was['function']} → {now['function']}"]
    changes = changed_settings(was["settings"], now["settings"]) + changed_setup(was, now)
    changes = renamed * (was["function"] != now["function"]) + changes
    return changes or ["its bound values changed"] * (was["id"] != now["id"])


def setup_of(arm: ArmRecord) -> dict[str, str]:
    return arm["origin"]["setup"] if "origin" in arm else {}


def changed_setup(was: ArmRecord, now: ArmRecord) -> list[str]:
    """Of the test's patches and the arm's declared inputs, where the record has them."""
    old, new = setup_of(was), setup_of(now) if "origin" in was else {}
    return [
        f"{name} {'is new' if name not in old else 'changed' if name in new else 'is gone'}"
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]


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
