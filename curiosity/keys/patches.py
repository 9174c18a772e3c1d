"""What tests have patched in this process, which a run's own imports would not repeat."""

import functools
import gc
import os
import sys
import weakref
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from curiosity.keys.assignments import Hop, Missing, Target, assigned_targets, value_at
from curiosity.keys.modules import locate, travels_by_value
from curiosity.keys.reach import Reach, is_importable
from curiosity.keys.values import module_of
from curiosity.keys.variables import can_count

_PATCHERS = [
    ("pytest", "MonkeyPatch"),
    ("unittest.mock", "_patch"),
    ("unittest.mock", "_patch_dict"),
]
_TEST_TOOLS = {"_pytest", "pluggy", "pytest", "xdist"}
# A run has its own streams and importers, and is given the search path anyway.
_OF_THIS_PROCESS = {"dont_write_bytecode", "meta_path", "path", "stderr", "stdout"}
_DEEPEST = 4


class Address(NamedTuple):
    module: str
    hops: tuple[Hop, ...]

    def __str__(self) -> str:
        return self.module + "".join(f"[{k!r}]" if item else f".{k}" for item, k in self.hops)


@dataclass
class Patches:
    values: dict[Address, Any] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)


def active_patches(reach: Reach | None = None) -> Patches:
    """`reach` is the arm's code, whose own assignments are no patches."""
    patches = Patches()
    for owner, hop in [*_patchers_targets(), *assigned_targets(reach or Reach())]:
        if owner is os.environ:
            if can_count(hop[1], asked_by_user=True):
                patches.variables.add(hop[1])
        elif owner is sys and hop[1] in _OF_THIS_PROCESS:
            continue
        elif (home := _address_of(owner)) and _can_take_part(home.module):
            patches.values[Address(home.module, (*home.hops, hop))] = value_at(owner, hop)
    return patches


def _can_take_part(module: str) -> bool:
    top = module.partition(".")[0]
    is_harness = top == "curiosity" and locate(module).kind == "ignored"
    return not (is_harness or top in _TEST_TOOLS or travels_by_value(module))


@functools.cache
def _instances(cls: Any) -> weakref.WeakSet:
    """Neither pytest nor unittest.mock lists its patchers: find them once, then note new ones."""
    found = weakref.WeakSet(each for each in gc.get_referrers(cls) if type(each) is cls)
    initialise = cls.__init__

    @functools.wraps(initialise)
    def noting(self: Any, *arguments: Any, **keywords: Any) -> None:
        initialise(self, *arguments, **keywords)
        found.add(self)

    cls.__init__ = noting
    return found


def _patchers_targets() -> Iterator[Target]:
    classes = [getattr(sys.modules[module], n) for module, n in _PATCHERS if module in sys.modules]
    for state in [vars(patcher) for cls in classes for patcher in _instances(cls)]:
        yield from ((owner, (False, name)) for owner, name, _ in state.get("_setattr", ()))
        yield from ((owner, (True, key)) for owner, key, _ in state.get("_setitem", ()))
        if "temp_original" in state:
            yield state["target"], (False, state["attribute"])
        if (before := state.get("_original")) is not None:
            now = state["in_dict"]
            for key in [*state["values"], *(before if state["clear"] else ())]:
                old, new = before.get(key, Missing), now.get(key, Missing)
                if old != new if now is os.environ else old is not new:
                    yield now, (True, key)


_searched: dict[int, tuple[Any, Address | None]] = {}


def _address_of(owner: Any) -> Address | None:
    """Where another process finds this object. None for a test's own, which is sent whole."""
    if isinstance(owner, ModuleType):
        return Address(owner.__name__, ())
    if isinstance(owner, type | FunctionType) and is_importable(owner):
        return Address(module_of(owner), tuple((False, n) for n in owner.__qualname__.split(".")))
    if _is_pytests(owner):
        return None
    if id(owner) not in _searched:
        _searched[id(owner)] = (owner, _search(owner))
    return _searched[id(owner)][1]


def _is_pytests(value: Any) -> bool:
    return module_of(type(value)).partition(".")[0] in _TEST_TOOLS


def _search(wanted: Any) -> Address | None:
    """Modules are listed as their imports end, so an object's maker comes before its users."""
    modules = [(name, m) for name, m in list(sys.modules.items()) if type(m) is ModuleType]
    depths = {id(module): 0 for _, module in modules}
    for name, module in modules:
        pending: deque[tuple[Any, tuple[Hop, ...]]] = deque([(module, ())] * _is_searched(name))
        while pending:
            holder, hops = pending.popleft()
            for hop, value in _contents(holder):
                if value is wanted:
                    return Address(name, (*hops, hop))
                if gc.is_tracked(value) and len(hops) + 1 < depths.get(id(value), _DEEPEST):
                    depths[id(value)] = len(hops) + 1
                    if not _is_pytests(value):
                        pending.append((value, (*hops, hop)))
    return None


def _is_searched(module: str) -> bool:
    return module != "sys" and _can_take_part(module)


def _contents(holder: Any) -> list[tuple[Hop, Any]]:
    if issubclass(type(holder), dict):
        return [((True, k), v) for k, v in list(dict.items(holder)) if type(k) in (str, int)]
    if type(holder) in (list, tuple):
        return [((True, index), value) for index, value in enumerate(holder)]
    try:
        attributes = object.__getattribute__(holder, "__dict__")
    except AttributeError, TypeError:
        return []
    return [((False, k), v) for k, v in list(attributes.items()) if not str(k).startswith("__")]
