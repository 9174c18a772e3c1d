"""An arm packed for a worker that may share no disk with this process."""

import annotationlib
import contextlib
import functools
import io
import marshal
import pkgutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, LazyImportType
from typing import Any

import cloudpickle

from curiosity.arm import Arm
from curiosity.errors import SettingError
from curiosity.keys.fingerprint import Dependencies, Fingerprint
from curiosity.keys.libraries import PYTHON
from curiosity.keys.reach import Global, is_importable
from curiosity.keys.values import SHARED_GENERATORS, shared_generator_name, wrapped_by

_CachedFunction = type(functools.cache(len))


@dataclass(frozen=True)
class Task:
    fingerprint: str
    python: str
    dependencies: Dependencies
    imports_by_name: bool
    # Pickled, so that a worker checks its code before it loads any.
    call: bytes
    globals: dict[Global, tuple[str, bytes | None]]  # digest, and the value if it can be sent


def pack(arm: Arm, fingerprint: Fingerprint) -> Task:
    reach = fingerprint.reach
    with _sent_by_value(reach.sent_modules):
        try:
            call = _dumps((arm.function, dict(arm.settings), reach.environments))
        except Exception as error:
            raise SettingError(
                f"{arm.label} cannot be sent to a worker: {error}. "
                "Create that object inside the function."
            ) from error
        values = {
            variable: (digest, _dumps_if_possible(value))
            for variable, (digest, value) in reach.globals.items()
            if variable not in reach.assigned
        }
    dependencies = fingerprint.dependencies
    return Task(fingerprint.digest, PYTHON, dependencies, reach.imports_by_name, call, values)


@contextlib.contextmanager
def _sent_by_value(names: set[str]) -> Iterator[None]:
    new = (names & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as undo:
        for module in (sys.modules[name] for name in new - {"__main__"}):
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which tracebacks need
            return marshal.loads, (marshal.dumps(value),)
        if type(value) is LazyImportType:
            return _imported, _import_of(value)
        if isinstance(value, annotationlib.ForwardRef):  # it holds its module's whole namespace
            return annotationlib.ForwardRef, (value.__forward_arg__,)
        if isinstance(value, FunctionType):
            _spell_out_annotations(value)
        if name := shared_generator_name(value):
            return _shared_generator, (name,)
        if wrapped_by(value) is not None and is_importable(value):
            # numba would send a copy of the function, which has no cache and compiles again.
            return pkgutil.resolve_name, (f"{value.__module__}:{value.__qualname__}",)
        if isinstance(value, _CachedFunction):  # it would pickle as a name that workers lack
            parameters: Any = value.cache_parameters()
            return _cached, (value.__wrapped__, parameters)
        return super().reducer_override(value)


def _import_of(lazy: LazyImportType) -> tuple[Any, ...]:
    try:
        return (lazy.resolve(),)
    except ImportError:  # an optional library, which the run may never touch
        return (None,)


def _imported(value: Any) -> Any:
    return value


def _spell_out_annotations(function: FunctionType) -> None:
    """cloudpickle evaluates them, which fails for a name that only a type checker imports."""
    try:
        function.__annotations__  # noqa: B018
    except NameError:
        text = annotationlib.get_annotations(function, format=annotationlib.Format.STRING)
        function.__annotations__ = text


def _shared_generator(name: str) -> Any:
    return SHARED_GENERATORS[name]


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _dumps(value: Any) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


def _dumps_if_possible(value: Any) -> bytes | None:
    try:
        return _dumps(value)
    except Exception:  # matters only if the worker's own value differs, and is reported then
        return None
