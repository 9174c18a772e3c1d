"""Where a module's code comes from, and what its file says, without importing it."""

import contextlib
import functools
import importlib.util
import os
import re
import sys
import sysconfig
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Literal

from curiosity.errors import SourceChanged
from curiosity.keys.syntax import ModuleSource, parse_source

type ModuleKind = Literal["project", "library", "ignored", "missing"]

# The parts of this package that can take part in a run. The rest only judge and report runs, so
# editing them retrains nothing.
TRAINING_CODE = {"agents", "bonuses", "envs", "nn", "settings", "shipped", "stats"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_ENTRY_POINT = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*):[A-Za-z_][\w./-]*")
_ROOT_MARKERS = ("pyproject.toml", "setup.py", ".git")


@dataclass(frozen=True)
class Location:
    kind: ModuleKind
    file: Path | None = None
    submodule_folders: tuple[str, ...] | None = None


_locations: dict[str, tuple[object, list[str], Location]] = {}
_as_imported: dict[str, tuple[object, bytes]] = {}


def locate(module: str) -> Location:
    """What `import module` would load in a new process with this one's search path."""
    loaded = _loaded_spec(module)
    known = _locations.get(module)
    if known and known[0] is loaded and known[1] == sys.path:
        return known[2]
    location = _search(module)
    if location.kind != "missing":
        _locations[module] = (loaded, list(sys.path), location)
    return location


def _loaded_spec(module: str) -> object:
    """Changes when the module is imported or reloaded. Does not wake a lazy module."""
    try:
        return object.__getattribute__(sys.modules[module], "__spec__")
    except KeyError, AttributeError:
        return None


def _search(module: str) -> Location:
    top, *below = module.split(".")
    parent = locate(module.rpartition(".")[0]) if below else None
    if parent and parent.kind in ("library", "ignored") and (top, len(below)) != ("curiosity", 1):
        return Location(parent.kind)
    if parent and parent.submodule_folders is None:
        return Location("missing")
    spec = _find_spec(module, list(parent.submodule_folders or ()) if parent else None)
    if spec is None:
        return Location("missing")
    file = Path(os.path.normpath(spec.origin)) if spec.has_location and spec.origin else None
    folders = spec.submodule_search_locations
    folders = None if folders is None else list(folders)
    place = file or (Path(folders[0]) if folders else None)
    kind: ModuleKind = "project"
    if top == "curiosity":  # our own code counts by its source, however it was installed
        kind = "project" if TRAINING_CODE.intersection(below[:1]) else "ignored"
    elif place and {"site-packages", "dist-packages"} & set(place.parts):
        kind = "library"
    elif place is None or place.is_relative_to(_STANDARD_LIBRARY):
        kind = "ignored"
    return Location(kind, file, None if folders is None else tuple(folders))


def _find_spec(module: str, folders: list[str] | None) -> ModuleSpec | None:
    # importlib.util.find_spec would import the parent packages.
    for finder in sys.meta_path:
        try:
            spec = finder.find_spec(module, folders)
        except KeyError:  # a namespace package inside a package that is not loaded yet
            spec = ModuleSpec(module, None, is_package=True)
            name = module.rpartition(".")[2]
            spec.submodule_search_locations = [str(Path(f, name)) for f in folders or ()]
        if spec is not None:
            return spec
    return None


def travels_by_value(module: str | None) -> bool:
    """Whether workers are sent this module's functions instead of importing it.

    That holds for scripts, notebooks and test files, so only what a function uses is in its key.
    """
    if module in (None, "__main__"):
        return True
    location = locate(module)
    if location.kind != "project":
        return location.kind == "missing"
    loaded_from = getattr(sys.modules.get(module), "__file__", None)
    shadowed = loaded_from is not None and os.path.normpath(loaded_from) != str(location.file)
    return shadowed or is_test_file(module)


def is_harness(file: str) -> bool:
    path, package = Path(file), Path(__file__).parents[1]
    if not path.is_relative_to(package):
        return False
    return path.relative_to(package).parts[0].removesuffix(".py") not in TRAINING_CODE


def is_test_file(module: str) -> bool:
    name = module.rpartition(".")[2]
    return name == "conftest" or name.startswith("test_") or name.endswith("_test")


def project_root(module: str | None) -> str | None:
    """The folder that moves with a module when its project is checked out elsewhere."""
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return _root_above(file, (module or "").count(".")) if file else None


@functools.cache
def _root_above(file: str, depth: int) -> str:
    folders = list(Path(file).absolute().parents)
    for folder in folders:
        if any((folder / marker).exists() for marker in _ROOT_MARKERS):
            return str(folder)
    return str(folders[min(depth + file.endswith("__init__.py"), len(folders) - 1)])


def remember_loaded_modules() -> None:
    """Note the text of each loaded project module, to notice a later edit."""
    loaded = [name for name in list(sys.modules) if _loaded_spec(name)]
    ours = {"curiosity"} | {n for n in loaded if "." not in n and locate(n).kind == "project"}
    for name in [name for name in loaded if name.partition(".")[0] in ours]:
        location = locate(name)
        if location.kind == "project" and location.file and location.file.is_file():
            _text_as_imported(name, location.file)


def _text_as_imported(module: str, file: Path) -> bytes:
    spec = _loaded_spec(module)
    if module not in _as_imported or _as_imported[module][0] is not spec:
        _as_imported[module] = (spec, file.read_bytes())
    return _as_imported[module][1]


def module_source(module: str) -> ModuleSource | None:
    """A project module's source, which must still be the code that this process loaded."""
    location = locate(module)
    if location.kind != "project" or location.file is None:
        return None
    with contextlib.suppress(FileNotFoundError):
        source = parse_source(location.file.read_bytes())
        if _loaded_spec(module) is None:
            return source
        if source.digest() == parse_source(_text_as_imported(module, location.file)).digest():
            return source
    raise SourceChanged(
        f"{location.file} changed after it was imported. Finished runs are kept under the code "
        f"that made them. Start again (in a notebook, reload {module}) to use the new code."
    )


def entry_point_module(value: object) -> str | None:
    """The module in a string like `my_envs:Maze-v0`, which Gymnasium and others will import."""
    match = _ENTRY_POINT.fullmatch(value) if isinstance(value, str) else None
    return match[1] if match else None


def absolute_name(dots: int, name: str, package: str | None) -> str | None:
    """The module that an import statement in `package` names, or None if it names none."""
    try:
        return importlib.util.resolve_name("." * dots + name, package)
    except ImportError:
        return None
