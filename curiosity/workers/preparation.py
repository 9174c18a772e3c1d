"""Bring a run's new process to the state that its key describes."""

import contextlib
import functools
import importlib
import pickle
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np
import numpy.random

from curiosity.errors import WorkerRefused
from curiosity.keys.assignments import Hop, Missing, value_at
from curiosity.keys.patches import Address
from curiosity.keys.reach import Reach
from curiosity.keys.values import module_of, variables_in
from curiosity.workers.journal import Journal
from curiosity.workers.task import Task


class AfterImport:
    """Acts on a module at once if it is loaded, and otherwise as soon as it is."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[Callable[[ModuleType], object]]] = defaultdict(list)
        sys.meta_path.insert(0, self)

    def add(self, name: str, action: Callable[[ModuleType], object]) -> None:
        if name in sys.modules:
            action(sys.modules[name])
        else:
            self._waiting[name].append(action)

    def find_spec(self, name: str, folders: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        specs = (finder.find_spec(name, folders) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, specs), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                for action in self._waiting.pop(module.__name__, ()):
                    action(module)

            spec.loader.exec_module = execute_and_act
        return spec


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002 (the global one is the point)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed % 2**64)


def name_sent_code(sent: Iterable[Any]) -> None:
    """Let pickle find a test file's functions by name, as a process pool needs it to."""
    for code in sent:
        name = module_of(code)
        setattr(sys.modules.setdefault(name, ModuleType(name)), code.__qualname__, code)


def restore_globals(task: Task, journal: Journal) -> None:
    """Give module globals the values in the key, where a fresh import gives them others."""
    for module in dict.fromkeys(variable.module for variable in task.globals):
        importlib.import_module(module)
    reach = Reach()
    for variable, (expected, pickled) in task.globals.items():
        *classes, name = variable.name.split(".")
        owner = functools.reduce(getattr, classes, sys.modules[variable.module])
        value = variables_in(vars(owner), [name]).get(name, Missing)
        with journal.paused():
            if reach.digest_global(variable, value) == expected:
                continue
        if pickled is None:
            raise WorkerRefused(_cannot_send(f"{variable.module}.{variable.name}"))
        setattr(owner, name, pickle.loads(pickled))


def apply_patches(task: Task, after_import: AfterImport, undo: contextlib.ExitStack) -> None:
    """A patch of a module that the run never imports cannot matter to it."""

    def apply(address: Address, pickled: bytes | None, module: ModuleType) -> None:
        if pickled is None:
            raise WorkerRefused(_cannot_send(str(address)))
        *hops, last = address.hops
        try:
            owner = functools.reduce(value_at, hops, module)
            if owner is Missing:
                raise LookupError("a fresh import does not have it")
            before = value_at(owner, last)
            _put(owner, last, pickle.loads(pickled))
        except (AttributeError, LookupError, TypeError) as error:
            raise WorkerRefused(f"The patch of {address} cannot be repeated: {error}.") from error
        undo.callback(_put, owner, last, before)

    for address, pickled in task.patches.items():
        after_import.add(address.module, functools.partial(apply, address, pickled))


def _put(owner: Any, hop: Hop, value: Any) -> None:
    is_item, key = hop
    if value is Missing:
        with contextlib.suppress(AttributeError, KeyError):
            owner.__delitem__(key) if is_item else delattr(owner, key)
    elif is_item:
        owner[key] = value
    else:
        setattr(owner, key, value)


def _cannot_send(name: str) -> str:
    return (
        f"{name} is patched, or has another value after a fresh import, and that value cannot be "
        "sent to a worker. Use a plain function in place of a mock, and create a lock or an open "
        "file inside the arm's function."
    )
