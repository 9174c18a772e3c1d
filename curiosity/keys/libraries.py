"""The versions of the installed libraries that a run depends on."""

import contextlib
import functools
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from curiosity.keys.inputs import content_digest
from curiosity.keys.modules import locate
from curiosity.keys.values import digest

PYTHON = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"

# Marks a module that lies among the libraries but that no installer has recorded.
_UNRECORDED = "module:"
# Our own code is in a key by its source, and the harness's requirements are not in it at all.
_THIS_DISTRIBUTION = "curiosity-claims"


def library_versions(packages: Iterable[str]) -> dict[str, str]:
    """Versions of the distributions that provide these top-level packages, and all they require."""
    pending = [name for package in packages for name in _providers(package)]
    versions: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if name not in versions and (version := installed_version(name)) is not None:
            versions[name] = version
            pending.extend(_requirements(name))
    return dict(sorted(versions.items()))


@functools.cache
def installed_version(name: str) -> str | None:
    """Cached for the life of the process, as the code that it has imported is."""
    if name.startswith(_UNRECORDED):
        location = locate(name.removeprefix(_UNRECORDED))
        if location.file is None:
            return None
        return content_digest(location.file.parent if location.submodule_folders else location.file)
    try:
        distribution = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    if distribution.read_text("direct_url.json") is None:
        return distribution.version
    # Installed from a folder or a repository, where code changes without a new version number.
    files = [
        [str(file), file.hash.value]
        for file in distribution.files or ()
        if file.hash and file.suffix in (".py", ".so") and not str(file).startswith(("..", "__"))
    ]
    return f"{distribution.version}+{digest(sorted(files))[:12]}"


@functools.cache
def _providers(package: str) -> list[str]:
    if package not in _providers_by_package():
        _providers_by_package.cache_clear()  # it may have been installed a moment ago
    names = _providers_by_package().get(package)
    return [canonicalize_name(name) for name in names if name] if names else [_UNRECORDED + package]


@functools.cache
def _providers_by_package() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


@functools.cache
def _requirements(name: str) -> list[str]:
    if name.startswith(_UNRECORDED):
        return []
    required = []
    for line in metadata.requires(name) or ():
        with contextlib.suppress(InvalidRequirement):  # old releases of gym have one
            required.append(Requirement(line))
    wanted = [r.name for r in required if r.marker is None or r.marker.evaluate({"extra": ""})]
    return [name for name in map(canonicalize_name, wanted) if name != _THIS_DISTRIBUTION]
