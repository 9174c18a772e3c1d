"""The worker's side of a run: check the code, train one seed, check the code again."""

import contextlib
import importlib
import importlib.util
import os
import pickle
import platform
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from curiosity.errors import CuriosityError, RunError, SourceChanged, WorkerRefused
from curiosity.keys.environments import register
from curiosity.keys.fingerprint import Dependencies, is_statistics
from curiosity.keys.inputs import files_under
from curiosity.keys.libraries import PYTHON, library_versions
from curiosity.keys.modules import (
    edited_since,
    loaded_packages,
    locate,
    module_source,
    remember_loaded_modules,
)
from curiosity.keys.reach import Global, Reach
from curiosity.keys.values import variables_in
from curiosity.workers.task import Task

type Results = dict[str, Any]

_ABSENT = object()


@dataclass(frozen=True)
class Trained:
    results: Results
    cpu_seconds: float
    wall_seconds: float
    discovered: Dependencies  # used by the run, though no import statement names them


class _Worker:
    """What one process remembers from run to run."""

    def __init__(self) -> None:
        # Runs share a process's random generators and CPU clock, so they take turns.
        self.turn = threading.Lock()
        self._own_globals: dict[Global, tuple[Any, str]] = {}
        self._unexplained_modules: set[str] = set()
        self._unexplained_packages: set[str] = set()
        self._generated: set[str] = set()
        self._loaded_modules: set[str] = set()
        self._loaded_names: set[str] = set()

    def train(self, task: Task, seed: int) -> Trained:
        with self._watching(task):
            function, settings, environments = pickle.loads(task.call)
            register(environments)
            with self._globals_of(task):
                cpu, wall = _cpu_seconds(), time.perf_counter()
                returned = function(seed=seed, **settings)
                cpu, wall = _cpu_seconds() - cpu, time.perf_counter() - wall
        return Trained(storable_results(returned), cpu, wall, self._discovered(task))

    def load(self, task: Task) -> None:
        with self._watching(task):
            pickle.loads(task.call)

    @contextlib.contextmanager
    def _watching(self, task: Task) -> Iterator[None]:
        """Refuse other code than the key describes, and notice edits and imports meanwhile."""
        started = time.time()
        self._note_imports(started)
        _refuse_differences(task)
        _remove_outdated_bytecode(task.dependencies.modules.keys() - self._loaded_modules)
        modules, names, search_path = self._loaded_modules, self._loaded_names, list(sys.path)
        try:
            yield
        finally:
            if self._note_imports(started):
                new = self._loaded_modules - modules - task.dependencies.modules.keys()
                self._unexplained_modules |= new
                self._generated |= {n for n in new if _was_generated(n, started, search_path)}
                new = loaded_packages() - names
                self._unexplained_packages |= {n for n in new if locate(n).kind == "library"}
        inputs = [file for path in task.dependencies.inputs for file in files_under(Path(path))]
        edits = [f"{file} was written to" for file in inputs if edited_since(file, started)]
        if changes := edits or task.dependencies.differences():
            raise SourceChanged(f"During the run, {'; '.join(changes)}. It was not stored.")

    def _note_imports(self, started: float) -> bool:
        if sys.modules.keys() == self._loaded_names:
            return False
        self._loaded_names = set(sys.modules)
        self._loaded_modules = remember_loaded_modules(loaded_after=started)
        return True

    def _discovered(self, task: Task) -> Dependencies:
        """Modules stay loaded, so what one run imported by name, any later run may have used."""
        names = self._loaded_modules if task.imports_by_name else self._unexplained_modules
        names = names - self._generated - task.dependencies.modules.keys()
        sources = {name: module_source(name) for name in sorted(names) if not is_statistics(name)}
        modules = {name: source.digest for name, source in sources.items() if source}
        libraries = library_versions(self._unexplained_packages)
        known = task.dependencies.libraries
        return Dependencies(modules, {k: v for k, v in libraries.items() if k not in known})

    @contextlib.contextmanager
    def _globals_of(self, task: Task) -> Iterator[None]:
        """Give module globals the values in the key, where a fresh import gives them others."""
        with contextlib.ExitStack() as undo:
            for variable, (expected, pickled) in task.globals.items():
                owner, name = _owner_of(variable)
                value = variables_in(vars(owner), [name]).get(name, _ABSENT)
                if self._first_digest(variable, value) == expected:
                    continue
                if pickled is None:
                    raise WorkerRefused(
                        f"{variable.module}.{variable.name} has another value in the worker, "
                        "and cannot be sent there. Create it inside the function."
                    )
                setattr(owner, name, pickle.loads(pickled))
                if value is _ABSENT:
                    undo.callback(delattr, owner, name)
                else:
                    undo.callback(setattr, owner, name, value)
            yield

    def _first_digest(self, variable: Global, value: Any) -> str:
        """Taken once an object, so that a cache which fills up in the worker is left alone."""
        if variable not in self._own_globals or self._own_globals[variable][0] is not value:
            self._own_globals[variable] = (value, Reach().digest_global(variable, value))
        return self._own_globals[variable][1]


