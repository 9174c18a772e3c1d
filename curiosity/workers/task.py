"""An arm packed for a worker that may share no disk with this process."""

import annotationlib
import contextlib
import functools
import io
import json
import marshal
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, LazyImportType
from typing import Any

import cloudpickle

from curiosity.arm import Arm
from curiosity.command import Command
from curiosity.errors import SettingError
from curiosity.keys.fingerprint import Fingerprint
from curiosity.keys.libraries import PYTHON, library_versions
from curiosity.keys.modules import absolute_name, locate, module_source
from curiosity.keys.patches import Address
from curiosity.keys.reach import Global, Reach, is_importable
from curiosity.keys.reads import Observation
from curiosity.keys.values import (
    SHARED_GENERATORS,
    is_mock,
    module_of,
    shared_generator_name,
    wrapped_by,
)

_LONGEST_PATH = 4096
_CachedFunction = type(functools.cache(len))


@dataclass(frozen=True)
class Task:
    arm: dict[str, str]  # its id and label
    digest: str  # of its fingerprint
    store: str
    root: str
    folder: str
    variables: dict[str, str | None]  # the patched ones; None if unset
    warm_imports: tuple[str, ...]
    strings: list[str]  # those that may be paths or the names of variables
    inputs: list[str]  # declared
    # What a worker with files of its own must have too, or an hour's run would be in vain.
    python: str
    expected: list[Observation]
    # Pickled, so that only the run's own process loads any of the user's code.
    call: bytes
    globals: dict[Global, tuple[str, bytes | None]]  # digest, and the value if it can be sent
    patches: dict[Address, bytes | None]
    threads: int
    device: str | None = None  # for CUDA_VISIBLE_DEVICES

    @property
    def local_root(self) -> str:
        return self.root if os.path.isdir(self.root) else os.getcwd()


def pack(arm: Arm, fingerprint: Fingerprint, store: str, threads: int = 1) -> Task:
    reach, patches = fingerprint.reach, fingerprint.patches
    named = [code for code in reach.sent_by_name if module_of(code) not in reach.imported_late]
    with _sent_by_value(reach.sent_modules):
        try:
            call = _dumps((arm.function, dict(arm.settings), reach.environments, named))
        except Exception as error:
            raise SettingError(
                f"{arm.label} cannot be sent to a worker: {error}. "
                "Create that object inside the function."
            ) from error
        values = {
            variable: (digest, pickled)
            for variable, (digest, value) in reach.globals.items()
            # One that the run assigns is often a handle, which the run then makes for itself.
            if (pickled := _dumps_if_possible(value)) or variable not in reach.assigned
        }
        patched = {address: _dumps_if_possible(value) for address, value in patches.values.items()}
    imports = _warm_imports(reach)
    if '"torch"' in json.dumps(arm.describe()["settings"]):  # our agents import it lazily
        imports += ("torch",)
    libraries = library_versions(
        n.partition(".")[0] for n in imports if locate(n).kind == "library"
    )
    if isinstance(arm.function, Command):  # only to read its logs, so their versions do not count
        imports = ("curiosity.results.reading", "curiosity.results.event_records")
    return Task(
        arm={"id": arm.id, "label": arm.label},
        digest=fingerprint.digest,
        store=store,
        root=fingerprint.root,
        folder=os.getcwd(),
        variables={name: os.environ.get(name) for name in sorted(patches.variables)},
        warm_imports=imports,
        strings=sorted(text for text in reach.strings if len(text) < _LONGEST_PATH),
        inputs=list(fingerprint.inputs),
        python=PYTHON,
        expected=[
            *(Observation("source", name, now, name) for name, now in fingerprint.modules.items()),
            *(Observation("library", name, version) for name, version in libraries.items()),
            *(Observation("content", os.path.abspath(p), d) for p, d in fingerprint.inputs.items()),
        ],
        call=call,
        globals=values,
        patches=patched,
        threads=threads,
    )


def _warm_imports(reach: Reach) -> tuple[str, ...]:
    """The libraries and the learning code that a run is going to import, in its own order."""
    found: dict[str, bool] = {}

    def visit(name: str | None) -> None:
        if not name or name in found:
            return
        parent, location = name.rpartition(".")[0], locate(name)
        visit(parent)
        is_ours = location.kind == "project" and name.startswith("curiosity.")
        found[name] = is_ours or location.kind == "library"
        if source := module_source(name):
            package = parent if location.submodule_folders is None else name
            for dots, imported in source.imports:
                visit(absolute_name(dots, imported, package))

    # A function that touches variables may be setting up a library that it is about to import.
    late = reach.imported_late if reach.names.isdisjoint({"environ", "putenv"}) else ()
    for name in [
        *sorted(reach.modules, key=lambda n: (locate(n).kind != "project", n)),
        *sorted(late),
    ]:
        visit(name)
    # Every parent has these, and leaving them out lets more arms share one.
    return tuple(n for n, warm in found.items() if warm and n.partition(".")[0] != "numpy")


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
        if is_mock(value):
            raise TypeError("it uses a mock")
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
