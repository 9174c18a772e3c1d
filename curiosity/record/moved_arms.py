"""Arms are known by their modules and settings, so a change to the learning code is listed here."""

from typing import Any


def described_today(description: dict[str, Any]) -> dict[str, Any]:
    """A recorded arm's function and settings, as today's code would describe the same arm.

    It is given descriptions of any age, so it must leave a present one as it is.
    """
    return description