_WORKER = _Worker()


def train(task: Task, seed: int) -> Trained | CuriosityError:
    """Errors are returned as text, since the user's own exceptions may not survive pickling."""
    with _WORKER.turn:
        try:
            return _WORKER.train(task, seed)
        except (SourceChanged, WorkerRefused) as error:
            return error
        except BaseException as error:  # sys.exit() and pytest.skip() give no results either
            summary = traceback.format_exception_only(error)[0].strip()
            return RunError(f"{summary}\n\n{_users_traceback(error)}".strip())


def load(task: Task) -> None:
    """Do a task's imports ahead of `train`, which reports whatever goes wrong with them."""
    with _WORKER.turn, contextlib.suppress(Exception):
        _WORKER.load(task)


def _users_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    here = Path(__file__).parent
    report.stack[:] = [frame for frame in report.stack if Path(frame.filename).parent != here]
    return "".join(report.format()) if report.stack else ""


def _refuse_differences(task: Task) -> None:
    differences = task.dependencies.differences()
    if task.python != PYTHON:
        differences = [f"Python is {PYTHON}, not {task.python}"]
    if differences:
        raise WorkerRefused(
            f"Worker {os.getpid()} on {platform.node()} was refused, as its code fingerprint "
            f"differs: {'; '.join(differences)}. Either the worker has other code installed, "
            "or files changed during the job."
        )


def _was_generated(module: str, started: float, search_path: list[str]) -> bool:
    """Some libraries write a module to a temporary folder and import it. That is not source."""
    file = locate(module).file
    if file is None or any(file.is_relative_to(Path(folder).absolute()) for folder in search_path):
        return False
    return edited_since(file, started)


def _remove_outdated_bytecode(modules: set[str]) -> None:
    """Python trusts a .pyc by size and whole seconds, so it can miss a quick, small edit."""
    for name in modules:
        if file := locate(name).file:
            compiled = Path(importlib.util.cache_from_source(str(file)))
            with contextlib.suppress(OSError):
                if compiled.stat().st_mtime_ns <= file.stat().st_ctime_ns:
                    compiled.unlink()


def _owner_of(variable: Global) -> tuple[Any, str]:
    owner = importlib.import_module(variable.module)
    *classes, name = variable.name.split(".")
    for cls in classes:
        owner = getattr(owner, cls)
    return owner, name


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def storable_results(returned: object) -> Results:
    """What a training function returned, as Python scalars and numeric arrays."""
    if not isinstance(returned, Mapping):
        raise TypeError(
            f"The function returned {type(returned).__name__}. "
            "It must return a dict of named results, such as {'score': 3.1}."
        )
    return {name: _storable(name, value) for name, value in returned.items()}


def _storable(name: object, value: Any) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"The names of results must be strings, but one is {name!r}.")
    if value is None:
        return None
    if isinstance(value, str):
        return str(value)
    if np.ma.is_masked(value):  # np.asarray would bring the masked values back
        value = value.astype(float).filled(np.nan)
    refusal = f"Result {name!r} ({type(value).__name__}) is not a number or an array of numbers."
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise TypeError(f"{refusal} Its rows must have one length.") from error
    if array.dtype.kind not in "biuf":
        raise TypeError(refusal)
    if array.dtype.itemsize > 8:  # long doubles have no portable layout
        array = array.astype(float)
    return array.item() if array.ndim == 0 else array
