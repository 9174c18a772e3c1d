"""Carry Gymnasium registrations to workers, which do not run a test file's or notebook's code."""

import re
from typing import Any

_ENVIRONMENT_ID = re.compile(r"[\w./-]{1,100}-v\d+")


def registration_of(value: object) -> Any:
    """The `EnvSpec` that a string such as `CartPole-v1` names in this process, or None."""
    if not (isinstance(value, str) and _ENVIRONMENT_ID.fullmatch(value)):
        return None
    import gymnasium  # only arms that name an environment pay for the import

    return gymnasium.registry.get(value)


def register(registrations: dict[str, Any]) -> None:
    if registrations:
        import gymnasium

        gymnasium.registry.update(registrations)
