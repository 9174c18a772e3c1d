"""What a compiled function does and which names it uses, nested functions included."""

import dis
import functools
import hashlib
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType

_CALLING_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


@dataclass(frozen=True)
class Uses:
    globals_read: tuple[str, ...]
    globals_assigned: frozenset[str]
    names: frozenset[str]  # attributes too
    strings: frozenset[str]
    imports: tuple[tuple[int, str], ...]  # (leading dots, dotted name)


@functools.lru_cache(maxsize=4096)
def code_digest(code: CodeType) -> str:
    """Leaves out the file and line numbers, so that moving a function changes nothing."""
    constants = [_constant(constant) for constant in code.co_consts]
    names = [code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars]
    arguments = [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount]
    flags = code.co_flags & _CALLING_FLAGS
    parts = [code.co_code, code.co_exceptiontable, constants, names, arguments, flags]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _constant(constant: object) -> object:
    if isinstance(constant, CodeType):
        return code_digest(constant)
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)


@functools.lru_cache(maxsize=4096)
def uses(code: CodeType) -> Uses:
    read, assigned, imports = [], set(), []
    blocks = list(_blocks(code))
    for block in blocks:
        steps = [step for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                read.append(step.argval)
            elif step.opname == "STORE_GLOBAL":
                assigned.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                dots, members = steps[index - 2].argval, steps[index - 1].argval or ()
                imports.append((dots, step.argval))
                imports += [(dots, f"{step.argval}.{member}".lstrip(".")) for member in members]
    return Uses(
        # pytest's rewritten asserts use globals whose names start with "@".
        globals_read=tuple(sorted({name for name in read if name.isidentifier()})),
        globals_assigned=frozenset(assigned),
        names=frozenset(name for block in blocks for name in block.co_names),
        strings=frozenset(c for block in blocks for c in block.co_consts if isinstance(c, str)),
        imports=tuple(imports),
    )


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)
