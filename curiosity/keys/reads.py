"""What a run was seen to read, and whether it would read the same now."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from curiosity.keys.inputs import content_digest, listing_digest
from curiosity.keys.libraries import installed_version
from curiosity.keys.modules import locate, module_source
from curiosity.keys.syntax import ModuleSource, parse_source
from curiosity.keys.variables import variable_digest

type InputKind = Literal[
    "source", "content", "existence", "listing", "program", "variable", "import", "library", "cwd"
]

UNSETTLED = "unsettled"  # in place of a digest: it changed while the run had it


class Observation(NamedTuple):
    kind: InputKind
    name: str  # a path is relative to the project, unless the run reached it from outside
    digest: str | None  # None if there was no such thing
    module: str | None = None  # the name under which a source can be imported
    functions: tuple[str, ...] | None = None  # those of a source that count; None for all
    hints: bool = False  # whether the run looked at a source's type hints

    def __str__(self) -> str:
        return {
            "listing": f"the listing of {self.name}",
            "program": f"the program {self.name}",
            "variable": f"the variable {self.name}",
            "import": f"the module {self.name}",
            "library": f"the version of {self.name}",
            "cwd": "the working folder",
        }.get(self.kind, self.name)


def from_json(rows: Iterable[list]) -> list[Observation]:
    read = [Observation(*row) for row in rows]
    return [o if o.functions is None else o._replace(functions=tuple(o.functions)) for o in read]


def path_label(path: str, root: str) -> str:
    """Relative if the path was spelt from the project's root, so that it moves with the project."""
    inside = not os.path.isabs(path) or Path(path).is_relative_to(root)
    return os.path.relpath(os.path.join(root, path), root) if inside else os.path.normpath(path)


def path_digest(kind: InputKind, path: Path) -> str | None:
    with contextlib.suppress(OSError):
        if kind == "listing":
            return listing_digest(os.listdir(path))
        if kind == "content" and (path.is_file() or path.is_dir()):
            return content_digest(path)
        return "folder" if path.is_dir() else "file" if path.exists() else None
    return None


def program_digest(name: str) -> str | None:
    found = shutil.which(name)
    return path_digest("content", Path(found)) if found else None


class Present:
    """What a run would find if it started now. Looks at each thing once."""

    def __init__(self, root: str, *, can_import: bool = True) -> None:
        self._root = root
        self._can_import = can_import  # whether this process has the job's module search path
        self._digests: dict[Observation, str | None] = {}

    def first_change(self, observations: Iterable[Observation]) -> str | None:
        for seen in observations:
            if (now := self.digest(seen)) != seen.digest:
                if seen.digest is None:
                    return f"{seen} is new"
                return f"{seen} is gone" if now is None else f"{seen} changed"
        return None

    def digest(self, seen: Observation) -> str | None:
        if seen not in self._digests:
            self._digests[seen] = self._look(seen)
        return self._digests[seen]

    def source(self, seen: Observation) -> ModuleSource | None:
        if seen.module and self._can_import:
            return module_source(seen.module)
        try:
            return parse_source(Path(self._root, seen.name).read_bytes())
        except OSError:
            return None

    def _look(self, seen: Observation) -> str | None:
        match seen.kind:
            case "source":
                source = self.source(seen)
                return source.digest(seen.functions, hints=seen.hints) if source else None
            case "variable":
                return variable_digest(seen.name, os.environ)
            case "library":
                return installed_version(seen.name)
            case "import":
                return None if locate(seen.name).kind == "missing" else "found"
            case "program":
                return program_digest(seen.name)
            case "cwd":
                return path_label(os.getcwd(), self._root)
        return path_digest(seen.kind, Path(self._root, seen.name))
