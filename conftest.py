"""Selecting the shipped claims. Their markers are registered here to travel with the wheel."""

import re
from pathlib import Path

import pytest

UNIT_TESTS = Path(__file__).parent / "tests"

MARKERS = {
    "quick": "the three maze claims that `make claims` runs",
    "maze": "a claim of the maze study",
    "snake": "a claim of the Snake study",
}


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Importing the unit tests takes seconds and the test extras, so skip it for `-m claims`."""
    if collection_path.is_relative_to(UNIT_TESTS) and _selects_only_claims(config.option.markexpr):
        return True
    return None


def _selects_only_claims(expression: str) -> bool:
    """Whether each alternative of a `-m` expression begins by requiring one of our markers."""
    ours = "|".join(["claims", "headline", "beside_headline", "followup", "finding", *MARKERS])
    alternatives = re.split(r"\bor\b", expression)
    return all(re.match(rf"[\s(]*({ours})\b", alternative) for alternative in alternatives)
