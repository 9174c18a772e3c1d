"""Tell metric functions apart, in the same way on every machine and Python version.

Replay must refuse values that another metric produced. A name cannot tell two lambdas apart, and
bytecode changes with Python, so the identity is a digest of the function's syntax tree and of
everything that it refers to: defaults, closed-over values, constants and helpers. File and module
names are left out, as are comments, docstrings and annotations. A function typed at a prompt has no
source, so its bytecode stands in, and another Python version will refuse to replay it.
"""

import ast
import functools
import importlib
import inspect
import linecache
import re
import sys
import types
from collections.abc import Callable
from typing import Any

from curiosity.keys.bytecode import code_digest, uses
from curiosity.keys.modules import locate
from curiosity.keys.values import (
    Describer,
    closure_of,
    definition_of,
    digest,
    variables_in,
    wrapped_by,
)
from curiosity.record.counterparts import PRIVATE_PART

type Definition = ast.FunctionDef | ast.Lambda

_IGNORED_FIELDS = {"ctx", "kind", "annotation", "returns", "type_comment", "decorator_list"}
_IGNORED_FIELDS |= {"type_params", "is_lazy"}
# What Python adds to a class, an enum, an abstract class, a protocol or a named tuple.
_GENERATED = re.compile(
    r"_.*_|_abc_impl|_is_(runtime_)?protocol|_fields|_field_defaults|_make|_replace|_asdict"
)


def function_identity(function: Callable[..., Any]) -> str:
    """The first part leaves out classes' private attributes, and is all that format 1 recorded."""
    package = _package(definition_of(function))
    public, whole = (
        digest(_SourceDescriber(package, private).describe(function))[:16]
        for private in (False, True)
    )
    return public if public == whole else f"{public}{PRIVATE_PART}{whole}"


def function_name(function: Callable[..., Any]) -> str:
    """What a reader would call the function: its name, or a lambda's own text."""
    if isinstance(function, functools.partial):
        arguments = [*map(repr, function.args)]
        arguments += [f"{name}={value!r}" for name, value in function.keywords.items()]
        return f"{function_name(function.func)}({', '.join(arguments)})"
    name = getattr(function, "__name__", type(function).__name__)
    if name == "<lambda>" and isinstance(node := _definition(function.__code__), ast.Lambda):
        return ast.unparse(node.body)
    return name


class _SourceDescriber(Describer):
    """Reads the user's code, and only names a library's."""

    def __init__(self, own_package: str, private: bool) -> None:
        super().__init__(root=None)
        self._own_package, self._private = own_package, private

    def describe_function(self, function: types.FunctionType) -> Any:
        if not self._is_own(function):
            return [function.__name__, self.describe(wrapped_by(function))]
        code, node = function.__code__, _definition(function.__code__)
        names = sorted(uses(code).names)
        used = variables_in(function.__globals__, names)
        if node is not None:
            variables = {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}
            used = {name: used[name] for name in variables & used.keys()}
            used |= _imported(node, function)
        used |= closure_of(function)
        return [
            code_digest(code) if node is None else _syntax([node.args, _body(node)]),
            self.describe([function.__defaults__, function.__kwdefaults__]),
            [[name, self._reached(used[name], names)] for name in sorted(used)],
        ]

    def describe_class(self, cls: type) -> Any:
        if not self._is_own(cls):
            return cls.__name__
        # Generated members, such as a dataclass's methods, differ between Python versions.
        members = {
            name: member
            for name, member in sorted(vars(cls).items())
            if not name.startswith("_")
            or _is_written_in(cls, member)
            or (self._private and not _GENERATED.fullmatch(name))
        }
        return self.describe([cls.__bases__, members])

    def describe_object(self, value: Any) -> Any:
        if callable(value) and hasattr(value, "__name__") and not self._is_own(type(value)):
            return value.__name__  # compiled code, whose module may move between versions
        return super().describe_object(value)

    def _reached(self, value: Any, names: list[str]) -> Any:
        """Of one of the user's modules, only the attributes that the function names."""
        if not (isinstance(value, types.ModuleType) and self._is_own(value)):
            return self.describe(value)
        return [
            [name, self._reached(found, [other for other in names if other != name])]
            for name, found in variables_in(vars(value), names).items()
        ]

    def _is_own(self, value: Any) -> bool:
        package = _package(value)
        if package in sys.stdlib_module_names:
            return False
        return package in (self._own_package, "curiosity") or locate(package).kind != "library"


def _is_written_in(cls: type, member: Any) -> bool:
    function = getattr(member, "__func__", member)
    qualified = function.__code__.co_qualname if inspect.isfunction(function) else ""
    return qualified.startswith(f"{cls.__qualname__}.") and not qualified.endswith("__annotate__")


def _package(value: Any) -> str:
    name = value.__name__ if inspect.ismodule(value) else value.__module__
    return (name or "__main__").partition(".")[0]


def _imported(node: Definition, function: types.FunctionType) -> dict[str, Any]:
    """The modules that the function imports in its own body."""
    names = []
    for child in ast.walk(node):
        if isinstance(child, ast.Import):
            names += [alias.name for alias in child.names]
        elif isinstance(child, ast.ImportFrom):
            names.append("." * child.level + (child.module or ""))
    package = function.__globals__.get("__package__")
    return {f"import {name}": importlib.import_module(name, package) for name in names}


@functools.cache
def _definition(code: types.CodeType) -> Definition | None:
    """The syntax tree that `code` was compiled from, or None if it has no source."""
    linecache.checkcache(code.co_filename)
    definitions = _definitions_by_line("".join(linecache.getlines(code.co_filename)))
    candidates = [
        node
        for node in definitions.get(code.co_firstlineno, [])
        if getattr(node, "name", "<lambda>") == code.co_name
    ]
    if len(candidates) <= 1:
        return candidates[0] if candidates else None
    # Several lambdas start on this line. Take the innermost that holds the most instructions.
    spans = [
        ((line, column), (last_line, last_column))
        for line, last_line, column, last_column in code.co_positions()
        if column is not None
    ]

    def fit(node: Any) -> tuple[int, int]:
        start = (node.body.lineno, node.body.col_offset)
        end = (node.body.end_lineno, node.body.end_col_offset)
        return sum(start <= first and last <= end for first, last in spans), node.col_offset

    best = max(candidates, key=fit)
    return best if fit(best)[0] else None


@functools.lru_cache(maxsize=32)
def _definitions_by_line(source: str) -> dict[int, list[Definition]]:
    definitions: dict[int, list[Definition]] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = (getattr(node, "decorator_list", None) or [node])[0]
            definitions.setdefault(first.lineno, []).append(node)
    return definitions


def _body(node: Definition) -> list[ast.stmt]:
    if isinstance(node, ast.Lambda):
        return [ast.Return(node.body)]
    return node.body if ast.get_docstring(node) is None else node.body[1:]


def _syntax(node: Any) -> Any:
    """Like `ast.dump`, without the empty fields and strings that Python versions disagree on."""
    if isinstance(node, ast.JoinedStr):
        return [_syntax(part) for part in node.values if getattr(part, "value", None) != ""]
    if isinstance(node, list):
        return [_syntax(item) for item in node]
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = [
        [name, _syntax(value)]
        for name, value in ast.iter_fields(node)
        if name not in _IGNORED_FIELDS and value is not None and value != []
    ]
    return [type(node).__name__, fields]
