"""Hooks that a project's conftest.py may implement."""

import pytest


@pytest.hookspec(firstresult=True)
def pytest_claims_describe(config: pytest.Config) -> tuple[str, str] | None:
    """Return the report's title, and an introduction in markdown."""


@pytest.hookspec(firstresult=True)
def pytest_claims_first_seed(config: pytest.Config) -> int | None:
    """Return the claims' registered first seed. A flag, a replay or a night overrules it."""
