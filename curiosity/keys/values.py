"""Describe any Python value as strict JSON that is the same in every process."""

import annotationlib
import contextlib
import copyreg
import dataclasses
import enum
import functools
import hashlib
import inspect
import json
import math
import random
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from curiosity.keys.bytecode import code_digest
from curiosity.keys.modules import is_test_file

_LONGEST_LISTED_ARRAY = 16
_SHALLOW = 8  # up to this depth, an object that is shared widely is still no tangle

# `from random import gauss` is a method of a hidden generator, whose state belongs to the process.
SHARED_GENERATORS: dict[str, Any] = {
    "random": vars(random)["seed"].__self__,
    "numpy.random": vars(np.random)["rand"].__self__,
}


def shared_generator_name(value: object) -> str | None:
    return next((name for name, shared in SHARED_GENERATORS.items() if value is shared), None)


def digest(description: Any) -> str:
    return hashlib.sha256(json.dumps(description).encode()).hexdigest()


def arm_id(description: dict[str, Any]) -> str:
    return digest(json.dumps(description, sort_keys=True))[:16]


def module_of(thing: Any) -> str:
    """Compiled types may have no `__module__`, or one that is not a string."""
    module = getattr(thing, "__module__", None)
    return module if isinstance(module, str) else "builtins"


def qualified_name(thing: Any) -> str:
    """`module.name`, spelt the same however the module was imported or installed."""
    module = module_of(thing)
    if is_test_file(module):  # its package depends on pytest's import mode
        module = module.rpartition(".")[2]
    return f"{module}.{thing.__qualname__}"


def is_mock(value: Any) -> bool:
    mock = sys.modules.get("unittest.mock")
    return mock is not None and issubclass(type(value), mock.NonCallableMock)


def wrapped_by(value: Any) -> Any:
    """The function inside a wrapper such as a numba dispatcher, or None."""
    attributes = getattr(value, "__dict__", None)
    return attributes.get("__wrapped__") if isinstance(attributes, dict) else None


