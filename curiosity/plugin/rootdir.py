"""Keep the paths of our options from moving pytest's rootdir.

pytest chooses its rootdir before it knows a plugin's options, so in `--claims-store /data/runs` it
takes the folder for a test path. It then loses the project's settings and names tests differently.
"""

import os
from pathlib import Path

import pytest


def safer_arguments(config: pytest.Config) -> list[str] | None:
    """The command line with outside paths written as `--option=path`; None if it has none."""
    given = [os.fspath(argument) for argument in config.invocation_params.args]
    joined: list[str] = []
    for argument in given:
        awaits_value = joined and joined[-1].startswith("--claims-") and "=" not in joined[-1]
        if awaits_value and _exists_outside(argument, config.invocation_params.dir):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return None if joined == given else joined


def _exists_outside(argument: str, folder: Path) -> bool:
    path = Path(os.path.abspath(folder / argument))
    return os.path.exists(path) and not path.is_relative_to(folder)
