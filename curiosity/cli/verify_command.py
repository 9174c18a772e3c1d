"""`curiosity verify`: pytest on the shipped claims, from any folder."""

import os
from pathlib import Path

import pytest

from curiosity.cli.shipping import shipped_folder


def main(arguments: list[str]) -> int:
    folder, output = shipped_folder(), Path(".curiosity").absolute()
    # The user's own pytest settings do not apply, and nothing is written to the installed package.
    isolated = [
        "-c",
        os.devnull,
        "--rootdir",
        folder,
        "--confcutdir",
        folder,
        "-p",
        "no:cacheprovider",
    ]
    defaults = ["-m", "claims", "-o", f"pythonpath='{folder}'"]
    defaults += [
        "-o",
        f"claims_store={output / 'runs'}",
        "-o",
        f"claims_report={output / 'report'}",
    ]
    # pytest would warn that the package, which is running this, was imported before it started.
    defaults += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
    return pytest.main([*map(str, [folder / "claims", *isolated]), *defaults, *arguments])
