"""How the learning code is compiled and cached."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from filelock import FileLock
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable
from platformdirs import user_cache_path

COMPILED_PACKAGES = ("nn", "envs", "bonuses", "agents")

# Kernels never allocate, so they can do without reference counts, which cost more than a step.
_OPTIONS = {"error_model": "numpy", "_nrt": False}

# numba compiles a callee again for each literal that it is passed. These are not literals.
FIRST, YES, NO = cast(int, np.intp(0)), cast(bool, np.True_), cast(bool, np.False_)


@functools.cache
def _cache_folder() -> Path:
    """One folder per version of the code: numba misses edits to a callee in another file."""
    digest = hashlib.sha256()
    for package in COMPILED_PACKAGES:
        for source in sorted((Path(__file__).parents[1] / package).glob("*.py")):
            digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or user_cache_path("curiosity"))
    return root / "kernels" / digest.hexdigest()[:16]


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls: once, by whichever process needs it first."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder())
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    compile_or_load = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        with FileLock(_cache_folder() / "compiling.lock", is_singleton=True):
            return compile_or_load(signature)

    dispatcher.compile = compile_alone
    return dispatcher


def runner[**P, R](loop: Callable[P, R], *parts: object) -> Callable[P, R]:
    """A kernel if these arguments of it are all named tuples or None, or else its own Python.

    So one loop serves our compiled parts, Gymnasium's environments and torch's networks.
    """
    compiled = all(part is None or isinstance(part, tuple) for part in parts)
    return loop if compiled else inspect.unwrap(loop)


def anywhere[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Plain Python when Python calls it, and compiled when a kernel does."""
    return register_jitable(**_OPTIONS)(function)


def helper[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def inlined[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A helper that returns a view, which numba allows only inline without reference counts."""
    return numba.njit(inline="always")(function)


def method_caller(method: str) -> Callable[..., Any]:
    """A function that calls this method of its first argument, in Python or in a kernel.

    In a kernel, that argument is a named tuple whose method is itself a kernel. Such a method must
    always get the same types: they are read once, since that costs more than most steps.
    """
    entries: dict[type, Callable[..., Any]] = {}

    def call(instance: Any, *arguments: Any) -> Any:
        if not isinstance(instance, tuple):
            return getattr(instance, method)(*arguments)
        if (kind := type(instance)) not in entries:
            signature = tuple(map(numba.typeof, (instance, *arguments)))
            entries[kind] = inspect.getattr_static(kind, method).compile(signature)
        return entries[kind](instance, *arguments)

    @overload(call, jit_options=_OPTIONS, strict=False)
    def resolve(instance: Any, *arguments: Any) -> Callable[..., Any]:
        return inspect.unwrap(inspect.getattr_static(instance.instance_class, method))

    return call


def address_of(compiled: Any, *arguments: Any) -> int:
    """Where a kernel's machine code for arguments like these lies, in this process."""
    result = compiled.get_compile_result(types.none(*map(numba.typeof, arguments)))
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@intrinsic
def call_address(_: Any, address: Any, arguments: Any) -> Any:
    """Call a kernel that returns nothing, with a tuple of exactly the types given to `address_of`.

    Calling it by name would compile all of its code again into each caller, and each of theirs.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        convention, kinds = context.call_conv, (types.none, tuple(arguments))
        function = builder.inttoptr(values[0], convention.get_function_type(*kinds).as_pointer())
        given = cgutils.unpack_tuple(builder, values[1])
        status, _ = convention.call_function(builder, function, *kinds, given)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.none(types.intp, arguments), generate
