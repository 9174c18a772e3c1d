"""What produced a result: the commit, the versions and the processor."""

import functools
import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

_ALWAYS_LISTED = ("curiosity-claims", "numpy", "pytest", "scipy")


def commit(directory: Path, output: Path | None) -> tuple[str | None, bool]:
    """The checked-out commit, if any, and whether tracked files outside `output` differ from it."""
    head = _output("git", "-C", str(directory), "rev-parse", "HEAD")
    status = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]
    if output and directory.resolve() in output.resolve().parents:
        status += ["--", ":/", f":(exclude){output.resolve().relative_to(directory.resolve())}"]
    return head or None, bool(head and _output("git", "-C", str(directory), *status))


def commits_since(directory: Path, since: str | None) -> list[str]:
    """Each one's short name and subject, newest first."""
    if not _is_known(directory, since):
        return []
    return _output("git", "-C", str(directory), "log", "--format=%h %s", f"{since}..").splitlines()


def files_changed(directory: Path, since: str | None) -> set[str] | None:
    """The files under `directory` that differ from a commit's, or None if git does not know it."""
    if not _is_known(directory, since):
        return None
    git = ("git", "-C", str(directory))
    edited = _output(*git, "diff", "--name-only", "--no-renames", "--relative", "-z", str(since))
    untracked = _output(*git, "ls-files", "--others", "--exclude-standard", "-z")
    return set(f"{edited}\0{untracked}".split("\0")) - {""}


def _is_known(directory: Path, name: str | None) -> bool:
    """The name comes from a file, so it must not pass for one of git's options."""
    if not (name and re.fullmatch("HEAD|[0-9a-f]+", name)):
        return False
    return _output("git", "-C", str(directory), "cat-file", "-t", name) == "commit"


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in _ALWAYS_LISTED
    }


@functools.cache
def processor() -> str:
    name = platform.processor() if sys.platform == "win32" else ""
    if sys.platform == "darwin":
        name = _output("sysctl", "-n", "machdep.cpu.brand_string")
    elif sys.platform == "linux":
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next((line.partition(":")[2] for line in lines if line.startswith("model name")), "")
    return name.strip() or platform.machine()


def _output(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", check=True)
    except OSError, subprocess.CalledProcessError:
        return ""
    return done.stdout.strip()
