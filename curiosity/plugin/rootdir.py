"""Keep the paths of our options from moving pytest's rootdir.

pytest chooses its rootdir before it knows a plugin's options, so in `--claims-store /data/runs` it
takes the folder for a test path. It then loses the project's settings and names tests differently.
"""

import os
import shlex
import sys
from pathlib import Path

import pytest


def restart_if_misled(config: pytest.Config) -> int | None:
    """The exit code of a second start, if one is needed: a chosen rootdir cannot be moved."""
    invocation = config.invocation_params
    added = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    typed = [os.fspath(argument) for argument in invocation.args]
    safe_added, safe_typed = (_join_paths(given, invocation.dir) for given in (added, typed))
    if config.getoption("inifilename") or (safe_added, safe_typed) == (added, typed):
        return None
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_ADDOPTS", shlex.join(safe_added))
        if sys.argv[1:] == typed and not invocation.plugins:
            # A new process, as this one may have imported the code of the other folder's project.
            if capture := config.pluginmanager.get_plugin("capturemanager"):
                capture.stop_global_capturing()
            program = sys.orig_argv[: len(sys.orig_argv) - len(typed)]
            os.execv(sys.executable, [sys.executable, *program[1:], *safe_typed])
        return pytest.main(safe_typed, plugins=invocation.plugins)


def _join_paths(arguments: list[str], folder: Path) -> list[str]:
    """Write our options' outside paths as `--option=path`."""
    joined: list[str] = []
    for argument in arguments:
        awaits_value = joined and joined[-1].startswith("--claims-") and "=" not in joined[-1]
        if awaits_value and _exists_outside(argument, folder):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _exists_outside(argument: str, folder: Path) -> bool:
    path = Path(os.path.abspath(folder / argument))
    return os.path.exists(path) and not path.is_relative_to(folder)
