"""Follow live objects from an arm to the code and global values that its runs can use."""

import argparse
import contextlib
import dataclasses
import enum
import importlib
import inspect
import numbers
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Iterable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from curiosity.keys.bytecode import code_digest, uses
from curiosity.keys.environments import registration_of
from curiosity.keys.modules import (
    absolute_name,
    entry_point_module,
    locate,
    project_root,
    travels_by_value,
)
from curiosity.keys.values import (
    Describer,
    closure_of,
    digest,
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
        self.imports_by_name = False
        self._seen: dict[int, Any] = {}
        self._pending: deque[Any] = deque()

    def describe(self, value: Any, module: str | None) -> Any:
        """An exact description of a value that is sent to the workers."""
        description = _Exact(self, project_root(module), sent=True).describe(value)
        while self._pending:
            code = self._pending.popleft()
            if isinstance(code, type):
                self._follow_class(code)
            elif isinstance(code, FunctionType):
                self._follow_function(code)
            else:  # an environment's registration
                self.sent_code.append(_Exact(self, project_root(module), sent=True).describe(code))
        return description

    def digest_global(self, variable: Global, value: Any) -> str:
        return digest(_Exact(self, project_root(variable.module), sent=False).describe(value))

    def add_module(self, module: str) -> None:
        (self.sent_modules if travels_by_value(module) else self.modules).add(module)

    def add_text(self, text: str) -> None:
        """Note the module or registered environment that a string names, if any."""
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

    def _follow_function(self, function: FunctionType) -> None:
        module, used = home_of(function), uses(function.__code__)
        namespace = function.__globals__
        read = variables_in(namespace, used.globals_read)
        if travels_by_value(module):
            describer = _Exact(self, project_root(module), sent=True)
            self.sent_code.append([code_digest(function.__code__), describer.describe(read)])
            self.imports_by_name |= not used.names.isdisjoint({"import_module", "__import__"})
        else:
            self._add_globals(module, read)
            self.assigned.update(Global(module, name) for name in used.globals_assigned)
        for text in sorted(used.strings):
            self.add_text(text)
        held = [*read.values(), *closure_of(function).values()]
        for dots, name in used.imports:
            held.append(self._import(absolute_name(dots, name, namespace.get("__package__"))))
        self._follow_attributes(held, used.names | used.strings)

    def _import(self, module: str | None) -> ModuleType | None:
        """Load a project module that a function imports when called, to see its globals."""
        if module is None:
            return None
        self.modules.add(module)
        if locate(module).kind == "project":
            with contextlib.suppress(Exception):  # a run that needs it will report this
                return importlib.import_module(module)
        return None

    def _follow_attributes(self, values: Iterable[Any], names: frozenset[str]) -> None:
        """Follow `module.name` for each project module among the values."""
        pending, done = deque(values), set()
        while pending:
            module = pending.popleft()
            if not isinstance(module, ModuleType) or id(module) in done:
                continue
            done.add(id(module))
            if not travels_by_value(module.__name__) and locate(module.__name__).kind == "project":
                found = variables_in(vars(module), sorted(names))
                self._add_globals(module.__name__, found)
                pending.extend(found.values())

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


def _is_users(module: str) -> bool:
    return travels_by_value(module) or locate(module).kind == "project"


def _is_library_code(thing: Any) -> bool:
    return is_importable(thing) and locate(module_of(thing)).kind != "project"


class _Exact(Describer):
    """Tells apart all values that could behave differently, and reports the code that it meets.

    A value that is not `sent` is rebuilt by the worker's own import. There, a library's objects
    (loggers, consoles, devices) count by type alone, as their state differs between processes.
    """

    def __init__(self, reach: Reach, root: str | None, *, sent: bool) -> None:
        super().__init__(root)
        self._reach = reach
        self._sent = sent

    def describe(self, value: Any) -> Any:
        if isinstance(value, str):
            self._reach.add_text(value)
        return [type(value).__name__, super().describe(value)]

    def describe_class(self, cls: type) -> Any:
        self._reach.add_code(cls, module_of(cls))
        return qualified_name(cls)

    def describe_module(self, module: ModuleType) -> Any:
        self._reach.add_module(module.__name__)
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
        code = None if by_file else code_digest(function.__code__)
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
