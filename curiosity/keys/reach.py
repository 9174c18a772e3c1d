"""Follow live objects from an arm to the code and global values that its runs can use."""

import argparse
import contextlib
import dataclasses
import enum
import functools
import importlib
import inspect
import numbers
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Iterable
from pathlib import PurePath
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from curiosity.keys.bytecode import behaviour_digest, uses
from curiosity.keys.environments import registration_of
from curiosity.keys.modules import (
    absolute_name,
    entry_point_module,
    locate,
    module_source,
    project_root,
    travels_by_value,
)
from curiosity.keys.values import (
    Describer,
    closure_of,
    digest,
    is_mock,
    module_of,
    qualified_name,
    variables_in,
    wrapped_by,
)

# Filled in lazily, or dependent on where in its file a class stands.
_CLASS_BOOKKEEPING = {
    *("__annotations__", "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__"),
    *("__weakref__", "_abc_impl", "_value2member_map_"),
    *("__annotate_func__", "__annotations_cache__"),
}
_INTROSPECTION = {"__dict__", "dir", "getattr", "getmembers", "hasattr", "vars"}
_PLAIN_DATA = (
    *(numbers.Number, str, range, slice, list, tuple, dict, set, np.dtype, np.random.Generator),
    *(deque, ChainMap, UserDict, UserList, SimpleNamespace, argparse.Namespace),
)


class Global(NamedTuple):
    """A variable of an imported module, or of one of its classes."""

    module: str
    name: str  # dotted, for a class attribute


