"""A claim's numbers in JUnit XML. The xunit2 schema allows properties only on the suite."""

import pytest

from curiosity.record.schema import Claim

_FIELDS = ("description", "estimate", "low", "high", "level", "seeds", "verdict")


def properties_of(claim: Claim) -> list[tuple[str, object]]:
    """A second finding's names end in _2, and so on."""
    properties: list[tuple[str, object]] = [("claim_verdict", claim["verdict"])]
    for number, finding in enumerate(claim["findings"], start=1):
        suffix, values = f"_{number}" * (number > 1), dict(finding)
        properties += [(name + suffix, values[name]) for name in _FIELDS]
    return properties


def allows_test_properties(config: pytest.Config) -> bool:
    return not config.getoption("xmlpath", None) or config.getini("junit_family") != "xunit2"


def add_to_suite(config: pytest.Config, claim: Claim) -> None:
    if allows_test_properties(config):
        return
    for writer in config.pluginmanager.get_plugins():
        if hasattr(type(writer), "add_global_property"):
            for name, value in properties_of(claim):
                writer.add_global_property(f"{claim['id']} {name}", value)
