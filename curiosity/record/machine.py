"""What produced a result: the commit, the versions and the processor."""

import functools
import platform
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
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return ""
