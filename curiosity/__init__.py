"""Turn claims about reinforcement learning into statistical tests."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from curiosity.errors import CuriosityError
    from curiosity.runs.arm import Arm
    from curiosity.runs.files import read_results
    from curiosity.study.finding import Finding, Published
    from curiosity.study.study import Study

__all__ = ["Arm", "CuriosityError", "Finding", "Published", "Study", "read_results"]

# Every pytest run imports this package, so nothing is loaded until it is asked for.
_HOMES = {
    "Arm": "runs.arm",
    "CuriosityError": "errors",
    "Finding": "study.finding",
    "Published": "study.finding",
    "Study": "study.study",
    "read_results": "runs.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'curiosity' has no attribute {name!r}")
    return getattr(importlib.import_module(f"curiosity.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
