"""What plain statements such as `np.clip = mine` assign to, as far as source code tells."""

import ast
import contextlib
import functools
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from curiosity.keys.modules import is_test_file, locate
from curiosity.keys.reach import Reach, home_of
from curiosity.keys.values import variables_in

type Hop = tuple[bool, Any]  # whether it is an item rather than an attribute, and its key
type Target = tuple[Any, Hop]
type _Chain = list[Any]  # `a.b["c"]` as its first name and the hops from there


class Missing:
    """Stands for the value of something that is not there."""


class _Statements(NamedTuple):
    assigned: list[_Chain]
    called: list[_Chain]


def value_at(owner: Any, hop: Hop) -> Any:
    is_item, key = hop
    if is_item:
        return owner.get(key, Missing) if isinstance(owner, Mapping) else owner[key]
    if isinstance(owner, type) and key in vars(owner):
        return vars(owner)[key]  # a static method stays one
    return getattr(owner, key, Missing)


def assigned_targets(reach: Reach) -> Iterator[Target]:
    """Those of conftest files, of the running tests, and of the helpers that these call.

    A function that the arm reaches is no helper: the run calls it for itself.
    """
    pending = [(_statements(_text_of(names)), names, local) for names, local in _test_scopes()]
    followed = set()
    while pending:
        statements, namespace, local = pending.pop()
        for *chain, last in statements.assigned:
            with contextlib.suppress(LookupError, TypeError):
                if (owner := _resolve(chain, namespace, local)) is not Missing:
                    value_at(owner, last)
                    yield owner, last
        for chain in statements.called:
            with contextlib.suppress(LookupError, OSError, TypeError):
                helper = _resolve(chain, namespace, local, through_modules=True)
                if _is_helper(helper) and helper not in followed and not reach.has_met(helper):
                    followed.add(helper)
                    pending.append(_scope_of(helper))


def _test_scopes() -> Iterator[tuple[Any, Any]]:
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        name = frame.f_globals.get("__name__", "")
        if name == "__main__" or is_test_file(name):
            yield frame.f_globals, frame.f_locals
    yield from ((vars(m), {}) for name, m in list(sys.modules.items()) if name.endswith("conftest"))


def _text_of(namespace: Mapping[str, Any]) -> str:
    return "".join(linecache.getlines(namespace.get("__file__") or ""))


def _is_helper(value: Any) -> bool:
    if type(value) is not FunctionType or home_of(value).startswith("curiosity."):
        return False
    return locate(home_of(value)).kind == "project" and not is_test_file(home_of(value))


def _scope_of(helper: FunctionType) -> tuple[_Statements, Any, Any]:
    """Its local names have gone, but for those that stand for what it has imported."""
    function = inspect.unwrap(helper)
    statements, imports = _body_of(function.__code__)
    local = dict.fromkeys(function.__code__.co_varnames)
    local |= {name: sys.modules.get(module) for name, module in imports.items()}
    return statements, function.__globals__, local


@functools.lru_cache(maxsize=256)
def _body_of(code: Any) -> tuple[_Statements, dict[str, str]]:
    imports: dict[str, str] = {}
    source = inspect.getsource(code)
    source = f"if True:\n{source}" if source[0].isspace() else source
    with contextlib.suppress(SyntaxError):  # a lambda's line, cut out of its statement
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import(names):
                    tops = [name.name.partition(".")[0] for name in names if not name.asname]
                    imports |= {n.asname: n.name for n in names if n.asname} | {t: t for t in tops}
                case ast.ImportFrom(module, names):
                    imports |= {n.asname or n.name: f"{module}.{n.name}" for n in names}
    return _statements(source), imports


def _resolve(chain: _Chain, namespace: Any, local: Any, *, through_modules: bool = False) -> Any:
    """What a chain stands for, unless it starts at an object of the test's own."""
    root, *hops = chain
    value = (variables_in(local, [root]) or variables_in(namespace, [root])).get(root)
    if value is None or (root in local and not isinstance(value, ModuleType | type | FunctionType)):
        return Missing
    for hop in hops:
        # Reading any other attribute could run a property, or wake a library's lazy import.
        if through_modules and not (type(value) is ModuleType and hop[1] in vars(value)):
            return Missing
        value = value_at(value, hop)
    return value


@functools.lru_cache(maxsize=256)
def _statements(source: str) -> _Statements:
    targets: list[ast.expr] = []
    called: list[ast.expr] = []
    with contextlib.suppress(SyntaxError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call):
                called.append(node.func)
            match node:
                case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store()):
                    targets.append(node)
                case ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(name)), _]):
                    targets.append(ast.Attribute(owner, name))
                case ast.Call(ast.Attribute(owner, "setdefault"), [key, _]):
                    targets.append(ast.Subscript(owner, key))
                case ast.Call(ast.Attribute(owner, "update"), arguments, keywords):
                    keys = [k for a in arguments if isinstance(a, ast.Dict) for k in a.keys if k]
                    keys += [ast.Constant(keyword.arg) for keyword in keywords if keyword.arg]
                    targets += [ast.Subscript(owner, key) for key in keys]
    return _Statements(*(list(filter(None, map(_chain, nodes))) for nodes in (targets, called)))


def _chain(node: ast.expr) -> _Chain | None:
    match node:
        case ast.Name(name):
            return [name]
        case ast.Attribute(owner, name) if start := _chain(owner):
            return [*start, (False, name)]
        case ast.Subscript(owner, ast.Constant(key)) if start := _chain(owner):
            return [*start, (True, key)]
    return None