def variables_in(namespace: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of these globals that exist, with each lazy import replaced by what it stands for."""
    found = {}
    for name in filter(namespace.__contains__, names):
        value = namespace[name]
        with contextlib.suppress(ImportError):  # a run that needs it will report this
            found[name] = value.resolve() if type(value) is types.LazyImportType else value
    return found


def closure_of(function: types.FunctionType) -> dict[str, Any]:
    captured = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            captured[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    return captured


class _Tangled(Exception):
    pass


class Describer:
    """Names code without reading it, and spells out data. Paths under `root` become relative."""

    # A value is spelt out as a tree, on which stored ids rest. The tree of a densely linked value
    # grows exponentially, so after this many repeated objects it becomes a list of numbered nodes.
    most_repeats = 20_000

    def __init__(self, root: str | None) -> None:
        self.root = root
        self._enclosing: list[int] = []
        self._met: dict[int, tuple[int, Any]] = {}  # held, so that no id is reused
        self._repeats = 0
        self._nodes: list[Any] | None = None

    def describe(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int):
            return value
        if type(value) is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if type(value) is str or isinstance(value, PurePath):
            return self._without_root(str(value))
        if self._nodes is not None:
            return self._node(value, self._nodes)
        if self._enclosing:
            return self._branch(value)
        try:
            return self._branch(value)
        except _Tangled, RecursionError:
            self._met, self._nodes = {}, []
            top = self._node(value, self._nodes)
            return {"graph": top, "nodes": [self._compound(node) for node in self._nodes]}
        finally:
            self._met, self._repeats, self._nodes = {}, 0, None

    def _node(self, value: Any, nodes: list[Any]) -> Any:
        if isinstance(value, tuple | frozenset | bytes | enum.Enum | np.generic):
            return self._compound(value)  # whether equal ones are one object is an accident
        if id(value) not in self._met:
            self._met[id(value)] = (len(nodes), value)
            nodes.append(value)
        return {"node": self._met[id(value)][0]}

    def _branch(self, value: Any) -> Any:
        if id(value) in self._enclosing:
            return {"cycle": self._enclosing[::-1].index(id(value))}
        is_deep = len(self._enclosing) > _SHALLOW and not isinstance(value, type | enum.Enum)
        if is_deep and id(value) in self._met:
            self._repeats += 1
            if self._repeats > self.most_repeats:
                raise _Tangled
        self._met[id(value)] = (0, value)
        self._enclosing.append(id(value))
        try:
            return self._compound(value)
        finally:
            self._enclosing.pop()

    def _without_root(self, text: str) -> str:
        if self.root and (text == self.root or text.startswith(self.root + "/")):
            return "<project>" + text.removeprefix(self.root)
        return text

    def _compound(self, value: Any) -> Any:
        kind = type(value)
        if kind in (list, tuple):
            return [self.describe(item) for item in value]
        if kind in (set, frozenset):
            return sorted((self.describe(item) for item in value), key=json.dumps)
        if kind in (dict, types.MappingProxyType):
            if all(type(key) is str for key in value):
                return {key: self.describe(item) for key, item in value.items()}
            return [[self.describe(key), self.describe(item)] for key, item in value.items()]
        if kind in (bytes, bytearray):
            return {"sha256": hashlib.sha256(value).hexdigest()}
        if kind is np.ndarray or isinstance(value, np.memmap):
            return self._array(value)
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_) and value.itemsize <= 8:
            return self.describe(value.item())
        if kind is annotationlib.ForwardRef:  # it holds its module's whole namespace
            return value.__forward_arg__
        if isinstance(value, type):
            return self.describe_class(value)
        if isinstance(value, types.ModuleType):
            return self.describe_module(value)
        if kind is types.FunctionType:
            return self.describe_function(value)
        if kind is types.MethodType:
            return {"method": self.describe(value.__func__), "of": self.describe(value.__self__)}
        if kind is functools.partial:
            parts = {"partial": value.func, "arguments": value.args, "keywords": value.keywords}
            return self._fields(parts)
        if isinstance(value, staticmethod | classmethod):
            return self.describe(value.__func__)
        if isinstance(value, property):
            return self.describe([value.fget, value.fset, value.fdel])
        if isinstance(value, cached_property):
            return self.describe(value.func)
        if wrapped_by(value) is not None:
            return self.describe_wrapper(value)
        if isinstance(value, enum.Enum):
            return self._fields({"type": kind, "name": value.name, "value": value.value})
        return shared_generator_name(value) or self.describe_object(value)

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.describe(value) for name, value in fields.items()}

    def _array(self, array: np.ndarray) -> Any:
        shape = {"dtype": str(array.dtype), "shape": list(array.shape)}
        if (
            array.size <= _LONGEST_LISTED_ARRAY
            and array.dtype.kind in "biuf"
            and array.itemsize <= 8
        ):
            return {**shape, "values": self.describe(array.tolist())}
        if array.dtype.hasobject:
            return {**shape, "sha256": digest(self.describe(array.tolist()))}
        return {**shape, "sha256": hashlib.sha256(array.tobytes()).hexdigest()}

    def describe_class(self, cls: type) -> Any:
        return qualified_name(cls)

    def describe_module(self, module: types.ModuleType) -> Any:
        return module.__name__

    def describe_function(self, function: types.FunctionType) -> Any:
        name = qualified_name(function)
        if function.__name__ == "<lambda>":  # it has no other name
            name += f"#{code_digest(function.__code__)[:8]}"
        captured = closure_of(function)
        if "<" in function.__qualname__:  # made more than once, perhaps with other defaults
            defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
            captured |= {"<defaults>": defaults} if defaults else {}
        return {"function": name, "closure": self._fields(captured)} if captured else name

    def describe_wrapper(self, wrapper: Any) -> Any:
        return self.describe(wrapped_by(wrapper))

    def describe_object(self, value: Any) -> Any:
        kind = type(value)
        if dataclasses.is_dataclass(kind):
            fields = {f.name: getattr(value, f.name, None) for f in dataclasses.fields(kind)}
            fields |= dict(sorted(getattr(value, "__dict__", {}).items()))
            for name in [n for n in fields if isinstance(getattr(kind, n, None), cached_property)]:
                del fields[name]
            return {"<type>": self.describe(kind), **self._fields(fields)}
        if module_of(kind).startswith("torch") and hasattr(value, "detach"):
            # A pickled tensor holds a memory address.
            tensor = value.detach().cpu()
            parts = [str(tensor.dtype), value.requires_grad, np.array(tensor.tolist())]
            return {"<type>": self.describe(kind), "state": self.describe(parts)}
        return {"<type>": self.describe(kind), "state": self.describe(_pickled_state(value))}


def _pickled_state(value: Any) -> Any:
    """What pickle would save of an object: all that a worker can know about it."""
    reducer: Any = copyreg.dispatch_table.get(type(value))
    try:
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # a lock or an open file, say; each type raises its own error
        return None
    if isinstance(recipe, str):
        return [module_of(value), recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def definition_of(function: Any) -> Any:
    """The function or class whose source defines a callable."""
    while isinstance(function, functools.partial) or inspect.ismethod(function):
        function = function.__func__ if inspect.ismethod(function) else function.func
    return function if hasattr(function, "__qualname__") else type(function)
