"""Carry Gymnasium registrations to workers, which do not run a test file's or notebook's code."""

import re
from typing import Any

lazy import gymnasium

_ENVIRONMENT_ID = re.compile(r"[\w./-]{1,100}-v\d+")


def registration_of(value: object) -> Any:
    """The `EnvSpec` that a string such as `CartPole-v1` names in this process, or None."""
    if not (isinstance(value, str) and _ENVIRONMENT_ID.fullmatch(value)):
        return None
    return gymnasium.registry.get(value)


def register(registrations: dict[str, Any]) -> None:
    if registrations:
        gymnasium.registry.update(registrations)
