"""What a source file says, apart from its comments, docstrings, layout and type hints."""

import ast
import functools
import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

_PLAIN_DECORATORS = {"abstractmethod", "cached_property", "classmethod", "property", "staticmethod"}


@dataclass(frozen=True)
class _Part:
    digest: str
    words: frozenset[str] = frozenset()  # its names and strings


@dataclass(frozen=True, eq=False)
class ModuleSource:
    always: _Part  # all that takes effect on import
    functions: dict[str, _Part] = field(default_factory=dict)  # which matter only if they are used
    imports: tuple[tuple[int, str], ...] = ()  # made at once and for sure: (dots, dotted name)
    hints: str = ""
    lazy_names: frozenset[str] = frozenset()

    def digest(self, used: Collection[str] | None = None, *, hints: bool = False) -> str:
        """Of the whole file, or without the functions that neither `used` nor the rest names."""
        names = self.functions if used is None else self.needed(used)
        parts = [self.always.digest, *sorted(self.functions[name].digest for name in names)]
        return _hash(" ".join(parts) + self.hints * hints)

    def needed(self, words: Collection[str]) -> set[str]:
        found = {name for name in self.functions if name in words or name in self.always.words}
        pending = list(found)
        for name in pending:
            new = (self.functions.keys() & self.functions[name].words) - found
            found |= new
            pending += new
        return found

    def words(self, used: Collection[str]) -> frozenset[str]:
        return self.always.words.union(*(self.functions[name].words for name in self.needed(used)))


@functools.lru_cache(maxsize=4096)
def parse_source(content: bytes) -> ModuleSource:
    try:
        tree = ast.parse(content)
    except SyntaxError, ValueError:  # compiled code, or an error that a run will report
        return ModuleSource(_Part(hashlib.sha256(content).hexdigest()))
    hints = _strip(tree)
    names = [name for statement in tree.body for name in _bound_by(statement)]
    optional = {
        node.name: node
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and _is_inert(node) and names.count(node.name) == 1
    }
    imports = tuple(found for node in tree.body for found in _imports_of(node))
    lazy = [node for node in tree.body if getattr(node, "is_lazy", False)]
    lazy_names = frozenset(name for node in lazy for name in _bound_by(node))
    tree.body = [node for node in tree.body if node not in optional.values()]
    functions = {name: _part(node) for name, node in optional.items()}
    return ModuleSource(_part(tree), functions, imports, _hash(hints), lazy_names)


def _strip(tree: ast.Module) -> str:
    """Remove docstrings and functions' type hints, and return the hints."""
    hints = []
    for node in ast.walk(tree):
        documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        if isinstance(node, documented) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        if not isinstance(node, ast.FunctionDef):
            continue
        decorators = {ast.unparse(each).rpartition(".")[2] for each in node.decorator_list}
        if decorators <= _PLAIN_DECORATORS:  # any other may act on the hints
            hints.append(ast.dump(node.args) + (ast.dump(node.returns) if node.returns else ""))
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            _LocalHints().generic_visit(node)
    return "".join(hints)


class _LocalHints(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value) if node.value else node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node  # its hints may declare fields


def _is_inert(function: ast.FunctionDef) -> bool:
    """Whether defining it does nothing but bind its name."""
    defaults = (node for node in ast.walk(function.args) if isinstance(node, ast.Call | ast.Name))
    return not (function.decorator_list or function.name.startswith("__") or any(defaults))


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            yield node.asname or node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _part(tree: ast.AST) -> _Part:
    words = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(word) | ast.Attribute(_, word) | ast.alias(word):
                words.add(word)
            case ast.Constant(str(word)):
                words.add(word)
    return _Part(_hash(ast.dump(tree)), frozenset(words))


def _imports_of(node: ast.AST) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Import) and not getattr(node, "is_lazy", False):
        yield from ((0, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not getattr(node, "is_lazy", False):
        yield node.level, node.module or ""
        for alias in node.names:  # each may be a submodule
            yield node.level, f"{node.module}.{alias.name}" if node.module else alias.name


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
