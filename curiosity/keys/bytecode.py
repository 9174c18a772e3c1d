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
    globals_passed: frozenset[str]  # used whole, and not just for an attribute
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
def behaviour_digest(code: CodeType) -> str:
    """Like `code_digest`, on which stored ids rest, but blind to the docstring too."""
    steps = [(step.opname, _operand(step)) for step in dis.get_instructions(code)]
    arguments = [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount]
    flags = code.co_flags & _CALLING_FLAGS
    parts = [steps, code.co_exceptiontable, code.co_varnames, arguments, flags]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _operand(step: dis.Instruction) -> object:
    if isinstance(step.argval, CodeType):
        return behaviour_digest(step.argval)
    return _constant(step.argval) if step.opcode in dis.hasconst else (step.arg, step.argrepr)


@functools.lru_cache(maxsize=4096)
def uses(code: CodeType) -> Uses:
    read, assigned, passed, imports = [], set(), set(), []
    blocks = list(_blocks(code))
    for block in blocks:
        steps = [step for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                read.append(step.argval)
                if steps[index + 1].opname != "LOAD_ATTR":
                    passed.add(step.argval)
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
        globals_passed=frozenset(passed),
        names=frozenset(name for block in blocks for name in block.co_names),
        strings=frozenset(text for block in blocks for text in _strings(block)),
        imports=tuple(imports),
    )


def _strings(code: CodeType) -> Iterator[str]:
    pending = list(code.co_consts[bool(code.co_flags & inspect.CO_HAS_DOCSTRING) :])
    for constant in pending:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple | frozenset):
            pending.extend(constant)


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)
