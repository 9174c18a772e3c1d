"""The markers, and what a test's markers and docstring say about its claim."""

import inspect
from typing import Any

import pytest

from curiosity.errors import SettingError
from curiosity.record.schema import Claim, Expected, Group

_MARKERS = (
    "claims: a statistical claim; the test fails unless it asserts a finding",
    "finding(verdict, reason): a claim known to be 'refuted', or left 'inconclusive'",
    "claim_group(name, cells, statement=''): one of several claims that get one overall verdict",
    "headline: a main claim, which opens the report",
    "beside_headline: a claim that the report shows with the headline claims",
    "followup: a further question, which the report counts and shows apart from the claims",
)


def register(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)


def is_marked(item: pytest.Item) -> bool:
    return any(item.get_closest_marker(name) for name in ("claims", "finding", "claim_group"))


def expected_of(item: pytest.Item) -> Expected | None:
    def finding(verdict: Any, reason: Any) -> Expected:
        if verdict not in ("refuted", "inconclusive") or not (reason and isinstance(reason, str)):
            raise TypeError
        return Expected(verdict=verdict, reason=reason)

    return _read(item, finding, 'finding("refuted" or "inconclusive", reason="why")')


def group_of(item: pytest.Item) -> Group | None:
    def claim_group(name: Any, cells: Any, statement: str = "") -> Group:
        if not isinstance(cells, int) or cells < 1:
            raise TypeError
        return Group(name=str(name), cells=cells, statement=str(statement))

    return _read(item, claim_group, 'claim_group("name", cells=the number of tests in the group)')


def blank_claim(item: pytest.Item, job: str) -> Claim:
    """The claim as the test states it, before anything is known of the outcome."""
    function = getattr(item, "originalname", item.name)
    name = function.removeprefix("test_")
    files = [node for node in item.listchain() if isinstance(node, pytest.File)]
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    statement, _, details = _docstring(getattr(item, "function", None)).partition("\n\n")
    callspec = getattr(item, "callspec", None)
    indices = list(callspec.indices.values()) if callspec else []
    return Claim(
        id=item.nodeid,
        path=[files[-1].nodeid if files else item.nodeid, *classes, function],
        name=name,
        cell=callspec.id if callspec else None,
        order=[item.location[1] or 0, *indices],
        statement=" ".join(statement.split()) or name.replace("_", " "),
        details=details,
        section=_docstring(getattr(item, "module", None)),
        markers=sorted({marker.name for marker in item.iter_markers()} - {"parametrize"}),
        group=None,
        expected=None,
        verdict="error",
        message=None,
        job=job,
        findings=[],
        exhibits=[],
        preconditions=[],
        reads=[],
        arms=[],
        refutes_group=False,
    )


def _read(item: pytest.Item, parse: Any, usage: str) -> Any:
    marker = item.get_closest_marker(parse.__name__)
    try:
        return marker and parse(*marker.args, **marker.kwargs)
    except TypeError:
        raise SettingError(f"Write the marker as @pytest.mark.{usage}.") from None


def _docstring(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "") if thing is not None else ""