class Reach:
    """Everything reached from the values given to `describe`."""

    def __init__(self) -> None:
        self.modules: set[str] = set()  # imported by workers, so their files count
        self.sent_modules: set[str] = set()  # workers are sent the functions of these
        self.sent_code: list[Any] = []
        self.globals: dict[Global, tuple[str, Any]] = {}  # digest and value
        self.assigned: set[Global] = set()  # by the run itself
        self.environments: dict[str, Any] = {}  # Gymnasium's registrations, by id
        self.names: set[str] = set()  # of variables and attributes, in all the code
        self.strings: set[str] = set()  # in the code and in the values
        self.imported_late: set[str] = set()  # by a statement inside a function
        self.sent_by_name: list[Any] = []  # the top-level functions and classes that are sent
        self._held: dict[str, ModuleType] = {}  # project modules that the code has in hand
        self._passed: set[str] = set()  # those that it uses whole
        self._seen: dict[int, Any] = {}
        self._pending: deque[Any] = deque()

    def describe(self, value: Any, module: str | None) -> Any:
        """An exact description of a value that is sent to the workers."""
        description = _Exact(self, project_root(module), sent=True).describe(value)
        known = None
        while known != (known := (len(self.globals), len(self.names), len(self._held))):
            self._follow_pending(module)
            self._follow_attributes()
        self._follow_pending(module)
        return description

    def _follow_pending(self, module: str | None) -> None:
        while self._pending:
            code = self._pending.popleft()
            if isinstance(code, type):
                self._follow_class(code)
            elif isinstance(code, FunctionType):
                self._follow_function(code)
            else:  # an environment's registration
                self.sent_code.append(_Exact(self, project_root(module), sent=True).describe(code))

    def has_met(self, code: Any) -> bool:
        return id(code) in self._seen

    def digest_global(self, variable: Global, value: Any) -> str:
        return digest(_Exact(self, project_root(variable.module), sent=False).describe(value))

    def add_module(self, module: str) -> None:
        (self.sent_modules if travels_by_value(module) else self.modules).add(module)

    def add_text(self, text: str) -> None:
        """Note the module or registered environment that a string names, if any."""
        self.strings.add(text)
        if module := entry_point_module(text):
            self.modules.add(module)
        elif text not in self.environments and (registration := registration_of(text)):
            self.environments[text] = registration
            self._pending.append(registration)

    def add_code(self, code: Any, module: str) -> None:
        """Note a function or class, and follow it later if it is the user's."""
        self.add_module(module)
        if _is_users(module) and id(code) not in self._seen:
            self._seen[id(code)] = code  # held, so that its id is not reused
            self._pending.append(code)
            home = sys.modules.get(module)
            if travels_by_value(module) and getattr(home, code.__qualname__, None) is code:
                self.sent_by_name.append(code)

    def hold(self, module: Any, *, passed: bool) -> None:
        """Note a module whose attributes any of the code may go on to read."""
        if not isinstance(module, ModuleType):
            return
        name = module.__name__
        self.add_module(name)
        if not travels_by_value(name) and locate(name).kind == "project":
            self._held[name] = module
            if passed:
                self._passed.add(name)

    def _follow_function(self, function: FunctionType) -> None:
        module, used = home_of(function), uses(function.__code__)
        namespace = function.__globals__
        read = variables_in(namespace, _worth_following(module, used.globals_read))
        if travels_by_value(module):
            describer = _Exact(self, project_root(module), sent=True)
            named = {k: v.__name__ if _is_imported(v) else v for k, v in read.items()}
            self.sent_code.append([behaviour_digest(function.__code__), describer.describe(named)])
        else:
            self._add_globals(module, read)
            self.assigned.update(Global(module, name) for name in used.globals_assigned)
        for text in sorted(used.strings):
            self.add_text(text)
        self.names |= used.names
        for name, value in read.items():
            if _is_imported(value):
                self.hold(value, passed=name in used.globals_passed)
        for dots, name in used.imports:
            imported = self._import(absolute_name(dots, name, namespace.get("__package__")))
            self.hold(imported, passed=True)

    def _import(self, module: str | None) -> ModuleType | None:
        """Load a project module that a function imports when called, to see its globals."""
        if module is None:
            return None
        self.imported_late.add(module)
        if locate(module).kind == "project":
            with contextlib.suppress(Exception):  # a run that needs it will report this
                return importlib.import_module(module)
        return None

    def _follow_attributes(self) -> None:
        """A module can be handed on, so each attribute counts that any of the code names."""
        computes_names = not self.names.isdisjoint(_INTROSPECTION)
        for name, module in sorted(self._held.items()):
            whole = computes_names and name in self._passed
            wanted = [k for k in vars(module) if whole or k in self.names or k in self.strings]
            found = variables_in(vars(module), _worth_following(name, sorted(wanted)))
            self._add_globals(name, found)
            for value in filter(_is_imported, found.values()):
                self.hold(value, passed=False)

    def _follow_class(self, cls: type) -> None:
        attributes = {k: v for k, v in vars(cls).items() if k not in _CLASS_BOOKKEEPING}
        describer = _Exact(self, project_root(module_of(cls)), sent=True)
        ancestry = describer.describe([type(cls), *cls.__bases__])
        if not is_importable(cls):
            self.sent_code.append([ancestry, describer.describe(dict(sorted(attributes.items())))])
        elif not issubclass(cls, enum.Enum):
            own = {
                f"{cls.__qualname__}.{name}": value
                for name, value in attributes.items()
                if not name.startswith("__") or isinstance(value, FunctionType)
            }
            self._add_globals(module_of(cls), own)

    def _add_globals(self, module: str, values: dict[str, Any]) -> None:
        self.modules.add(module)
        for name, value in values.items():
            variable = Global(module, name)
            is_data = not isinstance(value, ModuleType) and not name.startswith("__")
            if is_data and variable not in self.globals:
                self.globals[variable] = (self.digest_global(variable, value), value)


def home_of(function: FunctionType) -> str:
    """The module whose globals a function uses. `functools.wraps` overwrites `__module__`."""
    return function.__globals__.get("__name__", "__main__")


def is_importable(thing: Any) -> bool:
    """Whether a worker can find this function or class by its name."""
    found = sys.modules.get(module_of(thing))
    for part in getattr(thing, "__qualname__", "<unnamed>").split("."):
        found = getattr(found, part, None)
    return found is thing and not travels_by_value(module_of(thing))


