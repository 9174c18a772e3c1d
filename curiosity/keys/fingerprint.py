"""An arm's fingerprint: everything but the seed that decides what its runs return."""

from dataclasses import dataclass, field
from pathlib import Path

from curiosity.arm import Arm
from curiosity.errors import SettingError
from curiosity.keys.inputs import content_digest
from curiosity.keys.libraries import PYTHON, installed_version, library_versions
from curiosity.keys.modules import absolute_name, locate, module_source
from curiosity.keys.reach import Reach
from curiosity.keys.values import digest


@dataclass(frozen=True)
class Dependencies:
    """What must be the same, on disk, wherever a run is trained or reused."""

    modules: dict[str, str] = field(default_factory=dict)  # name: digest of its source
    libraries: dict[str, str] = field(default_factory=dict)  # distribution: version
    inputs: dict[str, str] = field(default_factory=dict)  # path: digest of its content

    def differences(self) -> list[str]:
        """How this process's surroundings differ, in words. Empty if they do not."""
        found = []
        for name, expected in self.modules.items():
            source = module_source(name)
            if source is None:
                found.append(f"module {name} is missing")
            elif source.digest != expected:
                found.append(f"the source of {name} differs")
        for name, expected in self.libraries.items():
            if (version := installed_version(name)) != expected:
                found.append(f"{name} is {version or 'missing'}, not {expected}")
        for path, expected in self.inputs.items():
            try:
                if content_digest(Path(path)) != expected:
                    found.append(f"the content of {path} differs")
            except OSError:
                found.append(f"{path} cannot be read")
        return found


@dataclass(frozen=True, eq=False)
class Fingerprint:
    digest: str
    dependencies: Dependencies
    reach: Reach

    def key(self, seed: int) -> str:
        return digest([self.digest, seed])[:32]


def fingerprint(arm: Arm) -> Fingerprint:
    reach = Reach()
    call = reach.describe([arm.function, arm.resolved], arm.module)
    modules, packages = _follow_imports(reach)
    try:
        inputs = {str(path): content_digest(path) for path in arm.inputs}
    except OSError as error:
        raise SettingError(f"{arm.label} has an input that cannot be read: {error}") from error
    libraries = library_versions(packages)
    parts = {
        "call": call,
        "sent code": reach.sent_code,
        "globals": sorted((variable, value[0]) for variable, value in reach.globals.items()),
        "modules": modules,
        "inputs": list(inputs.values()),
        "libraries": libraries,
        "python": PYTHON,
    }
    return Fingerprint(digest(parts), Dependencies(modules, libraries, inputs), reach)


def is_statistics(module: str) -> bool:
    """Our statistics count only when a run calls them, not when its module imports them."""
    return module.split(".")[:2] == ["curiosity", "stats"]


def _follow_imports(reach: Reach) -> tuple[dict[str, str], set[str]]:
    """Source digests of the project modules that the reached ones import, and the libraries."""
    modules: dict[str, str] = {}
    packages: set[str] = set()
    pending, seen = list(reach.modules), set()
    while pending:
        name = pending.pop()
        if name in seen or not name:
            continue
        seen.add(name)
        parent = name.rpartition(".")[0]
        pending.append(parent)  # importing a module runs its packages' code
        location = locate(name)
        if location.kind == "library":
            packages.add(name.partition(".")[0])
        elif source := module_source(name):
            modules[name] = source.digest
            reach.imports_by_name |= source.imports_by_name
            package = parent if location.submodule_folders is None else name
            for dots, imported in source.imports:
                target = absolute_name(dots, imported, package)
                if target and (is_statistics(name) or not is_statistics(target)):
                    pending.append(target)
    return dict(sorted(modules.items())), packages
