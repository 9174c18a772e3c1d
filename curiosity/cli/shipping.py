"""Where the shipped `claims`, `fixtures` and `conftest.py` are."""

import sys
from pathlib import Path


def shipped_folder() -> Path:
    """Inside an installed package, or else at the top of the checkout. Makes them importable."""
    package = Path(__file__).parents[1]
    folder = package / "shipped" if (package / "shipped").is_dir() else package.parent
    sys.path.insert(0, str(folder))
    return folder