def _worth_following(module: str, names: Iterable[str]) -> list[str]:
    """Our lazy imports lead to torch, which takes seconds. A run that goes there records it."""
    skipped = _lazy_names(module) if module.startswith("curiosity.") else ()
    return [name for name in names if name not in skipped]


@functools.cache
def _lazy_names(module: str) -> frozenset[str]:
    source = module_source(module)
    return source.lazy_names if source else frozenset()


def _is_imported(value: Any) -> bool:
    return isinstance(value, ModuleType) and not travels_by_value(value.__name__)


def _is_users(module: str) -> bool:
    return travels_by_value(module) or locate(module).kind == "project"


def _is_library_code(thing: Any) -> bool:
    return is_importable(thing) and locate(module_of(thing)).kind != "project"


class _Exact(Describer):
    """Tells apart all values that could behave differently, and reports the code that it meets.

    A value that is not `sent` is rebuilt by the worker's own import. There, a library's objects
    (loggers, consoles, devices) count by type alone, as their state differs between processes.
    """

    most_repeats = 2_000

    def __init__(self, reach: Reach, root: str | None, *, sent: bool) -> None:
        super().__init__(root)
        self._reach = reach
        self._sent = sent

    def describe(self, value: Any) -> Any:
        if isinstance(value, str):
            self._reach.add_text(value)
        elif isinstance(value, PurePath):
            self._reach.strings.add(str(value))
        elif is_mock(value):  # it makes up any attribute that it is asked for
            return "<mock>"
        return [type(value).__name__, super().describe(value)]

    def describe_class(self, cls: type) -> Any:
        self._reach.add_code(cls, module_of(cls))
        return qualified_name(cls)

    def describe_module(self, module: ModuleType) -> Any:
        self._reach.hold(module, passed=True)
        if not travels_by_value(module.__name__):
            return module.__name__
        return self.describe(variables_in(vars(module), [k for k in vars(module) if k[:2] != "__"]))

    def describe_function(self, function: FunctionType) -> Any:
        if _is_library_code(function):
            self._reach.modules.add(module_of(function))
            return qualified_name(function)
        home = home_of(function)
        self._reach.add_code(function, home)
        self._reach.add_module(module_of(function))
        state = [closure_of(function), function.__defaults__, function.__kwdefaults__]
        state.append(vars(function))
        # Imported code counts by its file; its bytecode varies with pytest's assert rewriting.
        by_file = not travels_by_value(home) and function.__name__ != "<lambda>"
        code = None if by_file else behaviour_digest(function.__code__)
        return [qualified_name(function), code, self.describe(state)]

    def describe_wrapper(self, wrapper: Any) -> Any:
        if _is_library_code(wrapper):
            self._reach.modules.add(module_of(wrapper))
            return qualified_name(wrapper)
        inner, decorators = wrapped_by(wrapper), None
        if isinstance(inner, FunctionType) and travels_by_value(home_of(inner)):
            with contextlib.suppress(OSError):  # typed at a prompt
                decorators = inspect.getsource(inner).partition("def ")[0]
        if _is_users(module_of(type(wrapper))):
            options = vars(wrapper)
        else:
            options = vars(wrapper).get("targetoptions")  # numba's
        return self.describe([type(wrapper), inner, decorators, options])

    def describe_object(self, value: Any) -> Any:
        kind = type(value)
        if inspect.isbuiltin(value):
            self._reach.modules.add(module_of(value))
        is_data = isinstance(value, _PLAIN_DATA) or dataclasses.is_dataclass(kind)
        is_data |= hasattr(kind, "__array__")  # tensors and data frames
        if self._sent or is_data or inspect.isbuiltin(value) or _is_users(module_of(kind)):
            return super().describe_object(value)
        return self.describe(kind)
