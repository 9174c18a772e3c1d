"""Markers of the shipped claims, registered here so that they travel with the installed copy."""

import pytest

MARKERS = {
    "quick": "the three maze claims that `make claims` runs",
    "maze": "a claim of the maze study",
    "snake": "a claim of the Snake study",
    "followup": "a question that the studies left open; not selected by `-m claims`",
}


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
